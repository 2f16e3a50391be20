"""The names in an expression's text, found before their types are known."""

import re
from collections.abc import Mapping

from ...errors import Span
from ...syntax.lexer import reference
from ..dtsx.flow_model import lineage_in

STRING = r'"(?:[^"\\]|\\.)*+"?'
_TOKEN = re.compile(
    rf"""{STRING}
    | @\[(?P<bracketed>[^\[\]]*+)\] | @(?P<bare>[\w@$\#]++)
    | (?P<lineage>\#\{{(?:(?!\#\{{).)*?\](?::invalid)?\}} | \#\{{[^{{}}]*+\}} | \#[0-9]++)
    | \[(?P<function>\w++)\](?=\s*+\() | \[[^\[\]]*+\] | \w[\w@$\#]*+""",
    re.VERBOSE | re.DOTALL,
)


def bare_name(written: str) -> str:
    """A variable's name without the @ and the brackets that an expression gives it."""
    return written.removeprefix("@").strip("[]")


def variables_in(source: str) -> dict[str, Span]:
    """Each variable as it is written, with where it first stands."""
    found: dict[str, Span] = {}
    if "@" in source:
        for token in _TOKEN.finditer(source):
            if name := token["bracketed"] or token["bare"]:
                found.setdefault(name, Span(*token.span()))
    return found


def with_variables_as(source: str, columns: Mapping[str, str]) -> str:
    """An expression with a column in place of each variable that one full name alone can mean."""

    def replace(token: re.Match[str]) -> str:
        written = token["bracketed"] or token["bare"]
        found = [name for name in columns if written in (name, name.partition("::")[2])]
        return f"[{columns[found[0]]}]" if len(found) == 1 else token[0]

    return _TOKEN.sub(replace, source)


def lineages_in(stored: str) -> list[str]:
    return [lineage_in(token["lineage"]) for token in _TOKEN.finditer(stored) if token["lineage"]]


def lineage_spans(stored: str) -> list[Span]:
    return [Span(*token.span()) for token in _TOKEN.finditer(stored) if token["lineage"]]


def with_column_names(stored: str, names: Mapping[str, str]) -> str:
    """A data flow's saved expression, with each lineage id in `names` replaced by its name.

    This is the friendly text, except that it cannot be out of step with what SSIS runs.
    """

    def replace(token: re.Match[str]) -> str:
        name = names.get(lineage_in(token["lineage"])) if token["lineage"] else None
        if name is None or name == token["lineage"]:
            return token["function"] or token[0]
        return reference(name)

    return _TOKEN.sub(replace, stored)
