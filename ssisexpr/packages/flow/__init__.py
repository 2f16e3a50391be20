"""Running a data flow."""

from .plan import Plan, choose_flow
from .runner import Run, run_flow
from .supplies import Supplies

__all__ = ["Plan", "Run", "Supplies", "choose_flow", "run_flow"]
