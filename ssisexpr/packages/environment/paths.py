"""Windows paths, as a package spells them."""

from __future__ import annotations

import ntpath
import re
from fnmatch import fnmatchcase

Parts = tuple[str, ...]

_NOT_IN_A_NAME = re.compile(r'[\x00-\x1f<>:"|?*]')


def path_parts(saved: str) -> Parts:
    """The names of a Windows path, with `..` resolved. The first is its drive or share, if any."""
    if not (text := saved.strip().strip('"')):
        return ()
    drive, rest = ntpath.splitdrive(ntpath.normpath(text))
    # Windows drops the dots and spaces that end a name.
    names = (name if name == ".." else name.rstrip(". ") for name in rest.split("\\"))
    return tuple(filter(None, (drive, *names)))


def folded(parts: Parts) -> Parts:
    """What equal paths have in common."""
    return tuple(part.casefold() for part in parts)


def can_be_written(parts: Parts) -> bool:
    names = parts[1:] if ntpath.splitdrive(parts[0])[0] else parts
    return not any(map(_NOT_IN_A_NAME.search, names))


def as_plain_names(parts: Parts) -> Parts:
    """The path with its drive or share as folders: `C`, or `server` and `share`."""
    return (*(name for name in re.split(r"[\\:?]", parts[0]) if name), *parts[1:])


def matches(name: str, pattern: str) -> bool:
    """Whether Windows would list a file's name for a pattern.

    `*.*` needs no dot. After a `*`, an extension of three letters also matches a longer one, by the
    file's short name.
    """
    name, pattern = name.casefold(), pattern.casefold().replace("[", "[[]")
    stem, dot, extension = name.rpartition(".")
    spellings = [name, f"{stem}.{extension[:3]}" if dot else f"{name}."]
    is_short = "*" in pattern and re.search(r"\.([^.*]{3}|\*)$", pattern)
    return any(fnmatchcase(each, pattern) for each in spellings[: 2 if is_short else 1])
