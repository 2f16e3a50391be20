"""Windows paths, as a package spells them."""

from __future__ import annotations

import ntpath
import re
from collections.abc import Collection

PathParts = tuple[str, ...]

_NOT_IN_A_NAME = re.compile(r'[\x00-\x1f<>:"|?*]')


def path_parts(saved: str) -> PathParts:
    """The names of a Windows path, with `..` resolved. The first is its drive or share, if any."""
    if not (text := saved.strip().strip('"')):
        return ()
    drive, rest = ntpath.splitdrive(ntpath.normpath(text))
    # Windows drops the dots and spaces that end a name.
    names = (name if name == ".." else name.rstrip(". ") for name in rest.split("\\"))
    return tuple(filter(None, (drive, *names)))


def folded(parts: PathParts) -> PathParts:
    """What equal paths have in common."""
    return tuple(map(folded_name, parts))


def folded_name(name: str) -> str:
    """NTFS changes the case of one character at a time, so that ß is not ss."""
    if name.isascii():
        return name.upper()
    return "".join(upper if len(upper := each.upper()) == 1 else each for each in name)


def can_be_written(parts: PathParts, local_stems: Collection[str] = ()) -> bool:
    """A name may hold a colon where that is part of the name of a file of this machine's."""
    names = parts[1:] if ntpath.splitdrive(parts[0])[0] else parts
    for name in filter(_NOT_IN_A_NAME.search, names):
        if not any(
            stem in name and not _NOT_IN_A_NAME.search(name.replace(stem, ""))
            for stem in local_stems
        ):
            return False
    return True


def can_be_spelt(name: str) -> bool:
    """Whether a path in a package can name a file of this machine's, and no other."""
    is_misread = name != name.strip() or name.endswith(".") or name[1:2] == ":"
    return not (is_misread or re.search(r'[\x00-\x1f<>"|?*\\\ud800-\udfff]', name))


def as_plain_names(parts: PathParts) -> PathParts:
    """The path with its drive or share as folders: `C`, or `server` and `share`."""
    return (*(name for name in re.split(r"[\\:?]", parts[0]) if name), *parts[1:])


def matches(name: str, pattern: str) -> bool:
    """Whether Windows would list a file's name for a pattern.

    After a `*`, an extension of three letters also matches a longer one, by the file's short name.
    """
    name, pattern = folded_name(name), folded_name(pattern)
    stem, dot, extension = name.rpartition(".")
    is_short = dot and "*" in pattern and re.search(r"\.[^.*]{3}$", pattern)
    return _matches(name, pattern) or bool(
        is_short and _matches(f"{stem}.{extension[:3]}", pattern)
    )


def _matches(name: str, pattern: str) -> bool:
    """A `?` matches no dot, and nothing at a dot or the end. A dot before a wildcard also matches
    the end. A last `*.` matches only up to the end of a name that has no extension."""
    end = len(name)
    reached = {0}  # each length of the name's start that the pattern's start matches
    for at, sign in enumerate(pattern):
        following = pattern[at + 1 :]
        if sign == "*" and following == ".":
            return "." not in name and bool(reached)
        if sign == "*":
            reached = set(range(min(reached), end + 1))
        elif sign == "?":
            reached = {length + (name[length : length + 1] not in ("", ".")) for length in reached}
        else:
            may_end = sign == "." and following[:1] in ("", "*", "?") and end in reached
            reached = {length + 1 for length in reached if name.startswith(sign, length)}
            reached |= {end} if may_end else set()
        if not reached:
            return False
    return end in reached
