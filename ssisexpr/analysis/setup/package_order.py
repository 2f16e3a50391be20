"""The order in which packages must run, by the tables and files that they share."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from ...packages.resources.files.file_system import Access
from ...packages.run.preflight.usage import Usage
from ...tsql import Use
from ...tsql.schema import Key
from .saved_paths import path_key


class Doubt(NamedTuple):
    positions: list[int]  # of packages whose order is open
    reason: str


class Ordering(NamedTuple):
    positions: list[int]  # of the given packages, in the order of running
    doubts: list[Doubt]


class _Effects:
    def __init__(self, usage: Usage, parents: Mapping[Key, set[Key]]) -> None:
        def files(*accesses: Access) -> set[Key]:
            found = (use for use in usage.paths if use.access in accesses)
            return {("", *path_key(use.saved)) for use in found}

        self.fills = usage.named(Use.INSERT).keys() | files(Access.WRITE)
        self.changes = usage.named(Use.CHANGE).keys() - self.fills
        self.creates = set(usage.named(Use.CREATE))
        self.empties = set(usage.named(Use.EMPTY, Use.DROP))
        self.uses = usage.named(Use.INSERT, Use.READ, Use.CALL, Use.EMPTY).keys() - self.creates
        referred = {parent for key in self.fills for parent in parents.get(key, ())}
        reads = usage.named(Use.READ).keys() | files(Access.READ, Access.LIST) | referred
        self.reads, self.own_reads = reads - self.fills, reads & self.fills

    def must_precede(self, other: _Effects) -> bool:
        folders = {key[:-1] for key in self.fills if not key[0]}
        return bool((self.fills | folders) & other.reads or self.creates & other.uses)

    def should_precede(self, other: _Effects) -> bool:
        clears = (self.empties - self.reads - other.empties) & other.fills
        adds = (self.fills - self.own_reads) & (other.own_reads - other.empties)
        is_drained = (self.reads - self.empties) & other.reads & other.empties
        return bool(clears or adds or is_drained or self.changes & (other.reads - other.changes))


def _share_staging(effects: Sequence[_Effects]) -> list[Doubt]:
    """A table that several packages empty and refill holds only one's rows at a time. So only the
    first of them is moved before its readers."""
    fillers = defaultdict[Key, list[int]](list)
    for at, each in enumerate(effects):
        for key in each.fills & each.empties:
            fillers[key].append(at)
    doubts: dict[tuple[int, ...], Doubt] = {}
    for key, own in sorted(fillers.items()):
        readers = [at for at, each in enumerate(effects) if key in each.reads]
        if own[1:] and readers:
            for at in own[1:]:
                effects[at].fills.discard(key)
            reason = (
                f"Several packages empty and refill {'.'.join(key[1:])}, which other packages read."
            )
            doubts.setdefault(tuple(found := sorted(own + readers)), Doubt(found, reason))
    return list(doubts.values())


def order_packages(usages: Sequence[Usage], parents: Mapping[Key, set[Key]]) -> Ordering:
    """Packages that nothing ties keep their order. `parents` has each table's foreign keys."""
    effects = [_Effects(usage, parents) for usage in usages]
    doubts = _share_staging(effects)

    def earlier(at: int, *, is_firm: bool) -> set[int]:
        test = _Effects.must_precede if is_firm else _Effects.should_precede
        return {i for i, each in enumerate(effects) if i != at and test(each, effects[at])}

    firm = {at: earlier(at, is_firm=True) for at in range(len(effects))}
    soft = {at: earlier(at, is_firm=False) for at in firm}
    knots: list[set[int]] = []  # circles that share a package are one question
    while circle := _circle(firm):
        joined = set(circle).union(*(each for each in knots if not each.isdisjoint(circle)))
        knots = [*(each for each in knots if each.isdisjoint(joined)), joined]
        first = circle.index(min(circle), 1)
        firm[circle[first]].discard(circle[first - 1])
    doubts += [
        Doubt(sorted(each), "Each package reads a table that another one fills.") for each in knots
    ]
    positions: list[int] = []
    while left := firm.keys() - positions:
        ready = sorted(at for at in left if not firm[at] & left)
        positions.append(next((at for at in ready if not soft[at] & left), ready[0]))
    return Ordering(positions, doubts)


def _circle(graph: Mapping[int, set[int]]) -> list[int]:
    """Each comes before the next, and the last is the first again."""
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return list(error.args[1])
    return []
