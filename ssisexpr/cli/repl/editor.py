"""The line editor: highlighting, marked mistakes, the signature being typed, and history."""

import os
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import groupby
from pathlib import Path

import click
from prompt_toolkit import PromptSession
from prompt_toolkit.auto_suggest import AutoSuggestFromHistory
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.formatted_text.utils import split_lines
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.lexers import Lexer
from prompt_toolkit.styles import Style

from ...catalogue import FUNCTIONS
from ...errors import CompileError, Error, Span
from ...limits import MAX_MENDED_CHARACTERS
from ...syntax.lexer import TOKEN, TYPE_NAMES
from .completion import EntryCompleter
from .entries import COMMAND, expression_start, is_unfinished, open_call, open_parentheses
from .help import parameter_names
from .session import ReplSession

PROMPT = "ssis> "
_STYLE = {
    "prompt": "bold",
    "command": "bold",
    "function": "ansiblue bold",
    "type": "ansimagenta",
    "string": "ansigreen",
    "number": "ansicyan",
    "variable": "ansiyellow",
    "mistake": "ansired underline",
    "bottom-toolbar": "noreverse",
    "remark": "ansibrightblack",
    "argument": "bold underline",
    "problem": "ansired",
}
_KEYWORDS = {"TRUE": "number", "FALSE": "number", "NULL": "function"}
_KEYWORDS |= dict.fromkeys(TYPE_NAMES, "type")
_URL_WITH_SECRETS = re.compile(r"://.*[@?]")


def typed_entries(session: ReplSession) -> Iterator[str]:
    """The entries that the user types, until Ctrl-D."""
    inspector = Inspector(session)
    editor: PromptSession[str] = PromptSession(
        [("class:prompt", PROMPT)],
        multiline=True,
        prompt_continuation="...> ".rjust(len(PROMPT)),
        key_bindings=_key_bindings(),
        lexer=inspector,
        completer=EntryCompleter(session),
        auto_suggest=AutoSuggestFromHistory(),
        history=_history(),
        bottom_toolbar=lambda: inspector.toolbar(editor.default_buffer.document),
        style=Style.from_dict(_STYLE),
        reserve_space_for_menu=5,
    )
    while True:
        inspector.verdict.cache_clear()  # the last entry may have changed what is in scope
        try:
            yield editor.prompt()
        except KeyboardInterrupt:
            continue
        except EOFError:
            return


def _key_bindings() -> KeyBindings:
    keys = KeyBindings()

    @keys.add("enter")
    def accept_or_go_on(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        if is_unfinished(buffer.text) and buffer.document.lines[-1].strip():
            buffer.newline()
        else:
            buffer.validate_and_handle()

    @keys.add("tab")
    def complete(event: KeyPressEvent) -> None:
        # The menu that opens while typing may lag behind, so a sole choice is looked up at once.
        buffer = event.current_buffer
        if buffer.complete_state:
            buffer.complete_next()
            return
        request = CompleteEvent(completion_requested=True)
        match list(buffer.completer.get_completions(buffer.document, request)):
            case [only]:
                buffer.apply_completion(only)
            case _:
                buffer.start_completion(insert_common_part=True)

    @keys.add("escape", "enter")
    def go_on(event: KeyPressEvent) -> None:
        event.current_buffer.newline()

    return keys


class _DiscreetHistory(FileHistory):
    def store_string(self, string: str) -> None:
        if not _URL_WITH_SECRETS.search(string):  # it may hold a password
            super().store_string(string)


def _history() -> History:
    path = Path(
        os.environ.get("SSISEXPR_HISTORY") or Path(click.get_app_dir("ssisexpr"), "history")
    )
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))
    except OSError:
        return InMemoryHistory()
    return _DiscreetHistory(path)


class Inspector(Lexer):
    """Looks at the entry as it is typed."""

    def __init__(self, session: ReplSession) -> None:
        self._session = session
        self.verdict = lru_cache(maxsize=4)(self._verdict)

    def _verdict(self, entry: str) -> tuple[list[Span], StyleAndTextTuples]:
        """The spans at fault, and a line about the first; or no spans, and the type."""
        start = expression_start(entry)
        if start is None or len(entry) > MAX_MENDED_CHARACTERS or not entry[start:].strip():
            return [], []
        source = entry[start:]
        closed = source + ")" * open_parentheses(source)
        try:
            return [], [("class:remark", str(self._session.compile(closed, optimise=False).type))]
        except CompileError as error:
            # What is only unfinished is no mistake yet: an open call, or the word at the very end.
            found = [
                each
                for each in error.diagnostics
                if each.code != "unclosed"
                and each.span.start < len(source.rstrip())
                and each.span.end <= len(source)
                and not (each.code.startswith("unknown") and each.span.end == len(source))
            ]
        except Error:
            found = []
        spans = [Span(start + each.span.start, start + each.span.end) for each in found]
        words = [" - ".join(filter(None, [each.message, each.hint])) for each in found[:1]]
        return spans, [("class:problem", line) for line in words]

    def lex_document(self, document: Document) -> Callable[[int], StyleAndTextTuples]:
        entry = document.text
        styles = [""] * len(entry)

        def paint(start: int, end: int, style: str) -> None:
            styles[start:end] = [f"class:{style}"] * (min(end, len(entry)) - start)

        if command := COMMAND.match(entry):
            paint(0, command.end(1), "command")
        if (start := expression_start(entry)) is not None:
            for token in TOKEN.finditer(entry, start if command else 0, MAX_MENDED_CHARACTERS):
                kind = token.lastgroup or ""
                word, is_call = token[kind].upper(), entry.startswith("(", token.end())
                style = "function" if is_call and word in FUNCTIONS else _KEYWORDS.get(word, kind)
                paint(*token.span(kind), style)
        for span in self.verdict(entry)[0]:
            paint(*span, "mistake")
        runs = groupby(zip(styles, entry, strict=True), key=lambda pair: pair[0])
        lines = list(split_lines([(style, "".join(c for _, c in run)) for style, run in runs]))
        return lambda number: lines[number] if number < len(lines) else []

    def toolbar(self, document: Document) -> StyleAndTextTuples:
        """The signature of the call at the cursor, then the first mistake or the type."""
        before = document.text_before_cursor[:MAX_MENDED_CHARACTERS]
        start = expression_start(before)
        call = None if start is None else open_call(before[start:])
        signature: StyleAndTextTuples = []
        if call and (call.name in FUNCTIONS or call.name in TYPE_NAMES):
            is_cast = call.name in TYPE_NAMES
            signature.append(("", f"({call.name}" if is_cast else f"{call.name}("))
            for index, name in enumerate(parameter_names(call.name)):
                style = "class:argument" if index == call.argument else ""
                signature += [("", ", " if index or is_cast else ""), (style, name)]
            signature.append(("", ")  "))
        return [*signature, *self.verdict(document.text)[1]] or [("", " ")]
