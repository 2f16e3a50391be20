"""Text as the bytes of a Windows code page."""

from ...dtypes.codepages import CODECS, UTF8, encoding_table
from ...errors import InputError, show


def encoded_text(text: str, code_page: int | None, place: str) -> bytes:
    """With no code page it is UTF-16LE. A character that the code page lacks is an error."""
    if code_page is None:
        return text.encode("utf-16-le")
    if code_page == UTF8 or text.isascii():
        return text.encode(CODECS[code_page])
    table = encoding_table(code_page)
    present = set(text)
    if lacking := present - table.keys():
        character = min(lacking, key=text.index)
        message = f"{place} has code page {code_page}, which lacks {show(character)}"
        raise InputError(message, code="cannot-hold")
    try:
        return text.encode(CODECS[code_page])
    except UnicodeEncodeError:  # Windows has some controls that Python's codec lacks
        return b"".join(map(table.__getitem__, text))
