"""Lays an expression out. Parentheses, names and numbers stay as they were written."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from .nodes import Syntax, bottom_up
from .parser import parse

DEFAULT_WIDTH = 80
_STEP = 4
_DEEPEST_INDENT = 60
_LINE_BREAKS = str.maketrans({"\n": "\\n", "\r": "\\r", "\t": "\\t"})


class _Gap(NamedTuple):
    """Where a line breaks if its node does not fit, and else `flat` stands.

    A gap with nodes to `keep` together stays flat if the second fits after it, and the first
    is on one line or is a call, whose closing parenthesis should not stand alone.
    """

    flat: str
    steps: int  # how far the next line is indented past its node
    keep: tuple[Syntax, Syntax] | None = None


class _Child(NamedTuple):
    node: Syntax
    steps: int = 0


_Piece = str | _Gap | _Child


def format_expression(source: str, *, width: int | None = DEFAULT_WIDTH) -> str:
    """Returns the expression `source` in a readable layout.

    The lines are about `width` characters long. With `width=None` the result is a single line, for
    pasting back into SSIS. The meaning is kept, and formatting the result again changes nothing.
    Raises `CompileError` if the syntax is invalid.
    """
    root = parse(source)
    sizes: dict[Syntax, int] = {}
    for node in bottom_up(root):
        sizes[node] = sum(_size(piece, sizes) for piece in _pieces(node))

    def fits(size: int) -> bool:
        return width is None or column + size <= width

    def kept(before: Syntax, after: Syntax) -> bool:
        return (before not in broken or before.kind == "call") and fits(sizes[after] + 3)

    broken: set[Syntax] = set()
    written: list[str] = []
    column = 0
    pending: list[tuple[_Piece, int, bool]] = [(_Child(root), 0, False)]
    while pending:
        piece, indent, flat = pending.pop()
        if isinstance(piece, _Child):
            flat, indent = flat or fits(sizes[piece.node]), indent + piece.steps * _STEP
            if not flat:
                broken.add(piece.node)
            pending += [(inner, indent, flat) for inner in reversed([*_pieces(piece.node)])]
        elif isinstance(piece, str) or flat or (piece.keep and kept(*piece.keep)):
            written.append(piece if isinstance(piece, str) else piece.flat)
            column += len(written[-1])
        else:
            column = min(indent + piece.steps * _STEP, _DEEPEST_INDENT)
            written.append("\n" + " " * column)
    return "".join(written)


def _size(piece: _Piece, sizes: dict[Syntax, int]) -> int:
    if isinstance(piece, _Child):
        return sizes[piece.node]
    return len(piece if isinstance(piece, str) else piece.flat)


def _pieces(node: Syntax) -> Iterator[_Piece]:
    match node.kind:
        case "group" | "call":
            is_plain = node.text.isascii() and node.text.isidentifier()
            yield (node.text.upper() if is_plain else node.text) + "("
            for index, argument in enumerate(node.args):
                yield from (",", _Gap(" ", 1)) if index else (_Gap("", 1),)
                yield _Child(argument, 1)
            yield from (_Gap("", 0), ")") if node.args else (")",)
        case "cast" | "null":
            is_cast = node.kind == "cast"
            yield f"({node.text}" if is_cast else f"NULL({node.text}"
            for parameter in node.args[: len(node.args) - is_cast]:
                yield from (",", _Child(parameter))
            yield from (")", _Child(node.args[-1])) if is_cast else (")",)
        case "prefix":
            yield from (node.text, _Child(node.args[0]))
        case "chain":
            yield _operand(node.args[0])
            for operator, pair in zip(node.value, pairwise(node.args), strict=True):
                gap = _Gap(" ", 0, pair if node.text in ("EQUALITY", "ORDER") else None)
                yield from (gap, f"{operator.text} ", _operand(pair[1]))
        case "conditional":
            yield from _conditional(node)
        case "literal" if isinstance(node.value[0], bool):
            yield node.text.upper()
        case "literal":
            yield node.text.translate(_LINE_BREAKS)
        case _:
            yield node.text


def _operand(node: Syntax) -> _Child:
    """The further lines of an operand with operators of its own are set in."""
    return _Child(node, node.kind in ("chain", "conditional"))


def _conditional(node: Syntax) -> Iterator[_Piece]:
    *arms, otherwise = node.args
    if len(arms) == 2:
        yield _Child(arms[0])
        yield from (_Gap(" ", 1), "? ", _Child(arms[1], 1 + _operand(arms[1]).steps))
        yield from (_Gap(" ", 1), ": ", _Child(otherwise, 1 + _operand(otherwise).steps))
        return
    for test, then in zip(arms[::2], arms[1::2], strict=True):
        yield from (
            _operand(test),
            _Gap(" ", 1, (test, then)),
            "? ",
            _Child(then, 1 + _operand(then).steps),
        )
        yield from (_Gap(" ", 0), ": ")
    yield _operand(otherwise)
