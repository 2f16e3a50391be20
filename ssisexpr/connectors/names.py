"""Column names: finding the one that a user means, and telling apart those that clash."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from difflib import get_close_matches

from ..errors import InputError, UsageError, show
from ..options import Option
from .source import Notify


def find_column(name: str, names: Collection[str]) -> str | None:
    """`name`, or the only one of `names` that differs from it just in case or outer spaces."""
    if name in names:
        return name
    wanted = _folded(name)
    alike = [other for other in names if _folded(other) == wanted]
    return alike[0] if len(alike) == 1 else None


def require_column(name: str, names: Sequence[str], owner: str) -> str:
    """As `find_column`, with an error that names `owner` where there is no such column."""
    found = find_column(name, names)
    if found is None:
        close = get_close_matches(name, names, n=1)
        hint = f"did you mean {show(close[0])}?" if close else f"its columns are {listed(names)}"
        raise InputError(f"{owner} has no column {show(name)}", code="unknown-column", hint=hint)
    return found


def name_columns(header: Sequence[str], place: str, notify: Notify) -> list[str]:
    """The header's names. A column with none is named by its position from 0, as in SSIS."""
    names = [name if name.strip() else f"Column {at}" for at, name in enumerate(header)]
    return number_repeats(names, place, notify)


def number_repeats(given: Sequence[str], place: str, notify: Notify) -> list[str]:
    """Each column of a repeated name gets a number, so that the bare name reads none of them."""
    names = list(given)
    repeated = {_folded(name): name for name, count in Counter(names).items() if count > 1}
    taken, numbers = set(map(_folded, names)), Counter[str]()
    numbered: dict[str, list[str]] = {key: [] for key in repeated}
    for at, name in enumerate(names):
        if (key := _folded(name)) in repeated:
            while _folded(names[at]) in taken:
                numbers[key] += 1
                names[at] = f"{name.strip()}_{numbers[key]}"
            taken.add(_folded(names[at]))
            numbered[key].append(names[at])
    for key, name in repeated.items():
        notify(f"{place}: {show(name)} is repeated, so its columns are {listed(numbered[key])}")
    return names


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


def numbering_repeats(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """A mapping that loses no pair: a name's second use becomes `name (2)`, and so on."""
    found, uses = {}, Counter[str]()
    for name, value in pairs:
        uses[name] += 1
        found[name if uses[name] == 1 else f"{name} ({uses[name]})"] = value
    return found


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip().casefold()


def bad_name(
    option: str, name: str, problem: str, choices: Collection[str], *, code: str
) -> UsageError:
    """An option names something that is missing, or that could be several things."""
    message = f"{Option(option)} names {show(name)}, {problem}"
    lead = "name one of" if code == "which-table" else "it has"
    hint = f"{lead} {listed(list(choices))}" if choices else None
    return UsageError(message, code=code, hint=hint, subject=name)
