"""`FILE.sql#without:3,10-14@SUM`: a script less some of its lines, with no change to the file.

SUM is a checksum of those lines, so that an edit which moves them cannot leave out others.
"""

from __future__ import annotations

import os
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from pathlib import Path

from ...errors import InputError
from ...sqltext.tokens import scan
from ...tsql.deployment.sqlcmd import Script
from ...tsql.scripts import read_script

Lines = tuple[tuple[int, int], ...]
"""The first and the last line of each range."""

_MARK = "#without:"
_RANGE = re.compile(r"([1-9]\d{0,9})(?:-([1-9]\d{0,9}))?")
_LINE = re.compile(r"([^\r\n]*)(\r\n|\r|\n|$)")


def split_omissions(path: Path) -> tuple[Path, Lines]:
    file, mark, listed = str(path).rpartition(_MARK)
    if not mark or os.path.exists(path):
        return path, ()
    listed, has_checksum, checksum = listed.partition("@")
    found = [_RANGE.fullmatch(each) for each in listed.split(",")]
    lines = tuple((int(each[1]), int(each[2] or each[1])) for each in found if each)
    is_script = not os.path.isdir(file) and not file.lower().endswith(".sqlproj")
    if len(lines) < len(found) or any(first > last for first, last in lines) or not is_script:
        message = f"{path} does not name one script and its lines"
        raise InputError(message, code="bad-schema", hint=f"write FILE.sql{_MARK}3,10-14")
    if has_checksum and checksum != _checksum(Path(file), lines):
        message = f"{file} has changed in or near the lines that are to be left out: {listed}"
        hint = f"correct the numbers and remove @{checksum}, or run setup again with a new -o"
        raise InputError(message, code="bad-schema", hint=hint)
    return Path(file), lines


def with_omissions(file: Path, lines: Lines) -> Path:
    return file.with_name(f"{file.name}{_MARK}{spelt(lines)}") if lines else file


def with_checked_omissions(file: Path, lines: Lines) -> Path:
    """For a profile, which outlives the file as it is now."""
    return Path(f"{with_omissions(file, lines)}@{_checksum(file, lines)}") if lines else file


def _checksum(file: Path, lines: Lines) -> str:
    """It takes in a token on each side, which shows a statement that has grown."""
    from ...tsql.deployment.dependence import digest_of, spelling  # it loads T-SQL's syntax

    tokens = list(scan(read_script(file), "mssql"))
    starts = [token.line for token in tokens]
    found = (
        tokens[max(bisect_left(starts, first) - 1, 0) : bisect_right(starts, last) + 1]
        for first, last in merged(lines)
    )
    return digest_of(*map(spelling, found))[:8]


def spelt(lines: Lines) -> str:
    return ",".join(f"{first}-{last}" if last > first else str(first) for first, last in lines)


def merged(ranges: Iterable[tuple[int, int]]) -> Lines:
    found: list[tuple[int, int]] = []
    for first, last in sorted(ranges):
        if found and first <= found[-1][1] + 1:
            found[-1] = found[-1][0], max(last, found[-1][1])
        else:
            found.append((first, last))
    return tuple(found)


def omit(script: Script, lines: Lines) -> None:
    """The lines become empty, so that the others keep their numbers."""
    kept = []
    for number, line in enumerate(_LINE.finditer(script.text), 1):
        file, own = script.locate(number)
        is_omitted = file == script.file and any(first <= own <= last for first, last in lines)
        kept.append(line[2] if is_omitted else line[0])
    script.text = "".join(kept)
    script.notes.append(f"{script.file} runs without these lines: {spelt(lines)}")
