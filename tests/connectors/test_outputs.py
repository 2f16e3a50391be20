import os
import struct
from pathlib import Path

import pyarrow as pa
import pytest

from ssisexpr import InputError
from ssisexpr.connectors import Address, Outputs, mask_url
from ssisexpr.errors import UsageError

TABLE = pa.table({"a": [1]})


def listing():
    return {str(path): path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.mark.parametrize("failure", [KeyboardInterrupt, ValueError])
def test_failure_leaves_what_was_there(failure):
    Path("old.csv").write_text("before")

    def run():
        with Outputs() as outputs:
            outputs.open("old.csv", TABLE.schema).write(TABLE)
            outputs.open(outputs.make_folder("x/y") / "new.csv", TABLE.schema).write(TABLE)
            raise failure

    with pytest.raises(failure):
        run()
    assert listing() == {"old.csv": b"before"}


def test_file_that_cannot_be_replaced_undoes_the_others():
    Path("old.csv").write_text("before")

    def run():
        with Outputs() as outputs:
            for name in ("old.csv", "new.csv", "last.csv"):
                outputs.open(name, TABLE.schema).write(TABLE)
            Path("last.csv").mkdir()

    with pytest.raises(InputError, match=r"cannot write last\.csv"):
        run()
    assert listing() == {"old.csv": b"before", "last.csv": False}


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet", "jsonl"])
def test_full_disk(ending):
    full = Path(f"full.{ending}")
    full.symlink_to("/dev/full")

    def run():
        with Outputs() as outputs:
            for name in ("new.csv", full):
                outputs.open(name, TABLE.schema).write(TABLE)

    with pytest.raises(InputError, match="No space left"):
        run()
    assert list(Path().iterdir()) == [full]


@pytest.mark.skipif(os.name == "nt", reason="POSIX modes and links")
def test_mode_and_link_of_a_replaced_file_stay(write):
    Path("real.csv").touch(0o600)
    Path("link.csv").symlink_to("real.csv")
    write("link.csv", TABLE)
    assert Path("link.csv").is_symlink()
    assert Path("real.csv").read_text() == "a\n1\n"
    assert Path("real.csv").stat().st_mode & 0o777 == 0o600


@pytest.mark.skipif(os.name == "nt" or os.geteuid(), reason="only root can give a file away")
def test_owner_of_a_replaced_file_stays_or_nothing_is_written(write, monkeypatch):
    Path("out.csv").touch(0o640)
    os.chown("out.csv", 4321, 4322)
    write("out.csv", TABLE)
    found = os.stat("out.csv")
    assert (found.st_uid, found.st_gid, found.st_mode & 0o777) == (4321, 4322, 0o640)

    def forbidden(*arguments):
        raise PermissionError

    monkeypatch.setattr(os, "fchown", forbidden)
    with pytest.raises(InputError, match="would lose its owner"):
        write("out.csv", pa.table({"b": [2]}))
    assert listing() == {"out.csv": b"a\n1\n"}


def test_access_list_of_a_replaced_file_stays_and_the_folders_is_not_added(write):
    entries = [(1, 6, -1), (2, 6, 4321), (4, 0, -1), (16, 6, -1), (32, 0, -1)]
    one_user = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *each) for each in entries)
    for name in ("listed.csv", "plain.csv"):
        Path(name).touch(0o640)
    try:
        os.setxattr("listed.csv", "system.posix_acl_access", one_user)
        os.setxattr(".", "system.posix_acl_default", one_user.replace(b"\xe1\x10", b"\xe2\x10"))
    except (AttributeError, OSError):
        pytest.skip("this file system has no access lists")
    for name in ("listed.csv", "plain.csv"):
        write(name, TABLE)
    assert os.getxattr("listed.csv", "system.posix_acl_access") == one_user
    assert "system.posix_acl_access" not in os.listxattr("plain.csv")


def test_new_rows_are_on_the_disk_before_they_replace_the_old(write, monkeypatch):
    Path("out.csv").write_text("before")
    synced = []
    monkeypatch.setattr(
        os, "fsync", lambda file: synced.append((os.fstat(file).st_size, listing()["out.csv"]))
    )
    write("out.csv", TABLE)
    assert synced == [(len("a\n1\n"), b"before")]
    assert listing() == {"out.csv": b"a\n1\n"}


@pytest.mark.skipif(not os.path.exists("/dev/fd"), reason="needs descriptors by name")
def test_descriptor_is_written_not_replaced(write):
    with open("log.csv", "a") as log:
        print("before", file=log, flush=True)
        write(f"/dev/fd/{log.fileno()}", TABLE)
    assert Path("log.csv").read_text() == "before\na\n1\n"


def test_two_outputs_to_one_file():
    with Outputs() as outputs:
        outputs.open("out.csv", TABLE.schema)
        with pytest.raises(UsageError, match="two outputs"):
            outputs.open("./Out.csv", TABLE.schema)


def test_unknown_ending(write):
    with pytest.raises(UsageError, match=r"\.docx"):
        write("out.docx", TABLE)


@pytest.mark.parametrize(
    ("spelling", "location", "part"),
    [
        ("a#1.csv", "a#1.csv", None),
        (r"C:\Book.XLSX#Q#1", r"C:\Book.XLSX", "Q#1"),
        ("sqlite:///a.db#dbo.t", "sqlite:///a.db", "dbo.t"),
        ("postgresql://u:p#w@h/d", "postgresql://u:p#w@h/d", None),
        ("postgresql://u:p#w@h/d#t", "postgresql://u:p#w@h/d", "t"),
    ],
)
def test_addresses(spelling, location, part):
    assert Address.parse(spelling) == Address(location, part)


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("postgresql://ann:secret@host:5432/db", "postgresql://***@host:5432/db"),
        ("postgresql://ann:se@c/r:et@host/db", "postgresql://***@host/db"),
        ("postgresql://ann:sec?ret@host/db", "postgresql://***"),
        ("postgresql://host/db?password=secret", "postgresql://host/db"),
        ("mssql+pyodbc:///?odbc_connect=UID=a@b;PWD=secret", "mssql+pyodbc://***"),
        ("jdbc:sqlserver://host;password=sec@ret", "jdbc:sqlserver://***"),
        ("postgresql://ann:secret/db", "postgresql://***"),
        ("postgresql://[::1]:5432/db", "postgresql://[::1]:5432/db"),
        ("Server=x;Password=secret", "***"),
        ("sqlite:///shop.db", "sqlite:///shop.db"),
    ],
)
def test_urls_are_masked(url, shown):
    assert mask_url(url) == shown
