"""What we rely on in DuckDB and sqlglot."""

import stat
import tempfile
import tomllib
from importlib import metadata
from pathlib import Path

import duckdb
import pytest
from packaging.requirements import Requirement
from packaging.version import Version

from ssisexpr import Database, Error
from ssisexpr.tsql.storage import connection


def made(path):
    with Database(path) as db:
        db.execute("CREATE TABLE Hen (Id int) INSERT Hen VALUES (4)")
    return path


def test_a_damaged_file_is_called_damaged_and_left_alone(tmp_path):
    whole = (path := made(tmp_path / "blocks.db")).read_bytes()
    damaged = whole[:12288] + bytes(byte ^ 0x55 for byte in whole[12288:])  # all but its headers
    path.write_bytes(damaged)
    with pytest.raises(Error, match="damaged"), Database(path) as db:
        db.query("SELECT * FROM Hen")
    assert path.read_bytes() == damaged


def test_a_file_in_a_missing_folder_is_not_said_to_be_in_use(tmp_path):
    with pytest.raises(Error, match="cannot be created"):
        Database(tmp_path / "could not set lock" / "farm.db")


def test_the_storage_version_is_pinned(tmp_path):
    with duckdb.connect(made(tmp_path / "farm.db")) as opened:
        ((tags,),) = opened.sql("SELECT tags FROM duckdb_databases() WHERE path NOTNULL").fetchall()
    assert tags["storage_version"] == "v2.0.0+"


def test_spill_files_go_to_a_private_folder_that_is_removed(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with Database() as db:
        ((spill,),) = db._server.store.engine.rows("SELECT current_setting('temp_directory')")
        assert Path(spill).parent == tmp_path
        assert stat.S_IMODE(Path(spill).stat().st_mode) == 0o700
    assert not list(tmp_path.iterdir())


def test_a_duckdb_that_numbers_rows_otherwise_is_refused(monkeypatch):
    monkeypatch.setattr(connection, "_probed", [])
    monkeypatch.setattr(connection, "_PROBE", connection._PROBE.replace(">=", "<"))
    with pytest.raises(Error, match="numbers rows"):
        Database()


def test_sqlglot_is_pinned_to_its_minor_version():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    (declared,) = (r for r in map(Requirement, project["dependencies"]) if r.name == "sqlglot")
    installed = Version(metadata.version("sqlglot"))
    assert installed in declared.specifier
    assert f"{installed.major}.{installed.minor + 1}.0" not in declared.specifier
