"""The command line."""

import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import click

from .. import __version__
from ..errors import Error, UsageError
from ..options import spelling_options
from .groups import StrictGroup
from .messages import as_flag, clicks_message, printable, say
from .passwords import remember_passwords

# Each is defined as `<name>_command` in the module of its name, which loads only when it is used.
_COMMANDS = (
    *("eval", "format", "derive", "filter", "split", "union", "terms"),
    *("list", "check", "describe", "lineage", "diff"),
    *("setup", "run", "exec", "dtexec", "translate", "verify"),
)
_WITH_EXPRESSIONS = {"eval", "format", "derive", "filter", "split", "translate", "verify"}


@contextmanager
def _cleaning_clicks_errors() -> Iterator[None]:
    """They quote arguments, which may hold a password or a control character."""
    try:
        yield
    except click.exceptions.NoArgsIsHelpError:
        raise
    except click.ClickException as error:
        message = clicks_message(error)
        # Its own lines are choices, which click indents with a tab, and our hints.
        message = "\n  ".join(map(printable, re.split(r"\n\t|\n  (?=hint: )", message)))
        if isinstance(error, click.UsageError):
            raise click.UsageError(message, error.ctx) from None
        raise click.ClickException(message) from None


class _LazyGroup(StrictGroup):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*_COMMANDS]  # once it is loaded, the module `list` hides the built-in here

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module = import_module(f".{cmd_name}", __name__)
        command: click.Command = getattr(module, f"{cmd_name}_command")
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        remember_passwords(args, has_expressions=not _WITH_EXPRESSIONS.isdisjoint(args[:1]))
        for number, argument in enumerate(args, 1):
            # Python keeps bytes that it cannot decode as surrogates, which suit only a file's name.
            if re.search("[\ud800-\udfff]", argument) and not os.path.exists(argument):
                ctx.fail(f"argument {number} is not valid {sys.getfilesystemencoding()} text")
        with _cleaning_clicks_errors():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with spelling_options(as_flag), _cleaning_clicks_errors():
                return super().invoke(ctx)
        except Error as error:
            for message in (error.render(), *getattr(error, "__notes__", ())):
                say(message)
            sys.exit(2 if isinstance(error, UsageError) else 1)
        except BrokenPipeError:
            return None  # the reader, such as `head`, has had enough


@click.group(
    cls=_LazyGroup,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="ssisexpr")
@click.pass_context
def main(ctx: click.Context) -> None:
    """Test, understand, run or move SSIS packages without Windows or SQL Server.

    With no command, ssisexpr starts the REPL, in which you can try expressions. To see a command's
    options, give --help after its name.

    \b
    Examples:
      ssisexpr eval 'UPPER("it works")'
      ssisexpr describe FOLDER
      ssisexpr setup FOLDER
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Windows would give a pipe its ANSI code page, which lacks most characters.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    if ctx.invoked_subcommand is None:
        from .repl import run_repl

        run_repl()
