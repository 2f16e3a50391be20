"""Reads definitions from the source text, so that they are the same on every version of Python."""

import ast
import re
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.util import resolve_name
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Module:
    name: str
    package: str
    lines: list[bytes]  # ast counts columns in bytes
    tree: ast.Module

    def text(self, node: ast.expr) -> str:
        """`node` as it is written, on one line."""
        lines = self.lines[node.lineno - 1 : node.end_lineno]
        lines[-1] = lines[-1][: node.end_col_offset]
        lines[0] = lines[0][node.col_offset :]
        text = " ".join(line.decode().strip() for line in lines)
        return re.sub(r"(?<=[\[(]) |,? (?=[\])])", "", text) if len(lines) > 1 else text

    def comment(self, node: ast.stmt) -> str:
        """The comment at the end of a statement's last line."""
        return self.lines[node.end_lineno - 1][node.end_col_offset :].decode().strip(" #")


@dataclass(frozen=True)
class Definition:
    """A class, a function or an assignment at the top of a module."""

    module: Module
    name: str
    node: ast.stmt

    def __hash__(self) -> int:
        return hash((self.module.name, self.name))

    @property
    def value(self) -> Any:
        return getattr(import_module(self.module.name), self.name)


@cache
def _module(name: str) -> Module:
    loaded = import_module(name)
    path = Path(loaded.__file__)
    if path.suffix != ".py":  # a compiled module has a stub
        path = path.with_name(f"{name.rpartition('.')[2]}.pyi")
    source = path.read_bytes()
    return Module(name, loaded.__package__, source.splitlines(), ast.parse(source))


def defined_name(node: ast.stmt) -> str | None:
    match node:
        case ast.ClassDef(name=name) | ast.FunctionDef(name=name):
            return name
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return name
    return None


@cache
def find(module_name: str, name: str) -> Definition | None:
    """What `name` means in a module, or None if ssisexpr does not define it."""
    if module_name.partition(".")[0] != "ssisexpr":
        return None
    module = _module(module_name)
    # Imports for the type checker stand under an `if`.
    statements = [
        each
        for top in module.tree.body
        for each in (top.body if isinstance(top, ast.If) else [top])
    ]
    for node in reversed(statements):
        if defined_name(node) == name:
            return Definition(module, name, node)
        for alias in node.names if isinstance(node, ast.ImportFrom) else ():
            if (alias.asname or alias.name) == name:
                home = resolve_name("." * node.level + (node.module or ""), module.package)
                return find(home, alias.name) if home != module_name else None
    return None


def mentioned(module: Module, annotation: ast.expr | None) -> list[Definition]:
    """The classes and aliases of ssisexpr that an annotation names."""
    nodes = ast.walk(annotation) if annotation else ()
    found = (find(module.name, node.id) for node in nodes if isinstance(node, ast.Name))
    return [each for each in found if each]
