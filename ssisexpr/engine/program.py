"""A typed tree as a program for the machine."""

import datetime as dt
import sys
from collections.abc import Mapping
from typing import Any, NamedTuple

from .. import limits
from .._native import machine
from ..checker.tree import Node, post_order
from ..dtypes import SsisType
from ..dtypes.locales import EN_US, Locale
from ..dtypes.seven_digits import with_seventh_digit
from ..errors import InputError, show
from .failures import row_error
from .kernels import machine_type
from .ops import Builder
from .registers import allocate
from .schedule import schedule
from .translate import translate


class Settings(NamedTuple):
    """What a program's values depend on, beside its row. `now` pins the clock."""

    locale: Locale | None = EN_US  # the checker lets nothing depend on an unknown one
    now: dt.datetime | None = None

    def clock(self) -> tuple[int, int]:
        """The local time and UTC in ticks, to the millisecond."""
        utc = self.now or dt.datetime.now(dt.UTC)
        local = self.now or utc.astimezone()
        if utc.tzinfo is not None:
            utc = utc.astimezone(dt.UTC)
        return _ticks(local), _ticks(utc)


def _ticks(moment: dt.datetime) -> int:
    return (moment.replace(tzinfo=None) - dt.datetime.min) // dt.timedelta(milliseconds=1) * 10_000


class Program:
    """The machine's program, with what is needed to explain its faults.

    `share` computes a repeated part once. `value_limit` lowers the limits on computed text.
    `exact` gives times in the Arrow and Python types that lose nothing.
    """

    def __init__(
        self,
        tree: Node,
        settings: Settings,
        source: str = "",
        *,
        share: bool = True,
        traced: bool = False,
        exact: bool = False,
        value_limit: int | None = None,
    ) -> None:
        self.source, self.settings, self.type, self.exact = source, settings, tree.type, exact
        columns: dict[str, Node] = {}
        for node in post_order(tree):
            if node.op == "column":
                columns.setdefault(node.name, node)
        self.inputs = {name: node.type for name, node in columns.items()}

        build = Builder(share)
        plan, (result, _) = schedule(translate(tree, build, traced), list(columns.values()))
        real = allocate(plan, result)
        self.reads_clock = build.reads_clock
        self.nodes = [step.node for step in plan.steps]

        numbers: dict[SsisType, int] = {tree.type: 0}

        def number(of: SsisType) -> int:
            return numbers.setdefault(of, len(numbers))

        steps = [
            (
                step.kernel,
                real[step.out[0]],
                number(step.out[1]),
                [real[register] for register, _ in step.args],
                number(step.args[0][1]) if step.args else 0,
                number(step.args[1][1]) if len(step.args) > 1 else 0,
                step.option,
                step.target,
                step.guard,
            )
            for step in plan.steps
        ]
        constants = [
            (real[register], number(of), value) for (register, of), value in plan.constants
        ]
        self.marks = {
            node: (step, real[register], number(of))
            for node, (step, (register, of)) in plan.marks.items()
        }
        locale = settings.locale or EN_US
        try:
            self.native = machine.Program(
                types=[machine_type(of) for of in numbers],
                constants=constants,
                steps=steps,
                keys=tuple(map(sys.intern, columns)),
                result=(real[result], 0),
                register_count=max(real.values()) + 1,
                branch_depth=plan.branch_depth,
                locale=(
                    *(locale.date_pattern, locale.time_pattern, locale.am, locale.pm),
                    *(locale.decimal, locale.group, locale.currency),
                ),
                clock=settings.clock if self.reads_clock else None,
                limits=(value_limit or limits.MAX_VALUE_BYTES, value_limit or limits.MAX_ROW_BYTES),
            )
        except machine.Misfit as misfit:
            message = f"{show(misfit.args[0])} is not a value of its type"
            raise InputError(message, code="misfit") from None


class RowProgram(machine.RowCall):
    """A program that is called with a row, which must have none of the `refused` keys."""

    __slots__ = ("_program",)
    _program: Program

    def __init__(self, program: Program, refused: tuple[str, ...] = ()) -> None:
        super().__init__(program.native, refused, with_seventh_digit if program.exact else None)
        object.__setattr__(self, "_program", program)

    def _error(self, row: Mapping[str, Any], problem: tuple[int, int] | Exception) -> Exception:
        return row_error(self._program, row, problem)


def evaluate_static(node: Node, settings: Settings, source: str = "") -> Any:
    """The value of a node that reads no column."""
    return RowProgram(Program(node, settings, source))()
