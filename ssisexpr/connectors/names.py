"""Column names: finding the one that a user means, and refusing those that clash."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from difflib import get_close_matches

from ..errors import InputError, show


def find_column(name: str, names: Collection[str]) -> str | None:
    """`name`, or the only one of `names` that differs from it just in case or outer spaces."""
    if name in names:
        return name
    wanted = folded(name)
    alike = [other for other in names if folded(other) == wanted]
    return alike[0] if len(alike) == 1 else None


def require_column(name: str, names: Sequence[str], owner: str) -> str:
    """As `find_column`, with an error that names `owner` where there is no such column."""
    found = find_column(name, names)
    if found is None:
        close = get_close_matches(name, names, n=1)
        hint = f"did you mean {show(close[0])}?" if close else f"its columns are {listed(names)}"
        raise InputError(f"{owner} has no column {show(name)}", code="unknown-column", hint=hint)
    return found


def refuse_duplicates(names: Sequence[str], place: str, hint: str) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            message = f"{place}: the column name {show(name)} is duplicated"
            raise InputError(message, code="duplicate-column", hint=hint)


def is_blank(name: str) -> bool:
    return not name.strip()


def listed(names: Sequence[str], most: int = 20) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(map(show, names[:most])) + more


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip().casefold()
