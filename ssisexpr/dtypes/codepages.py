"""Windows code pages, as tables drawn from Python's codecs, and their best fits."""

from contextlib import suppress
from functools import cache
from itertools import accumulate
from pathlib import Path

UTF8 = 65001
DOUBLE_BYTE = frozenset({932, 936, 949, 950})

_OEM = (437, 720, 737, 775, 850, 852, 855, 857, 858, 860, 861, 862, 863, 865, 866, 869)
CODECS: dict[int, str] = {
    **{number: f"cp{number}" for number in (*_OEM, 874, *range(1250, 1259), *DOUBLE_BYTE)},
    **{28590 + part: f"iso8859-{part}" for part in (*range(1, 10), 13, 15)},
    37: "cp037",
    500: "cp500",
    875: "cp875",
    1026: "cp1026",
    1140: "cp1140",
    10000: "mac-roman",
    20127: "ascii",
    20866: "koi8-r",
    21866: "koi8-u",
    UTF8: "utf-8",
}
CODE_PAGES = frozenset(CODECS)


@cache
def decoding_table(code_page: int) -> dict[bytes, str]:
    """The character for each sequence of one or two bytes. Not for UTF-8."""
    sequences = [bytes([byte]) for byte in range(256)]
    if code_page in DOUBLE_BYTE:
        sequences += [bytes([lead, trail]) for lead in range(129, 255) for trail in range(64, 255)]
    table = {}
    for sequence in sequences:
        with suppress(UnicodeDecodeError):
            if len(character := sequence.decode(CODECS[code_page])) == 1:
                table[sequence] = character
    if code_page == 874 or 1250 <= code_page <= 1258:
        # Windows gives the unassigned bytes from 80 to 9F the control of the same number.
        table = {bytes([byte]): chr(byte) for byte in range(0x80, 0xA0)} | table
    return table


@cache
def encoding_table(code_page: int) -> dict[str, bytes]:
    """The bytes for each character that survives a round trip. Not for UTF-8."""
    codec = CODECS[code_page]
    return {
        character: character.encode(codec, "ignore") or sequence
        for sequence, character in decoding_table(code_page).items()
    }


@cache
def best_fit_table(code_page: int) -> dict[str, str]:
    """What Windows puts for characters that a code page lacks. Only single-byte pages have any."""
    lines = (Path(__file__).parent / "data" / "best_fit.txt").read_text("ascii").splitlines()
    groups = next((line.split()[1:] for line in lines if line.startswith(f"{code_page} ")), [])
    return {
        chr(int(lacking, 16)): chr(int(fit, 16))
        for fit, sources in (group.split("=") for group in groups)
        for lacking in sources.split(",")
    }


def best_fit(text: str, code_page: int) -> str:
    """`text` as the code page holds it: a UTF-16 unit that it lacks becomes a near one, or "?"."""
    if text.isascii():
        return text
    if code_page == UTF8:
        return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    held, fits = encoding_table(code_page), best_fit_table(code_page)
    return "".join(c if c in held else fits.get(c, "??" if c > "\uffff" else "?") for c in text)


def fitted(text: str, length: int | None, code_page: int | None) -> str:
    """What is left of `text` in `length` bytes of a code page or, with none, UTF-16 units."""
    if code_page is None:
        units = text.encode("utf-16-le", "surrogatepass")
        return units[: length and 2 * length].decode("utf-16-le", "surrogatepass")
    text = best_fit(text, code_page)
    if length is None:
        return text
    encode = str.encode if code_page == UTF8 else encoding_table(code_page).__getitem__
    ends = accumulate(len(encode(character)) for character in text[:length])
    return text[: sum(end <= length for end in ends)]
