"""Compares the tables and files that a whole package leaves with those that SSIS left."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...connectors import Address, Source, find_column
from ...connectors.names import listed
from ...dtypes import SsisType
from ...errors import InputError, UsageError, show
from ...options import Option
from ..controlflow.state import Context
from ..dataflow.components.base.conversion import TEXT
from ..resources.datasets.memory import FrameSource
from ..resources.files.windows_paths import folded, path_parts
from .comparison import Comparison, compare_sources
from .preflight.tasks import Survey
from .tables.seeding import Located, only_table, open_rows


def _ends_with(saved: str, name: str) -> bool:
    ending = folded(path_parts(name))
    return bool(ending) and folded(path_parts(saved))[-len(ending) :] == ending


class Expected:
    """Each name is a table's, or the last parts of a file's path."""

    def __init__(self, context: Context) -> None:
        self._context, self._options = context, context.options
        self._unchecked: set[str] = set()

    def refuse_strangers(self, survey: Survey) -> None:
        """Refuse, before anything runs, what could not be compared."""
        tables = survey.data.sql.tables + self._context.servers.tables()
        files = list(survey.data.written.values())
        for name, given in self._options.expect.items():
            if isinstance(given, str | os.PathLike):
                address = Address.parse(given)
                if address.kind != "database" and not os.path.isfile(address.location):
                    message = f"{Option('expect')} names {address}, which does not exist"
                    raise UsageError(message, code="cannot-read")
            is_known = only_table("expect", name, tables) or any(_ends_with(f, name) for f in files)
            if not (is_known or survey.data.writes_other_files or survey.data.sql.makes_anything):
                raise self._unknown(name, tables, files)

    @staticmethod
    def _unknown(name: str, tables: list[Located], files: list[str]) -> UsageError:
        names = sorted({str(table) for _, table in tables} | {path_parts(f)[-1] for f in files})
        message = (
            f"{Option('expect')} names {show(name)}, "
            "but the run leaves no such embedded table or file"
        )
        hint = f"it leaves {listed(names)}" if names else None
        return UsageError(message, code="unknown-table", hint=hint)

    def compare(self) -> Iterator[Comparison]:
        tables = self._context.servers.tables()
        files = {p: saved for p, saved in self._context.files.changed().items() if p.is_file()}
        for name, given in self._options.expect.items():
            found = [path for path, saved in files.items() if _ends_with(saved, name)]
            if len(found) > 1:
                message = f"{Option('expect')} names {show(name)}, which could be several files"
                hint = f"name one of {listed([files[path] for path in found])}"
                raise UsageError(message, code="which-table", hint=hint)
            with ExitStack() as cleanup:
                if found:
                    yield self._file(name, found[0], files[found[0]], given, cleanup)
                elif table := only_table("expect", name, tables):
                    yield self._table(table, given, cleanup)
                else:
                    raise self._unknown(name, tables, list(files.values()))
        if unused := sorted(set(self._options.unchecked) - self._unchecked):
            self._context.note(f"nothing that was compared has a column {listed(unused)}")

    def _open(self, given: Any, name: str, cleanup: ExitStack) -> Source:
        source = open_rows(given, name, self._options.reading, self._context.note)
        return cleanup.enter_context(source)

    def _checked(
        self, types: dict[str, SsisType], ours: str, theirs: Source
    ) -> dict[str, SsisType]:
        """The columns to compare, which both sides must have."""
        names = theirs.schema.names
        for column in dict.fromkeys([*types, *names]):
            if unchecked := find_column(column, self._options.unchecked):
                self._unchecked.add(unchecked)
            elif not (find_column(column, types) and find_column(column, names)):
                message = f"only one of {ours} and {theirs.name} has a column {show(column)}"
                hint = f"{Option('unchecked', [column])} leaves it out"
                raise InputError(message, code="unknown-column", hint=hint)
        return {n: of for n, of in types.items() if not find_column(n, self._options.unchecked)}

    def _table(self, table: Located, given: Any, cleanup: ExitStack) -> Comparison:
        (server, name), context = table, self._context
        result = server.own_session.read(name, unfilled=True)
        ours = FrameSource(str(name), result.table, None, context.note)
        theirs = self._open(given, ours.name, cleanup)
        types = {column.name: column.type.to_ssis() for column in result.columns}
        checked, locales = self._checked(types, ours.name, theirs), (None, context.package.locale)
        has_nulls = _kind(given) not in ("text", "excel")
        return compare_sources(ours, theirs, checked, locales, has_nulls=has_nulls)

    def _file(
        self, name: str, path: Path, saved: str, given: Any, cleanup: ExitStack
    ) -> Comparison:
        """What a Flat File Destination wrote is cut as its connection says, on both sides."""
        locale, types = self._context.package.locale, {}
        own = other = None
        if writer := self._context.writers.get(folded(path_parts(saved))):
            write, environment = writer[0], replace(writer[1], cleanup=cleanup)
            types = {column.name: column.type for column in write.columns}
            own = write.dataset.written_file(Address(str(path)), environment)
            if _kind(given) == "text":
                other = write.dataset.written_file(Address.parse(given), environment)
        ours = own or self._open(path, name, cleanup)
        theirs = other or self._open(given, name, cleanup)
        checked = self._checked({n: types.get(n, TEXT) for n in ours.schema.names}, name, theirs)
        locales = own.locale if own else locale, other.locale if other else locale
        comparison = compare_sources(ours, theirs, checked, locales, has_nulls=False)
        return replace(comparison, component=name)


def _kind(given: Any) -> str:
    return Address.parse(given).kind if isinstance(given, str | os.PathLike) else "frame"
