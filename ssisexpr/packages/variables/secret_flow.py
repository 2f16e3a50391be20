"""Finds the variables and strings of a package that are secret because of where they go.

Nothing is evaluated. Each expression is sketched as the text that it would give, so that an arm
which is not chosen, or a variable with no value yet, is found too.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate

from ...dtypes import Variable
from ...dtypes.types import T
from ...errors import Span
from ...syntax import Syntax, read
from ...syntax.nodes import bottom_up
from ..dtsx.model import DeclaredVariable, ExpressionKind, ExpressionLocation, SavedPackage, Task
from .masking import SecretStrings, spaced
from .references import variables_in
from .scopes import Scopes, assignment_in
from .secret_places import is_secret_name, may_set_a_secret, secret_places

_KEEP_THEIR_TEXT = {"TRIM", "LTRIM", "RTRIM", "UPPER", "LOWER", "REPLACE"}
_UNKNOWN = "x"  # in a sketch, what is not known
_LONGEST_SKETCH = 8000  # of one part; a longer one keeps its two ends
_DEEPEST_SKETCH = 20  # variables computed from variables


class SecretFlow:
    """`variables` and `locations` are wholly secret. Elsewhere, only some `strings` are."""

    def __init__(
        self, package: SavedPackage, scopes: Scopes, given: Mapping[DeclaredVariable, Variable]
    ) -> None:
        self.variables: set[DeclaredVariable] = set()
        self.locations: set[ExpressionLocation] = set()
        self.strings: defaultdict[ExpressionLocation, SecretStrings] = defaultdict(dict)
        self._scopes, self._given = scopes, given
        self._setters: defaultdict[DeclaredVariable, list[ExpressionLocation]] = defaultdict(list)
        self._sketches: dict[DeclaredVariable, str] = {}
        self._trees: dict[ExpressionLocation, Syntax | None] = {}
        self._secret_parts: list[tuple[ExpressionLocation, Syntax]] = []
        targets = {location: scopes.target_of(location) for location in package.locations}
        for location, target in targets.items():
            if target:
                self._setters[target].append(location)
        for location, target in targets.items():
            if _is_secret_place(location, target):
                self._add_location(location)
            elif any(map(may_set_a_secret, self._texts_in(location))):
                self._find_places(location)
        self._follow_back()

    def _find(self, name: str, location: ExpressionLocation) -> list[DeclaredVariable]:
        return self._scopes.find(name, location.task)

    def _tree(self, location: ExpressionLocation) -> Syntax | None:
        if location not in self._trees:
            self._trees[location] = read(assignment_in(location)[1])[0]
        return self._trees[location]

    def _texts_in(self, location: ExpressionLocation) -> Iterator[str]:
        yield re.sub(r'"\s*\+\s*"', "", location.text)
        for name in variables_in(assignment_in(location)[1]):
            yield from (self._sketch_of(variable, 0) for variable in self._find(name, location))

    def _sketch_of(self, variable: DeclaredVariable, depth: int) -> str:
        if variable not in self._sketches:
            given = self._given.get(variable)
            self._sketches[variable] = _clipped(str(given.value) if given else variable.saved)
            setters = self._setters.get(variable, []) if depth < _DEEPEST_SKETCH else []
            computed = [
                self._sketch(location, tree, depth + 1)[tree]
                for location in setters
                if (tree := self._tree(location))
            ]
            self._sketches[variable] = _most_telling([*computed, self._sketches[variable]])
        return self._sketches[variable]

    def _sketch(self, location: ExpressionLocation, root: Syntax, depth: int) -> dict[Syntax, str]:
        texts: dict[Syntax, str] = {}
        for node in bottom_up(root):
            if _is_string(node):
                texts[node] = spaced(node.text[1:-1])
            elif node.kind == "variable":
                found = [self._sketch_of(each, depth) for each in self._find(node.value, location)]
                texts[node] = _most_telling(found)
            elif arms := _arms(node):
                texts[node] = _most_telling([texts[arm] for arm in arms])
            elif parts := _joined_parts(node):
                texts[node] = _clipped("".join(texts[part] for part in parts))
            else:
                texts[node] = _UNKNOWN
        return texts

    def _find_places(self, location: ExpressionLocation) -> None:
        if (root := self._tree(location)) is None:
            return
        texts = self._sketch(location, root, 0)
        joined = {part for node in texts for part in _joined_parts(node)}
        for node in texts:
            if node not in joined and len(pieces := _pieces(node)) > 1:
                self._find_among(location, pieces, [texts[piece] for piece in pieces])
            if node.kind == "call" and node.value == "REPLACE" and len(node.args) == 3:
                template, blank, filling = node.args
                places = (texts[template][slice(*at)] for at in secret_places(texts[template]))
                if _is_string(blank) and texts[blank] and any(texts[blank] in at for at in places):
                    self._secret_parts.append((location, filling))

    def _find_among(
        self, location: ExpressionLocation, pieces: list[Syntax], texts: list[str]
    ) -> None:
        starts = list(accumulate(map(len, texts), initial=0))
        for place in secret_places("".join(texts)):
            at = bisect_right(starts, place.start) - 1
            while starts[at] < place.end and at < len(pieces):
                start, end = place.start - starts[at], place.end - starts[at]
                if _is_string(pieces[at]):
                    part = Span(max(start, 0), min(end, len(texts[at])))
                    if any(map(str.isalnum, texts[at][slice(*part)])):  # not just a quote or colon
                        self._add_string(location, pieces[at], part)
                elif start <= 0 or end > len(texts[at]):  # or else it sets that secret by itself
                    self._secret_parts.append((location, pieces[at]))
                at += 1

    def _add_string(self, location: ExpressionLocation, string: Syntax, part: Span) -> None:
        self.strings[location].setdefault(string.text[1:-1], set()).add(part)

    def _add_location(self, location: ExpressionLocation) -> None:
        if location not in self.locations:
            self.locations.add(location)
            if tree := self._tree(location):
                self._secret_parts.append((location, tree))

    def _follow_back(self) -> None:
        """All that gives a secret part its value is secret. A condition only chooses it."""
        done: set[Syntax] = set()
        while self._secret_parts:
            location, node = self._secret_parts.pop()
            if node in done:
                continue
            done.add(node)
            if _is_string(node):
                self._add_string(location, node, Span(0, len(node.text) - 2))
            for variable in self._find(node.value, location) if node.kind == "variable" else ():
                if variable not in self.variables and not variable.name.startswith("System::"):
                    self.variables.add(variable)
                    for setter in self._setters.get(variable, ()):
                        self._add_location(setter)
            parts = node.args[-1:] if node.kind == "cast" else _arms(node) or node.args
            self._secret_parts += [(location, part) for part in parts]


def _is_secret_place(location: ExpressionLocation, target: DeclaredVariable | None) -> bool:
    """A secret's name tells its place. So do a program's arguments, which have no names."""
    if target:
        is_text = target.type is not None and target.type.id is T.WSTR
        return target.sensitive or (is_text and is_secret_name(target.name, target.saved))
    if location.use is not ExpressionKind.PROPERTY:
        return False
    is_arguments = isinstance(location.owner, Task) and location.setting.lower() == "arguments"
    return is_arguments or is_secret_name(location.names[-1].rpartition("].")[2])


def _is_string(node: Syntax) -> bool:
    return node.kind == "literal" and isinstance(node.value[0], str)


def _arms(node: Syntax) -> Sequence[Syntax]:
    """The parts of which one is the node's value."""
    if node.kind == "conditional":
        return [*node.args[1:-1:2], node.args[-1]]
    return node.args if node.kind == "call" and node.value == "REPLACENULL" else ()


def _joined_parts(node: Syntax) -> Sequence[Syntax]:
    """The parts whose texts, one after another, are about the node's text."""
    if node.kind in ("group", "cast"):
        return node.args[-1:]
    if node.kind == "call":
        return node.args[:1] if node.value in _KEEP_THEIR_TEXT else ()
    is_sum = node.kind == "chain" and all(operator.text == "+" for operator in node.value)
    return node.args if is_sum else ()


def _pieces(root: Syntax) -> list[Syntax]:
    pieces, pending = [], [root]
    while pending:
        if parts := _joined_parts(node := pending.pop()):
            pending += reversed(parts)
        else:
            pieces.append(node)
    return pieces


def _most_telling(texts: list[str]) -> str:
    """Of the texts that a part can have, one that makes a place for a secret, if any does."""
    return next(filter(may_set_a_secret, texts), None) or next(filter(None, texts), _UNKNOWN)


def _clipped(text: str) -> str:
    half = _LONGEST_SKETCH // 2
    return text if len(text) <= _LONGEST_SKETCH else text[:half] + text[-half:]
