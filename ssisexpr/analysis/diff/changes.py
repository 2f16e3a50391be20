"""The differences between two trees of items."""

import difflib
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any, Literal

from ...dataclass import dataclass
from ...packages.dtsx.flow_model import Component
from ...packages.dtsx.model import Task
from ...packages.variables.masking import MASK
from ..display import without_secrets
from .items import Item
from .matching import ItemMatcher
from .versions import Version, is_only_port, plain, subject_of

Kind = Literal["added", "removed", "renamed", "moved", "changed", "unreadable"]

# What is shown of a part that is added or removed
_SUMMARY_SETTINGS = (
    "SqlStatementSource",
    "SqlCommand",
    "OpenRowset",
    "type",
    "Expression",
    "filled from",
    "JoinToReferenceColumn",
    "CopyFromReferenceColumn",
    "VariableValue",
    "PackageName",
)
_MOST_LINES_ALIGNED = 2_000


@dataclass(frozen=True)
class Change:
    """One difference between two versions of a package or a project.

    - `file` names the package or the project, and `place` is the path of the task that holds the
      subject.
    - `subject` names what changed, such as a task, a component or a column, and `kind` says how.
    - `setting` is the plain name of a changed setting, and `saved_as` is its name in the file.
    - `old` and `new` are the two values, or None where a value is not set. If they are equal, only
      a masked secret changed.
    """

    file: str
    place: str
    subject: str
    kind: Kind
    setting: str = ""
    old: str | None = None
    new: str | None = None
    saved_as: str = ""

    def __str__(self) -> str:
        return "\n".join(self.lines())

    def to_json(self) -> dict[str, Any]:
        """Return the fields as a dict, with the printed form of the change as `text`."""
        return asdict(self) | {"text": str(self)}

    def lines(self) -> list[str]:
        if self.kind == "unreadable":
            return [f"{self.subject} differs, and cannot be read: {self.new or self.old}"]
        if self.kind in ("added", "removed"):
            summary = self.new or self.old
            details = summary.split("\n") if summary else []
            return [f"{self.subject}: {self.kind}", *(f"    {line}" for line in details)]
        if self.kind == "renamed":
            return [f"{self.subject}: renamed from '{self.old}'"]
        if self.kind == "moved":
            return [f"{self.subject}: moved from '{self.old}' to '{self.new}'"]
        start = f"{self.subject}: {self.setting}"
        if self.old == self.new:
            is_secret = MASK in (self.new or "")
            return [f"{start} changed (a secret)" if is_secret else f"{start} changed"]
        olds, news = ((each or "").splitlines() for each in (self.old, self.new))
        if max(len(olds), len(news)) > 1 and olds != news:
            return [f"{start} changed", *(f"    {line}" for line in _changed_lines(olds, news))]
        return [f"{start} {_brief(self.old)} → {_brief(self.new)}"]


def _brief(value: str | None) -> str:
    if value is None:
        return "(none)"
    return value if value == value.strip() and value.isprintable() else repr(value)


def _changed_lines(olds: list[str], news: list[str]) -> Iterator[str]:
    if len(olds) + len(news) > _MOST_LINES_ALIGNED:
        kept = set(olds) & set(news)
        yield from (f"- {line}" for line in olds if line not in kept)
        yield from (f"+ {line}" for line in news if line not in kept)
        return
    for line in list(difflib.unified_diff(olds, news, n=1, lineterm=""))[3:]:
        yield "..." if line.startswith("@@") else f"{line[0]} {line[1:]}".rstrip()


class ItemDiffer:
    def __init__(self, file: str, old: tuple[Item, Version], new: tuple[Item, Version]) -> None:
        self._file = file
        (self._old, self._before), (self._new, self._after) = old, new
        self._matcher = ItemMatcher(self._old, self._new)

    def changes(self) -> Iterator[Change]:
        older, newer = self._matcher.older, self._matcher.newer
        for item in self._new.walk():
            if old := older.get(item):
                yield from self._of_pair(old, item)
                for child in (each for each in old.children if each not in newer):
                    yield self._change(child, "removed", old=self._summary(child, self._before))
            elif item.parent in older:
                yield self._change(item, "added", new=self._summary(item, self._after))

    def _change(self, item: Item, kind: Kind, **texts: str | None) -> Change:
        """Every change is made here, and loses the secrets that either version knows of."""
        texts["place"], texts["subject"] = subject_of(item)
        packages = (*self._before.packages, *self._after.packages)
        return Change(self._file, kind=kind, **without_secrets(texts, *packages))

    def _summary(self, item: Item, side: Version) -> str | None:
        keys = [key for key in _SUMMARY_SETTINGS if key in item.settings]
        lines = [f"{side.label(item, key)}: {(side.text(item, key) or '').strip()}" for key in keys]
        inner = (each for each in item.children if isinstance(each.owner, Task | Component))
        lines += [f"holds {each.title} '{each.name}'" for each in inner]
        return "\n".join(lines) or None

    def _of_pair(self, old: Item, new: Item) -> Iterator[Change]:
        if old.name != new.name and not new.ends:
            yield self._change(new, "renamed", old=old.name, new=new.name)
        if new.parent and self._matcher.older.get(new.parent) is not old.parent:
            before, after = (subject_of(each)[0] or "the package" for each in (old, new))
            yield self._change(new, "moved", old=before, new=after)
        if old.settings != new.settings:
            for key in dict.fromkeys([*new.settings, *old.settings]):
                if old.settings.get(key, "") != self._matcher.as_old(new.settings.get(key, "")):
                    yield from self._of_setting(old, new, key)
        if orders := self._orders(old, new):
            titles = {f"{each.title}s" for each in orders[1]}
            before, after = (", ".join(each.name for each in order) for order in orders)
            setting = f"order of {' and '.join(sorted(titles))}"
            yield self._change(new, "changed", setting=setting, old=before, new=after)

    def _of_setting(self, old: Item, new: Item, key: str) -> Iterator[Change]:
        before, after = self._before, self._after
        if before.is_stamp(old, key) and after.is_stamp(new, key):
            return
        if key == "FriendlyExpression" and _saved(old, "Expression") != _saved(new, "Expression"):
            return  # it follows the expression, and the names of its columns
        in_full = _saved(old, key) == _saved(new, key)
        if in_full and _saved(old, key, in_full) == _saved(new, key, in_full):
            return  # it refers to what was removed and added again, which is reported
        texts = [before.text(old, key, in_full=in_full), after.text(new, key, in_full=in_full)]
        if MASK in texts:
            texts = [each and MASK for each in texts]
        elif key.startswith(("BinaryItem", "BinaryCode")):
            texts = [each and "(compiled code)" for each in texts]
        label = after.label(new, key) if key in new.settings else before.label(old, key)
        subject = new.parent if new.parent and is_only_port(new) else new
        yield self._change(
            subject, "changed", setting=label, old=texts[0], new=texts[1], saved_as=key
        )

    def _orders(self, old: Item, new: Item) -> tuple[list[Item], list[Item]] | None:
        """The two orders of the parts that both have, if they differ where order counts."""
        older, newer = self._matcher.older, self._matcher.newer
        olds, news = old.ordered, new.ordered
        if isinstance(new.owner, Component):
            olds, news = list(old.walk()), list(new.walk())
            if [each for each in olds if each in newer] == [older[n] for n in news if n in older]:
                return None
            node = self._after.node(new)
            parts = set(node.description.ordered if node and node.kind else new.owner.inputs)
            news = [each for each in news if each.owner in parts]
        news = [each for each in news if each in older]
        kept = {older[each] for each in news}
        olds = [each for each in olds if each in kept]
        return None if olds == [older[each] for each in news] else (olds, news)


def _saved(item: Item, key: str, in_full: bool = False) -> str:
    return plain(item.settings.get(key, ""), in_full=in_full)
