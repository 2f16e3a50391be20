"""Data flows as SQL, compared with running them."""

import datetime as dt
import sqlite3
from contextlib import closing, suppress
from decimal import Decimal
from random import Random

import duckdb
import pyarrow as pa
import pytest
from click.testing import CliRunner

import ssisexpr
from ssisexpr.cli import main
from ssisexpr.porting.edge_rows import pool
from tests.packages.builder import Package

from .checks import only_if_thorough

ORDERS = {
    "Code": ["a", "A", "a ", None, "b", "zz", "a"],
    "Qty": [1, 2, None, 4, 0, 7, 1],
    "Price": [Decimal(text) for text in ("1.25", "2.50", "0.01", "9.99", "3", "1", "-1.33")],
}
TYPES = {"Code": "DT_WSTR,5", "Qty": "DT_I4", "Price": "DT_NUMERIC,6,2"}
NAMES = {"Code": ["a", "a", None, "B", "b"], "Name": ["first", "second", "none", "upper", "lower"]}
GROUP, COUNT, ALL, DISTINCT, SUM, AVERAGE, MINIMUM, MAXIMUM = range(8)


@pytest.fixture
def package():
    return Package()


@pytest.fixture
def flow(package):
    return package.flow()


@pytest.fixture
def orders(flow):
    return flow.source("Orders", **TYPES)


@pytest.fixture
def translate(package, tmp_path):
    def translate(dialect="duckdb", **options):
        loaded = ssisexpr.load_package(package.write(tmp_path / "P.dtsx"))
        return ssisexpr.translate_flow(loaded, dialect, **options)

    return translate


def counts(translation, on=None, **sources):
    """Each destination's number of rows, which must be the same on both sides."""
    agreements = ssisexpr.compare_flow(translation, sources, on=on)
    assert not any(each.differs for each in agreements), "\n".join(map(str, agreements))
    return {each.destination: each.equal for each in agreements}


def query(sql, **sources):
    connection = duckdb.connect()
    for name, columns in sources.items():
        connection.register(name, pa.table(columns))
    return connection.execute(sql).fetchall()


def unpivoted(flow, rows):
    made = flow.component("Unpivot", "UnPivot", rows)
    output = made.output(same_rows=False)
    for name, spelling in {"Which": "DT_I4", "Text": "DT_WSTR,9", "Price": TYPES["Price"]}.items():
        made.make(output, name, spelling, PivotKey=name == "Which")
    for name, target, key in [("Code", "Text", "1"), ("Name", "Text", "2"), ("Price", "Price", "")]:
        destination = made.reference(output.columns[target].lineage)
        made.use(name, DestinationColumn=destination, PivotKeyValue=key)
    return output


def test_every_kind_in_every_dialect(flow, orders, translate, database, on):
    only_if_thorough(database, "spark")
    rows = flow.derive("Derive", orders, Qty="{Qty} * 2", Total=("{Qty} * {Price}", "DT_CY"))
    rows = flow.convert("Convert", flow.copy("Copy", rows, Old="Code"), Text=("Qty", "DT_WSTR,11"))
    rows = flow.lookup("Names", rows, "Code", fate="ignore", Name="DT_WSTR,9")
    one, two = flow.multicast("Both", rows)
    split = flow.split("Split", one, fate="ignore", Big="{Qty} > 3", Free="{Qty} == 0")
    united = flow.union("Unite", split, split["Big"])
    totals = flow.aggregate(
        *("Total", united),
        Code=(GROUP, "Code", "DT_WSTR,5"),
        Rows=(ALL, None, "DT_UI8"),
        Known=(COUNT, "Name", "DT_UI8"),
        Kinds=(DISTINCT, "Text", "DT_UI4"),
        Sum=(SUM, "Qty", "DT_I8"),
        Money=(SUM, "Total", "DT_R8"),
        Mean=(AVERAGE, "Price", "DT_NUMERIC,38,2"),
        Middle=(AVERAGE, "Qty", "DT_R8"),
        Least=(MINIMUM, "Price", TYPES["Price"]),
    )
    left = flow.sort("Sort left", totals, Code=1)
    right = flow.sort("Sort right", unpivoted(flow, two), unique=True, Text=1, Which=2, Price=3)
    columns = {name: (0, name) for name in left.columns} | {"Which": (1, "Which")}
    flow.destination("Out", flow.join("Join", left, right, how=0, **columns, Text=(1, "Text")))
    translation = translate(database.dialect.name)
    assert counts(translation, on, Orders=ORDERS, Names=NAMES) == {"Out": 11}


def test_a_lookup_matches_case_and_null_and_never_repeats_a_row(flow, orders, translate):
    found = flow.lookup("Names", orders, "Code", settings={"NoMatchBehavior": 1}, Name="DT_WSTR,9")
    flow.destination("Out", found, Code="Code", Name="Name")
    flow.destination("Unknown", found["No Match"], Code="Code")
    made = translate()
    assert sorted(query(made["Out"], Orders=ORDERS, Names=NAMES), key=str) == [
        *[("a", "first")] * 2,
        *[("b", "lower"), (None, "none")],
    ]
    assert counts(made, Orders=ORDERS, Names=NAMES) == {"Out": 4, "Unknown": 3}


def test_a_row_that_stops_ssis_is_neither_dropped_nor_passed_on(flow, orders, translate):
    one, two = flow.multicast("Both", orders)
    flow.destination("Rest", flow.split("Split", one, Big="{Qty} > 3"))
    flow.destination("Found", flow.lookup("Names", two, "Code", Name="DT_WSTR,9"))
    for name, cause in (("Rest", "condition is NULL"), ("Found", "no row with this key")):
        with pytest.raises(duckdb.Error, match=cause):
            query(translate()[name], Orders=ORDERS, Names=NAMES)


def test_redirected_rows_have_their_error_codes(flow, orders, translate):
    split = flow.split("Split", orders, fate="redirect", Big="{Qty} > 3")
    found = flow.lookup("Numbers", split, "Qty", fate="redirect", Half="DT_I4")
    derived = flow.derive("Sure", found, fate="redirect", One=("1", "DT_I4"))
    for name, rows in {
        "Null": split.errors,
        "Unknown": found.errors,
        "None": derived.errors,
    }.items():
        flow.destination(name, rows)
    found = counts(translate(), Orders=ORDERS, Numbers={"Qty": [2], "Half": [1]})
    assert found == {"Null": 1, "Unknown": 3, "None": 0}


def test_conversions_at_both_ends_and_an_ignored_truncation(flow, translate):
    rows = flow.source("In", N="DT_R8 as DT_I4", Text="DT_WSTR,9", Price="DT_NUMERIC,6,3")
    rows = flow.derive("Cut", rows, fate="ignore", Short=("{Text}", "DT_WSTR,1"))
    flow.destination("Out", rows, N="N", S="Short", T=("Text", "DT_WSTR,3"), P=("Price", "DT_I4"))
    given = {"N": [2.5, 3.5], "Text": ["ab     ", "xyz"], "Price": [Decimal("2.5"), Decimal("3.5")]}
    assert query(translate()["Out"], In=given) == [(2, "a", "ab ", 2), (4, "x", "xyz", 4)]
    assert counts(translate(), In=given) == {"Out": 2}


def test_a_sort_orders_numbers_and_keeps_the_first_of_a_key(flow, orders, translate):
    flow.destination("Out", flow.sort("Sort", orders, unique=True, Qty=-1), Qty="Qty", P="Price")
    rows = query(translate()["Out"], Orders=ORDERS)
    assert [qty for qty, _ in rows] == [7, 4, 2, 1, 0, None]
    assert (1, Decimal("1.25")) in rows


def test_floats_are_added_in_the_order_of_their_rows(flow, translate):
    rows = flow.source("In", Code="DT_WSTR,5", X="DT_R8")
    rows = flow.lookup("Names", rows, "Code", fate="ignore", Name="DT_WSTR,9")
    flow.destination("Out", flow.aggregate("Total", rows, Sum=(SUM, "X", "DT_R8")))
    given = {"Code": ["a", "none", "b"], "X": [1e16, 1.0, -1e16]}
    assert query(translate()["Out"], In=given, Names=NAMES) == [(0.0,)]
    assert counts(translate(), In=given, Names=NAMES) == {"Out": 1}


def test_a_total_of_no_rows(flow, orders, translate):
    flow.destination(
        "Out", flow.aggregate("Total", orders, N=(ALL, None, "DT_UI8"), S=(SUM, "Qty", "DT_I8"))
    )
    assert counts(translate(), Orders={name: [] for name in ORDERS}).keys() == {"Out"}


def test_each_cause_of_a_refusal_is_named(package, flow, orders, translate):
    one, two = flow.multicast("Both", orders)
    three, four = flow.multicast("Again", two)
    flow.destination("A", flow.passing("Deal", "BDD", one))
    flow.destination("B", flow.derive("Early", three, Qty='{Code} < "b" ? 1 : 2'))
    five, six = flow.multicast("Third", four)
    flow.destination("C", flow.sort("Loosely", five, unique=True, flags=1, Code=1))
    flow.destination("Refused", flow.destination("D", six, fate="redirect"))
    with pytest.raises(ssisexpr.UnsupportedError) as refusal:
        translate()
    for words in (
        '"Deal": this Balanced Data Distributor',
        '"Early": "Qty": SSIS\'s order of text',
        '"Loosely"',
        '"D"',
    ):
        assert words in str(refusal.value)
    assert list(translate(drop=["A", "B", "C", "Refused"])) == ["D"]


def test_the_start_time_is_not_frozen(flow, orders, translate):
    rows = flow.derive("Stamp", orders, At=("@[System::StartTime]", "DT_DBTIMESTAMP"))
    flow.destination("Out", rows)
    assert str(dt.date.today().year) not in translate()["Out"]
    assert counts(translate(), Orders=ORDERS) == {"Out": 7}


def test_text_that_reads_no_column_is_cut(package, flow, orders, translate):
    package.variable("Name", "ab")
    cut = {"Cast": ("(DT_WSTR,3)@[User::Name]", "DT_WSTR,3"), "Stored": ('"abcdef"', "DT_WSTR,2")}
    flow.destination("Out", flow.derive("Cut", orders, fate="ignore", **cut), C="Cast", S="Stored")
    sql = translate(parameters=True)["Out"].replace("$Name", "'wxyz'")
    assert set(query(sql, Orders=ORDERS)) == {("wxy", "ab")}


def test_a_secret_is_not_written(package, flow, orders, translate):
    package.variable("Password", "hush-hush")
    flow.destination("Out", flow.derive("Leak", orders, Key=("@[User::Password]", "DT_WSTR,20")))
    with pytest.raises(ssisexpr.UsageError, match="password") as refusal:
        translate()
    assert "hush" not in str(refusal.value)
    assert "$Password" in translate(parameters=True)["Out"]


def test_names_stay_names_in_a_dbt_model(flow, translate, tmp_path):
    from jinja2 import Template

    name = 'In "x"; --'
    rows = flow.source(name, **{"a\nb": "DT_WSTR,5", "A\nB": "DT_I4"})
    rows = flow.derive("{{ x }}", rows, Text=('"{{" + "7"', "DT_WSTR,9"))
    flow.destination("../Out", rows, Text="Text", A="a\nb")
    (path,) = translate(dbt=True).write(tmp_path / "models")
    assert path.parent == tmp_path / "models"
    sql = Template(path.read_text()).render(source=lambda _, table: "rows" if table == name else "")
    assert query(sql, rows={"a\nb": ["x"]}) == [("{{7", "x")]


def test_a_difference_is_shown(flow, orders, translate):
    flow.destination("Out", flow.derive("Count", orders, N=("LEN({Code})", "DT_I4")), N="N")
    (found,) = ssisexpr.compare_flow(translate(), {"Orders": {"Code": ["a", "\U0001f600"]}})
    assert (found.equal, found.first_missing, found.first_extra) == (1, [{"N": 2}], [{"N": 1}])


def test_the_command_compares_and_changes_no_table(package, flow, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shop = package.connection("Shop")
    flow.destination("Out", flow.source("In", shop, N="DT_I4"), shop)
    package.write(tmp_path / "P.dtsx")
    with closing(sqlite3.connect("shop.db")) as database:
        database.executescript(
            'CREATE TABLE "In" (N int); CREATE TABLE Out (N int); INSERT INTO "In" VALUES (1)'
        )
        asked = [
            "translate",
            "--package",
            "P.dtsx",
            "-o",
            "models",
            "--connection=Shop=sqlite:///shop.db",
        ]
        done = CliRunner().invoke(main, [*asked, "--to=duckdb"], catch_exceptions=False)
        assert (done.exit_code, done.stderr.splitlines()[-1]) == (0, "Out: no difference in 1 row")
        assert database.execute("SELECT * FROM Out").fetchall() == []
    assert (tmp_path / "models/Out.sql").read_text().startswith("WITH")
    done = CliRunner().invoke(main, [*asked, "--to=postgres"])
    assert (done.exit_code, "--on" in done.stderr) == (2, True)


def made_up(translation, flow, count, with_nulls):
    """Sources of a few plain values, so that keys meet and text reads as numbers.

    A source that the package marks as sorted is so.
    """
    rng = Random(0)

    def column(of):
        values = list("1270") if of.length else [v for v in pool(of, [], [], rng) if v is not None]
        return rng.choices(values[:count] + [None] * with_nulls, k=30)

    relations = translation.relations.items()
    sources = {name: {c: column(of) for c, of in types.items()} for name, types in relations}
    for key in (each for each in flow.columns.values() if each.sort_position == 1):
        if values := sources.get(key.component_name, {}).get(key.name):
            values.sort(key=lambda value: (value is not None, value))
    return sources


def test_real_flows(outside):
    translated = compared = 0
    for path in sorted((outside / "packages").rglob("*.dtsx")):
        package = ssisexpr.load_package(path)
        for task in package.saved.flows:
            try:
                translation = ssisexpr.translate_flow(package, "duckdb", task.place)
            except ssisexpr.UnsupportedError:
                continue
            translated += 1
            for shape in ((4, True), (4, False), (1, False), (0, True)):
                with suppress(ssisexpr.EvaluationError):  # SSIS would fail on these rows
                    compared += bool(counts(translation, **made_up(translation, task.flow, *shape)))
                    break
    assert compared >= translated - 1 >= 20


@pytest.mark.parametrize("secret", ["hun'ter2x", "hunter2x${y", "k9"])
@pytest.mark.parametrize("use", ["@[$Package::Pw]", "UPPER(LEFT(@[$Package::Pw], 7)) + {Code}"])
def test_a_secret_is_not_written_in_another_form(package, flow, orders, translate, secret, use):
    package.parameter("Pw", secret, Sensitive=True)
    flow.destination("Out", flow.derive("Leak", orders, Key=(use, "DT_WSTR,20")))
    with pytest.raises(ssisexpr.UsageError, match="password"):
        translate()


def test_a_note_tells_that_replacing_a_key_loses_the_order(flow, orders, translate):
    flow.destination("Out", flow.derive("Next", flow.sort("ByQty", orders, Qty=1), Qty="{Qty} + 1"))
    assert any('order of "ByQty"' in note for note in translate().notes)


def test_the_average_of_money_rounds_a_half_to_even(flow, translate, database, on):
    only_if_thorough(database, "spark")
    rows = flow.source("In", Key="DT_I4", Price="DT_CY")
    columns = {"Key": (GROUP, "Key", "DT_I4"), "Mean": (AVERAGE, "Price", "DT_CY")}
    flow.destination("Out", flow.aggregate("Mean", rows, **columns))
    groups = [[1, 0], [3, 0], [-3, 0], [1, 1, 0], [-1, 0, 0], [1] * 13 + [0] * 12]
    given = {
        "Key": [at for at, units in enumerate(groups) for _ in units],
        "Price": [Decimal(unit).scaleb(-4) for units in groups for unit in units],
    }
    assert counts(translate(database.dialect.name), on, In=given) == {"Out": 6}


def test_the_first_of_a_key_follows_an_earlier_sort_or_is_refused(flow, orders, translate):
    one, two = flow.multicast("Both", orders)
    by_number = flow.sort("Dearest", one, Code=1, Price=-2)
    flow.destination("Out", flow.sort("Each code", by_number, unique=True, Code=1))
    flow.destination("Text", flow.sort("Each", flow.sort("Last", two, Code=-1), unique=True, Qty=1))
    with pytest.raises(ssisexpr.UnsupportedError, match=r'"Each".*order of text'):
        translate()
    assert counts(translate(drop="Text"), Orders=ORDERS) == {"Out": 6}


def test_nothing_fails_on_a_row_that_an_earlier_step_dropped(flow, translate):
    rows = flow.lookup("Shop", flow.source("In", Id="DT_I4", ShopId="DT_I4"), "ShopId", A="DT_I4")
    rows = flow.lookup("Known", rows, "Id", settings={"NoMatchBehavior": 1})
    flow.destination("Out", flow.lookup("Price", rows, "Id", Amount="DT_I4"))
    given = {"In": {"Id": [1, 2], "ShopId": [1, 1]}, "Shop": {"ShopId": [1], "A": [1]}}
    given |= {"Known": {"Id": [1]}, "Price": {"Id": [1], "Amount": [5]}}
    assert counts(translate(), **given) == {"Out": 1}


@pytest.mark.parametrize(
    ("to", "texts", "unusual"),
    [
        ("DT_I4", ["12", "abc", "", "1-2", "99999999999"], "1,000"),
        ("DT_NUMERIC,4,2", ["1.239", "1.2.3", "100"], "$5"),
        ("DT_DBDATE", ["2024-02-29", "2023-02-29", "0000-00-00", "n/a"], "13/1/2024"),
        ("DT_BOOL", ["true", "0", "maybe"], "2"),
        ("DT_GUID", ["{6F9619FF-8B86-D011-B42D-00C04FC964FF}", "6F96"], None),
    ],
)
def test_only_text_that_ssis_cannot_read_is_ignored(flow, translate, to, texts, unusual):
    one, two = flow.multicast("Both", flow.source("In", Text="DT_WSTR,40"))
    flow.destination("Out", flow.convert("Try", one, "ignore", Read=("Text", to)))
    flow.destination("Bad", flow.convert("Sort", two, "redirect", Read=("Text", to)).errors)
    made = translate()
    assert all(counts(made, In={"Text": [*texts, None]}).values())
    if unusual:  # SSIS reads it, so NULL would be wrong
        with pytest.raises(duckdb.Error, match="usual form, in Read"):
            query(made["Out"], In={"Text": [unusual]})


@pytest.mark.parametrize("guarded", [False, True])
@pytest.mark.parametrize("to", ["DT_I4", "DT_R8", "DT_CY", "DT_DBDATE"])
def test_a_conversion_that_fails_names_its_column(flow, translate, to, guarded):
    rows = flow.convert("Read", flow.source("In", T="DT_WSTR,9"), Height=("T", to))
    flow.destination("Out", rows)
    with pytest.raises(duckdb.Error) as failure:
        query(translate(guarded=guarded)["Out"], In={"T": ["tall"]})
    assert "in Height" in str(failure.value).partition("\nLINE")[0]


def test_a_character_map_and_an_audit(flow, orders, translate):
    mapped = flow.component("Loud", "CharacterMap", orders)
    rows = mapped.output()
    mapped.make(rows, "Up", "DT_WSTR,5", InputColumnLineageID=mapped.lineage("Code"), MapFlags=512)
    audit = flow.component("Audit", "Lineage", rows)
    rows = audit.output()
    for name, (item, of) in {"By": (6, "DT_WSTR,2"), "Run": (0, "DT_GUID")}.items():
        audit.make(rows, name, of, LineageItemSelected=item)
    flow.destination("Out", rows)
    made = translate()
    assert set(made["Out"].parameters) == {"System::UserName", "System::ExecutionInstanceGUID"}
    assert counts(made, Orders=ORDERS) == {"Out": 7}
