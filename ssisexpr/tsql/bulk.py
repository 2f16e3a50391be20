"""What a bulk load does with rows that fail, whichever database takes them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import field

import pyarrow as pa

from ..dataclass import dataclass
from ..errors import Error

CODE_PAGE_NAMES = {"RAW": 1252, "ACP": 1252, "OEM": 437}

Refusals = Callable[[pa.Table], Mapping[int, Error]]  # by position among the rows


@dataclass
class BulkOutcome:
    """Rows are counted from 0."""

    loaded: int = 0
    skipped: dict[int, Error] = field(default_factory=dict)  # since they did not convert
    failure: tuple[int, Error] | None = None  # the row that stopped the load
    has_too_many_errors: bool = False  # if so, that row is one of those skipped


def load_in_batches(
    rows: pa.Table, size: int, max_errors: int | None, insert: Refusals, unconvertible: Refusals
) -> BulkOutcome:
    """Each batch of `size` rows, where 0 is all, is inserted whole or not at all.

    Up to `max_errors` rows that do not convert are skipped. Any other refusal stops the load.
    """
    outcome, size = BulkOutcome(), size or len(rows) or 1
    for start in range(0, len(rows), size):
        batch = rows[start : start + size]
        misfits = unconvertible(batch)
        outcome.skipped |= {start + at: misfits[at] for at in sorted(misfits)}
        if max_errors is not None and len(outcome.skipped) > max_errors:
            outcome.failure = list(outcome.skipped.items())[max_errors]
            outcome.has_too_many_errors = True
            break
        kept: Sequence[int] = range(len(batch))
        if misfits:
            kept = [at for at in kept if at not in misfits]
            batch = batch.take(pa.array(kept, pa.int64()))
        if refused := insert(batch):
            at, error = next(iter(refused.items()))
            outcome.failure = start + kept[at], error
            break
        outcome.loaded += len(kept)
    return outcome
