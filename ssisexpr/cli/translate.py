"""The `translate` command."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING, Any

import click

from ..connectors.names import counted, listed
from ..dtypes import SsisType
from ..errors import UsageError
from ..expression import compile
from ..jobs.options import refuse_unused
from ..packages.package import Loader, Package
from .feedback import note
from .groups import refuse_unknown_options
from .options import (
    TAKES_AN_EXPRESSION,
    columns_option,
    is_given,
    read_expression,
)
from .package_options import loader_options, pairs_option, path_option
from .reports import echo_lines
from .row_options import Pair, reading_options
from .schema_option import schema_option

if TYPE_CHECKING:
    from ..packages.run.options import RunOptions
    from ..porting.dbt.project import DbtProject
    from ..porting.flows.translating import FlowTranslation

_FOR_A_FLOW = (
    "flow",
    "output",
    "drop",
    "dbt",
    "compare",
    "sources",
    "connections",
    "mapped",
    "on",
    "schema",
    "same_server",
)


@click.command("translate", short_help="Translate to SQL.", context_settings=TAKES_AN_EXPRESSION)
@click.argument("source", metavar="[EXPR]", required=False, callback=read_expression)
@click.option(
    "--to",
    "dialect",
    metavar="DIALECT",
    required=True,
    help="Write SQL for duckdb, postgres, spark or tsql.",
)
@columns_option
@click.option(
    "--guarded",
    is_flag=True,
    help="Make the SQL fail wherever SSIS fails, including on truncation.",
)
@click.option(
    "--parameters",
    "as_parameters",
    is_flag=True,
    help="Write variables as SQL parameters in place of their values. A variable that only gives "
    "a cast's length or a date part is refused.",
)
@click.option(
    "--package",
    metavar="PATH",
    help="Translate this package or, with --dbt and -o, this folder of packages.",
)
@click.option("--flow", metavar="NAME", help="Translate only the data flow with this name.")
@click.option(
    "-o",
    "--output",
    metavar="FOLDER",
    help="Write the SQL files or the dbt project to this folder.",
)
@click.option("--drop", metavar="COMPONENT", multiple=True, help="Leave out this destination.")
@click.option(
    "--dbt",
    is_flag=True,
    help="With -o, write all the data flows as one dbt project. Without -o, print one model.",
)
@click.option(
    "--same-server",
    type=Pair("A=B", repeats=True),
    multiple=True,
    help="Treat server names A and B as one server, in a dbt project.",
)
@click.option(
    "--compare",
    is_flag=True,
    help="Run both the data flow and the SQL, and compare their rows. --source, --connection, "
    "--path and --on each imply this option.",
)
@pairs_option(
    "--source", "sources", "COMPONENT=INPUT", "Read a source's rows from INPUT for the comparison."
)
@pairs_option(
    "--connection",
    "connections",
    "NAME=URL",
    "Read a connection's sources from this database for the comparison.",
)
@path_option
@schema_option
@click.option("--on", metavar="URL", help="Run the comparison on this PostgreSQL server.")
@reading_options
@loader_options
def translate_command(
    source: str | None,
    dialect: str,
    columns: tuple[tuple[str, SsisType], ...],
    guarded: bool,
    as_parameters: bool,
    package: str | None,
    loader: Loader,
    **given: Any,
) -> None:
    """Translate an expression, a data flow or a folder of packages to SQL.

    With EXPR, it prints SQL that gives SSIS's values. With --package, it writes one SELECT for each
    destination of a data flow. With --package, --dbt and -o, it writes all the data flows as a dbt
    project. Anything that has no exact equivalent in the dialect is refused.

    The exit status is 1 if a comparison finds a difference or has no rows to compare, or if a dbt
    project lacks part of a data flow.

    \b
    Examples:
      ssisexpr translate 'Total / Qty' --to duckdb --col Total:DT_I4 --col Qty:DT_I4
      ssisexpr translate --package Load.dtsx --to duckdb -o models --source Orders=orders.csv
      ssisexpr translate --package Warehouse --to duckdb --dbt -o warehouse_dbt
    """
    if (source is None) == (package is None):
        refuse_unknown_options(click.get_current_context(), [source])
        raise click.UsageError("give either EXPR or --package")
    if source is None:
        if columns:
            raise click.UsageError("--col has no effect with --package")
        assert package
        sys.exit(_translate_package(loader, package, dialect, guarded, as_parameters, **given))
    for option in click.get_current_context().command.params:
        if option.name in _FOR_A_FLOW and is_given(option.name):
            raise click.UsageError(f"{option.opts[0]} needs --package")
    refuse_unused(given["reading"], [])
    locale = loader.locale or "en-US"
    expression = compile(source, dict(columns), loader.variables, locale, loader.now)
    sql = expression.to_sql(dialect, guarded=guarded, parameters=as_parameters)
    click.echo(sql, color=True)
    for remark in sql.remarks:
        note(remark)


def _translate_package(
    loader: Loader,
    path: str,
    dialect: str,
    guarded: bool,
    parameters: bool,
    *,
    flow: str | None,
    output: str | None,
    drop: tuple[str, ...],
    dbt: bool,
    same_server: tuple[tuple[str, str], ...],
    compare: bool,
    on: str | None,
    mapped: dict[str, str],
    **given: Any,
) -> int:
    from ..dialects import find_dialect
    from ..packages.run.options import RunOptions
    from ..porting.flows.options import TranslationOptions
    from ..porting.flows.translating import translate_flow

    compares = bool(compare or on or mapped or given["sources"] or given["connections"])
    if not compares:
        refuse_unused(given["reading"], [])
    is_project = dbt and output is not None
    if same_server and not is_project:
        raise click.UsageError("--same-server needs --dbt and -o")
    status = 0
    if compares or not is_project:
        made = translate_flow(
            _only_package(loader, path, is_project=is_project),
            dialect,
            flow,
            drop=drop,
            guarded=guarded,
            parameters=parameters,
            dbt=dbt,
            schema=given["schema"],
        )
    if dbt and output is not None:
        from ..porting.dbt.project import project_of

        options = TranslationOptions(find_dialect(dialect), guarded, parameters)
        project = project_of(loader, path, options, flow, drop, given["schema"], same_server)
        status = _write_project(project, output)
    else:
        _write_flow(made, output)
    if compares:
        status |= _compare(made, RunOptions(paths=mapped, **given), on)
    return status


def _only_package(loader: Loader, path: str, *, is_project: bool) -> Package:
    try:
        return loader.one(path)
    except UsageError as error:
        if error.code != "many-packages":
            raise
        more = (
            "a comparison takes one data flow at a time"
            if is_project
            else "--dbt -o FOLDER translates them all"
        )
        raise error.amended(hint=f"{error.hint}; {more}") from None


def _write_project(project: DbtProject, folder: str) -> int:
    from ..porting.dbt.estate import Need

    project.write(folder, note)
    echo_lines(
        [f"wrote a dbt project of {counted(len(project.models), 'model')} to {folder}"], err=True
    )
    lacking = {each[:2] for each in project.left if each.need is Need.FLOW}
    readme = os.path.join(folder, "README.md")
    if lacking:
        note(f"it lacks all or part of {counted(len(lacking), 'data flow')}")
    note(f"{readme} lists the sources to provide, and the manual work that remains")
    return int(bool(lacking))


def _write_flow(made: FlowTranslation, folder: str | None) -> None:
    if folder is not None:
        echo_lines((f"wrote {path}" for path in made.write(folder)), err=True)
    elif len(made) == 1:
        click.echo(next(iter(made.values())), nl=False, color=True)
    else:
        raise click.UsageError(f"the data flow has {len(made)} destinations, so give -o FOLDER")
    for remark in made.notes:
        note(remark)


def _compare(made: FlowTranslation, options: RunOptions, on: str | None) -> int:
    from ..porting.flows.comparing import compared

    agreements = compared(made, options, on)
    lines = [line for each in agreements for line in str(each).splitlines()]
    differs, has_rows = any(e.differs for e in agreements), any(e.equal for e in agreements)
    if not (differs or has_rows):
        lines.append("no destination received any rows, so nothing was compared")
    echo_lines(map(made.package.masker.message, lines), err=True)
    if held := [name for name, relation in made.reads.items() if relation.subquery]:
        note(made.package.masker.message(f"the comparison did not run the query of {listed(held)}"))
    return int(differs or not has_rows)
