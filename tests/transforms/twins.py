"""Keys for property tests, and how SSIS compares them, in plain Python."""

import datetime as dt
from decimal import Decimal
from functools import cmp_to_key
from uuid import UUID

import pyarrow as pa
from hypothesis import strategies as st

from ssisexpr.transforms import Comparison, Key

TEXTS = ["", "_", "1", "a", "A", "a ", "ab", "aB", "b", "B"]  # in SSIS's order
KEY_VALUES = [
    (pa.string(), TEXTS),
    (pa.string_view(), TEXTS),
    (pa.dictionary(pa.int32(), pa.string()), TEXTS),
    (pa.int64(), [-(2**63), -1, 0, 2**63 - 1]),
    (pa.uint64(), [0, 1, 2**64 - 1]),
    (pa.float64(), [-1.5, -0.0, 0.0, 1e300]),
    (pa.bool_(), [False, True]),
    (pa.decimal128(38, 2), [Decimal("-0.01"), Decimal("0.00"), Decimal("9" * 36 + ".00")]),
    (pa.timestamp("us"), [dt.datetime.min, dt.datetime(1970, 1, 1), dt.datetime.max]),
    (pa.date32(), [dt.date.min, dt.date.max]),
    (pa.binary(), [b"", b"\0", b"\xff"]),
    (pa.large_binary(), [b"a", b"a\0", b"a\0\0", b"a\1", b"a" * 7, b"a" * 8, b"a" * 20]),
    (pa.uuid(), [UUID(int=1), UUID(int=2 << 120), UUID(int=0xA0 << 120)]),
]

key_kinds = st.lists(st.sampled_from(KEY_VALUES), min_size=1, max_size=3)


@st.composite
def keyed_tables(draw, kinds):
    """A table in two chunks with key columns k0, k1..., and each row's number as `row`."""
    rows = draw(st.lists(st.tuples(*(st.sampled_from([None, *v]) for _, v in kinds)), max_size=12))
    columns = {
        f"k{i}": pa.array([row[i] for row in rows], arrow_type)
        for i, (arrow_type, _) in enumerate(kinds)
    }
    table = pa.table(columns | {"row": pa.array(range(len(rows)), pa.int64())})
    cut = draw(st.integers(0, len(rows)))
    return pa.concat_tables([table[:cut], table[cut:]])


def keys_for(kinds):
    flags = st.sampled_from([Comparison.NONE, Comparison.IGNORE_CASE])
    keys = (st.builds(Key, st.just(f"k{i}"), st.booleans(), flags) for i in range(len(kinds)))
    return st.tuples(*keys).map(list)


def weight(value, flags=0):
    """What a value is compared by. NULL is the least."""
    if isinstance(value, str):
        value = TEXTS.index(value.lower() if flags & Comparison.IGNORE_CASE else value)
    return () if value is None else (value,)


def row_key(keys):
    """A sort key for rows."""

    def compare(left, right):
        for key in keys:
            a, b = weight(left[key.column], key.flags), weight(right[key.column], key.flags)
            if a != b:
                return 1 if (a > b) != key.descending else -1
        return 0

    return cmp_to_key(compare)
