"""From a typed tree to a program for the C machine, and running it."""

from .optimiser import optimise
from .program import JointProgram, Program, Settings
from .rows import RowProgram, evaluate_static
from .tracing import trace

__all__ = [
    "JointProgram",
    "Program",
    "RowProgram",
    "Settings",
    "evaluate_static",
    "optimise",
    "trace",
]
