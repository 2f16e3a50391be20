"""What a script or a program can reach, beyond what any component can."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from ...dataclass import dataclass
from ..resources.environment import Environment

if TYPE_CHECKING:
    from .runner import ScriptRunner


@dataclass(frozen=True, kw_only=True)
class ScriptEnvironment(Environment):
    scripts: ScriptRunner | None  # None unless the user has allowed them to run
    fire_error: Callable[[str, int], None]  # it takes a text and an ErrorCode, and so does the next
    fire_warning: Callable[[str, int], None]
