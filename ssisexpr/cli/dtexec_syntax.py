"""Reads a command line as dtexec does: its options, their values, quotes and command files."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from difflib import get_close_matches
from string import ascii_lowercase
from typing import NamedTuple

from ..errors import UsageError

# An option may be cut to its capitals. `:` marks one that takes a value, and `?` one that may.
_SPELLINGS = """
    File: PROJect: PACKage: SET: CONNection: CONFigfile: COMmandfile: REPorting: CHECKPointing?
    VAlidate Warnaserror X86 Maxconcurrent: DEcrypt: SUmmary CONSolelog? CHECKFile? REStart? REM?
    SQl: Dts: ISServer: SERver: PARameter: ENVreference: User: Password: Logger: VLog? DUMP:
    DUMPONERROR VERIFYBuild: VERIFYPackageid: VERIFYSigned VERIFYVersionid: CAllerinfo? Help?
""".split()  # noqa: SIM905
_NAMES = [spelling.rstrip(":?").lower() for spelling in _SPELLINGS]
_LIKE_AN_OPTION = re.compile(r"[/-][\w?-]+(?:[=:].*)?", re.DOTALL)

# A backslash escapes nothing, and a quote inside quotes is doubled. SQL Server Agent writes a
# second layer of quotes, as in "\"a b\"", of which a shell may have removed the outer one.
_AGENTS = r'"\\"(?:(?!\\"").)*\\""|\\"(?:(?!\\"(?:;|\s|$)).)*\\"'
_PLAIN = r'"(?:[^"]|"")*+"'
_QUOTED = re.compile(rf"(?:{_AGENTS}|{_PLAIN})(?=;|\Z)", re.DOTALL)
_WORD = re.compile(rf'(?:(?<![^\s;])(?:{_AGENTS})(?![^\s;])|{_PLAIN}|[^\s"])++', re.DOTALL)
_OPENS = ('"', '\\"')
# A connection string whose own quotes were not doubled, as around Excel's Extended Properties
_WITH_INNER_QUOTES = re.compile(r'"((?:[^"]|(?<==)"[^"]*")*)"')
_SHELL_HINT = "put single quotes around it, since a shell ends a command at a semicolon"


class Switch(NamedTuple):
    name: str  # whole and in lower case; or one of `exec`'s as it was typed, such as --path
    value: str | None  # with its quotes

    @property
    def is_execs(self) -> bool:
        return self.name.startswith("-")


def bad_command(message: str, hint: str | None = None) -> UsageError:
    return UsageError(message, code="bad-option", hint=hint)


def read_options(arguments: Sequence[str], valued: Collection[str]) -> Iterator[Switch]:
    """From left to right. `valued` are the options of `exec` that take a value."""
    waiting, last = list(reversed(arguments)), None
    while waiting:
        argument = waiting.pop()
        if argument.startswith("--") or argument == "-o":
            last = Switch(argument, waiting.pop() if argument in valued and waiting else None)
        elif (spelling := _spelling(argument)) is None:
            raise _no_option(argument, last)
        else:
            name = spelling.rstrip(":?").lower()
            has_value = bool(waiting) and _is_value(waiting[-1], spelling[-1])
            if spelling.endswith(":") and not has_value:
                raise bad_command(f"/{name} takes a value")
            last = Switch(name, waiting.pop() if has_value else None)
        yield last


def _spelling(argument: str) -> str | None:
    typed = "help" if argument[1:] == "?" else argument[1:].lower()
    found = [
        spelling
        for spelling, name in zip(_SPELLINGS, _NAMES, strict=True)
        if name.startswith(typed) and len(typed) >= len(spelling.rstrip(ascii_lowercase + ":?"))
    ]
    return min(found, key=len) if found and argument.startswith(("/", "-")) else None


def _is_value(argument: str, mark: str) -> bool:
    """An option never swallows the next one, nor a mistyped one if it needs no value."""
    if mark == "?":
        return not _LIKE_AN_OPTION.fullmatch(argument)
    return mark == ":" and not (_spelling(argument) or re.fullmatch("--[a-z-]+", argument))


def _no_option(argument: str, last: Switch | None) -> UsageError:
    """What may be a password, or the rest of one, is not quoted."""
    word = re.match(r"[/-]([A-Za-z]+)", argument)
    where = "the first argument"
    if last:
        where = "the argument after " + (
            last.name.partition("=")[0] if last.is_execs else f"/{last.name}"
        )
    if not word:
        rule = "an option starts with /, and a value that holds a space needs quotes"
        return bad_command(f"{where} is not an option of dtexec", rule)
    near = get_close_matches(word[1].lower(), _NAMES, 1)
    hint = f"did you mean /{near[0]}?" if near else None
    if _spelling(word[0]):
        hint = "put a space between an option and its value"
    follows_secret = last and re.search("(?i)password|pwd|decrypt", f"{last.name} {last.value}")
    is_safe = not follows_secret and not word[1].lower().startswith(("p", "de"))
    is_whole = word[0] == argument
    return bad_command(
        f"{argument if is_safe and is_whole else where} is not an option of dtexec", hint
    )


def words_of(text: str, file: str) -> list[str]:
    """The arguments in a command file, with their quotes."""
    if _WORD.sub("", text).strip():
        raise bad_command(f"{file} has a quote that is not closed")
    return _WORD.findall(text)


def unquoted(text: str) -> str:
    if not _QUOTED.fullmatch(text):
        return text
    if text.startswith('"\\"') and text.endswith('\\""') and len(text) >= 6:
        text = text[1:-1]
    inside = text[2:-2].replace('\\"', '"') if text.startswith("\\") else text[1:-1]
    return inside.replace('""', '"')


def without_quotes(word: str) -> str:
    """A word of a command file as a shell would pass it, wherever its quotes stand."""
    return re.sub(_PLAIN, lambda quoted: quoted[0][1:-1].replace('""', '"'), word)


def pairs(option: Switch) -> Iterator[tuple[str, str]]:
    """The NAME;VALUE of an option. A value with no quotes takes all the rest."""
    rest = unquoted(option.value or "")
    while True:
        name = _QUOTED.match(rest) or re.match(r"[^;]+", rest)
        if not name or not rest[name.end() :].startswith(";"):
            raise bad_command(f"/{option.name} takes NAME;VALUE", _SHELL_HINT)
        rest = rest[name.end() + 1 :]
        if value := _QUOTED.match(rest):
            yield unquoted(name[0]), unquoted(value[0])
            if not (rest := rest[value.end() + 1 :]):
                return
        elif not rest.startswith(_OPENS):
            yield unquoted(name[0]), rest
            return
        elif option.name == "connection" and (whole := _WITH_INNER_QUOTES.fullmatch(rest)):
            yield unquoted(name[0]), whole[1]
            return
        else:
            message = f"the quotes in the value of /{option.name} are not balanced"
            raise bad_command(message, 'write a quote inside quotes twice, as ""')
