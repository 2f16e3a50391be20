"""A task that is added as CONTRIBUTING says is known to every command by its description alone."""

from dataclasses import dataclass

import pytest

from ssisexpr.packages.controlflow.tasks import registry
from ssisexpr.packages.controlflow.tasks.base.description import TaskDescription
from ssisexpr.packages.controlflow.tasks.base.kind import TaskKind, TaskOutcome

from .loads import shop
from .task_builder import chain, sql, with_data


@dataclass(frozen=True)
class Answer(TaskKind):
    variable: str

    @classmethod
    def read(cls, saved):
        return cls(saved.variable_name(saved.setting("Target")))

    def describe(self):
        return TaskDescription(assigns=(self.variable,))

    def start(self, environment):
        variables = environment.variables
        variables.write(variables.find(self.variable, environment.task), "42")
        return TaskOutcome()


def answering(package):
    return with_data(package, "Set", "AnswerTask", "AnswerData", Target="User::B")


def unreadable(package):
    """A query on a workbook is refused, but it still binds its result."""
    book = package.connection("Book", "Data Source=a.xlsx;Extended Properties=Excel 12.0;")
    return sql(package, "Set", book, "SELECT 1", into={"0": "User::B"})


@pytest.fixture(params=[answering, unreadable])
def file(request, here, monkeypatch):
    resolve = registry._resolve
    monkeypatch.setitem(registry.KINDS, "AnswerTask", "answer:Answer")
    monkeypatch.setattr(registry, "_resolve", lambda n: Answer if "answer" in n else resolve(n))
    package = shop()
    package.variable("B", "saved")
    first, flow = request.param(package), package.flow()
    rows = flow.derive("D", flow.source("In", A="DT_I4"), B=("@[User::B]", "DT_WSTR,9"))
    flow.destination("Out", rows, package.shop, B="B")
    chain(package, first, flow)
    return here.write("P.dtsx", package)


def test_lineage_says_that_the_trail_ends_at_the_task(here, file):
    assert 'the code of "Set" sets it' in here.call("lineage", file, "--column=Out.B").stdout


def test_describe_shows_what_it_sets(here, file):
    (described,) = here.json("describe", file)["packages"]
    assert [t.get("sets_variables") for t in described["tasks"] if t["name"] == "Set"] == [
        ["User::B"]
    ]


def test_a_single_flow_says_that_the_task_would_have_set_it(here, file):
    given = "--source=In=" + str(here.write("in.csv", "A\n1\n"))
    assert "User::B has its saved value" in here.call("run", file, given, "-o", "out").stderr
