"""A typed tree as a program for the machine."""

import datetime as dt
from collections.abc import Sequence
from typing import NamedTuple

from ..checker.tree import Node, post_order
from ..dtypes.locales import EN_US, Locale
from .assembly import assemble
from .ops import Builder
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
        self.share, self.exact = share, exact
        build = Builder(share)
        plan = schedule([(translate(tree, build, traced), columns_read(tree))])
        self.code = assemble(
            plan, settings.locale, settings.clock if build.reads_clock else None, value_limit
        )
        self.inputs = dict(self.code.columns)
        self.reads_clock = build.reads_clock


class JointProgram:
    """Programs with the same settings as one, which loads each column once and computes once what
    they have in common. Each result has the values and faults of its own program."""

    def __init__(self, parts: Sequence[Program]) -> None:
        self.parts, self.settings = parts, parts[0].settings
        build = Builder(share=all(part.share for part in parts))
        plan = schedule([(translate(part.tree, build), columns_read(part.tree)) for part in parts])
        self.code = assemble(
            plan, self.settings.locale, self.settings.clock if build.reads_clock else None
        )
        self.reads_clock = build.reads_clock


def columns_read(tree: Node) -> list[Node]:
    """The first node of each column."""
    columns: dict[str, Node] = {}
    for node in post_order(tree):
        if node.op == "column":
            columns.setdefault(node.name, node)
    return list(columns.values())
