"""Bytes to text. This is the one place that names a codec for them, and that calls chardet."""

import codecs
import re

from ..errors import InputError, RefusalError, UsageError
from ..options import Option
from .codepages import CODECS

LIKE_ASCII = ("utf-8", "cp1252")

_CODE_PAGES = CODECS | {1200: "utf-16-le", 1201: "utf-16-be"}
_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",  # which starts as UTF-16's does
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_NUL_IN_FIRST_LINE = re.compile(rb"[^\r\n\0]*[\r\n]?\0")
_CONTROLS = bytes(range(32))
_AS_WINDOWS_DOES = "ssisexpr.windows"


def _unassigned_as_control(error: UnicodeError) -> tuple[str, int]:
    """Windows reads a code page's unassigned bytes from 80 to 9F as the controls of that number."""
    if isinstance(error, UnicodeDecodeError) and error.encoding == "charmap":
        byte = error.object[error.start]
        if byte < 0xA0:
            return chr(byte), error.start + 1
    raise error


codecs.register_error(_AS_WINDOWS_DOES, _unassigned_as_control)


def find_codec(encoding: str | int) -> str:
    """Python's name for an encoding or a Windows code page."""
    name = str(encoding)
    codec = _CODE_PAGES.get(int(name), name) if name.isdecimal() else name
    try:
        "".encode(codec)  # refuses codecs that are not for text, such as base64
    except (LookupError, ValueError):
        hint = "give a name such as utf-8 or utf-16, or a code page such as 1250"
        raise UsageError(f"{name} is not an encoding", code="unknown-encoding", hint=hint) from None
    return codecs.lookup(codec).name


def byte_order_mark(raw: bytes) -> tuple[bytes, str | None]:
    """The mark that `raw` starts with and its codec, or no bytes and None."""
    return next((pair for pair in _MARKS.items() if raw.startswith(pair[0])), (b"", None))


def may_be_utf16(start: bytes) -> bool:
    """For the start of a text with no byte-order mark."""
    return bool(_NUL_IN_FIRST_LINE.match(start))


def detected_codec(lines: bytes, *, wide: bool = False) -> str | None:
    """UTF-8 or Windows-1252, or with `wide` also UTF-16. None stands for bytes that are no text.

    But for UTF-16, the first line that is not ASCII decides. A stray byte further on is then an
    error, and does not make all of a UTF-8 file Windows-1252.
    """
    if not wide and lines.isascii():
        return "utf-8"
    import chardet

    if not wide:
        line = next(line for line in lines.splitlines() if not line.isascii())
        # chardet would take controls, or a first name such as PAR1, for signs of a binary format.
        lines = b"\n" + line.translate(None, _CONTROLS) + b"\n"
    candidates = (*LIKE_ASCII, "utf-16-le", "utf-16-be") if wide else LIKE_ASCII
    found = chardet.detect(lines, include_encodings=candidates, max_bytes=len(lines))["encoding"]
    return found and codecs.lookup(found).name


def new_decoder(codec: str) -> codecs.IncrementalDecoder:
    return codecs.getincrementaldecoder(codec)(_AS_WINDOWS_DOES)


def not_text(place: str) -> InputError:
    return RefusalError(
        f"{place} is not text in UTF-8, UTF-16 or Windows-1252",
        code="encoding",
        hint="a workbook or Parquet file needs the right file extension; "
        f"for text, {encoding_hint()}",
    )


def decoded_text(content: bytes, encoding: str | int | None, place: str) -> str:
    """All of `content`. With no `encoding`, its byte-order mark or else chardet names one."""
    if encoding is None:
        mark, encoding = byte_order_mark(content)
        content = content.removeprefix(mark)
        encoding = encoding or detected_codec(content, wide=may_be_utf16(content))
    if encoding is None:
        raise not_text(place)
    try:
        return content.decode(find_codec(encoding), _AS_WINDOWS_DOES)
    except UnicodeDecodeError as error:
        message = f"{place}, byte {error.start + 1}: this is not {error.encoding} text"
        raise RefusalError(message, code="encoding") from None


def encoding_hint() -> str:
    return f"name its encoding or code page, as in {Option('encoding', 1250)}"
