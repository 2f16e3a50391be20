"""Filling the page's template. Its script draws all that it shows from one JSON document."""

import base64
import hashlib
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from importlib.resources import files
from typing import Any, Unpack

from ...dataclass import dataclass
from ...packages.dtsx.isolation import UnreadableFile
from ...packages.schema.sources import Schema, read_schema
from ...tsql.deployment.sqlcmd import Script
from ..check.findings import Finding
from ..check.report import SPECULATIVE, findings_of
from ..describe.describer import Describer, PackageRecords, ProjectDescription
from ..describe.records import filled
from ..describe.summary import LoadedSchema, loaded_schema
from ..describe.text import constraint_words
from ..display import Record, short_paths, without_secrets
from ..lineage.catalogue import SameServers
from ..lineage.graph import DataStore, Field, Graph, Place, Vertex
from ..lineage.table_links import table_links
from ..outline import Outline, in_order
from ..scan import Paths, ScanOptions, each_path, gather
from .drawing import draw, draw_package, plain_size

_FIXED_BY_AN_OPTION = ("unknown-value", "unknown-locale")  # and the page takes no options
_SCRIPTS = ("model", "routing", "diagram", "details", "tables", "families", "overview", "page")


@dataclass(frozen=True)
class Page:
    """The result of `draw_packages`.

    `html` is the whole web page, and `unreadable` lists the files that could not be read.
    """

    html: str
    unreadable: list[UnreadableFile]


def draw_packages(
    paths: Paths,
    *,
    alone: bool = False,
    schema: Schema = (),
    same_server: SameServers = (),
    **options: Unpack[ScanOptions],
) -> Page:
    """Make one self-contained web page that sums up and draws the packages at or under `paths`.

    The arguments mean the same as in `describe_packages`.
    """
    paths, scripts = each_path(paths), read_schema(schema)
    with loaded_schema(scripts) as loaded:
        start = partial(_PageBuilder, scripts, same_server, loaded)
        (description, drawn), unreadable = gather(paths, options, start, alone=alone)
    data = replace(description, unreadable=unreadable).to_json() | drawn
    _shorten_paths(data)
    title = ", ".join(os.path.basename(os.path.abspath(path)) for path in paths[:3])
    return Page(_rendered(title, data), unreadable)


def _shorten_paths(data: Record) -> None:
    """The page is sent to others, so it does not say where its maker keeps the packages."""
    calls = [call for each in data["packages"] for call in each["calls"] if call.get("file")]
    records = [*data["packages"], *calls, *data["unreadable"]]
    files = list(dict.fromkeys(each["file"] for each in records))
    short = dict(zip(files, short_paths(files), strict=True))
    for each in data["unreadable"]:
        each["problem"] = each["problem"].replace(each["file"], short[each["file"]])
    for each in records:
        each["file"] = short[each["file"]]
    for each in data["projects"]:
        del each["folder"]
    data["summary"]["order"] = [short[file] for file in data["summary"]["order"]]


class _PageBuilder:
    def __init__(
        self, schema: Sequence[Script], same_server: SameServers, loaded: LoadedSchema
    ) -> None:
        self._describer, self._database = Describer(schema, same_server, loaded), loaded.database
        # The path and the component's name that the records have for each place
        self._shown: dict[Place, tuple[str, str]] = {}

    def add(self, outline: Outline) -> None:
        described = self._describer.add(outline)
        draw_package(outline, described)
        folder = outline.package.project.label("x")[:-1]  # it starts its files' names in messages
        _add_findings(described, findings_of(outline, self._database), folder)
        for each in described.record["blockers"]:
            each["reason"] = each["reason"].removeprefix(folder)
        for task in described.record["tasks"]:
            task["after"] = list(map(constraint_words, task.get("after", ())))
        without_secrets(described.record["tasks"], outline.package)  # the links have new labels
        for task, record in described.tasks.items():
            place, path = Place(outline.package.file, task.place), record.get("place", "")
            self._shown[place] = path, ""
            for each in task.flow.components if task.flow else ():
                name = described.components[each]["name"]
                self._shown[place._replace(component=each.name)] = path, name

    def finish(self) -> tuple[ProjectDescription, Record]:
        """The description, and what the page has beside it."""
        description = self._describer.finish()
        packages, graph = description.packages, self._describer.lineage.graph
        titles = short_paths(each["file"] for each in packages)
        for record, title in zip(packages, titles, strict=True):
            record["title"] = title
        assert description.summary
        identity = self._describer.lineage.server_identity
        servers = {identity(name): name for name in description.summary["servers"]}
        stores = [
            _store(each, servers.get(identity(each.location))) for each in graph.stores.values()
        ]
        return description, _lineage(graph, packages, self._shown) | {
            "stores": stores,
            "calls": _calls(packages),
        }


def _add_findings(described: PackageRecords, findings: Iterable[Finding], folder: str) -> None:
    """Each goes to the innermost task or component that its path names."""
    holders = {record["place"]: record for record in described.record["tasks"]}
    for place, task in list(holders.items()):
        holders |= {f"{place}/{each['name']}": each for each in task.get("components", ())}
    for finding in (each for each in findings if each.code not in SPECULATIVE):
        place = finding.place
        while place and place not in holders:
            place = place.rpartition("/")[0]
        record = {
            "severity": finding.severity,
            "code": finding.code,
            "message": finding.message.removeprefix(folder),
            "part": finding.place.removeprefix(place).lstrip("/"),
            "hint": None if finding.code in _FIXED_BY_AN_OPTION else finding.diagnostic.hint,
        }
        holders.get(place, described.record).setdefault("findings", []).append(filled(record))


def _calls(packages: Sequence[Record]) -> Record:
    """The drawing of which package calls which."""
    number = {record["file"]: at for at, record in enumerate(packages)}
    pairs: dict[tuple[int, int], bool] = {}  # whether every such call is disabled
    for at, call in ((at, each) for at, record in enumerate(packages) for each in record["calls"]):
        if call["file"] in number:
            pair = at, number[call["file"]]
            pairs[pair] = pairs.get(pair, True) and call["disabled"]
    order = in_order(range(len(packages)), pairs, lambda at: packages[at]["title"])
    position = _numbered(order)
    boxes = [{"package": at, "name": os.path.basename(packages[at]["title"])} for at in order]
    disabled = {"is_optional": True, "title": "disabled"}
    links = [
        ((position[caller], position[child]), disabled if is_off else {})
        for (caller, child), is_off in pairs.items()
    ]
    drawing: Record = {"boxes": boxes}
    draw(drawing, boxes, list(map(plain_size, boxes)), [None] * len(boxes), links)
    return drawing


def _lineage(
    graph: Graph, packages: Sequence[Record], shown: Mapping[Place, tuple[str, str]]
) -> Record:
    """The values, places and stores, which refer to each other by position. So do links."""
    flows = (task for package in packages for task in package["tasks"] if "components" in task)
    links = [link for flow in flows for link in flow["links"] if "values" in link]
    values = graph.values(value for link in links for value in link["values"])
    number = _numbered(values)
    for link in links:
        link["values"] = [number[value] for value in link["values"]]
    places = _numbered([*(value.place for value in values if value.place), *graph.touched])
    stores = _numbered(graph.stores.values())
    files_ = _numbered(package["file"] for package in packages)

    def record_of(value: Vertex) -> Record:
        inputs = [number[each] for each in value.inputs]
        conditions = [number[each] for each in value.conditions]
        record = filled({"name": value.name, "how": value.how, "gap": value.gap})
        record |= filled({"from": inputs, "by": conditions})
        if isinstance(value, Field):
            record["store"] = stores[value.store]
        elif value.place:
            record["place"] = places[value.place]
        return record

    return {
        "values": list(map(record_of, values)),
        "places": [[files_[p.file], *shown[graph.saved_places.get(p, p)]] for p in places],
        "table_links": [[stores[a], stores[b], *rest] for a, b, *rest in table_links(graph)],
        "touches": [
            [places[place], access, stores[store]]
            for place, touched in graph.touched.items()
            for access, store in touched
        ],
    }


def _store(store: DataStore, server: str | None) -> Record:
    """`server` is the name that the summary has for its location."""
    return {
        "name": store.label,
        "short": str(store).removeprefix(f"{store.database}."),
        "database": store.database,
        "kind": store.kind,
        "location": store.location,
        "server": server if store.kind == "table" and store.location else None,
    }


def _numbered(things: Iterable[Any]) -> dict[Any, int]:
    return {thing: at for at, thing in enumerate(dict.fromkeys(things))}


def _rendered(title: str, data: Record) -> str:
    """The page's policy lets only its own script and style run, and fetches nothing."""
    import jinja2

    folder = files(__package__) / "data"
    script = "\n".join((folder / f"{name}.js").read_text("utf-8") for name in _SCRIPTS)
    style = (folder / "page.css").read_text("utf-8")
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters["digest"] = _digest
    template = environment.from_string((folder / "page.html").read_text("utf-8"))
    return template.render(title=title, data=data, script=script, style=style)


def _digest(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
