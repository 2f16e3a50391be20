"""Compares the tables and files that a whole package leaves with those that SSIS left."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...connectors import Address, Source, find_column, open_input
from ...connectors.names import listed
from ...dtypes import SsisType
from ...errors import UsageError, show
from ..components.base.conversion import TEXT
from ..datasets.memory import FrameSource
from ..environment.paths import Parts, folded, path_parts
from .comparison import Comparison, compare_sources
from .context import Context
from .given_tables import Located, only_table, open_rows
from .survey import Survey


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
        tables, files = (
            survey.data.sql.tables + self._context.servers.tables(),
            survey.data.written.values(),
        )
        for name, given in self._options.expect.items():
            if isinstance(given, str | os.PathLike):
                address = Address.parse(given)
                if address.kind != "database" and not os.path.isfile(address.location):
                    message = f"`expect=` names {address}, which does not exist"
                    raise UsageError(message, code="cannot-read")
            is_known = only_table("expect", name, tables) or any(_ends_with(f, name) for f in files)
            if not (is_known or survey.data.writes_other_files or survey.data.sql.makes_anything):
                raise self._unknown(name, tables, list(files))

    @staticmethod
    def _unknown(name: str, tables: list[Located], files: list[str]) -> UsageError:
        names = sorted({str(table) for _, table in tables} | {path_parts(f)[-1] for f in files})
        message = f"`expect=` names {show(name)}, but the run leaves no such embedded table or file"
        hint = f"it leaves {listed(names)}" if names else None
        return UsageError(message, code="unknown-table", hint=hint)

    def compare(self) -> Iterator[Comparison]:
        tables = self._context.servers.tables()
        files = {p: saved for p, saved in self._context.files.changed().items() if p.is_file()}
        for name, given in self._options.expect.items():
            found = [path for path, saved in files.items() if _ends_with(saved, name)]
            if len(found) > 1:
                message = f"`expect=` names {show(name)}, which could be several files"
                hint = f"name one of {listed([files[path] for path in found])}"
                raise UsageError(message, code="which-table", hint=hint)
            with ExitStack() as cleanup:
                if found:
                    yield self._file(name, found[0], files[found[0]], given, cleanup)
                elif table := only_table("expect", name, tables):
                    yield self._table(table, given, cleanup)
                else:
                    raise self._unknown(name, tables, list(files.values()))
        if unused := [
            column for column in self._options.unchecked if column not in self._unchecked
        ]:
            self._context.note(f"nothing that was compared has a column {listed(unused)}")

    def _checked(self, types: dict[str, SsisType]) -> dict[str, SsisType]:
        found = {name: find_column(name, types) for name in self._options.unchecked}
        self._unchecked.update(name for name, column in found.items() if column)
        return {name: of for name, of in types.items() if name not in found.values()}

    def _table(self, table: Located, given: Any, cleanup: ExitStack) -> Comparison:
        (server, name), context = table, self._context
        result = server.own_session.read(name, unfilled=True)
        ours = FrameSource(str(name), result.table, None, context.note)
        theirs = cleanup.enter_context(
            open_rows(given, str(name), self._options.reading, context.note)
        )
        types = self._checked({column.name: column.type.to_ssis() for column in result.columns})
        for column in theirs.schema.names:
            is_unchecked = find_column(column, self._options.unchecked)
            self._unchecked.add(is_unchecked or "")
            if not is_unchecked and not find_column(column, types):
                message = f"{theirs.name} has a column {show(column)}, which {name} lacks"
                raise UsageError(
                    message, code="unknown-column", hint=f'give `unchecked=["{column}"]`'
                )
        has_nulls = not isinstance(given, str | os.PathLike) or Address.parse(given).kind not in (
            "text",
            "excel",
        )
        return compare_sources(
            ours, theirs, types, (None, context.package.locale), has_nulls=has_nulls
        )

    def _file(
        self, name: str, path: Path, saved: str, given: Any, cleanup: ExitStack
    ) -> Comparison:
        context = self._context
        key: Parts = folded(path_parts(saved))
        write, environment = context.writers.get(key, (None, None))
        ours: Source | None = None
        theirs: Source | None = None
        locale, types = context.package.locale, {}
        if write and environment:
            environment = replace(environment, cleanup=cleanup)
            types = {column.name: column.type for column in write.columns}
            if own := write.dataset.written_file(Address(str(path)), environment):
                ours, locale = own, own.locale
            if isinstance(given, str | os.PathLike) and Address.parse(given).kind == "text":
                theirs = write.dataset.written_file(Address.parse(given), environment)
        locales = locale, locale if theirs else context.package.locale
        ours = ours or cleanup.enter_context(open_input(path, self._options.reading, context.note))
        theirs = theirs or cleanup.enter_context(
            open_rows(given, name, self._options.reading, context.note)
        )
        types = self._checked({column: types.get(column, TEXT) for column in ours.schema.names})
        return replace(
            compare_sources(ours, theirs, types, locales, has_nulls=False), component=name
        )
