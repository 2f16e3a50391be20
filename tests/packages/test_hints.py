"""What a newcomer is told when a run stops, and that following the advice works."""

import pytest

import ssisexpr
from ssisexpr.transforms import Lookup

from .loads import shop
from .task_builder import chain, script, sql

BOX = "CREATE TABLE Box (A int, B int, C int, D int)"


def sending(size, *, is_assigned=False):
    package = shop()
    package.variable("Name", "Wakefield")
    task = sql(package, "Send", package.shop, "SELECT ?", [("0", "User::Name", 130)])
    task.data[0].set("ParameterSize", str(size))
    if is_assigned:
        chain(package, package.assignment("Shorten", '@Name = "W"'), task)
    return package


@pytest.mark.parametrize(("options", "status"), [([], 1), (["--dry-run"], 0)])
def test_a_text_longer_than_its_parameter_is_refused_with_both_sizes(here, options, status):
    said = here.call("exec", here.write("P.dtsx", sending(8)), *options, status=status).output
    assert "User::Name has 9 characters, but its ParameterSize is 8" in said
    assert "set that ParameterSize to -1" in said
    replaced = "--scripts", here.write("s.py", "scripts = {'Send': lambda context: None}")
    assert "ParameterSize" not in here.call("exec", "P.dtsx", *replaced, *options).output
    for package in (sending(9), sending(-1), sending(8, is_assigned=True)):
        said = here.call("exec", here.write("P.dtsx", package), *options).output
        assert "ParameterSize" not in said


def test_the_hint_for_a_missing_table_works_every_night(here):
    sql(package := shop(), "Count", package.shop, "SELECT COUNT(*) FROM Box")
    command = "exec", here.write("P.dtsx", package), "--database", "shop.db"
    assert "--schema Shop=FILE.sql" in here.call(*command, status=2).stderr
    here.write("FILE.sql", BOX)
    for _ in range(2):
        here.call(*command, "--schema", "Shop=FILE.sql")


def test_a_missing_procedure_names_both_kinds_of_script(here):
    sql(package := shop(), "Pack", package.shop, "EXEC Pack")
    said = here.call("exec", here.write("P.dtsx", package), status=2).stderr
    assert "--schema Shop=FILE.sql, or --init" in said


@pytest.mark.parametrize("command", ["check", "exec"])
def test_a_stray_script_in_a_schema_folder_gets_a_hint(here, command):
    here.write("sql/box.sql", BOX)
    here.write("sql/move.sql", "ALTER DATABASE Shop SET OFFLINE")
    given = command, here.write("P.dtsx", shop()), "--schema"
    assert "ssisexpr setup" in here.call(*given, "sql", status=1).stderr
    assert "ssisexpr setup" not in here.call(*given, "sql/move.sql", status=1).stderr


def test_a_script_names_the_way_to_draft_its_replacement(here):
    script(package := shop(), "Tidy")
    assert "--stubs" in here.call("exec", here.write("P.dtsx", package), status=2).stderr


@pytest.fixture
def expecting(here):
    sql(package := shop(), "Fill", package.shop, "INSERT Box VALUES (1, NULL, 3, 3)")
    here.write("P.dtsx", package)
    here.write("box.sql", BOX)

    def compare(rows, *options, status=1):
        here.write("e.csv", rows)
        given = "--schema=Shop=box.sql", "--expect=Box=e.csv", *options
        return here.call("exec", "P.dtsx", *given, status=status).output

    return compare


def test_null_spelt_out_in_expected_rows_gets_a_note(expecting):
    said = expecting("A,B,C,D\n1,NULL,3,3\n")
    assert 'B: expected "NULL", got NULL or ""' in said
    assert "give --null NULL" in said
    expecting("A,B,C,D\n1,NULL,3,3\n", "--null", "NULL", status=0)
    assert "--null" not in expecting("A,B,C,D\n1,,NULL,3\n")


@pytest.mark.parametrize(
    ("rows", "options"), [("1,,3,3\n", []), ("1,2,3,4\n", []), ("1,,3,3\n", ["--no-header"])]
)
def test_expected_rows_without_a_header_are_told_to_get_one(expecting, rows, options):
    said = expecting(rows, *options)
    assert "start them with a row of the names" in said
    assert "--unchecked" not in said


def test_the_side_that_lacks_columns_is_named_with_all_of_them(expecting):
    said = expecting("A,B,E\n1,,5\n")
    assert 'e.csv lacks 2 columns of Shop.dbo.Box: "C", "D"' in said
    assert 'Shop.dbo.Box lacks 1 column of e.csv: "E"' in said


def test_a_profile_without_packages_points_to_its_question(here):
    script(package := shop(), "Tidy")
    here.write("p/P.dtsx", package)
    here.call("setup", "p", status=1)
    said = here.call("exec", "--profile", "p/ssisexpr.toml", status=2).stderr
    assert "QUESTION" in said
    assert "--profile" not in said


@pytest.mark.parametrize(("known", "sought", "has_hint"), [(1, 2, False), ("a", "A", True)])
def test_only_a_text_key_gets_the_hint_about_case(known, sought, has_hint):
    with pytest.raises(ssisexpr.EvaluationError) as caught:
        Lookup({"Key": [known]}, "Key")({"Key": [sought]})
    assert ("trailing spaces" in (caught.value.hint or "")) == has_hint


@pytest.mark.parametrize(
    "command",
    [
        "translate --package P.dtsx --to duckdb --profile x.toml",
        "translate --package P.dtsx --to duckdb --profile=x.toml",
        "eval 1 --profile x.toml",
    ],
)
def test_an_unknown_option_is_not_taken_for_an_expression(here, command):
    said = here.call(*command.split(), status=2).stderr
    assert "No such option" in said
    assert "--profile" in said


def test_an_expression_may_still_look_like_an_option(here):
    assert here.call("eval", "--size", "--col", "size:DT_I4=3").stdout == "3\n"


@pytest.mark.parametrize(("command", "form"), [("describe", "html"), ("lineage", "json")])
def test_plain_text_is_not_written_under_another_formats_ending(here, command, form):
    given = command, here.write("P.dtsx", shop()), "-o", f"x.{form}"
    assert f"--format {form}" in here.call(*given, status=2).stderr
    assert not (here.folder / f"x.{form}").exists()
    here.call(*given, "--format", "text")
