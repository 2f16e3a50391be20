"""Rows on which to compare an expression with its port, the plainest first."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, product
from math import prod
from random import Random
from typing import Any

from .. import engine
from ..checker.tree import post_order
from ..dialects import constants
from ..dtypes import SsisType
from ..errors import EvaluationError, LimitError
from ..expression import Expression
from .edge_values import moments_for, pool

Row = dict[str, Any]
_MOST_TEXT_BYTES = 1 << 16
_COUNTING_TIME = frozenset({"YEAR", "MONTH", "DAY", "DATEPART", "DATEDIFF"})


def edge_rows(expression: Expression, types: Mapping[str, SsisType], most: int) -> list[Row]:
    """At most so many rows, the same each time."""
    source = expression._for_sql()
    tree = constants.folded(source.tree, source.fold, keeps_variables=False, has_clock=True)
    nodes = list(post_order(tree))
    values = list(dict.fromkeys(node.value for node in nodes if node.op == "literal"))
    lengths = {node.type.length for node in nodes if node.op == "cast" and node.type.length}
    lengths |= {value for value in values if type(value) is int}
    if any(node.op in _COUNTING_TIME for node in nodes):
        numbers = [value for value in values if type(value) is int]
        values += dict.fromkeys(each for n in numbers for each in moments_for(n, source.now))
    pools = [pool(of, values, lengths, Random(0)) for of in types.values()]
    chosen = dict.fromkeys(islice(_choices([len(each) for each in pools]), most))
    rows = [
        {name: cells[at] for name, cells, at in zip(types, pools, choice, strict=True)}
        for choice in sorted(chosen, key=lambda choice: (sum(at * at for at in choice), choice))
    ]
    if any(node.op == "REPLICATE" for node in nodes):
        settings = engine.Settings(source.locale, source.now)
        small = engine.RowProgram(
            engine.Program(source.tree, settings, value_limit=_MOST_TEXT_BYTES)
        )
        rows = [row for row in rows if _is_small(small, row)]
    return rows


def _choices(sizes: Sequence[int]) -> Iterator[tuple[int, ...]]:
    """Places in each column's pool, those that are likeliest to tell first."""
    if prod(sizes) <= max(sizes, default=1) * 3:
        yield from product(*map(range, sizes))
        return
    ordinary = (0,) * len(sizes)
    yield ordinary
    for at in range(1, max(sizes)):
        yield tuple(at % size for size in sizes)
        for column, size in enumerate(sizes):
            if at < size and (at == 1 or len(sizes) <= 8):
                yield (*ordinary[:column], at, *ordinary[column + 1 :])
    rng = Random(0)
    while True:
        reach = rng.choice([4, 12, 40, max(sizes)])
        share = rng.choice([0.3, 1])
        drawn = ((rng.randrange(min(size, reach)), rng.random()) for size in sizes)
        yield tuple(index if chance < share else 0 for index, chance in drawn)


def _is_small(small: engine.RowProgram, row: Row) -> bool:
    """Whether the row makes no text so long that it would only test the database's memory."""
    try:
        small(row)
    except LimitError:
        return False
    except EvaluationError:
        pass
    return True
