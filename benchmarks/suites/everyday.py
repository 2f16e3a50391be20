"""Expressions drawn at random from real packages, one at a time and a hundred together."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from importlib import import_module
from itertools import islice, product
from typing import Any

import pyarrow as pa

import ssisexpr
from ssisexpr.transforms import DerivedColumn

from ..everyday.columns import COLUMNS, Columns
from ..everyday.workloads import CHEAP_KINDS, WORKLOADS
from ..harness import OURS, Result, Settings, Target, scaled, suite
from ..held_out import columns as held_out_columns
from ..held_out import workloads as held_out_workloads
from .columns import same_values

_COLUMN_NAME = re.compile(rf"(?<![\w\"])({'|'.join(COLUMNS.types)})\b(?![\w\"])")


def _peers(folder: str, name: str, table: pa.Table) -> dict[str, Callable[[], Any]]:
    """Every form of the workload `name` that the ports in `folder` have."""
    from ..peers import with_datafusion as datafusion
    from ..peers import with_duckdb as duckdb
    from ..peers import with_polars as polars

    with_polars, with_pyarrow, with_sql = (
        import_module(f"..{folder}.with_{engine}", __package__)
        for engine in ("polars", "pyarrow", "sql")
    )
    engines: dict[str, tuple[Any, tuple[Any, ...]]] = {
        "Polars": (polars, with_polars.forms()[name]),
        "DuckDB": (duckdb, with_sql.DUCKDB[name]),
        "DataFusion": (datafusion, with_sql.DATAFUSION[name]),
    }
    found: dict[str, Callable[[], Any]] = {}
    for engine, (module, forms) in engines.items():
        loaded = module.load(table)
        for number, form in enumerate(forms, 1):
            found[f"{engine}: form {number}"] = partial(module.run, form, loaded)
    arrays = {column: table[column].chunk(0) for column in table.column_names}
    return found | {"pyarrow": partial(with_pyarrow.FORMS[name], arrays)}


def _race(
    settings: Settings,
    workloads: Mapping[str, str],
    columns: Columns = COLUMNS,
    ports: str = "everyday",
    variables: Mapping[str, Any] | None = None,
) -> Iterator[Result]:
    for name, source in settings.chosen(workloads):
        expression = ssisexpr.compile(source, columns.types, variables)
        table = columns.table(expression.columns, settings.rows)
        contestants = {OURS: partial(expression.evaluate, table)}
        if settings.peers:
            contestants |= _peers(ports, name, table)
        yield Result(name, scaled(settings.race(contestants, same_values), 1e9 / settings.rows))


@suite("ns/row", Target("mean ratio", "at least", 2.3), Target("every ratio", "at least", 0.8))
def everyday(settings: Settings) -> Iterator[Result]:
    """Forty expressions drawn at random from real packages, beside each peer's fastest form"""
    return _race(settings, WORKLOADS)


@suite("ns/row", Target("mean ratio", "at least", 1.8), Target("every ratio", "at least", 0.6))
def held_out(settings: Settings) -> Iterator[Result]:
    """A second draw of forty, cheap ones included, on which nothing was tuned"""
    workloads, variables = held_out_workloads.WORKLOADS, held_out_workloads.VARIABLES
    return _race(settings, workloads, held_out_columns.COLUMNS, "held_out", variables)


@suite("ns/row", Target("every ratio", "at least", 1.0))
def cheap_kinds(settings: Settings) -> Iterator[Result]:
    """Six common kinds of expression that leave a peer little to do"""
    return _race(settings, CHEAP_KINDS)


@suite("ns/row", Target("every ratio", "at least", 2.5))
def hundred_columns(settings: Settings) -> Iterator[Result]:
    """One Derived Column of a hundred everyday expressions, over three sets of their columns"""
    if settings.workloads and "hundred" not in settings.workloads:
        return
    rows = settings.rows // 4
    chosen = list(islice(product(range(3), WORKLOADS), 100))
    sources = {f"{name} {k}": _COLUMN_NAME.sub(rf"\g<1>{k}", WORKLOADS[name]) for k, name in chosen}
    read = {(k, column) for k, name in chosen for column in _COLUMN_NAME.findall(WORKLOADS[name])}
    table = pa.table({f"{name}{k}": COLUMNS.column(name, rows, k) for k, name in sorted(read)})
    derive = DerivedColumn(sources, columns={f"{name}{k}": COLUMNS.types[name] for k, name in read})
    contestants = {OURS: lambda: derive(table).output}
    if settings.peers:
        import polars as pl

        from ..everyday.with_polars import forms

        ports = [forms(lambda name, k=k: pl.col(f"{name}{k}")) for k in range(3)]
        added = [ports[k][name][0].alias(f"{name} {k}") for k, name in chosen]
        query = pl.DataFrame(table).rechunk().lazy().with_columns(added)
        for engine in ("in-memory", "streaming"):
            contestants[f"Polars: {engine}"] = partial(query.collect, engine=engine)

    def same(ours: Any, theirs: Any) -> bool:
        return all(same_values(ours[name], theirs[name]) for name in sources)

    yield Result("hundred", scaled(settings.race(contestants, same), 1e9 / rows))
