"""Chooses the kernels for each node of a typed tree."""

from collections.abc import Callable

from .._native.machine import MOST_ARGUMENTS
from ..catalogue import FUNCTIONS
from ..catalogue.declaration import INTEGER
from ..checker.tree import Node, post_order
from ..dtypes.promotion import PLAIN
from ..dtypes.types import BLOBS, INTEGERS, TIMES, T
from .conversions import as_count, as_date_argument, convert
from .kernels import KIND
from .needs import columns_read
from .ops import MOST_SPECULATION, Builder, Op

Rule = Callable[[Builder, Node, list[Op]], Op]

# In the order of the machine's SxComparison and SxDatePart.
_COMPARISONS = {"==": 0, "!=": 1, "<": 2, "<=": 3, ">": 4, ">=": 5}
_MIRRORED = str.maketrans("<>", "><")
_CALENDAR_PARTS = ["year", "quarter", "month", "day"]
_CLOCK_PARTS = ["hour", "minute", "second", "millisecond"]
_PARTS = [*_CALENDAR_PARTS, "dayofyear", "weekday", "week", *_CLOCK_PARTS]

_COUNTS = {
    name: [parameter is INTEGER for parameter in function.params.values()]
    for name, function in FUNCTIONS.items()
}


def translate(root: Node, build: Builder, traced: bool = False) -> tuple[Op, list[Op]]:
    """The operation that gives the value of `root`, and an input for each column that it reads."""
    uses = columns_read(root)
    build.needs = {name: use.need for name, use in uses.items()}
    inputs = []
    for name, use in uses.items():
        build.node = use.node
        inputs.append(build.input(name, use.node.type))
    done: list[Op] = []
    for node in post_order(root):
        first = len(done) - len(node.args)
        build.node = node
        op = _RULES.get(node.op, _kernel_of_same_name)(build, node, done[first:])
        if traced:
            op.gives.append(node)
            op.may_fail = True  # so that an arm that is not chosen is skipped
        done[first:] = [op]
    return done[0], inputs


def _kernel_of_same_name(build: Builder, node: Node, args: list[Op]) -> Op:
    """An operator, a function, or what a rewrite made, which has its option as its value."""
    if counts := _COUNTS.get(node.op):
        args = [
            as_count(build, arg) if count else arg for arg, count in zip(args, counts, strict=True)
        ]
    return build.call(node.op.lower(), node.type, *args, option=node.value or 0)


def _position_in_text(build: Builder, node: Node, args: list[Op]) -> Op:
    """These functions fail only for a count or position below 0 or 1."""
    op = _kernel_of_same_name(build, node, args)
    counts = [arg for arg, is_count in zip(op.args, _COUNTS[node.op], strict=True) if is_count]
    if all(count.name == "constant" and (count.option or 0) > 0 for count in counts):
        op.may_fail = any(arg.may_fail for arg in op.args)
    return op


def _constant(build: Builder, node: Node, _: list[Op]) -> Op:
    return build.constant(node.value, node.type)


def _branch(build: Builder, node: Node, args: list[Op]) -> Op:
    return build.branch(node.op, node.type, *args)


def _case(build: Builder, node: Node, args: list[Op]) -> Op:
    """The end of a chain, as far as it is cheap, is nested in groups that one select can take."""
    while True:
        start, cost = len(args) - 1, args[-1].cost + 1
        while start and len(args) - start < MOST_ARGUMENTS:
            if (cost := cost + args[start - 1].cost + args[start - 2].cost + 2) > MOST_SPECULATION:
                break
            start -= 2
        if start in (0, len(args) - 1):
            return _branch(build, node, args)
        args[start:] = [_branch(build, node, args[start:])]


def _concat(build: Builder, node: Node, args: list[Op]) -> Op:
    """Joins in a tree of groups, so that a long chain copies each piece only a few times."""
    if node.type.id is T.TEXT:
        args = [arg if arg.type == node.type else convert(build, arg, node.type) for arg in args]
    while len(args) > 1:
        groups = [args[at : at + MOST_ARGUMENTS] for at in range(0, len(args), MOST_ARGUMENTS)]
        args = [build.call("concat", node.type, *g) if len(g) > 1 else g[0] for g in groups]
    return args[0]


def _compare(build: Builder, node: Node, args: list[Op]) -> Op:
    """A constant goes second, where the kernels look for one."""
    symbol = node.value
    if args[0].is_uniform:
        symbol, args = symbol.translate(_MIRRORED), args[::-1]
    is_same = symbol in ("==", "!=") and KIND[args[0].type.id] in (KIND[T.WSTR], KIND[T.BYTES])
    return build.call(
        "same" if is_same else "compare", node.type, *args, option=_COMPARISONS[symbol]
    )


def _add(build: Builder, node: Node, args: list[Op]) -> Op:
    return build.call("add", node.type, *_constant_last(args))


def _constant_last(args: list[Op]) -> list[Op]:
    return args[::-1] if args[0].is_uniform else args


def _multiply(build: Builder, node: Node, args: list[Op]) -> Op:
    """A small integer need not be converted first. It goes first, if that reorders no faults."""
    swappable = not all(arg.may_fail for arg in args)
    for factor, other in (args, args[::-1]) if swappable else (args,):
        is_converted = factor.name == "cast" and KIND[factor.args[0].type.id] == KIND[T.I4]
        if is_converted and node.type.id is T.R8 and not factor.gives:
            return build.call("multiply", node.type, factor.args[0], other)
    return build.call("multiply", node.type, *_constant_last(args))


def _replace_null(build: Builder, node: Node, args: list[Op]) -> Op:
    value, fallback = args
    return build.branch(
        "case", node.type, build.call("isnull", PLAIN[T.BOOL], value), fallback, value
    )


def _length(build: Builder, node: Node, args: list[Op]) -> Op:
    return build.call("blob_length" if args[0].type.id in BLOBS else "len", node.type, *args)


def _hex(build: Builder, node: Node, args: list[Op]) -> Op:
    """The digits depend on the integer's own width."""
    return build.call("hex", node.type, *args)


def _to_whole(build: Builder, node: Node, args: list[Op]) -> Op:
    return args[0] if node.type.id in INTEGERS else _kernel_of_same_name(build, node, args)


def _clock(build: Builder, node: Node, _: list[Op]) -> Op:
    build.reads_clock = True
    return build.call("clock", node.type, option=node.op == "GETUTCDATE")


def _date_part(build: Builder, node: Node, args: list[Op]) -> Op:
    part = node.value or node.op.lower()
    needs_no_date = args[0].type.id in TIMES and part in _CLOCK_PARTS
    moment = args[0] if needs_no_date else as_date_argument(build, args[0])
    if part not in _CALENDAR_PARTS:
        return build.call("datepart", node.type, moment, option=_PARTS.index(part))
    split = build.call("split_date", node.type, moment)
    return build.call("date_field", node.type, split, option=_PARTS.index(part))


def _date_arithmetic(build: Builder, node: Node, args: list[Op]) -> Op:
    args = [(as_count if a.type.id in INTEGERS else as_date_argument)(build, a) for a in args]
    if node.op == "DATEDIFF" and node.value in ("year", "quarter", "month"):
        args = [build.call("split_date", node.type, arg) for arg in args]
    return build.call(node.op.lower(), node.type, *args, option=_PARTS.index(node.value))


_RULES: dict[str, Rule] = {
    "literal": _constant,
    "variable": _constant,
    "parameter": lambda build, node, _: build.parameter(node.value),
    "column": lambda build, node, _: build.input(node.name, node.type),
    "cast": lambda build, node, args: convert(build, args[0], node.type, node.value or 0),
    "case": _case,
    "and": _branch,
    "or": _branch,
    "concat": _concat,
    "compare": _compare,
    "add": _add,
    "multiply": _multiply,
    "REPLACENULL": _replace_null,
    "LEN": _length,
    "LEFT": _position_in_text,
    "RIGHT": _position_in_text,
    "SUBSTRING": _position_in_text,
    "FINDSTRING": _position_in_text,
    "HEX": _hex,
    "FLOOR": _to_whole,
    "CEILING": _to_whole,
    "GETDATE": _clock,
    "GETUTCDATE": _clock,
    "YEAR": _date_part,
    "MONTH": _date_part,
    "DAY": _date_part,
    "DATEPART": _date_part,
    "DATEADD": _date_arithmetic,
    "DATEDIFF": _date_arithmetic,
}
