"""Order, failure, loops, events and child packages. `cases` has the plainer rules."""

import datetime as dt
import zipfile

import pyarrow as pa
import pytest

import ssisexpr
from ssisexpr import LimitError, UnsupportedError, UsageError

from .builder import Package
from .task_builder import (
    call,
    chain,
    failing,
    for_loop,
    foreach,
    item_loop,
    link,
    script,
    sequence,
    trace,
)


@pytest.fixture
def package(package):
    package.variable("Trace", "")
    package.variable("N", 0)
    return package


def results(done):
    return [f"{task.name}: {task.result}" for task in done.tasks]


def test_sibling_constraints_are_decided_before_either_target_runs(here, package):
    start = trace(package, "Start")
    link(package, start, package.assignment("First", "@N = 1"), expression="@N == 0")
    link(package, start, trace(package, "Second"), expression="@N == 1")
    assert results(here.execute(package)) == ["Start: success", "First: success"]


def test_an_and_target_sees_what_its_last_predecessor_left(here, package):
    early, late, end = trace(package, "A"), package.assignment("B", "@N = 1"), trace(package, "C")
    link(package, early, end, expression="@N == 1")
    link(package, late, end)
    assert here.execute(package).variables["User::Trace"] == "A;C;"


def test_a_constraint_that_fails_is_an_error_of_its_container(here, package):
    link(package, trace(package, "A"), trace(package, "B"), expression="1 / @N == 1")
    done = here.execute(package)
    assert (done.succeeded, results(done)) == (False, ["A: success"])


@pytest.mark.parametrize(
    ("forced", "breaks", "branch", "succeeds"),
    [(0, True, "Yes;", False), (1, False, "No;", False), (2, False, "", True)],
)
def test_a_forced_result_chooses_the_branch(here, package, forced, breaks, branch, succeeds):
    task = package.assignment("Task", "1 / @N" if breaks else "1").set(ForceExecutionResult=forced)
    link(package, task, trace(package, "Yes"))
    link(package, task, trace(package, "No"), "failure")
    done = here.execute(package)
    assert (done.variables["User::Trace"], done.succeeded) == (branch, succeeds)


def test_a_task_can_fail_a_package_that_has_no_limit(here, package):
    package.set(MaxErrorCount=0)
    failing(sequence(package, "Box", MaxErrorCount=0), FailPackageOnFailure=True)
    done = here.execute(package)
    assert (done.succeeded, results(done)) == (False, ["Box: success", "Break: failure"])


def test_disable_is_read_when_the_turn_comes(here, package):
    later = trace(package, "Later").computed("Disable", "@N == 1")
    chain(package, package.assignment("Set", "@N = 1"), later)
    assert results(here.execute(package))[1] == "Later: disabled"


def test_a_variable_whose_expression_fails_fails_its_reader_with_the_cause(here, package):
    package.variable("Share", 0, "100 / @N")
    package.assignment("Read", "@Trace = (DT_WSTR,9)@Share")
    [(place, error)] = here.execute(package).errors
    assert (place, error.code) == ("Read", "divide-by-zero")


@pytest.mark.parametrize(
    "expression",
    [
        'RIGHT("00" + (DT_WSTR,9)@N, 3)',
        "(DT_WSTR,30)ROUND(2.71828, @N)",
        "(DT_WSTR,30)(@N / 3.0)",
        'SUBSTRING("abcdef", @N + 1, @N)',
        '@N == 2 ? "two" : (DT_WSTR,9)(6 / (@N - 2))',
        '(DT_WSTR,30)DATEADD("d", @N, @[System::StartTime])',
    ],
)
def test_each_pass_gives_what_a_fresh_expression_gives(here, expression):
    package, now = Package(), dt.datetime(2024, 2, 27)
    package.variable("Trace", "")
    package.variable("N", 0)
    trace(for_loop(package, "Loop", "@N = 0", "@N < 5", "@N = @N + 1"), "Add", f"({expression})")
    start = {"System::StartTime": ssisexpr.Variable(now, "DT_DATE")}
    fresh = (ssisexpr.compile(expression, None, start | {"User::N": n})({}) for n in range(5))
    done = here.execute(package, now=now)
    assert done.variables["User::Trace"] == "".join(f"{text};" for text in fresh)


def test_an_expression_that_fails_only_before_its_variable_is_set_is_no_obstacle(here, package):
    package.variable("File", "")
    package.variable("Stem", "", 'SUBSTRING(@File, 1, FINDSTRING(@File, ".", 1) - 1)')
    loop = item_loop(package, "Loop", "User::File", ["a.csv", "x" * 5000 + ".csv"])
    trace(loop, "Pass", "(DT_WSTR,9)LEN(LEFT(@File, LEN(@File) - 4) + @Stem)")
    assert here.execute(package).variables["User::Trace"] == "2;10000;"


def test_a_project_parameter_that_is_given_reaches_a_child(here, package):
    child = Package(name="Child")
    child.assignment("Divide", "1 / @[$Project::Divisor]")
    here.write("Child.dtsx", child)
    call(package, "Call", "Child.dtsx")
    here.write("P.dtsx", package)
    for divisor in (0, 1):
        done = ssisexpr.load_package("P.dtsx", {"$Project::Divisor": divisor}).execute()
        assert done.succeeded == bool(divisor)


def test_an_item_that_does_not_fit_its_variable_fails_the_loop(here, package):
    trace(item_loop(package, "Loop", "User::N", ["1", "one", "2"]), "Pass")
    done = here.execute(package)
    assert results(done) == ["Loop: failure", "Pass: success"]
    assert 'cannot hold "one"' in str(done.tasks[0].error)


@pytest.mark.parametrize(
    ("tag", "setting", "held"),
    [
        ("FEEFVE", "VariableName", [3, 4]),
        ("FEEADO", "VarName", pa.table({"n": [3, 4]})),
        ("FEEADO", "VarName", [(3, "a"), (4, "b")]),
    ],
)
def test_a_loop_goes_through_what_a_function_stored(here, package, tag, setting, held):
    package.variable("Items", "", code=13)
    loop = foreach(package, "Loop", tag, "User::N", **{setting: "User::Items"})
    trace(loop, "Pass", "(DT_WSTR,9)@N")
    chain(package, script(package, "Fill"), loop)
    done = here.execute(package, scripts={"Fill": lambda c: c.variables.update(Items=held)})
    assert done.variables["User::Trace"] == "3;4;"


def test_a_timeout_ends_an_endless_loop(here, package):
    loop = for_loop(package, "Loop", "", "TRUE", "")
    link(package, loop, trace(package, "After"), "completion")
    with pytest.raises(LimitError, match="timeout") as caught:
        here.execute(package, timeout=0.5)
    assert results(caught.value.done) == ["Loop: stopped"]


def test_events_come_in_order_and_never_from_a_handlers_own_tasks(here, package):
    for event in ("OnPreExecute", "OnPostExecute", "OnError", "OnTaskFailed"):
        trace(package.handler(event), "Log", f'"{event} " + @[System::SourceName]')
    failing(package)
    assert here.execute(package).variables["User::Trace"].split(";")[:-1] == [
        "OnPreExecute Package",
        "OnPreExecute Break",
        "OnError Break",
        "OnTaskFailed Break",
        "OnPostExecute Break",
        "OnPostExecute Package",
    ]


def test_an_error_in_a_handler_does_not_start_it_again(here, package):
    failing(package.handler("OnError"), "Log")
    failing(package)
    assert results(here.execute(package)) == ["Break: failure", "Log: failure"]


def test_handlers_can_be_switched_off(here, package):
    trace(failing(package, DisableEventHandlers=True).handler("OnError"), "Log")
    assert results(here.execute(package)) == ["Break: failure"]


def test_a_changed_variable_raises_its_event(here, package):
    package.variable("Watched", 0, RaiseChangedEvent=True)
    trace(package.handler("OnVariableValueChanged"), "Log", "@[System::VariableName]")
    chain(package, *(package.assignment(f"Set {n}", "@Watched = 1") for n in (1, 2)))
    assert here.execute(package).variables["User::Trace"] == "Watched;"


def test_a_handler_of_an_event_that_we_do_not_raise_is_refused_until_skipped(here, package):
    trace(package.handler("OnProgress"), "Log")
    with pytest.raises(UnsupportedError, match="OnProgress"):
        here.execute(package)
    assert here.execute(package, skip=["OnProgress"]).succeeded


def test_an_expression_on_a_property_that_is_not_followed_is_refused(here, package):
    trace(package, "Task").computed("Expression", '"@N = 1"')
    with pytest.raises(UnsupportedError, match="sets its Expression"):
        here.execute(package)


def test_a_childs_error_reaches_its_callers_handler_once(here, package):
    child = Package(name="Child")
    failing(child).handler("OnError").variable("System::Propagate", False)
    here.write("Child.dtsx", child)
    trace(package.handler("OnError"), "Log", "@[System::SourceName]")
    call(package, "Call", "child.dtsx")
    done = here.execute(package)
    assert results(done) == ["Call: failure", "Break: failure", "Log: success"]
    assert (done.errors[0][0], done.variables["User::Trace"]) == ("Child.dtsx/Break", "Break;")


def test_functions_are_told_apart_by_their_package_and_reach_the_callers_variables(here, package):
    child = Package(name="Child")
    script(child, "Script")
    here.write("Child.dtsx", child)
    chain(package, script(package, "Script"), call(package, "Call", "Child.dtsx"))

    def adding(word):
        return lambda c: c.variables.update(Trace=c.variables["Trace"] + word)

    scripts = {"Script": adding("parent;"), "Child.dtsx/Script": adding("child;")}
    assert here.execute(package, scripts=scripts).variables["User::Trace"] == "parent;child;"


def test_what_a_child_lacks_is_refused_before_its_caller_starts(here, package):
    child = Package(name="Child")
    script(child, "Script")
    here.write("Child.dtsx", child)
    chain(package, call(package, "Call", "Child.dtsx"), call(package, "Lost", "Lost.dtsx"))
    with pytest.raises(UsageError, match=r"(?s)Child.dtsx/Script.*Lost.dtsx is not in") as caught:
        here.execute(package)
    assert caught.value.done.tasks == ()


def test_a_child_is_found_in_its_archive(here, package):
    child = Package(name="Child")
    child.parameter("Divisor", 1)
    child.assignment("Divide", "1 / @[$Package::Divisor]")
    call(package, "Call", "My Child.dtsx", Divisor="User::N")
    with zipfile.ZipFile("Project.ispac", "w") as archive:
        archive.write(here.write("a", package), "Main.dtsx")
        archive.write(here.write("b", child), "My%20Child.dtsx")
    done = ssisexpr.load_package("Project.ispac#Main.dtsx").execute()
    assert results(done) == ["Call: failure", "Divide: failure"]


def test_a_package_that_calls_itself_meets_the_limit(here, package):
    link(package, call(package, "One", "P.dtsx"), call(package, "Two", "P.dtsx"), "completion")
    with pytest.raises(LimitError, match="calls itself"):
        here.execute(package)


def test_a_disabled_handler_does_not_hold_an_error_back(here, package):
    failing(package).handler("OnError").set(Disabled=True).variable("System::Propagate", False)
    assert not here.execute(package).succeeded


def test_a_loop_cannot_set_a_read_only_variable(here, package):
    package.variable("Fixed", "saved", ReadOnly=True)
    item_loop(package, "Loop", "User::Fixed", ["other"])
    done = here.execute(package)
    assert (done.succeeded, done.variables["User::Fixed"]) == (False, "saved")
