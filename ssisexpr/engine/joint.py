"""The programs that run over columns."""

from collections.abc import Sequence

from ..checker.tree import Node
from .assembly import assemble
from .circuit import circuit_of
from .ops import Builder
from .program import MOST_CONSTANT_BYTES, Program
from .rewrites import clock
from .rows import RowProgram
from .schedule import schedule
from .translate import translate


class JointProgram:
    """Programs with the same settings as one, which loads each column once and computes once what
    they have in common. Each result has the values and faults of its own program.

    It also has what only many rows gain by. `parameters` has the program for each constant that
    depends on the clock; without `hoists`, every block computes those itself.
    """

    def __init__(self, parts: Sequence[Program], *, hoists: bool = True) -> None:
        self.parts, self.settings = parts, parts[0].settings
        share = all(part.share for part in parts)
        self.reads_clock = any(part.reads_clock for part in parts)
        trees = [part.tree for part in parts]
        if hoists and share and self.reads_clock:
            trees = [clock.hoist(tree) for tree in trees]
        circuit = None
        if share and len(parts) == 1 and not self.reads_clock:
            circuit = circuit_of(trees[0], lambda tree: RowProgram(self._small(tree)))
        build = Builder(share)
        plan = schedule([translate(tree, build) for tree in trees], share, build.repeated)
        self.code = assemble(plan, self.settings.locale, None, parts[0].value_limit, circuit)
        self.parameters = [(k, self._small(tree).code.native) for k, tree in self.code.parameters]

    def _small(self, tree: Node) -> Program:
        """A program that runs ahead of the rows, and so gives up on a large value."""
        return Program(tree, self.settings, value_limit=MOST_CONSTANT_BYTES)
