"""A profile as commented TOML. No name can become a line of its own."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator, Mapping
from pathlib import Path

import tomlkit
from tomlkit.items import Array, String

from .answers import Answers, Question

OUTPUT = "out"

_HEADINGS = {
    "packages": "These packages run in order, and the first failure ends the run.",
    "schema": "These SQL scripts create or fill what the packages use, as [DATABASE=]PATH.",
    "path": "These map the paths saved in the packages to paths on this machine, as SAVED=LOCAL.",
    "table": "These files supply rows for the tables that nothing else fills, as TABLE=FILE.",
    "set": "These property values override the ones saved in the packages.",
}
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def profile_text(answers: Mapping[str, Answers], folder: Path) -> str:
    """`folder` is the profile's."""
    document = tomlkit.document()

    def say(text: str) -> None:
        for line in _lines(text):
            document.add(tomlkit.comment(line))

    say("Run this with: ssisexpr exec --profile FILE. Paths are relative to this file's folder.")
    say("To answer a QUESTION, remove the # before the line that is right, or write your own.")
    say('Any option of exec is a key here: --same-server A=B is same-server = ["A=B"].')
    for key, found in answers.items():
        if not (found.entries or found.questions or found.notes):
            continue
        document.add(tomlkit.nl())
        for text in (_HEADINGS[key], *(f"Note: {note}" for note in found.notes)):
            say(text)
        document.add(key, _array(found, folder))
    document.add(tomlkit.nl())
    say(
        "The run is a trial: tables and files are written under the output folder, and your own "
        "files stay as they are. To keep the tables from night to night, give --no-keep-inputs "
        "and --database FILE."
    )
    document.add("output", OUTPUT)
    document.add("keep-inputs", True)
    return tomlkit.dumps(document)


def choice_lines(question: Question, folder: Path) -> list[str]:
    return [_string(choice.spelt(folder)).as_string() for choice in question.choices]


def _array(found: Answers, folder: Path) -> Array:
    array = tomlkit.array()
    for entry in found.entries:
        array.add_line(_string(entry.spelt(folder)), indent="  ")
    for question in found.questions:
        choices = (f"{line}," for line in choice_lines(question, folder))
        for line in (*_lines(f"QUESTION: {question.text}"), *choices):
            array.add_line(comment=line, indent="  ")
    array.add_line(indent="")
    return array


def _string(text: str) -> String:
    is_literal = "\\" in text and "'" not in text and not _CONTROL.search(text)
    return tomlkit.string(text, literal=is_literal)


def _lines(text: str) -> Iterator[str]:
    for line in text.split("\n"):
        plain = _CONTROL.sub(" ", line)
        yield from textwrap.wrap(plain, 96, break_long_words=False, break_on_hyphens=False)
