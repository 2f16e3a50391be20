"""Union All."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

from ..errors import InputError, UsageError, show
from ..frames.base import Frame, name_hint
from ..frames.common_type import common_type, converted
from ..frames.kinds import as_frame, is_result, is_spark
from ..options import Option
from .arguments import mapping_of


def union_all(
    frames: Iterable[Any], *, rename: Mapping[str, str] | None = None, fill: bool = False
) -> Any:
    """Appends `frames` in order and matches their columns by name, as SSIS's Union All does.

    - `rename` maps old column names to new names, in every input that has them.
    - `fill` makes a column NULL in the inputs that lack it.

    Returns a frame of the same kind as the first. Raises `InputError` if an input lacks a column
    and `fill` is false, or if matched columns have incompatible types. The types may differ only in
    width and layout, so int32 matches int64, but text never matches a number.
    """
    inputs = list(frames) if isinstance(frames, Iterable) and not _is_one(frames) else []
    if not inputs:
        hint = "give [a.output, b.output], or list(parts.values()) for all the outputs of a split"
        message = "union_all takes a list of one or more frames"
        raise UsageError(message, code="no-inputs", hint=hint if is_result(frames) else None)
    rename = mapping_of("rename", rename)
    if all(map(is_spark, inputs)):
        from .spark import union_on_spark

        return union_on_spark(
            inputs, match_columns([data.columns for data in inputs], rename, fill)
        )
    return appended([as_frame(data) for data in inputs], rename, fill).native


def appended(frames: Sequence[Frame], rename: Mapping[str, str], fill: bool) -> Frame:
    """`union_all` of frames."""
    first = frames[0]
    # An empty list has no columns to match.
    frames = [frame for frame in frames if frame.names or len(frame)] or [first]
    if not frames[0].names:
        return first.concat([frame for frame in frames if frame is not first])
    mappings = match_columns([frame.names for frame in frames], rename, fill)
    pieces = []
    for frame, mapping in zip(frames, mappings, strict=True):
        piece = frame if list(mapping) == list(mapping.values()) else frame.select(mapping)
        pieces.append(first.adopt(piece))
    for name in dict.fromkeys(name for piece in pieces for name in piece.names):
        pieces = _of_one_type(pieces, name)
    return pieces[0].concat(pieces[1:])


def match_columns(
    inputs: Sequence[Sequence[str]], rename: Mapping[str, str], fill: bool
) -> list[dict[str, str]]:
    """For each input, its columns as a mapping of output names to its own."""
    if unused := [old for old in rename if not any(old in names for names in inputs)]:
        message = f"no input has a column {show(unused[0])} to rename"
        hint = name_hint(unused[0], list(dict.fromkeys(chain.from_iterable(inputs))))
        raise InputError(message, code="unknown-column", hint=hint)
    mappings: list[dict[str, str]] = [{} for _ in inputs]
    for number, (names, mapping) in enumerate(zip(inputs, mappings, strict=True), 1):
        for name in names:
            if (new := rename.get(name, name)) in mapping:
                message = f'input {number} has more than one column called "{new}"'
                raise InputError(message, code="duplicate-column")
            mapping[new] = name
    wanted = dict.fromkeys(name for mapping in mappings for name in mapping)
    for number, mapping in enumerate(mappings, 1):
        if not fill and (lacking := [name for name in wanted if name not in mapping]):
            raise InputError(
                f'input {number} has no column "{lacking[0]}"',
                code="missing-column",
                hint=(
                    f"match it to another column with {Option('rename')}, "
                    f"or make it NULL with {Option('fill', True)}"
                ),
            )
    return mappings


def _of_one_type(pieces: list[Frame], name: str) -> list[Frame]:
    holders = [piece for piece in pieces if name in piece.names]
    if all(piece.dtype(name) == holders[0].dtype(name) for piece in holders):
        return pieces
    what = f'column "{name}"'
    target = common_type([piece.column(name).type for piece in holders], what)
    return [
        piece.with_columns({name: converted(piece.column(name), target, what)})
        if name in piece.names
        else piece
        for piece in pieces
    ]


def _is_one(frames: object) -> bool:
    """Whether the caller gave one frame where a list of them belongs."""
    if isinstance(frames, list | tuple):
        return False
    return hasattr(frames, "columns") or isinstance(frames, Mapping)
