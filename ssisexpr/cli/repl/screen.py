"""How the REPL shows values, tables, warnings and errors."""

import sys
from collections.abc import Iterable, Sequence

import click
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ...dtypes import SsisType
from ...errors import EvaluationError
from ...expression import Expression
from ...syntax.display import display
from ...syntax.mistakes import Caution
from ..messages import printable, safe_message

LONGEST_VALUE = 2000
LONGEST_CELL = 40
_PIPE_WIDTH = 1000


class Screen:
    def __init__(self) -> None:
        on_terminal = sys.stdout.isatty()
        width = None if on_terminal else _PIPE_WIDTH
        self._console = Console(force_terminal=on_terminal, width=width, highlight=False)

    def warn(self, expression: Expression, *, of_null: bool) -> None:
        """Shows the warning that a condition can be NULL, or all the others."""
        for warning in expression.warnings:
            if (warning.code == Caution.NULL_CONDITION.code) == of_null:
                self.complain(warning.render(expression.source), colour="yellow")

    def say(self, text: str | Text) -> None:
        self._console.print(_plain(text), soft_wrap=True)

    def complain(self, report: str, *, colour: str = "red") -> None:
        """Prints an error or a warning, with its heading and carets in colour on a terminal."""
        for line in printable(safe_message(report), lines=True).splitlines():
            is_marked = line.startswith(("error", "warning")) or line.lstrip().startswith("^")
            wanted = is_marked and not self._console.no_color
            click.echo(click.style(line, colour) if wanted else line, err=True)

    def show_value(self, value: object, of: SsisType) -> None:
        self.say(Text.assemble(styled(value, of, LONGEST_VALUE), "  ", (str(of), "dim")))

    def show_table(self, headings: Sequence[str], rows: Iterable[Sequence[str | Text]]) -> None:
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
        for heading in headings:
            table.add_column(Text(printable(heading)), overflow="fold")
        for row in rows:
            table.add_row(*map(_plain, row))
        with self._console.capture() as captured:
            self._console.print(table)
        click.echo("\n".join(line.rstrip() for line in captured.get().splitlines()))


def _plain(text: str | Text) -> Text:
    return Text("\n".join(map(printable, text.split("\n")))) if isinstance(text, str) else text


def styled(value: object, of: SsisType | None, most: int = LONGEST_CELL) -> Text:
    if isinstance(value, EvaluationError):
        return Text(f"error[{value.code}]", "red")
    style = "dim italic" if value is None else "green" if isinstance(value, str) else "cyan"
    return Text(display(value, of, most), style)
