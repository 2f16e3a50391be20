"""Writes the pages, and lists what has no help or docstring: `python -m tools.reference_pages`."""

from . import PAGES

for path, draw in PAGES.items():
    page = draw()
    path.write_text(page.text, encoding="utf-8")
    for name in page.undocumented:
        print(f"{path.name}: {name} is not documented")
