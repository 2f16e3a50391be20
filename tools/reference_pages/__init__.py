"""The reference pages that are drawn whole from help texts and docstrings."""

from pathlib import Path

from .commands import commands_page
from .python import python_page

_REFERENCE = Path(__file__).parents[2] / "docs" / "reference"

PAGES = {_REFERENCE / "commands.md": commands_page, _REFERENCE / "python.md": python_page}
