"""The checker's one pass over the syntax tree."""

from collections.abc import Callable
from dataclasses import replace

from ..dtypes import SsisType
from ..errors import CompileError, Diagnostic
from ..limits import MAX_DIAGNOSTICS, MAX_MENDED_CHARACTERS
from ..syntax import Syntax, read
from ..syntax.mistakes import edited
from ..syntax.nodes import bottom_up
from . import calls, casts, names, operators, untyped
from .context import Checked, Context, Fold, Scope
from .tree import Node

_FIXING_ROUNDS = 12


def check(source: str, scope: Scope, fold: Fold, result_type: SsisType | None = None) -> Checked:
    """The typed tree of `source`, or a CompileError with each independent mistake.

    With `result_type`, the root is an implicit cast to it, which cuts as storing in a column does.
    """

    def attempt(text: str) -> Checked | list[Diagnostic]:
        return _attempt(text, scope, fold, result_type)

    outcome = attempt(source)
    if isinstance(outcome, Checked):
        return outcome
    fix = _fixed(source, outcome, attempt)
    raise CompileError(source, [replace(mistake, fix=fix) for mistake in outcome])


def _attempt(
    source: str, scope: Scope, fold: Fold, result_type: SsisType | None
) -> Checked | list[Diagnostic]:
    syntax, mistakes = read(source)
    if syntax is not None:
        context = Context(source, scope, fold, mistakes)
        tree = _typed(context, syntax)
        if tree and result_type:
            tree = casts.stored(context, tree, result_type)
        if tree and not mistakes:
            names_read = tuple(context.columns), tuple(context.variables)
            return Checked(tree, *names_read, tuple(context.invalid), tuple(context.cuts))
    return sorted(mistakes[:MAX_DIAGNOSTICS], key=lambda mistake: mistake.span)


_RULES: dict[str, Callable[[Context, Syntax, list[Node | None]], Node | None]] = {
    "literal": lambda _, syntax, __: Node(
        "literal", syntax.value[1], syntax.span, (), syntax.value[0]
    ),
    "column": names.column,
    "variable": names.variable,
    "group": lambda _, __, args: args[0],
    "prefix": operators.prefix,
    "chain": operators.chain,
    "conditional": operators.conditional,
    "cast": casts.cast,
    "null": casts.null,
    "call": calls.call,
    "mistake": lambda *_: None,
}


def _typed(context: Context, root: Syntax) -> Node | None:
    done: list[Node | None] = []
    for syntax in bottom_up(root):
        first = len(done) - len(syntax.args)
        args = done[first:]
        if context.scope.nulls and syntax.kind != "group":
            done[first:] = [_typed_with_nulls(context, syntax, args)]
        else:
            done[first:] = [_RULES[syntax.kind](context, syntax, args)]
        if len(context.mistakes) >= MAX_DIAGNOSTICS:
            return None
    return done[0]


def _typed_with_nulls(context: Context, syntax: Syntax, args: list[Node | None]) -> Node | None:
    is_null = syntax.kind == "column" and syntax.value in context.scope.nulls
    if is_null or untyped.passes_on(syntax, args):
        return untyped.untyped_null(syntax.span)
    return _RULES[syntax.kind](context, syntax, untyped.settled(syntax, args))


def _fixed(
    source: str, mistakes: list[Diagnostic], attempt: Callable[[str], Checked | list[Diagnostic]]
) -> str | None:
    """`source` with every hint followed, if that compiles.

    One change may hold or uncover another mistake, so this goes in rounds.
    """
    for _ in range(_FIXING_ROUNDS):
        if not any(mistake.edit for mistake in mistakes) or len(source) > MAX_MENDED_CHARACTERS:
            return None
        source = edited(source, mistakes).strip()
        outcome = attempt(source)
        if isinstance(outcome, Checked):
            return source
        mistakes = outcome
    return None
