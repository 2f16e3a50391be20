"""The options of the commands that read and write rows."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import fields
from typing import Any

import click

from ..connectors import ReadOptions, WriteOptions
from ..dtypes import SsisType
from ..dtypes.locales import find_locale
from .groups import NamedValue
from .options import option_group

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


class Pair(NamedValue):
    """`LEFT=RIGHT`, cut at the first `=`, or at the last where only the left can hold one.

    A LEFT that is given twice is an error, unless it `repeats`.
    """

    def __init__(self, name: str, *, at_last: bool = False, repeats: bool = False) -> None:
        self.name = name
        self._cut = str.rpartition if at_last else str.partition
        self._repeats = repeats

    def name_in(self, text: str) -> str | None:
        return None if self._repeats or "://" in (left := self._cut(text, "=")[0]) else left

    def convert(
        self, value: str, param: click.Parameter | None, ctx: click.Context | None
    ) -> tuple[str, str]:
        left, _, right = self._cut(value, "=")
        if not left or not right or "://" in left:
            # The value may be a URL, whose password must not be shown.
            self.fail(f"write it as {self.name}", param, ctx)
        return left, right


class _Mapping(Pair):
    """FROM may start with an input, whose URL can hold an `=`."""

    def convert(
        self, value: str, param: click.Parameter | None, ctx: click.Context | None
    ) -> tuple[str, str]:
        left, _, right = value.rpartition("=")
        if "://" in left and ":" in left.partition("#")[2] and right:
            return left, right
        return super().convert(value, param, ctx)


def gathered(keyword: str, build: Callable[[dict[str, Any]], Any], *options: Any) -> Decorator:
    """Options that reach the command as one argument. `build` pops its own from the rest."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(command)
        def gather(*arguments: Any, **given: Any) -> Any:
            given[keyword] = build(given)
            return command(*arguments, **given)

        return option_group(*options)(gather)

    return decorate


def _build_reading(given: dict[str, Any]) -> ReadOptions:
    point = "."
    if given.get("locale"):
        point = getattr(find_locale(given["locale"]), "decimal", point)
    own = {
        field.name: given.pop(field.name) for field in fields(ReadOptions) if field.name in given
    }
    return ReadOptions(header=not given.pop("no_header"), decimal_point=point, **own)


def _build_writing(given: dict[str, Any]) -> WriteOptions:
    append, replace = given.pop("append"), given.pop("replace")
    if append and replace:
        raise click.UsageError("--append and --replace cannot be given together")
    if_exists: Any = "append" if append else "replace" if replace else "fail"
    columns = given.pop("renames"), given.get("locale"), given.pop("omitted")
    return WriteOptions(if_exists, *columns, best_fit=given.pop("best_fit"))


def _as_mapping(
    ctx: click.Context, param: click.Parameter, pairs: tuple[tuple[str, str], ...]
) -> dict[str, SsisType]:
    return {name: SsisType.parse(spelling) for name, spelling in pairs}


# Gives `reading: ReadOptions`.
reading_options = gathered(
    "reading",
    _build_reading,
    click.option(
        "--null",
        "nulls",
        metavar="TEXT",
        multiple=True,
        help="Read a text or number that is written as TEXT as NULL. You can repeat this option.",
    ),
    click.option(
        "--delimiter",
        metavar="TEXT",
        help="Split fields at this delimiter instead of detecting it. Give one or more characters; "
        "the word comma, semicolon, tab or bar; or none for a single column.",
    ),
    click.option(
        "--quote",
        metavar="CHAR",
        default='"',
        help="Use this text qualifier instead of the double quote. Give none if fields are not "
        "quoted.",
    ),
    click.option(
        "--encoding",
        metavar="NAME",
        help="Read text in this encoding or code page, such as utf-16 or 1250, instead of "
        "detecting it.",
    ),
    click.option(
        "--skip-rows",
        metavar="N",
        type=click.IntRange(0, 1_000_000),
        help="Skip this many lines or sheet rows above the header.",
    ),
    click.option(
        "--no-header",
        is_flag=True,
        help="Read the first row as data, and name the columns Column 0, Column 1 and so on.",
    ),
    click.option(
        "--query",
        metavar="SQL",
        help="Read the rows of this query from a database URL that has no #table.",
    ),
)

# Gives `writing: WriteOptions`.
writing_options = gathered(
    "writing",
    _build_writing,
    click.option(
        "--map",
        "renames",
        type=_Mapping("FROM=TO"),
        multiple=True,
        help="Write a column under another name. You can repeat this option.",
    ),
    click.option(
        "--omit",
        "omitted",
        metavar="COLUMN",
        multiple=True,
        help="Leave a column out of the output. You can repeat this option.",
    ),
    click.option("--append", is_flag=True, help="Add the rows to an existing table."),
    click.option("--replace", is_flag=True, help="Replace the rows of an existing table."),
    click.option(
        "--best-fit",
        is_flag=True,
        help="In a tsql:/// table, replace each character that a varchar column cannot hold, as "
        "SQL Server does.",
    ),
)

_DISPOSITIONS = click.Choice(["fail", "ignore", "redirect"], case_sensitive=False)

# Gives `types`, `on_error`, `on_truncation` and `errors`, as `JobOptions` takes them.
fault_options = option_group(
    click.option(
        "--type",
        "types",
        type=Pair("NAME=TYPE", at_last=True),
        multiple=True,
        callback=_as_mapping,
        help="Read a column as an SSIS type, as in Price=DT_NUMERIC,10,2. You can repeat this "
        "option.",
    ),
    click.option(
        "--on-error",
        type=_DISPOSITIONS,
        default="fail",
        help="Choose what happens when a row fails: stop the command (fail, the default), continue "
        "with NULL (ignore), or send the row to --errors (redirect).",
    ),
    click.option(
        "--on-truncation",
        type=_DISPOSITIONS,
        default="fail",
        help="Choose what happens when a value is truncated: stop the command (fail, the default), "
        "keep the shortened value (ignore), or send the row to --errors (redirect).",
    ),
    click.option(
        "--errors",
        metavar="OUTPUT",
        help="Write redirected rows to this file, sheet or table, with the extra columns "
        "ErrorCode, ErrorColumn and ErrorDescription.",
    ),
)

output_option = click.option(
    "-o",
    "--output",
    metavar="OUTPUT",
    default="-",
    help="Write to this file, sheet (book.xlsx#Sheet) or table (URL#table). By default, the "
    "rows go to standard output as CSV.",
)
