"""docs/reference/python.md, from the signatures and docstrings of the public names."""

import ast
import inspect
import re
from collections.abc import Iterator
from dataclasses import dataclass

from .markdown import Page, anchor, escaped, fenced
from .public_names import INTERNAL, RESULT_TYPES, TOPICS
from .source import Definition, Module, defined_name, find, mentioned

_INTRODUCTION = """
This page describes every public name of the library, by topic, from its signature and docstring.
An entry that starts with an `import` line is a name that you import. Any other is the type of a
result. The [type aliases](#type-aliases) that the signatures use come last.
"""
_WIDTH = 88
_RESULT_TYPES = RESULT_TYPES.split()


@dataclass(frozen=True)
class _Member:
    module: Module
    name: str
    node: ast.stmt

    @property
    def annotation(self) -> ast.expr | None:
        """Of a field's value, or of a method's result."""
        return getattr(self.node, "annotation", None) or getattr(self.node, "returns", None)


def _listed_names(topic: str) -> dict[Definition, str]:
    """Each with the module from which users import it."""
    paths = (f"ssisexpr.{path}".rpartition(".") for path in TOPICS[topic].split())
    return {find(module, name): module for module, _, name in paths}


def python_page() -> Page:
    return _Writer().written()


class _Writer:
    def __init__(self) -> None:
        self.page = Page("Python API", _INTRODUCTION)
        self.homes = {each: home for topic in TOPICS for each, home in _listed_names(topic).items()}
        self.known = set(self.homes)
        self.aliases: set[str] = set()
        self.anchors = {anchor(topic) for topic in TOPICS}

    def written(self) -> Page:
        self.page.add("\n".join(f"- [{topic}](#{anchor(topic)})" for topic in TOPICS))
        for topic in TOPICS:
            self.page.add(f"## {topic}")
            for definition in _listed_names(topic):
                self.add(definition)
        self.page.add("## Type aliases", fenced("\n".join(sorted(self.aliases)), "python"))
        return self.page

    def add(self, definition: Definition) -> None:
        """Adds its entry, and then those of the classes that it is the first to name."""
        name, node, module = definition.name, definition.node, definition.module
        title = name
        if anchor(title) in self.anchors:
            title = f"{module.name.rpartition('.')[2]}.{name}"
        self.anchors.add(anchor(title))
        home = self.homes.get(definition)
        is_imported = home == "ssisexpr" or name not in _RESULT_TYPES
        lead = f"from {home} import {name}\n\n" if is_imported else ""
        if isinstance(node, ast.ClassDef):
            members = self.members(definition)
            code, doc = self.declaration(definition, members), ast.get_docstring(node)
        else:  # the source of a compiled function is a stub, which has no docstring
            members = []
            code, doc = self.signature(module, node, name), inspect.getdoc(definition.value)
        self.page.add(f"### {title}", fenced(lead + code, "python"))
        self.page.add(_markdown(self.page.required(doc, f"{module.name}.{name}")))
        for member in members:
            if isinstance(member.node, ast.FunctionDef):
                self.add_method(title, definition, member)
        for each in members or [_Member(module, name, node)]:
            self.add_types(each.module, each.annotation)
        for function in _constructors(definition) or [_Member(module, name, node)]:
            if isinstance(function.node, ast.FunctionDef) and function.node.args.kwarg:
                self.add_types(function.module, function.node.args.kwarg.annotation)

    def add_types(self, module: Module, annotation: ast.expr | None) -> None:
        for each in mentioned(module, annotation):
            if isinstance(each.node, ast.ClassDef) and each not in self.known:
                self.known.add(each)
                if each.name in _RESULT_TYPES:
                    self.add(each)
                else:
                    self.page.undocumented.append(f"{each.module.name}.{each.name}")

    def add_method(self, title: str, owner: Definition, method: _Member) -> None:
        node, doc = method.node, ast.get_docstring(method.node)
        if method.name == "__call__":  # which the class's own docstring may explain
            code = self.signature(method.module, node, method.name)
        else:
            doc = self.page.required(doc, f"{method.module.name}.{owner.name}.{method.name}")
            if _is_property(node):
                code = f"{method.name}: {self.annotated(method.module, node.returns)}"
            else:
                code = self.signature(method.module, node, method.name)
        heading = f"`{title}.{method.name}`"
        if anchor(heading) in map(anchor, _RESULT_TYPES):  # whose entry needs that anchor
            heading += " (method)"
        self.page.add(f"#### {heading}", fenced(code, "python"), _markdown(doc or ""))

    def members(self, definition: Definition) -> list[_Member]:
        """Its public fields and methods, with those of the bases that have no entry themselves."""
        found: dict[str, _Member] = {}
        classes = _classes(definition)
        internal = {name for each in classes for name in INTERNAL.get(each.name, "").split()}
        for each in classes:
            if each != definition and each in self.homes:
                break
            for node in each.node.body:
                name = defined_name(node)
                is_public = name and (name == "__call__" or not name.startswith("_"))
                if is_public and name not in internal:
                    found.setdefault(name, _Member(each.module, name, node))
        return list(found.values())

    def declaration(self, definition: Definition, members: list[_Member]) -> str:
        """The constructor of a class that users make, and the fields of any class."""
        name = definition.name
        is_result = name in _RESULT_TYPES or issubclass(definition.value, Exception)
        if not is_result and (constructors := _constructors(definition)):
            head = self.signature(constructors[0].module, constructors[0].node, f"class {name}")
        elif bases := ", ".join(self.bases(definition)):
            head = f"class {name}({bases})"
        else:
            head = f"class {name}"
        head = head.removesuffix(" -> None")
        fields = [each for each in members if not isinstance(each.node, ast.FunctionDef)]
        lines = (self.field(each, with_default=not is_result) for each in fields)
        return "\n    ".join([f"{head}:", *lines]) if fields else head

    def bases(self, definition: Definition) -> Iterator[str]:
        """The public ones. A private base is replaced by its own."""
        for base in definition.node.bases:
            own = isinstance(base, ast.Name) and find(definition.module.name, base.id)
            if own and own not in self.homes:
                yield from self.bases(own)
            elif not isinstance(base, ast.Attribute):
                yield self.annotated(definition.module, base)

    def field(self, member: _Member, *, with_default: bool) -> str:
        module, node, text = member.module, member.node, member.name
        if member.annotation:
            text += f": {self.annotated(module, member.annotation)}"
        has_value = with_default or not member.annotation
        if has_value and node.value:
            text += (
                " = ..." if isinstance(node.value, ast.Call) else f" = {module.text(node.value)}"
            )
        return f"{text}  # {comment}" if (comment := module.comment(node)) else text

    def signature(self, module: Module, node: ast.FunctionDef, name: str) -> str:
        parameters = list(self.parameters(module, node.args))
        result = f" -> {self.annotated(module, node.returns)}"
        if len(line := f"{name}({', '.join(parameters)}){result}") <= _WIDTH:
            return line
        return "\n".join([f"{name}(", *(f"    {each}," for each in parameters), f"){result}"])

    def parameters(self, module: Module, arguments: ast.arguments) -> Iterator[str]:
        def shown(prefix: str, parameter: ast.arg, default: ast.expr | None = None) -> str:
            text = f"{prefix}{parameter.arg}: {self.annotated(module, parameter.annotation)}"
            return f"{text} = {module.text(default)}" if default else text

        def public(pairs: Iterator[tuple[ast.arg, ast.expr | None]]) -> list[str]:
            return [shown("", p, d) for p, d in pairs if not re.match(r"_|(self|cls)$", p.arg)]

        ordered = arguments.posonlyargs + arguments.args
        defaults = [None] * (len(ordered) - len(arguments.defaults)) + arguments.defaults
        yield from public(zip(ordered, defaults, strict=True))
        keywords = public(zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True))
        if arguments.vararg or keywords:
            yield shown("*", arguments.vararg) if arguments.vararg else "*"
        yield from keywords
        if arguments.kwarg:
            yield shown("**", arguments.kwarg)

    def annotated(self, module: Module, annotation: ast.expr) -> str:
        """The text of an annotation. An alias of choices is spelled out, and any other noted."""
        text = module.text(annotation)
        for each in mentioned(module, annotation):
            value = getattr(each.node, "value", None)
            if value is None or isinstance(value, ast.Call):  # a class, or a type variable
                continue
            meaning = self.annotated(each.module, value).strip('"')
            if meaning.startswith("Literal["):
                text = re.sub(rf"\b{each.name}\b", meaning, text)
            else:
                self.aliases.add(f"{each.name} = {meaning}")
        return text


def _classes(definition: Definition) -> list[Definition]:
    """A class and its bases, as far as ssisexpr defines them."""
    found = (find(each.__module__, each.__name__) for each in definition.value.__mro__)
    return [each for each in found if each]


def _is_property(node: ast.FunctionDef) -> bool:
    return any(ast.unparse(each).endswith("property") for each in node.decorator_list)


def _constructors(definition: Definition) -> list[_Member]:
    classes = _classes(definition) if isinstance(definition.node, ast.ClassDef) else []
    nodes = ((each.module, node) for each in classes for node in each.node.body)
    return [_Member(m, "__init__", node) for m, node in nodes if defined_name(node) == "__init__"]


def _markdown(docstring: str) -> str:
    """The site needs a blank line before a list, and a fence around an example."""
    blocks = []
    for block in docstring.split("\n\n"):
        if block.startswith((">>>", "    ")):
            blocks.append(fenced(block, "python"))
        else:
            blocks += re.split(r"(?m)\n?(?=^- )", escaped(block, "\\<"), maxsplit=1)
    return "\n\n".join(filter(None, blocks))
