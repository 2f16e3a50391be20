"""The patterns of LIKE and PATINDEX."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from itertools import dropwhile

from ...dataclass import dataclass
from ...errors import SqlError
from .collation import Rules, rules
from .routines import routine

Test = Callable[[str], bool]  # of one folded character
Run = tuple[Test, ...]
LATIN_TEXT = r"[\x00-\x7f\xa0-\xff]*"  # what Latin-1 and Windows-1252 have in common
_ASCII = "".join(map(chr, range(0x80)))
_LATIN = _ASCII + "".join(map(chr, range(0xA0, 0x100)))


@dataclass(frozen=True)
class Pattern:
    runs: tuple[Run, ...]  # what stands between the % signs
    rules: Rules
    is_plain: bool  # it has no _ and no set, so ß may match ss

    def position(self, text: str) -> int:
        """Where the first run that is not empty matches, from 1, or 0 if the whole does not."""
        text = self.rules.fold(text) if self.is_plain else self.rules.fold_each(text)
        # Trailing spaces of a varchar may be left unmatched.
        shortest = len(text) if self.rules.is_unicode else len(text.rstrip(" "))
        ends = range(shortest, len(text) + 1)
        first, *rest = self.runs
        if not _fits(first, text, 0):
            return 0
        if not rest:
            return int(len(first) in ends)
        at, found = len(first), int(bool(first))
        for run in rest[:-1]:
            start = next((i for i in range(at, len(text) + 1) if _fits(run, text, i)), None)
            if start is None:
                return 0
            at, found = start + len(run), found or (start + 1 if run else 0)
        for end in ends:
            if (start := end - len(rest[-1])) >= at and _fits(rest[-1], text, start):
                return found or (start + 1 if rest[-1] else 1)
        return 0

    def ascii_regex(self) -> str:
        """A regular expression for DuckDB that matches the same ASCII texts."""
        return self._regex(self.runs, _ASCII)

    def latin_regex(self) -> str:
        """One whose leftmost match in a text of LATIN_TEXT starts at the pattern's position.

        It matches up to the text's end. The pattern must keep places, and must not be all %.
        """
        runs = tuple(dropwhile(lambda run: not run, self.runs))
        return self._regex(runs, _LATIN, "^" if self.runs[0] else "") + "$"

    def _regex(self, runs: tuple[Run, ...], alphabet: str, start: str = "") -> str:
        classes = ("".join(self._class(test, alphabet) for test in run) for run in runs)
        return f"(?s){start}{'.*'.join(classes)}{'' if self.rules.is_unicode else ' *'}"

    def _class(self, test: Test, alphabet: str) -> str:
        codes = [ord(c) for c in alphabet if test(self.rules.fold_each(c))]
        if len(codes) == len(alphabet):
            return "."
        return "[" + "".join(f"\\x{code:02x}" for code in codes or [0x80]) + "]"


def _fits(run: Run, text: str, at: int) -> bool:
    part = text[at : at + len(run)]
    return len(part) == len(run) and all(test(c) for test, c in zip(run, part, strict=True))


@lru_cache(maxsize=256)
def read_pattern(text: str, escape: str, by: Rules, keeps_places: bool = False) -> Pattern:
    if len(escape) > 1:
        raise SqlError(506, "The escape character of a LIKE must be one character.")
    is_plain = not keeps_places and "_" not in text and "[" not in text
    fold = by.fold if is_plain else by.fold_each
    runs: list[list[Test]] = [[]]
    characters = iter(text)
    for character in characters:
        if character == escape:
            character = next(characters, "")
            runs[-1] += [c.__eq__ for c in fold(character)] if character else [_never]
        elif character == "%":
            runs.append([])
        elif character == "_":
            runs[-1].append(bool)
        elif character == "[":
            members = []
            while (member := next(characters, "")) not in ("]", ""):
                members.append(
                    (next(characters, ""), True) if member == escape else (member, False)
                )
            runs[-1].append(_set(members, by) if member else _never)
        else:
            runs[-1] += [c.__eq__ for c in fold(character)]
    return Pattern(tuple(map(tuple, runs)), by, is_plain)


def _never(character: str) -> bool:
    return False


def _set(members: list[tuple[str, bool]], by: Rules) -> Test:
    """The test for what stands between brackets. Each member says whether it was escaped."""
    is_negated = members[:1] == [("^", False)]
    ranges, at = [], int(is_negated)
    while at < len(members):
        is_range = members[at + 1 : at + 2] == [("-", False)] and at + 2 < len(members)
        low, high = members[at][0], members[at + 2 * is_range][0]
        ranges.append((by.order_key(low), by.order_key(high)))
        at += 3 if is_range else 1

    @lru_cache(maxsize=256)
    def test(character: str) -> bool:
        key = by.order_key(character)
        return is_negated != any(low <= key <= high for low, high in ranges)

    return test


@routine("VARCHAR VARCHAR VARCHAR VARCHAR BOOLEAN -> BOOLEAN")
def is_like(text: str, pattern: str, escape: str, collation: str, is_unicode: bool) -> bool:
    return read_pattern(pattern, escape, rules(collation, is_unicode)).position(text) > 0


@routine("VARCHAR VARCHAR VARCHAR BOOLEAN -> BIGINT")
def find_pattern(text: str, pattern: str, collation: str, is_unicode: bool) -> int:
    return read_pattern(pattern, "", rules(collation, is_unicode), True).position(text)
