"""Which cases of the matrix each dialect refuses, as the text of refusals.txt.

To renew that file after a deliberate change: python -m tests.porting.refusals
"""

from collections import defaultdict
from pathlib import Path

from ssisexpr.dialects import DIALECTS

from . import matrix

PINNED = Path(__file__).with_suffix(".txt")
_PREFACE = """\
# The cases of matrix.py that have no translation. Renew with: python -m tests.porting.refusals
# Under the dialects that refuse them, each entry lists expressions and then the columns' types.
# It stands for every combination of these. {compiled:,} of the {every:,} cases compile.
"""


def _refusing_dialects(expression):
    names = []
    for dialect in sorted(DIALECTS):
        plain = matrix.translation(expression, dialect, guarded=False)
        guarded = matrix.translation(expression, dialect, guarded=True)
        if plain is None and guarded is None:
            names.append(dialect)
        elif plain is None or guarded is None:
            names.append(f"{dialect} ({'unguarded' if plain is None else 'guarded'} only)")
    return ", ".join(names)


def _merged(rows, position):
    """Rows that differ only at `position` become one, which has a tuple of their values there."""
    groups = defaultdict(list)
    for row in rows:
        groups[row[:position], row[position + 1 :]].append(row[position])
    return [(*before, tuple(values), *after) for (before, after), values in groups.items()]


def listing():
    refused = defaultdict(list)
    for case, expression in matrix.expressions().items():
        if dialects := _refusing_dialects(expression):
            locale = "" if case.locale == "en-US" else f" in {case.locale}"
            b = case.b if "b" in expression.columns else ""
            refused[dialects].append((case.source + locale, case.a, b))
    lines = [_PREFACE.format(compiled=len(matrix.expressions()), every=len(matrix.cases()))]
    for dialects, rows in sorted(refused.items()):
        lines.append(f"[{dialects}]")
        for sources, a, b in _merged(_merged(_merged(rows, 2), 1), 0):
            lines += ["; ".join(sources), f"    a: {' '.join(a)}"]
            if any(b):
                lines.append(f"    b: {' '.join(b)}")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    PINNED.write_text(listing(), encoding="utf-8", newline="\n")
