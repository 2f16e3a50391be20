"""Keeps passwords and keys out of what is printed."""

import re
from collections.abc import Iterator

from .references import STRING

MASK = "***"

_WORDS = (
    r"pass(?:word|wd|phrase|code)|pwd|pswd|secret|token|credential|senha|kennwort|contrase[nñ]a"
    r"|(?:api|access|account|private|shared|subscription|encryption|auth|sas|storage|license)"
    r"[ _-]?key|sharedaccesssignature"
)
_SECRET_NAME = re.compile(
    rf"(?i:{_WORDS})|(?:(?<![A-Za-z])[Pp]|(?<=[a-z])P)(?:ass|ASS|w|W)(?![a-z])"
)
_LIKE_A_KEY = re.compile(r"[\w+/=-]{16,}|(?=\S*\d)(?=\S*[A-Za-z])\S{8,}")
_VALUE = r"""\\"[^"]++" | "[^"\r\n]++" | '[^'\r\n]++' | \{[^}\r\n]++\}"""
_SECRETS_IN_TEXT = [
    re.compile(pattern, re.IGNORECASE | re.VERBOSE)
    for pattern in (
        # connection strings, URLs' queries, SQL and JSON
        rf"""(?:{_WORDS}|[?&](?:sig|key|code))(?:\\?["'])?[ \t]*+[=:]
            [ \t]*+(?:N(?='))?({_VALUE}|[^;\r\n]++)""",
        r"://[^/:@\s]*+:([^/\s]{1,256})@",
        r"\b(?:Bearer|Authorization:[ ]*Basic)[ ]++([\w.~+/=-]{8,}+)",
        # command lines
        rf"(?<!\S)(?:(?-i:[-/]P)|-pw|--?password|identified[ ]by)[ ]++({_VALUE}|\S++)",
    )
]
_SHORTEST = 4  # a shorter secret is hidden where it stands, but not wherever its letters occur


def is_secret_name(name: str, value: str = "") -> bool:
    """Whether a variable or property of this name holds a secret. A DateKey does not."""
    name = name.rpartition("::")[2]
    is_key = name.lower().endswith("key") and _LIKE_A_KEY.fullmatch(value)
    return bool(is_key or _SECRET_NAME.search(name))


class Masker:
    """Hides secrets: those told by their setting, and those met elsewhere in the package."""

    def __init__(self) -> None:
        self._known: set[str] = set()

    def add(self, secret: str) -> None:
        bare = secret.strip(" \"'{}\\")
        if len(bare) >= _SHORTEST:
            self._known |= {bare, bare.replace("\\", "\\\\").replace('"', '\\"')}

    def learn(self, text: str) -> None:
        """Remember the secrets that `text` sets."""
        for start, end in _set_in(text):
            self.add(text[start:end])

    def learn_source(self, source: str, *, secret: bool) -> None:
        for start, end in _literals(source):
            (self.add if secret else self.learn)(source[start:end])

    def text(self, text: str) -> str:
        return _hide(text, self._spans(text), keep_length=False)

    def message(self, text: str) -> str:
        """A message, which may quote values and expressions, without the known secrets."""
        return _hide(text, list(self._known_in(text)), keep_length=False)

    def source(self, source: str, *, secret: bool = False, keep_length: bool = False) -> str:
        """An expression with the secrets in its strings hidden; all of them if it is `secret`."""
        spans = []
        for start, end in _literals(source):
            inside = [(0, end - start)] if secret else self._spans(source[start:end])
            spans += [(start + first, start + last) for first, last in inside if first < last]
        return _hide(source, spans, keep_length)

    def _spans(self, text: str) -> list[tuple[int, int]]:
        return [*_set_in(text), *self._known_in(text)]

    def _known_in(self, text: str) -> Iterator[tuple[int, int]]:
        for secret in self._known:
            at = -len(secret)
            while (at := text.find(secret, at + len(secret))) >= 0:
                yield at, at + len(secret)


def _set_in(text: str) -> Iterator[tuple[int, int]]:
    for pattern in _SECRETS_IN_TEXT:
        for found in pattern.finditer(text):
            if found[1].strip(" \"'\\?"):  # else the secret is joined on, or is a parameter
                yield found.span(1)


def _literals(source: str) -> Iterator[tuple[int, int]]:
    for found in re.finditer(rf"\[[^\[\]]*+\]|({STRING})", source, re.DOTALL):
        if found[1]:
            yield found.start() + 1, found.end() - found[1][1:].endswith('"')


def _hide(text: str, spans: list[tuple[int, int]], keep_length: bool) -> str:
    pieces, done = [], 0
    for start, end in sorted(spans):
        if keep_length:
            pieces += [text[done:start], "*" * (end - max(start, done))]
        elif start >= done:
            pieces += [text[done:start], MASK]
        done = max(done, end)
    return "".join(pieces) + text[done:]
