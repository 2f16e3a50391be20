"""Checks on the arguments that transformations take."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from ..errors import UsageError, show
from ..frames.base import name_hint
from ..options import Option

ColumnNames: TypeAlias = str | Sequence[str] | Mapping[str, str]


def one_of(option: str, value: str, choices: Collection[str]) -> str:
    """`value`, once it is known to be among the option's choices."""
    if not isinstance(value, str) or value not in choices:
        hint = "choose " + ", ".join(f'"{choice}"' for choice in choices)
        raise UsageError(f"{option} cannot be {value!r}", code="bad-option", hint=hint)
    return value


def mapping_of(option: str, given: Mapping[str, Any] | None) -> dict[str, Any]:
    """A copy of an option that is a mapping by name, or None."""
    if given is not None and not isinstance(given, Mapping):
        message = f"{option} must be a mapping by name, not {type(given).__name__}"
        raise UsageError(message, code="bad-option")
    return dict(given or {})


def names_of(option: str, given: ColumnNames) -> dict[str, str]:
    """An option that is one name, several, or a mapping of names, as that mapping."""
    names = [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)
    sources = list(given.values()) if isinstance(given, Mapping) else names
    if not all(isinstance(name, str) for name in [*names, *sources]):
        raise UsageError(f"{Option(option)} must give columns by their names", code="bad-option")
    return dict(zip(names, sources, strict=True))


def columns_by_key(option: str, given: Mapping[Any, ColumnNames]) -> dict[Any, dict[str, str]]:
    """An option that gives some columns for each value of a pivot key."""
    if not isinstance(given, Mapping):
        message = f"{Option(option)} must map each value of the pivot key to its columns"
        raise UsageError(message, code="bad-option", hint='as in {"tea": {"New name": "Old name"}}')
    return {value: names_of(option, names) for value, names in given.items()}


def reject_duplicate_names(names: Iterable[str]) -> None:
    """Refuse output columns that share a name."""
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        message = f"more than one output column is called {show(twice[0])}"
        raise UsageError(message, code="duplicate-column")


def reject_unknown_names(option: str, given: Collection[str], names: Collection[str]) -> None:
    """Refuse an option that speaks of a column or output that does not exist."""
    if unknown := [name for name in given if name not in names]:
        message = f"{Option(option)} names {show(unknown[0])}, which does not exist"
        raise UsageError(message, code="bad-option", hint=name_hint(unknown[0], [*names]))
