"""In a data flow, a cast of text that reads no column is cut without failing.

The cut is made in the cast's operand, so nothing after the checker knows of this rule.
"""

from ..dtypes.codepages import fitted
from ..dtypes.promotion import PLAIN, wstr
from ..dtypes.types import STRINGS, SsisType, T
from ..errors import Diagnostic, Error, Span
from .context import Context, widened
from .statics import can_fold
from .tree import Node

_TEXTS = STRINGS | {T.TEXT, T.NTEXT}


def cut_to_fit(context: Context, operand: Node, target: SsisType, span: Span) -> Node:
    """The operand of the cast at `span`, as a data flow casts it. A cut is added to the context."""
    if operand.type.id not in _TEXTS or target.id not in _TEXTS:
        return operand
    text = context.statics.value(operand)
    if text is not None:
        if (kept := fitted(text, target.length, target.code_page)) == text:
            return operand
        context.cuts.append(_note(target, span))
        return Node("literal", operand.type, operand.span, (), kept)
    if target.length is None or not can_fold(operand):
        return operand
    # What is left reads the clock, fails, or is too long to be kept as a literal.
    if _is_cut_now(context, operand, target):
        context.cuts.append(_note(target, span))
    whole = Node("cast", PLAIN[T.WSTR], operand.span, (widened(operand),), implicit=True)
    count = Node("literal", PLAIN[T.I4], operand.span, (), target.length)
    return Node("LEFT", wstr(target.length), operand.span, (whole, count))


def _is_cut_now(context: Context, operand: Node, target: SsisType) -> bool:
    try:
        text = context.fold(operand)
    except Error:
        return False
    return text is not None and fitted(text, target.length, target.code_page) != text


def _note(target: SsisType, span: Span) -> Diagnostic:
    message = f"the cast to {target} cuts text that reads no column, and fails no row"
    return Diagnostic("cut-constant", message, span, severity="warning")
