"""Packages that the SSIS designer saved. They are not ours to publish, so these tests may skip."""

import re

import pytest


@pytest.fixture
def real(outside):
    return outside / "packages"


def test_every_expression_is_listed_and_only_a_broken_one_draws_an_error(here, real):
    listed = here.json("list", real)
    saved = "".join(path.read_text("utf-8") for path in real.glob("*/*.dtsx"))
    kinds = [record["kind"] for record in listed]
    in_flows = kinds.count("derived-column") + kinds.count("conditional-split")
    assert in_flows == len(re.findall('name="FriendlyExpression">[^<]', saved))
    assert kinds.count("variable") == len(
        re.findall(r'AsExpression="True"\s+DTS:Expression=', saved)
    )
    # One author typed a variable's name, with no @, as its own expression. Nothing reads it.
    assert [record["expression"] for record in listed if not record["type"]] == ["User::RunMode"]
    findings = here.json("check", real, status=1)
    # Another left a split that reads a column whose maker was deleted.
    errors = [each["code"] for each in findings if each["severity"] == "error"]
    assert errors == ["broken-reference", "name-syntax"]


def test_only_unsupported_components_stop_a_flow(here, real):
    flows = here.json("run", real, "--dry-run")
    stopped = {blocker["kind"] for flow in flows for blocker in flow["blockers"]}
    # The split reads a column whose maker was deleted.
    assert stopped == {"Conditional Split", "Script Component"}


def test_terms_are_extracted_and_then_looked_up(here, real):
    package = real / "cookbook-text/TermExtractionLookup.dtsx"
    here.call("run", package, "--flow=TermExtraction", "-o", "out")
    sources = ["--source=Blogs=out/Blogs.csv", "--source=Term Lookup=out/Terms.csv"]
    here.call("run", package, "--flow=TermLookup", *sources, "-o", "out")
    terms = {row[0] for row in here.rows("Terms")[1:]}
    found = {row[0] for row in here.rows("TermsInBlogs")[1:]}
    assert {"network", "DML statement"} <= found
    assert found <= terms


def test_crime_statistics_are_staged(here, real):
    folder = real / "crime-statistics"
    here.call("run", folder / "Staging_Load_UNCrime.dtsx", "-o", "out")
    header, *rows = here.rows("OLEDB staging UNCrime_untyped")
    assert len(rows) == (folder / "burglary.csv").read_text("utf-8").count("\n") - 1
    first = dict(zip(header, rows[0], strict=True))
    assert (first["SubRegion"], first["Year"]) == ("Eastern Africa", "2003")
    assert first["FileName"].endswith("\\ConvertedToCSV\\burglary.csv")


def test_a_ragged_file_is_cut_by_position(here, real):
    here.call("run", real / "course/Derived_Column_Transformation.dtsx", "-o", "out")
    assert len(here.rows("Product DESC")) > 200


def test_turkish_decimals_are_split(here, real):
    rows = ["SalesID;CustomerID;Amount;SalesDate", "1;7;1000,50;13.01.2024", "2;8;99,99;1.2.2024"]
    given = f"--source=Flat File Source={here.write('sales.csv', chr(10).join(rows))}"
    here.call("run", real / "sales-split/Package.dtsx", given, "-o", "out")
    sizes = [here.lines(f"Sales{size}_Dest")[1:] for size in ("High", "Medium", "Low")]
    assert sizes == [["1,7,1000.50,2024-01-13"], [], ["2,8,99.99,2024-02-01"]]
