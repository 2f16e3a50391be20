"""The commands for leaving SSIS: translate and verify."""

import datetime as dt
import re
import sys
from typing import Any

import click

from ..connectors import Address, ReadOptions
from ..dtypes import SsisType
from ..expression import compile
from ..expression.settings import Setting, read_variables
from ..jobs.options import refuse_unused
from ..packages.package import Loader, Package
from .feedback import note
from .groups import NamedValue
from .messages import safe_message
from .options import evaluation_options, is_given
from .package_options import loader_options, pairs_option, path_option
from .reports import echo_lines
from .row_options import reading_options
from .single import TAKES_AN_EXPRESSION, read_expression

_COLUMN = re.compile(r"(.+?)(?::\s*(\(?DT_[^:]*))?", re.IGNORECASE | re.DOTALL)


class _ColumnType(NamedValue):
    name = "NAME[:TYPE]"

    def convert(
        self, value: str, param: click.Parameter | None, ctx: click.Context | None
    ) -> tuple[str, SsisType]:
        found = _COLUMN.fullmatch(value) or self.fail(f"write it as {self.name}", param, ctx)
        return found[1].strip(), SsisType.parse(found[2] or "DT_WSTR")

    def name_in(self, text: str) -> str | None:
        return found[1].strip() if (found := _COLUMN.fullmatch(text)) else None


_columns_option = click.option(
    "--col",
    "columns",
    type=_ColumnType(),
    multiple=True,
    help="Declare a column, as in Qty:DT_I4. Without a type it is text. Repeatable.",
)


_FOR_A_FLOW = ("flow", "output", "drop", "dbt", "compare", "sources", "connections", "mapped", "on")


@click.command("translate", short_help="Translate to SQL.", context_settings=TAKES_AN_EXPRESSION)
@click.argument("source", metavar="[EXPR]", required=False, callback=read_expression)
@click.option(
    "--to", "dialect", metavar="DIALECT", required=True, help="duckdb, postgres, spark or tsql."
)
@_columns_option
@click.option("--guarded", is_flag=True, help="Also fail on the rows that SSIS fails.")
@click.option(
    "--parameters",
    "as_parameters",
    is_flag=True,
    help="Write variables as parameters, not as values.",
)
@click.option("--package", metavar="PACKAGE", help="Translate a data flow of this package.")
@click.option("--flow", metavar="NAME", help="Which data flow, if there are several.")
@click.option("-o", "--output", metavar="FOLDER", help="Where each DESTINATION.sql goes.")
@click.option("--drop", metavar="COMPONENT", multiple=True, help="Leave a destination out.")
@click.option("--dbt", is_flag=True, help="Read from the tables of the dbt source ssis.")
@click.option("--compare", is_flag=True, help="Run the flow and the SQL, and compare their rows.")
@pairs_option("--source", "sources", "COMPONENT=INPUT", "The rows of a source. Implies --compare.")
@pairs_option("--connection", "connections", "NAME=URL", "Your database, to read sources from.")
@path_option
@click.option("--on", metavar="URL", help="The PostgreSQL server on which to compare.")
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
    """Print EXPR as SQL that gives SSIS's values, or write a data flow as one SELECT for each
    destination. What has no exact form in the dialect is refused.

    \b
    Examples:
      ssisexpr translate 'Total / Qty' --to duckdb --col Total:DT_I4 --col Qty:DT_I4
      ssisexpr translate --package Load.dtsx --to duckdb -o models --source Orders=orders.csv
    """
    if (source is None) == (package is None):
        raise click.UsageError("give either EXPR or --package")
    if source is None:
        if columns:
            raise click.UsageError("--col has no effect with --package")
        assert package
        sys.exit(_translate_flow(loader.one(package), dialect, guarded, as_parameters, **given))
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


def _translate_flow(
    package: Package,
    dialect: str,
    guarded: bool,
    parameters: bool,
    *,
    flow: str | None,
    output: str | None,
    drop: tuple[str, ...],
    dbt: bool,
    compare: bool,
    on: str | None,
    mapped: dict[str, str],
    **given: Any,
) -> int:
    from ..packages.run.options import RunOptions
    from ..porting.flows.comparing import compared
    from ..porting.flows.translating import translate_flow

    made = translate_flow(
        package, dialect, flow, drop=drop, guarded=guarded, parameters=parameters, dbt=dbt
    )
    if output is not None:
        echo_lines((f"wrote {path}" for path in made.write(output)), err=True)
    elif len(made) == 1:
        click.echo(next(iter(made.values())), nl=False, color=True)
    else:
        raise click.UsageError(f"the data flow has {len(made)} destinations, so give -o FOLDER")
    for remark in made.notes:
        note(remark)
    if not (compare or on or mapped or given["sources"] or given["connections"]):
        refuse_unused(given["reading"], [])
        return 0
    agreements = compared(made, RunOptions(paths=mapped, **given), on)
    lines = (line for each in agreements for line in str(each).splitlines())
    echo_lines(map(package.masker.message, lines), err=True)
    return int(any(each.differs for each in agreements))


@click.command("verify", short_help="Check a port to SQL.", context_settings=TAKES_AN_EXPRESSION)
@click.argument("source", metavar="EXPR", callback=read_expression)
@click.option("--sql", metavar="SQL", required=True, help="One SQL expression, to do as EXPR does.")
@_columns_option
@click.option(
    "--on", metavar="WHERE", help="A PostgreSQL URL, spark or tsql. By default, DuckDB in memory."
)
@click.option("--rows", metavar="INPUT", help="Your own rows, to try too.")
@reading_options
@evaluation_options
def verify_command(
    source: str,
    sql: str,
    columns: tuple[tuple[str, SsisType], ...],
    on: str | None,
    rows: str | None,
    reading: ReadOptions,
    variables: tuple[Setting, ...],
    now: dt.datetime | None,
    locale: str | None,
) -> None:
    """Find rows on which SQL gives another answer than EXPR does in SSIS. Exits 1 if it finds any.

    \b
    Example:
      ssisexpr verify 'Total / Qty' --sql 'Total / Qty' --col Total:DT_I4 --col Qty:DT_I4
    """
    from ..porting.own_rows import read_rows
    from ..porting.verifying import verify

    refuse_unused(reading, [Address.parse(rows)] if rows else [])
    values = read_variables(variables, locale)
    expression = compile(source, dict(columns), values, locale or "en-US", now)
    own = read_rows(rows, expression.columns, reading, note) if rows else None
    verdict = verify(expression, sql, on=on, rows=own)
    lines = str(verdict).splitlines()
    echo_lines(safe_message(line) if line.startswith("note: ") else line for line in lines)
    sys.exit(1 if verdict.differences else 0)
