"""No kernel reads before or after a foreign buffer: here, that would kill the process."""

import random
import signal
import subprocess
import sys

import pyarrow as pa
import pytest

import ssisexpr
from ssisexpr.dtypes import TypeId
from ssisexpr.dtypes.arrow import from_arrow, to_arrow
from ssisexpr.dtypes.locales import EN_US
from tests.language import samples
from tests.memory_safety import guarded

from .layouts import TEXT_EXPRESSIONS, TEXT_LAYOUTS, unchecked_text

# Around the sizes of a view's inline text, a vector, two vectors and the kernels' padding.
LENGTHS = [0, 1, 7, 12, 13, 16, 31, 32, 33, 63, 64, 65, 130]
ENDINGS = ["e", " ", "|", "é", "日", "😀"]


def outcome_of(expression, column, **options):
    outcome = expression.try_evaluate({"x": column}, **options)
    return repr(outcome.values.to_pylist()), outcome.errors  # repr, so that NaN equals NaN


def at_both_edges(expression, array):
    return [outcome_of(expression, guarded(array, edge)) for edge in ("start", "end")]


@pytest.mark.parametrize(("edge", "outside"), [("start", "-1"), ("end", "3")])
def test_a_guard_page_kills(edge, outside):
    guarded(pa.array([1]))  # skips where there are none
    script = f"""
import ctypes
from tests.memory_safety import guarded_buffer
buffer = guarded_buffer(b"abc", "{edge}")
print(ctypes.string_at(buffer.address, 3), flush=True)
ctypes.string_at(buffer.address + {outside}, 1)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "b'abc'\n"
    assert -done.returncode in (signal.SIGSEGV, signal.SIGBUS) or "SEGV" in done.stderr


@pytest.fixture(scope="module", params=TEXT_LAYOUTS)
def text_columns(request):
    """Short columns, whose last row is of each length, and one of more than a block."""
    lasts = [
        ("Cheryl Cole|a" * 10)[:length] + ENDINGS[k % len(ENDINGS)] * bool(length)
        for k, length in enumerate(LENGTHS)
    ]
    columns = [[last] for last in lasts] + [[" Cole", None, last] for last in lasts]
    columns += [["2024-02-29"], ["12.5"], [None], [""] * 3, ["a" * 68, None]]
    columns += [["2024-02-29 10:00:00.5"], ["10:00:00"], ["-"], [*lasts, None, "Ada Cole"] * 70]
    layout = TEXT_LAYOUTS[request.param]
    return [
        (rows, [guarded(unchecked_text(rows, layout), edge) for edge in ("start", "end")])
        for rows in columns
    ]


def test_text(text_columns):
    rows = [row for rows, _ in text_columns for row in rows]
    for source in TEXT_EXPRESSIONS:
        expression = ssisexpr.compile(source, {"x": "DT_WSTR"})
        expected = outcome_of(expression, rows)
        for edge in (0, 1):
            chunks = pa.chunked_array([arrays[edge] for _, arrays in text_columns])
            assert outcome_of(expression, chunks) == expected, source
            assert outcome_of(expression, chunks, block_size=2) == expected, source


@pytest.mark.parametrize("type_id", TypeId)
def test_every_type(type_id):
    rng = random.Random(type_id.value)
    of = samples.any_type(rng, type_id)
    sources = ["x", "ISNULL(x) ? x : x"] + ["x == x"] * (type_id not in ("DT_TEXT", "DT_NTEXT"))
    expressions = [ssisexpr.compile(source, {"x": of}) for source in sources]
    for count in (1, 7, 8, 9, 64, 65):
        rows = [None if k % 5 == 3 else samples.any_value(rng, of, EN_US) for k in range(count + 3)]
        whole = pa.array(rows, to_arrow(of))
        by_index = pa.DictionaryArray.from_arrays(pa.array(range(count + 3), pa.int8()), whole)
        for expression in expressions:
            for array in (whole, by_index):
                expected = outcome_of(expression, rows[3:])
                assert at_both_edges(expression, array[3:]) == [expected] * 2


@pytest.mark.parametrize("count", [63, 64, 65, 1024, 1031])
@pytest.mark.parametrize("arrow_type", [pa.int32(), pa.float64(), pa.date32(), pa.timestamp("us")])
def test_values_that_are_read_where_they_lie(arrow_type, count):
    numbers = pa.array([None if k % 7 == 0 else k for k in range(count)], pa.int32())
    array = (numbers.cast(pa.int64()) if arrow_type.bit_width == 64 else numbers).cast(arrow_type)
    of = from_arrow(arrow_type)
    some = '"1970-01-05"' if pa.types.is_temporal(arrow_type) else "5"
    sources = [f"REPLACENULL(x, ({of}){some})", f"x > ({of}){some} ? ({of}){some} : x"]
    sources += [
        'DATEDIFF("dd", x, x) + YEAR(x)' if pa.types.is_temporal(arrow_type) else "x / 3 + x",
        f"REPLACENULL(x, ({of})0)" if of.id in ("DT_I4", "DT_R8") else "x < x",
    ]
    for source in sources:
        expression = ssisexpr.compile(source, {"x": of})
        assert at_both_edges(expression, array) == [outcome_of(expression, array.to_pylist())] * 2


@pytest.mark.parametrize("count", [8191, 8192, 8193, 16_384])
def test_bitmaps_that_are_read_in_strips(count):
    rows = [None if k % 7 == 0 else k % 3 == 0 for k in range(count)]
    expression = ssisexpr.compile("!x", {"x": "DT_BOOL"})
    assert at_both_edges(expression, pa.array(rows)) == [outcome_of(expression, rows)] * 2


@pytest.mark.parametrize(
    ("arrow_type", "declared"),
    [
        *((pa.type_for_alias(name), "DT_I4") for name in ("int8", "uint16", "uint32", "int64")),
        *((of(9, 0), "DT_NUMERIC,12,2") for of in (pa.decimal32, pa.decimal64, pa.decimal256)),
        *((pa.timestamp(unit), "DT_DBTIMESTAMP2,7") for unit in ("s", "ms")),
        *((of, "DT_R8") for of in (pa.float16(), pa.float32(), pa.int16())),
        (pa.time32("ms"), "DT_DBTIME2,3"),
        (pa.binary(2), "DT_BYTES,2"),
        (pa.binary_view(), "DT_BYTES,2"),
    ],
    ids=str,
)
def test_layouts_that_are_converted(arrow_type, declared):
    rows = [b"ab", None, b"cd"] if "BYTES" in declared else [1, None, 100]
    array = pa.array(rows, arrow_type)
    expression = ssisexpr.compile("x", {"x": declared})
    assert at_both_edges(expression, array) == [outcome_of(expression, array.to_pylist())] * 2


@pytest.mark.parametrize("arrow_type", [pa.int32(), pa.int64(), pa.float64(), pa.decimal128(9)])
def test_buffers_that_are_not_aligned(arrow_type):
    aligned = pa.array(range(100), arrow_type)
    shifted = pa.py_buffer(b"\0" + aligned.buffers()[1].to_pybytes()).slice(1)
    table = pa.table({"x": pa.Array.from_buffers(arrow_type, 100, [None, shifted])})
    assert ssisexpr.compile("x + x", table).evaluate(table).to_pylist() == list(range(0, 200, 2))
