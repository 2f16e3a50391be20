import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssisexpr.connectors import ReadOptions
from ssisexpr.connectors.flatfile import FlatColumn, FlatFile, FlatLayout
from ssisexpr.connectors.text import decoding

from .builder import DTS, Package, child

TEXTS = {"A": "DT_WSTR,20", "B": "DT_WSTR,20", "C": "DT_WSTR,20"}
QUOTED = {"TextQualifier": "_x0022_"}


def reading(package, columns=TEXTS, fate="fail", source=None, **settings):
    connection = package.flat_file("Data.txt", columns, **settings)
    flow = package.flow()
    rows = flow.source("In", connection, fate, settings=source, **columns)
    flow.destination("Out", rows)
    if fate == "redirect":
        flow.destination("Bad", rows.errors)
    return package


def read(here, content, *arguments, package=None, **settings):
    here.write("data.TXT", content)
    here.run(reading(package or Package(), **settings), *arguments)
    return here.rows()[1:]


def refusal(here, content, **settings):
    here.write("Data.txt", content)
    return here.run(reading(Package(), **settings), status=1).stderr


@pytest.mark.parametrize(
    ("content", "settings"),
    [
        ("x,y,z\r\n1,é,3\r\n".encode("cp1252"), {}),
        ("A,B,C\n1,é,3", {"CodePage": 65001}),
        ("A,B,C\r\n1,é,3\r\n", {"CodePage": 65001, "end": "\n"}),
        ("\ufeffA,B,C\r1,é,3\r\x1a", {}),
        ("A,B,C\r\n1,é,3\r\n".encode("utf-16"), {"Unicode": True}),
        ("A,B,C\r\n1,é,3\r\n".encode("utf-16-le"), {"Unicode": True}),
        (
            "\ufeff1||é\t3;",
            {"between": ["||", "\t"], "end": ";", "ColumnNamesInFirstDataRow": False},
        ),
        (
            "\ufefftitle\r\n\r\nA,B,C\r\nunits\r\n1,é,3\r\n",
            {"HeaderRowsToSkip": 2, "DataRowsToSkip": 1},
        ),
        ("\ufeffReport, 2024\r\n\r\na,b,c\r\n\r\n1,é,3\r\n\r\n", {}),
        ('\ufeff"A","B","C"\r\n"1","é",3\r\n', QUOTED),
        ("\ufeffA,B,C\n1,é,3\r\n", {}),
        ("\ufeffA,B,C\r\n1,é,3\r\n", {"end": "|\r\n"}),
        ("\ufeffC;B;A\n3;é;1\n", {}),
        (b"ABC\r\n1\xe93\r\n", {"between": [1, 1], "Format": "RaggedRight"}),
        (b"ABC1\xe93", {"between": [1, 1, 1], "Format": "FixedWidth"}),
        (b"ABC\n1\xe93\n", {"between": [1, 1, 1], "Format": "FixedWidth"}),
        ("ABBC1é3", {"between": [1, 2, 1], "CodePage": 65001}),
    ],
)
def test_layouts(here, package, content, settings):
    assert read(here, content, package=package, **settings) == [["1", "é", "3"]]


def test_surplus_delimiters_stay_in_the_last_column_and_quotes_are_text(here, package):
    content = 'A,B,C\r\n"1,2",3,4,5\r\n'
    rows = read(here, content, package=package, TextQualifier="_x003C_none_x003E_")
    assert rows == [['"1', '2"', "3,4,5"]]


@pytest.mark.parametrize("header", ["A,B,C,D", '"A","B","C","D"'])
def test_a_header_with_more_columns_than_the_connection_is_noted(here, header):
    here.write("Data.txt", f"{header}\r\n1,2,3,4\r\n")
    said = here.run(reading(Package(), **QUOTED)).stderr
    assert 'more columns than the 3 of its connection; "D"' in said
    assert here.rows()[1:] == [["1", "2", "3,4"]]


def test_qualified_text_holds_anything(here):
    content = 'A,B,C\r\n"a,""b""\r\nc",5" nail,""\r\n'
    assert read(here, content, **QUOTED) == [['a,"b"\r\nc', '5" nail', ""]]


def test_a_qualifier_can_be_several_characters(here):
    assert read(here, "A,B,C\r\n~|a,~|~|~|,b~|,~\r\n", TextQualifier="~|") == [["a,~|", "b~|", "~"]]


def test_a_short_row_ends_at_its_delimiter_only_from_2012_on(here):
    content = "A,B,C\r\n1,2\r\n3,4,5\r\n"
    assert read(here, content) == [["1", "2", ""], ["3", "4", "5"]]
    run_on = [["1", "2\r\n3", "4,5"]]
    assert read(here, content, package=Package(old=True)) == run_on
    assert read(here, content, AlwaysCheckForRowDelimiters=False) == run_on


def test_empty_fields_are_zero_unless_nulls_are_retained(here):
    columns = {"T": "DT_STR,5,1252", "N": "DT_I4", "B": "DT_BOOL", "D": "DT_DATE"}
    content = "T,N,B,D\r\n,,,\r\n"
    assert read(here, content, columns=columns) == [["", "0", "False", "1899-12-30 00:00:00"]]
    assert read(here, content, columns=columns, source={"RetainNulls": True}) == [[""] * 4]


def test_numbers_and_dates_follow_the_connections_locale(here):
    columns = {"N": "DT_NUMERIC,8,2", "D": "DT_DBDATE"}
    rows = read(here, "N;D\r\n1.234,5;3.4.2024\r\n", columns=columns, between=";", LocaleID=1031)
    assert rows == [["1234.50", "2024-04-03"]]


def test_unassigned_bytes_are_read_as_windows_reads_them(here):
    assert read(here, b"A,B,C\r\n\x81,\xff,\x80\r\n") == [["\x81", "ÿ", "€"]]


def test_a_rejected_row_is_its_whole_line(here, package):
    columns = {"T": "DT_WSTR,3", "N": "DT_I4"}
    content = 'T,N\r\n"a,b",x\r\nlong,1\r\nok,2\r\n'
    assert read(here, content, package=package, columns=columns, fate="redirect", **QUOTED) == [
        ["ok", "2"]
    ]
    assert [row[:2] for row in here.rows("Bad")[1:]] == [
        ['"a,b",x', "-1071607676"],
        ["long,1", "-1071607675"],
    ]


@pytest.mark.parametrize(
    ("content", "settings", "words"),
    [
        (
            'A,B,C\r\n1,2,3\r\n4,"5,6\r\n7,8,9\r\n',
            QUOTED,
            "line 3: a text qualifier is never closed",
        ),
        ('A,B,C\r\n"1\r\n",2,3\r\n"Big" Al,2,3\r\n', QUOTED, "line 4: column A has text after"),
        ("A,B,C\r\n1,2,3\n4,5,6\r\n", {}, "line 2 ends in LF"),
        ("A,B,C\r\n\r\n1,2," + "x" * 21, {}, "line 3, where C is"),
        (
            b"A,B,C\r\n1,2,3\r\n\xe9,2,3\r\n" + b"\xc3\xa9,2,3\r\n" * 9,
            {"CodePage": 65001},
            "line 3",
        ),
        ("x;y;z\r\n1;2;3\r\n", {}, 'does not contain ","'),
        ("ABC\n123\n4567\n", {"between": [1, 1, 1]}, "line 3 is longer than its columns"),
        ("ABC12", {"between": [1, 1, 1]}, "ends in the middle of a row"),
        ("A,B,C\r\n", {"HeaderRowsToSkip": 2}, "2 rows to be skipped"),
        ("A,B,C\r\n", {"CodePage": 12345}, "code page 12345"),
    ],
)
def test_a_file_that_cannot_be_read_says_where_and_why(here, content, settings, words):
    assert words in refusal(here, content, **settings)


def test_the_file_and_its_layout_can_be_computed(here, package):
    package.variable("Day", "monday")
    connection = package.flat_file("Saved.txt", TEXTS)
    connection.computed("ConnectionString", '"\\\\\\\\server\\\\in\\\\" + @Day + ".txt"')
    connection.computed("ColumnNamesInFirstDataRow", "FALSE")
    flow = package.flow()
    settings = {"FileNameColumnName": "File"}
    flow.destination(
        "Out", flow.source("In", connection, settings=settings, C="DT_I4", File="DT_WSTR,260")
    )
    here.write("friday.txt", "1,2,3\r\n")
    here.run(package, "--var=Day=friday")
    assert here.rows()[1:] == [["3", "\\\\server\\in\\friday.txt"]]
    assert "no monday.txt is beside the package" in here.run(package, status=2).stderr


@given(
    rows=st.lists(st.lists(st.text('ab,"\r\né', max_size=5), min_size=3, max_size=3), max_size=8),
    block=st.sampled_from([16, 17, 23, 1 << 20]),
    quoting=st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
    short_rows_end=st.booleans(),
)
def test_any_blocks_give_the_rows_that_were_written(tmp_path, rows, block, quoting, short_rows_end):
    text = io.StringIO()
    csv.writer(text, quoting=quoting).writerows([list("ABC"), *rows])
    path = tmp_path / "data.txt"
    path.write_bytes(text.getvalue().encode())
    columns = tuple(FlatColumn(name, b"," if name < "C" else b"\r\n", 0, True) for name in "ABC")
    layout = FlatLayout(columns, b'"', 65001, 1033, 0, b"\r\n", True, 0, short_rows_end)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(decoding, "BLOCK_BYTES", block)
        with FlatFile(str(path), layout, {"A": 0, "B": 1, "C": 2}, ReadOptions(), print) as file:
            assert [list(row.values()) for row in file.read_all().to_pylist()] == rows


def test_a_file_in_another_layout_is_read_strictly(here):
    columns = {"A": "DT_WSTR,5", "B": "DT_R8"}
    assert 'B is "1,5"' in refusal(here, "A;B\nx;1,5\n", columns=columns)


def test_the_saved_name_stands_in_for_one_that_cannot_be_computed(here):
    package = reading(Package())
    connection = package.element.find(f"*/{DTS}ConnectionManager")
    child(
        connection, DTS + "PropertyExpression", **{DTS + "Name": "ConnectionString"}
    ).text = "@[$Project::In]"
    here.write("Data.txt", "A,B,C\r\n1,2,3\r\n  \r\n")
    assert "the file at the last saved path" in here.run(package).stderr
    assert here.lines() == ["A,B,C", "1,2,3"]


def test_the_users_encoding_beats_a_byte_order_mark(here):
    assert read(here, "\ufeffA,B,C\r\n1,é,3\r\n", "--encoding=1252") == [["1", "Ã©", "3"]]
    assert (
        "not valid utf-16"
        in here.call("run", "P.dtsx", "-ox", "--encoding=utf-16", status=1).stderr
    )


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ('"Id","Name"\n"1","Ada"\n', "has no text qualifier"),
        ("Name,Id\nAda,1\n", "a different position"),
    ],
)
def test_a_run_that_fails_still_gives_the_notes_that_explain_it(here, text, note):
    package = Package()
    flow = package.flow()
    file = package.flat_file("in.csv", ["Id", "Name"])
    flow.destination("Out", flow.source("In", file, Id="DT_I4", Name="DT_WSTR,9"))
    error, _, notes = here.run(package, In=text, status=1).stderr.partition("note: ")
    assert error.startswith("error[cast-failed]")
    assert note in notes
