import csv
import io
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssisexpr import InputError, LimitError
from ssisexpr.connectors import open_input
from ssisexpr.connectors.text import decoding
from ssisexpr.connectors.text import reader as delimited_reader
from ssisexpr.connectors.text.dialect import Dialect
from ssisexpr.errors import UsageError

ROWS = [
    ["Code", "Name", "Price"],
    ["004", "Zoë", "1.50"],
    ["010", 'Lee, "Al"', ""],
    ["NULL", "two\nlines", "3"],
]
RECORDS = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]


def saved(rows=ROWS, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def file_of(content, name="in.csv"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


CLEAN = saved()
AWKWARD = {
    "clean": CLEAN,
    "semicolons": saved(delimiter=";"),
    "tabs": saved(delimiter="\t"),
    "bars": saved(delimiter="|"),
    "all quoted": saved(quoting=csv.QUOTE_ALL),
    "sep line": "sep=;\r\n" + saved(delimiter=";"),
    "sep line with a rare delimiter": "sep=~\n" + saved(delimiter="~"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": saved(delimiter="\t").encode("utf-16"),
    "UTF-16 with no mark": CLEAN.encode("utf-16-le"),
    "UTF-16 big-endian": b"\xfe\xff" + CLEAN.encode("utf-16-be"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "CRLF": saved(lineterminator="\r\n"),
    "CR": CLEAN.replace("\n", "\r").replace("two\r", "two\n"),
    "mixed line ends": CLEAN.replace("Price\n", "Price\r\n"),
    "Ctrl-Z at the end": CLEAN + "\x1a",
    "no last line end": CLEAN.rstrip(),
    "blank lines": "\n\n" + CLEAN.replace("1.50\n", "1.50\n\n  \n") + "\n\n",
    "rows of delimiters": ",,\n" + CLEAN.replace("1.50\n", "1.50\n,,\n") + ",,\n,\n",
    "title": "Price list\n" + CLEAN,
    "title and a blank line": "Price list\n\n" + CLEAN,
    "title with a comma": "Price list, spring 2024\n\n" + CLEAN,
    "title with a comma over semicolons": "Price list, 2024\n" + saved(delimiter=";"),
    "title padded by a spreadsheet": "Price list,,\n,,\n" + CLEAN,
    "export details": "Report,Prices\nExported,2024-01-31\n\n" + CLEAN,
    "comments": "# prices\n# by hand\n" + CLEAN,
    "empty last column": saved([[*row, ""] for row in ROWS]),
    "delimiter after the header only": CLEAN.replace("Price\n", "Price,\n"),
    "delimiter after the rows only": saved([ROWS[0]] + [[*row, ""] for row in ROWS[1:]]),
    "space after each delimiter": 'Code, Name, Price\n004, Zoë, 1.50\n010, "Lee, ""Al""", \n'
    'NULL, "two\nlines", 3\n',
}


@pytest.mark.parametrize("form", AWKWARD)
def test_awkward_file_reads_as_the_clean_one(form, read):
    assert read(file_of(AWKWARD[form])).to_pylist() == RECORDS


@pytest.mark.parametrize(
    ("form", "option"),
    [("Windows-1252", "--encoding"), ("title", "--skip-rows"), ("rows of delimiters", "3 blank")],
)
def test_what_was_worked_out_is_reported(form, option, read, notes):
    read(file_of(AWKWARD[form]))
    assert [option in note for note in notes] == [True]


def test_row_of_totals_is_kept_and_reported(read, notes):
    assert read(file_of("a,b\nx,1\nTotal,1\n")).num_rows == 2
    assert "in.csv, line 3 looks like a row of totals" in notes[0]


def test_word_over_a_gap_in_one_column_is_the_header(read, notes):
    assert read(file_of("Name\n\nAl\nBo\n")).to_pydict() == {"Name": ["Al", "Bo"]}
    assert "--skip-rows 2" in notes[0]


def test_clean_file_draws_no_remark(read, notes):
    read(file_of(CLEAN))
    assert notes == []


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("a;b,c\n1;2,3\n", {"delimiter": ";"}, {"a": ["1"], "b,c": ["2,3"]}),
        ("x,y\na,b\n1,2\n", {"skip_rows": 1}, {"a": ["1"], "b": ["2"]}),
        ("1,2\n3,4\n", {"header": False}, {"Column 0": ["1", "3"], "Column 1": ["2", "4"]}),
        ("a\nМир\n".encode("cp1251"), {"encoding": "1251"}, {"a": ["Мир"]}),
        ('a\tb\n"Big" Al\t1\n', {"quote": ""}, {"a": ['"Big" Al'], "b": ["1"]}),
        ("a,b\n'x,y',1\n", {"quote": "'"}, {"a": ["x,y"], "b": ["1"]}),
        ("a,b\nNULL,\n", {"nulls": ("NULL",)}, {"a": [None], "b": [""]}),
        ("a, b\n1, 2\n", {"delimiter": ","}, {"a": ["1"], " b": [" 2"]}),
        ("Tags\na;b\nc;d\n", {"delimiter": ""}, {"Tags": ["a;b", "c;d"]}),
        ('a,b\n5" nail,6"\n', {}, {"a": ['5" nail'], "b": ['6"']}),
        ("a;b\n1,5;2,5\n", {}, {"a": ["1,5"], "b": ["2,5"]}),
        ("id,tags\n1,a|b\n2,c|d\n", {}, {"id": ["1", "2"], "tags": ["a|b", "c|d"]}),
        ("Client\nLee, Al\nDoe, Jo\n", {}, {"Client": ["Lee, Al", "Doe, Jo"]}),
        ("Price\n1,5\n2,5\n", {}, {"Price": ["1,5", "2,5"]}),
        ("Sales\nArea,2019,2020\nA,1,2\n", {}, {"Area": ["A"], "2019": ["1"], "2020": ["2"]}),
        (",v\nx,y\n", {}, {"Column 0": ["x"], "v": ["y"]}),
        ("a,b\n", {}, {"a": [], "b": []}),
        ("Sales, May\n\nItem,Qty\nx,1\n", {}, {"Item": ["x"], "Qty": ["1"]}),
        ("Sales, May\na,b,c\nx,y,1\n", {}, {"a": ["x"], "b": ["y"], "c": ["1"]}),
        ("Saved,2024-01-31\n\nItem,Qty\nx,1\n", {}, {"Item": ["x"], "Qty": ["1"]}),
        ("Item, Qty\nx,n/a\ny,1\n", {}, {"Item": ["x", "y"], " Qty": ["n/a", "1"]}),
        ("Item,Qty\n\nx,n/a\ny,1\n", {}, {"Item": ["x", "y"], "Qty": ["n/a", "1"]}),
        ("May sales\n\nQty\n1\n2\n", {}, {"Qty": ["1", "2"]}),
        ("Unit price\n1\n\nn/a\n2\n", {}, {"Unit price": ["1", "n/a", "2"]}),
        ("Full name\n\nAl\n\nBo\n\nCy\n", {}, {"Full name": ["Al", "Bo", "Cy"]}),
        ('Full name\n""\nAl\nBo\n', {}, {"Full name": ["", "Al", "Bo"]}),
        ("a, b\nx,  y \n", {}, {"a": ["x"], " b": ["  y "]}),
        ('a\n""\n\nx\n', {}, {"a": ["", "x"]}),
        ("a,b\n\ufeffx,1\n", {}, {"a": ["\ufeffx"], "b": ["1"]}),
    ],
)
def test_reads(text, options, expected, read):
    assert read(file_of(text), **options).to_pydict() == expected


@pytest.mark.parametrize(
    ("text", "code", "words"),
    [
        ('a,b\n"x\ny",1\n\n3\n', "ragged-row", "line 5: the row has 1 field, but the header has 2"),
        ("a,b\n1,2,3\n4,5,6\n", "ragged-row", "line 2: the row has 3 fields"),
        ("a,b\nx,y,z\nu,v,w\n", "ragged-row", "line 2: the row has 3 fields"),
        ("Title\na,b,c\n1,2,3\n4,5\n", "ragged-row", "line 4"),
        ("a,b,\n" + "1,2,\n" * 300 + "1,2,3\n", "ragged-row", 'line 302: "3" is in a column with'),
        ('a,b\n1,2\n3,"x\n4,5\n', "unclosed-quote", "line 3: a quote is never closed"),
        ('a,b\n1,"x\n2,"y"\n', "unclosed-quote", "line 2"),
        ('a,b\n"Big" Al,1\n', "unclosed-quote", "--quote none"),
        ('"a,b\n1,2\n', "unclosed-quote", "line 1"),
        ("a,b,a\n1,2,3\n", "duplicate-column", 'line 1: the column name "a"'),
        ("a;b,c\n1;2,3\n", "ambiguous-layout", "--delimiter comma or --delimiter semicolon"),
        ("Tags\na;b\nc;d\n", "ambiguous-layout", "--skip-rows 1"),
        ("Staff list\n\nName\nAl\n", "ambiguous-layout", "--skip-rows 2 for a title"),
        ("a,b\n1,2\n\nc,d,e\n3,4,5\n6,7,8\n", "ragged-row", "line 4"),
        (b"a,b\n\xc3\xa9,1\n" + b"x" * 2**21 + b",2\n\xe9,3\n", "encoding", "line 4"),
        ("Who,,What\nName,Town,Qty\nAl,Ely,1\n", "ambiguous-layout", "--skip-rows 1 for the lower"),
        (b"a,b\nZo\xc3\xab,1\ncaf\xe9,2\n", "encoding", "line 3: the text is not valid utf-8"),
        ("", "empty-input", "empty"),
        ("\n \n", "empty-input", "empty"),
        (b"PK\x03\x04\0\0\0\0", "encoding", "not text"),
        (b"a,b\n1,2\n\x81,3\n", "encoding", "line 3"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_refuses(text, code, words, read):
    with pytest.raises(InputError, match=r"in\.csv") as caught:
        read(file_of(text))
    assert caught.value.code == code
    assert words in str(caught.value)


@pytest.mark.parametrize("options", [{"encoding": "base64"}, {"delimiter": "ab"}, {"quote": "«"}])
def test_wrong_options(options, read):
    with pytest.raises(UsageError):
        read(file_of(CLEAN), **options)


def test_missing_file(read):
    with pytest.raises(InputError, match=r"cannot read gone\.csv: No such file"):
        read("gone.csv")


def test_first_accent_far_into_the_file_decides_the_encoding(read, monkeypatch):
    monkeypatch.setattr(decoding, "BLOCK_BYTES", 64)
    text = "a,b\n" + "1,2\n" * 100 + "Zoë,3\n"
    for encoding in ("utf-8", "cp1252"):
        assert read(file_of(text.encode(encoding)))["a"][-1].as_py() == "Zoë"


@pytest.mark.parametrize("row", ["x" * 500, '"' + "x\n" * 250])
def test_row_past_the_limit(row, read, monkeypatch):
    monkeypatch.setattr(decoding, "BLOCK_BYTES", 16)
    monkeypatch.setattr(decoding, "MAX_RECORD_BYTES", 100)
    monkeypatch.setattr(delimited_reader, "MAX_RECORD_BYTES", 100)
    with pytest.raises(LimitError, match="line 4"):
        read(file_of(f"a,b\n1,2\n3,4\n{row}"))


@given(
    rows=st.lists(st.lists(st.text('ab ,;"\né', max_size=6), min_size=2, max_size=2), max_size=12),
    block=st.sampled_from([1, 7, 30, 1000]),
    line_end=st.sampled_from(["\n", "\r\n"]),
)
def test_values_and_lines_agree_with_python_at_any_block_size(rows, block, line_end):
    rows = [row for row in rows if "".join(row).strip(" ")]
    text = saved([["p", "q"], *rows], lineterminator=line_end)
    expected, line = [], 2
    for row in rows:
        expected.append((row, f"in.csv, line {line}"))
        line += "".join(row).count("\n") + 1
    options = delimited_reader.ReadOptions(delimiter=",", skip_rows=0, encoding="utf-8")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(decoding, "BLOCK_BYTES", block)
        with open_input(file_of(text), options) as source:
            found = [
                (list(row.values()), source.place(at))
                for batch in source.batches()
                for at, row in enumerate(batch.to_pylist())
            ]
    assert found == expected


def test_real_files(outside, read):
    packages = outside / "packages"
    assert read(packages / "cookbook-lookup/Clients_A-H.csv").column_names == ["ClientName"]
    assert read(packages / "crime-statistics/ISOcountries.csv")["country-code"][0].as_py() == "004"
    assert read(packages / "course/Merge_Join_Data.txt")["LastName"][0].as_py() == "Sánchez"
    assert read(packages / "cookbook-text/Blogs.txt").num_columns == 3
    with pytest.raises(InputError, match=r"Products\.txt, line \d+: the row has 26 fields"):
        read(packages / "course/Products.txt")


@given(st.text('a,"\n\r ', max_size=14))
def test_quotes_are_refused_where_python_refuses_them(text):
    try:
        list(csv.reader(io.StringIO(text, newline=""), strict=True))
        fault = ""
    except csv.Error as error:
        fault = str(error)
    dialect, data = Dialect(",", '"'), text.encode()
    end = dialect.end_of_records(data)
    assert (end < len(data)) == bool(fault)
    assert dialect.ends_inside_quotes(data[end:]) == ("end of data" in fault)
