"""The outputs of one run, which commit together or not at all."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, Protocol, Self, TypeVar, cast

import pyarrow as pa

from ..errors import InputError, UsageError
from ..options import Option, Placeholder
from .address import Address
from .embedded.urls import is_embedded
from .formats import DELIMITED_TEXT, FILE_FORMATS
from .names import find_column, refuse_duplicates, require_column
from .oserrors import naming_os_errors
from .sink import Sink, WriteOptions, output_name
from .source import Notify, ignore
from .staging import StagedAppend, StagedFile, is_stream

if TYPE_CHECKING:
    from .embedded.writer import EmbeddedOutputs
    from .sql.outputs import TableOutputs


class Container(Protocol):
    """A file that several sinks fill, as the sheets of a workbook do."""

    def finish(self) -> None:
        """Write the file, once its sinks have finished."""

    def release(self) -> None:
        """Free what it holds, finished or not."""


_Container = TypeVar("_Container", bound=Container)


class Outputs:
    """A transaction over files and tables: leaving the `with` block without an error commits it.

    Standard output, a pipe or a device cannot wait for that. It gets nothing until there are
    some megabytes to send, and then its rows as they come.
    """

    def __init__(self, options: WriteOptions | None = None, notify: Notify = ignore) -> None:
        self.options = options or WriteOptions()
        self.notify = notify
        self.sinks: list[Sink] = []
        self._files: list[StagedFile] = []
        self._targets: set[str] = set()
        self._containers: dict[str, Container] = {}
        self._tables: dict[bool, TableOutputs | EmbeddedOutputs] = {}  # by whether embedded
        self._columns_seen: list[str] = []
        self._new_folders: list[Path] = []
        self._uses_stdout = self._has_ended = False
        self._cleanup = ExitStack()

    def open(
        self,
        address: str | os.PathLike[str] | Address,
        schema: pa.Schema,
        *,
        keep_nulls: bool = True,
        keep_identity: bool = True,
        fire_triggers: bool = True,
    ) -> Sink:
        """A sink for a file, for `book.xlsx#Sheet`, for `URL#table`, or for `-`.

        In a table, a NULL takes its column's default without `keep_nulls`, and the table numbers
        the rows itself without `keep_identity`.
        """
        names = schema.names
        self._columns_seen += names
        omitted = {find_column(name, names) for name in self.options.omitted}
        renames = self.options.new_names(names)
        positions = [at for at, name in enumerate(names) if name not in omitted]
        fields = [schema[at].with_name(renames.get(names[at], names[at])) for at in positions]
        options = replace(
            self.options,
            keep_nulls=keep_nulls,
            keep_identity=keep_identity,
            fire_triggers=fire_triggers,
        )
        sink = self._open(address, pa.schema(fields), options)
        sink.positions = positions
        return sink

    def open_rejects(self, address: str | os.PathLike[str] | Address, schema: pa.Schema) -> Sink:
        """As `open`, but no column is renamed or omitted, so that the rows can be read again."""
        return self._open(address, schema, self.options)

    def _open(
        self, address: str | os.PathLike[str] | Address, schema: pa.Schema, options: WriteOptions
    ) -> Sink:
        address = Address.parse(address)
        name = output_name(address)
        if not schema:
            raise InputError(f"there is no column to write to {name}", code="no-columns")
        refuse_duplicates(schema.names, name, "rename one")
        with naming_os_errors("write", name):
            if address.kind == "database":
                sink = self._open_table(address, schema.remove_metadata(), options)
            else:
                sink = self._open_file_sink(address, schema.remove_metadata())
        return self.adopt(sink)

    def adopt(self, sink: Sink) -> Sink:
        """Have a sink finished and released with the rest."""
        self._cleanup.callback(sink.release)
        self.sinks.append(sink)
        return sink

    def check_column_options(self) -> None:
        """Refuse to rename or omit a column that no open output has. Committing checks too."""
        seen = list(dict.fromkeys(self._columns_seen))
        for name in (*self.options.omitted, *(old for old, _ in self.options.renames)):
            if seen and not any(find_column(name, [column]) for column in seen):
                require_column(name, seen, "the output")

    def part(self) -> Outputs:
        """A transaction of its own, which may not write a file that this one writes."""
        part = Outputs(self.options, self.notify)
        part._targets = self._targets
        return part

    def is_writing(self, path: Path) -> bool:
        """Whether it is a file that appears only with the commit, or the folder of one."""
        key = os.path.realpath(path).casefold()
        return any(key in (target, os.path.dirname(target)) for target in self._targets)

    def open_file(self, path: str | os.PathLike[str], *, append: bool = False) -> BinaryIO:
        """A file for any other content, such as a picture, that commits with the rest.

        With `append`, what is written is then added to whatever the file holds by that time.
        """
        if path == "-":
            if self._uses_stdout:
                raise _used_twice("standard output")
            self._uses_stdout = True
            return sys.stdout.buffer
        staged = StagedAppend(path) if append else StagedFile(path)
        self._cleanup.callback(staged.release)
        # Letter case tells no files apart on Windows or macOS.
        if (target := str(staged.target).casefold()) in self._targets and path != os.devnull:
            raise _used_twice(staged.name)
        self._targets.add(target)
        self._files.append(staged)
        return staged.file

    def open_container(
        self, address: Address, make: Callable[[str, BinaryIO], _Container]
    ) -> _Container:
        """The file that holds the sheet at `address`, which `make(path, file)` begins once."""
        key = os.path.realpath(address.location)
        if key not in self._containers:
            self._containers[key] = make(address.location, self.open_file(address.location))
            self._cleanup.callback(self._containers[key].release)
        elif address.part is None:
            raise _used_twice(address.location)
        return cast(_Container, self._containers[key])

    def copy_file(self, source: Path, path: Path, *, append: bool = False) -> None:
        """Commit a copy of `source` with the rest. It holds no file open, so there may be many."""
        with naming_os_errors("write", str(path)), source.open("rb") as content:
            shutil.copyfileobj(content, self.open_file(path, append=append))
        self._files[-1].finish()

    def make_folder(self, path: str | os.PathLike[str]) -> Path:
        """Create a folder if it is missing. A run that fails removes it again."""
        if (address := Address.parse(path)).kind == "database":
            hint = (
                "send each output to a table with "
                f"{Option('destinations', {'NAME': Placeholder('URL#table')})}"
            )
            raise UsageError(f"{address} is not a folder", code="no-output", hint=hint)
        folder = Path(path)
        self._new_folders[:0] = [each for each in (folder, *folder.parents) if not each.exists()]
        with naming_os_errors("write", str(folder)):
            folder.mkdir(parents=True, exist_ok=True)
        return folder

    def _open_file_sink(self, address: Address, schema: pa.Schema) -> Sink:
        format = address.format
        if address.ending not in format.written_endings:
            if address.location != "-" and not is_stream(address.location):
                address.refuse_bare_database()
                raise _unknown_format(address)
            format = DELIMITED_TEXT
        sink: Sink = format.load_sink()(address, schema, self)
        return sink

    def _open_table(self, address: Address, schema: pa.Schema, options: WriteOptions) -> Sink:
        embedded = is_embedded(address.location)
        if embedded not in self._tables:
            self._tables[embedded] = _table_outputs(embedded, self.notify)
            self._cleanup.enter_context(self._tables[embedded])
        return self._tables[embedded].open(address, schema, options)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *details: object) -> None:
        try:
            with self._cleanup:
                if failure is None:
                    self.commit()
                elif failure is BrokenPipeError:
                    self._report_closed_pipe()
        except BrokenPipeError:
            self._report_closed_pipe()
            raise
        finally:
            for folder in self._new_folders:
                with suppress(OSError):
                    folder.rmdir()

    def _report_closed_pipe(self) -> None:
        """A closed pipe is a quiet end, unless other outputs are lost with it."""
        others = [kind for kind in (self._tables, self._uses_stdout) if kind]
        if len(self._files) + len(others) > 1:
            message = "a pipe was closed early, so the other outputs were not written"
            raise InputError(message, code="cannot-write") from None

    def _refuse_appending_to_files(self) -> None:
        """With no table among the outputs, --append was meant for a file that would be lost."""
        replaced = [staged.name for staged in self._files if staged.replaces]
        if replaced and self.options.if_exists == "append" and not self._tables:
            raise UsageError(
                (
                    f"{Option('append', True)} adds to a table, "
                    f"and would replace the file {replaced[0]}"
                ),
                code="append-to-file",
                hint="to add rows to a file, "
                "pass it to the union command as both an INPUT and the OUTPUT",
            )

    def abandon(self) -> None:
        """Have leaving the block commit nothing, and take away the folders that were made."""
        self._has_ended = True

    def commit(self) -> None:
        """Commit now, and not on leaving the block. Only the first call counts."""
        if self._has_ended:
            return
        self._has_ended = True
        self.check_column_options()
        self._refuse_appending_to_files()
        for tables in self._tables.values():
            tables.prepare()
        for sink in self.sinks:
            with naming_os_errors("write", sink.name):
                sink.finish()
        for container in self._containers.values():
            container.finish()
        if self._uses_stdout:
            with naming_os_errors("write", "standard output"):
                sys.stdout.buffer.flush()
        for staged in self._files:
            staged.finish()
        try:  # files first, because a rename can be undone and a commit cannot
            for staged in self._files:
                staged.publish()
            for _, tables in sorted(self._tables.items()):  # a server is the likelier to refuse
                tables.commit()
        except BaseException:
            for staged in self._files:
                staged.undo()
            raise
        self._new_folders.clear()


def _table_outputs(embedded: bool, notify: Notify) -> TableOutputs | EmbeddedOutputs:
    if embedded:
        from .embedded.writer import EmbeddedOutputs

        return EmbeddedOutputs()
    from .sql.outputs import TableOutputs

    return TableOutputs(notify)


def _unknown_format(address: Address) -> UsageError:
    endings = ", ".join(ending for each in FILE_FORMATS for ending in each.written_endings)
    return UsageError(
        f"cannot write {address}: its extension does not name a format that can be written",
        code="unknown-format",
        hint=f"use {endings}, or a database URL with #table",
    )


def _used_twice(name: str) -> UsageError:
    return UsageError(f"two outputs go to {name}", code="duplicate-output")
