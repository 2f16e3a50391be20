"""What an inspection is asked about, and what it finds."""

from __future__ import annotations

from dataclasses import field
from typing import NamedTuple

from ...dataclass import dataclass
from ...errors import SqlError, UnsupportedError
from ..schema import ObjectName, Use


class Load(NamedTuple):
    """How rows are sent to a table. `Session.load` says what the options mean."""

    columns: tuple[str, ...] | None = None  # None for all
    keep_nulls: bool = True
    check_constraints: bool = True
    fire_triggers: bool = True


@dataclass
class Inspection:
    """A refusal that depends on values is not found. Only a preview finds those of types.

    `uses` is in the order of the text, and leaves out temporary tables. `bodies` has the modules
    that the text creates, unless a preview keeps them for later texts. `is_dynamic` says that it
    runs SQL that it computes, which may do anything.
    """

    refusals: list[UnsupportedError] = field(default_factory=list)
    # For these SQL Server would reject a batch or a module, as the tables now stand.
    mistakes: list[SqlError] = field(default_factory=list)
    uses: list[tuple[ObjectName, Use]] = field(default_factory=list)
    bodies: dict[ObjectName, Inspection] = field(default_factory=dict)
    files: list[str] = field(default_factory=list)  # that it reads, where their paths are constant
    sends_mail: bool = False
    is_dynamic: bool = False
