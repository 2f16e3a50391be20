import shlex
import sqlite3
from contextlib import closing
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from ssisexpr.cli import main
from ssisexpr.connectors.text import decoding
from ssisexpr.terms import plot

TICKETS = (
    "Id,Subject,Team\n"
    "007,The pump feeds two pumps,North\n"
    "008,,South\n"
    '009,"A valve, and the water pump",West\n'
)
MATCHES = "Term,Frequency,Row,Id,Team\npump,2,0,007,North\npump,1,2,009,West\nvalve,1,2,009,West\n"
LOOKUP = "lookup in.csv --column Subject --terms terms.txt"
EXTRACT = "extract in.csv --column Subject"


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.csv").write_text(TICKETS)
    Path("terms.txt").write_text("pump\nvalve\n")


def run(command, status=0, stdin=None):
    arguments = ["terms", *shlex.split(command)]
    result = CliRunner().invoke(main, arguments, input=stdin, catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result


def sql(script=None, query="SELECT 1"):
    with closing(sqlite3.connect("shop.db")) as database:
        database.executescript(script or "")
        return database.execute(query).fetchall()


def test_lookup_passes_the_other_columns_through():
    result = run(LOOKUP)
    assert result.stdout == MATCHES
    assert result.stderr == "read 3 rows; wrote 3 to standard output\n"
    assert run(f"{LOOKUP} --keep-text").stdout.startswith("Term,Frequency,Row,Id,Subject,Team\n")
    assert run(f"{LOOKUP} --totals").stdout == "Term,Frequency\npump,3\nvalve,1\n"


def test_lookup_options_reach_the_search():
    Path("terms.txt").write_text("Pump\nwater\nwater pump\n")
    result = run(f"{LOOKUP} --totals --case-sensitive --overlap all --threads 2")
    assert result.stdout == "Term,Frequency\nwater,1\nwater pump,1\n"


@pytest.mark.parametrize(
    ("options", "rows"),
    [
        ("", ["pump,3"]),
        ("--kind phrase --min-frequency 1 --exclude no.txt", ["water pump,1"]),
        ("--kind phrase --min-frequency 1 --max-length 1", []),
        (
            "--kind both --no-nested --min-frequency 1 --exclude no.txt",
            ["pump,1", "valve,1", "water pump,1"],
        ),
        ("--score tfidf", ["pump,1.216"]),
    ],
)
def test_extract_options(options, rows):
    Path("no.txt").write_text("two\n")
    header, *lines = run(f"{EXTRACT} {options}").stdout.splitlines()
    assert header == "Term,Score"
    assert [line[: len(row)] for line, row in zip(lines, rows, strict=True)] == rows


@pytest.mark.parametrize("name", ["t.csv", "t.txt", "t.xlsx", "t.parquet", "sqlite:///t.db#terms"])
def test_the_output_of_extract_is_a_list_of_terms(name):
    run(f"{EXTRACT} --min-frequency 1 -o {name}")
    result = run(f"lookup in.csv --column Subject --terms {name} --totals")
    assert result.stdout == "Term,Frequency\npump,3\nvalve,1\nwater,1\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_txt_file_is_lines(encoding, end):
    Path("in.txt").write_bytes(end.join(['"A café, a pump', "", "pumps; valves"]).encode(encoding))
    Path("terms.txt").write_bytes(end.join(["café", "", " pump ", ""]).encode(encoding))
    result = run("lookup in.txt --terms terms.txt")
    assert result.stdout == "Term,Frequency,Row\ncafé,1,0\npump,1,0\npump,1,2\n"


def test_column_or_delimiter_makes_a_txt_file_a_table():
    Path("in.txt").write_text("pump\nvalve\n")
    for option in ("--column pump", "--delimiter none", "--skip-rows 1"):
        result = run(f"lookup in.txt --terms terms.txt {option}")
        assert result.stdout == "Term,Frequency,Row\nvalve,1,0\n"


def test_rows_are_numbered_across_batches_and_past_redirected_ones(monkeypatch):
    monkeypatch.setattr(decoding, "BLOCK_BYTES", 64)
    rows = [f"{'x' if n % 7 == 3 else n},a pump\n" for n in range(50)]
    Path("in.csv").write_text("Id,Subject\n" + "".join(rows))
    result = run(f"{LOOKUP} --type Id=DT_I4 --on-error redirect --errors bad.csv")
    assert result.stdout.splitlines()[1:] == [f"pump,1,{n},{n}" for n in range(50) if n % 7 != 3]
    assert "rejected 7 to bad.csv" in result.stderr


def test_input_columns_named_like_ours_are_kept():
    result = run(
        "lookup - --column Subject --terms terms.txt", stdin="row,Term,Subject\n7,x,pump\n"
    )
    assert result.stdout == "Term,Frequency,Row,row_input,Term_input\npump,1,0,7,x\n"


def test_the_only_text_column_is_found_and_types_pass_through():
    table = pa.table({"Id": [7, 8], "Subject": pa.array(["a pump", None], pa.string_view())})
    pq.write_table(table, "in.parquet")
    run("lookup in.parquet --terms terms.txt -o out.parquet")
    assert pq.read_table("out.parquet").to_pylist() == [
        {"Term": "pump", "Frequency": 1, "Row": 0, "Id": 7}
    ]
    message = run("extract in.parquet --column Id", status=1).stderr
    assert 'column "Id" of in.parquet holds int64, not text' in message


def test_a_header_that_may_be_a_term_is_pointed_out():
    Path("list.csv").write_text("pump\nvalve\n")
    result = run("lookup in.csv --column Subject --terms list.csv")
    assert '"pump" is read as the header, not as a term' in result.stderr


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("extract in.csv", 2, 'name one with --column: "Id", "Subject", "Team"'),
        ("extract in.csv --column Subjekt", 1, 'did you mean "Subject"?'),
        ("extract none.txt", 1, "none.txt"),
        (f"{EXTRACT} --exclude in.csv", 2, "name one with --exclude-column"),
        (f"{EXTRACT} --exclude-column Term", 2, "need --exclude"),
        (f"{EXTRACT} --plot cloud.docx", 2, "cannot draw cloud.docx"),
        (LOOKUP.replace("terms.txt", "empty.txt"), 1, "empty.txt contains no terms"),
        (
            LOOKUP.replace("terms.txt", "latin.txt --terms-encoding utf-8"),
            1,
            "--terms-encoding 1250",
        ),
        (f"{LOOKUP} --totals --keep-text", 2, "cannot be given together"),
        ("lookup - --terms -", 2, "only once"),
    ],
)
def test_a_wrong_call_is_explained_and_writes_nothing(command, status, message):
    Path("empty.txt").write_text("\n \n")
    Path("latin.txt").write_bytes("café".encode("cp1252"))
    assert message in run(f"{command} -o out.csv", status).stderr
    assert not Path("out.csv").exists()


def test_a_missing_library_is_named_before_the_work(monkeypatch):
    monkeypatch.setattr(plot, "find_spec", lambda name: None)
    assert 'pip install -e ".[plot]"' in run("extract none.txt --plot a.png", status=2).stderr


def test_a_bar_chart_shows_terms_as_text():
    Path("terms.txt").write_text("$x^$\n")
    Path("in.txt").write_text("$x^$ and $x^$\n$x^$\n")
    run("lookup in.txt --terms terms.txt --plot bars.svg --plot-style bars")
    drawn = Path("bars.svg").read_text(encoding="utf-8")
    assert "<!-- $x^$ -->" in drawn
    assert "<!-- 3 -->" in drawn


def test_no_terms_is_said_and_drawn():
    result = run(f"{EXTRACT} --min-frequency 9 --plot cloud.svg")
    assert "--min-frequency 1 keeps every term" in result.stderr
    assert "No terms were found" in Path("cloud.svg").read_text(encoding="utf-8")


def test_recipe_a_text_file_against_a_table_of_terms_into_a_table():
    sql("CREATE TABLE words (Word TEXT); INSERT INTO words VALUES ('ice'), ('ice cream'), (NULL);")
    Path("story.txt").write_text("We had two ice creams.\nThe ice melted, like all ice.\n")
    run("lookup story.txt --terms sqlite:///shop.db#words -o sqlite:///shop.db#results")
    assert sql(query="SELECT * FROM results") == [("ice cream", 1, 0), ("ice", 2, 1)]


def test_recipe_comments_in_a_table_into_a_workbook():
    sql(
        "CREATE TABLE comments (Id INTEGER, Comment TEXT);"
        "INSERT INTO comments VALUES (1, 'Pumps and a pump'), (2, NULL), (3, 'One valve');"
    )
    run("lookup sqlite:///shop.db#comments --terms terms.txt -o counts.xlsx")
    assert list(openpyxl.load_workbook("counts.xlsx").active.values) == [
        ("Term", "Frequency", "Row", "Id"),
        ("pump", 2, 0, 1),
        ("valve", 1, 2, 3),
    ]


def test_recipe_titles_less_exclusions_into_a_table_and_a_cloud():
    from matplotlib.image import imread

    sql(
        "CREATE TABLE titles (Title TEXT); CREATE TABLE noise (Term TEXT);"
        "INSERT INTO titles VALUES ('An overview of backups'), ('An overview of the backup');"
        "INSERT INTO noise VALUES ('overview');"
    )
    database = "sqlite:///shop.db"
    run(f"extract {database}#titles --exclude {database}#noise -o {database}#terms --plot c.png")
    assert sql(query="SELECT * FROM terms") == [("backup", 2.0)]
    assert (imread("c.png")[..., :3] < 0.9).any(axis=2).mean() > 0.01


def test_examples_come_from_a_pipe_too():
    result = run("extract - --column Subject --examples 2", stdin=TICKETS)
    assert result.stdout.splitlines() == [
        "Term,Score,Example1,Example2",
        'pump,3,The pump feeds two pumps,"A valve, and the water pump"',
    ]
    assert "needs columns" in run(f"{EXTRACT} --examples 1 -o out.txt", status=2).stderr


@pytest.mark.parametrize("command", [EXTRACT, LOOKUP, f"{LOOKUP} --totals"])
def test_a_note_names_clean_where_much_is_markup(command):
    Path("in.csv").write_text("Subject\n" + "The valve is at https://example.org/the/pump\n" * 2)
    plain, clean = run(command), run(f"{command} --clean")
    assert "--clean leaves them out" in plain.stderr
    assert "--clean" not in clean.stderr
    assert "pump" in plain.stdout
    assert "pump" not in clean.stdout
    assert "valve" in clean.stdout
