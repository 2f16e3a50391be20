"""Prefix and binary operators, and `? :`."""

from ..catalogue import BINARY_OPERATORS, PREFIX_OPERATORS, Operator
from ..dtypes.promotion import PLAIN, common_number, common_temporal, common_type, digits, wstr
from ..dtypes.types import BLOBS, INTEGERS, NUMBERS, SIGNED, TEMPORALS, SsisType, T
from ..errors import Span
from ..limits import MAX_DIAGNOSTICS
from ..syntax import Syntax
from ..syntax.mistakes import Mistake
from . import mismatches
from .advice import Operand
from .context import Context, converted, stand_in, widened
from .tree import Node

_BOOL = PLAIN[T.BOOL]


def prefix(context: Context, syntax: Syntax, args: list[Node | None]) -> Node | None:
    operator, (operand,) = PREFIX_OPERATORS[syntax.text], args
    if operand is None:
        return None
    if operand.type.id in operator.accepts:
        return Node(operator.op, operand.type, syntax.span, (operand,))
    part = Operand.of(context, widened(operand), syntax.args[0].span)
    context.report(mismatches.prefix(operator, part))
    return None


def _operand(context: Context, node: Node | None, *, is_branch: bool = False) -> Node | None:
    if node is None or node.type.id is not T.STR:
        return node
    if node.op == "literal":
        context.report(mismatches.str_null(node, is_branch=is_branch))
    return widened(node)


def chain(context: Context, syntax: Syntax, args: list[Node | None]) -> Node | None:
    """Operators of one precedence level, taken from left to right."""
    operands = [_operand(context, arg) for arg in args]
    if syntax.text in ("AND", "OR"):
        return _logic(context, syntax, operands)
    if syntax.text == "EQUALITY" and len(operands) == 2 and None in operands:
        mismatches.compared_with_bare_null(context, syntax)
    start, left, index = syntax.span.start, operands[0], 1
    while index < len(operands) and len(context.mistakes) < MAX_DIAGNOSTICS:
        if left and (joined := _joinable(left.type, syntax, operands, index)):
            index += len(joined)
            left = _concat([left, *joined], Span(start, syntax.args[index - 1].span.end))
        else:
            left = _step(context, syntax, index, left, operands[index])
            index += 1
    return left


def _logic(context: Context, syntax: Syntax, operands: list[Node | None]) -> Node | None:
    operator = BINARY_OPERATORS[syntax.value[0].text]
    known = tuple(operand for operand in operands if operand)
    if len(known) == len(operands) and all(operand.type.id is T.BOOL for operand in known):
        return Node(operator.op, _BOOL, syntax.span, known)
    pairs = zip(operands, syntax.args, strict=True)
    parts = [Operand.of(context, operand, written.span) for operand, written in pairs if operand]
    ids = {part.type.id for part in parts}
    if operator.op == "or" and len(parts) == len(operands) and T.WSTR in ids and T.BOOL not in ids:
        for token in syntax.value[:MAX_DIAGNOSTICS]:
            context.report(mismatches.joined_as_in_sql(token.span))
        return None
    for part in [part for part in parts if part.type.id is not T.BOOL][:MAX_DIAGNOSTICS]:
        context.report(mismatches.condition(part, operator.symbol))
    return stand_in(_BOOL, syntax.span)


def _joinable(
    left: SsisType, syntax: Syntax, operands: list[Node | None], index: int
) -> list[Node]:
    """The operands from `index` on that + joins to text or a BLOB of type `left`."""
    joined: list[Node] = []
    if left.id is not T.WSTR and left.id not in BLOBS:
        return joined
    while index < len(operands) and syntax.value[index - 1].text == "+":
        right = operands[index]
        if right is None:
            break
        if right.type.id is T.WSTR and left.id is not T.IMAGE:
            joined.append(right if left.id is T.WSTR else converted(right, left))
        elif right.type == left:
            joined.append(right)
        else:
            break
        index += 1
    return joined


def _concat(pieces: list[Node], span: Span) -> Node:
    result = pieces[0].type
    if result.id is T.WSTR:
        lengths = [piece.type.length for piece in pieces]
        result = wstr(None if None in lengths else sum(filter(None, lengths)))
    return Node("concat", result, span, tuple(pieces))


def _step(
    context: Context, syntax: Syntax, index: int, left: Node | None, right: Node | None
) -> Node | None:
    """The chain as far as its operand `index`, given `left`, the chain before that."""
    token, right_span = syntax.value[index - 1], syntax.args[index].span
    operator, span = BINARY_OPERATORS[token.text], Span(syntax.span.start, right_span.end)
    if left and right:
        if left.type.id in operator.accepts and right.type.id in operator.accepts:
            build = _comparison if operator.op == "compare" else _arithmetic
            if node := build(operator, left, right, span):
                if operator.op in ("divide", "modulo"):
                    _refuse_zero(context, right)
                return node
        left_span = Span(span.start, syntax.args[index - 1].span.end)
        parts = Operand.of(context, left, left_span), Operand.of(context, right, right_span)
        context.report(mistake := mismatches.binary(operator, token.span, *parts))
        unblamed = parts[mistake.span == left_span]
        if operator.op == "add" and unblamed.type.id is T.WSTR:
            return stand_in(PLAIN[T.WSTR], span)  # text is being joined, so look at the rest too
    return stand_in(_BOOL, span) if operator.op == "compare" else None


def _refuse_zero(context: Context, divisor: Node) -> None:
    static = context.statics.of(divisor)
    if not static or static.value != 0:
        return
    if static.constant:
        context.report(Mistake.DIVIDE_BY_ZERO.at(divisor.span, "the divisor is always zero"))
    else:
        message = "the variables make this divisor zero, so SSIS would not start the component"
        context.invalid.append(Mistake.DIVIDE_BY_ZERO.at(divisor.span, message))


def _in_number_type(node: Node, common: SsisType) -> Node:
    """Exact decimals keep their own scale, so that no digit is lost before the operation."""
    if common.id is not T.NUMERIC:
        return converted(node, common)
    if node.type.id in INTEGERS:
        return converted(node, SsisType(T.NUMERIC, None, *digits(node.type)))
    return node


def _arithmetic(operator: Operator, left: Node, right: Node, span: Span) -> Node | None:
    a, b = left.type, right.type
    if a.id is T.WSTR and b.id in (T.TEXT, T.NTEXT):
        return _concat([converted(left, b), right], span)
    if a.id not in NUMBERS or b.id not in NUMBERS:
        return None
    if operator.op.startswith("bit_") and (a.id in SIGNED) != (b.id in SIGNED):
        return None
    if (common := common_number(a, b, operator.symbol)) is None:
        return None
    args = _in_number_type(left, common), _in_number_type(right, common)
    return Node(operator.op, common, span, args)


def _comparison(operator: Operator, left: Node, right: Node, span: Span) -> Node | None:
    a, b = left.type, right.type
    if a.id in NUMBERS and b.id in NUMBERS:
        if (common := common_number(a, b)) is None:
            return None
        left, right = _in_number_type(left, common), _in_number_type(right, common)
    elif a.id in TEMPORALS and b.id in TEMPORALS:
        if (common := _type_to_compare_times(a, b)) is None:
            return None
        left, right = converted(left, common), converted(right, common)
    elif a.id is not b.id or a.code_page != b.code_page:
        return None
    return Node("compare", _BOOL, span, (left, right), operator.symbol)


def _type_to_compare_times(a: SsisType, b: SsisType) -> SsisType | None:
    """The common type, but with room for every digit, so that a comparison never cuts one."""
    common = common_temporal(a, b)
    if common is None or a == b or {a.id, b.id} == {T.DBDATE, T.DBTIMESTAMP}:
        return common
    return SsisType(T.DBTIMESTAMP2 if common.scale is None else common.id, scale=7)


def conditional(context: Context, syntax: Syntax, args: list[Node | None]) -> Node | None:
    """A chain of `? :`. It groups to the right, so its type is found from the last branch back."""
    nodes = [_operand(context, arg, is_branch=True) for arg in args]
    for index in range(0, len(nodes) - 1, 2):
        if (test := nodes[index]) is None or test.type.id is not T.BOOL:
            span = syntax.args[index].span
            nodes[index] = stand_in(_BOOL, span)
            if test and len(context.mistakes) < MAX_DIAGNOSTICS:
                context.report(mismatches.condition(Operand.of(context, test, span), "?"))
    known = [node for node in nodes if node]
    if len(known) == len(nodes):
        return _case(context, syntax, known)
    branches = [*range(1, len(nodes), 2), -1]
    if typed := next(filter(None, (nodes[index] for index in branches)), None):
        for index in branches:
            mismatches.bare_null_as(context, syntax.args[index], typed.type)
    return None


def _case(context: Context, syntax: Syntax, nodes: list[Node]) -> Node | None:
    backwards, result = [nodes[-1]], nodes[-1].type

    def chain_from(index: int) -> Node:
        if len(backwards) == 1:
            return backwards[0]
        span = Span(syntax.args[index].span.start, syntax.span.end)
        return Node("case", result, span, tuple(reversed(backwards)))

    for index in range(len(nodes) - 3, -1, -2):
        test, then = nodes[index : index + 2]
        if (common := common_type(then.type, result)) is None:
            rest = Span(syntax.args[index + 2].span.start, syntax.span.end)
            first = Operand.of(context, then, syntax.args[index + 1].span)
            context.report(
                mismatches.branches(first, Operand.of(context, chain_from(index + 2), rest))
            )
            return None
        if common.id not in (T.WSTR, T.BYTES):
            then = converted(then, common)
            if common != result:
                backwards = [converted(chain_from(index + 2), common)]
        backwards += [then, test]
        result = common
    return chain_from(0)
