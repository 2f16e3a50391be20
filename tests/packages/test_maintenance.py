"""The tasks of a maintenance plan."""

import pytest

from ssisexpr import Error

from .loads import SQLITE, column, shop
from .task_builder import with_data


def maintaining(kind, **saved):
    package = shop()
    saved["Connection"] = package.shop.id
    package.tidy = with_data(package, "Tidy up", f"DbMaintenance{kind}Task", "SqlTaskData", **saved)
    return package


@pytest.mark.parametrize(
    "kind",
    [
        "CheckIntegrity",
        "DefragmentIndex",
        "HistoryCleanup",
        "Reindex",
        "Shrink",
        "UpdateStatistics",
    ],
)
def test_one_that_concerns_only_storage_does_nothing_and_says_so(here, kind):
    done = here.execute(maintaining(kind))
    assert done.succeeded
    assert done.notes[0].startswith('"Tidy up" did nothing')


def test_it_is_refused_at_once_on_a_database_of_the_users(here):
    with pytest.raises(Error, match="external database") as refusal:
        here.execute(maintaining("Reindex"), **SQLITE)
    assert not refusal.value.done.tasks


@pytest.mark.parametrize("kind", ["Backup", "FileCleanup", "ExecuteAgentJob", "NotifyOperator"])
def test_one_that_a_user_would_count_on_is_refused(here, kind):
    with pytest.raises(Error, match="Tidy up"):
        here.execute(maintaining(kind))


def test_a_statement_task_runs_its_sql(here):
    done = here.execute(maintaining("TSQLExecute", SqlStatementSource="SELECT 7 AS A INTO Egg"))
    assert column(done.database, "SELECT A FROM Egg") == [7]
