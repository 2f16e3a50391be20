"""A run's figures as tables and as a chart. Both are drawn from the JSON report."""

import os
import platform
import statistics
from contextlib import suppress
from importlib import metadata
from math import ceil, floor, log2
from pathlib import Path
from typing import Any

import click
from rich import box
from rich.console import Console
from rich.markup import escape
from rich.table import Table

import ssisexpr

LIBRARIES = ("polars", "duckdb", "datafusion", "pyarrow", "pandas", "numpy", "ahocorasick_rs")
DRAWS = ("everyday", "held-out")  # the suites whose shapes were drawn at random
_MOST_BARS = 70  # in one column of the chart


def environment() -> dict[str, Any]:
    versions = {"Python": platform.python_version(), "ssisexpr": ssisexpr.__version__}
    for name in LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    return {"machine": machine, "versions": versions}


def _number(value: float | None) -> str:
    if value is None:
        return ""
    if value >= 100 or isinstance(value, int):
        return f"{value:,.0f}"
    return f"{value:.1f}" if value >= 10 else f"{value:.2f}"


def _best_forms(figures: dict[str, float], unit: str) -> dict[str, float]:
    """One figure for each engine: the best of those named "engine: form"."""
    best = max if unit.endswith("/s") else min
    found: dict[str, float] = {}
    for name, figure in figures.items():
        engine = name.partition(": ")[0]
        found[engine] = best(figure, found.get(engine, figure))
    return found


def show(console: Console, name: str, suite: dict[str, Any], earlier: dict[str, Any]) -> None:
    """Prints one suite. `earlier` holds its results in another run, or nothing."""
    lines: dict[str, dict[str, str]] = {}
    for workload, result in suite["results"].items():
        cells = _best_forms(result["figures"], suite["unit"]) | {"ratio": result["ratio"]}
        line = lines[workload] = {k: _number(v) for k, v in (cells | result["notes"]).items()}
        if workload in earlier:
            now, before = (next(iter(r["figures"].values())) for r in (result, earlier[workload]))
            line |= {"earlier": _number(before), "change": f"{now / before - 1:+.0%}"}
    headings = dict.fromkeys(key for line in lines.values() for key in line if line[key])
    table = Table("", box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in headings:
        table.add_column(heading, justify="right")
    for workload, line in lines.items():
        table.add_row(escape(workload), *(line.get(heading, "") for heading in headings))
    console.print(f"\n[bold]{name}[/]: {escape(suite['title'])} ({suite['unit']})", table)
    if "ratio" in headings:
        console.print(f"ratio: {suite['ratio']}", style="dim")
    for target in suite["targets"]:
        verdict = "[green]met[/]" if target["met"] else "[bold red]MISSED[/]"
        wanted = f"{target['of']} {target['side']} {target['bound']:g}"
        console.print(f"{wanted}: {_number(target['reached'])}, {verdict}")


def over_both_draws(suites: dict[str, Any]) -> dict[str, float] | None:
    """The ratios of the two draws as one set, if both ran beside the peers."""
    draws = [_compared(suites[name]) if name in suites else {} for name in DRAWS]
    if not all(draws):
        return None
    ratios = [result["ratio"] for results in draws for result in results.values()]
    mean = statistics.geometric_mean(ratios)
    return {"workloads": len(ratios), "geometric mean": mean, "worst": min(ratios)}


def show_both_draws(console: Console, figures: dict[str, float]) -> None:
    mean, worst = (_number(figures[name]) for name in ("geometric mean", "worst"))
    console.print(
        f"\n[bold]{' and '.join(DRAWS)}[/]: over {figures['workloads']} workloads, "
        f"the geometric mean ratio is {mean} and the worst is {worst}"
    )


def _compared(suite: dict[str, Any]) -> dict[str, Any]:
    return {name: result for name, result in suite["results"].items() if result["ratio"]}


def draw(suites: dict[str, Any], path: Path) -> None:
    """For each workload, a bar of its ratio, with our figure and that of the best other engine."""
    from matplotlib.figure import Figure

    panels = [suite for suite in suites.values() if _compared(suite)]
    if not panels:
        raise click.UsageError("--chart needs a suite that compares, and the peers")
    ratios = [result["ratio"] for suite in panels for result in _compared(suite).values()]
    columns: list[list[dict[str, Any]]] = [[] for _ in range(1 + (len(ratios) > _MOST_BARS))]
    for suite in panels:
        min(columns, key=lambda column: sum(map(_height, column))).append(suite)
    columns = [column for column in columns if column]
    height = max(sum(map(_height, column)) for column in columns)
    figure = Figure(figsize=(3 + 6 * len(columns), 0.21 * height + 0.5), layout="constrained")
    # Powers of two, so that every bar is inside the axis.
    powers = range(floor(log2(min(*ratios, 0.5))), ceil(log2(max(*ratios, 4))) + 1)
    for part, column in zip(
        figure.subfigures(1, len(columns), squeeze=False).flat, columns, strict=True
    ):
        heights = [_height(suite) for suite in column]
        grid = part.subplots(len(column), squeeze=False, sharex=True, height_ratios=heights)
        for axes, suite in zip(grid.flat, column, strict=True):
            _draw_suite(axes, suite, [2.0**power for power in powers])
    figure.savefig(path, dpi=110)


def _height(suite: dict[str, Any]) -> int:
    return len(_compared(suite)) + 2


def _draw_suite(axes: Any, suite: dict[str, Any], ticks: list[float]) -> None:
    ranked = sorted(_compared(suite).items(), key=lambda item: item[1]["ratio"])
    ratios = [result["ratio"] for _, result in ranked]
    colours = ["tab:blue" if ratio >= 1 else "tab:red" for ratio in ratios]
    widths = [abs(ratio - 1) for ratio in ratios]
    starts = [min(ratio, 1) for ratio in ratios]
    bars = axes.barh([name for name, _ in ranked], widths, left=starts, color=colours)
    labels = [_caption(result, suite["unit"]) for _, result in ranked]
    axes.bar_label(bars, labels, fontsize=7.5, padding=3)
    axes.axvline(1, color="black", linewidth=0.8)
    captions_end = ticks[-1] * (ticks[-1] / ticks[0]) ** 0.45
    axes.set(xscale="log", xlim=(ticks[0] * 0.9, captions_end), ylim=(-0.6, len(ranked) - 0.4))
    axes.set_xticks(ticks, [f"{tick:g}×" if tick >= 1 else f"1/{1 / tick:g}" for tick in ticks])
    axes.minorticks_off()
    axes.set_title(suite["title"], fontsize=9, loc="left")
    axes.tick_params(labelsize=8)
    axes.spines[["top", "right"]].set_visible(False)


def _caption(result: dict[str, Any], unit: str) -> str:
    (_, ours), *others = _best_forms(result["figures"], unit).items()
    engine, theirs = (max if unit.endswith("/s") else min)(others, key=lambda item: item[1])
    return f"{result['ratio']:.2f}×   {_number(ours)} {unit}; {engine} {_number(theirs)}"
