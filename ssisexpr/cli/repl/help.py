"""Help on functions and types, drawn from the catalogue."""

import textwrap

from ...catalogue import DATE_PART, DATE_PARTS, FUNCTIONS, SECTIONS, Function
from ...checker.advice import closest
from ...dtypes.casts import CAST_TARGETS
from ...dtypes.types import PARAMETERS, TypeId
from ...errors import UsageError, clip
from ...syntax.lexer import TYPE_NAMES

OVERVIEW = """\
  LEFT("gearbox", 4)             Evaluate an expression.
  @[User::N] = 20                Set a variable, which takes the value's type.
  FINDSTRING?                    Show a function's help and examples.

  Enter                          Evaluate, or continue an unfinished expression
                                 on a new line. An empty line ends the entry.
  Alt-Enter                      Start a new line.
  Tab                            Complete a name, a command or a file path.
  Up, Ctrl-R                     Recall or search earlier entries.
  Ctrl-C                         Discard the entry, or stop the evaluation.

  A command with an optional EXPR uses the last expression if you leave it out.
"""
_NULL = """\
NULL(type)
  A NULL of that type, which is written as in a cast: NULL(DT_I4), NULL(DT_WSTR,10)."""


def parameter_names(name: str) -> list[str]:
    """The parameters of a function or of a type."""
    if name in FUNCTIONS:
        return list(FUNCTIONS[name].params)
    wanted = PARAMETERS.get(TypeId(name), {}) if name in TYPE_NAMES else {}
    return [parameter.replace("_", " ") for parameter in wanted]


def help_line(usage: str, summary: str) -> str:
    """A command beside its summary, in the columns of OVERVIEW."""
    lead = f"  {usage:31}"
    return textwrap.fill(summary, 80, initial_indent=lead, subsequent_indent=" " * len(lead))


def help_on(topic: str) -> str:
    name = topic.upper()
    if name in FUNCTIONS:
        return _function(FUNCTIONS[name])
    if name in TYPE_NAMES:
        targets = ", ".join(t for t in TypeId if t in CAST_TARGETS[TypeId(name)] and t != name)
        return f"{_cast(name)}\n{_wrapped(f'It can be cast to {targets}.')}"
    if name == "FUNCTIONS":
        return "\n".join(
            f"{title}\n{_wrapped(' '.join(f.name for f in functions))}"
            for title, functions in SECTIONS.items()
        )
    if name == "TYPES":
        return "\n".join(map(_cast, TypeId))
    if name == "NULL":
        return _NULL
    near = closest(name, [*FUNCTIONS, *TypeId])
    hint = f"the closest is {near}" if near else ".help functions lists the functions"
    raise UsageError(f"there is no help on {clip(topic)}", code="unknown-topic", hint=hint)


def _cast(name: str) -> str:
    return f"({', '.join([name, *parameter_names(name)])})"


def _wrapped(text: str) -> str:
    return textwrap.fill(text, 80, initial_indent="  ", subsequent_indent="  ")


def _function(function: Function) -> str:
    paragraphs = function.doc.split("\n\n")
    if DATE_PART in function.params.values():
        paragraphs.append(f"The parts are {', '.join(dict.fromkeys(DATE_PARTS.values()))}.")
    kinds = [f"  {name}: {parameter.words}" for name, parameter in function.params.items()]
    examples = [f"  > {source}\n  {value}" for source, value in function.examples.items()]
    blocks = [*map(_wrapped, paragraphs), "\n".join([*kinds, f"  result: {function.result}"])]
    return function.signature + "\n" + "\n\n".join([*blocks, "\n".join(examples)])
