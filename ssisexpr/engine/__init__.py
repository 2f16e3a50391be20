"""From a typed tree to a program for the C machine, and running it."""

from typing import TYPE_CHECKING

from ..lazy import lazy_names
from .joint import JointProgram
from .optimiser import optimise
from .program import Program, Settings
from .rows import RowProgram, evaluate_static
from .tracing import trace

if TYPE_CHECKING:
    from .columns import Pace as Pace
    from .columns import run as run
    from .columns import run_jointly as run_jointly
    from .tables import read_frame as read_frame
    from .tables import read_table as read_table

# These load pyarrow.
__getattr__ = lazy_names(
    __name__,
    dict.fromkeys(["Pace", "run", "run_jointly"], "columns")
    | dict.fromkeys(["read_frame", "read_table"], "tables"),
)

__all__ = [
    "JointProgram",
    "Program",
    "RowProgram",
    "Settings",
    "evaluate_static",
    "optimise",
    "trace",
]
