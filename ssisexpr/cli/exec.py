"""The `exec` command."""

from __future__ import annotations

import sys
from typing import Any

import click

from ..errors import UsageError
from ..options import Option
from ..packages.execution import DryRuns, packages_to_run
from ..packages.package import Loader
from ..packages.run.options import RunOptions
from ..packages.run.profile import split_setting
from .feedback import note
from .options import option_group
from .package_options import (
    loader_options,
    packages_argument,
    pairs_option,
    refuse_url,
    same_server_option,
)
from .package_run import execute, prepared
from .profiles import ProjectCommand, chosen_profile, named_files
from .reports import refusal_in_json
from .run_support import run_options, shared_run_options, show_dry_runs
from .schema_option import schema_option

_FILE = click.Path(exists=True, dir_okay=False)


def _settings(
    ctx: click.Context, param: click.Parameter, texts: tuple[str, ...]
) -> list[tuple[str, str]]:
    found = list(map(split_setting, texts))
    if not all(found):
        raise click.BadParameter("write it as PATH=VALUE")
    return list(filter(None, found))


# Those that dtexec takes too
package_run_options = option_group(
    click.option(
        "-o",
        "--output",
        metavar="FOLDER",
        help="Write results to this folder, even after a failure. Each changed embedded "
        "table goes to tables/DATABASE.SCHEMA.TABLE.csv, unmapped files go under "
        "files/, and mail goes to mail/N.eml. A new run replaces what it writes there "
        "and deletes nothing else.",
    ),
    click.option(
        "--to",
        metavar="ENDING",
        default="csv",
        help="Write the tables under --output in this format, such as csv (the default), "
        "parquet, jsonl or xlsx.",
    ),
    click.option(
        "--publish",
        metavar="URL",
        help="After a successful run, copy the changed tables to this database.",
    ),
    click.option(
        "--replace", is_flag=True, help="Let --publish replace the rows of an existing table."
    ),
    click.option(
        "--keep-inputs/--no-keep-inputs",
        default=False,
        help="Make the run a trial, which leaves the mapped folders and --database "
        "unchanged. --no-keep-inputs overrides a profile that asks for a trial.",
    ),
    click.option(
        "--database",
        metavar="FILE",
        help="Keep the embedded databases in this file from one run to the next.",
    ),
    schema_option,
    click.option(
        "--accept-schema",
        is_flag=True,
        help="Record that the table definitions or seed statements of --schema have changed, "
        "without running them on --database.",
    ),
    click.option(
        "--init",
        metavar="[DATABASE=]FILE.sql",
        multiple=True,
        help="Run this SQL script on every run, after --schema and before the first task. It "
        "starts in DATABASE, or else in master.",
    ),
    pairs_option(
        "--table",
        "tables",
        "NAME=INPUT",
        "Replace the rows of an embedded table before the first task.",
    ),
    same_server_option,
    click.option(
        "--best-fit",
        is_flag=True,
        help="Replace any character that a varchar column cannot hold, instead of refusing it.",
    ),
    click.option(
        "--skip",
        metavar="TASK",
        multiple=True,
        help="Skip a task, container or event handler, and count it as a success. Give its "
        "name, or the last parts of its path in the package.",
    ),
    pairs_option(
        "--program",
        "program",
        "SAVED=LOCAL",
        "Start your program in place of the one that an Execute Process Task names. It "
        "does not run in a sandbox.",
    ),
    click.option(
        "--set",
        metavar="PATH=VALUE",
        multiple=True,
        callback=_settings,
        help="Set a property of the package, as dtexec's /Set does.",
    ),
    click.option(
        "--config",
        "configurations",
        type=_FILE,
        multiple=True,
        help="Apply a .dtsConfig file, as dtexec's /ConfigFile does.",
    ),
    click.option(
        "--env",
        metavar="NAME[=VALUE]",
        multiple=True,
        help="Let the package see an environment variable. Without VALUE, it gets the "
        "current value.",
    ),
    click.option(
        "--no-checkpoints",
        is_flag=True,
        help="Run a package that saves checkpoints from its start. No checkpoint is saved, "
        "so a later run does not resume.",
    ),
    pairs_option(
        "--expect",
        "expect",
        "NAME=INPUT",
        "Compare an embedded table or a written file with the rows that SSIS produced.",
    ),
    click.option(
        "--timeout",
        metavar="SECONDS",
        type=float,
        help="End the run after this long, even inside a loop, a query or --init. A Python "
        "replacement is not interrupted.",
    ),
    click.option(
        "--log", metavar="FILE", help="Append a line of JSON to this file for each event."
    ),
    click.option(
        "--junit",
        metavar="FILE",
        help="Also write the report as JUnit XML, with a test case for each task, comparison "
        "and package.",
    ),
    shared_run_options,
    loader_options,
)


@click.command("exec", cls=ProjectCommand)
@packages_argument("packages", "[PACKAGE]...", required=False)
@click.option(
    "--dry-run",
    is_flag=True,
    help="Run nothing, and report what each package needs or what stops it. PACKAGE may "
    "then be a folder or an archive.",
)
@click.option(
    "--stubs",
    "stubs_file",
    metavar="FILE.py",
    help="With --dry-run, write a starting file for --scripts, with a function for each "
    "Python replacement that is needed.",
)
@package_run_options
def exec_command(
    packages: tuple[str, ...],
    dry_run: bool,
    stubs_file: str | None,
    form: str,
    junit: str | None,
    loader: Loader,
    **given: Any,
) -> None:
    """Run whole packages in turn, until one fails.

    The packages' SQL Server connections lead to ssisexpr's embedded T-SQL database. The packages
    change files only in the folders that you map and in the output folder. If you name no PACKAGE,
    the packages of the --profile run.

    The exit status is 0 for success. It is 1 for a failure, a difference, something unsupported or
    Ctrl-C, 2 if the command is wrong or lacks something, and 143 after SIGTERM.

    The JSON report has succeeded, file, packages, variables, tasks, errors, tables, written,
    removed, matches, comparisons, notes and messages, and also error if the run was refused. They
    correspond to the fields of PackageResult in Python, where removed is called deleted. A dry run
    gives an array with file, runnable, blockers and needs for each package.

    \b
    Example:
      ssisexpr exec Nightly.dtsx --path 'C:\\Data=data' --schema schema.sql -o out
    """
    with refusal_in_json(form):
        options = run_options(given, named_files(click.get_current_context()))
        refuse_url(junit)
        refuse_url(stubs_file)
        paths = packages_to_run(packages, chosen_profile())
        if dry_run and junit and junit != chosen_profile().settings.get("junit"):
            raise UsageError(f"{Option('junit')} has no effect on a dry run", code="unused-option")
        if dry_run:
            sys.exit(_dry_run(paths, loader, options, form, stubs_file))
        if stubs_file:
            message = f"{Option('stubs')} works only with a dry run"
            raise UsageError(message, code="dry-run-only", hint=f"add {Option('dry_run', True)}")
        execution = prepared(loader.in_turn(paths), options, junit)
    sys.exit(0 if execute(execution, form=form, junit=junit) else 1)


def _dry_run(
    paths: list[str], loader: Loader, options: RunOptions, form: str, file: str | None
) -> int:
    dry_runs = DryRuns(loader, options, file)
    status = show_dry_runs(dry_runs.of(paths), form, is_of_flows=False)
    if dry_runs.write_stubs():
        note(f"wrote {file}; fill in its functions, and give it as {Option('scripts', file)}")
    elif file:
        note(f"nothing needs a Python replacement, so {file} was not written")
    return status
