"""The transformations on real PySpark, in local mode, compared with one machine's results."""

import datetime as dt
from decimal import Decimal

import pyarrow as pa
import pytest

import ssisexpr
from ssisexpr import ConditionalSplit, DerivedColumn, union_all
from ssisexpr.transforms import Lookup, SlowlyChangingDimension, Sort

sql = pytest.importorskip("pyspark.sql")
pytestmark = [
    pytest.mark.xdist_group("spark"),
    pytest.mark.filterwarnings("ignore:.*pandas.*"),
]


def distributed(spark, columns):
    """The columns as a DataFrame of several partitions, in order."""
    data = spark.createDataFrame(pa.table(columns))
    assert data.rdd.getNumPartitions() > 1
    return data


def rows_of(data):
    return data.toArrow().to_pylist()


def test_split_derive_and_union_match_one_machine(spark):
    columns = {
        "n": pa.array([1, 2, None, 4, 5, 6, 7, 8, 0], pa.int32()),
        "a.b `c`": list("abcdefghi"),
        "nested": [[{"x": i}] for i in range(9)],
    }
    split = ConditionalSplit({"Odd": "n % 2 == 1"}, "Even", on_error="redirect")
    formulas = {"N": "(DT_UI8)(8 / n)", "a.b `c`": "UPPER([a.b `c`])", "cost": "n * 1.50"}
    derive = DerivedColumn(formulas, on_error="redirect")

    def flow(data):
        parts = split(data)
        derived = derive(parts["Even"])
        both = union_all([derived.output, parts["Odd"]], fill=True)
        return both, union_all([parts.errors, derived.errors])

    found = [rows_of(data) for data in flow(distributed(spark, columns))]
    assert found == [table.to_pylist() for table in flow(pa.table(columns))]
    assert [len(rows) for rows in found] == [7, 2]


def test_lookup(spark):
    lists = pa.array([["one"], [], ["again"]], pa.large_list(pa.string_view()))
    lookup = Lookup({"k": [1, 3, 1], "v": lists}, "k", on_no_match="output")
    result = lookup(distributed(spark, {"k": [1, 2, 3]}))
    assert rows_of(result["Match"]) == [{"k": 1, "v": ["one"]}, {"k": 3, "v": []}]
    assert rows_of(result["No Match"]) == [{"k": 2}]


def test_a_dimension_sends_a_row_to_two_outputs(spark):
    roles = {"changing": "a", "historical": "b", "update_history": True}
    compare = SlowlyChangingDimension({"k": [1, 2], "a": [0, 0], "b": [0, 0]}, "k", **roles)
    parts = compare(distributed(spark, {"k": [1, 2, 3], "a": [1, 1, 0], "b": [1, 0, 0]}))
    changing, historical = ([row["k"] for row in rows_of(parts[n])] for n in compare.outputs[3:5])
    assert (changing, historical) == ([1, 2], [1])


@pytest.mark.parametrize("zone", ["America/New_York", "Asia/Kathmandu"])
def test_the_session_time_zone_changes_no_value(spark, zone):
    spark.conf.set("spark.sql.session.timeZone", zone)
    skipped = dt.datetime(2021, 3, 14, 2, 30)  # New York's clocks never showed it
    columns = {"plain": [skipped], "instant": [skipped.replace(tzinfo=dt.UTC)]}
    derive = DerivedColumn(
        {
            "hour": 'DATEPART("hh", instant)',
            "text": "(DT_WSTR,40)instant",
            "later": 'DATEADD("mi", 1, plain)',
            "zoned": "(DT_DBTIMESTAMPOFFSET,0)plain",
        }
    )
    data = spark.sql(f"select timestamp_ntz '{skipped}' plain, timestamp '{skipped}Z' instant")
    found = derive(data).output
    assert dict(found.dtypes)["later"] == "timestamp_ntz"
    assert rows_of(found) == derive(columns).output.to_pylist()


def test_every_output_sees_one_clock(spark):
    output = DerivedColumn({"now": "GETUTCDATE()"})(spark.range(6, numPartitions=3)).output
    (now,) = {row["now"] for _ in range(2) for row in rows_of(output)}
    assert abs(now.replace(tzinfo=dt.UTC) - dt.datetime.now(dt.UTC)) < dt.timedelta(minutes=10)


def test_a_failing_row_fails_the_action_and_shows_its_values(spark):
    output = DerivedColumn({"q": "1 / id"})(spark.range(3)).output
    with pytest.raises(Exception, match=r"(?s)the divisor is zero.*id is 0"):
        output.collect()


def test_union_widens_without_losing_digits(spark):
    first = spark.sql("select 1 as n, 1.5 as d")
    second = spark.sql("select 100.25 as d, 5000000000 as n")
    assert rows_of(union_all([first, second])) == [
        {"n": 1, "d": Decimal("1.50")},
        {"n": 5_000_000_000, "d": Decimal("100.25")},
    ]


def test_mistakes_are_found_before_any_job(spark):
    data = spark.range(3)
    assert str(ssisexpr.compile("id + 1", data).type) == "DT_I8"
    with pytest.raises(ssisexpr.CompileError):
        DerivedColumn({"x": 'id + "a"'})(data)
    with pytest.raises(ssisexpr.InputError, match='Spark has no type for column "x"'):
        DerivedColumn({"x": "NULL(DT_GUID)"})(data)
    with pytest.raises(ssisexpr.InputError, match="DT_I8 in one input and DT_WSTR in another"):
        union_all([data, spark.sql("select 'a' as id")])
    with pytest.raises(ssisexpr.Error, match="Spark's own"):
        Sort("id")(data)


TEXTS = [
    "We moved the SQL Server databases.",
    None,
    "We like the Zorblat and the database.",
    "",
    "A zorblat needs a sql server, and the ZORBLAT has two databases.",
    "The backup of the database failed.",
    "Nothing.",
    "We keep a backup.",
]


def test_term_lookup_numbers_rows_as_one_machine_does(spark):
    lookup = ssisexpr.TermLookup(["database", "SQL Server", "backup"])
    data = distributed(spark, {"id": list("abcdefgh"), "text": TEXTS})
    expected = [row | {"id": "abcdefgh"[row["Row"]]} for row in lookup.lookup(TEXTS).to_pylist()]
    assert rows_of(lookup.lookup(data, column="text")) == expected
    assert len(expected) == 8
    with pytest.raises(ssisexpr.Error, match="has 2 text columns"):
        lookup.lookup(data)


@pytest.mark.parametrize("options", [{}, {"kind": "both", "score": "tfidf", "exclude": ["backup"]}])
def test_term_extraction_has_one_machines_scores_and_spellings(spark, options):
    found = rows_of(ssisexpr.extract_terms(distributed(spark, {"text": TEXTS}), **options))
    assert found == ssisexpr.extract_terms(TEXTS, **options).to_pylist()
    assert "Zorblat" in [row["Term"] for row in found]


def test_term_mining_of_no_rows(spark):
    nothing = spark.sql("select 'a' as text where false")
    assert ssisexpr.extract_terms(nothing).collect() == []
    assert ssisexpr.TermLookup(["a"]).lookup(nothing).collect() == []
