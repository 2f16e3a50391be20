"""Windows' locales: how numbers and dates are written as text."""

from functools import cache
from pathlib import Path

from ..dataclass import dataclass


@dataclass(frozen=True)
class Locale:
    """One locale's conventions.

    The patterns use `d`, `dd`, `M`, `MM`, `yy`, `yyyy`, `h`, `hh`, `H`, `HH`, `mm`, `ss` and `tt`
    (`am` or `pm`); any other character stands for itself. The order of day, month and year in
    `date_pattern` is the order on input.
    """

    name: str
    lcid: int
    date_pattern: str
    time_pattern: str
    decimal: str  # one character
    group: str  # one character; a space stands for U+00A0 and U+202F too
    am: str = "AM"
    pm: str = "PM"
    currency: str = ""  # read before or after a number


EN_US = Locale("en-US", 1033, "M/d/yyyy", "h:mm:ss tt", ".", ",", currency="$")

# These stand for the settings of the machine that ran the package, which we cannot know.
_MACHINE_DEFAULTS = ("0", "1024", "2048")


def find_locale(name_or_lcid: str | int) -> Locale | None:
    """The locale with this name (`de-DE`, in any case) or LCID, or None if there is none."""
    key = str(name_or_lcid).strip().lower().replace("_", "-")
    if key in ("en-us", "1033", *_MACHINE_DEFAULTS):
        return EN_US
    if key.isdecimal() and len(key) < 8:
        key = str(int(key) & 0xFFFF)  # the upper bits choose a sort order
    if (row := _rows().get(key)) is None:
        return None
    name, lcid, *conventions = row
    return Locale(name, int(lcid), *conventions)


@cache
def _rows() -> dict[str, list[str]]:
    """The table's rows by lower-case name and by LCID. The first row of a name wins."""
    lines = (Path(__file__).parent / "data/locales.txt").read_text(encoding="utf-8").splitlines()
    rows = [line.split("|") for line in reversed(lines) if not line.startswith("#")]
    return {key.lower(): row for row in rows for key in row[:2]}
