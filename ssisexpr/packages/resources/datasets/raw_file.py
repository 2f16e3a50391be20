"""A raw file. SSIS's format is not public, so ours serves only the run that wrote it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

import pyarrow as pa

from ....connectors import Address, Notify, ReadOptions, Sink, Source
from ....connectors.oserrors import naming_os_errors
from ....dataclass import dataclass
from ....errors import InputError, UnsupportedError
from ....options import Option
from ...dtsx.project import Project
from ..environment import Environment
from .dataset import File, path_to_write

WRITE_OPTIONS = ("create always", "create once", "append", "truncate and append")


@dataclass(frozen=True)
class RawFile(File):
    write_option: str = WRITE_OPTIONS[0]

    def found_beside(self, project: Project) -> Path | None:
        """One that SSIS left there cannot be read."""
        return None

    def open(self, environment: Environment, given: Address | None) -> Source:
        if given:
            return super().open(environment, given)
        return _RawSource(self.local_path(environment), _run_mark(environment), environment.note)

    def create(self, environment: Environment, schema: pa.Schema) -> Sink:
        path, exists = path_to_write(environment, environment.use(self.path))
        mark = _run_mark(environment)
        if exists and self.write_option == "create once":
            raise InputError(f"{self.shown_file} exists already", code="file-exists")
        environment.outputs.make_folder(path.parent)
        if appends := exists and self.write_option == "append":
            with _RawSource(path, mark, environment.note) as earlier:
                if earlier.schema != schema:
                    message = (
                        f"{self.shown_file} has different columns from the rows to be appended"
                    )
                    raise InputError(message, code="other-columns")
        file = environment.outputs.open_file(path, append=appends)
        return environment.outputs.adopt(_RawSink(str(path), schema, file, mark))


def _run_mark(environment: Environment) -> bytes:
    mark: bytes = environment.held.setdefault(RawFile, uuid4().hex.encode())
    return mark


class _RawSource(Source):
    def __init__(self, path: Path, mark: bytes, notify: Notify) -> None:
        super().__init__(str(path), ReadOptions(), notify)
        with naming_os_errors("read", self.name):
            self._file = path.open("rb")
        self._first = 0  # of the latest batch
        self._mark = mark
        # The mark stands in the first bytes, so no file from elsewhere is given to Arrow.
        if self._file.read(len(mark)) != mark:
            self.close()
            hint = f"give its rows with {Option('sources')}"
            raise UnsupportedError(f"{path} is not a raw file that this run wrote", hint=hint)
        self._reader = pa.ipc.open_stream(self._file)
        self.schema = self._reader.schema

    def _batches(self) -> Iterator[pa.RecordBatch]:
        """Each flow that appended has added the mark and a stream of its own."""
        while True:
            for batch in self._reader:
                yield batch
                self._first += len(batch)
            if self._file.read(len(self._mark)) != self._mark:
                return
            self._reader = pa.ipc.open_stream(self._file)

    def place(self, row: int) -> str:
        return f"{self.name}, row {self._first + row + 1}"

    @property
    def fraction_read(self) -> float | None:
        return None

    def close(self) -> None:
        self._file.close()


class _RawSink(Sink):
    def __init__(self, name: str, schema: pa.Schema, file: BinaryIO, mark: bytes) -> None:
        super().__init__(name, schema)
        with naming_os_errors("write", name):
            file.write(mark)
            self._writer = pa.ipc.new_stream(file, schema)

    def _write(self, batch: pa.RecordBatch) -> None:
        self._writer.write_batch(batch)

    def finish(self) -> None:
        self._writer.close()

    def release(self) -> None:
        with suppress(OSError, ValueError, pa.ArrowException):
            self._writer.close()
