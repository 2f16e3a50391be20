"""The `check` command."""

from __future__ import annotations

import sys
from dataclasses import replace

import click

from ..analysis.check.findings import Finding, as_sarif, grouped_text
from ..analysis.check.report import check_packages
from ..packages.package import Loader
from .messages import safe_message
from .package_options import format_option, loader_options, paths_argument
from .reports import echo_json, echo_lines, refusal_in_json
from .schema_option import schema_option


@click.command("check")
@paths_argument
@format_option("text", "json", "sarif")
@click.option(
    "--all",
    "everything",
    is_flag=True,
    help="Also warn about each cast (may-truncate) and destination column "
    "(narrow-column) that is too short for some possible values. Most of these are "
    "intentional.",
)
@click.option("--strict", is_flag=True, help="Exit with status 1 if there is a warning.")
@click.option(
    "--ignore",
    metavar="CODE",
    multiple=True,
    help="Leave out the findings that have this code. You can repeat this option.",
)
@click.option(
    "--baseline",
    type=click.Path(exists=True, dir_okay=False),
    help="Leave out the findings that an earlier check wrote with --format json. "
    "Findings are matched by file name, code, path in the package and message, so "
    "lines and folders can move.",
)
@schema_option
@loader_options
def check_command(
    paths: tuple[str, ...],
    form: str,
    everything: bool,
    strict: bool,
    ignore: tuple[str, ...],
    baseline: str | None,
    schema: tuple[str, ...],
    loader: Loader,
) -> None:
    """Find what is broken or risky in packages.

    PATH is a .dtsx file, an .ispac archive, or a folder to search. No task is run. The exit status
    is 1 if there is an error, or a file that cannot be read, such as an encrypted package.

    The text report groups the repeats of a warning, while JSON and SARIF list every finding. In
    SARIF, a finding inside an archive points at the archive.

    \b
    Example:
      ssisexpr check project --schema database --strict
    """
    with refusal_in_json(form):
        report = check_packages(
            paths,
            all=everything,
            strict=strict,
            ignore=ignore,
            baseline=baseline,
            schema=schema,
            **loader.options,
        )
    findings = list(map(_without_passwords, report.findings))
    if form == "text":
        for paragraph in grouped_text(findings):
            echo_lines([*paragraph.split("\n"), ""])
    else:
        echo_json([each.to_json() for each in findings] if form == "json" else as_sarif(findings))
    click.echo(report.summary, err=True)
    sys.exit(0 if report.passed else 1)


def _without_passwords(finding: Finding) -> Finding:
    found = finding.diagnostic
    return replace(finding, diagnostic=replace(found, hint=found.hint and safe_message(found.hint)))
