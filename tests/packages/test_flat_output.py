"""A Flat File Destination's own bytes, and comparing with a file that SSIS wrote."""

from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import ssisexpr
from ssisexpr.connectors.flatfile.writer import float_text

from .builder import Package, member

TWO = {"Name": "DT_WSTR,20", "Price": "DT_CY"}


def writing(here, columns=TWO, between=",", end="\r\n", spare=(), own=None, **connection):
    package = Package()
    flow = package.flow()
    file = package.flat_file("Report.txt", [*columns, *spare], between, end, **connection)
    flow.destination("Out", flow.source("In", **columns), file)
    for name, text in (own or {}).items():
        member(
            flow.pipeline.find("components")[-1], "property", "properties", name=name
        ).text = text
    return ssisexpr.load_package(here.write("P.dtsx", package))


def written(package, rows):
    package.run(sources={"In": rows}, output="out", to="ssis")
    return Path("out/Report.txt").read_bytes()


@pytest.mark.parametrize(
    ("of", "value", "text"),
    [
        ("DT_BOOL", "true", "True"),
        ("DT_NUMERIC,9,4", "0", ".0000"),
        ("DT_NUMERIC,9,4", "-12.5", "-12.5000"),
        ("DT_CY", "0.50", "0.5"),
        ("DT_R4", "0.8", "0.80000001"),
        ("DT_R4", "0.000746", "7.4599998E-4"),
        ("DT_R8", "34.833333333333336", "34.833333333333336"),
        ("DT_DBDATE", "2009-01-07", "2009-01-07"),
        ("DT_DBTIMESTAMP", "2009-01-07", "2009-01-07 00:00:00"),
        ("DT_DBTIMESTAMP", "2004-03-11 10:01:36.827", "2004-03-11 10:01:36.827000000"),
        ("DT_DBTIMESTAMP2,7", "2021-03-30 07:14:36.0000001", "2021-03-30 07:14:36.0000001"),
        ("DT_DATE", "2024-01-17 10:50:39", "1/17/2024 10:50:39 AM"),
        ("DT_BYTES,2", "95ab", "95AB"),
        (
            "DT_GUID",
            "694215b7-08f7-4c0d-acb1-d734ba44c0c8",
            "{694215B7-08F7-4C0D-ACB1-D734BA44C0C8}",
        ),
    ],
)
def test_each_type_has_its_own_text(here, of, value, text):
    assert (
        written(writing(here, {"V": of}), {"V": [value, None]}) == f"V\r\n{text}\r\n\r\n".encode()
    )


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0.05, "5.0000000000000003E-2"),
        (2**-15, "0.000030517578125"),
        (1e17, "1E+17"),
        (-0.0, "0"),
        (100.0, "100"),
    ],
)
def test_a_float_has_an_exponent_only_where_it_needs_more_places(value, text):
    assert float_text(value, 17) == text


ROWS = {"Name": ['Zoë "Z", Lady', None], "Price": ["1.5", None]}


@pytest.mark.parametrize(
    ("how", "content"),
    [
        ({"spare": ["Spare"]}, b'Name,Price,Spare\r\nZo\xeb "Z", Lady,1.5,\r\n,,\r\n'),
        (
            {"CodePage": 65001, "LocaleID": 1031},
            'Name,Price\r\nZoë "Z", Lady,1,5\r\n,\r\n'.encode(),
        ),
        (
            {"Unicode": True, "end": "|"},
            '\ufeffName,Price|Zoë "Z", Lady,1.5|,|'.encode("utf-16-le"),
        ),
        ({"own": {"Header": "Top"}, "between": [4]}, b"Top\r\nNamePrice\r\nZo\xeb 1.5\r\n    \r\n"),
        ({"between": [3, 4], "end": None, "CodePage": 65001}, b"NamPricZo 1.5        "),
        (
            {"TextQualifier": '"', "own": {"EscapeQualifier": "true"}},
            b'"Name","Price"\r\n"Zo\xeb ""Z"", Lady","1.5"\r\n"",""\r\n',
        ),
    ],
    ids=["unmapped", "locale", "unicode", "ragged", "fixed", "qualified"],
)
def test_the_file_is_laid_out_as_its_connection_says(here, how, content):
    package = writing(here, **how)
    assert written(package, ROWS) == content
    here.write("was.txt", content)
    assert package.run(sources={"In": ROWS}, expect={"Out": "was.txt"}).matches
    other = ROWS | {"Price": ["2.5", None]}
    assert not package.run(sources={"In": other}, expect={"Out": "was.txt"}).matches


def test_the_names_are_written_with_no_row(here):
    assert written(writing(here), []) == b"Name,Price\r\n"


def test_a_character_that_the_code_page_lacks_fails_the_flow(here):
    with pytest.raises(ssisexpr.InputError, match=r'lacks "東" \(row 2'):
        written(writing(here), {"Name": ["\x81", "東"], "Price": [1, 2]})
    assert not Path("out").exists()


def test_lines_of_two_rows_are_not_mixed_up(here):
    rows = {"Name": ["a\nRegards", "b\r\nRegards"], "Price": [1, 2]}
    package = writing(here)
    here.write("was.txt", "Name,Price\nb\nRegards,2\na\nRegards,1\n\n")
    [comparison] = package.run(sources={"In": rows}, expect={"Out": "was.txt"}).comparisons
    assert (comparison.equal, comparison.missing, comparison.extra) == (2, 0, 0)
    here.write("was.txt", "Name,Price\nb\nRegards,1\na\nRegards,2\n")
    assert not package.run(sources={"In": rows}, expect={"Out": "was.txt"}).matches


def test_an_expected_file_that_was_saved_again_goes_by_its_header(here):
    here.write("was.txt", "Price;Name\n1.50;ann\n")
    rows = {"Name": ["ann"], "Price": [1.5]}
    assert writing(here).run(sources={"In": rows}, expect={"Out": "was.txt"}).matches


@settings(max_examples=25, suppress_health_check=list(HealthCheck))
@given(
    st.lists(st.tuples(*[st.text('a,"\n é', max_size=3)] * 2), max_size=4),
    st.sampled_from(['"', "<none>"]),
)
def test_what_was_written_always_matches(here, pairs, qualifier):
    package = writing(here, {"A": "DT_WSTR,3", "B": "DT_WSTR,3"}, TextQualifier=qualifier)
    rows = [{"A": a, "B": b} for a, b in pairs]
    here.write("was.txt", written(package, rows))
    assert package.run(sources={"In": rows[::-1]}, expect={"Out": "was.txt"}).matches
    more = [*rows, {"A": "x", "B": ""}]
    assert not package.run(sources={"In": more}, expect={"Out": "was.txt"}).matches


def test_a_line_break_in_a_value_of_fixed_width_is_no_difference(here):
    package, rows = writing(here, between=[6, 5], end=None), {"Name": ["a\r\nb"], "Price": [1]}
    written(package, rows)
    assert package.run(sources={"In": rows}, expect={"Out": "out/Report.txt"}).matches


def test_lines_above_the_names_of_an_expected_file_are_noted(here):
    here.write("old.txt", "Prices\r\nName,Price\r\na,1\r\n")
    flow = writing(here).run(
        sources={"In": {"Name": ["a"], "Price": [1]}}, expect={"Out": "old.txt"}
    )
    assert flow.matches
    assert flow.notes == ("old.txt: skipped 1 line above the header",)
