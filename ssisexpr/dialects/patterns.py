"""Regular expressions, in the part of the syntax that RE2, PostgreSQL and Java share."""

from collections.abc import Iterable

from ..catalogue.forms import Forms
from .fragments import Fragment
from .writer import Writer

_FINDS = Forms("REGEXP_MATCHES({}, {})", postgres="{} ~ {}", spark="{} RLIKE {}", tsql=None)


def matches(writer: Writer, text: Fragment, pattern: str) -> Fragment:
    """Whether all of the text matches."""
    end = r"\z" if writer.dialect.name == "spark" else "$"  # Java's $ allows a last line break
    return finds(writer, text, f"^{pattern}{end}")


def finds(writer: Writer, text: Fragment, pattern: str) -> Fragment:
    return writer.fill(_FINDS, text, writer.string(pattern))


def substituted(writer: Writer, text: Fragment, pattern: str, replacement: str) -> Fragment:
    """The text with one match replaced. The replacement names groups as in `\\1`."""
    if writer.dialect.name == "spark":
        replacement = replacement.replace("\\", "$")
    forms = Forms("REGEXP_REPLACE({}, {}, {})", tsql=None)
    return writer.fill(forms, text, writer.string(pattern), writer.string(replacement))


def members(characters: Iterable[str]) -> str:
    """The inside of a class of just these characters."""
    return "".join("\\" + c if c in "\\[]^-&" else c for c in dict.fromkeys(characters))


def ranges(characters: Iterable[str]) -> str:
    """The inside of a class, for many characters whose runs end in none that is special."""
    runs: list[list[int]] = []
    for code in sorted(map(ord, characters)):
        if runs and runs[-1][1] == code - 1:
            runs[-1][1] = code
        else:
            runs.append([code, code])
    return "".join(
        f"{chr(first)}-{chr(last)}" if last > first else chr(first) for first, last in runs
    )
