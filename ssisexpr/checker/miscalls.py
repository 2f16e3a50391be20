"""What to tell an author who calls a function that SSIS lacks, or with other arguments."""

from ..catalogue import FUNCTIONS
from ..dtypes.types import NUMBERS
from ..errors import Diagnostic, Edit, Span, clip
from ..syntax import Syntax
from ..syntax.foreign_types import ssis_type_for
from ..syntax.lexer import TYPE_NAMES
from ..syntax.mistakes import Mistake
from .advice import Operand, closest
from .context import Context
from .tree import Node

_WANTS_SEVERAL_GOT_ONE = 0xC00470F9
_WANTS_ONE_GOT_SEVERAL = 0xC00470FA

# Calls from SQL, Excel and C#, by name and number of arguments. {0} is the first argument as
# written, and {t0} the same in parentheses if it has an operator. Parentheses around a whole
# template are left out where the call is the whole expression.
_SAME_AS = {
    ("CHARINDEX", 2): "FINDSTRING({1}, {0}, 1)",
    ("CHARINDEX", 3): (
        "(FINDSTRING(SUBSTRING({1}, {2}, LEN({1})), {0}, 1) == 0 ? 0"
        " : FINDSTRING(SUBSTRING({1}, {2}, LEN({1})), {0}, 1) + {t2} - 1)"
    ),
    ("FIND", 2): "FINDSTRING({1}, {0}, 1)",
    ("SEARCH", 2): "FINDSTRING(UPPER({1}), UPPER({0}), 1)",
    ("INSTR", 2): "FINDSTRING({0}, {1}, 1)",
    ("INDEXOF", 2): "(FINDSTRING({0}, {1}, 1) - 1)",
    ("CONTAINS", 2): "(FINDSTRING({0}, {1}, 1) > 0)",
    ("STARTSWITH", 2): "(LEFT({0}, LEN({1})) == {t1})",
    ("ENDSWITH", 2): "(RIGHT({0}, LEN({1})) == {t1})",
    ("ISNULLOREMPTY", 1): '(ISNULL({0}) || {t0} == "")',
    ("FINDSTRING", 2): "FINDSTRING({0}, {1}, 1)",
    ("SUBSTRING", 2): "SUBSTRING({0}, {1}, LEN({0}))",
    ("ROUND", 1): "ROUND({0}, 0)",
    ("LEFT", 1): "LEFT({0}, 1)",
    ("RIGHT", 1): "RIGHT({0}, 1)",
    ("DATEDIFF", 2): 'DATEDIFF("day", {1}, {0})',
    ("LOG", 2): "(LN({0}) / LN({1}))",
    ("NULLIF", 2): "({t0} == {t1} ? NULL : {0})",
    ("MOD", 2): "({t0} % {t1})",
    ("NOT", 1): "!{t0}",
    ("SPACE", 1): 'REPLICATE(" ", {0})',
    ("TODAY", 0): "(DT_DBDATE)GETDATE()",
    ("EOMONTH", 1): (
        '(DT_DBDATE)DATEADD("day", -1, DATEADD("month", 1, DATEADD("day", 1 - DAY({0}), {0})))'
    ),
    **{(name, 2): "REPLACENULL({0}, {1})" for name in ("ISNULL", "IFNULL", "NVL")},
    **{(name, 3): "({t0} ? {1} : {2})" for name in ("IIF", "IF")},
    **{(name, 1): f'DATEPART("{name.lower()}", {{0}})' for name in ("HOUR", "MINUTE", "SECOND")},
    ("WEEKDAY", 1): 'DATEPART("weekday", {0})',
}
_OTHER_NAMES = {
    "LEN": "LENGTH CHAR_LENGTH",
    "SUBSTRING": "SUBSTR MID",
    "UPPER": "UCASE TOUPPER",
    "LOWER": "LCASE TOLOWER",
    "REPLACE": "SUBSTITUTE",
    "REPLICATE": "REPT REPEAT",
    "CODEPOINT": "ASCII UNICODE CODE",
    "CEILING": "CEIL",
    "POWER": "POW",
    "LOG": "LOG10",
    "GETDATE": "NOW SYSDATETIME",
    "GETUTCDATE": "SYSUTCDATETIME",
    "ISNULL": "ISBLANK",
}
_RENAMED = {other: name for name, others in _OTHER_NAMES.items() for other in others.split()}
_JOINED_BY = {"CONCAT": " + ", "CONCATENATE": " + ", "AND": " && ", "OR": " || "}
_NO_EQUIVALENT = {
    "CAST": "write a cast before its value, as in (DT_I4)value",
    "CONVERT": "write a cast before its value, as in (DT_WSTR,30)value",
    "FORMAT": "cast to DT_WSTR, then arrange the text with SUBSTRING, REPLACE and RIGHT",
    "TOSTRING": "cast to text, as in (DT_WSTR,30)value",
    "CHAR": 'write the character as an escape, such as "\\t", "\\n" or "\\x00A0"',
    "ISNUMERIC": "cast the text, and redirect or ignore the rows that fail",
    "ISDATE": "cast the text, and redirect or ignore the rows that fail",
    **dict.fromkeys(("MIN", "MAX"), "choose with ? :, as in a < b ? a : b"),
}


def diagnose(context: Context, syntax: Syntax, args: list[Node | None]) -> Diagnostic:
    """The mistake in a call whose name or number of arguments is not in the catalogue."""
    name = syntax.value
    if name == "NULL":
        context.retract(syntax.span)
        meant = ssis_type_for(syntax.args[0].text) if len(args) == 1 else None
        hint = "write" if meant else "write one such as NULL(DT_I4) or NULL(DT_WSTR,10)"
        fixed = meant and f"NULL({meant})"
        return Mistake.UNKNOWN_TYPE.at(syntax.span, "NULL needs an SSIS type", hint, fixed)
    rewritten = _rewritten(context, syntax, args)
    edit = Edit(syntax.span, rewritten) if rewritten else None
    if function := FUNCTIONS.get(name):
        wanted = len(function.params)
        message = f"{name} takes {wanted or 'no'} argument{'s' * (wanted != 1)}, not {len(args)}"
        ssis_code = None
        if wanted > 1 and len(args) == 1:
            ssis_code = _WANTS_SEVERAL_GOT_ONE
        elif wanted == 1 and len(args) > 1:
            ssis_code = _WANTS_ONE_GOT_SEVERAL
        hint = "in SSIS that is" if edit else f"write {function.signature}"
        return Mistake.ARGUMENT_COUNT.at(syntax.span, message, hint, edit, ssis_code=ssis_code)
    span = Span(syntax.span.start, syntax.span.start + len(syntax.text))
    message, last_name = f"there is no function {clip(syntax.text)}", name.rpartition(".")[2]
    if edit:
        return Mistake.UNKNOWN_FUNCTION.at(span, message, "in SSIS that is", edit)
    if name == "CONVERT" and args:
        context.retract(syntax.args[0].span)  # a type, not a column or a call
    if last_name in _NO_EQUIVALENT:
        return Mistake.UNKNOWN_FUNCTION.at(span, message, _NO_EQUIVALENT[last_name])
    if near := closest(name, FUNCTIONS):
        return Mistake.UNKNOWN_FUNCTION.at(span, message, "the closest name is", near)
    hint = "type .help functions in the REPL for a list"
    return Mistake.UNKNOWN_FUNCTION.at(span, message, hint)


def _rewritten(context: Context, syntax: Syntax, args: list[Node | None]) -> str | None:
    """The call as SSIS would have it, if it is known from another language."""
    texts = [context.text(arg.span) for arg in syntax.args]
    tight = [
        f"({text})" if arg.kind in ("chain", "conditional", "mistake") else text
        for arg, text in zip(syntax.args, texts, strict=True)
    ]
    owner, _, name = syntax.value.rpartition(".")
    if owner and owner not in ("MATH", "STRING"):  # a C# method, as in Name.ToUpper()
        if name == "SUBSTRING" and texts:
            texts[0] = f"{tight[0]} + 1"
        receiver = syntax.text.rpartition(".")[0]
        texts, tight = [receiver, *texts], [receiver, *tight]
    rewritten = None
    if template := _SAME_AS.get((name, len(texts))):
        rewritten = template.format(*texts, **{f"t{n}": text for n, text in enumerate(tight)})
    elif name in _RENAMED or (owner and name in FUNCTIONS):
        return f"{_RENAMED.get(name, name)}({', '.join(texts)})"
    elif name == "COALESCE" and len(texts) > 1:
        return "".join(f"REPLACENULL({t}, " for t in texts[:-1]) + texts[-1] + ")" * len(texts[1:])
    elif name in _JOINED_BY and len(texts) > 1 and not owner:
        if name.startswith("CONCAT"):
            tight = [
                _as_concat_piece(Operand.of(context, node, arg.span)) if node else text
                for node, arg, text in zip(args, syntax.args, tight, strict=True)
            ]
        rewritten = f"({_JOINED_BY[name].join(tight)})"
    elif name in TYPE_NAMES and len(texts) == 1:
        return f"({name}){tight[0]}"
    elif name == "CONVERT" and len(texts) == 2:
        return _converted(context, syntax.args[0].span, tight[1])
    is_whole = syntax.span.end - syntax.span.start == len(context.source.strip())
    if rewritten and is_whole and rewritten.startswith("(") and not rewritten.startswith("(DT_"):
        return rewritten[1:-1]
    return rewritten


def _as_concat_piece(part: Operand) -> str:
    """CONCAT takes numbers too, and reads NULL as empty text, which + does not."""
    text = f"(DT_WSTR,40){part.tight}" if part.type.id in NUMBERS else part.text
    return text if part.node.op == "literal" else f'REPLACENULL({text}, "")'


def _converted(context: Context, type_span: Span, operand: str) -> str | None:
    if (meant := ssis_type_for(context.source[type_span.start : type_span.end])) is None:
        return None
    context.retract(type_span)
    return f"({meant}){operand}"
