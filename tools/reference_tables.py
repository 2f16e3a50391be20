"""Writes the parts of docs/ that are drawn from the code. Run `python -m tools.reference_tables`.

A page marks each such part with `<!-- generated: NAME -->` and `<!-- end -->`.
"""

import re
import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path

from ssisexpr import limits
from ssisexpr.catalogue import DATE_PARTS, SECTIONS, Function
from ssisexpr.syntax.mistakes import Caution, Finding, Mistake
from ssisexpr.tsql.binder.builtins.declaration import AGGREGATES, SCALARS, WINDOWS
from ssisexpr.tsql.binder.system_views import VIEWS

DOCS = Path(__file__).parents[1] / "docs"
_PART = re.compile(r"(<!-- generated: ([\w ]+) -->\n).*?(<!-- end -->)", re.DOTALL)
_LIMIT = re.compile(r"(?m)^((?:#: .*\n)*)([A-Z_]+) = ([^#\n]*)#?(.*)")


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def _function(function: Function) -> str:
    takes = [f"`{name}` is {parameter.words}" for name, parameter in function.params.items()]
    types = "; ".join([*takes, f"the result is {function.result}"])
    paragraphs = [" ".join(function.doc.split()), f"{types[0].upper()}{types[1:]}."]
    width = max(map(len, function.examples))
    examples = [f"{source:{width}}  =>  {value}" for source, value in function.examples.items()]
    return "\n\n".join(
        [
            f"#### {function.signature}",
            *(textwrap.fill(paragraph, 100) for paragraph in paragraphs),
            "\n".join(["```text", *examples, "```"]),
        ]
    )


def _functions() -> str:
    sections = (
        "\n\n".join([f"### {title}", *map(_function, functions)])
        for title, functions in SECTIONS.items()
    )
    return "\n\n".join(sections) + "\n"


def _date_parts() -> str:
    parts = dict.fromkeys(DATE_PARTS.values())
    short = {p: [f"`{s}`" for s, full in DATE_PARTS.items() if s != full == p] for p in parts}
    return _table(["Part", "Also written"], ([f"`{p}`", ", ".join(short[p])] for p in parts))


def _findings(kinds: Iterable[Finding]) -> str:
    rows = (
        [f"`{kind.code}`", kind.summary, f"0x{kind.usual_code:08X}" if kind.usual_code else ""]
        for kind in kinds
    )
    return _table(["Code", "When", "SSIS's code"], rows)


def _names(names: Iterable[str]) -> str:
    return textwrap.fill(", ".join(f"`{name}`" for name in sorted(names)) + ".", 100) + "\n"


def _tsql_functions() -> str:
    kinds = {"Scalar": SCALARS, "Aggregate": AGGREGATES, "Window": WINDOWS}
    return "\n".join(f"**{kind}:**\n{_names(functions)}" for kind, functions in kinds.items())


def _limits() -> str:
    """A table for each section of limits.py. A limit's comment says what it bounds."""
    source = Path(limits.__file__).read_text(encoding="utf-8")
    _, *sections = re.split(r"\n\n# (.*)\n", source)
    tables = []
    for title, section in zip(sections[::2], sections[1::2], strict=True):
        rows = []
        for above, name, written, beside in _LIMIT.findall(section):
            value = getattr(limits, name)
            size = f"{value >> 30} GiB" if value % (1 << 30) == 0 else f"{value >> 20} MiB"
            meaning = " ".join(f"{above.replace('#:', '')} {beside}".split())
            rows.append([meaning, size if "MIB" in written else f"{value:,}", f"`{name}`"])
        tables.append(f"**{title}**\n\n{_table(['Limit', 'Value', 'Name'], rows)}")
    return "\n".join(tables)


def brought_up_to_date(page: str) -> str:
    parts = {
        "functions": _functions(),
        "date parts": _date_parts(),
        "tsql functions": _tsql_functions(),
        "tsql views": _names(f"{schema}.{name}" for schema, name in VIEWS),
        "errors": _findings(Mistake),
        "warnings": _findings(Caution),
        "limits": _limits(),
    }
    return _PART.sub(lambda found: found[1] + parts[found[2]] + found[3], page)


if __name__ == "__main__":
    for path in DOCS.rglob("*.md"):
        path.write_text(brought_up_to_date(path.read_text(encoding="utf-8")), encoding="utf-8")
