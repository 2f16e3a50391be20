"""Comparisons, Boolean operators, `? :` and the functions that look at NULL."""

from collections.abc import Sequence

from ..catalogue.forms import BINARY, Forms
from ..checker.tree import Node
from ..dtypes.promotion import MAX_WSTR_LENGTH
from ..dtypes.types import DECIMALS, FLOATS, INTEGERS, T
from . import decimals, nulls
from .dialect import TEXTS
from .fragments import Fragment, Level
from .templates import case, chain, fill
from .writer import NULL, Writer

_SYMBOLS = {"==": "=", "!=": "<>", "<": "<", "<=": "<=", ">": ">", ">=": ">="}
_OPPOSITES = {"=": "<>", "<>": "=", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
_IS_NAN = Forms("ISNAN({})", postgres="{} = 'NaN'")


def compare(writer: Writer, node: Node, args: list[Fragment]) -> Fragment:
    symbol = _SYMBOLS[node.value]
    for test, other in (args, args[::-1]):
        if isinstance(other.constant, bool):
            return test if other.constant == (symbol == "=") else negation(writer, node, [test])
    a, b = map(writer.as_value, args)
    part = _comparison(writer, symbol, a, b).but(nulls=nulls.strict([a.nulls, b.nulls]))
    return writer.evaluating(part, [a, b])


def _comparison(writer: Writer, symbol: str, a: Fragment, b: Fragment) -> Fragment:
    kind = a.type.id
    if kind in TEXTS and symbol not in ("=", "<>"):
        writer.refuse("SSIS's order of text")
    if writer.dialect.is_tsql and kind in (T.BYTES, T.IMAGE):  # its = pads the shorter
        same = fill("{0} = {1} AND DATALENGTH({0}) = DATALENGTH({1})", a, b)
        return same if symbol == "=" else writer.negated(same)
    if writer.dialect.is_tsql and kind in TEXTS:
        left, right = exact_key(writer, a), _closed(writer, b)
    elif kind in DECIMALS:
        left, right = decimals.comparable(writer, a, b)
    else:
        left, right = (a.plain, b.plain) if kind in INTEGERS else one_loosened(a, b)
    test = fill(f"{{}} {symbol} {{}}", left, right)
    if kind in FLOATS and not writer.dialect.is_tsql and (nan := _nan_test(writer, symbol, a, b)):
        return fill("{} OR {}" if symbol == "<>" else "{} AND NOT {}", test, nan)
    opposite = fill(f"{{}} {_OPPOSITES[symbol]} {{}}", left, right)
    return test.but(opposite=opposite)


def _closed(writer: Writer, text: Fragment) -> Fragment:
    """For T-SQL, with a last character that makes the spaces before it count."""
    if isinstance(text.constant, str):
        return writer.string(text.constant + ".")
    return fill("{} + N'.'", text if text.high < MAX_WSTR_LENGTH else writer.cast(text, text.type))


def exact_key(writer: Writer, text: Fragment) -> Fragment:
    """Text that is equal to another only if it is the same."""
    if not writer.dialect.is_tsql:
        return text
    return fill(f"{{}} COLLATE {BINARY}", _closed(writer, text))


def _nan_test(writer: Writer, symbol: str, a: Fragment, b: Fragment) -> Fragment | None:
    """Holds where SQL's answer is not SSIS's: in SQL, NaN equals itself and is above all else."""
    suspects = [a, b] if symbol in ("=", "<>") else [a] if symbol[0] == ">" else [b]
    if any(part.finite for part in suspects):
        return None
    others = [part for part in (a, b) if not any(part is suspect for suspect in suspects)]
    return chain("AND", [*(writer.fill(_IS_NAN, p) for p in suspects), *writer.present(others)])


def one_loosened(a: Fragment, b: Fragment) -> tuple[Fragment, Fragment]:
    """Two operands, of which one may leave its type to be taken from the other."""
    if b.loose and not a.is_constant:
        return a, b.loose
    if a.loose and not b.is_constant:
        return a.loose, b
    return a, b


def negation(writer: Writer, node: Node, args: list[Fragment]) -> Fragment:
    return writer.negated(args[0]).but(nulls=args[0].nulls.negated())


def connective(writer: Writer, node: Node, args: list[Fragment]) -> Fragment:
    """`&&` and `||`. SQL's may evaluate any operand, so CASE orders those that can fail."""
    is_or, tests = node.op == "or", [writer.as_test(arg) for arg in args]
    if is_or:
        known = nulls.conjunction([arg.nulls.negated() for arg in args]).negated()
    else:
        known = nulls.conjunction([arg.nulls for arg in args])
    if not any(arg.raises for arg in args[not writer.guarded :]):
        return chain(node.op.upper(), tests).but(nulls=known)
    early = tests if writer.guarded else tests[:-1]
    arms = [(test if is_or else writer.negated(test), writer.truth(is_or)) for test in early]
    rest = [test for test in early if test.nulls.causes & known.causes] + tests[len(early) :]
    last = chain(node.op.upper(), rest).but(nulls=known) if rest else writer.truth(not is_or)
    return case(arms, writer.as_value(last)).but(nulls=known)


def conditional(writer: Writer, node: Node, args: list[Fragment]) -> Fragment:
    """A NULL condition gives NULL, where CASE would go on to its next arm."""
    if len(args) == 3 and args[0].text == f"{args[2].bound_at(Level.JOIN)} IS NULL":
        return replace_null(writer, node, [args[2], args[1]])
    values = _arms([writer.as_value(arg) for arg in (*args[1::2], args[-1])])
    otherwise: Fragment | None = values[-1]
    arms: list[tuple[Fragment, Fragment]] = []
    present: set[str] = set()
    for condition, value in zip(args[:-1:2], values, strict=False):
        arm, causes = (writer.as_test(condition), value), condition.nulls.causes - present
        if not causes:
            arms.append(arm)
        elif causes <= condition.nulls.null_if and not (writer.guarded and condition.raises):
            columns = [fill("{} IS NULL", writer.column(name)) for name in sorted(causes)]
            arms += [(chain("OR", columns), NULL), arm]
        elif condition is args[-3]:
            arms += [arm, (writer.negated(condition), values[-1])]
            otherwise = None
        else:
            arms += [arm, (fill("{} IS NULL", writer.as_value(condition)), NULL)]
        present |= condition.nulls.null_if | condition.nulls.true_if
    known = nulls.choice([arg.nulls for arg in args])
    return _any_of(case(arms, otherwise), node, [*args[1::2], args[-1]]).but(nulls=known)


def is_null(writer: Writer, node: Node, args: list[Fragment]) -> Fragment:
    value = writer.as_value(args[0]).plain
    known = nulls.Nulls(true_if=args[0].nulls.null_if)
    return fill("{} IS NULL", value).but(nulls=known, opposite=fill("{} IS NOT NULL", value))


def replace_null(writer: Writer, node: Node, args: list[Fragment]) -> Fragment:
    value, fallback = _arms([writer.as_value(arg) for arg in args])
    if args[1].raises:  # DuckDB may compute what COALESCE's arguments share before any of them
        part = case([(fill("{} IS NULL", value), fallback)], value)
    else:
        part = writer.form("REPLACENULL", value=value, fallback=fallback)
    first, second = (arg.nulls for arg in args)
    known = nulls.Nulls(first.causes and second.causes, first.null_if & second.null_if)
    return _any_of(part, node, args).but(nulls=known)


def _arms(values: list[Fragment]) -> list[Fragment]:
    """Constants need no type of their own beside a value that has one."""
    if all(value.is_constant for value in values) or values[0].type.id in DECIMALS:
        return values
    return [value.plain if value.is_constant else value for value in values]


def _any_of(part: Fragment, node: Node, values: Sequence[Fragment]) -> Fragment:
    low, high = min(value.low for value in values), max(value.high for value in values)
    return part.of(node.type, low, high).but(finite=all(value.finite for value in values))
