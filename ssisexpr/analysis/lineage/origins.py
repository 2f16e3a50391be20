"""Following values back to where they start."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from .graph import Field, Value

Found = frozenset[Value]


class Origins:
    """The first origins and the gaps behind each value. Tables can fill each other in a circle."""

    def __init__(self, behind: Callable[[Value], list[Value]]) -> None:
        self._behind = behind
        self._found: dict[Value, Found] = {}

    def of(self, values: Iterable[Value]) -> Found:
        values = list(values)
        for value in values:
            if value not in self._found:
                for circle in self._circles(value):
                    self._settle(circle)
        return _united(self._found[value] for value in values)

    def _settle(self, circle: list[Value]) -> None:
        behind = (self._found.get(each) for value in circle for each in self._behind(value))
        own = frozenset(v for v in circle if v.gap or (isinstance(v, Field) and v.is_origin))
        found = _united([own, *filter(None, behind)])
        if len(circle) > 1 and not any(isinstance(each, Field) for each in found):
            found |= {each for each in circle if isinstance(each, Field) and each.is_stored}
        self._found |= dict.fromkeys(circle, found)

    def _circles(self, start: Value) -> Iterator[list[Value]]:
        """Tarjan's strongly connected components, each after those behind it."""
        number, lowest, unsettled = {start: 0}, {start: 0}, [start]
        path = [(start, iter(self._behind(start)), 0)]
        while path:
            value, rest, at = path[-1]
            if (each := next(rest, None)) is None:
                path.pop()
                if lowest[value] == number[value]:
                    yield unsettled[at:]
                    del unsettled[at:]
                else:
                    parent = path[-1][0]
                    lowest[parent] = min(lowest[parent], lowest[value])
            elif each in self._found:
                continue
            elif each in number:
                lowest[value] = min(lowest[value], number[each])
            else:
                number[each] = lowest[each] = len(number)
                path.append((each, iter(self._behind(each)), len(unsettled)))
                unsettled.append(each)


def _united(sets: Iterable[Found]) -> Found:
    """Most values add nothing to the one behind them, and share its set."""
    distinct = sorted(set(sets), key=len) or [frozenset()]
    largest = distinct.pop()
    return largest if all(each <= largest for each in distinct) else largest.union(*distinct)
