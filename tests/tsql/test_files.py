"""The database's file is the user's data."""

import gzip
import subprocess
import sys
import time
from decimal import Decimal
from pathlib import Path

import duckdb
import pytest

from ssisexpr import Database, InputError, SqlError, UsageError

from .rows import rows_of

HERE = Path(__file__).parent


def check_depot(db):
    """What studio.sql made: rows, a view, a procedure, constraints, a default and an IDENTITY."""
    db.execute(
        "USE Depot EXEC stock.Reprice 3, 2 INSERT stock.Item (SupplierID, Code) VALUES (8, 'n')"
    )
    assert rows_of(
        db.query("SELECT *, (SELECT MAX(ItemID) FROM stock.Item) FROM stock.ActiveItem ORDER BY 1")
    ) == [
        ("AX1 ", "O'Hare & Søn", Decimal("25.00"), 120),
        ("n   ", "Kiln Ltd", None, 120),
    ]
    assert str(db.query("SELECT MIN(Added) FROM stock.Item")[0][0]) == "2024-02-05 08:00:00"
    with pytest.raises(SqlError, match="FK_Item_Supplier"):
        db.execute("DELETE Supplier")


def test_all_is_there_when_the_file_is_opened_again(tmp_path):
    with Database(tmp_path / "a.db") as db:
        db.execute(HERE / "cases/studio.sql")
        db.execute("CREATE TABLE #T (a int) BEGIN TRAN DELETE Depot.stock.Item")
    with Database(tmp_path / "a.db") as db:
        check_depot(db)


def test_a_file_of_version_1_opens(tmp_path):
    """It was killed within a transaction that had deleted, inserted and dropped."""
    (tmp_path / "a.db").write_bytes(gzip.decompress((HERE / "version-1.db.gz").read_bytes()))
    with Database(tmp_path / "a.db") as db:
        check_depot(db)


ENDLESS = """
import sys, ssisexpr
db = ssisexpr.Database(sys.argv[1])
db.execute("CREATE TABLE A (Id int IDENTITY, n int) CREATE TABLE B (n int) INSERT B VALUES (0)")
while True:
    db.execute('''BEGIN TRAN INSERT A VALUES (1) SELECT * INTO Copy FROM B DROP TABLE B
                  SELECT n + 1 AS n INTO B FROM Copy DROP TABLE Copy COMMIT''')
    print(flush=True)
"""


def test_a_second_process_is_told_and_a_kill_loses_no_commit(tmp_path):
    path = tmp_path / "a.db"
    with subprocess.Popen([sys.executable, "-c", ENDLESS, path], stdout=subprocess.PIPE) as child:
        try:
            assert all(child.stdout.readline() for _ in range(3))
            with pytest.raises(InputError, match="in use by another process"):
                Database(path)
            time.sleep(0.05)
        finally:
            child.kill()
    with Database(path) as db:
        assert [name.name for name in db.tables()] == ["A", "B"]
        db.execute("INSERT A VALUES (0)")
        sql = "SELECT SUM(n), (SELECT n FROM B), COUNT(DISTINCT Id) - 1 FROM A"
        ((inserted, counted, numbered),) = rows_of(db.query(sql))
    assert inserted == counted == numbered >= 3


def test_one_process_may_open_a_file_twice(tmp_path):
    with Database(tmp_path / "a.db") as one:
        with Database(tmp_path / "a.db", read_only=True) as other:
            one.execute("SELECT 1 AS a INTO T")
            assert rows_of(other.query("SELECT * INTO #T FROM T SELECT * FROM #T")) == [(1,)]
            with pytest.raises(UsageError, match="only for reading"):
                other.execute("DELETE T")
        one.execute("DELETE T")


def test_other_files_are_refused_and_left_alone(tmp_path):
    (tmp_path / "text.db").write_text("some text of the user's")
    with duckdb.connect(tmp_path / "duck.db") as other:
        other.execute("CREATE TABLE t (a int)")
    Database(tmp_path / "later.db").close()
    with duckdb.connect(tmp_path / "later.db") as other:
        other.execute("UPDATE ssisexpr SET version = version + 1")
    (tmp_path / "cut.db").write_bytes((tmp_path / "later.db").read_bytes()[:5000])
    reasons = {
        "text": "not a database",
        "duck": "not a database",
        "later": "later",
        "cut": "damaged",
    }
    for name, reason in reasons.items():
        before = (tmp_path / f"{name}.db").read_bytes()
        with pytest.raises(InputError, match=reason):
            Database(tmp_path / f"{name}.db")
        assert (tmp_path / f"{name}.db").read_bytes() == before
    with pytest.raises(InputError, match="cannot be created"):
        Database(tmp_path / "no" / "folder.db")


def test_a_question_mark_in_the_path_is_refused_before_a_file_is_made(tmp_path):
    with pytest.raises(InputError, match="question mark"):
        Database(tmp_path / "what?.db")
    assert not list(tmp_path.iterdir())
