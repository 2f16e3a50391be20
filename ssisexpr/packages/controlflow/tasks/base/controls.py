"""The settings that every task and container has."""

from __future__ import annotations

from .....dataclass import dataclass
from .saved import SavedTask

_FORCED = {-1: "none", 0: "success", 1: "failure", 2: "completion"}
_TRANSACTIONS = {1: "Supported", 0: "NotSupported", 2: "Required"}


@dataclass(frozen=True)
class ExecutionSettings:
    disabled: bool
    max_errors: int  # at which it fails; 0 for no limit
    fails_parent: bool
    fails_package: bool
    forced_result: str  # "none", "success", "failure" or "completion"
    transaction: str  # "NotSupported", "Supported" or "Required"
    has_handlers_off: bool
    uses_checkpoints: bool

    @classmethod
    def read(cls, saved: SavedTask) -> ExecutionSettings:
        own = saved.saved
        saved.turn_to(saved.task, saved.task.settings)
        controls = cls(
            saved.flag("Disable", "Disabled"),
            saved.number("MaximumErrorCount", "MaxErrorCount", 1),
            saved.flag("FailParentOnFailure"),
            saved.flag("FailPackageOnFailure"),
            saved.choice("ForceExecutionResult", None, _FORCED),
            saved.choice("TransactionOption", None, _TRANSACTIONS),
            saved.flag("DisableEventHandlers"),
            saved.flag("SaveCheckpoints") or saved.number("CheckpointUsage") == 2,
        )
        saved.turn_to(saved.task, own)
        return controls

    @property
    def settings(self) -> dict[str, str]:
        """Those that differ from the defaults, in users' words."""
        limit = f"{self.max_errors:,}" if self.max_errors else "no limit"
        failing = ["its parent"] if self.fails_parent else []
        if self.fails_package:
            failing.append("the package")
        transaction = "required" if self.transaction == "Required" else "stays outside"
        candidates = (
            (self.disabled, "disabled", "yes"),
            (self.max_errors != 1, "errors at which it fails", limit),
            (failing, "a failure also fails", " and ".join(failing)),
            (self.forced_result != "none", "forced result", self.forced_result),
            (self.transaction != "Supported", "transaction", transaction),
            (self.has_handlers_off, "event handlers", "off"),
            (self.uses_checkpoints, "checkpoints", "saved"),
        )
        return {name: text for differs, name, text in candidates if differs}
