"""The order in which a container's children run: one at a time, the first in the file first."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from heapq import heappop, heappush

from ..dtsx.model import Constraint, Task


class Schedule:
    """One pass through a container. Tell it the outcome of each child that it gives.

    `holds` evaluates a constraint's expression. It is asked as soon as the target could start,
    since SSIS would start every such target at once.
    """

    def __init__(self, container: Task, holds: Callable[[Constraint], bool]) -> None:
        self._children, self._holds = container.children, holds
        self._position = {child: at for at, child in enumerate(container.children)}
        self._into: dict[Task, list[Constraint]] = {}
        self._out_of: dict[Task, list[tuple[Constraint, Task]]] = {}
        for link in container.constraints:
            if link.before and link.after:
                self._into.setdefault(link.after, []).append(link)
                self._out_of.setdefault(link.before, []).append((link, link.after))
        self._ready = [at for child, at in self._position.items() if child not in self._into]
        self._outcomes: dict[Task | None, str] = {}
        self._arrived: Counter[Task] = Counter()

    def __iter__(self) -> Iterator[Task]:
        while self._ready:
            yield self._children[heappop(self._ready)]

    def finished(self, task: Task, outcome: str) -> None:
        """`outcome` is "success", "failure", or "completion" for neither."""
        self._outcomes[task] = outcome
        for link, target in self._out_of.get(task, ()):
            self._arrived[target] += 1
            if (links := self._into.get(target)) is None:
                continue  # an earlier constraint has started it
            if not links[0].needs_all:
                is_ready = self._is_met(link)
            else:
                is_ready = self._arrived[target] == len(links) and all(map(self._is_met, links))
            if is_ready:
                del self._into[target]
                heappush(self._ready, self._position[target])

    def _is_met(self, link: Constraint) -> bool:
        has_outcome = link.outcome in ("completion", self._outcomes[link.before])
        if link.test == "both":
            return has_outcome and self._holds(link)
        if link.test == "either":
            return has_outcome or self._holds(link)
        return has_outcome if link.test == "outcome" else self._holds(link)


def possible_order(container: Task) -> list[Task]:
    """The children, each after all that can lead to it. Those in or after a circle are left out."""
    position = {child: at for at, child in enumerate(container.children)}
    links = [(link.before, link.after) for link in container.constraints]
    waiting = Counter(after for before, after in links if before)
    leads_to: dict[Task | None, list[Task | None]] = {}
    for before, after in links:
        leads_to.setdefault(before, []).append(after)
    ready = [at for child, at in position.items() if not waiting[child]]
    ordered = []
    while ready:
        ordered.append(task := container.children[heappop(ready)])
        for after in filter(None, leads_to.get(task, ())):
            waiting[after] -= 1
            if not waiting[after]:
                heappush(ready, position[after])
    return ordered
