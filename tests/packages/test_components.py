"""Each component, in both layouts."""

import pytest
import xlsxwriter

from .builder import Package

PEOPLE = {"Name": "DT_WSTR,10", "Age": "DT_I4"}
ROWS = "Name,Age\nann,30\nBob,0\nCy,\n"


def test_derived_columns_see_the_original_row_and_keep_their_saved_types(here, package):
    flow = package.flow()
    rows = flow.source("In", **PEOPLE)
    columns = {
        "Name": "UPPER({Name})",
        "Was": ("{Name}", "DT_WSTR,10"),
        "Half": ("{Age} / 4.0", "DT_I2"),
    }
    flow.destination("Out", flow.derive("D", rows, **columns))
    here.run(package, In=ROWS)
    assert here.lines() == ["Name,Age,Was,Half", "ANN,30,ann,8", "BOB,0,Bob,0", "CY,,Cy,"]


def dividing(package, fate):
    flow = package.flow()
    columns = {"Share": ("60 / {Age}", "DT_I4"), "Name": '{Name} + "12345678"'}
    rows = flow.derive("D", flow.source("In", **PEOPLE), fate, **columns)
    flow.destination("Out", rows)
    flow.destination("Bad", rows.errors)
    return package


def test_a_failing_row_is_named_and_leaves_no_output(here, package):
    result = here.run(dividing(package, "fail"), In="Name,Age\na,1\n\nb,0\n", status=1)
    assert 'Derived Column "D", Share, In.csv, line 4, where Age is 0' in result.stderr
    assert not (here.folder / "out").exists()


def test_ignored_failures_give_null_or_the_shortened_value(here, package):
    here.run(dividing(package, "ignore"), In=ROWS)
    assert here.lines()[1:] == ["ann1234567,30,2", "Bob1234567,0,", "Cy12345678,,"]


def test_redirected_rows_keep_their_input_values(here, package):
    here.run(dividing(package, "redirect"), In="Name,Age\nann,1\nb,0\nc,3\n")
    assert here.lines()[1:] == ["c12345678,3,20"]
    header, cut, divided = here.rows("Bad")
    assert header == ["Name", "Age", "ErrorCode", "ErrorColumn"]
    assert cut[:3] == ["ann", "1", str(0xC020401F - 2**32)]
    assert divided[:3] == ["b", "0", str(0xC0049030 - 2**32)]
    assert cut[3] != divided[3]


def test_a_split_follows_its_evaluation_order(here, package):
    flow = package.flow()
    rest = flow.split(
        "S", flow.source("In", **PEOPLE), "redirect", Old="{Age} > 9", Any="{Age} > 1"
    )
    for name, rows in {"Old": rest["Old"], "Any": rest["Any"], "Bad": rest.errors}.items():
        flow.destination(name, rows, Who="Name")
    result = here.run(package, In=ROWS + "Di,5\n")
    assert [here.lines(name)[1:] for name in ("Old", "Any", "Bad")] == [["ann"], ["Di"], ["Cy"]]
    assert "Rest: 1 row, not connected" in result.stderr


def test_multicast_copy_count_and_union(here, package):
    package.variable("Count", 0)
    flow = package.flow()
    one, two = flow.multicast("M", flow.source("In", **PEOPLE))
    copied = flow.copy("Copy", flow.derive("D", one, Name="UPPER({Name})"), Twin="Name")
    both = flow.union("U", copied, two)
    flow.destination("Out", flow.passing("N", "RowCount", both, VariableName="User::Count"))
    result = here.run(package, In="Name,Age\na,1\nb,2\n")
    assert here.lines() == ["Name,Age,Twin", "A,1,A", "B,2,B", "a,1,", "b,2,"]
    assert "User::Count = 4" in result.stderr


def test_a_union_takes_its_sources_in_the_order_of_its_inputs(here, package):
    flow = package.flow()
    second, first = (flow.source(name, **PEOPLE) for name in "BA")
    flow.destination("Out", flow.union("U", first, second))
    here.run(package, A="Name,Age\na,1\n", B="AGE,name\n2,b\n")
    assert here.lines()[1:] == ["a,1", "b,2"]


def test_data_conversion_follows_the_locale(here, package):
    package.set(LocaleID=1055)
    flow = package.flow()
    rows = flow.source("In", Price="DT_WSTR,20")
    rows = flow.convert("C", rows, "redirect", Price=("Price", "DT_NUMERIC,8,2"))
    flow.destination("Out", rows, Text="Price", Number="C.Price")
    flow.destination("Bad", rows.errors, Text="Price", Code="ErrorCode")
    here.run(package, In='Price\n"1.000,5"\nx\n')
    assert here.rows()[1:] == [["1.000,5", "1000.50"]]
    assert here.lines("Bad")[1:] == ["x,-1071607681"]


@pytest.mark.parametrize(
    ("target", "texts", "results"),
    [
        ("DT_I4", [" 12 ", " ", "1.5", "1e3"], ["12", "0", "", ""]),
        (
            "DT_DBDATE",
            ["20240229", "2024-03", "2024", "3/4/2024"],
            ["2024-02-29", "2024-03-01", "2024-01-01", ""],
        ),
        (
            "DT_DBTIMESTAMP",
            ["20030110T203910", "2003-01-10T20:39+02:00"],
            ["2003-01-10 20:39:10", "2003-01-10 20:39:00"],
        ),
        ("DT_DBTIME", ["1024", "10:24 PM"], ["10:24:00", ""]),
    ],
)
def test_fast_parse_reads_only_its_own_forms(here, target, texts, results):
    package = Package()
    flow = package.flow()
    rows = flow.convert("C", flow.source("In", T="DT_WSTR,30"), "ignore", True, V=("T", target))
    flow.destination("Out", rows)
    here.run(package, In="T\n" + "".join(f'"{text}"\n' for text in texts))
    assert [row[1] for row in here.rows()[1:]] == results


def test_sort_has_ssis_order_and_removes_duplicates(here, package):
    flow = package.flow()
    one, two = flow.multicast("M", flow.source("In", **PEOPLE))
    flow.destination("Out", flow.sort("S", one, Age=-1, Name=2))
    flow.destination("Once", flow.sort("U", two, unique=True, flags=1, Name=1), Name="Name")
    here.run(package, In="Name,Age\nB,1\nz,\nA,1\nb,1\na,1\n_,2\n")
    assert here.lines()[1:] == ["_,2", "a,1", "A,1", "b,1", "B,1", "z,"]
    assert here.lines("Once")[1:] == ["_", "A", "B", "z"]


def test_aggregate_gives_its_saved_types(here, package):
    flow = package.flow()
    columns = {"Name": (0, "Name", "DT_WSTR,10"), "Rows": (2, None, "DT_UI8")}
    columns |= {"Known": (1, "Age", "DT_UI8"), "Kinds": (3, "Age", "DT_UI4")}
    columns |= {"Sum": (4, "Age", "DT_I2"), "Mean": (5, "Age", "DT_R8")}
    columns |= {"Least": (6, "Age", "DT_I4"), "Most": (7, "Age", "DT_I4")}
    flow.destination("Out", flow.aggregate("A", flow.source("In", **PEOPLE), **columns))
    here.run(package, In="Name,Age\na,1\nb,\na,4\na,\na,1\n")
    assert here.lines()[1:] == ["a,4,3,2,6,2,1,4", "b,1,0,0,,,,"]
    here.run(package, In="Name,Age\n")
    assert here.lines()[1:] == []
    assert (
        "outside the range of DT_I2" in here.run(package, In="Name,Age\na,40000\n", status=1).stderr
    )


def test_merge_interleaves_rows_whether_sorted_or_not(here, package):
    flow = package.flow()
    sides = [flow.source(name, by=("Age",), **PEOPLE) for name in "AB"]
    flow.destination("Out", flow.union("M", *sides, by=("Age",)))
    here.run(package, A="Name,Age\na,1\nb,3\n", B="Name,Age\nc,2\nd,3\n")
    assert here.lines()[1:] == ["a,1", "c,2", "b,3", "d,3"]
    here.run(package, A="Name,Age\na,3\nb,1\n", B="Name,Age\nc,2\n")
    assert here.lines()[1:] == ["c,2", "a,3", "b,1"]


@pytest.mark.parametrize(
    ("how", "nulls_equal", "lines"),
    [
        (2, True, ["n,m", "b,x", "b,y"]),
        (2, False, ["b,x", "b,y"]),
        (1, True, ["n,m", "a,", "b,x", "b,y"]),
        (0, True, ["n,m", "a,", "b,x", "b,y", ",z"]),
    ],
)
def test_merge_join(here, package, how, nulls_equal, lines):
    flow = package.flow()
    sides = [flow.sort(f"Sort {name}", flow.source(name, **PEOPLE), Age=1) for name in "AB"]
    joined = flow.join("J", *sides, how, nulls_equal, Left=(0, "Name"), Right=(1, "Name"))
    flow.destination("Out", joined)
    here.run(package, A="Name,Age\nb,2\na,1\nn,\n", B="Name,Age\nx,2\nz,3\ny,2\nm,\n")
    assert here.lines()[1:] == lines


TOWNS = "Name,Town\nann,Leeds\nann,York\nbob,Hull\n"


def looking_up(package, fate="fail", town="DT_WSTR,9", **settings):
    flow = package.flow()
    rows = flow.lookup(
        "Towns", flow.source("In", **PEOPLE), "Name", None, fate, settings, Town=town
    )
    flow.destination("Out", rows, Name="Name", Town="Town")
    flow.destination("Other", rows["No Match"], Name="Name")
    flow.destination("Bad", rows.errors, Name="Name", Code="ErrorCode")
    return package


@pytest.mark.parametrize(
    ("fate", "settings", "expected"),
    [
        ("ignore", {}, (["ann,Leeds", "Bob,"], [], [])),
        ("redirect", {}, (["ann,Leeds"], [], ["Bob,-1071607778"])),
        ("fail", {"NoMatchBehavior": 1}, (["ann,Leeds"], ["Bob"], [])),
        ("fail", {"CacheType": 2}, (["ann,Leeds", "Bob,Hull"], [], [])),
    ],
)
def test_lookup_takes_the_first_match(here, package, fate, settings, expected):
    here.run(looking_up(package, fate, **settings), In="Name,Age\nann,1\nBob,2\n", Towns=TOWNS)
    assert tuple(here.lines(name)[1:] for name in ("Out", "Other", "Bad")) == expected


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({}, 'In.csv, line 3, where Name is "Bob"'),
        ({"town": "DT_WSTR,4", "NoMatchBehavior": 1}, "cut short"),
        ({"town": "DT_I4"}, 'Towns.csv, line 2, where Town is "Leeds"'),
        ({"TreatDuplicateKeysAsError": True}, "1 reference row"),
        (
            {"CacheType": 1, "SqlCommandParam": "select * from T where ? between a and b"},
            "does not map a key to each parameter marker",
        ),
    ],
)
def test_lookup_failures(here, settings, words):
    assert (
        words in here.run(looking_up(Package(), **settings), In=ROWS, Towns=TOWNS, status=1).stderr
    )


TEXTS = "Id,Text\n1,The cats chased a dog.\n2,A dog saw the cat and the birds.\n3,\n"


def test_term_extraction_with_exclusions(here, package):
    flow = package.flow()
    settings = {"FrequencyThreshold": 2, "NeedReferenceData": True, "OutTermColumn": "Word"}
    rows = flow.source("In", Id="DT_I4", Text="DT_NTEXT")
    flow.destination("Out", flow.extract("Extract", rows, "Text", **settings))
    here.run(package, In=TEXTS, Extract="Word\ndog\n")
    assert here.lines() == ["Term,Score", "cat,2"]


def test_term_lookup_passes_columns_through(here, package):
    flow = package.flow()
    rows = flow.source("In", Id="DT_I4", Text="DT_WSTR,99")
    flow.destination("Out", flow.find_terms("Find", rows, "Text", "Id"))
    here.run(package, In=TEXTS, Find="Term,Score\ncat,2\nbird,1\n")
    assert here.lines() == ["Term,Frequency,Id", "cat,1,1", "bird,1,2", "cat,1,2"]
    here.run(package, f"--source=Find={here.write('terms.txt', 'bird')}", In=TEXTS)
    assert here.lines()[1:] == ["bird,1,2"]


def test_property_expressions_change_what_runs(here, package):
    package.variable("Least", 5)
    flow = package.flow()
    flow.computed("[S].[Big].[FriendlyExpression]", '"Age > " + (DT_WSTR,9)@Least')
    flow.computed("[U].[EliminateDuplicates]", "@Least > 0")
    rest = flow.split("S", flow.source("In", **PEOPLE), Big="{Age} > 100")
    flow.destination("Out", flow.sort("U", rest["Big"], Age=1))
    here.run(package, "--var=Least=2", In="Name,Age\na,3\nb,2\nc,3\n")
    assert here.lines()[1:] == ["a,3"]


def test_a_table_refuses_text_that_is_too_long_for_it(here, package):
    flow = package.flow()
    errors = flow.destination(
        "Out", flow.source("In", **PEOPLE), None, "redirect", N=("Name", "DT_WSTR,2")
    )
    flow.destination("Bad", errors, N="Name")
    here.run(package, In=ROWS)
    assert (here.lines()[1:], here.lines("Bad")[1:]) == (["Cy"], ["ann", "Bob"])


def test_a_source_converts_as_its_columns_say(here, package):
    flow = package.flow()
    rows = flow.source("In", fate="redirect", Name="DT_WSTR,2", Age="DT_R8 as DT_I4", Spare="DT_I4")
    flow.destination("Out", rows, Name="Name", Age="Age")
    flow.destination("Bad", rows.errors, Age="Age")
    here.run(package, In="Name,Age\nab,1.6\nabc,2\n")
    assert (here.lines()[1:], here.lines("Bad")[1:]) == (["ab,2"], ["2"])
    assert 'has no column "Age"' in here.run(package, In="Name\nab\n", status=1).stderr


def test_a_cache_transform_is_a_destination_that_hands_its_rows_on(here, package):
    flow = package.flow()
    cache = flow.component("Cache", "Cache", flow.source("In", **PEOPLE))
    cache.use("Age", CacheColumnName="Age")
    flow.destination("Out", cache.output(), Name="Name")
    here.run(package, In="Name,Age\na,1\n")
    assert (here.lines("Cache"), here.lines()) == (["Age", "1"], ["Name", "a"])


def test_each_output_of_a_source_is_supplied_apart(here, package):
    flow = package.flow()
    source = flow.component("Xml", "XmlSource")
    for name in ("Orders", "Lines", "Unused"):
        source.make(rows := source.output(name, same_rows=False), "Id", "DT_I4")
        if name != "Unused":
            flow.destination(name, rows)
    here.run(package, **{"Xml.Orders": "Id\n1\n", "Xml.Lines": "Id\n2\n"})
    assert (here.lines("Orders"), here.lines("Lines")) == (["Id", "1"], ["Id", "2"])


def test_a_workbook_is_found_beside_the_package(here):
    with xlsxwriter.Workbook("people.xlsx") as book:
        book.add_worksheet("Cover").write_row(0, 0, ["Name", "Age"])
        book.add_worksheet("All of them").write_row(0, 0, [7, 30])
    package = Package()
    text = r'Provider=ACE;Data Source=C:\x\People.xlsx;Extended Properties="EXCEL 12.0;HDR=NO";'
    flow = package.flow()
    settings = {"OpenRowset": "'All of them$'"}
    rows = flow.source("In", package.connection("Book", text, "EXCEL"), settings=settings, **PEOPLE)
    flow.destination("Out", rows)
    here.run(package)
    assert here.lines() == ["Name,Age", "7,30"]


def test_a_failed_conversion_has_its_components_own_code(here, package):
    flow = package.flow()
    rows = flow.source("In", fate="redirect", Text="DT_WSTR,5")
    flow.destination("Source", rows.errors, Code="ErrorCode")
    columns = {"ErrorCode": ("Text", "DT_I1"), "Short": ("Text", "DT_WSTR,2")}
    rows = flow.convert("C", rows, "redirect", **columns)
    flow.destination("Conversion", rows.errors, Code="ErrorCode")
    refused = flow.destination("Out", rows, fate="redirect", Text=("Text", "DT_WSTR,1"))
    flow.destination("Destination", refused, Code="Out.ErrorCode")
    here.run(package, In="Text\nx\n100\n999\n12\ntoo long\n")
    assert here.lines("Source")[1:] == ["-1071607693"]
    assert here.lines("Conversion")[1:] == ["-1071607681", "-1071607680", "-1071607678"]
    assert here.lines("Destination")[1:] == ["-1071607689"]


@pytest.mark.parametrize("tag", ["input", "output"])
def test_a_column_with_no_disposition_has_its_ports(here, package, tag):
    flow = package.flow()
    rows = flow.derive("D", flow.source("In", **PEOPLE), Share=("60 / {Age}", "DT_I4"))
    flow.destination("Out", rows, Share="Share")
    rows.element.find(".//outputColumn").set("errorRowDisposition", "NotUsed")
    flow.pipeline.find(f".//component[@name='D']//{tag}").set("errorRowDisposition", "RedirectRow")
    here.run(package, In="Name,Age\nann,30\nBob,0\n")
    assert here.lines()[1:] == ["2"]


@pytest.mark.parametrize("is_flat", [False, True])
def test_an_unknown_locale_stops_only_the_values_that_depend_on_it(here, package, is_flat):
    package.set(LocaleID=8192)
    flow, types = package.flow(), {"N": "DT_R8", "D": "DT_DBDATE"}
    if is_flat:
        rows = flow.source("In", package.flat_file("In.csv", types), **types)
    else:
        rows = flow.source("In", A="DT_WSTR,10", B="DT_WSTR,10")
        rows = flow.convert("C", rows, "ignore", N=("A", types["N"]), D=("B", types["D"]))
    flow.destination("Out", rows, N="N", D="D")
    assert here.json("run", package, "--dry-run")[0]["runnable"]
    here.run(package, In="A,B\n-42,2024-03-04\n")
    assert [(float(n), d) for n, d in here.rows()[1:]] == [(-42, "2024-03-04")]
    for row in ("1.500,2024-03-04", "1,03/04/2024"):
        assert "--locale" in here.run(package, In=f"A,B\n{row}\n", status=1).stderr
