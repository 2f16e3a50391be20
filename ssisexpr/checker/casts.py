"""Casts, `NULL(type)`, and the parameters of their types."""

import re

from ..dtypes.casts import CAST_TARGETS, depends_on_locale
from ..dtypes.promotion import PLAIN, digits
from ..dtypes.types import DECIMALS, INTEGERS, PARAMETERS, TEMPORALS, SsisType, T, TypeId
from ..errors import Diagnostic, Edit, Span, clip
from ..syntax import Syntax
from ..syntax.lexer import TYPE_NAMES
from ..syntax.mistakes import Mistake
from .advice import Operand, casts_between, listed, text_type_for
from .context import Context, converted, stand_in, widened
from .cuts import cut_to_fit
from .mismatches import bare_null_as
from .tree import Node

_CAST_CODE_PAGES = 0xC00470D1
# SSIS's code for each way that a parameter can be wrong: in a cast, and in NULL(...).
_PARAMETER_CODES = {
    "varies": (0xC0047093, 0xC0047090),
    "type": (0xC0047094, 0xC0047091),
    "length": (0xC00470F1, 0xC00470F5),
    "precision": (0xC00470AB, 0xC00470F3),
    "scale": (0xC00470AC, 0xC00470F4),
    "code_page": (0xC00470AA, 0xC00470F2),
}
_SAME_IN_EVERY_LOCALE = (
    r"(?i) *([+-]?[0-9]+|true|false|[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}([ T][0-9:.+ -]+)?) *"
)


def null(context: Context, syntax: Syntax, args: list[Node | None]) -> Node | None:
    target = _written_type(context, syntax, args, None)
    return Node("literal", target, syntax.span) if target else None


def cast(context: Context, syntax: Syntax, args: list[Node | None]) -> Node | None:
    *parameters, operand = args
    if (target := _written_type(context, syntax, parameters, operand)) is None:
        return None
    if operand is None:
        bare_null_as(context, syntax.args[-1], target)
    elif mistake := refusal(context, operand, target, syntax.span, Mistake.ILLEGAL_CAST):
        steps = casts_between(operand.type, target)
        if steps and target.id not in CAST_TARGETS[operand.type.id]:
            fixed = steps + Operand.of(context, operand, syntax.args[-1].span).text
            mistake = Mistake.ILLEGAL_CAST.at(
                syntax.span, mistake.message, "cast in two steps", fixed
            )
        context.report(mistake)
    else:
        if context.scope.data_flow:
            operand = cut_to_fit(context, operand, target, syntax.span)
        return Node("cast", target, syntax.span, (operand,))
    return stand_in(target, syntax.span)


def stored(context: Context, root: Node, target: SsisType) -> Node | None:
    """The result, converted as by storing it in a column of type `target`."""
    if mistake := refusal(context, root, target, root.span, Mistake.RESULT_TYPE):
        context.report(mistake)
        return None
    return Node("cast", target, root.span, (root,), implicit=True)


def refusal(
    context: Context, operand: Node, target: SsisType, span: Span, kind: Mistake
) -> Diagnostic | None:
    """Why `operand` cannot be converted to `target`, if it cannot."""
    source = operand.type
    if target.id not in CAST_TARGETS[source.id]:
        targets = listed(t for t in TypeId if t in CAST_TARGETS[source.id] - {source.id})
        hint = f"{source.id} can become {targets}"
        return kind.at(span, f"{source.id} cannot be converted to {target.id}", hint)
    if {source.id, target.id} == {T.STR, T.TEXT} and source.code_page != target.code_page:
        message = f"the code pages of {source} and {target} differ"
        return kind.at(span, message, "use the same code page in both", ssis_code=_CAST_CODE_PAGES)
    if context.scope.locale is None and depends_on_locale(source.id, target.id):
        text = operand.value if operand.op == "literal" else "?"
        if text is not None and not re.fullmatch(_SAME_IN_EVERY_LOCALE, str(text)):
            return Mistake.UNKNOWN_LOCALE.at(
                span,
                f"the locale {clip(context.scope.locale_name)} is not known, "
                f"and converting {source.id} to {target.id} depends on it",
                "give a Windows locale by name or LCID, such as en-US or 1033",
            )
    return None


def _written_type(
    context: Context, syntax: Syntax, parameters: list[Node | None], operand: Node | None
) -> SsisType | None:
    if syntax.text not in TYPE_NAMES:
        return None  # the parser has said so
    type_id = TypeId(syntax.text)
    wanted = PARAMETERS.get(type_id, {})
    if len(parameters) != len(wanted):
        context.report(_wrong_count(context, syntax, len(parameters), operand))
        return None
    if not wanted:
        return PLAIN[type_id]
    given: dict[str, int] = {}
    for (name, allowed), node in zip(wanted.items(), parameters, strict=True):
        if name == "scale" and "precision" in given:
            allowed = range(given["precision"] + 1)
        if node and (value := _parameter(context, syntax, name, allowed, node)) is not None:
            given[name] = value
    return SsisType(type_id, **given) if len(given) == len(wanted) else None


def _parameter(
    context: Context, syntax: Syntax, name: str, allowed: range | frozenset[int], node: Node
) -> int | None:
    def refuse(cause: str, problem: str, hint: str | None = None) -> None:
        message = f"the {name.replace('_', ' ')} of {syntax.text} {problem}"
        ssis_code = _PARAMETER_CODES[cause][syntax.kind == "null"]
        context.report(Mistake.TYPE_PARAMETERS.at(node.span, message, hint, ssis_code=ssis_code))

    if T.I4 not in CAST_TARGETS[node.type.id]:
        refuse("type", f"must be an integer, not {node.type.id}")
        return None
    integer = node if node.type.id in INTEGERS else converted(widened(node), PLAIN[T.I4])
    if (static := context.statics.of(integer)) is None:
        hint = "give the greatest length that any row needs" if name == "length" else None
        refuse("varies", "cannot depend on a column or the clock", hint)
    elif static.value is None:
        refuse("type", f"must be an integer, but {static.failure or 'it is NULL'}")
    elif static.value in allowed:
        return int(static.value)
    elif isinstance(allowed, range):
        longer = name == "length" and static.value > 0
        hint = "longer values are DT_NTEXT, DT_TEXT or DT_IMAGE" if longer else None
        refuse(name, f"must be from {allowed[0]} to {allowed[-1]}, not {static.value}", hint)
    else:
        refuse(name, f"cannot be {static.value}", "1252 is Western European, and 65001 is UTF-8")
    return None


def _wrong_count(context: Context, syntax: Syntax, count: int, operand: Node | None) -> Diagnostic:
    type_id = TypeId(syntax.text)
    names = list(PARAMETERS.get(type_id, {}))
    written = [context.text(parameter.span) for parameter in syntax.args[:count]]
    usual = _usual_parameters(type_id, operand.type if operand else None)
    fixed = ",".join([type_id, *written[: len(names)], *(str(usual[n]) for n in names[count:])])
    if type_id is T.DECIMAL and count == 2:  # as in SQL
        fixed = ",".join([T.NUMERIC, *written])
    words = listed(f"a {name.replace('_', ' ')}" for name in names) if names else "no parameters"
    message = f"{type_id} {'needs' if count < len(names) else 'takes'} {words}"
    written_out = Span(syntax.span.start, context.source.index(")", syntax.value.end) + 1)
    edit = Edit(written_out, f"{'NULL' * (syntax.kind == 'null')}({fixed})")
    return Mistake.TYPE_PARAMETERS.at(syntax.value, message, "write", edit)


def _usual_parameters(target: TypeId, source: SsisType | None) -> dict[str, int]:
    """Parameters that suit a cast from `source`, for a hint."""
    usual: dict[str, int] = {"length": 50, "code_page": 1252, "precision": 18}
    usual["scale"] = 7 if target in TEMPORALS else 4
    if source:
        usual["length"] = text_type_for(source).length or 1
        if target in DECIMALS and source.id in DECIMALS:
            usual["precision"], usual["scale"] = digits(source)
    return usual
