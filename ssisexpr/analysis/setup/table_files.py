"""Data files for the tables that the packages read and that nothing fills."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from ...connectors import ReadOptions, open_input
from ...connectors.source import ignore
from ...errors import Error
from ...packages.run.preflight.usage import Usage
from ...tsql import ObjectName, Use
from ...tsql.schema import Key, fold
from .answers import MOST_CHOICES, Answers, Entry, Question, some, to_fill_in
from .folder import ProjectFolder, by_likeness
from .scripts import Candidate

_ENDINGS = (".csv", ".tsv", ".txt", ".parquet", ".xlsx", ".xls")
_SYSTEM_SCHEMAS = ("sys", "information_schema")


def match_tables(folder: ProjectFolder, usage: Usage, schema: Sequence[Candidate]) -> Answers:
    answers, headers = Answers(), _Headers()
    undefined = defaultdict[str, list[Entry]](list)  # by database
    filled = usage.named(Use.INSERT, Use.CREATE).keys() | {
        key
        for each in schema
        for key in (
            *each.seeds,
            *_called_fills(each, schema),
            *each.histories,
            *_other_objects(each),
        )
    }
    files = folder.ending_with(*_ENDINGS)
    unfilled = [
        name
        for key, name in usage.named(Use.READ).items()
        if key not in filled and key[1] not in _SYSTEM_SCHEMAS
    ]
    written = usage.named(Use.INSERT, Use.CREATE)
    for key, name in usage.named(Use.READ).items():
        for file in files if key in filled and key not in written else ():
            if _is_named_for(file, name) and _columns(key, usage, schema).match(
                file, headers.of(file)
            ):
                answers.notes.append(
                    f"{folder.shown(file)} is not used, since a script fills {name}."
                )
    columns = {name: _columns(name.key, usage, schema) for name in unfilled}
    matches = {
        name: [f for f in files if _is_named_for(f, name) and own.match(f, headers.of(f))]
        for name, own in columns.items()
    }
    uses = Counter((name.key, use) for name, use in usage.objects)
    # Each UPDATE and DELETE also counts as a read of its own table.
    read = {key for key, _ in uses if uses[key, Use.READ] > uses[key, Use.CHANGE]}
    takers = Counter(file for found in matches.values() for file in found)
    for name, own in columns.items():
        fitting = matches[name]
        spelling = str(name) if all(re.fullmatch(r"\w+", part) for part in name) else name.quoted
        answers.subjects.append(str(name))
        if len(fitting) == 1 and takers[fitting[0]] == 1 and "=" not in spelling:
            answers.entries.append(Entry(spelling, fitting[0]))
            continue
        if not fitting and own.defined and name.key not in read:
            continue
        if not fitting and (own.defined or own.used):
            fitting = [file for file in files if own.may_serve(headers.of(file))]
        alike = by_likeness(name.name, fitting)[:MOST_CHOICES]
        choices = [Entry(spelling, file) for file in alike] or [Entry(f"{spelling}=FILE")]
        if own.defined or alike:
            text = (
                f"Which file has the rows of {name}? "
                "A package reads this table, but nothing fills it."
            )
            text += (
                " If you give no file, the table is empty."
                if own.defined
                else " No script defines it."
            )
            for file in (file for file in files if _is_named_for(file, name)):
                if differences := own.differences(headers.as_written(file)):
                    text += f"\n{folder.shown(file)} has the table's name, but {differences}."
            if not alike:
                text += f"\n{to_fill_in('FILE')}"
            answers.questions.append(Question("table", text, choices))
        else:
            undefined[name.database] += choices
    for database, choices in undefined.items():
        text = (
            f"Where are these tables of {database}? The packages read them, but no script defines "
            "them. Give a file for each, or add that database's scripts to the schema."
            f"\n{to_fill_in('FILE')}"
        )
        answers.questions.append(Question("table", text, choices))
    return answers


def _other_objects(script: Candidate) -> Iterable[Key]:
    """What it defines besides tables, such as views and sequences."""
    return (key for key in script.contents.defines if not script.columns.get(key))


def _called_fills(script: Candidate, schema: Sequence[Candidate]) -> Iterable[tuple[str, ...]]:
    """The tables that it fills by calling procedures."""
    for key in script.contents.calls:
        for each in schema:
            if body := each.contents.bodies.get(key):
                yield from body.inserts


def _is_named_for(file: Path, table: ObjectName) -> bool:
    names = (table.name, f"{table.schema}.{table.name}", str(table))
    return _bare(file.stem) in map(_bare, names)


def _bare(name: str) -> str:
    """`Product Type.csv` is named for ProductType."""
    return re.sub(r"[ _-]", "", fold(name))


class _Columns(NamedTuple):
    defined: set[str]
    optional: set[str]  # those that the table fills by itself
    used: set[str]  # those that data flows name

    def may_serve(self, header: Collection[str]) -> bool:
        """It has no column that the table lacks, and all that the packages are known to read."""
        names = set(header)
        return bool(names) and self.used - self.optional <= names <= (self.defined or names)

    def differences(self, header: Collection[str]) -> str:
        """How a file's columns differ from these, as the end of a sentence."""
        found = []
        if extra := [name for name in header if self.defined and fold(name) not in self.defined]:
            found.append(f"has columns that the table lacks ({some(extra)})")
        if lacking := (self.defined | self.used) - self.optional - set(map(fold, header)):
            found.append(f"lacks columns that the table has ({some(sorted(lacking))})")
        return " and ".join(found)

    def match(self, file: Path, header: Collection[str]) -> bool:
        """Any text has a first line, so a .txt file needs some known column."""
        is_known = bool(self.defined or self.used) or file.suffix.lower() != ".txt"
        return is_known and self.may_serve(header) and self.defined - self.optional <= set(header)


def _columns(key: Key, usage: Usage, schema: Sequence[Candidate]) -> _Columns:
    return _Columns(
        {column for each in schema for column in each.columns.get(key, ())},
        {column for each in schema for column in each.optional_columns.get(key, ())},
        {fold(column) for table, column in usage.columns if table.key == key},
    )


class _Headers:
    def __init__(self) -> None:
        self._known: dict[Path, list[str]] = {}

    def of(self, file: Path) -> list[str]:
        return list(map(fold, self.as_written(file)))

    def as_written(self, file: Path) -> list[str]:
        """No names if it cannot be read as a table."""
        if file not in self._known:
            try:
                with open_input(file, ReadOptions(), ignore) as source:
                    self._known[file] = source.schema.names
            except Error:
                self._known[file] = []
        return self._known[file]
