"""Tells a project's connections from the leftover .conmgr files beside them.

A file that was copied, or left behind when its connection was renamed, keeps its id or its name.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property
from itertools import combinations
from pathlib import PurePath

from ...errors import InputError
from .document import DTS
from .model import Connection, Task


def project_connections(
    found: Sequence[Connection], listed: Collection[str] | None, root: Task, file: str
) -> list[Connection]:
    """Those of `found` that a package sees. `listed` has the project's file names in lower case.

    It is an error if the package uses one of two that differ, and nothing tells which.
    """
    uses, kept = _Uses(root), list(found)
    if listed is not None:
        kept = list(_without_leftovers(kept, listed, uses))
    kept = _preferring(kept, lambda each: each.id, uses.has_name_and_id)
    kept = _preferring(kept, lambda each: each.name.casefold(), uses.has_id)
    kept = _preferring(kept, lambda each: (each.id, each.name), _is_in_its_own_file)
    for one, other in combinations(kept, 2):
        if _clash(one, other) and _content(one) != _content(other) and uses.has(one, other):
            shared = "id" if one.id == other.id else "name"
            message = (
                f"{file} uses a connection that could be {one.file} or {other.file}, "
                f"which have the same {shared} but differ"
            )
            hint = "remove the leftover file, or put the project's .dtproj beside them"
            raise InputError(message, code="ambiguous-connection", hint=hint)
    return kept


class _Uses:
    """How a package refers to connections. Only a data flow saves a name beside the id."""

    def __init__(self, root: Task) -> None:
        self._root = root

    @cached_property
    def names(self) -> dict[str, set[str]]:
        """The names, in lower case, that data flows give to each id."""
        names: defaultdict[str, set[str]] = defaultdict(set)
        for use in self._root.connection_uses():
            if use.name:
                names[use.id.upper()].add(use.name.casefold())
        return dict(names)

    @cached_property
    def _text(self) -> str:
        parts = self._root.xml.walk()
        return "\n".join(text for e in parts for text in (e.text, *e.attributes.values())).upper()

    def has_name_and_id(self, connection: Connection) -> bool:
        return connection.name.casefold() in self.names.get(connection.id, ())

    def has_id(self, connection: Connection) -> bool:
        return bool(connection.id) and connection.id in self._text

    def has(self, one: Connection, other: Connection) -> bool:
        """Whether it refers to either of two by its id, or to a name that they share."""
        name = rf'(?m)(?:^|["\[]){re.escape(one.name.upper())}(?:$|["\]])'
        by_name = one.name.casefold() == other.name.casefold() and re.search(name, self._text)
        return self.has_id(one) or self.has_id(other) or bool(by_name)


def _without_leftovers(
    found: Sequence[Connection], listed: Collection[str], uses: _Uses
) -> Iterator[Connection]:
    """A file that is not listed counts only where no listed one could be what is meant."""
    members = [each for each in found if _file_name(each) in listed]
    is_whole = len(members) == len(listed)
    for each in found:
        if each in members:
            yield each
        elif not any(_clash(each, member) for member in members):
            is_alone = is_whole and each.id not in uses.names
            if is_alone or uses.has_name_and_id(each):
                yield each


def _preferring(
    found: Sequence[Connection],
    key: Callable[[Connection], object],
    is_meant: Callable[[Connection], bool],
) -> list[Connection]:
    """Of those that share a key, only the ones that are meant, if any is."""
    rivals: defaultdict[object, list[Connection]] = defaultdict(list)
    for each in found:
        rivals[key(each) or each].append(each)
    losers: set[Connection] = set()
    for group in rivals.values():
        if len(group) > 1 and (meant := set(filter(is_meant, group))):
            losers |= set(group) - meant
    return [each for each in found if each not in losers]


def _file_name(connection: Connection) -> str:
    return PurePath(re.split(r"(?i)\.ispac#", connection.file)[-1]).name.casefold()


def _is_in_its_own_file(connection: Connection) -> bool:
    """The designer names the file after the connection, so any other file is a copy."""
    return _file_name(connection) == f"{connection.name}.conmgr".casefold()


def _clash(one: Connection, other: Connection) -> bool:
    return one.id == other.id != "" or one.name.casefold() == other.name.casefold()


def _content(connection: Connection) -> object:
    """All that can change a result. The designer writes the name into `Application Name`."""
    settings = dict(connection.settings)
    text = settings.get("ConnectionString", "")
    settings["ConnectionString"] = re.sub(r"(?i)Application Name=[^;]*;?", "", text)
    computed = connection.xml.all(DTS + "PropertyExpression")
    expressions = {each.attributes.get(DTS + "Name"): each.text for each in computed}
    return connection.kind, settings, connection.columns, expressions
