"""The nine workloads over Arrow columns."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import pyarrow as pa

from .. import peers
from ..harness import OURS, Result, Settings, Target, multiple, scaled, suite
from ..workloads import prepared


def same_values(ours: Any, theirs: Any) -> bool:
    """Whether two columns of any library hold equal values and NULLs. NumPy's NULL is NaN."""
    expected, found = (
        pa.chunked_array(
            column
            if hasattr(column, "__arrow_c_stream__")
            else [pa.array(column, from_pandas=True)]
        )
        for column in (ours, theirs)
    )
    return bool(expected.equals(found.cast(expected.type)))


def scan_seconds_per_byte(settings: Settings) -> float:
    """How fast one core reads memory: memchr over a buffer that is too big for its own caches."""
    buffer = b"x" * 40_000_000
    return settings.race({"scan": lambda: buffer.find(0)})["scan"] / len(buffer)


@suite("ns/row", Target("mean ratio", "at least", 3.0), Target("every ratio", "at least", 1.4))
def columns(settings: Settings) -> Iterator[Result]:
    """Nine chosen expressions, beside each peer's fastest form"""
    scan = scan_seconds_per_byte(settings)
    for name, expression, table in prepared(settings, settings.rows):
        contestants = {OURS: partial(expression.evaluate, table)}
        if settings.peers:
            contestants |= peers.contestants(name, table)
        seconds = settings.race(contestants, same_values)
        floor = (table.nbytes + expression.evaluate(table).nbytes) * scan
        notes = {"memory floor": floor * 1e9 / settings.rows, "x floor": seconds[OURS] / floor}
        yield Result(name, scaled(seconds, 1e9 / settings.rows), notes)


@suite("ns/row", Target("every ratio", "at most", 1.5), ratio=multiple)
def string_view(settings: Settings) -> Iterator[Result]:
    """Text as Polars holds it, beside plain Arrow strings"""
    for name, expression, table in prepared(settings, settings.rows):
        if pa.string() not in table.schema.types:
            continue
        views = table.cast(pa.schema(field.with_type(pa.string_view()) for field in table.schema))
        contestants = {
            "string_view": partial(expression.evaluate, views),
            "string": partial(expression.evaluate, table),
        }
        yield Result(name, scaled(settings.race(contestants, same_values), 1e9 / settings.rows))


@suite("ns/row", Target("mean ratio", "at least", 1.7))
def threads(settings: Settings) -> Iterator[Result]:
    """Columns on two threads, beside one"""
    for name, expression, table in prepared(settings, settings.rows):
        contestants = {
            "two threads": partial(expression.evaluate, table, threads=2),
            "one thread": partial(expression.evaluate, table, threads=1),
        }
        yield Result(name, scaled(settings.race(contestants, same_values), 1e9 / settings.rows))


@suite("ms", Target("every ratio", "at most", 11), ratio=multiple)
def tenfold(settings: Settings) -> Iterator[Result]:
    """Ten times the rows"""
    few = settings.rows // 2
    for name, expression, table in prepared(settings, 10 * few):
        contestants = {
            f"{10 * few:,} rows": partial(expression.evaluate, table),
            f"{few:,} rows": partial(expression.evaluate, table.slice(0, few)),
        }
        yield Result(name, scaled(settings.race(contestants), 1e3))
