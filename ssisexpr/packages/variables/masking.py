"""Keeps passwords and keys out of what is printed."""

import re
from collections.abc import Iterable, Iterator
from typing import TypeAlias

from ...errors import Span
from .references import STRING
from .secret_places import secret_places

MASK = "***"

SecretStrings: TypeAlias = dict[str, set[Span]]
"""The secret parts of an expression's strings, by what stands between each one's quotes."""

_SHORTEST = 4  # a shorter secret is hidden where it stands, but not wherever its letters occur
_LONGEST_WORD = 8  # a secret such as Data is not hidden within a name such as DataLoad
_SPACE_ESCAPES = {"\\n": " \n", "\\r": " \r", "\\t": " \t"}


class Masker:
    """Hides secrets: those told by their place, and those met elsewhere in the package.

    One that `reveals` hides nothing.
    """

    def __init__(self, *, reveals: bool = False) -> None:
        self.reveals = reveals
        self._known: set[str] = set()
        self._strings: dict[str, SecretStrings] = {}  # by the expression

    @property
    def count(self) -> int:
        """Of the secrets that it knows."""
        return len(self._known)

    def add(self, secret: str) -> None:
        bare = secret.strip(" \"'{}\\")
        if len(bare) >= _SHORTEST:
            self._known |= {bare, bare.replace("\\", "\\\\").replace('"', '\\"')}

    def learn(self, text: str) -> None:
        """Remember the secrets that `text` sets."""
        for start, end in secret_places(text):
            self.add(text[start:end])

    def learn_source(self, source: str, strings: SecretStrings) -> None:
        """Remember the secrets that an expression's strings set, and those that it joins in."""
        for start, end in _strings(source):
            self.learn(spaced(source[start:end]))
        if strings:
            self._strings.setdefault(source, {}).update(strings)

    def text(self, text: str) -> str:
        return self._hide(text, [*secret_places(text), *self._known_in(text)])

    def message(self, text: str) -> str:
        """A message, which may quote values and expressions, without the known secrets."""
        return self._hide(text, self._known_in(text)) if self._known else text

    def source(
        self, text: str, *, secret: bool = False, keep_length: bool = False, of: str | None = None
    ) -> str:
        """An expression with the secrets in its strings hidden; all of them if it is `secret`.

        `text` may instead be a hint or a message that quotes parts `of` an expression.
        """
        spans, told = [], self._strings.get(of or text, {})
        for start, end in _strings(text):
            spelling = text[start:end]
            inside = [Span(0, end - start)] if secret else self._in_string(spelling)
            inside += told.get(spelling, ())
            spans += [Span(start + first, start + last) for first, last in inside if first < last]
        return self._hide(text, spans, keep_length)

    def _in_string(self, spelling: str) -> list[Span]:
        return [*secret_places(spaced(spelling)), *self._known_in(spelling)]

    def _known_in(self, text: str) -> Iterator[Span]:
        for secret in self._known:
            at = -len(secret)
            while (at := text.find(secret, at + len(secret))) >= 0:
                end = at + len(secret)
                is_in_a_word = text[at - 1 : at].isalpha() or text[end : end + 1].isalpha()
                if not (is_in_a_word and secret.isalpha() and len(secret) <= _LONGEST_WORD):
                    yield Span(at, end)

    def _hide(self, text: str, spans: Iterable[Span], keep_length: bool = False) -> str:
        pieces, done = [], 0
        for start, end in () if self.reveals else sorted(spans):
            if keep_length:
                pieces += [text[done:start], "*" * (end - max(start, done))]
            elif start >= done:
                pieces += [text[done:start], MASK]
            done = max(done, end)
        return "".join(pieces) + text[done:]


def spaced(spelling: str) -> str:
    """A string of an expression with its line breaks and tabs as they read, and as long."""
    return re.sub(r"\\.", lambda escape: _SPACE_ESCAPES.get(escape[0], escape[0]), spelling)


def _strings(source: str) -> Iterator[Span]:
    for found in re.finditer(rf"\[[^\[\]]*+\]|({STRING})", source, re.DOTALL):
        if found[1]:
            yield Span(found.start() + 1, found.end() - found[1][1:].endswith('"'))
