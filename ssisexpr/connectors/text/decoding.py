"""Text files of any encoding, as UTF-8. This is the one place where bytes become text."""

from __future__ import annotations

import codecs
import os
import re
import sys
from collections.abc import Iterator
from typing import BinaryIO, Self

from ..._native.delimited import count_lines
from ...dtypes.codepages import CODECS
from ...errors import InputError, LimitError, UsageError
from ...limits import MAX_RECORD_BYTES, MIB
from ..oserrors import naming_os_errors
from ..source import Notify, ignore

BLOCK_BYTES = 2 * MIB

_CODE_PAGES = CODECS | {1200: "utf-16-le", 1201: "utf-16-be"}
_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",  # which starts as UTF-16's does
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_LIKE_ASCII = ("utf-8", "cp1252")
_UTF16 = ("utf-16-le", "utf-16-be")
_NUL_IN_FIRST_LINE = re.compile(rb"[^\r\n\0]*[\r\n]?\0")
_FIRST_OTHER_LINE = re.compile(rb"[\0-\x7f]*[^\r\n]*[\r\n]?")
_HINT = "name its encoding or code page, as in `encoding=1250`"


def _as_windows_does(error: UnicodeError) -> tuple[str, int]:
    """Windows reads a code page's unassigned bytes from 80 to 9F as the controls of that number."""
    if isinstance(error, UnicodeDecodeError) and error.encoding == "charmap":
        byte = error.object[error.start]
        if byte < 0xA0:
            return chr(byte), error.start + 1
    raise error


codecs.register_error("ssisexpr.windows", _as_windows_does)


def decoded_text(content: bytes, encoding: str | int, place: str) -> str:
    """A whole value in a known encoding, which is a codec or a Windows code page."""
    try:
        return content.decode(find_codec(encoding), "ssisexpr.windows")
    except UnicodeDecodeError as error:
        message = f"{place}, byte {error.start + 1}: this is not {error.encoding} text"
        raise InputError(message, code="encoding") from None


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
        self.name = "standard input" if self._is_stdin else os.fspath(path)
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
        self.codec = self.codec or self._found(_first_other_line(raw), _LIKE_ASCII)
        decoder = codecs.getincrementaldecoder(self.codec)("ssisexpr.windows")
        while raw:
            yield self._decode(decoder, raw)
            raw = self._read()
        self._decode(decoder, b"")

    def _read(self) -> bytes:
        """A block, and the rest of its last line unless that is very long."""
        with naming_os_errors("read", self.name):
            raw = self._file.read(BLOCK_BYTES) + self._file.readline(MIB)
        self._bytes_read += len(raw)
        return raw

    def _start(self, raw: bytes) -> bytes:
        """The first block without its byte-order mark. Settles the codec, if that block can."""
        saved = self._code_page and find_codec(self._code_page)
        for mark, marked in _MARKS.items():
            if raw.startswith(mark) and self.codec in (None, marked):
                if saved and not self.codec and saved != marked:
                    self._notify(
                        f"{self.name} is read as {marked}, which its first bytes name; "
                        f"`encoding={self._code_page}` reads it as SSIS would"
                    )
                self.codec = marked
                return raw[len(mark) :] or self._read()
        if self.codec is None and saved:
            self.codec = saved
            is_in_doubt = not saved.startswith("utf") and not raw.isascii()
            if is_in_doubt and _detect(_first_other_line(raw), _LIKE_ASCII) == "utf-8":
                self._notify(
                    f"{self.name} looks like UTF-8, but is read as its connection says, in code "
                    f'page {self._code_page}; `encoding="utf-8"` overrides that'
                )
        elif self.codec is None and _NUL_IN_FIRST_LINE.match(raw):
            self.codec = self._found(raw, _UTF16)
        return raw

    def _found(self, lines: bytes, candidates: tuple[str, ...]) -> str:
        codec = _detect(lines, candidates)
        if codec is None:
            raise InputError(
                f"{self.name} is not text in UTF-8, UTF-16 or Windows-1252",
                code="encoding",
                hint=f"a workbook or Parquet file needs its own ending; for text, {_HINT}",
            )
        if codec == "cp1252":
            self._notify(
                f"{self.name} is read as Windows-1252; `encoding=` names another code page"
            )
        return codec

    def _decode(self, decoder: codecs.IncrementalDecoder, raw: bytes) -> bytes:
        """`raw` in UTF-8. It is empty at the end of the file."""
        starts_whole = not decoder.getstate()[0]
        if starts_whole and self.codec in _LIKE_ASCII and raw.isascii():
            return raw
        try:
            text = decoder.decode(raw, final=not raw)
            is_unchanged = self.codec == "utf-8" and starts_whole and not decoder.getstate()[0]
            return raw if is_unchanged else text.encode()
        except UnicodeError as error:
            before = ""
            if isinstance(error, UnicodeDecodeError):
                before = error.object[: error.start].decode(str(self.codec), "replace")
            line = self._lines_read + count_lines(before.encode()) + 1
            message = f"{self.name}, line {line}: the text is not valid {self.codec}"
            raise InputError(message, code="encoding", hint=_HINT) from None

    def close(self) -> None:
        if not self._is_stdin:
            self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _first_other_line(raw: bytes) -> bytes:
    """The lines up to the first that is not ASCII. A stray byte further on is then an error, where
    it would have made all of a UTF-8 file Windows-1252."""
    # After a line end, a first name such as PAR1 is not taken for the signature of a format.
    return b"\n" + next(_FIRST_OTHER_LINE.finditer(raw))[0]


def _detect(lines: bytes, candidates: tuple[str, ...]) -> str | None:
    import chardet

    found = chardet.detect(lines, include_encodings=candidates, max_bytes=len(lines))["encoding"]
    return found and codecs.lookup(found).name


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
