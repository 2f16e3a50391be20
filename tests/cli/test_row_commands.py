import csv
import os
import shlex
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ssisexpr.connectors.text import decoding

from .running import run

ROOT = Path(__file__).parents[2]
ORDERS = "Code,Qty,Price\n004,2,1.50\n010,0,2.25\n020,,3.00\n"


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.csv").write_text(ORDERS)


def text(path):
    return Path(path).read_text(encoding="utf-8")


def test_only_a_mistake_that_would_pass_silently_draws_a_warning():
    warned = run("""filter in.csv 'UPPER(Code) == "a"'""").stderr
    assert warned.startswith("warning[never-holds]")
    assert warned.count("warning") == 1
    quiet = run("derive in.csv 'Big = Qty > 1' 'Text = (DT_WSTR,1)Qty' --type Qty=DT_I4").stderr
    assert quiet == "read 3 rows; wrote 3 to standard output\n"


@pytest.mark.parametrize(
    ("condition", "fix"),
    [
        ("Cdoe = '004'", 'Code == "004"'),
        ('FINDSTRING(Code, "4", 1)', 'FINDSTRING(Code, "4", 1) > 0'),
    ],
)
def test_a_faulty_condition_comes_with_its_fix(condition, fix):
    assert run(f"filter in.csv {shlex.quote(condition)}", 1).stderr.endswith(f": {fix}\n")


def test_derive_adds_and_replaces_from_the_original_row():
    result = run("""derive in.csv 'Code = "x" + Code' '[Old = Code] = Code'""")
    assert result.stdout.splitlines()[:2] == ["Code,Qty,Price,Old = Code", "x004,2,1.50,004"]
    assert result.stderr == "read 3 rows; wrote 3 to standard output\n"


def test_types_read_empty_fields_as_null():
    result = run("derive in.csv 'Total = Qty * Price' --type Qty=DT_I4 --type price=DT_NUMERIC,6,2")
    assert result.stdout == "Code,Qty,Price,Total\n004,2,1.50,3.00\n010,0,2.25,0.00\n020,,3.00,\n"


def test_text_used_as_a_number_is_advised_type_then_cast():
    stderr = run("derive in.csv 'Twice = qty * 2'", 1).stderr
    assert stderr.index("--type Qty=DT_") < stderr.index("(DT_")


def test_no_expression_sees_the_result_of_another():
    assert "sees the input row" in run("derive in.csv 'a = 1' 'b = a + 1'", 1).stderr


def test_short_run_that_fails_prints_no_rows():
    assert run("union -", 1, stdin='a,b\n1,2\n3,"4\n').stdout == ""


def test_names_are_found_in_any_case_but_replaced_only_exactly():
    result = run("derive - 'name = UPPER(name)' 'n = LEN(CITY)'", stdin="Name, City \nal,Oslo\n")
    assert result.stdout == "Name, City ,name,n\nal,Oslo,AL,4\n"
    assert "only the exact name" in result.stderr
    assert "no column ab" in run("filter - 'ab == \"\"'", 1, stdin="AB,Ab\n1,2\n").stderr


def test_variables_and_clock():
    options = "--var User::N:DT_I4=2 --var Tag=007 --now 2024-02-29T10:00"
    result = run(f"derive in.csv 'x = LEFT(@Tag, @[User::N])' 'y = YEAR(GETDATE())' {options}")
    assert result.stdout.splitlines()[1] == "004,2,1.50,00,2024"


@pytest.mark.parametrize(
    ("value", "target", "locale", "read"),
    [
        ("1000,50", "DT_NUMERIC,8,2", "de-DE", "1000.50"),
        ("03/04/2024", "DT_DBDATE", "en-GB", "2024-04-03"),
    ],
)
def test_ambiguous_text_needs_a_locale(value, target, locale, read):
    command, stdin = f"union - --type v={target}", f"k;v\nx;{value}\n"
    stderr = run(command, 1, stdin).stderr
    assert all(part in stderr for part in ("standard input, line 2", f'v is "{value}"', "--locale"))
    assert run(f"{command} --locale {locale}", stdin=stdin).stdout == f"k,v\nx,{read}\n"


def test_failing_row_is_named_by_its_line(monkeypatch):
    monkeypatch.setattr(decoding, "BLOCK_BYTES", 64)
    Path("in.csv").write_text("Title of it\n\nn,note\n" + '1,"a\nb"\n\n' * 50 + "123,x\n0,y\n")
    Path("out.csv").write_text("before")
    options = "--type note=DT_WSTR,3 --on-truncation redirect --errors bad.csv"
    stderr = run(f"derive in.csv 'q = 1 / (DT_I4)n' -o out.csv {options}", 1).stderr
    assert 'in.csv, line 155, column "q", where n is "0"' in stderr
    assert sorted(path.name for path in Path().iterdir()) == ["in.csv", "out.csv"]
    assert text("out.csv") == "before"


def test_place_allows_for_rows_already_redirected():
    options = "--type a=DT_WSTR,1 --on-truncation redirect --errors bad.csv"
    result = run(f"derive - 'q = 1 / (DT_I4)a' {options}", 1, stdin="a\n11\n22\n0\n")
    assert "line 4" in result.stderr
    assert result.stdout == ""


def test_redirected_rows_are_as_read_and_in_order():
    command = "derive - 'q = 6 / N' --type n=DT_I4 --on-error redirect --errors bad.csv"
    result = run(command, stdin="n\n00\nx\n03\n0\n")
    assert result.stdout == "n,q\n3,2\n"
    assert "rejected 3 to bad.csv" in result.stderr
    rows = list(csv.DictReader(text("bad.csv").splitlines()))
    assert list(rows[0]) == ["n", "ErrorCode", "ErrorColumn", "ErrorDescription"]
    assert [(row["n"], row["ErrorColumn"]) for row in rows] == [("00", "2"), ("x", "1"), ("0", "2")]


def test_ignored_error_and_truncation():
    command = "derive in.csv 'a = (DT_WSTR,2)Code' 'b = 4 / (DT_I4)Qty' --omit Price --omit Code"
    result = run(f"{command} --on-error ignore --on-truncation ignore")
    assert result.stdout == "Qty,a,b\n2,00,2\n0,01,\n,02,\n"


def test_filter_and_its_null_condition():
    command = "filter in.csv 'Qty > 0' --type Qty=DT_I4"
    stderr = run(command, 1).stderr
    assert "in.csv, line 4, where Qty is NULL" in stderr
    assert "ISNULL" in stderr
    result = run(f"{command} --on-error ignore")
    assert result.stdout == "Code,Qty,Price\n004,2,1.50\n"
    assert "dropped 2" in result.stderr


def test_split_writes_every_output_even_an_empty_one():
    cases = """--case Low 'Code < "015"' --case Lower 'Code < "005"'"""
    run(f"split in.csv {cases} -o out")
    assert {path.name: text(path).count("\n") for path in Path("out").iterdir()} == {
        "Low.csv": 3,
        "Lower.csv": 1,
        "Default.csv": 2,
    }
    result = run(f"split in.csv {cases} --dest Low=- --drop Lower -o more --to .parquet")
    assert result.stdout.count("\n") == 3
    assert pq.read_table("more/Default.parquet")["Code"].to_pylist() == ["020"]


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("split in.csv --case A TRUE --dest A=a.csv", '"Default" has no destination'),
        ("split in.csv --case A TRUE --case A FALSE -o out", "named twice"),
        ("split in.csv --case A TRUE --drop B -o out", 'no output "B"'),
        ("split in.csv --case ../A TRUE -o out", "cannot be the name of a file"),
        ("split in.csv --case A TRUE -o out --to pdf", "A.pdf"),
        ("union in.csv -o folder/", "its extension"),
        ("union shop.db#t", "sqlite:///shop.db#t"),
        ("filter in.csv TRUE postgresql://u:hush@h/d", "extra argument"),
        ("union 'Server=h;Password=hush#t'", "not a database URL"),
        ("split in.csv --case A TRUE --dest postgresql://u:hush@h/d?a=b#t", "NAME=OUTPUT"),
        ("filter in.csv TRUE --on-error redirect", "--errors"),
        ("filter in.csv TRUE --errors bad.csv", "--on-error redirect"),
        ("filter in.csv TRUE --type Qty=integer", "not a type"),
        ("filter in.csv TRUE --locale xx-XX", "not a locale"),
        ("filter in.csv TRUE --var N:DT_I4=1.5", 'N cannot be "1.5"'),
        ("filter in.csv TRUE --now today", "2024-01-31"),
        ("filter in.csv TRUE --append --replace", "together"),
        ("filter in.csv TRUE --query 'SELECT 1'", "--query"),
        ("derive in.csv 'Qty == 1'", "NAME = EXPR"),
        ("union - -", "only once"),
    ],
)
def test_wrong_calls(command, words):
    stderr = run(command, 2).stderr
    assert words in stderr
    assert "hush" not in stderr
    assert [path.name for path in Path().iterdir()] == ["in.csv"]


@pytest.mark.parametrize("option", ["--type Qyt=DT_I4", "--map Qyt=n", "--omit Qyt"])
@pytest.mark.parametrize("command", ["filter in.csv TRUE", "union in.csv"])
def test_option_for_a_column_that_is_not_there(command, option):
    result = run(f"{command} {option}", 1)
    assert 'did you mean "Qty"' in result.stderr
    assert result.stdout == ""


def test_output_may_be_the_input():
    run("derive in.csv 'Code = LEN(Code)' -o in.csv")
    assert text("in.csv").splitlines()[1] == "3,2,1.50"


def test_union_matches_columns_by_name():
    Path("other.csv").write_text("price ;Number\n9;030\n")
    stderr = run("union in.csv other.csv", 1).stderr
    assert all(part in stderr for part in ('in.csv has no column "Number"', "--map", "--fill"))
    assert "Qty" in run("union in.csv other.csv --map Number=Code", 1).stderr
    assert run("union in.csv other.csv --map Number=Code --fill").stdout == ORDERS + "030,,9\n"


def test_union_of_unlike_types():
    pq.write_table(pa.table({"Qty": [5.0, 5.5], "Code": ["1", "2"]}), "other.parquet")
    command = "union in.csv other.parquet --fill --omit Price"
    assert "--type" in run(command, 1).stderr
    result = run(f"{command} --type Qty=DT_I4 --on-error redirect --errors bad.csv")
    assert result.stdout == "Code,Qty\n004,2\n010,0\n020,\n1,5\n"
    assert text("bad.csv").splitlines()[1].startswith("2,5.5,,-")


def test_other_columns_pass_through():
    table = pa.table({"n": [1, 2], "list": [[1], None], "view": pa.array("ab", pa.string_view())})
    pq.write_table(table, "in.parquet")
    run("filter in.parquet 'n == 2' -o out.parquet")
    assert pq.read_table("out.parquet") == pq.read_table("in.parquet")[1:]


@pytest.mark.parametrize("place", ["t.xlsx", "t.parquet", "t.jsonl", "t.tsv", "sqlite:///t.db#t"])
def test_every_format_carries_the_rows(place):
    run(f"union in.csv -o '{place}' --type Qty=DT_I4")
    assert run(f"filter '{place}' 'Code != Price'").stdout == ORDERS


def test_recipe_from_a_workbook_to_a_table():
    shutil.copy(ROOT / "examples/finalists.csv", ".")
    run("union finalists.csv --type Series=DT_I4 --type Position=DT_I4 -o finalists.xlsx")
    assert openpyxl.load_workbook("finalists.xlsx").active.max_row == 1 + 109
    cheryl = """--case Cheryl 'FINDSTRING(UPPER(Mentor), "CHERYL", 1) > 0'"""
    tulisa = """--case Tulisa 'LEFT(LOWER(Mentor), 6) == "tulisa"' --drop Tulisa"""
    assert "dropped 5" in run(f"split finalists.xlsx {cheryl} {tulisa} -o out --to xlsx").stderr
    rename = """'Mentor = (DT_WSTR,255)REPLACE(Mentor, "Cole", "Wakefield")'"""
    run(f"derive out/Cheryl.xlsx {rename} -o out/Cheryl.xlsx")
    mapping = "--map Name=Act --map Mentor=Coach"
    run(f"union out/Default.xlsx out/Cheryl.xlsx {mapping} -o 'sqlite:///show.db#acts'")
    with closing(sqlite3.connect("show.db")) as database:
        counts = dict(database.execute("SELECT Coach, count(Act) FROM acts GROUP BY Coach"))
    assert sum(counts.values()) == 104
    assert counts["Cheryl Wakefield"] == 18
    assert not any("Cole" in name or "Tulisa" in name for name in counts)


def test_real_files(outside):
    burglary = shlex.quote(str(outside / "packages/crime-statistics/burglary.csv"))
    cases = """--case Africa 'LEFT(LOWER(Region),3) == "afr"' --case Late '(DT_I4)[Year] > 2010'"""
    run(f"split {burglary} {cases} --default Rest -o out")
    rows = list(csv.DictReader(text(shlex.split(burglary)[0]).splitlines()))
    late = [row for row in rows if row["Region"] != "Africa" and int(row["Year"]) > 2010]
    assert list(csv.DictReader(text("out/Late.csv").splitlines())) == late


def test_closed_pipe_ends_quietly():
    Path("big.csv").write_text("a\n" + "123456789\n" * 1_000_000)
    command = [sys.executable, "-m", "ssisexpr", "union", Path("big.csv").resolve()]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=ROOT, **pipes) as process:
        assert process.stdout.readline() == b"a\n"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_long_work_shows_progress_on_a_terminal():
    import pexpect

    os.mkfifo("slow.csv")
    arguments = ["-m", "ssisexpr", "union", "slow.csv", "-o", os.devnull]
    environment = os.environ | {"TERM": "xterm", "PYTHONPATH": str(ROOT)}
    with pexpect.spawn(sys.executable, arguments, env=environment, timeout=120) as child:
        child.expect("reading")  # the bar, while the input has yet to arrive
        Path("slow.csv").write_text(ORDERS)
        child.expect("3 rows.*read 3 rows; wrote 3")


def test_append_does_not_replace_a_file():
    Path("out.csv").write_text("kept")
    assert "would replace the file out.csv" in run("union in.csv -o out.csv --append", 2).stderr
    assert text("out.csv") == "kept"


def test_database_in_memory_is_no_output():
    assert "names no file" in run("union in.csv -o sqlite:///:memory:#t", 2).stderr


@pytest.mark.parametrize(
    ("command", "status"),
    [
        ("union postgresql:/me:hush@127.0.0.1:1/db#t", 2),
        ("derive in.csv postgresql://me:hush@127.0.0.1:1/db#t", 2),
        ("split in.csv --case a TRUE -o postgresql://me:hush@127.0.0.1:1/db", 2),
    ],
)
def test_misplaced_url_shows_no_password(command, status):
    assert "hush" not in run(command, status).stderr
    assert os.listdir() == ["in.csv"]


@pytest.mark.parametrize("argument", ["'\udcff = 1'", """'a = "\udcff"'""", "a=1 --null \udcff"])
def test_argument_that_is_not_text(argument):
    assert "is not valid" in run(f"derive in.csv {argument}", 2).stderr


@pytest.mark.skipif(sys.platform != "linux", reason="needs a POSIX shell and /dev/full")
@pytest.mark.parametrize(
    ("command", "status", "stdout", "cause"),
    [
        ("union in.csv >&-", 1, "", "Bad file descriptor"),
        ("eval 1 >/dev/full", 1, "", "No space left"),
        ("union - <&-", 1, "", "is empty"),
        ("union in.csv 2>&-", 0, ORDERS, ""),
    ],
)
def test_closed_and_full_streams(command, status, stdout, cause):
    done = subprocess.run(
        f"{shlex.quote(sys.executable)} -m ssisexpr {command}",
        shell=True,
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout) == (status, stdout)
    assert cause in done.stderr
    assert done.stderr.count("\n") == bool(cause)


MENTORS = {"a.csv": "Name,Mentor\nAda,Lou\n", "b.csv": "Mentor,Name,New\nOld,Bo,New\n"}


@pytest.mark.parametrize(
    ("call", "rows"),
    [
        ("a.csv b.csv --map b.csv:New=Mentor", "Name,Mentor Ada,Lou Bo,New"),
        ("b.csv a.csv --map ./b.csv:new=mentor", "mentor,Name New,Bo Lou,Ada"),
        ("'?.csv' --map b.csv:New=Mentor --map Name=Who", "Who,Mentor Ada,Lou Bo,New"),
        ("a.csv --map a.csv:Name=Mentor --map a.csv:Mentor=Name", "Mentor,Name Ada,Lou"),
        ("b.csv --map b.csv:New=Mentor --type Mentor=DT_WSTR,3", "Mentor,Name New,Bo"),
        (
            "a.csv 'sqlite:///b.db?timeout=9#t' --map 'sqlite:///b.db?timeout=9#t:New=Mentor'",
            "Name,Mentor Ada,Lou Bo,New",
        ),
    ],
)
def test_union_maps_a_column_of_one_input_in_place_of_its_own(call, rows):
    for name, content in MENTORS.items():
        Path(name).write_text(content)
    run("union b.csv -o sqlite:///b.db#t")
    assert run(f"union {call}").stdout.split() == rows.split()


@pytest.mark.parametrize(
    ("call", "status", "said"),
    [
        ("a.csv --map b.csv:New=Mentor", 2, "b.csv is mapped, but that is not an input"),
        ("a.csv b.csv --map a.csv:New=Mentor", 1, 'a.csv has no column "New"'),
        (
            "a.csv b.csv --map New=Mentor",
            1,
            "--map INPUT:FROM=TO maps a column so that it replaces",
        ),
        ("b.csv --map b.csv:New=Mentor --map b.csv:Name=Mentor", 1, "is duplicated"),
        ("b.csv --map b.csv:New=Mentor --map ./b.csv:New=Name", 2, "more than once"),
    ],
)
def test_a_wrong_mapping_is_explained(call, status, said):
    for name, content in MENTORS.items():
        Path(name).write_text(content)
    assert said in run(f"union {call}", status).stderr


@pytest.mark.parametrize(
    ("call", "said"),
    [
        ("union in.parquet --delimiter ';'", "--delimiter has no effect on Parquet"),
        ("filter in.parquet TRUE --no-header", "--no-header has no effect"),
        ("derive in.xlsx A=1 --encoding 1250", "--encoding has no effect on a workbook"),
        ("terms extract in.jsonl --skip-rows 1", "--skip-rows has no effect"),
        ("terms extract in.csv --exclude x.xlsx --exclude-encoding 1250", "--exclude-encoding has"),
        ("terms extract in.csv --plot-style bars", "needs --plot"),
        ("terms extract in.csv -o out.txt --omit Score", "need columns"),
        ("split in.csv --case A TRUE --drop A --dest Default=- --to xlsx", "left for --to"),
        ("split in.csv --case A TRUE --drop A --dest Default=- -o out", "left for -o"),
        ("union in.csv --type Qty=DT_I4 --type qty=DT_I8", "is given two types"),
        ("filter in.csv TRUE --omit Qty --map qty=N", "both left out and renamed"),
        ("filter in.csv TRUE --map Qty=M --map qty=N", "renamed twice"),
        ("format 1 --one-line --width 9", "cannot be given together"),
    ],
)
def test_an_argument_that_could_have_no_effect_is_refused(call, said):
    assert said in run(call, 2).stderr


@pytest.mark.parametrize(
    "call", ["filter in.csv '@A == @B' --var A=1 --var User::B=1 --var C=1", "eval 1 --col C=1"]
)
def test_a_value_that_nothing_reads_gets_a_note(call):
    notes = [line for line in run(call).stderr.splitlines() if line.startswith("note:")]
    assert [note[-3:] for note in notes] == ['"C"']


def test_a_repeated_name_is_not_corrected_to_either_column():
    Path("twice.csv").write_text("Name,Name\na,b\n")
    said = run("filter twice.csv 'Name == \"a\"'", 1).stderr
    assert said.endswith("hint: name one of Name_1 and Name_2\n")
