import datetime as dt
from decimal import Decimal
from pathlib import Path

import openpyxl
import pyarrow as pa
import pytest
import xlsxwriter
import xlwt

from ssisexpr import Error, InputError, LimitError
from ssisexpr.connectors import Outputs, open_input
from ssisexpr.connectors.excel import workbook as excel_workbook
from ssisexpr.connectors.excel import writer as excel_writer
from ssisexpr.connectors.excel.binary import XlsbSheet
from ssisexpr.connectors.excel.stored import Extent


def workbook(*rows, **other_sheets):
    book = openpyxl.Workbook()
    book.active.title = "Data"
    for row in rows:
        book.active.append(row)
    for name, cells in other_sheets.items():
        book.create_sheet(name).append(cells)
    book.save("in.xlsx")
    return "in.xlsx"


def test_cells_keep_their_types(read):
    noon = dt.datetime(2024, 1, 2, 12)
    table = read(
        workbook(
            ["n", "t", "b", "d", "m", "c"],
            [1, "004", True, noon.date(), noon, noon.time()],
            [2.5, None, None, None, dt.datetime(2024, 1, 3), None],
        )
    )
    assert table.to_pydict() == {
        "n": [1.0, 2.5],
        "t": ["004", None],
        "b": [True, None],
        "d": [noon.date(), None],
        "m": [noon, dt.datetime(2024, 1, 3)],
        "c": [noon.time(), None],
    }
    assert table["n"].type == pa.float64()


def test_mixed_column_keeps_every_cell(read):
    odd = ["A7", 1.5, True, dt.date(2024, 1, 2), "#N/A", 447911123456, dt.timedelta(hours=30)]
    table = read(workbook(["v"], *[[7]] * 5000, *([cell] for cell in odd)))
    expected = ["7", "A7", "1.5", "True", "2024-01-02", "#N/A", "447911123456", "30:00:00"]
    assert table["v"].to_pylist()[4999:] == expected


def test_numbers_among_text_follow_the_locale_and_nulls(read):
    name = workbook(["v"], [1.125], ["n/a"])
    assert read(name, decimal_point=",")["v"].to_pylist() == ["1,125", "n/a"]
    assert read(name, nulls=("n/a",))["v"].to_pylist() == [1.125, None]


def test_title_margins_and_blank_rows(notes):
    rows = [[], ["Price list"], [], [None, "a", "b"], [None, "x", 1], [], [None, "y", 2]]
    with open_input(workbook(*rows), notify=notes.append) as source:
        assert next(source.batches()).to_pydict() == {"a": ["x", "y"], "b": [1, 2]}
        assert source.place(1) == "in.xlsx#Data, row 7"
    assert "row 4 is taken as the header" in notes[0]


def test_remark_beside_a_value_makes_no_header(read):
    table = read(workbook(["Name"], ["Al"], ["Bo", "check"], ["Cy"]))
    assert table.to_pydict() == {"Name": ["Al", "Bo", "Cy"], "Column 1": [None, "check", None]}


def test_title_over_one_column(read):
    with pytest.raises(InputError, match="`skip_rows=3` if the file has a title, or `skip_rows=1`"):
        read(workbook([], ["Staff list"], [], ["Name"], ["Al"]))
    assert read("in.xlsx", skip_rows=3).to_pydict() == {"Name": ["Al"]}


def test_header_of_two_rows_is_refused(read):
    name = workbook(["Who", None, "What"], ["Name", "Town", "Qty"], ["Al", "Ely", 1])
    with pytest.raises(InputError, match="`skip_rows=1` if the file has a title"):
        read(name)
    assert read(name, skip_rows=1).column_names == ["Name", "Town", "Qty"]


def test_row_of_dates_is_not_taken_for_the_header(read):
    days = [[dt.date(year, month, 1) for month in (1, 2, 3)] for year in (2023, 2024)]
    with pytest.raises(InputError, match="`skip_rows=1` if the file has a title, or `skip_rows=0`"):
        read(workbook(["Order id"], *days))
    assert len(read("in.xlsx", skip_rows=0)) == 2


def saved_cells(ending, cells, pattern="General"):
    """A workbook with these values, by row and column."""
    if ending == "xls":
        book = xlwt.Workbook()
        sheet, style = book.add_sheet("Data"), xlwt.easyxf(num_format_str=pattern)
        for place, value in cells.items():
            sheet.write(*place, value, style)
        book.save("in.xls")
    else:
        with xlsxwriter.Workbook("in.xlsx", {"date_1904": True}) as book:
            sheet, style = book.add_worksheet("Data"), book.add_format({"num_format": pattern})
            for place, value in cells.items():
                sheet.write(*place, value, style)
    return f"in.{ending}"


@pytest.mark.parametrize("ending", ["xlsx", "xls"])
def test_negative_time_keeps_its_sign(ending, read):
    cells = {(1, 2): "Balance", (2, 2): 0.25, (3, 2): -0.25, (4, 2): -1 / 86_400}
    table = read(saved_cells(ending, cells, "h:mm"))
    assert table["Balance"].to_pylist() == ["06:00:00", "-06:00:00", "-00:00:01"]
    with pytest.raises(InputError, match=r"cell C3: Excel has no date .* for the number -20000"):
        read(saved_cells(ending, cells | {(2, 2): -20_000}, "yyyy-mm-dd"))


def test_span_of_time_out_of_range(read):
    with pytest.raises(InputError, match="row 2: a time is out of range"):
        read(saved_cells("xlsx", {(0, 0): "a", (1, 0): 1e9}, "[h]:mm"))


@pytest.mark.parametrize(
    ("ending", "stray", "name"),
    [
        ("xlsx", (1_048_575, 25), "Z1048576"),
        ("xlsx", (999, 16_383), "XFD1000"),
        ("xls", (65_535, 255), "IV65536"),
    ],
)
def test_far_stray_cell_is_refused_before_it_is_loaded(ending, stray, name, read):
    cells = {(0, 0): "a", (0, 1): "b", (1, 0): 1, (1, 1): 2}
    with pytest.raises(LimitError, match=f"#Data reaches to cell {name}"):
        read(saved_cells(ending, cells | {stray: " "}))
    assert read(saved_cells(ending, cells | {(3000, 0): " "}))["b"].to_pylist() == [2, None]


def test_sparse_table_is_read_up_to_a_limit(read, monkeypatch):
    monkeypatch.setattr(excel_workbook, "MAX_EMPTY_SHEET_CELLS", 100)

    def diagonal(size):
        return saved_cells("xlsx", {(at, at): "x" for at in range(size)})

    assert read(diagonal(90), header=False).shape == (90, 90)
    with pytest.raises(LimitError):
        read(diagonal(110))


def test_long_text_is_repeated_up_to_a_limit(read):
    def repeating(count):
        with xlsxwriter.Workbook("in.xlsx") as book:
            book.add_worksheet().write_column(0, 0, ["a", *["y" * 30_000] * count])
        return "in.xlsx"

    assert read(repeating(20)).num_rows == 20
    with pytest.raises(LimitError, match="repeats long texts"):
        read(repeating(10_000))


def test_binary_workbook_shows_its_cells_as_stored():
    with pytest.importorskip("pyxlsbwriter").XlsbWriter("in.xlsb") as book:
        for name, rows in {
            "Other": [[1, 2]],
            "Data": [["t", -2], [None, -0.1], [7.5, None]],
        }.items():
            book.add_sheet(name)
            book.write_sheet([["a", "b"], *rows])
    sheet = XlsbSheet("in.xlsb", "Data")
    assert sheet.negative_numbers() == {(1, 1): -2, (2, 1): -0.1}
    assert sheet.extent() == Extent({0, 1, 2, 3}, {0, 1}, 6)


def test_binary_workbook(read):
    with pytest.importorskip("pyxlsbwriter").XlsbWriter("in.xlsb") as book:
        book.add_sheet("Data")
        book.write_sheet([["t", "n", "mixed"], ["004", 2, 1.5], ["Zoë", None, "A7"]])
    table = read("in.xlsb#Data")
    assert table.to_pydict() == {"t": ["004", "Zoë"], "n": [2, None], "mixed": ["1.5", "A7"]}
    assert table["n"].type == pa.float64()


def test_header_options(read):
    name = workbook(["x", "y"], [2023, 2024], [1, 2])
    assert read(name, skip_rows=1).to_pydict() == {"2023": [1], "2024": [2]}
    assert read(name, skip_rows=2, header=False).to_pydict() == {"Column 0": [1], "Column 1": [2]}


def test_sheets(read, notes):
    name = workbook(["a"], Second=["b"])
    assert read(f"{name}#second$").column_names == ["b"]
    assert notes == []
    assert read(name).column_names == ["a"]
    assert '"Second"' in notes[0]
    with pytest.raises(InputError, match=r'(?s)no sheet "Third".*"Data", "Second"'):
        read(f"{name}#Third")


def test_cover_sheet_is_not_taken_for_the_data(read):
    with pytest.raises(InputError, match=r"in\.xlsx#Orders"):
        read(workbook(["Read me"], ["Exported today"], Orders=["a", "b"]))


def test_old_binary_format(read):
    table = read(Path(__file__).with_name("mixed.xls"))
    assert table.to_pydict() == {"n": [1, 2], "mixed": ["7", "#N/A"]}
    assert table["n"].type == pa.float64()


def test_formula_needs_a_saved_value(read):
    with pytest.raises(InputError, match=r"in\.xlsx#Data, cell B2: the formula has no saved value"):
        read(workbook(["a", "b"], [1, "=A2+1"]))
    with xlsxwriter.Workbook("saved.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "a")
        sheet.write_formula(1, 0, "=1+1", None, 2)
    assert read("saved.xlsx").to_pydict() == {"a": [2]}


def test_bad_workbooks(read):
    assert read(workbook(["a", "a"])).column_names == ["a_1", "a_2"]
    Path("cut.xlsx").write_bytes(Path("in.xlsx").read_bytes()[:-200])
    with pytest.raises(InputError, match=r"cut\.xlsx cannot be read as a workbook"):
        read("cut.xlsx")
    with pytest.raises(InputError, match="empty"):
        read(workbook())


def test_written_cells(read, write):
    row = {
        "=name": "=1+1",
        "link": "https://example.com",
        "markup": "<r>x</r>",
        "digits": "004",
        "whole": 10**14,
        "float": 0.1 + 0.2,
        "flag": False,
        "date": dt.date(1900, 1, 1),
        "moment": dt.datetime(2024, 1, 2, 3, 4, 5, 678000),
        "time": dt.time(1, 2, 3),
        "null": None,
    }
    write("out.xlsx", pa.Table.from_pylist([row | {"exact": Decimal("1.50")}]))
    assert read("out.xlsx").to_pylist() == [row | {"exact": 1.5}]
    cells = [cell for cells in openpyxl.load_workbook("out.xlsx").active for cell in cells]
    assert not any(cell.data_type == "f" or cell.hyperlink for cell in cells)


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        pytest.param("x" * 32_768, "32,767 characters", id="long"),
        pytest.param("😀" * 20_000, "32,767 characters", id="long in UTF-16"),
        (1234567890123456, "15 digits"),
        (Decimal("0.1234567890123456"), "15 digits"),
        (float("nan"), "cannot store this number"),
        (dt.date(1899, 12, 30), "before 1900"),
        (pa.scalar(100_000_000, pa.date32()), "after 9999"),
        (dt.datetime(2024, 1, 1, 0, 0, 0, 1), "millisecond"),
    ],
)
def test_value_that_excel_would_change(value, cause, write):
    with pytest.raises(InputError, match=f"row 2 of the output, column v.*{cause}"):
        write("out.xlsx", pa.table({"v": [None, value]}))
    assert list(Path().iterdir()) == []


def test_too_many_rows(write, monkeypatch):
    monkeypatch.setattr(excel_writer, "MAX_SHEET_ROWS", 3)
    write("out.xlsx", pa.table({"v": [1, 2]}))
    with pytest.raises(LimitError, match="3 rows"):
        write("out.xlsx", pa.table({"v": [1, 2, 3]}))


@pytest.mark.parametrize("sheet", ["", "#Data", "#New", "#a/b"])
def test_workbook_with_other_sheets_is_refused(sheet, write):
    name = workbook(["a"], Notes=["keep"])
    before = Path(name).read_bytes()
    with pytest.raises(Error, match=r"Notes|a/b"):
        write(name + sheet, pa.table({"v": [1]}))
    assert Path(name).read_bytes() == before


def test_only_sheet_is_replaced_and_keeps_its_name(read, write):
    write(workbook(["a"]), pa.table({"v": [1]}))
    assert read("in.xlsx#Data").to_pydict() == {"v": [1]}


def test_outputs_share_a_workbook(read):
    with Outputs() as outputs:
        for name in "AB":
            table = pa.table({"v": [name]})
            outputs.open(f"out.xlsx#{name}", table.schema).write(table)
    assert [read(f"out.xlsx#{name}")["v"][0].as_py() for name in "AB"] == ["A", "B"]
