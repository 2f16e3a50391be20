"""The user's functions, in place of scripts and other components."""

from pathlib import Path

import pytest

import ssisexpr

from .builder import Package

SCRIPT = {"UserComponentTypeName": "Microsoft.ScriptComponentHost"}
ROWS = {"Name": ["ann", "Bob"], "Age": [30, 7]}


def start():
    package = Package()
    package.variable("Limit", 18)
    flow = package.flow()
    return package, flow, flow.source("In", Name="DT_WSTR,5", Age="DT_I4")


def synchronous():
    package, flow, rows = start()
    script = flow.component("Check", "ManagedComponentHost", rows, **SCRIPT)
    script.make(output := script.output(), "IsAdult", "DT_BOOL")
    flow.destination("Out", output)
    return package


def run(here, package, **scripts):
    loaded = ssisexpr.load_package(here.write("P.dtsx", package))
    return loaded.run(sources={"In": ROWS} if "Make" not in scripts else {}, scripts=scripts)


def test_a_synchronous_function_gives_new_and_changed_columns(here):
    def check(rows, context):
        ages, limit = rows["Age"].to_pylist(), context.variables["User::Limit"]
        context.variables["User::Limit"] = "21"
        return {"IsAdult": [age >= limit for age in ages], "Name": ["A", "B"]}

    flow = run(here, synchronous(), Check=check)
    assert flow["Out"].to_pydict() == {"Name": ["A", "B"], "Age": [30, 7], "IsAdult": [True, False]}
    assert flow.variables["User::Limit"] == 21


@pytest.mark.parametrize(
    ("result", "said"),
    [
        ({"IsAdult": [True]}, "given 2 rows but returned 1"),
        ({"IsAdult": [True, True], "Other": [1, 2]}, 'column "Other"'),
        ({"Name": ["a", "b"]}, 'did not return "IsAdult"'),
        ({"IsAdult": ["yes", "no"]}, "row 0 of what its function returned"),
        ({"IsAdult": [True, True], "Name": ["a", "too long"]}, "row 1 of what its function"),
        (None, "returned nothing"),
        (3, "returned no table"),
    ],
)
def test_a_wrong_result_names_the_component_and_the_cause(here, result, said):
    with pytest.raises(ssisexpr.Error) as caught:
        run(here, synchronous(), Check=lambda rows, context: result)
    assert 'Script Component "Check"' in str(caught.value)
    assert said in str(caught.value)


def test_an_exception_gives_its_line_and_nothing_is_written(here):
    here.write(
        "s.py", "import pandas\ndef check(rows, context):\n    1 / 0\nscripts = {'Check': check}"
    )
    said = here.run(synchronous(), "--scripts=s.py", In="Name,Age\nann,1\n", status=1).stderr
    assert '"Check": its function raised ZeroDivisionError: division by zero (s.py, line 3)' in said
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("x = (", "SyntaxError"),
        ("x = 1", "does not define scripts"),
        ("scripts = {'Check': 1}", "not a function"),
        ("scripts = {'Chek': print}", 'did you mean "Check"'),
    ],
)
def test_a_faulty_file_of_functions_is_refused(here, text, said):
    here.write("s.py", text)
    assert said in here.run(synchronous(), "--scripts=s.py", In="Name,Age\n", status=2).stderr


def source_to_destination():
    package = Package()
    flow = package.flow()
    make = flow.component("Make", "ManagedComponentHost", **SCRIPT)
    make.make(output := make.output(same_rows=False), "N", "DT_I2")
    flow.component("Take", "ManagedComponentHost", output, **SCRIPT).use("N")
    return package


def test_a_source_gets_no_rows_and_a_destination_gets_them_all(here):
    taken = []
    run(
        here,
        source_to_destination(),
        Make=lambda rows, context: {"N": [1, 2, 3] if rows is None else []},
        Take=lambda rows, context: taken.append(rows.to_pydict()),
    )
    assert taken == [{"N": [1, 2, 3]}]


def test_a_script_at_either_end_stops_the_run_unless_something_stands_in(here):
    [record] = here.json("run", source_to_destination(), "--dry-run")
    assert [blocker["component"] for blocker in record["blockers"]] == ["Make", "Take"]
    said = here.run(source_to_destination(), status=2).stderr
    assert "--source Make=INPUT" in said
    assert "--dest Take=OUTPUT" in said
    assert here.run(source_to_destination(), "--dest=Take=-", Make="N\n4\n").stdout == "N\n4\n"


def test_several_inputs_and_outputs_go_by_name(here):
    package, flow, rows = start()
    script = flow.component("Pair", "ManagedComponentHost", **SCRIPT)
    for name, side in zip(("Left", "Right"), flow.multicast("Two", rows), strict=True):
        script.input(side, name)
    for name in ("Sum", "Count"):
        script.make(output := script.output(name, same_rows=False), "N", "DT_I4")
        flow.destination(name, output)

    def pair(rows, context):
        return {
            "Sum": [{"N": sum(rows["Left"]["Age"].to_pylist())}],
            "Count": {"N": [len(rows["Right"])]},
        }

    done = run(here, package, Pair=pair)
    assert (done["Sum"].to_pydict(), done["Count"].to_pydict()) == ({"N": [37]}, {"N": [2]})
    with pytest.raises(ssisexpr.InputError, match='nothing for "Count"'):
        run(here, package, Pair=lambda rows, context: {"Sum": []})


def test_a_function_replaces_a_stock_component_by_its_place(here):
    package, flow, rows = start()
    flow.destination("Out", flow.lookup("Find", rows, "Name", Town="DT_WSTR,9"))
    done = run(
        here,
        package,
        **{"Flow/Find": lambda rows, context: {"Match": rows.append_column("Town", [["a", "b"]])}},
    )
    assert done["Out"]["Town"].to_pylist() == ["a", "b"]


def test_another_makers_destination_needs_a_function_only_if_its_answers_are_used(here):
    package, flow, rows = start()
    maker = {"UserComponentTypeName": "Acme.Destination"}
    sink = flow.component("Send", "ManagedComponentHost", rows, **maker)
    sink.use("Name", sink.external(sink.port, sink.port_id, "FullName", "DT_WSTR,5"))
    sink.make(answers := sink.output(), "Id", "DT_I4")
    assert run(here, package)["Send"].to_pydict() == {"FullName": ["ann", "Bob"]}
    flow.destination("Log", answers)
    assert not here.json("run", package, "--dry-run")[0]["runnable"]


@pytest.mark.parametrize(
    ("result", "said"),
    [
        ({"IsAdult": True}, 'bool for "IsAdult", and not a list'),
        ({"IsAdult": [True, True], "isadult": [False, False]}, 'two columns for "IsAdult"'),
    ],
)
def test_a_column_that_is_no_list_or_comes_twice_is_named(here, result, said):
    with pytest.raises(ssisexpr.InputError, match=said):
        run(here, synchronous(), Check=lambda rows, context: result)
