"""Lineage as OpenLineage's events for jobs, which need no run."""

from __future__ import annotations

import datetime as dt
from collections import defaultdict
from collections.abc import Iterable, Sequence

from ... import __version__
from ..display import Record
from .graph import Access, DataStore, Field, Graph, Vertex

_PRODUCER = f"urn:ssisexpr:{__version__}"
_SPEC = "https://openlineage.io/spec"
_EVENT = f"{_SPEC}/2-0-2/OpenLineage.json#/$defs/JobEvent"
_FACET = f"{_SPEC}/facets/1-2-0/ColumnLineageDatasetFacet.json#/$defs/ColumnLineageDatasetFacet"


def events(
    graph: Graph, fields: Sequence[Field], now: dt.datetime | None, *, with_readers: bool
) -> list[Record]:
    """The tasks that write `fields`, and `with_readers` every other that touches a dataset."""
    writes: defaultdict[tuple[str, str], dict[Field, list[Vertex]]] = defaultdict(dict)
    for field in fields:
        for write in field.inputs:
            assert write.place
            writes[write.place.file, write.place.task].setdefault(field, []).append(write)
    touched: defaultdict[tuple[str, str], dict[tuple[Access, DataStore], None]] = defaultdict(dict)
    for place, stores in graph.touched.items():
        if with_readers or (place.file, place.task) in writes:
            touched[place.file, place.task] |= stores
    time = now or dt.datetime.now(dt.UTC)
    return [
        {
            "eventTime": (time if time.tzinfo else time.replace(tzinfo=dt.UTC)).isoformat(),
            "producer": _PRODUCER,
            "schemaURL": _EVENT,
            "job": {"namespace": "ssis", "name": "/".join(job)},
            "inputs": [_dataset(store) for access, store in stores if access == "reads"],
            "outputs": [_output(s, writes[job]) for access, s in stores if access == "writes"],
        }
        for job, stores in sorted(touched.items(), key=lambda item: item[0])
    ]


def _dataset(store: DataStore) -> Record:
    if store.kind == "file":
        path = (store.location or store.name).replace("\\", "/")
        return {"namespace": "file", "name": f"{path}#{store.sheet}" if store.sheet else path}
    server = store.location.replace("\\", "/").replace(",", ":") or store.database or "unknown"
    return {
        "namespace": f"{'mssql' if store.is_on_sql_server else 'ssis'}://{server}",
        "name": str(store),
    }


def _output(store: DataStore, writes: dict[Field, list[Vertex]]) -> Record:
    fields = {
        field.name: _field(values) for field, values in writes.items() if field.store is store
    }
    facet = {"_producer": _PRODUCER, "_schemaURL": _FACET, "fields": fields}
    return _dataset(store) | ({"facets": {"columnLineage": facet}} if fields else {})


def _field(writes: list[Vertex]) -> Record:
    """Its inputs are the nearest stored columns. A catalogue joins the tasks up by itself."""
    on_the_way = _behind(writes, conditions=False)
    hows = list(dict.fromkeys(value.how for value in on_the_way if value.how))
    gaps = list(dict.fromkeys(value.gap for value in on_the_way if value.gap))
    direct = {"type": "DIRECT", "subtype": "TRANSFORMATION" if hows or gaps else "IDENTITY"}
    inputs = [
        _dataset(value.store)
        | {
            "field": value.name,
            "transformations": [direct if value in on_the_way else {"type": "INDIRECT"}],
        }
        for value in _behind(writes, conditions=True)
        if isinstance(value, Field) and value.is_stored
    ]
    words = "; ".join([*reversed(hows), *(f"not complete: {gap}" for gap in gaps)])
    return {"inputFields": inputs} | ({"transformationDescription": words} if words else {})


def _behind(starts: Iterable[Vertex], *, conditions: bool) -> dict[Vertex, None]:
    found = dict.fromkeys(starts)
    stack = list(found)
    while stack:
        value = stack.pop()
        if not (isinstance(value, Field) and value.is_stored):
            links = value.inputs + value.conditions if conditions else value.inputs
            new = [each for each in links if each not in found]
            stack += new
            found |= dict.fromkeys(new)
    return found
