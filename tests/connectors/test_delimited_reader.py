import csv
import io
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssisexpr import InputError, LimitError
from ssisexpr.connectors import ReadOptions, open_input
from ssisexpr.connectors.text import cutting, decoding
from ssisexpr.connectors.text.dialect import CsvDialect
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
    "pivot table's filters": "Year,2008,\n,,\nData,,\n" + CLEAN,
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
    [("Windows-1252", "`encoding=`"), ("title", "`skip_rows=`"), ("rows of delimiters", "3 blank")],
)
def test_what_was_worked_out_is_reported(form, option, read, notes):
    read(file_of(AWKWARD[form]))
    assert [option in note for note in notes] == [True]


def test_row_of_totals_is_kept_and_reported(read, notes):
    assert read(file_of("a,b\nx,1\nTotal,1\n")).num_rows == 2
    assert "in.csv, line 3 looks like a row of totals" in notes[0]


def test_word_over_a_gap_in_one_column_is_the_header(read, notes):
    assert read(file_of("Name\n\nAl\nBo\n")).to_pydict() == {"Name": ["Al", "Bo"]}
    assert notes == ["in.csv: skipped 1 blank row"]


@pytest.mark.parametrize(
    ("text", "lower"),
    [
        ("Id,,\n2021,2022,2023\n2018,2019,2020\n", 2),
        ("Order id,,\n\n2021,2022,2023\n2018,2019,2020\n", 3),
        ("Order id,,\n2024-01-01,2024-02-01,2024-03-01\n2023-01-01,2023-02-01,2023-03-01\n", 2),
        ("Order id,,\n\nAda,1 Jan 2024,Leeds\nBo,12 March 2024,York\n", 3),
        ("Order id,,\n\nA-17,Ada,Leeds\nB-2,Bo,York\n", 3),
        ("Order id,,\n2021,2022,2023\n5,6,7\n", 2),
        ("Sales\nArea,2019,2020\nA,1,2\n", 2),
        ("Name,,\nAda,Leeds,UK\nBo,York,France\n", 2),
        ("Name,,\n\nAda,Leeds,UK\nBo,York,France\n", 3),
        ("Full name,,\nAda,Leeds,UK\nBo,York,France\n", 2),
        ("Full name,,\n\nAda,Leeds,UK\nBo,York,UK\n", 3),
        ("Full name,,\nAda,n/a,Leeds\nBo,1,York\n", 2),
        ("Full name,,\nAda,Unknown,Leeds\nBo,1,York\n", 2),
        ("Name,,\nAda,,\nBo,York,UK\nCy,Hull,France\n", 3),
        ("Name,Town,,\nAda,Leeds,UK,x\nBo,York,France,y\n", 2),
        ("Name\nAda,Leeds,UK\nBo,York,France\n", 2),
        ("Who,,What\nName,Town,Qty\nAl,Ely,1\n", 2),
        ("Sales, May\n\nItem,Qty\nx,1\n", 3),
        ("Saved,2024-01-31\n\nItem,Qty\nx,1\n", 3),
        ("Order ref\n\nlater\n777\n888\n", 3),
        ("Staff list\n\nName\nAl\n", 3),
        ("Full name\nLee,Al\nDoe,Jo\n", 2),
    ],
)
def test_row_that_could_be_data_is_not_taken_for_the_header(text, lower, read):
    with pytest.raises(InputError, match=f"give `skip_rows={lower - 1}`") as caught:
        read(file_of(text))
    assert caught.value.code == "ambiguous-layout"
    assert len(read("in.csv", skip_rows=lower - 1)) == len(text.splitlines()) - lower


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("Id,Name,Name", ["Id", "Name_1", "Name_2"]),
        ("a,a,a_1", ["a_2", "a_3", "a_1"]),
        ("a,A ,a", ["a_1", "A_2", "a_3"]),
        ("Column 1,,x", ["Column 1_1", "Column 1_2", "x"]),
    ],
)
def test_repeated_names_are_numbered(header, names, read, notes):
    table = read(file_of(f"{header}\n1,2,3\n"))
    assert table.to_pylist() == [dict(zip(names, "123", strict=True))]
    assert ["is repeated" in note for note in notes] == [True]


def test_first_row_with_figures_may_be_data(read, notes):
    assert read(file_of("274,M,S\n275,M,M\n")).column_names == ["274", "M", "S"]
    assert "`header=False`" in notes[0]
    with pytest.raises(InputError, match='line 1 may be data and not a header, since it has "275"'):
        read(file_of("275,M,M\n274,M,S\n"))
    assert read("in.csv", skip_rows=0).column_names == ["275", "M_1", "M_2"]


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
        (",v\nx,y\n", {}, {"Column 0": ["x"], "v": ["y"]}),
        ("a,b\n", {}, {"a": [], "b": []}),
        ("Sales, May\na,b,c\nx,y,1\n", {}, {"a": ["x"], "b": ["y"], "c": ["1"]}),
        ("Item, Qty\nx,n/a\ny,1\n", {}, {"Item": ["x", "y"], " Qty": ["n/a", "1"]}),
        ("Item,Qty\n\nx,n/a\ny,1\n", {}, {"Item": ["x", "y"], "Qty": ["n/a", "1"]}),
        ('a|~|b\nx|y~|~|"|~|"\n|~|\n', {"delimiter": "|~|"}, {"a": ["x|y~"], "b": ["|~|"]}),
        ("a||b\n|x|||y\n", {"delimiter": "||"}, {"a": ["|x"], "b": ["|y"]}),
        ("a¦b\nþx¦yþ¦©\n", {"delimiter": "¦", "quote": "þ"}, {"a": ["x¦y"], "b": ["©"]}),
        ("a\tb\n1\t2\n", {"delimiter": "tab", "quote": "none"}, {"a": ["1"], "b": ["2"]}),
        ("a,,c\nx,y,z\nu,v,w\n", {}, {"a": ["x", "u"], "Column 1": ["y", "v"], "c": ["z", "w"]}),
        (b"a\n\x81\x8d\x8f\x90\x9d\x80\n", {}, {"a": ["\x81\x8d\x8f\x90\x9d€"]}),
        ("PAR1,b\né,1\n".encode("cp1252"), {}, {"PAR1": ["é"], "b": ["1"]}),
        ("a,b\nÉ”,é\n".encode("cp1252"), {}, {"a": ["É”"], "b": ["é"]}),
        ("a,b\nx\0y,1\n", {}, {"a": ["x\0y"], "b": ["1"]}),
        ("a,b\né,1\n".encode("utf-32"), {}, {"a": ["é"], "b": ["1"]}),
        ("Unit price\n1\n\nn/a\n2\n", {}, {"Unit price": ["1", "n/a", "2"]}),
        ("Full name\n\nAl\n\nBo\n\nCy\n", {}, {"Full name": ["Al", "Bo", "Cy"]}),
        ('Full name\n""\nAl\nBo\n', {}, {"Full name": ["", "Al", "Bo"]}),
        ('"a", "b"\n1, "x,y"\n2,\n3,"z"\n', {}, {"a": list("123"), "b": ["x,y", "", "z"]}),
        (
            "Full name\nLee, Al, Jr\nDoe, Jo, Sr\n",
            {},
            {"Full name": ["Lee, Al, Jr", "Doe, Jo, Sr"]},
        ),
        ("a, b\n1, x\n2,y\n", {}, {"a": ["1", "2"], " b": [" x", "y"]}),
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
        ('a,b\n"Big" Al,1\n', "unclosed-quote", '`quote="none"`'),
        ('"a,b\n1,2\n', "unclosed-quote", "line 1"),
        ('a,"b\n1,2\n', "unclosed-quote", "line 1"),
        ("a;b,c\n1;2,3\n", "ambiguous-layout", '"comma"` or `delimiter="semicolon"`'),
        ("Tags\na;b\nc;d\n", "ambiguous-layout", '`delimiter="none"` for one column'),
        ("a,b\n1,2\n\nc,d,e\n3,4,5\n6,7,8\n", "ragged-row", "line 4"),
        (b"a,b\n\xc3\xa9,1\n" + b"x" * 2**21 + b",2\n\xe9,3\n", "encoding", "line 4"),
        (b"a,b\nZo\xc3\xab,1\ncaf\xe9,2\n", "encoding", "line 3: the text is not valid utf-8"),
        ("", "empty-input", "empty"),
        ("\n \n", "empty-input", "empty"),
        (b"PK\x03\x04\0\0\0\0", "encoding", "not text"),
        (b"a,b\n1,2\n\xc3\xa9,3\nx,\xc3", "encoding", "line 4"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_refuses(text, code, words, read):
    with pytest.raises(InputError, match=r"in\.csv") as caught:
        read(file_of(text))
    assert caught.value.code == code
    assert words in str(caught.value)


@pytest.mark.parametrize("options", [{"encoding": "base64"}, {"delimiter": '",'}, {"quote": "<>"}])
def test_wrong_options(options, read):
    with pytest.raises(UsageError):
        read(file_of(CLEAN), **options)


def test_missing_file(read):
    with pytest.raises(InputError, match=r"cannot read gone\.csv: No such file"):
        read("gone.csv")


@pytest.mark.parametrize("line_end", ["\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16", "utf-16-be"])
def test_first_accent_may_stand_anywhere_in_a_block(encoding, line_end, read, monkeypatch):
    text = ("a,b\n" + "1,2\n" * 20 + "€ë,3\nZoë,4\n").replace("\n", line_end)
    for size in range(50, 92):
        monkeypatch.setattr(decoding, "BLOCK_BYTES", size)
        assert read(file_of(text.encode(encoding)))["a"].to_pylist()[-2:] == ["€ë", "Zoë"]


@pytest.mark.parametrize(
    "flaw", ["80", "c0af", "c3", "e080af", "eda080", "f08f8080", "f4908080", "f09f98", "ff"]
)
@pytest.mark.parametrize("after", [b"", b",2\n" + b"1,2\n" * 9])
def test_every_flaw_in_utf8_is_refused_with_its_line(flaw, after, read, monkeypatch):
    monkeypatch.setattr(decoding, "BLOCK_BYTES", 40)
    path = file_of(("a,b\n" + "é😀,\uffff\n" * 20).encode() + bytes.fromhex(flaw) + after)
    with pytest.raises(InputError, match="line 22: the text is not valid utf-8"):
        read(path)


def test_records_go_on_past_the_first_cut():
    rows = [[f"{row}", "a,b", "c" * (row % 3)] for row in range(3000)]
    records = CsvDialect(",", '"').records(saved(rows).encode())
    assert [record.fields for record in records if record.fields] == rows


def test_windows_1252_reads_every_byte():
    with decoding.TextFile(file_of(bytes(range(256))), 1252) as file:
        text = b"".join(file.blocks()).decode()
    assert (len(text), text[0x80:0x83], text[0x9D]) == (256, "€\x81‚", "\x9d")


def test_wide_file_has_batches_of_many_rows(monkeypatch):
    monkeypatch.setattr(decoding, "BLOCK_BYTES", 1000)
    rows = [[f"{letter}{n}" for n in range(500)] for letter in "abcdef"]
    with open_input(file_of(saved(rows))) as source:
        assert [len(batch) for batch in source.batches()] == [5]


@pytest.mark.parametrize("row", ["x" * 500, '"' + "x\n" * 250])
def test_row_past_the_limit(row, read, monkeypatch):
    monkeypatch.setattr(decoding, "BLOCK_BYTES", 16)
    monkeypatch.setattr(decoding, "MAX_RECORD_BYTES", 100)
    monkeypatch.setattr(cutting, "MAX_RECORD_BYTES", 100)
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
    options = ReadOptions(delimiter=",", skip_rows=0, encoding="utf-8")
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


@given(text=st.text('a,"\n\r ', max_size=14), delimiter=st.sampled_from([",", "<=>"]))
def test_records_and_refusals_agree_with_python(text, delimiter, read):
    try:
        rows, fault = list(csv.reader(io.StringIO(text, newline=""), strict=True)), None
    except csv.Error:
        rows, fault = [], "unclosed-quote"
    rows = [[cell.replace(",", delimiter) for cell in row] for row in rows]
    name = file_of(f"p,q\n{text}".replace(",", delimiter))
    try:
        found = read(name, delimiter=delimiter, skip_rows=0)
    except InputError as error:
        assert error.code == fault or (error.code == "ragged-row" and {*map(len, rows)} != {2})  # noqa: PT017
    else:
        assert not fault
        filled = [
            row
            for row in map(list, map(dict.values, found.to_pylist()))
            if any(map(str.strip, row))
        ]
        assert [row[:2] for row in filled] == [row[:2] for row in rows if any(map(str.strip, row))]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("control", ["\0", "\x01\x02", "\x1b", "\x1f"])
def test_controls_do_not_hide_the_encoding(control, encoding, read):
    values = [f"x{control}", f"{control}café"]
    assert read(file_of("\n".join(["A", *values]).encode(encoding)))["A"].to_pylist() == values
