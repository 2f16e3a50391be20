"""Which texts are equal, and their order, under the Latin1 collations.

The order of ASCII and Latin-1 is as SQL Server's users have listed it. Beyond those, symbols and
letters go by code point once case and accents are set aside, which is inferred.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import cache, cached_property

from ...dataclass import dataclass
from ...dtypes.codepages import encoding_table
from ...errors import show
from ..physical import from_units, utf16
from ..problems import unsupported
from .routines import routine

_NAME = re.compile(
    r"(?P<legacy>SQL_)?Latin1_General_(?:(?P<recent>100_)|(?(legacy)CP1_))"
    r"(?:(?P<binary>BIN2?)|C(?P<case>[IS])_A(?P<accents>[IS]))",
    re.IGNORECASE,
)
_SPELLED_OUT = {"ß": "ss", "æ": "ae", "œ": "oe", "þ": "th", "ĳ": "ij", "ﬁ": "fi", "ﬂ": "fl"}
_SAME_AS = {"ς": "σ", "¹": "1", "²": "2", "³": "3"}
_WEIGHTLESS = frozenset("\0\u0640\u200b\u200c\u200d\u200e\u200f\ufeff\ufffd")
_WINDOWS_SYMBOLS = (
    '\xa0\t\n\v\f\r!"#$%&()*,./:;?@[\\]^_`{|}~¡¦¨¯´¸¿˜‘’‚“”„‹›+<=>±«»×÷¢£¤¥§©¬®°µ¶·†‡•…‰€'
)
_WINDOWS_JOINERS = "'-\xad–—"  # which, with the controls, only break ties
_WINDOWS_ACCENTS = "\u0301\u0300\u0307\u0302\u0308\u030c\u0306\u0304\u0303\u030a\u0328\u0327"
_LEGACY_ACCENTS = "\u0300\u0301\u0302\u0303\u0308\u030a\u0327"
_STROKE = "\u0338"
_WITH_STROKE = {"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "ð": "d"}
_LEGACY_FORMS = {"ø": "o", "æ": "a", "ß": "ss"}
_CLUSTER = re.compile(".[\u0300-\u036f]*", re.DOTALL)
_LEVEL = "\x01"  # comes between the levels of a key, and before any weight


class _Table(dict[int, str]):
    """A table for `str.translate` that is filled as it is used."""

    def __init__(self, of: Callable[[str], str]) -> None:
        self._of = of

    def __missing__(self, code: int) -> str:
        found = self[code] = self._of(chr(code))
        return found


def lower(character: str) -> str:
    return small if len(small := character.lower()) == 1 else character


@dataclass(frozen=True)
class Rules:
    """A collation, as it applies to Unicode text or to varchar."""

    is_unicode: bool
    binary: str  # BIN, BIN2 or nothing
    minds_case: bool
    minds_accents: bool
    is_legacy: bool  # SQL Server's own order, which the SQL_ collations keep for varchar
    weighs_surrogates: bool

    def fold(self, text: str) -> str:
        """What equal texts have in common. Trailing spaces are kept."""
        if self.binary:
            return text
        folded = text.translate(self._folding)
        return folded if self.is_legacy else unicodedata.normalize("NFC", folded)

    def fold_each(self, text: str) -> str:
        """Like `fold`, but every character keeps its place."""
        return text.translate(self._folding_each)

    @cached_property
    def _folding(self) -> _Table:
        return _Table(self._folded)

    @cached_property
    def _folding_each(self) -> _Table:
        return _Table(lambda c: folded if len(folded := self.fold(c)) == 1 else lower(c))

    def _folded(self, character: str) -> str:
        if self.is_legacy:
            if character > "\xff":
                return character
        elif character in _WEIGHTLESS or (character > "\uffff" and not self.weighs_surrogates):
            return ""
        elif unicodedata.decomposition(character).startswith(("<wide>", "<narrow>")):
            character = unicodedata.normalize("NFKC", character)[0]
        if not self.minds_case:
            character = lower(character)
        if not self.is_legacy:
            if "ァ" <= character <= "ヶ":
                character = chr(ord(character) - 0x60)
            if spelled := _SPELLED_OUT.get(lower(character)):
                return spelled if character.islower() else spelled.upper()
            character = character if self.minds_case else _SAME_AS.get(character, character)
        if self.minds_accents:
            return character
        base = self._parts(character)[0]
        return base.upper() if self.minds_case and character.isupper() else base

    def _parts(self, character: str) -> tuple[str, str]:
        """A character's small base letter, and its accents."""
        small = lower(character)
        if self.is_legacy and character > "\xff":
            return character, ""
        if base := (_LEGACY_FORMS if self.is_legacy else _WITH_STROKE).get(small):
            return base, _STROKE
        parts = unicodedata.normalize("NFD", small)
        marks = "".join(filter(unicodedata.combining, parts))
        if len(marks) < len(parts) - 1:  # a Hangul syllable
            return small, ""
        return lower(parts[0]) if len(marks) < len(parts) else "", marks

    def order_key(self, text: str) -> str:
        """Text whose code points are in the collation's order.

        For ASCII letters, digits and spaces, and no regard to case, it is the small letters and
        one space. That is what SQL computes without calling this.
        """
        text = text.rstrip(" ")
        if self.binary:
            return self._binary_key(text) + " "
        folded = self.fold(text).rstrip(" ")
        key = folded.translate(self._first_level) + " "
        accents = folded.translate(self._second_level).rstrip("0")
        capitals = "01" if not self.is_legacy else "10"
        case = "".join(capitals[c.isupper()] for c in folded) if self.minds_case else ""
        joiners = "".join(
            chr(0xD000 - min(at, 0xC000)) + c for at, c in enumerate(folded) if self._joins(c)
        )
        return _LEVEL.join((key, accents, case, joiners)).rstrip(_LEVEL)

    def _binary_key(self, text: str) -> str:
        if not self.is_unicode:
            return b"".join(map(encoding_table(1252).__getitem__, text)).decode("latin-1")
        if self.binary == "BIN" and max(text, default="") > "\xff":
            raise unsupported("the order of text beyond Latin-1 under a _BIN collation")
        return "".join(chr(ord(c) | 0x100000) if c >= "\ue000" else c for c in text)

    def _joins(self, c: str) -> bool:
        is_control = (c < " " or "\x7f" <= c < "\xa0") and c not in _WINDOWS_SYMBOLS
        return not self.is_legacy and (c in _WINDOWS_JOINERS or is_control)

    @cached_property
    def _first_level(self) -> _Table:
        return _Table(self._weight)

    @cached_property
    def _second_level(self) -> _Table:
        order = _LEGACY_ACCENTS if self.is_legacy else _WINDOWS_ACCENTS

        def accent(character: str) -> str:
            marks = self._parts(character)[1]
            weight = sum(order.find(mark) + 1 or 16 + ord(mark) % 128 for mark in marks)
            return "" if self._joins(character) else chr(ord("0") + weight)

        return _Table(accent)

    def _weight(self, character: str) -> str:
        if self._joins(character):
            return ""
        base = self._parts(character)[0]
        if self.is_legacy:
            byte = encoding_table(1252)[character][0]
            if byte < 0x20:
                return "\x02" + chr(byte + 2)
            is_word = character.isalnum() and (byte < 0x80 or byte >= 0xC0)
            return base if is_word or character == " " else "!" + chr(byte)
        if character in _WINDOWS_SYMBOLS:
            return "!" + chr(_WINDOWS_SYMBOLS.index(character) + 2)
        is_word = base.isalnum() or base in (" ", "") or base > "\uffff"
        return base if is_word else '"' + base

    def matches(self, text: str, wanted: str, start: int = 0) -> Iterator[tuple[int, int]]:
        """Where `text` has whole characters that equal `wanted`, from left to right."""
        needle = self.fold(wanted)
        if not needle:
            shown = show(from_units(wanted))
            raise unsupported(f"searching for {shown}, which has no weight in the collation,")
        pieces, starts, ends, length = [], {}, {}, 0
        clusters = _CLUSTER if not self.binary else re.compile(".", re.DOTALL)
        for cluster in clusters.finditer(text, start):
            if piece := self.fold(cluster[0]):
                starts[length] = cluster.start()
                length += len(piece)
                ends[length] = cluster.end()
                pieces.append(piece)
        folded, at = "".join(pieces), 0
        while (at := folded.find(needle, at)) >= 0:
            if at in starts and at + len(needle) in ends:
                yield starts[at], ends[at + len(needle)]
                at += len(needle)
            else:
                at += 1


def is_known(collation: str) -> bool:
    return bool(_NAME.fullmatch(collation))


@cache
def rules(collation: str, is_unicode: bool) -> Rules:
    found = _NAME.fullmatch(collation.upper())
    if not found:
        raise unsupported(f"comparing text under the collation {show(collation)}")
    return Rules(
        is_unicode,
        found["binary"] or "",
        found["case"] != "I",
        found["accents"] != "I",
        bool(found["legacy"]) and not is_unicode,
        bool(found["recent"]),
    )


@routine("VARCHAR VARCHAR BOOLEAN -> VARCHAR")
def equality_key(text: str, collation: str, is_unicode: bool) -> str:
    return rules(collation, is_unicode).fold(text).rstrip(" ")


@routine("VARCHAR VARCHAR BOOLEAN -> VARCHAR")
def order_key(text: str, collation: str, is_unicode: bool) -> str:
    return rules(collation, is_unicode).order_key(text)


@routine("VARCHAR VARCHAR BIGINT VARCHAR BOOLEAN -> BIGINT")
def find_text(text: str, wanted: str, start: int, collation: str, is_unicode: bool) -> int:
    if not wanted:
        return 0
    matches = rules(collation, is_unicode).matches(text, wanted, max(start, 1) - 1)
    return next(matches, (-1, 0))[0] + 1


@routine("VARCHAR VARCHAR VARCHAR VARCHAR BOOLEAN -> VARCHAR")
def replace_text(text: str, old: str, new: str, collation: str, is_unicode: bool) -> str:
    pieces, at = [], 0
    for start, end in rules(collation, is_unicode).matches(text, old) if old else ():
        pieces += [text[at:start], new]
        at = end
    return "".join(pieces) + text[at:]


@routine("VARCHAR BOOLEAN -> BLOB")
def text_bytes(text: str, is_unicode: bool) -> bytes:
    return utf16(text) if is_unicode else b"".join(map(encoding_table(1252).__getitem__, text))
