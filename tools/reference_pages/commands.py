"""docs/reference/commands.md, from the help of the command line and of the REPL."""

import inspect
import re
from collections.abc import Iterator
from string import ascii_lowercase

import click

from ssisexpr.cli import dtexec, dtexec_syntax, main
from ssisexpr.cli.repl.commands import COMMANDS
from ssisexpr.cli.repl.help import OVERVIEW

from .markdown import Page, anchor, escaped, fenced

_INTRODUCTION = """
This page describes every command and its options, in the words that `ssisexpr COMMAND --help`
prints. The [commands of the REPL](#the-repl) come last.
"""
_FLAG = re.compile(r"`[^`]*`|(?<![\w-])(--[a-z][a-z-]*|-[a-z]\b)")


def commands_page() -> Page:
    page = Page("Commands", _INTRODUCTION)
    for context in _contexts(click.Context(main, info_name="ssisexpr")):
        _add_command(page, context)
    entries = (
        _item(f".{name} {command.arguments}".strip(), page.required(command.summary, f".{name}"))
        for name, command in COMMANDS.items()
    )
    page.add(
        "## The REPL",
        "`ssisexpr` with no command starts the REPL. This is the overview that its `.help` shows.",
        fenced(OVERVIEW),
        "An entry that starts with a dot is one of these commands.",
        "\n".join(entries),
    )
    return page


def _contexts(context: click.Context) -> Iterator[click.Context]:
    yield context
    for child in _children(context):
        yield from _contexts(child)


def _children(context: click.Context) -> list[click.Context]:
    if not isinstance(group := context.command, click.Group):
        return []
    names = group.list_commands(context)
    return [click.Context(group.get_command(context, name), context, name) for name in names]


def _name(context: click.Context) -> str:
    return f"{_name(context.parent)} {context.info_name}" if context.parent else context.info_name


def _add_command(page: Page, context: click.Context) -> None:
    command, name, children = context.command, _name(context), _children(context)
    usage = ["COMMAND ..."] if children else command.collect_usage_pieces(context)
    page.add(f"## {name}", fenced(" ".join([name, *filter(None, usage)])))
    page.add(*_paragraphs(page.required(command.help, name)))
    if children:
        page.add("\n".join(["| Command | What it does |", "|---|---|", *map(_row, children)]))
    if options := [p for p in command.params if isinstance(p, click.Option) and not p.hidden]:
        page.add("Options:", "\n".join(_option(page, each, context) for each in options))
    page.add(*_paragraphs(command.epilog or ""))
    if command is dtexec.dtexec_command:
        page.add(*_dtexec_switches())


def _row(context: click.Context) -> str:
    summary = _prose(context.command.get_short_help_str(limit=1000)).replace("|", "\\|")
    return f"| [`{context.info_name}`](#{anchor(_name(context))}) | {summary} |"


def _paragraphs(help_text: str) -> Iterator[str]:
    """A paragraph that starts with a backspace keeps its lines, as it does in a terminal."""
    for paragraph in inspect.cleandoc(help_text).partition("\f")[0].split("\n\n"):
        _, is_verbatim, lines = paragraph.partition("\b\n")
        if not is_verbatim:
            yield _prose(paragraph)
        elif captioned := re.fullmatch(r"(\S.*:)\n((?: .*\n?)+)", lines):
            yield from (_prose(captioned[1]), fenced(captioned[2]))
        else:
            yield fenced(lines)


def _prose(text: str) -> str:
    text = _FLAG.sub(lambda found: f"`{found[1]}`" if found[1] else found[0], text)
    return escaped(" ".join(text.split()), "\\*<[")


def _item(term: str, meaning: str) -> str:
    return f"- `{term}`: {_prose(meaning)}"


def _option(page: Page, option: click.Option, context: click.Context) -> str:
    spelling, _ = option.get_help_record(context)
    sentences = [page.required(option.help, f"{_name(context)} {option.opts[-1]}")]
    extra = option.get_help_extra(context)
    if "required" in extra:
        sentences.append("This option is required.")
    if "default" in extra:
        sentences.append(f"The default is `{extra['default']}`.")
    if "range" in extra:
        sentences.append(f"The range is `{extra['range']}`.")
    return _item(spelling, " ".join(sentences))


def _dtexec_switches() -> Iterator[str]:
    treatments = {
        **dict.fromkeys([*dtexec._FOLLOWED.split(), "commandfile", "help"], "Followed"),
        **dict.fromkeys([*dtexec._RESUMES, "checkfile"], "Refused if it would resume a run"),
        **dict.fromkeys(dtexec._IDLE.split(), "Accepted, with no effect"),
        "server": "Accepted only with `/isserver`",
    }
    rows = ["| Switch | Shortest form | In ssisexpr |", "|---|---|---|"]
    for spelling in sorted((each.rstrip(":?") for each in dtexec_syntax._SPELLINGS), key=str.lower):
        name, shortest = spelling.lower(), spelling.rstrip(ascii_lowercase).lower()
        rows.append(f"| `/{name}` | `/{shortest}` | {treatments.get(name, 'Refused')} |")
    yield "These are all of dtexec's switches. Their letter case does not matter."
    yield "\n".join(rows)
