"""Which item of the new package is which of the old."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence

from ...packages.dtsx.flow_model import Port
from ...packages.dtsx.model import Task
from .items import Item, Saved

_LEAST_LIKENESS = 0.5
_MOST_PAIRS_WEIGHED = 10_000


class ItemMatcher:
    """By name first, since ids can be made afresh; then by id; then by what they hold."""

    def __init__(self, old: Item, new: Item) -> None:
        self.older: dict[Item, Item] = {}
        self.newer: dict[Item, Item] = {}
        self._waiting: list[Item] = []  # new items that are matched, though their children are not
        self._pair(old, new)
        self._descend()
        self._follow_moves(old, new)
        for after, before in list(self.older.items()):
            olds, news = ([c for c in each.children if c.ends] for each in (before, after))
            self._by(olds, news, lambda item: (item.title, self.as_old(item.ends)))
            self._by(olds, news, lambda item: (item.title, item.name))

    def as_old(self, value: Saved) -> Saved:
        if isinstance(value, str):
            return value
        return tuple(
            self.older.get(each, each) if isinstance(each, Item) else each for each in value
        )

    def _pair(self, old: Item, new: Item) -> None:
        self.older[new], self.newer[old] = old, new
        self._waiting.append(new)

    def _descend(self) -> None:
        while self._waiting:
            new = self._waiting.pop()
            olds = [child for child in self.older[new].children if not child.ends]
            news = [child for child in new.children if not child.ends]
            self._by(olds, news, lambda item: (item.title, item.name))
            olds = [each for each in olds if each not in self.newer]
            news = [each for each in news if each not in self.older]
            if olds and news:
                self._by(olds, news, lambda item: item.id and (item.title, item.id))
                self._by_likeness(olds, news)
                self._by(olds, news, lambda item: isinstance(item.owner, Port) and item.title)

    def _follow_moves(self, old: Item, new: Item) -> None:
        """A task keeps its name or its id when it is moved to another container."""
        olds, news = (list(filter(_can_move, root.walk())) for root in (old, new))
        self._by(olds, news, lambda item: (item.title, item.name), descends=True)
        self._by(olds, news, lambda item: item.id and (item.title, item.id), descends=True)

    def _by(
        self,
        olds: Sequence[Item],
        news: Sequence[Item],
        key: Callable[[Item], Hashable],
        *,
        descends: bool = False,
    ) -> None:
        """Pair those that are left and have one key, in order. A false key matches nothing."""
        groups: defaultdict[Hashable, list[Item]] = defaultdict(list)
        for old in reversed(olds):
            if old not in self.newer and (found := key(old)):
                groups[found].append(old)
        if not groups:
            return
        for new in news:
            group = [] if new in self.older else groups.get(key(new), [])
            while group and group[-1] in self.newer:
                group.pop()
            if group:
                self._pair(group.pop(), new)
                if descends:
                    self._descend()

    def _by_likeness(self, olds: Sequence[Item], news: Sequence[Item]) -> None:
        olds = [each for each in olds if each not in self.newer]
        news = [each for each in news if each not in self.older]
        traits = {item: _traits(item) for item in (*olds, *news)} if olds and news else {}
        self._by(olds, news, lambda item: traits.get(item) and (item.title, traits[item]))
        if not traits or len(olds) * len(news) > _MOST_PAIRS_WEIGHED:
            return
        pairs = [
            (len(traits[old] & traits[new]) / len(traits[old] | traits[new]), old, new)
            for old in olds
            for new in news
            if old.title == new.title and old.children and traits[old]
        ]
        for likeness, old, new in sorted(pairs, key=lambda pair: -pair[0]):
            if likeness >= _LEAST_LIKENESS and old not in self.newer and new not in self.older:
                self._pair(old, new)


def _can_move(item: Item) -> bool:
    task = item.owner
    return isinstance(task, Task) and task.parent is not None and task not in task.parent.handlers


def _traits(root: Item) -> frozenset[Hashable]:
    """All that an item holds, apart from its own name and what refers to other items."""
    traits: set[Hashable] = set()
    for item in root.walk():
        name = "" if item is root else item.name
        traits.update((name, k, v) for k, v in item.settings.items() if isinstance(v, str))
        if item is not root:
            traits.add((item.title, name))
    return frozenset(traits)
