"""The options that the commands on packages share."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from ..connectors import Address
from ..connectors.variable_file import read_variable_file
from ..errors import UsageError
from ..expression.settings import read_variables
from ..options import Option
from ..packages.package import Loader
from .messages import REVEALS
from .options import Command, evaluation_options, is_given
from .passwords import has_passwords, without_passwords
from .profiles import chosen_profile
from .row_options import Pair, gathered
from .startup import allow_pandas


def _build_loader(given: dict[str, Any]) -> Loader:
    file, locale = given.pop("var_file"), given.pop("locale")
    from_file = read_variable_file(file, locale) if file else {}
    values = from_file | read_variables(given.pop("variables"), locale)
    profile = chosen_profile()
    others = given.pop("now"), locale, given.pop("exclude"), given.pop("reveal")
    return Loader(values, *others, environment=profile.environment, profile=profile)


def _reveal(ctx: click.Context, param: click.Parameter, reveal: bool) -> bool:
    ctx.meta[REVEALS] = reveal
    return reveal


# Gives `loader: Loader`. It takes `locale`, so it stands below options that read that.
loader_options = gathered(
    "loader",
    _build_loader,
    evaluation_options,
    click.option(
        "--var-file",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help="Set variables from a JSON object, or from a .env file with lines of "
        "NAME=VALUE. Nothing in a .env file is interpolated, and a path keeps its "
        "backslashes.",
    ),
    click.option(
        "--exclude",
        metavar="GLOB",
        multiple=True,
        help="When searching a folder, leave out each file or folder whose path ends with "
        "this pattern.",
    ),
    click.option(
        "--reveal",
        is_flag=True,
        callback=_reveal,
        help="Show the package's passwords and keys instead of masking them.",
    ),
)


def _check_paths(ctx: click.Context, param: click.Parameter, given: Any) -> Any:
    """A report names each file that cannot be read, and this one would be a password."""
    for at, path in enumerate([given] if isinstance(given, str) else given):
        if not path:  # as an unset shell variable gives; it would mean the whole current folder
            raise click.BadParameter("it is empty")
        is_there = os.path.exists(path.partition("#")[0]) or os.path.exists(path)
        if not is_there and without_passwords(path, is_message=True) != path:
            raise click.BadParameter("it names no file, and seems to hold a password")
        if not is_there and at and has_passwords():  # a shell may have cut one at a space
            raise click.BadParameter(f"path {at + 1} names no file, and may be part of a password")
    return given


def packages_argument(
    name: str, metavar: str, nargs: int = -1, *, required: bool = True
) -> Callable[[Command], Command]:
    return click.argument(
        name, metavar=metavar, nargs=nargs, required=required, callback=_check_paths
    )


paths_argument = packages_argument("paths", "PATH...")


def format_option(*formats: str) -> Callable[[Command], Command]:
    return click.option(
        "--format",
        "form",
        type=click.Choice(formats),
        default="text",
        help="Choose the format of the report. The default is text.",
    )


def pairs_option(flag: str, name: str, spelling: str, text: str) -> Callable[[Command], Command]:
    """A repeatable `LEFT=RIGHT`, which reaches the command as the mapping `name`."""
    return click.option(
        flag,
        name,
        type=Pair(spelling),
        multiple=True,
        callback=lambda ctx, param, pairs: dict(pairs),
        help=text,
    )


def refuse_url(path: str | None) -> None:
    """A URL or a connection string must not become the name of a file."""
    if path and (address := Address.parse(path)).kind == "database" and not os.path.exists(path):
        message = f"{address} is a URL or a connection string, but a file path is expected"
        raise UsageError(message, code="bad-path")


_PROJECT_ENDINGS = tuple(
    ".dtsx .dtsconfig .ispac .conmgr .params .dtproj .sql .sqlproj .dacpac".split()  # noqa: SIM905
)


def _check_report_file(ctx: click.Context, param: click.Parameter, path: str) -> str:
    if any(each.lower().endswith(_PROJECT_ENDINGS) for each in (path, os.path.realpath(path))):
        raise UsageError(
            f"{path} has the extension of a project file, so a report will not be written to it",
            code="bad-option",
        )
    refuse_url(path)
    return path


def refuse_text_as(output: str, *formats: str) -> None:
    """A file whose ending names one of `formats` does not get plain text unless that was chosen."""
    ending = os.path.splitext(output)[1].lower().removeprefix(".")
    wanted = "html" if ending == "htm" else ending
    if wanted in formats and not is_given("form"):
        message = f"{output} would get plain text, which is the default format"
        raise UsageError(message, code="bad-option", option=Option("format", wanted))


report_file_option = click.option(
    "-o",
    "--output",
    metavar="FILE",
    default="-",
    callback=_check_report_file,
    help="Write to this file instead of standard output.",
)
same_server_option = click.option(
    "--same-server",
    type=Pair("A=B", repeats=True),
    multiple=True,
    help="Treat these two server names as the same server.",
)


def _for_scripts(ctx: click.Context, param: click.Parameter, path: str | None) -> str | None:
    if path:
        allow_pandas()
    return path


scripts_option = click.option(
    "--scripts",
    metavar="FILE.py",
    type=click.Path(exists=True, dir_okay=False),
    callback=_for_scripts,
    help="Load Python replacements for scripts, third-party code or other tasks and "
    "components. The file defines a mapping called scripts, from names to "
    "functions.",
)
path_option = pairs_option(
    "--path", "mapped", "SAVED=LOCAL", "Map a folder or file that the package names to a local one."
)
# It reaches `ReadOptions` through `reading_options`.
excel_option = click.option(
    "--excel-mixed",
    type=click.Choice(["error", "null"]),
    default="error",
    help="Choose how an Excel Source reads text in a column of numbers or dates. The "
    "default is an error, while SSIS reads NULL.",
)
connection_option = pairs_option(
    "--connection", "connections", "NAME=URL", "Point a connection manager at your own database."
)
trust_option = click.option(
    "--trust-sql",
    is_flag=True,
    help="Send SQL to your database even if its effects cannot be checked, such as a "
    "procedure call.",
)
