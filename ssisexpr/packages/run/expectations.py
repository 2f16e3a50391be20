"""Finds the destinations, tables and files that `expect` names, and opens what SSIS left."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from ...connectors import Address, Source, find_column
from ...connectors.header import MissingHeaderError
from ...connectors.names import bad_name, counted, listed
from ...dtypes import SsisType
from ...errors import InputError, UsageError
from ...options import Option
from ..dataflow.components.base.casts import TEXT
from ..dataflow.components.base.description import Write
from ..resources.datasets.memory import FrameSource
from ..resources.environment import Environment
from ..resources.files.windows_paths import folded, path_parts
from .comparison import Expectation, RowComparison, RowDifference
from .context import RunContext
from .options import GivenRows, is_input
from .tables.seeding import EmbeddedTable, only_table, open_rows


def _ends_with(saved: str, name: str) -> bool:
    ending = folded(path_parts(name))
    return bool(ending) and folded(path_parts(saved))[-len(ending) :] == ending


class Expectations:
    """The comparisons that `expect` asks for."""

    def __init__(self, context: RunContext) -> None:
        self._context, self._options = context, context.options
        self._of_destinations: list[Expectation] = []
        self._unchecked: set[str] = set()

    def of_destination(self, write: Write, environment: Environment) -> Expectation:
        """A sink for a destination of a single flow. The expected rows may have more columns."""
        name, cleanup = write.component.name, environment.cleanup
        given, types = self._options.expect[name], {c.name: c.type for c in write.columns}
        is_file = not _has_nulls(given)
        written = write.dataset.written_file(given, environment) if is_file else None
        if written:
            types = {column: types.get(column, TEXT) for column in written.schema.names}
        expected = written or self._open(given, name, cleanup, list(types))
        locale = self._context.package.locale
        expectation = Expectation(
            name,
            write.schema,
            expected,
            self._checked(types),
            (written.locale, written.locale) if written else (None, locale),
            has_nulls=not is_file,
            as_written=written,
        )
        self._of_destinations.append(cleanup.enter_context(closing(expectation)))
        return expectation

    def compare_flow(self) -> Iterator[RowComparison]:
        yield from map(self._outcome, self._of_destinations)
        self._note_unused()

    def reject_unknown_names(
        self, tables: list[EmbeddedTable], files: list[str], *, is_complete: bool
    ) -> None:
        """Refuse, before anything runs, what could not be compared.

        The run leaves those `tables` and `files`, and unless they are complete it may leave more.
        """
        for name, given in self._options.expect.items():
            if is_input(given):
                address = Address.parse(given)
                if address.kind != "database" and not os.path.isfile(address.location):
                    message = f"{Option('expect')} names {address}, which does not exist"
                    raise UsageError(message, code="cannot-read")
            is_known = only_table("expect", name, tables) or any(_ends_with(f, name) for f in files)
            if is_complete and not is_known:
                raise self._unknown(name, tables, files)

    @staticmethod
    def _unknown(name: str, tables: list[EmbeddedTable], files: list[str]) -> UsageError:
        names = sorted({str(table) for _, table in tables} | {path_parts(f)[-1] for f in files})
        problem = "but the run produced no such embedded table or file"
        return bad_name("expect", name, problem, names, code="unknown-table")

    def compare_package(self) -> Iterator[RowComparison]:
        """Each name is a table's, or the last parts of a file's path."""
        tables = self._context.servers.tables()
        files = {p: saved for p, saved in self._context.files.changed().items() if p.is_file()}
        for name, given in self._options.expect.items():
            found = [path for path, saved in files.items() if _ends_with(saved, name)]
            if len(found) > 1:
                names = [files[path] for path in found]
                raise bad_name(
                    "expect", name, "which could be several files", names, code="which-table"
                )
            with ExitStack() as cleanup:
                if found:
                    yield self._file(name, found[0], files[found[0]], given, cleanup)
                elif table := only_table("expect", name, tables):
                    yield self._table(table, given, cleanup)
                else:
                    raise self._unknown(name, tables, list(files.values()))
        self._note_unused()

    def _table(self, table: EmbeddedTable, given: GivenRows, cleanup: ExitStack) -> RowComparison:
        (server, name), context = table, self._context
        result = server.own_session.read(name, unfilled=True)
        own = FrameSource(str(name), result.table, None, context.note)
        types = {column.name: column.type.to_ssis() for column in result.columns}
        expected, locales = self._open(given, own.name, cleanup), (None, context.package.locale)
        return self._compare(own.name, own, expected, types, locales, has_nulls=_has_nulls(given))

    def _file(
        self, name: str, path: Path, saved: str, given: GivenRows, cleanup: ExitStack
    ) -> RowComparison:
        """What a Flat File Destination wrote is cut as its connection says, on both sides."""
        locale, types = self._context.package.locale, {}
        written = given_file = None
        if writer := self._context.writers.get(folded(path_parts(saved))):
            write, environment = writer[0], replace(writer[1], cleanup=cleanup)
            types = {column.name: column.type for column in write.columns}
            written = write.dataset.written_file(Address(str(path)), environment)
            if is_input(given) and Address.parse(given).kind == "text":
                given_file = write.dataset.written_file(Address.parse(given), environment)
        own = written or self._open(path, name, cleanup)
        expected = given_file or self._open(given, name, cleanup)
        types = {column: types.get(column, TEXT) for column in own.schema.names}
        locales = written.locale if written else locale, given_file.locale if given_file else locale
        return self._compare(name, own, expected, types, locales, has_nulls=False)

    def _compare(
        self,
        name: str,
        own: Source,
        expected: Source,
        types: dict[str, SsisType],
        locales: tuple[str | int | None, str | int | None],
        *,
        has_nulls: bool,
    ) -> RowComparison:
        """A whole table or file, so each side must have every column of the other."""
        self._require_same_columns(name, list(types), expected)
        checked = self._checked(types)
        expectation = Expectation(name, own.schema, expected, checked, locales, has_nulls=has_nulls)
        with closing(expectation):
            for batch in own.batches():
                expectation.write(batch)
            return self._outcome(expectation)

    def _require_same_columns(self, name: str, own: list[str], expected: Source) -> None:
        given = expected.schema.names
        checked = self._checked(dict.fromkeys([*own, *given], TEXT))
        lacking = [column for column in checked if not find_column(column, given)]
        extra = [column for column in checked if not find_column(column, own)]
        if not (lacking or extra):
            return
        if not any(find_column(column, given) for column in own):
            message = f"{expected.name} has none of the columns of {name}, which are {listed(own)}"
            raise InputError(message, code="unknown-column", hint=self._header_hint())
        sides = ((expected.name, lacking, name), (name, extra, expected.name))
        message = ", and ".join(
            f"{side} lacks {counted(len(columns), 'column')} of {other}: {listed(columns)}"
            for side, columns, other in sides
            if columns
        )
        hint = f"leave each out of the comparison, as in {Option('unchecked', lacking or extra)}"
        raise InputError(message, code="unknown-column", hint=hint)

    def _header_hint(self) -> str:
        hint = "expected rows are matched by column name, so start them with a row of the names"
        has_header = self._options.reading.header
        return hint if has_header else f"{hint}, and leave out {Option('header', False)}"

    def _outcome(self, expectation: Expectation) -> RowComparison:
        found = expectation.compare()
        if any(map(_spells_out_null, found.first)):
            self._context.note(
                f'{found.against} has the text "NULL"; '
                f"if that stands for NULL, give {Option('nulls', ['NULL'])}"
            )
        return found

    def _open(
        self, given: GivenRows, name: str, cleanup: ExitStack, wanted: list[str] | None = None
    ) -> Source:
        try:
            source = open_rows(given, name, self._options.reading, self._context.note, wanted)
        except MissingHeaderError as error:
            raise error.amended(hint=self._header_hint()) from None
        return cleanup.enter_context(source)

    def _checked(self, types: dict[str, SsisType]) -> dict[str, SsisType]:
        """Less the columns that `unchecked` names."""
        unchecked = {column: find_column(column, self._options.unchecked) for column in types}
        self._unchecked.update(filter(None, unchecked.values()))
        return {column: of for column, of in types.items() if not unchecked[column]}

    def _note_unused(self) -> None:
        if unused := sorted(set(self._options.unchecked) - self._unchecked):
            self._context.note(f"nothing that was compared has a column {listed(unused)}")


def _spells_out_null(difference: RowDifference) -> bool:
    """Whether an expected cell is NULL as SSMS exports it, and the run has no such text there."""
    expected, got = difference.expected or {}, difference.got or {}
    return any(value == "NULL" and not got.get(column) for column, value in expected.items())


def _has_nulls(given: GivenRows) -> bool:
    """Whether the expected rows can tell NULL from empty text."""
    return not is_input(given) or Address.parse(given).format.has_nulls
