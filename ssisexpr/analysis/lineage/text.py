"""Lineage as lines of text."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from .graph import Field, Vertex

_DEEPEST_INDENT = 40


def _dataset(name: Mapping[str, Any]) -> str:
    dataset = ".".join(filter(None, (name["database"], name["dataset"])))
    return f"{dataset}#{name['sheet']}" if "sheet" in name else dataset


def _listed(names: Iterable[Mapping[str, Any]]) -> str:
    return ", ".join(f"{_dataset(name)}.{name['column']}" for name in names)


def summary(records: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    for dataset, group in groupby(records, _dataset):
        yield dataset
        for record in group:
            sources = [_listed(record["sources"]), "" if record["complete"] else "?"]
            yield f"  {record['column']} ← {', '.join(filter(None, sources)) or 'no column'}"
            yield from (f"    ? {gap}" for gap in record["gaps"])


def way_back(field: Field, record: Mapping[str, Any]) -> list[str]:
    lines = _tree(field, lambda value: value.inputs, "←")
    if not field.inputs:
        return [*lines, "  no package writes it"]
    lines.append(f"sources: {_listed(record['sources']) or 'none'}")
    if record["conditions"]:
        lines.append(f"conditions: {_listed(record['conditions'])}")
    return lines + [f"not complete: {gap}" for gap in record["gaps"]]


def way_forward(
    field: Field, users: Mapping[Vertex, list[Vertex]], chosen: list[Field]
) -> list[str]:
    lines = _tree(field, lambda value: users.get(value, []), "→")
    if len(lines) == 1:
        lines.append("  its values are written nowhere")
    for store, fields in groupby(chosen, lambda each: each.store):
        lines.append(f"chooses or matches rows for {store}: {', '.join(f.name for f in fields)}")
    return lines


def _tree(root: Vertex, following: Callable[[Vertex], list[Vertex]], arrow: str) -> list[str]:
    """A plain copy that keeps its name gets no line, unless it writes or reads a stored column."""
    lines, seen = [], set()
    stack: list[tuple[Vertex, Vertex | None, str, int]] = [(root, None, "", 0)]
    while stack:
        value, last, file, depth = stack.pop()  # `last` has the line above, in `file`
        after = list(dict.fromkeys(following(value)))
        is_repeat = value in seen and bool(after)
        if is_repeat or _is_telling(value, last, after):
            start = "  " * min(depth, _DEEPEST_INDENT) + (f"{arrow} " if depth else "")
            lines.append(start + _step(value, last, file) + (" (as above)" if is_repeat else ""))
            last, file, depth = value, value.place.file if value.place else file, depth + 1
        if not is_repeat:
            seen.add(value)
            stack += [(each, last, file, depth) for each in reversed(after)]
    return lines


def _is_telling(value: Vertex, last: Vertex | None, after: list[Vertex]) -> bool:
    if last is None or isinstance(value, Field) or value.how or value.gap:
        return True
    if value.place == last.place and value.name in ("", last.name):
        return False
    is_at_a_store = any(isinstance(each, Field) for each in (last, *after))
    is_renamed = any(each.name not in ("", value.name) for each in value.inputs)
    return is_at_a_store or not after or (is_renamed and bool(value.name))


def _step(value: Vertex, last: Vertex | None, file: str) -> str:
    words = str(value) if isinstance(value, Field) else value.name
    if value.how:
        words = " = ".join(filter(None, (words, " ".join(value.how.split()))))
    if value.gap:
        words = ": ".join(filter(None, (words, f"? {value.gap}")))
    if (place := value.place) is None or (last and last.place == place):
        return words
    where = place.within if place.file == file else str(place)
    return f"{words}  [{where}]".lstrip() if where else words
