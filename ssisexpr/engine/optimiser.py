"""Rewrites a typed tree into a faster one with the same values, NULLs and faults."""

from collections.abc import Callable
from functools import partial

from ..checker.tree import Node, post_order
from .program import Settings
from .rewrites import blanks, constants, contains, prefix, trims, zero_padding
from .rewrites.patterns import TRIMS

Rewrite = Callable[[Node], Node | None]


def _rewrites(root: Node) -> dict[str, list[Rewrite]]:
    """Each takes a node with this op and rewritten arguments, and may give another."""
    test_blanks = partial(blanks.rewrite, trimmed_anyway=blanks.trimmed_twice(root))
    return {
        "compare": [test_blanks, prefix.rewrite, contains.rewrite],
        "RIGHT": [zero_padding.rewrite],
        **{name: [trims.rewrite] for name in TRIMS},
    }


def optimise(root: Node, settings: Settings) -> Node:
    rewrites = _rewrites(root)
    done: list[tuple[Node, bool]] = []  # each with whether it is static
    for node in post_order(root):
        first = len(done) - len(node.args)
        args = done[first:]
        static = constants.is_static(node, settings) and all(is_static for _, is_static in args)
        if args and not static:
            new = tuple([constants.fold(arg, settings) if fixed else arg for arg, fixed in args])
            node = node.with_args(new)
            rewritten = (rewrite(node) for rewrite in rewrites.get(node.op, ()))
            node = next(filter(None, rewritten), node)
        done[first:] = [(node, static)]
    root, static = done[0]
    return constants.fold(root, settings) if static else root
