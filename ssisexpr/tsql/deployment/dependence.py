"""What a script's statement rests on besides its own tokens: variables and temporary tables."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from hashlib import blake2b

from ...dataclass import dataclass
from ...sqltext.tokens import Token, Tokens, word_at
from ..schema import fold
from ..syntax import statements as s

_OUTCOMES = ("SCOPE_IDENTITY", "@@IDENTITY", "IDENT_CURRENT", "@@ROWCOUNT", "ROWCOUNT_BIG")


def digest_of(*parts: object) -> str:
    return blake2b(ascii(parts).encode(), digest_size=12).hexdigest()


def spelling(tokens: Iterable[Token]) -> list[str]:
    """What stays the same whatever the layout, the comments, and the case and quoting of names."""
    return [
        f"{kind}:{text}".replace("\r\n", "\n")
        if kind in ("text", "unicode", "binary", "money")
        else text.lower()
        for kind, text, word, *_ in tokens
        if word != ";" and kind != "end"
    ]


@dataclass(frozen=True)
class Basis:
    digest: str  # of the statement, and of those that gave its variables their values
    follows: frozenset[s.Statement] = frozenset()  # the changes whose outcome it uses


class Dependence:
    """Takes one script's statements in the order of the text. It may see more ties than exist."""

    def __init__(self) -> None:
        self._held: dict[str, Basis] = {}  # by each variable and temporary table
        self._last_change: s.Statement | None = None
        self._loops: dict[s.Statement, Basis] = {}  # the outermost WHILE around each statement
        self._guards: defaultdict[s.Statement, list[Basis]] = defaultdict(list)  # each IF

    def end_batch(self) -> None:
        self._held = {name: basis for name, basis in self._held.items() if name[0] != "@"}

    def add(
        self, statement: s.Statement, tokens: Tokens, own: Tokens, database: str, changes: bool
    ) -> Basis:
        """`own` leaves out the statements within it. `changes`: it may write to a lasting table."""
        node, guards = statement.action, self._guards.pop(statement, [])
        inner = list(s.all_statements(s.inner_statements(node)))
        used, written = tokens if inner else own, _session_names(own)
        if (word_at(own, 0), word_at(own, 2)) == ("SET", "=") and not guards:
            used, written = own[3:], written[:1]
        around = [self._loops.pop(statement)] if statement in self._loops else []
        if not changes:  # an edited IF around a change only decides whether that is new
            around += guards
        basis = self._basis([fold(database), spelling(tokens)], used, around)
        digest = basis.digest
        if isinstance(node, s.While):
            for each in inner:
                self._loops.setdefault(each, Basis(digest))
        elif isinstance(node, s.If):
            condition = self._basis(spelling(own), own, [])
            for each in inner:
                self._guards[each].append(condition)
        elif changes:
            self._last_change = statement
            if word_at(own, 2) == "=" or any(token.word in ("OUTPUT", "OUT") for token in own):
                self._held |= dict.fromkeys(written, Basis(digest, basis.follows | {statement}))
        elif not isinstance(node, s.Print):
            self._held |= dict.fromkeys(written, basis)
        return basis

    def _basis(self, spelt: object, used: Tokens, around: list[Basis]) -> Basis:
        held = [self._held[name] for name in _session_names(used) if name in self._held] + around
        follows = {change for each in held for change in each.follows}
        if self._last_change and any(token.word in _OUTCOMES for token in used):
            follows.add(self._last_change)
        return Basis(digest_of(spelt, *(each.digest for each in held)), frozenset(follows))


def _session_names(tokens: Tokens) -> list[str]:
    """All cursors count as one."""
    found = [token.text for token in tokens if token.is_name and token.text[:1] in ("@", "#")]
    found += ["cursor" for token in tokens if token.word in ("CURSOR", "FETCH")]
    return list(dict.fromkeys(fold(name) for name in found if not name.startswith("@@")))
