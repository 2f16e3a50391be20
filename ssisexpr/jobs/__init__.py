"""What the row commands do, from Python: inputs to outputs, in batches, committed together.

Each function takes the fields of `JobOptions` as keyword arguments, and gives a `Summary`.
"""

from .expressions import derive, filter, split
from .options import JobOptions
from .summary import Summary
from .texts import read_term_list
from .union import union

__all__ = ["JobOptions", "Summary", "derive", "filter", "read_term_list", "split", "union"]
