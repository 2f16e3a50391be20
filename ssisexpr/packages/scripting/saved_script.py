"""A script as a package saves it: the files of its project, and perhaps its compiled form."""

from __future__ import annotations

import html
import re
from collections.abc import Iterable
from functools import cached_property

from ...dataclass import dataclass
from ..dtsx.document import Element
from ..variables.masking import Masker

_MAIN_FILE = re.compile(r"(.*\\)?((script)?main\.(cs|vb))|.*scriptmain\.vsaitem", re.IGNORECASE)
_ENCODINGS = ("UTF8", "UTF16LE", "UTF16BE", "ANSI")
_COMPILED = re.compile(r"<Compile\s+Include\s*=\s*\"([^\"]*)\"")


@dataclass(frozen=True)
class SavedScript:
    """The names of its files are untrusted, and are never used as paths."""

    language: str
    files: tuple[tuple[str, str], ...]  # each name with its text
    binary: str  # in Base64
    entry_point: str | None  # None for a component's

    @classmethod
    def of_task(cls, project: Element | None, entry_point: str) -> SavedScript:
        if project is None:
            return cls("CSharp", (), "", "Main")
        files = ((each.plain().get("Name", ""), each.text) for each in project.all("ProjectItem"))
        binaries = ((e.plain().get("Name", ""), e.text) for e in project.all("BinaryItem"))
        language = project.plain().get("Language", "CSharp")
        return cls(language, tuple(files), _library(binaries), entry_point.strip() or "Main")

    @classmethod
    def of_component(cls, component: Element, language: str) -> SavedScript:
        files, binaries = (_items(component, name) for name in ("SourceCode", "BinaryCode"))
        return cls(language or "VisualBasic", tuple(files), _library(binaries), None)

    @property
    def main_source(self) -> str:
        """The author's file."""
        return next((text for name, text in self.files if _MAIN_FILE.fullmatch(name)), "")

    def teach(self, masker: Masker) -> None:
        """Have the passwords in its source masked wherever the script repeats them."""
        for _, text in self.files:
            masker.learn(text)

    @property
    def is_empty(self) -> bool:
        return not (self.files or self.binary)

    @property
    def is_of_2005(self) -> bool:
        return any(name.lower().endswith(".vsaproj") for name, _ in self.files)

    @cached_property
    def _project(self) -> str:
        return next((text for name, text in self.files if name.lower().endswith(".csproj")), "")

    @cached_property
    def sources(self) -> list[tuple[str, str]]:
        """The C# files that its project lists, less those that the designer keeps as properties.

        Reading XML made their line ends LF, which would change a string that spans lines.
        """
        listed = {_plain(html.unescape(name)) for name in _COMPILED.findall(self._project)}
        return [
            (name.lstrip("\\"), re.sub(r"\r?\n", "\r\n", text))
            for name, text in self.files
            if _plain(name).endswith(".cs")
            and (not listed or _plain(name) in listed)
            and not _plain(name).startswith("properties\\")
        ]

    @property
    def compiler_options(self) -> list[str]:
        """Those on which all of its project's configurations agree."""
        constants = [
            set(re.findall(r"\w+", text, re.ASCII)) for text in self._all("DefineConstants")
        ]
        options = [f"-define:{name}" for name in sorted(set.intersection(*constants or [set()]))]
        is_checked = "true" in map(str.lower, self._all("CheckForOverflowUnderflow"))
        return [*options, "-checked+"] if is_checked else options

    def _all(self, setting: str) -> list[str]:
        return re.findall(rf"<{setting}>([^<]*)</", self._project)


def listed_variables(setting: str) -> tuple[str, ...]:
    """The names in ReadOnlyVariables or ReadWriteVariables."""
    return tuple(filter(None, map(str.strip, setting.split(","))))


def _plain(name: str) -> str:
    """In 2008 a file's name is in lower case, after a backslash."""
    return name.lstrip("\\").lower()


def _library(binaries: Iterable[tuple[str, str]]) -> str:
    return next((text.strip() for name, text in binaries if name.lower().endswith(".dll")), "")


def _items(component: Element, name: str) -> list[tuple[str, str]]:
    """Each file is saved as a name, perhaps an encoding, and a text."""
    saved = (each for each in component.all("property") if each.attributes.get("name") == name)
    texts = [item.text for each in saved for item in each.all("arrayElement")]
    step = 3 if texts[1:2] and texts[1].upper() in _ENCODINGS else 2
    return list(zip(texts[::step], texts[step - 1 :: step], strict=False))
