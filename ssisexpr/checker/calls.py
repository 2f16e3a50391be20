"""Calls of the catalogue's functions."""

from typing import Any

from ..catalogue import DATE_PART, DATE_PARTS, FUNCTIONS, Function, Parameter
from ..dtypes.promotion import PLAIN
from ..dtypes.types import SsisType, T
from ..errors import Diagnostic, clip
from ..syntax import Syntax
from ..syntax.literals import quote
from ..syntax.mistakes import Mistake
from . import casts, miscalls
from .advice import Advice, Operand, cast_advice, closest
from .context import Context, converted, stand_in, widened
from .tree import Node

_PART_NOT_STATIC = 0xC00470F0


class _Arguments:
    """The catalogue's view of a call's arguments."""

    def __init__(self, context: Context, nodes: dict[str, Node]) -> None:
        self._context = context
        self._nodes = nodes

    def type(self, name: str) -> SsisType:
        return self._nodes[name].type

    def value(self, name: str) -> Any:
        return self._context.statics.value(self._nodes[name])


def call(context: Context, syntax: Syntax, args: list[Node | None]) -> Node | None:
    function = FUNCTIONS.get(syntax.value)
    if function is None or len(args) != len(function.params):
        context.report(miscalls.diagnose(context, syntax, args))
        return None
    nodes: dict[str, Node] = {}
    part, sound = None, True
    for (name, parameter), written, arg in zip(
        function.params.items(), syntax.args, args, strict=True
    ):
        if parameter is DATE_PART:
            part = _date_part(context, written, arg)
            sound = sound and part is not None
        elif arg is None:
            sound = False
        elif (arg := widened(arg)).type.id not in parameter.accepts:
            context.report(
                _wrong_type(function, name, parameter, Operand.of(context, arg, written.span))
            )
            sound = False
        elif parameter.converted and parameter.usual:
            nodes[name] = converted(arg, PLAIN[parameter.usual])
        else:
            nodes[name] = arg
    result = function.result
    if not sound:
        return stand_in(result, syntax.span) if isinstance(result, SsisType) else None
    if not isinstance(result, SsisType):
        result = result.of(_Arguments(context, nodes))
    if function.name == "REPLACENULL":
        nodes["fallback"] = _fallback(context, nodes["fallback"], result)
    return Node(function.name, result, syntax.span, tuple(nodes.values()), part)


def _fallback(context: Context, fallback: Node, result: SsisType) -> Node:
    if result.id is T.WSTR:
        if fallback.type.id is T.WSTR:
            return fallback
        result = PLAIN[T.WSTR]
    if mistake := casts.refusal(context, fallback, result, fallback.span, Mistake.ILLEGAL_CAST):
        context.report(mistake)
        return stand_in(result, fallback.span)
    return converted(fallback, result)


def _wrong_type(function: Function, name: str, parameter: Parameter, part: Operand) -> Diagnostic:
    message = f"the {name} for {function.name} must be {parameter.words}, not {part.type.id}"
    if parameter.words.endswith(name) or name == "date":
        message = f"{function.name} needs {parameter.words}, not {part.type.id}"
    if parameter.usual:
        advice = cast_advice(part, PLAIN[parameter.usual])
    else:
        advice = Advice(part, "for a BLOB, write ISNULL(value) ? fallback : value")
    return advice.on(Mistake.ARGUMENT_TYPE, message)


def _date_part(context: Context, written: Syntax, node: Node | None) -> str | None:
    """The full name of the date part that the argument gives."""
    span = written.span
    if written.kind == "column" and written.text.lower() in DATE_PARTS:
        context.retract(span)
        message = "a date part is text"
        context.report(Mistake.DATE_PART.at(span, message, "put it in quotes", quote(written.text)))
        return None
    if node is None:
        return None
    static = context.statics.of(widened(node))
    if static is None or not isinstance(static.value, str):
        message = "a date part must be text that reads no column"
        hint = 'write one such as "day", or choose between calls with ? :'
        context.report(Mistake.DATE_PART.at(span, message, hint, ssis_code=_PART_NOT_STATIC))
    elif static.value.isascii() and (part := DATE_PARTS.get(static.value.lower())):
        return part
    else:
        parts = dict.fromkeys(DATE_PARTS.values())
        near = closest(static.value, parts)
        hint = "the closest is" if near else f"the parts are {', '.join(parts)}"
        message = f"{clip(quote(static.value))} is not a date part"
        context.report(Mistake.DATE_PART.at(span, message, hint, near and quote(near)))
    return None
