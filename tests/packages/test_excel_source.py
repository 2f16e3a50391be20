"""An Excel Source reads what its package says, as Excel's driver would."""

import pytest
import xlsxwriter

import ssisexpr
from ssisexpr.connectors.excel.driver import driver_names

from .builder import Package

PEOPLE = [["Id", "Name"], [1, "Ada"], [2, None], [3, "Cy"]]


def save(rows, at=(0, 0)):
    with xlsxwriter.Workbook("book.xlsx") as book:
        book.add_worksheet("First").write_row(0, 0, ["Other", "Columns"])
        sheet = book.add_worksheet("Q1. Sales")
        for number, row in enumerate(rows):
            sheet.write_row(at[0] + number, at[1], row)
        sheet.print_area(0, 0, 1, 1)
        book.define_name("Wanted", "='Q1. Sales'!$A$1:$B$2")
        book.define_name("'Q1. Sales'!Own", "='Q1. Sales'!$A$1:$B$3")


def read(here, part, given=None, header="YES", columns=None, computed=None, **options):
    package = Package()
    text = f'Data Source=C:\\Data\\book.xlsx;Extended Properties="Excel 12.0;HDR={header}";'
    is_query = part.lower().startswith("select")
    settings = {"AccessMode": 2, "SqlCommand": part} if is_query else {"OpenRowset": part}
    flow = package.flow()
    columns = columns or {"Id": "DT_R8", "Name": "DT_WSTR,255"}
    connection = package.connection("Book", text, "EXCEL")
    if computed:
        connection.computed(*computed)
    flow.destination("Out", flow.source("In", connection, settings=settings, **columns))
    loaded = ssisexpr.load_package(here.write("P.dtsx", package))
    rows = loaded.run(sources=given and {"In": given}, **options)["Out"]
    return [list(row.values()) for row in rows.to_pylist()]


@pytest.mark.parametrize("given", [None, "book.xlsx"])
@pytest.mark.parametrize(
    ("part", "ids"),
    [
        ("'Q1# Sales$'", [1, 2, 3]),
        ("Q1# Sales$A1:B3", [1, 2]),
        ("Q1# Sales$A:B", [1, 2, 3]),
        ("wanted", [1]),
        ("'Q1# Sales$'_xlnm#Print_Area", [1]),
        ("'Q1# Sales$'Own", [1, 2]),
        ("SELECT Name, [Id] FROM [Q1# Sales$A1:B] s WHERE s.Name IS NOT NULL;", [1, 3]),
        ("select * from `Q1# Sales$` where (Name is null) and not Id is null", [2]),
    ],
)
def test_the_saved_part_is_read_whether_the_workbook_is_found_or_given(here, part, ids, given):
    save(PEOPLE)
    assert [row[0] for row in read(here, part, given)] == ids


def test_a_query_may_rename_columns(here):
    save([["No.", "Who"], [7, "Ada"]])
    assert read(here, "SELECT Who AS Name, [No#] AS Id FROM [Q1# Sales$]") == [[7, "Ada"]]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT Id, Name FROM [First$] WHERE Id > 1",
        "SELECT DISTINCT Id, Name FROM [First$]",
        "SELECT TOP 1 Id, Name FROM [First$]",
        "SELECT Id + 1 AS Id, Name FROM [First$]",
        "SELECT * FROM [First$] ORDER BY Id",
        "SELECT * FROM [First$], [Other$]",
        "SELECT * FROM [First$] UNION SELECT * FROM [First$]",
        "SELECT * FROM (SELECT * FROM [First$])",
    ],
)
def test_any_other_query_is_refused_unless_its_rows_are_given(here, query):
    save(PEOPLE)
    for given in (None, "book.xlsx"):
        with pytest.raises(ssisexpr.UnsupportedError, match="Excel query cannot be run"):
            read(here, query, given)
    assert len(read(here, query, "book.xlsx#Q1. Sales")) == 3


def test_a_missing_sheet_is_not_replaced_by_another(here):
    save(PEOPLE)
    with pytest.raises(ssisexpr.InputError, match='no sheet "Gone"'):
        read(here, "Gone$", "book.xlsx")


def test_a_range_may_start_anywhere_and_have_no_header(here):
    save([["Sales"], *PEOPLE], at=(2, 1))
    assert read(here, "Q1# Sales$B4:C5") == [[1, "Ada"]]
    columns = {"F1": "DT_WSTR,9", "F2": "DT_R8"}
    assert read(here, "Q1# Sales$A5:B6", header="NO", columns=columns) == [[None, 1], [None, 2]]


def test_a_title_and_blank_rows_are_skipped(here):
    save([["Sales in 2024"], [], *PEOPLE[:2], [], PEOPLE[3]], at=(1, 2))
    assert read(here, "'Q1# Sales$'") == [[1, "Ada"], [3, "Cy"]]


def test_the_drivers_names():
    header = ["No.", "Name", "", "name", "Name", " Size [cm]"]
    assert driver_names(header) == ["No#", "Name", "F3", "name1", "Name2", "Size (cm)"]


@pytest.mark.parametrize("text", ["none", "12"])
def test_text_among_numbers_is_an_error_or_ssiss_null(here, text):
    save([*PEOPLE[:2], [text, "Bo"]])
    with pytest.raises(ssisexpr.InputError, match=r"(?s)cell A3.*excel_mixed"):
        read(here, "'Q1# Sales$'")
    assert read(here, "'Q1# Sales$'", excel_mixed="null") == [[1, "Ada"], [None, "Bo"]]


def test_a_column_that_is_all_text_is_read_into_its_type(here):
    save([PEOPLE[0], ["1", "Ada"]])
    assert read(here, "'Q1# Sales$'") == [[1, "Ada"]]


def test_a_binary_workbook_has_named_ranges_too(here):
    with pytest.importorskip("pyxlsbwriter").XlsbWriter("book.xlsb") as book:
        book.add_sheet("Data")
        book.write_sheet(PEOPLE)
    assert read(here, "Data$_FilterDatabase", "book.xlsb") == PEOPLE[1:]


@pytest.mark.parametrize("name", ["F2", "2020"])
def test_a_number_in_the_header_is_a_name_or_none_as_the_package_has_it(here, name):
    save([["Id", 2020], [1, 5]])
    assert read(here, "Q1# Sales$", columns={"Id": "DT_R8", name: "DT_R8"}) == [[1, 5]]


def test_a_computed_amount_has_the_four_places_of_currency(here):
    save([["Price"], [2 / 3]])
    assert str(read(here, "Q1# Sales$", columns={"Price": "DT_CY"})[0][0]) == "0.6667"


def test_an_expression_may_say_that_there_is_no_header(here):
    save([[1], [2]])
    computed = "FirstRowHasColumnName", "FALSE"
    assert read(here, "Q1# Sales$", columns={"F1": "DT_R8"}, computed=computed) == [[1], [2]]


def test_a_dry_run_asks_for_the_rows_of_a_query_that_cannot_be_run(here):
    save(PEOPLE)
    with pytest.raises(ssisexpr.UnsupportedError):
        read(here, "SELECT TOP 1 * FROM [First$]")
    said = here.call("run", "P.dtsx", "--dry-run").stdout
    assert '"In": its Excel query cannot be run' in said
    assert "columns: Id DT_R8" in said
