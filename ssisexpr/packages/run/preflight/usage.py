"""What the preflight saw a package and its children use, whether or not it is there."""

from __future__ import annotations

from dataclasses import field
from typing import NamedTuple

from ....dataclass import dataclass
from ....tsql import ObjectName, Use
from ...resources.files.file_system import Access


class PathUse(NamedTuple):
    saved: str
    access: Access
    is_folder: bool = False
    pattern: str | None = None  # of the files that are listed
    is_settled: bool = True  # or else a task may change it, and this is only how it starts
    recurses: bool = False  # whether subfolders are listed too
    is_created: bool = False  # a folder that is made, and not only written into


@dataclass
class Usage:
    """Each list is in the order of the tasks. Paths that hold a secret are left out."""

    objects: list[tuple[ObjectName, Use]] = field(default_factory=list)  # of the embedded server
    columns: list[tuple[ObjectName, str]] = field(default_factory=list)  # that data flows name
    connections: list[tuple[str, str]] = field(default_factory=list)  # each with its database
    # Each SQL text with its database. It may hold a secret, so it is not fit to show.
    statements: list[tuple[str, str]] = field(default_factory=list, repr=False)
    paths: list[PathUse] = field(default_factory=list)
    children: list[str] = field(default_factory=list)  # their files
    idle_children: list[str] = field(default_factory=list)  # those that disabled tasks call
    computed_calls: list[str] = field(default_factory=list)  # the places that compute a name

    def named(self, *uses: Use) -> dict[tuple[str, ...], ObjectName]:
        """The objects that are used in one of some ways, by their keys."""
        return {name.key: name for name, use in self.objects if use in uses and name.name}
