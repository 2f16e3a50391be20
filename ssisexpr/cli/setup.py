"""The `setup` command."""

from __future__ import annotations

import sys

import click

from ..analysis.setup.project_setup import setup_project
from .package_options import format_option
from .reports import echo_json, echo_lines, refusal_in_json
from .schema_option import schema_option


@click.command("setup")
@click.argument("folder")
@click.option(
    "-o",
    "--output",
    metavar="FILE.toml",
    help="Write the profile to this file instead of FOLDER/ssisexpr.toml.",
)
@schema_option
@format_option("text", "json")
def setup_command(folder: str, output: str | None, schema: tuple[str, ...], form: str) -> None:
    """Write a profile that runs a project's packages.

    It searches FOLDER for the entry packages and their order, the schema's SQL scripts, and the
    data files. Where it cannot decide, it writes a question in the profile. It runs no package and
    never overwrites a profile. The profile describes a trial that writes to a folder called out,
    which must not be or hold a link to another place.

    The exit status is 0 if there are no questions, 1 if there are questions, and 2 if the command
    is wrong. The JSON report has profile, packages, questions and notes.

    \b
    Example:
      ssisexpr setup project
      ssisexpr exec --profile project/ssisexpr.toml
    """
    with refusal_in_json(form):
        found = setup_project(folder, output, schema=schema)
    if form == "json":
        echo_json(found.record())
    else:
        echo_lines(found.lines())
    sys.exit(1 if found.questions else 0)
