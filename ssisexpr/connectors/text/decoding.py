"""Text files of any encoding, as blocks of UTF-8."""

from __future__ import annotations

import codecs
import os
import sys
from collections.abc import Iterator
from typing import BinaryIO, Self

import numpy as np
import pyarrow as pa

from ...dtypes.codepages import CODECS
from ...errors import InputError, LimitError, UsageError
from ...limits import MAX_RECORD_BYTES, MIB
from ..oserrors import naming_os_errors
from ..source import Notify, ignore

BLOCK_BYTES = 2 * MIB

_DETECTED = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_CODE_PAGES = CODECS | {1200: "utf-16-le", 1201: "utf-16-be"}
_ENCODING_HINT = "name its encoding or code page with --encoding, as in --encoding 1250"


class TextFile:
    """A text file, or standard input for `-`. `encoding` is a codec or a Windows code page."""

    def __init__(
        self,
        path: str | os.PathLike[str],
        encoding: str | int | None = None,
        notify: Notify = ignore,
    ) -> None:
        self._is_stdin = path == "-"
        self.name = "standard input" if self._is_stdin else os.fspath(path)
        self._codec = None if encoding is None else find_codec(encoding)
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
        """The text as valid UTF-8 with no byte-order mark, in blocks of whole lines.

        Line ends are kept as they are; the last line may have none.
        """
        pending = bytearray()
        for text in self._decoded():
            # A CR at the very end may be half of a CRLF.
            end = max(text.rfind(b"\n"), text.rfind(b"\r", 0, -1)) + 1
            if end:
                yield self._checked(b"".join((pending, memoryview(text)[:end])))
                pending.clear()
            pending += text[end:]
            if len(pending) > MAX_RECORD_BYTES:
                raise row_too_long(f"{self.name}, line {self._lines_read + 1}")
        if last := bytes(pending).removesuffix(b"\x1a"):  # Windows' `copy` ends a file with Ctrl-Z
            yield self._checked(last)

    def _checked(self, lines: bytes) -> bytes:
        if self._codec == "utf-8":
            try:  # several times faster than Python's decoder, and other threads run meanwhile
                pa.array([lines]).cast(pa.string())
            except pa.ArrowInvalid:
                self._decode(codecs.getincrementaldecoder("utf-8")(), lines, final=True)
        self._lines_read += count_lines(lines)
        return lines

    def _decoded(self) -> Iterator[bytes]:
        decoder = None
        at_start = True
        while True:
            with naming_os_errors("read", self.name):
                raw = self._file.read(BLOCK_BYTES)
            self._bytes_read += len(raw)
            # ASCII reads alike in UTF-8 and Windows-1252, so the first other block decides.
            if self._codec is None and (not raw.isascii() or (at_start and 0 in raw)):
                self._codec = self._detect(raw)
            text = raw
            if self._codec not in (None, "utf-8"):
                decoder = decoder or codecs.getincrementaldecoder(self._codec)()
                text = self._decode(decoder, raw, final=not raw)
            if not raw:
                return
            yield text.removeprefix(codecs.BOM_UTF8) if at_start else text
            at_start = False

    def _detect(self, raw: bytes) -> str:
        # One stray byte must not garble a UTF-8 file. Most runs are also spared chardet's models.
        if 0 not in raw and _starts_as_utf8(raw):
            return "utf-8"
        import chardet

        found = chardet.detect(raw, include_encodings=_DETECTED, max_bytes=len(raw))["encoding"]
        if found is None:
            raise InputError(
                f"{self.name} is not text in UTF-8, UTF-16 or Windows-1252",
                code="encoding",
                hint=f"a workbook or Parquet file needs its own ending; for text, {_ENCODING_HINT}",
            )
        codec = codecs.lookup(found).name
        if codec == "cp1252":
            self._notify(f"{self.name} is read as Windows-1252; --encoding names another code page")
        return codec

    def _decode(self, decoder: codecs.IncrementalDecoder, raw: bytes, *, final: bool) -> bytes:
        try:
            return decoder.decode(raw, final).encode()
        except UnicodeError as error:
            before = ""
            if isinstance(error, UnicodeDecodeError):
                before = error.object[: error.start].decode(str(self._codec), "replace")
            line = self._lines_read + count_lines(before.encode()) + 1
            message = f"{self.name}, line {line}: the text is not valid {self._codec}"
            raise InputError(message, code="encoding", hint=_ENCODING_HINT) from None

    def close(self) -> None:
        if not self._is_stdin:
            self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _starts_as_utf8(raw: bytes) -> bool:
    """Whether the first character past ASCII is UTF-8."""
    try:
        raw.decode()
    except UnicodeDecodeError as error:
        return not raw[: error.start].isascii()
    return True


def count_lines(text: bytes) -> int:
    """The line ends in `text`. A lone CR counts only where there is no LF."""
    codes = np.frombuffer(text, np.uint8)  # several times faster than bytes.count
    return int(np.count_nonzero(codes == ord("\n")) or np.count_nonzero(codes == ord("\r")))


def row_too_long(place: str, hint: str | None = None) -> LimitError:
    message = f"{place}: the row is longer than the limit of {MAX_RECORD_BYTES // MIB} MiB"
    return LimitError(message, code="row-too-long", hint=hint)


def find_codec(encoding: str | int) -> str:
    name = str(encoding)
    codec = _CODE_PAGES.get(int(name), name) if name.isdecimal() else name
    try:
        "".encode(codec)  # refuses codecs that are not for text, such as base64
    except (LookupError, ValueError):
        hint = "give a name such as utf-8 or utf-16, or a code page such as 1250"
        raise UsageError(f"{name} is not an encoding", code="unknown-encoding", hint=hint) from None
    return codecs.lookup(codec).name
