"""Wherever a load stops, each input's rows are in a table or in a file that is still there."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import chdir, contextmanager, nullcontext
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ssisexpr
from ssisexpr.packages.resources.events import Listener

from .conftest import Workspace
from .loads import DATA, SQLITE, column, file_by_file, inbox, saved, schema, sqlite

TABLES = [f"CREATE TABLE {name} (Id int, Name nvarchar(40))" for name in ("Orders", "Stage")]
KEEPERS = {"output": {"output": "out"}, "database": {"database": "kept.db"}, "connection": SQLITE}
DISK_STEPS = ("replace", "unlink", "link", "fsync")

loads = st.fixed_dictionaries(
    {
        "ending": st.sampled_from(["DeleteFile", "MoveFile"]),
        "staged": st.booleans(),
        "update": st.booleans(),
        "function": st.booleans(),
        "copy": st.booleans(),
    }
)
sizes = st.lists(st.integers(0, 3), min_size=2, max_size=4)


class Steps(Listener):
    """Calls `action` as each task starts and ends, and after each change to a folder."""

    def __init__(self, action):
        self.action, self.count, self.is_busy = action, 0, False

    def step(self, *_):
        if not self.is_busy:
            self.count, self.is_busy = self.count + 1, True
            try:
                self.action(self.count)
            finally:
                self.is_busy = False

    started = ended = step

    @contextmanager
    def on_disk(self):
        def stepping(call):
            def step_after(*arguments, **options):
                call(*arguments, **options)
                self.step()

            return step_after

        with patch.multiple(os, **{name: stepping(getattr(os, name)) for name in DISK_STEPS}):
            yield


@contextmanager
def prepared(shape, keeper, counts):
    """Gives a way to run the load in a new folder, and the ids in each of its files."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        here, ids = Workspace(Path(folder)), {}
        for number, count in enumerate(counts):
            own = ids[f"{number}.csv"] = [number * 10 + at for at in range(count)]
            inbox(here, f"{number}.csv", "Id,Name\r\n" + "".join(f"{n},x\r\n" for n in own))
        if keeper == "connection":
            sqlite(*TABLES)
        options = DATA | KEEPERS[keeper] | ({} if keeper == "connection" else schema(here, *TABLES))
        options["scripts"] = {"Look": lambda context: None} if shape["function"] else None
        package = ssisexpr.load_package(here.write("P.dtsx", file_by_file(**shape)))
        yield (lambda steps: package.execute(listener=steps, **options)), ids


def loaded(keeper):
    """The ids in the table, as the next process would find them if this one were killed now."""
    if keeper == "output":
        return [int(row[0]) for row in saved()]
    with tempfile.TemporaryDirectory() as folder:
        for file in Path().glob("*.db*"):
            shutil.copy(file, folder)
        if keeper == "connection":
            return [n for (n,) in sqlite("SELECT Id FROM Orders", file=Path(folder, "shop.db"))]
        with ssisexpr.Database(Path(folder, "kept.db")) as database:
            return column(database, "SELECT Id FROM Orders") if database.tables() else []


def assert_nothing_is_lost(keeper, ids):
    times = Counter(loaded(keeper))
    assert max(times.values(), default=1) == 1
    for name, own in ids.items():
        assert Path("data/In", name).exists() or set(own) <= times.keys(), name


@pytest.mark.parametrize("keeper", KEEPERS)
@settings(max_examples=6)
@given(shape=loads, counts=sizes)
def test_a_kill_at_any_step_loses_no_row_and_doubles_none(keeper, shape, counts):
    with prepared(shape, keeper, counts) as (run, ids):
        steps = Steps(lambda _: assert_nothing_is_lost(keeper, ids))
        with steps.on_disk():
            done = run(steps)
        done.database.close()
        assert done.succeeded
        assert steps.count > 4 * len(counts)
        assert not os.listdir("data/In")
        assert sorted(loaded(keeper)) == [n for own in ids.values() for n in own]


@pytest.mark.parametrize("keeper", KEEPERS)
@settings(max_examples=2)
@given(shape=loads)
def test_ctrl_c_at_any_step_loses_no_row_and_doubles_none(keeper, shape, ctrl_c):
    for last in range(1, 1000):
        with prepared(shape, keeper, [1, 2, 1]) as (run, ids):
            steps = Steps(lambda at, last=last: at == last and signal.raise_signal(signal.SIGINT))
            try:
                with steps.on_disk():
                    run(steps).database.close()
            except KeyboardInterrupt as interrupt:
                interrupt.done.database.close()
            assert_nothing_is_lost(keeper, ids)
            if steps.count < last:
                break
    assert last > 12


@pytest.fixture(scope="module")
def ctrl_c():
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job has none
    yield
    signal.signal(signal.SIGINT, earlier)


@pytest.mark.parametrize(("command", "status"), [("exec", 143), ("dtexec /File", 3), ("", -15)])
def test_sigterm_still_writes_the_tables_even_if_a_function_catches_it(here, command, status):
    file = inbox(here)
    here.write("P.dtsx", file_by_file(function=True))
    here.write(
        "own.py",
        "import os, signal, time\n"
        "def look(context):\n"
        "    try:\n        os.kill(os.getpid(), signal.SIGTERM), time.sleep(20)\n"
        "    except BaseException:\n        pass\n"
        "scripts = {'Look': look}\n",
    )
    options = ["P.dtsx", "--path", r"C:\Data=data", "-o", "out", "--scripts", "own.py"]
    keywords = DATA | {"output": "out", "scripts": "own.py"}
    python = f"import ssisexpr; ssisexpr.load_package('P.dtsx').execute(**{keywords})"
    arguments = ["-m", "ssisexpr", *command.split(), *options] if command else ["-c", python]
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=False)
    assert (done.returncode, file.exists(), len(saved())) == (status, True, 3)
    assert ("Shop.dbo.Orders: 3 rows" in done.stdout) == bool(command)


@pytest.mark.parametrize(
    "shape",
    [{}, {"function": True}, {"staged": True, "update": True}, {"copy": True, "update": True}],
)
def test_a_table_is_not_written_anew_for_each_file(here, shape):
    for number in range(32):
        inbox(here, f"{number}.csv", f"Id,Name\r\n{number},x\r\n")
    scripts = {"Look": lambda context: None} if "function" in shape else None
    init = schema(here, *TABLES)
    with patch("os.replace", wraps=os.replace) as replace:
        here.execute(file_by_file(**shape), output="out", scripts=scripts, **DATA, **init)
    assert sum("Orders" in str(call.args[1]) for call in replace.call_args_list) <= 7
    assert (len(saved()), os.listdir("data/In")) == (32, [])


@pytest.mark.parametrize("is_kept", [False, True])
def test_an_input_is_not_removed_while_its_rows_are_only_in_memory(here, is_kept):
    file = inbox(here)
    with nullcontext() if is_kept else pytest.raises(ssisexpr.UsageError, match="only in memory"):
        here.execute(file_by_file("MoveFile"), database="kept.db" if is_kept else None, **DATA)
    assert file.exists() != is_kept


def test_removing_an_input_inside_a_transaction_gets_a_note(here):
    inbox(here)
    done = here.execute(file_by_file().set(TransactionOption=2), output="out", **DATA)
    assert any("transaction was open" in note for note in done.notes)
    assert len(saved()) == 3


@pytest.mark.parametrize("update", [False, True])
def test_a_transaction_for_each_file_is_saved_as_it_commits(update):
    shape = {"atomic": True, "update": update, "function": False}
    with prepared(shape, "output", [1, 2, 1, 1]) as (run, ids):
        steps = Steps(lambda _: assert_nothing_is_lost("output", ids))
        with steps.on_disk():
            run(steps)
        assert (len(saved()), os.listdir("data/In")) == (5, [])


def test_a_removal_that_waited_spares_a_file_delivered_since(here):
    class Delivering(Listener):
        removals = 0

        def ended(self, run):
            self.removals += run.name == "Remove"
            if run.name == "Remove" and self.removals == 3:
                inbox(here, "2.csv", "Id,Name\r\n99,late\r\n")

    for number in range(3):
        inbox(here, f"{number}.csv", f"Id,Name\r\n{number},x\r\n")
    done = here.execute(file_by_file(), output="out", listener=Delivering(), **DATA)
    assert os.listdir("data/In") == ["2.csv"]
    assert [note.split()[1] for note in done.notes] == ["changed"]
