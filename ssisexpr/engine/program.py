"""A typed tree as a program for the machine."""

import datetime as dt
from typing import Any, NamedTuple

from ..checker.tree import Node
from ..dtypes.locales import EN_US, Locale
from .assembly import assemble
from .ops import Builder
from .schedule import schedule
from .translate import translate

MOST_CONSTANT_BYTES = 1 << 16  # a larger value is left to the rows that reach it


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
    """The machine's program for one tree, with what is needed to explain its faults.

    `share` computes a repeated part once. `value_limit` lowers the limits on computed text.
    `exact` gives a column of results in the Arrow type that loses nothing.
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
        self.tree, self.source, self.settings, self.type = tree, source, settings, tree.type
        self.share, self.exact, self.value_limit = share, exact, value_limit
        build = Builder(share)
        plan = schedule([translate(tree, build, traced)])
        self.code = assemble(
            plan, settings.locale, settings.clock if build.reads_clock else None, value_limit
        )
        self.inputs, self.needs = dict(self.code.columns), build.needs
        self.reads_clock = build.reads_clock
        self.for_columns: Any = None  # its JointProgram, which the first call on columns makes
