"""An untrusted XML file as a tree that remembers its lines."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from types import MappingProxyType
from xml.parsers import expat

from ...dataclass import dataclass
from ...errors import InputError, LimitError, RefusalError
from ...limits import MAX_PACKAGE_DEPTH, MAX_PACKAGE_ELEMENTS

# A name in a namespace is the namespace, a space and the name.
DTS = "www.microsoft.com/SqlServer/Dts "
SSIS = "www.microsoft.com/SqlServer/SSIS "

_CUT_OFF = {
    expat.errors.codes[message]
    for message in (
        expat.errors.XML_ERROR_NO_ELEMENTS,
        expat.errors.XML_ERROR_UNCLOSED_TOKEN,
        expat.errors.XML_ERROR_UNCLOSED_CDATA_SECTION,
        expat.errors.XML_ERROR_PARTIAL_CHAR,
    )
}


@dataclass(frozen=True, eq=False, slots=True)
class Element:
    """An XML element. `offset` is where its start tag begins in the file's bytes."""

    tag: str
    attributes: Mapping[str, str]
    line: int
    offset: int
    children: tuple[Element, ...]
    text: str

    def __repr__(self) -> str:
        return f"<{self.name} at line {self.line}>"

    @property
    def name(self) -> str:
        """The tag without its namespace."""
        return self.tag.rpartition(" ")[2]

    def plain(self) -> dict[str, str]:
        """The attributes without their namespaces."""
        return {name.rpartition(" ")[2]: text for name, text in self.attributes.items()}

    def all(self, tag: str) -> list[Element]:
        """The children called `tag`, whether bare or wrapped in its plural."""
        found, plural = [], tag[:-1] + "ies" if tag.endswith("y") else tag + "s"
        for child in self.children:
            if child.tag == tag:
                found.append(child)
            elif child.tag == plural:
                found += [inner for inner in child.children if inner.tag == tag]
        return found

    def first(self, tag: str) -> Element | None:
        return next((child for child in self.children if child.tag == tag), None)

    def walk(self) -> Iterator[Element]:
        """This element and all below it, in the file's order."""
        stack = [self]
        while stack:
            yield (element := stack.pop())
            stack += reversed(element.children)

    def settings(self) -> Mapping[str, str]:
        """The DTS properties: attributes in the new layout, children in the old."""
        found = {name.removeprefix(DTS): value for name, value in self.attributes.items()}
        for child in self.children:
            if child.tag == DTS + "Property":
                found[child.attributes.get(DTS + "Name", "")] = child.text
        return MappingProxyType(found)

    def line_of(self, setting: str, data: bytes) -> int:
        """The line on which a setting is written, given the bytes of the file."""
        for child in self.children:
            if child.attributes.get(DTS + "Name") == setting and child.tag == DTS + "Property":
                return child.line
        earlier = rb"""<[^\s>]+(?:\s+[^\s=>]+\s*=\s*(?:"[^"]*"|'[^']*'))*?"""
        found = re.compile(earlier + rb"\s+(?:\w+:)?%s\s*=" % setting.encode()).match(
            data, self.offset
        )
        return self.line + (found[0].count(b"\n") if found else 0)

    @property
    def is_sensitive(self) -> bool:
        """Whether it is marked as holding a secret, which may or may not be encrypted."""
        return self.is_encrypted or self.plain().get("Sensitive") == "1"

    @property
    def is_encrypted(self) -> bool:
        marks = (self.attributes.get(prefix + "Encrypted") for prefix in ("", DTS, SSIS))
        return self.tag.endswith("EncryptedData") or any(mark == "1" for mark in marks)


def parse(data: bytes, file: str) -> Element:
    """The root of the document. Entities are never expanded, since a DTD is refused."""
    parser = expat.ParserCreate(namespace_separator=" ")
    parser.buffer_text = True
    roots: list[Element] = []
    # The attributes, line, offset and children of each open element
    stack: list[tuple[dict[str, str], int, int, list[Element]]] = [({}, 0, 0, roots)]
    text: list[str] = []
    count = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal count
        count += 1
        if len(stack) > MAX_PACKAGE_DEPTH:
            message = f"{file} nests more than {MAX_PACKAGE_DEPTH:,} levels deep"
            raise LimitError(message, code="package-too-deep")
        if count > MAX_PACKAGE_ELEMENTS:
            message = f"{file} has more than {MAX_PACKAGE_ELEMENTS:,} XML elements"
            raise LimitError(message, code="package-too-large")
        stack.append((attributes, parser.CurrentLineNumber, parser.CurrentByteIndex, []))
        text.clear()

    def end(tag: str) -> None:
        attributes, line, offset, children = stack.pop()
        fixed = MappingProxyType(attributes)
        stack[-1][3].append(Element(tag, fixed, line, offset, tuple(children), "".join(text)))
        text.clear()

    def refuse_doctype(*_: object) -> None:
        raise InputError(f"{file} has a DTD, which SSIS never writes", code="package-dtd")

    parser.StartElementHandler = start
    parser.EndElementHandler = end
    parser.CharacterDataHandler = text.append
    parser.StartDoctypeDeclHandler = refuse_doctype
    try:
        parser.Parse(data, True)
    except expat.ExpatError as error:
        if not data.strip():
            problem = "is empty"
        elif error.code in _CUT_OFF:
            problem = f"is cut off at line {error.lineno}"
        else:
            problem = f"is not well-formed XML: {error}"
        raise InputError(f"{file} {problem}", code="package-malformed") from None
    except (ValueError, LookupError):
        message = f"{file} declares an encoding that cannot be read"
        raise InputError(message, code="package-malformed", hint="save it as UTF-8") from None
    finally:
        parser.StartElementHandler = None  # it holds the parser, and so the tree, in a cycle
    return roots[0]


def parse_readable(data: bytes, file: str, root_tag: str, what: str) -> Element:
    """The root of a file that has to be `what`, and not encrypted as a whole."""
    root = parse(data, file)
    if root.is_encrypted:
        key = "a password" if root.tag.endswith("EncryptedData") else "its author's Windows account"
        hint = "in the designer, save a copy whose ProtectionLevel is DontSaveSensitive"
        raise RefusalError(f"{file} is encrypted with {key}", code="package-encrypted", hint=hint)
    if root.tag != root_tag:
        message = f"{file} is not {what}: its root is <{root.name[:40]}>"
        raise InputError(message, code="not-a-package")
    return root


def is_true(text: str | None) -> bool:
    """A Boolean as either layout writes it."""
    return (text or "").strip().lower() in ("true", "-1", "1")


def number(text: str | None, default: int = 0) -> int:
    """A whole number, or `default` where none is written."""
    return int(text) if text and re.fullmatch(r"\s*-?[0-9]{1,18}\s*", text) else default
