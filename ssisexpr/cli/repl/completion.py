"""Completes commands, files, functions, types, date parts, columns and variables."""

import re
from collections.abc import Iterable, Iterator

from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document

from ...catalogue import DATE_PART, DATE_PARTS, FUNCTIONS
from ...dialects import DIALECTS
from ...dtypes.types import TypeId
from ...syntax.lexer import reference
from .commands import COMMANDS
from .entries import COMMAND, expression_start, open_call
from .help import parameter_names
from .session import ReplSession

_STRING = r'"(?:[^"\\]|\\.)*+'
_BEING_TYPED = re.compile(
    rf'(?:{_STRING}"|\[[^\]]*+\]|.)*?({_STRING}|@?\[[^\]]*+|@?\w*+)', re.DOTALL
)
_LONGEST_COMPLETED = 2000


class EntryCompleter(Completer):
    def __init__(self, session: ReplSession) -> None:
        self._session = session

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterable[Completion]:
        before = document.text_before_cursor
        command = COMMAND.match(before)
        if command and command.end(1) == len(before):
            return _matching(command[1], {name: c.summary for name, c in COMMANDS.items()})
        if command and command[1] == "load":
            paths = PathCompleter(expanduser=True)
            return paths.get_completions(Document(before[command.end() :]), event)
        if len(before) > _LONGEST_COMPLETED or not (typed := _BEING_TYPED.fullmatch(before)):
            return ()
        if command and command[1] == "help":
            return _matching(
                typed[1], dict.fromkeys([*FUNCTIONS, *TypeId, "functions", "types"], "")
            )
        if command and command[1] == "sql" and typed.start(1) == command.end():
            return _matching(typed[1], {name: each.title for name, each in DIALECTS.items()})
        if command and command[1] == "terms":
            return _matching(typed[1], self._columns(typed[1]))
        start = expression_start(before)
        return (
            ()
            if start is None
            else self._in_expression(before[start : typed.start(1)], typed[1], event)
        )

    def _in_expression(self, before: str, word: str, event: CompleteEvent) -> Iterable[Completion]:
        call = open_call(before)
        function = FUNCTIONS.get(call.name) if call and call.argument == 0 else None
        if function and DATE_PART in function.params.values() and before.rstrip().endswith("("):
            return _matching(word, {f'"{part}"': "date part" for part in DATE_PARTS.values()})
        if word.startswith('"') or not (word or event.completion_requested):
            return ()
        if word.startswith("@"):
            variables = self._session.variables.items()
            return _matching(word, {f"@[{name}]": str(held.type) for name, held in variables})
        choices = self._columns(word)
        if not word.startswith("["):
            choices |= {
                f.name + ("(" if f.params else "()"): f.signature for f in FUNCTIONS.values()
            }
            choices |= {"NULL(": "NULL(type)", "TRUE": "", "FALSE": ""}
            if before.rstrip().endswith("("):
                choices |= {name: ", ".join(parameter_names(name)) for name in TypeId}
        return _matching(word, choices)

    def _columns(self, word: str) -> dict[str, str]:
        types = self._session.rows.types if self._session.rows else {}
        bracketed = word.startswith("[")
        return {
            f"[{name}]" if bracketed else reference(name): str(of) for name, of in types.items()
        }


def _matching(word: str, choices: dict[str, str]) -> Iterator[Completion]:
    """The choices that start as `word` does, case and punctuation aside; a namespace may go."""
    wanted = word.lstrip('@["').lower()
    for text, remark in choices.items():
        name = text.lstrip('@["').lower()
        if text != word and any(n.startswith(wanted) for n in (name, name.rpartition("::")[2])):
            yield Completion(text, -len(word), display_meta=remark)
