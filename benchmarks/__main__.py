import json
import os
from pathlib import Path
from typing import Any

import click
import pyarrow as pa
from rich.console import Console

import ssisexpr

from . import report
from .harness import DisagreementError, Settings
from .own import own_suite
from .suites import SUITES

FILE = click.Path(dir_okay=False, path_type=Path)
EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
NAME_WIDTH = max(map(len, SUITES))
LISTING = "\b\nSuites:\n" + "\n".join(
    f"  {name:{NAME_WIDTH}}  {suite.title}" for name, suite in SUITES.items()
)


@click.command(epilog=LISTING, context_settings={"help_option_names": ["-h", "--help"]})
@click.argument("names", metavar="[SUITE]...", nargs=-1, type=click.Choice(SUITES))
@click.option("-w", "--workload", "workloads", multiple=True, help="Only this workload.")
@click.option("--rows", type=click.IntRange(100), default=Settings.rows, show_default=True)
@click.option("--rounds", type=click.IntRange(1), default=Settings.rounds, show_default=True)
@click.option("--peers/--no-peers", default=True, help="Time the other engines too.")
@click.option("--cpu-time", is_flag=True, help="Processor time, for tuning on a busy machine.")
@click.option("--json", "json_path", type=FILE, help="Write every figure here.")
@click.option("--chart", type=FILE, help="Draw the figures here, as .png or .svg.")
@click.option("--compare", type=EXISTING_FILE, help="The JSON of an earlier run.")
@click.option("--own", type=(str, str), metavar="EXPR INPUT", help="Time your own expression.")
@click.option("--sql", metavar="EXPR", help="With --own: the same in DuckDB, to time beside it.")
def main(
    names: tuple[str, ...],
    own: tuple[str, str] | None,
    sql: str | None,
    json_path: Path | None,
    chart: Path | None,
    compare: Path | None,
    **options: Any,
) -> None:
    """Run the suites named, or all of them, and hold each against its targets.

    Results are checked equal before they are timed, and a figure is the best of interleaved
    rounds.
    """
    os.environ["POLARS_MAX_THREADS"] = "1"  # read when Polars is first imported
    pa.set_cpu_count(1)
    if sql and not own:
        raise click.UsageError("--sql needs --own")
    settings = Settings(**options)
    chosen = {name: SUITES[name] for name in names}
    if own:
        chosen["own"] = own_suite(*own, sql)
    earlier = json.loads(compare.read_text("utf-8"))["suites"] if compare else {}
    run = {**report.environment(), "settings": vars(settings), "suites": {}}
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = 200
    console.print(run["machine"], *(f"{k} {v}" for k, v in run["versions"].items()), sep="; ")
    for name, suite in (chosen or SUITES).items():
        try:
            with console.status(name, refresh_per_second=1):
                measured = suite.measure(settings)
        except (DisagreementError, ssisexpr.Error) as error:
            raise click.ClickException(f"{name}: {error}") from None
        except ModuleNotFoundError as error:
            hint = 'pip install ".[bench]", or pass --no-peers'
            raise click.ClickException(f"{error.name} is missing: {hint}") from None
        if measured["results"]:
            run["suites"][name] = measured
            report.show(console, name, measured, earlier.get(name, {}).get("results", {}))
            if name in report.DRAWS and (both := report.over_both_draws(run["suites"])):
                run["both draws"] = both
                report.show_both_draws(console, both)
            if json_path:
                json_path.write_text(json.dumps(run, indent=1), "utf-8")
    if not run["suites"]:
        raise click.UsageError(f"no workload is named {' or '.join(settings.workloads)}")
    if chart:
        report.draw(run["suites"], chart)


if __name__ == "__main__":
    main()
