"""Text files of any encoding, as blocks of UTF-8."""

from __future__ import annotations

import codecs
import os
import struct
import sys
from collections.abc import Iterator
from typing import BinaryIO, Self

import pyarrow as pa

from ..._native.delimited import count_lines
from ...dtypes.charsets import (
    LIKE_ASCII,
    byte_order_mark,
    detected_codec,
    encoding_hint,
    find_codec,
    may_be_utf16,
    new_decoder,
    not_text,
)
from ...errors import LimitError, RefusalError, one_line
from ...limits import MAX_RECORD_BYTES, MIB
from ...options import Option
from ..oserrors import naming_os_errors
from ..source import Notify, ignore

BLOCK_BYTES = 2 * MIB


class TextFile:
    """A text file, or standard input for `-`.

    It is read in the user's `encoding`, a codec or a Windows code page; or else as its byte-order
    mark says; or else in its connection's `code_page`; or else as chardet finds.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        encoding: str | int | None = None,
        notify: Notify = ignore,
        code_page: int | None = None,
    ) -> None:
        self._is_stdin = path == "-"
        self.name = "standard input" if self._is_stdin else one_line(os.fspath(path))
        self.codec = None if encoding is None else find_codec(encoding)
        self._code_page = code_page
        self._notify = notify
        self._bytes_read = 0
        self._lines_read = 0
        with naming_os_errors("read", self.name):
            self._size = 0 if self._is_stdin else os.path.getsize(path)
            self._file: BinaryIO = sys.stdin.buffer if self._is_stdin else open(path, "rb")  # noqa: SIM115

    @property
    def fraction_read(self) -> float | None:
        return self._bytes_read / self._size if self._size else None

    def blocks(self) -> Iterator[bytes]:
        """The text in blocks of whole lines. Line ends are kept; the last line may have none."""
        pending = bytearray()
        for text in self.pieces():
            # A CR at the very end may be half of a CRLF.
            end = text.rfind(b"\n") + 1
            end = max(end, text.rfind(b"\r", end, -1) + 1)
            if end:
                yield b"".join((pending, text[:end])) if pending else text[:end]
                pending.clear()
            pending += text[end:]
            if len(pending) > MAX_RECORD_BYTES:
                raise row_too_long(f"{self.name}, line {self._lines_read + 1}")
        if last := bytes(pending).removesuffix(b"\x1a"):  # Windows' `copy` ends a file with Ctrl-Z
            yield last

    def pieces(self) -> Iterator[bytes]:
        """The text as valid UTF-8 with no byte-order mark, in pieces of whole characters."""
        for text in self._decoded():
            self._lines_read += count_lines(text)
            yield text

    def _decoded(self) -> Iterator[bytes]:
        raw = self._start(self._read())
        # ASCII reads alike in UTF-8 and Windows-1252, so the first other line decides.
        while self.codec is None and raw.isascii():
            if not raw:
                return
            yield raw
            raw = self._read()
        if self.codec is None:
            raw = self._with_whole_line(raw)
            self.codec = self._found(raw)
        decoder = new_decoder(self.codec)
        while raw:
            yield self._decode(decoder, raw)
            raw = self._read()
        self._decode(decoder, b"")

    def _with_whole_line(self, raw: bytes) -> bytes:
        """`raw`, with as many more blocks as it takes to end its first line that is not ASCII."""
        while raw[: max(raw.rfind(b"\n"), raw.rfind(b"\r"), 0)].isascii():
            if len(raw) > MAX_RECORD_BYTES or not (more := self._read()):
                break
            raw += more
        return raw

    def _read(self) -> bytes:
        """A block, and the rest of its last line unless that is very long."""
        with naming_os_errors("read", self.name):
            file = self._file
            if self._size and file.seekable():  # finding the end first spares a copy of the block
                start = file.tell()
                file.seek(start + BLOCK_BYTES)
                size = BLOCK_BYTES + len(file.readline(BLOCK_BYTES // 2))
                file.seek(start)
                raw = file.read(size)
            else:
                raw = file.read(BLOCK_BYTES) + file.readline(BLOCK_BYTES // 2)
        self._bytes_read += len(raw)
        return raw

    def _start(self, raw: bytes) -> bytes:
        """The first block without its byte-order mark. Settles the codec, if that block can."""
        saved = self._code_page and find_codec(self._code_page)
        bom, marked = byte_order_mark(raw)
        if marked and self.codec in (None, marked):
            if saved and not self.codec and saved != marked:
                self._notify(
                    f"{self.name} is read as {marked}, because of its byte-order mark; "
                    f"{Option('encoding', self._code_page)} reads it as SSIS would"
                )
            self.codec = marked
            return raw[len(bom) :] or self._read()
        if self.codec is None and saved:
            self.codec = saved
            if not saved.startswith("utf") and not raw.isascii() and detected_codec(raw) == "utf-8":
                self._notify(
                    f"{self.name} looks like UTF-8, but is read as its connection says, in code "
                    f"page {self._code_page}; {Option('encoding', 'utf-8')} overrides that"
                )
        elif self.codec is None and may_be_utf16(raw):
            self.codec = self._found(raw, wide=True)
        return raw

    def _found(self, lines: bytes, *, wide: bool = False) -> str:
        codec = detected_codec(lines, wide=wide)
        if codec is None:
            raise not_text(self.name)
        if codec == "cp1252":
            self._notify(
                f"{self.name} is read as Windows-1252; "
                f"{Option('encoding')} chooses a different code page"
            )
        return codec

    def _decode(self, decoder: codecs.IncrementalDecoder, raw: bytes) -> bytes:
        """`raw` in UTF-8. It is empty at the end of the file."""
        starts_whole = not decoder.getstate()[0]
        if starts_whole and self.codec in LIKE_ASCII and raw.isascii():
            return raw
        if starts_whole and self.codec == "utf-8" and _is_utf8(raw):
            return raw
        try:
            return decoder.decode(raw, final=not raw).encode()
        except UnicodeError as error:
            before = ""
            if isinstance(error, UnicodeDecodeError):
                before = error.object[: error.start].decode(str(self.codec), "replace")
            line = self._lines_read + count_lines(before.encode()) + 1
            message = f"{self.name}, line {line}: the text is not valid {self.codec}"
            raise RefusalError(message, code="encoding", hint=encoding_hint()) from None

    def close(self) -> None:
        if not self._is_stdin:
            self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _is_utf8(raw: bytes) -> bool:
    """Arrow tells without making a copy, and while other threads run."""
    offsets = pa.py_buffer(struct.pack("=2q", 0, len(raw)))
    try:
        pa.LargeStringArray.from_buffers(1, offsets, pa.py_buffer(raw)).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def read_text(path: str | os.PathLike[str]) -> str:
    """All of a small file, or of standard input for `-`."""
    with TextFile(path) as file:
        return b"".join(file.blocks()).decode()


def row_too_long(place: str, hint: str | None = None) -> LimitError:
    message = f"{place}: the row is longer than the limit of {MAX_RECORD_BYTES // MIB} MiB"
    return LimitError(message, code="row-too-long", hint=hint)
