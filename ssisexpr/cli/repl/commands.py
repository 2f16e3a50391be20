"""Carries out one entry: an expression, an assignment, a question or a dot command."""

import datetime as dt
import time
from collections.abc import Callable
from typing import NamedTuple

import click

from ...checker.advice import closest
from ...dtypes import SsisType
from ...dtypes.locales import EN_US, find_locale
from ...errors import Error, UsageError, clip, show
from ...syntax import split_assignment
from ...syntax.lexer import reference
from ...syntax.printer import format_expression
from ..messages import say
from .entries import COMMAND, DIALECT, HELP, RETYPE, ROW_NUMBER
from .help import OVERVIEW, help_line, help_on
from .screen import styled
from .session import ReplSession

_TERMS_SHOWN = 15

Action = Callable[[ReplSession, str], None]


class Command(NamedTuple):
    arguments: str
    summary: str
    action: Action


COMMANDS: dict[str, Command] = {}


def _command(name: str, arguments: str, summary: str) -> Callable[[Action], Action]:
    def declare(action: Action) -> Action:
        COMMANDS[name] = Command(arguments, summary, action)
        return action

    return declare


def run_entry(session: ReplSession, entry: str) -> None:
    """Carries out `entry` and shows what came of it, which may be an error."""
    if not (entry := entry.strip()):
        return
    started, was_timed = time.perf_counter(), session.is_timed
    try:
        _dispatch(session, entry)
    except Error as error:
        session.screen.complain(error.render())
    except click.ClickException as error:
        session.screen.complain(f"error[usage]: {error.format_message()}")
    except MemoryError:
        session.screen.complain("error[memory]: there is not enough memory")
    except KeyboardInterrupt:
        session.screen.complain("interrupted")
    except BrokenPipeError:
        raise
    except Exception as error:  # a fault of ours must not cost the user their session
        session.screen.complain(
            f"error[internal]: {error!r}\n  hint: this is a bug; please report it"
        )
    if was_timed and session.is_timed:
        session.screen.say(f"{(time.perf_counter() - started) * 1000:,.2f} ms")


def _dispatch(session: ReplSession, entry: str) -> None:
    if command := COMMAND.match(entry):
        name = "quit" if command[1].lower() == "exit" else command[1].lower()
        if name not in COMMANDS:
            near = closest(name, COMMANDS)
            hint = f"the closest is .{near}" if near else ".help lists them"
            raise UsageError(
                f"there is no command .{clip(name)}", code="unknown-command", hint=hint
            )
        COMMANDS[name].action(session, entry[command.end() :])
    elif question := HELP.fullmatch(entry):
        _help(session, question[1] or question[2])
    elif entry in ("help", "quit", "exit") and not (session.rows and entry in session.rows.types):
        _dispatch(session, f".{entry}")
    else:
        target, source = split_assignment(entry)
        if target:
            session.assign(target, source)
        else:
            session.evaluate(source)


def _or_last(session: ReplSession, source: str) -> str:
    if not (source := source or session.last_source):
        raise UsageError(
            "there is no expression yet", code="empty", hint="type one after the command"
        )
    session.last_source = source
    return source


@_command(
    "load",
    "INPUT [OPTIONS]",
    "Read rows into memory, using the current locale. It takes --type and the other reading "
    "options of `ssisexpr derive`.",
)
def _load(session: ReplSession, arguments: str) -> None:
    from ...connectors.names import counted
    from .rows import LoadedRows, Request

    rows = session.rows = LoadedRows(Request.parse(arguments), session.locale)
    size = f"{counted(rows.table.num_rows, 'row')}, {counted(rows.table.num_columns, 'column')}"
    session.screen.say(f"{rows.name}: {size}")


@_command("columns", "", "List the columns and their types.")
def _columns(session: ReplSession, _: str) -> None:
    rows = session.loaded()
    session.screen.show_table(
        ["column", "type", "NULLs"],
        (
            [clip(reference(name), 200), str(of or "none"), f"{rows.table[name].null_count:,}"]
            for name, of in rows.types.items()
        ),
    )


@_command("vars", "", "List the variables and their types.")
def _vars(session: ReplSession, _: str) -> None:
    if not session.variables:
        session.screen.say("There are no variables. Set one with @[User::N] = 20")
        return
    typed = {f"@[{name}]": session.compile(f"@[{name}]") for name in session.variables}
    rows = ((name, str(read.type), styled(read({}), read.type)) for name, read in typed.items())
    session.screen.show_table(["variable", "type", "value"], rows)


@_command(
    "type",
    "[EXPR | COLUMN=TYPE]",
    "Show an expression's type without evaluating it, or reload the rows with a column read as "
    "TYPE.",
)
def _type(session: ReplSession, argument: str) -> None:
    if not (retype := RETYPE.fullmatch(argument)):
        session.screen.say(str(session.compile(_or_last(session, argument)).type))
        return
    request = session.loaded().request.with_type(retype[1], of := SsisType.parse(retype[2]))
    session.rows = type(session.loaded())(request, session.locale)
    session.screen.say(f"{reference(retype[1])} is {of}")


@_command(
    "explain",
    "[row N] [EXPR]",
    "Show the type and value of every part of an expression. By default it uses the first row "
    "that fails, or else the first row.",
)
def _explain(session: ReplSession, argument: str) -> None:
    chosen = ROW_NUMBER.match(argument)
    expression = session.compile(
        _or_last(session, argument[chosen.end() :] if chosen else argument)
    )
    row: dict[str, object] = {}
    if expression.columns:
        number, row = session.loaded().row_to_explain(
            expression, int(chosen[1]) if chosen else None
        )
        session.screen.say(f"row {number}")
    session.screen.say(str(expression.explain(row)))


@_command("format", "[EXPR]", "Format an expression so that it is easy to read.")
def _format(session: ReplSession, argument: str) -> None:
    click.echo(format_expression(_or_last(session, argument)))


@_command(
    "sql",
    "DIALECT [guarded] [EXPR]",
    "Translate an expression to SQL for duckdb, postgres, spark or tsql.",
)
def _sql(session: ReplSession, argument: str) -> None:
    asked = DIALECT.match(argument)
    if asked is None:
        raise UsageError(".sql needs a dialect", code="usage", hint="type .sql duckdb")
    expression = session.compile(_or_last(session, argument[asked.end() :]))
    sql = expression.to_sql(asked[1], guarded=bool(asked[2]))
    click.echo(sql)
    for remark in sql.remarks:
        say(f"note: {remark}")


@_command(
    "verify",
    "SQL",
    "Look for a loaded or generated row on which this DuckDB SQL differs from the last expression.",
)
def _verify(session: ReplSession, sql: str) -> None:
    from ...porting.verifying import verify

    expression = session.compile(_or_last(session, ""))
    rows = session.rows.read_by(expression) if session.rows and expression.columns else None
    session.screen.say(str(verify(expression, sql, rows=rows)))


@_command("locale", "[NAME]", "Show or set the locale, by name or LCID.")
def _locale(session: ReplSession, name: str) -> None:
    if (locale := find_locale(name or session.locale or EN_US.name)) is None:
        hint = "give a name such as de-DE, or an LCID such as 1031"
        raise UsageError(f"{show(name)} is not a locale", code="unknown-locale", hint=hint)
    if name:
        session.locale = locale.name
    session.screen.say(
        f"{locale.name} ({locale.lcid}): {locale.date_pattern}, 1234{locale.decimal}5"
    )


@_command(
    "now", "[ISO | off]", "Show or set the time that GETDATE() returns; off restarts the clock."
)
def _now(session: ReplSession, text: str) -> None:
    if text:
        try:
            session.now = None if text.lower() == "off" else dt.datetime.fromisoformat(text)
        except ValueError:
            raise UsageError(
                f"{show(text)} is not like 2024-01-31T09:30:00", code="usage"
            ) from None
    session.screen.say(
        f"The clock is fixed at {session.now}" if session.now else "The clock is running"
    )


@_command("terms", "COLUMN | TEXT", "Show the most common nouns and noun phrases.")
def _terms(session: ReplSession, argument: str) -> None:
    if not argument:
        raise UsageError(".terms needs a column or some text", code="usage")
    from ...connectors import as_text, find_column, require_column
    from ...terms.extract_terms import extract_terms

    rows, name = session.rows, argument.strip("[]")
    is_name = name != argument or name.isidentifier()
    if rows and (is_name or find_column(name, list(rows.types))):
        column = require_column(name, list(rows.types), rows.name)
        texts = as_text(rows.table[column].combine_chunks())
    else:
        texts = [argument.strip('"')]
    found = extract_terms(texts, "both", min_frequency=1)
    best = found.slice(0, _TERMS_SHOWN).to_pylist()
    session.screen.show_table(
        ["term", "frequency"], ([t["Term"], f"{t['Score']:,.0f}"] for t in best)
    )
    if found.num_rows > len(best):
        session.screen.say(f"and {found.num_rows - len(best):,} more")


@_command("timer", "[on | off]", "Show how long each entry takes.")
def _timer(session: ReplSession, setting: str) -> None:
    if setting.lower() not in ("", "on", "off"):
        raise UsageError(".timer takes on or off", code="usage")
    session.is_timed = setting.lower() == "on" if setting else not session.is_timed
    session.screen.say(f"The timer is {'on' if session.is_timed else 'off'}")


@_command(
    "help",
    "[NAME]",
    "Show help on a command, function or type. The names `functions` and `types` list them all.",
)
def _help(session: ReplSession, topic: str) -> None:
    if topic and topic.lstrip(".") not in COMMANDS:
        session.screen.say(help_on(topic))
        return
    if not topic:
        session.screen.say(OVERVIEW)
    for name, command in COMMANDS.items():
        if topic.lstrip(".") in ("", name):
            session.screen.say(help_line(f".{name} {command.arguments}", command.summary))


@_command("quit", "", "Leave the REPL. Ctrl-D does the same.")
def _quit(session: ReplSession, _: str) -> None:
    session.is_over = True
