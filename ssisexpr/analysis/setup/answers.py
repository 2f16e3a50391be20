"""The entries and the questions of a profile."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import field
from pathlib import Path
from typing import NamedTuple

from ...dataclass import dataclass

MOST_CHOICES = 8


class Entry(NamedTuple):
    """A value in a profile, written as `NAME=PATH`. Either `name` or `path` may be `None`."""

    name: str | None
    path: Path | None = None

    def spelt(self, folder: Path) -> str:
        """As a profile in `folder` has it."""
        if self.path is None:
            return self.name or ""
        real = Path(os.path.realpath(self.path.parent), self.path.name)
        path = Path(os.path.relpath(real, os.path.realpath(folder))).as_posix()
        return path if self.name is None else f"{self.name}={path}"


@dataclass(frozen=True)
class Question:
    """Something that `setup_project` could not decide.

    `text` asks the question, `key` is the profile's key under which you answer it, and `choices`
    lists the likely answers.
    """

    key: str
    text: str
    choices: Sequence[Entry] = ()


@dataclass
class Answers:
    """What was found for one key."""

    entries: list[Entry] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    assumed: list[Entry] = field(default_factory=list)  # choices that let the analysis go on
    subjects: list[str] = field(default_factory=list)  # the paths or tables that these cover
    notes: list[str] = field(default_factory=list)

    @property
    def pairs(self) -> list[tuple[str, Path]]:
        found = (*self.entries, *self.assumed)
        return [(name or "master", path) for name, path in found if path]


def to_fill_in(*placeholders: str) -> str:
    """What a question adds when its choices are only patterns."""
    return f"Before you remove the # below, replace {' and '.join(placeholders)} with your own."


def some(names: Sequence[object]) -> str:
    more = f" and {len(names) - 3:,} more" if len(names) > 3 else ""
    return ", ".join(map(str, names[:3])) + more
