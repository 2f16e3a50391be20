"""An XML document in the encoding that it declares. Expat itself reads only a few."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import IO, Any

from ...dtypes.charsets import byte_order_mark, find_codec, new_decoder
from ...errors import RefusalError, UsageError, show
from ...limits import MIB
from ..oserrors import naming_os_errors

_DECLARATION = re.compile(r"""\ufeff?<\?xml\s[^>]*?\bencoding\s*=\s*["']([^"'>]*)""")
# How a document starts, where its declaration cannot be read as ASCII
_STARTS = {
    b"\0\0\xfe\xff": "utf-32-be",
    b"\0\0\0<": "utf-32-be",
    b"<\0\0\0": "utf-32-le",
    b"\xfe\xff": "utf-16-be",
    b"\0<": "utf-16-be",
    b"<\0": "utf-16-le",
}
_EBCDIC_START = "<?xm".encode("cp037")
# Windows reads these as its own code pages, which have more characters than the standards.
_AS_ON_WINDOWS = {"shift_jis": "cp932", "gb2312": "gbk", "big5": "cp950", "euc_kr": "cp949"}
_ALIASES = {
    "cswindows31j": "cp932",
    "windows-31j": "cp932",
    "x-sjis": "cp932",
    "x-euc-jp": "euc_jp",
    "x-gbk": "gbk",
    "iso-8859-8-i": "iso8859-8",
}


def xml_blocks(file: IO[Any], name: str) -> Iterator[bytes | str]:
    """Pieces to give to expat, of which only the last is empty. Text needs no decoding."""

    def read() -> Any:
        with naming_os_errors("read", name):
            return file.read(MIB)

    block = read()
    codec = _codec(block, name) if isinstance(block, bytes) else None
    decoder = codec and new_decoder(codec)
    try:
        while block:
            if piece := decoder.decode(block) if decoder else block:
                yield piece
            block = read()
        if decoder and (rest := decoder.decode(b"", True)):
            yield rest
    except UnicodeError:
        message = f"{name} is not text in {codec}, the encoding that it declares"
        raise RefusalError(message, code="encoding") from None
    yield ""


def _codec(start: bytes, name: str) -> str | None:
    """None for UTF-8, which expat reads without help."""
    marked = byte_order_mark(start)[1]
    wide = marked or next(
        (codec for sign, codec in _STARTS.items() if start.startswith(sign)), None
    )
    if wide and wide != "utf-8":
        return wide
    head = start[:1024].decode("cp037" if start.startswith(_EBCDIC_START) else "utf-8", "replace")
    if not (found := _DECLARATION.match(head)):
        return None
    declared = found[1].lower()
    try:
        codec = find_codec(_ALIASES.get(declared) or re.sub(r"^windows-(?=\d+$)", "cp", declared))
    except UsageError:
        message = f"{name} declares the encoding {show(found[1])}, which is not known"
        raise RefusalError(message, code="encoding", hint="save it as UTF-8") from None
    if codec.startswith(("utf-16", "utf-32")):
        return None  # it cannot be, and expat reports that as SSIS does
    if marked and codec != marked:
        message = (
            f"{name} declares the encoding {found[1]}, but starts with UTF-8's byte-order mark"
        )
        raise RefusalError(message, code="encoding", hint="correct its declaration")
    return None if declared == "utf-8" else _AS_ON_WINDOWS.get(codec, codec)
