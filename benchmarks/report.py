"""A run's figures as tables and as a chart. Both are drawn from the JSON report."""

import os
import platform
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

import click
from rich import box
from rich.console import Console
from rich.markup import escape
from rich.table import Table

import ssisexpr

LIBRARIES = ("polars", "duckdb", "datafusion", "pyarrow", "pandas", "numpy", "ahocorasick_rs")
_TICKS = (0.5, 1, 2, 4, 8)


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


def draw(suites: dict[str, Any], path: Path) -> None:
    """For each workload, a bar of its ratio, with our figure and that of the best other engine."""
    from matplotlib.figure import Figure

    panels = {
        suite["title"]: (suite, compared)
        for suite in suites.values()
        if (compared := {name: r for name, r in suite["results"].items() if r["ratio"]})
    }
    if not panels:
        raise click.UsageError("--chart needs a suite that compares, and the peers")
    heights = [len(results) + 2 for _, results in panels.values()]
    figure = Figure(figsize=(9, 0.21 * sum(heights) + 0.5), layout="constrained")
    grid = figure.subplots(len(panels), squeeze=False, sharex=True, height_ratios=heights)
    for axes, (title, (suite, results)) in zip(grid.flat, panels.items(), strict=True):
        ranked = sorted(results.items(), key=lambda item: item[1]["ratio"])
        ratios = [result["ratio"] for _, result in ranked]
        colours = ["tab:blue" if ratio >= 1 else "tab:red" for ratio in ratios]
        widths = [abs(ratio - 1) for ratio in ratios]
        starts = [min(ratio, 1) for ratio in ratios]
        bars = axes.barh([name for name, _ in ranked], widths, left=starts, color=colours)
        labels = [_caption(result, suite["unit"]) for _, result in ranked]
        axes.bar_label(bars, labels, fontsize=7.5, padding=3)
        axes.axvline(1, color="black", linewidth=0.8)
        axes.set(xscale="log", xlim=(0.4, 25), ylim=(-0.6, len(ranked) - 0.4))
        axes.set_xticks(_TICKS, [f"{tick:g}×" for tick in _TICKS])
        axes.minorticks_off()
        axes.set_title(title, fontsize=9, loc="left")
        axes.tick_params(labelsize=8)
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)


def _caption(result: dict[str, Any], unit: str) -> str:
    (_, ours), *others = _best_forms(result["figures"], unit).items()
    engine, theirs = (max if unit.endswith("/s") else min)(others, key=lambda item: item[1])
    return f"{result['ratio']:.2f}×   {_number(ours)} {unit}; {engine} {_number(theirs)}"
