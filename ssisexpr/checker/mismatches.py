"""What to tell an author whose operands do not go together."""

import re
from dataclasses import replace

from ..catalogue import Operator
from ..dtypes.promotion import PLAIN
from ..dtypes.types import (
    BLOBS,
    DATES,
    DECIMALS,
    INTEGERS,
    NUMBERS,
    SIGNED,
    TEMPORALS,
    TIMES,
    SsisType,
    T,
)
from ..errors import Diagnostic, Edit, Span
from ..syntax import Syntax
from ..syntax.mistakes import Mistake, edited
from .advice import NUMERAL, Advice, Operand, cast_advice, condition_advice
from .context import Context
from .names import is_bare_null
from .tree import Node

_UNSUPPORTED_BINARY_TYPE = 0xC0047081
_SIGN_MISMATCH = 0xC0047082
_UNSUPPORTED_UNARY_TYPE = 0xC0047086
_OPERAND_CODE_PAGES = 0xC00470CE
_BRANCH_CODE_PAGES = 0xC00470AF
_BRANCH_STR = 0xC00470ED
_SPLIT_NOT_BOOLEAN = 0xC020700B
_ARITHMETIC_OPS = ("add", "subtract", "multiply", "divide", "negate")


def binary(operator: Operator, at: Span, left: Operand, right: Operand) -> Diagnostic:
    """The mistake in `left operator right`, where `at` is the operator's span."""
    symbol, ids = operator.symbol, {left.type.id, right.type.id}
    verb = "join" if symbol == "+" and ids & (BLOBS | {T.WSTR}) else operator.verb
    names = (left.type, right.type) if ids == {T.TEXT} else (left.type.id, right.type.id)
    message = f"{symbol} cannot {verb} {names[0]} and {names[1]}"
    ssis_code: int | None
    if not ids <= operator.accepts:
        ssis_code = _UNSUPPORTED_BINARY_TYPE
    elif operator.op.startswith("bit_"):
        ssis_code = _SIGN_MISMATCH
    else:
        ssis_code = _OPERAND_CODE_PAGES if ids == {T.TEXT} else None
    advice = _another_operator(symbol, at, left, right) or _operand_advice(operator, left, right)
    return advice.on(Mistake.OPERAND_TYPES, message, ssis_code)


def _another_operator(symbol: str, at: Span, left: Operand, right: Operand) -> Advice | None:
    """Advice where the operator means something else in the author's usual language."""
    a, b = left.type.id, right.type.id
    whole = Span(left.span.start, right.span.end)
    if symbol == "&" and T.WSTR in (a, b) and T.BOOL not in (a, b):
        return Advice(left if a is T.WSTR else right, "join text with", Edit(at, "+"))
    if symbol in ("&", "|", "^") and a is b is T.BOOL:
        meant = "!=" if symbol == "^" else symbol * 2
        both = f"{left.tight} != {right.tight}"
        edit = Edit(whole, both) if symbol == "^" else Edit(at, meant)
        return Advice(left, f"{symbol} works on bits; for conditions write", edit)
    if symbol == "^" and {a, b} <= NUMBERS and not {a, b} <= INTEGERS:
        power = Edit(whole, f"POWER({left.text}, {right.text})")
        return Advice(right if a in INTEGERS else left, "^ works on bits; for a power write", power)
    if symbol in ("==", "!=") and a in NUMBERS and right.text.upper() in ("TRUE", "FALSE"):
        wants_zero = (symbol == "==") == (right.text.upper() == "FALSE")
        test = "== 0" if wants_zero else "> 0" if left.node.op == "FINDSTRING" else "!= 0"
        edit = Edit(whole, f"{left.text} {test}")
        return Advice(left, "a number is neither TRUE nor FALSE, so write", edit)
    if symbol in ("+", "-") and a in TEMPORALS and b in INTEGERS:
        count = right.text if symbol == "+" else f"-{right.tight}"
        moved = Edit(whole, f'DATEADD("day", {count}, {left.text})')
        return Advice(left, "move a date with DATEADD", moved)
    if symbol == "-" and {a, b} <= TEMPORALS:
        part = "second" if a in TIMES else "day"
        between = Edit(whole, f'DATEDIFF("{part}", {right.text}, {left.text})')
        return Advice(left, "subtract dates with DATEDIFF", between)
    if symbol in ("&", "|", "^") and right.node.op == "compare" and right.is_infix:
        return Advice(right, f"a comparison binds tighter than {symbol}, so add parentheses")
    if symbol[0] in "<>" and left.node.op == "compare" and left.is_infix:
        return Advice(left, "comparisons do not chain: write a < b && b < c")
    return None


def _operand_advice(operator: Operator, left: Operand, right: Operand) -> Advice:
    a, b = left.type.id, right.type.id
    if operator.op == "compare" and (a is not b or a in operator.accepts):
        return _to_one_type(left, right)
    if operator.op in ("compare", "add") and a is b and a not in (T.BOOL, T.TEXT, *TEMPORALS):
        first, second = (cast_advice(part, PLAIN[T.WSTR]).edit for part in (left, right))
        both = Edit(Span(left.span.start, right.span.end), f"{first} {operator.symbol} {second}")
        return Advice(left, "cast both to text", both) if first else Advice(left)
    if operator.symbol == "+" and T.WSTR in (a, b):
        text, other = (left, right) if a is T.WSTR else (right, left)
        is_sum = other.type.id in NUMBERS and other.node.op in ("literal", *_ARITHMETIC_OPS)
        if (text.text_column or text.holds_a_number) and is_sum:
            return cast_advice(text, _number_type_beside(other))
        return cast_advice(other, PLAIN[T.WSTR])
    for part, other in ((left, right), (right, left)):
        if part.type.id not in operator.accepts:
            if operator.accepts != INTEGERS:
                return _to_number(part, _number_type_beside(other))
            return _to_number(part, PLAIN[T.I8 if part.type.id in NUMBERS else T.I4])
    if operator.accepts == INTEGERS:
        signed, unsigned = (left, right) if a in SIGNED else (right, left)
        if unsigned.type.id is T.UI8:
            return cast_advice(signed, unsigned.type)
        return cast_advice(unsigned, PLAIN[T.I8])
    return _to_one_type(left, right)


def _number_type_beside(other: Operand) -> SsisType:
    """A type for text that is to meet `other`. An integer type would round its fraction away."""
    return SsisType(T.NUMERIC, None, 18, 4) if other.type.id in DECIMALS else PLAIN[T.R8]


def _to_number(part: Operand, target: SsisType) -> Advice:
    if part.type.id is T.BOOL:
        return Advice(part, "TRUE would be cast to -1, so choose", f"({part.text} ? 1 : 0)")
    if part.type.id in TEMPORALS:
        return Advice(part, "use DATEADD, DATEDIFF or DATEPART on a date")
    if part.node.op == "literal" and re.fullmatch(f'"{NUMERAL}"', part.text):
        return Advice(part, "a number has no quotes", part.text[1:-1])
    return cast_advice(part, target)


def _to_one_type(left: Operand, right: Operand) -> Advice:
    """Advice that makes two values comparable."""
    for part, other in ((right, left), (left, right)):
        mine, theirs = part.type.id, other.type.id
        if theirs is T.BOOL and part.text in ("0", "1"):
            return Advice(part, "write", "TRUE" if part.text == "1" else "FALSE")
        if mine is T.UI8 and theirs in SIGNED:
            return cast_advice(part, SsisType(T.NUMERIC, None, 20, 0))
        if mine in DATES and theirs in TIMES:
            return cast_advice(part, SsisType(T.DBTIME2, scale=7))
        if mine is T.WSTR and theirs in NUMBERS:
            if part.node.op == "literal" and not re.search("[0-9]", part.text):
                return cast_advice(other, PLAIN[T.WSTR])
            return _to_number(part, _number_type_beside(other))
        if mine is T.WSTR:
            return cast_advice(part, other.type)
    if (left.type.id in TEMPORALS) != (right.type.id in TEMPORALS):
        return Advice(right, 'a date is written as a cast of text: (DT_DBDATE)"2024-12-31"')
    if right.type.id is T.BOOL and left.type.id in NUMBERS:
        return _to_number(right, left.type)
    return cast_advice(right, left.type)


def prefix(operator: Operator, part: Operand) -> Diagnostic:
    if operator.op == "not":
        advice = condition_advice(part, after_prefix=True)
    elif part.type.id is T.BOOL:
        advice = Advice(part, "negate a condition with !")
    elif part.type.id is T.UI8:
        advice = cast_advice(part, SsisType(T.NUMERIC, None, 20, 0))
    else:
        whole = operator.op == "bit_not" or part.type.id in INTEGERS
        advice = _to_number(part, PLAIN[T.I8 if whole else T.R8])
    message = f"{operator.symbol} cannot {operator.verb} {part.type.id}"
    return advice.on(Mistake.OPERAND_TYPES, message, _UNSUPPORTED_UNARY_TYPE)


def joined_as_in_sql(at: Span) -> Diagnostic:
    message = "|| means or, and cannot join text"
    return Mistake.OPERAND_TYPES.at(
        at, message, "join text with", "+", ssis_code=_UNSUPPORTED_BINARY_TYPE
    )


def condition(part: Operand, symbol: str) -> Diagnostic:
    """The mistake of giving `&&`, `||` or `?` something other than TRUE or FALSE."""
    message = f"{symbol} needs TRUE or FALSE, not {part.type.id}"
    ssis_code = None if symbol == "?" else _UNSUPPORTED_BINARY_TYPE
    return condition_advice(part).on(Mistake.CONDITION_TYPE, message, ssis_code)


def not_a_condition(source: str, tree: Node) -> Diagnostic:
    """The mistake of using a whole expression that is not DT_BOOL as a condition."""
    advice = condition_advice(Operand(tree, tree.span, source[slice(*tree.span)]))
    message = f"a condition must be TRUE or FALSE, not {tree.type.id}"
    found = advice.on(Mistake.CONDITION_TYPE, message, _SPLIT_NOT_BOOLEAN)
    return replace(found, fix=edited(source, [found])) if found.edit else found


def branches(then: Operand, otherwise: Operand) -> Diagnostic:
    a, b = then.type, otherwise.type
    if T.WSTR in (a.id, b.id):
        text, other = (then, otherwise) if a.id is T.WSTR else (otherwise, then)
        if text.text_column and other.node.op == "literal" and other.type.id in NUMBERS:
            advice = cast_advice(text, _number_type_beside(other))
        elif other.type.id in BLOBS:
            advice = cast_advice(text, other.type)
        else:
            advice = cast_advice(other, PLAIN[T.WSTR])
    else:
        advice = _to_one_type(then, otherwise)
    names = (a, b) if a.id is b.id else (a.id, b.id)
    message = f"the branches are {names[0]} and {names[1]}, which have no common type"
    return advice.on(Mistake.BRANCH_TYPES, message, _BRANCH_CODE_PAGES if a.id is b.id else None)


def str_null(node: Node, *, is_branch: bool) -> Diagnostic:
    return Mistake.STR_OPERAND.at(
        node.span,
        f"NULL(DT_STR, ...) cannot be {'a branch of ? :' if is_branch else 'an operand'}",
        "text inside an expression is DT_WSTR",
        f"NULL(DT_WSTR,{min(node.type.length or 1, 4000)})",
        ssis_code=_BRANCH_STR if is_branch else None,
    )


def compared_with_bare_null(context: Context, syntax: Syntax) -> None:
    """Gives `x == NULL` the advice that it needs, in place of the general one."""
    for null, other in (syntax.args, syntax.args[::-1]):
        if is_bare_null(null):
            test = f"{'!' * (syntax.value[0].text == '!=')}ISNULL({context.text(other.span)})"
            context.retract(null.span)
            message, edit = "nothing is equal or unequal to NULL", Edit(syntax.span, test)
            context.report(Mistake.BARE_NULL.at(null.span, message, "test with ISNULL", edit))
            return


def bare_null_as(context: Context, syntax: Syntax, meant: SsisType) -> None:
    """Says which type a bare NULL should have, in place of the general advice."""
    if is_bare_null(null := syntax.ungrouped):
        if meant.id in (T.WSTR, T.STR, T.BYTES) and not 0 < (meant.length or 0) <= 4000:
            meant = SsisType(meant.id, 1, code_page=meant.code_page)
        context.retract(null.span)
        context.report(
            Mistake.BARE_NULL.at(null.span, "NULL needs a type", "write", f"NULL({meant})")
        )
