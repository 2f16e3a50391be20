"""Runs a program on one row."""

from collections.abc import Mapping
from typing import Any

from .._native import machine
from ..checker.tree import Node
from ..dtypes.seven_digits import with_seventh_digit
from .failures import row_error
from .program import Program, Settings


class RowProgram(machine.RowCall):
    """A program that is called with a row, which must have none of the `refused` keys."""

    __slots__ = ("_program",)
    _program: Program

    def __init__(self, program: Program, refused: tuple[str, ...] = ()) -> None:
        super().__init__(
            program.code.native, refused, with_seventh_digit if program.exact else None
        )
        object.__setattr__(self, "_program", program)

    def _error(self, row: Mapping[str, Any], problem: tuple[int, int] | Exception) -> Exception:
        return row_error(self._program, row, problem)


def evaluate_static(node: Node, settings: Settings, source: str = "") -> Any:
    """The value of a node that reads no column."""
    return RowProgram(Program(node, settings, source))()
