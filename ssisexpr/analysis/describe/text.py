"""A description as lines of text, each of which says one thing, so that they diff well."""

from collections.abc import Iterable, Iterator, Sequence

from ..display import Record, short_paths

_OUTCOMES = {"success": "succeeds", "failure": "fails", "completion": "ends"}
_DEEPEST_INDENT = 50


def description_text(packages: Sequence[Record], projects: Sequence[Record]) -> str:
    """One package goes by its own name alone, and several also by their files."""
    blocks = []
    folders, files = (each["folder"] for each in projects), (each["file"] for each in packages)
    for project, folder in zip(projects, short_paths(folders), strict=True):
        title = f"Project {folder}" if len(projects) > 1 else "Project"
        blocks.append([title, *_indented(_declarations(project))])
    for package, file in zip(packages, short_paths(files), strict=True):
        where = f" in {file}" if len(packages) > 1 else ""
        blocks.append([f'Package "{package["name"]}"{where}', *_indented(_package(package))])
    return "\n\n".join(map("\n".join, blocks))


def _indented(lines: Iterable[str], levels: int = 1) -> Iterator[str]:
    return (line and "  " * min(levels, _DEEPEST_INDENT) + line for line in lines)


def _setting(name: str, text: str, sign: str = ":") -> Iterator[str]:
    lines = [line.rstrip() for line in text.replace("\r\n", "\n").replace("\r", "\n").split("\n")]
    if len(lines) == 1:
        yield f"{name}{sign} {lines[0]}".rstrip()
    else:
        yield name + sign
        yield from _indented(filter(None, lines), 2)


def _package(package: Record) -> Iterator[str]:
    yield from _settings(package)
    called = {c["package"] + (" (disabled)" if c["disabled"] else "") for c in package["calls"]}
    lists = {"calls": sorted(called), "reads": package["reads"], "writes": package["writes"]}
    for verb, names in (lists | {"lineage cannot trace": package["not_followed"]}).items():
        yield from (f"{verb} {name}" for name in names)
    yield from _declarations(package)
    for each in package["configurations"]:
        target = f", for {each['sets']}" if each["sets"] else ""
        yield f"Configuration from {each['kind']}: {each['source']}{target}"
    for task in package["tasks"]:
        yield ""
        yield from _indented(_task(task), task["depth"] - 1)


def _declarations(record: Record) -> Iterator[str]:
    for word, key in (("Parameter", "parameters"), ("Variable", "variables")):
        for each in record.get(key, ()):
            name = f"{word} {each['name']} ({each['type']})"
            if "expression" in each:
                yield from _setting(name, each["expression"], " =")
            elif "value" in each:
                yield from _setting(name, str(each["value"]))
            else:
                yield name
    for connection in record.get("connections", ()):
        yield f'Connection "{connection["name"]}" ({connection["kind"]})'
        yield from _indented(_settings(connection))
        for column in connection.get("columns", ()):
            facts = [f"{column['width']} wide"] if "width" in column else []
            facts += [f"ends with {column['end']}"] if "end" in column else []
            yield f"  column {column['name']}" + (f": {', '.join(facts)}" if facts else "")


def _settings(record: Record) -> Iterator[str]:
    if "description" in record:
        yield from _setting("description", record["description"])
    for name, text in record.get("settings", {}).items():
        yield from _setting(name, text)
    for verb in ("reads", "sets"):
        yield from (f"{verb} {name}" for name in record.get(f"{verb}_variables", ()))
    for name, text in record.get("expressions", {}).items():
        yield from _setting(f"computed {name}", text, " =")
    for name, key in (("SQL", "sql"), ("code", "code")):
        if key in record:
            yield from _setting(name, record[key])
    for problem in record.get("problems", ()):
        yield from _setting("cannot be run", problem)


def constraint_words(link: Record) -> str:
    outcome = _OUTCOMES.get(link.get("outcome", ""), "ends")
    joint = ", or if " if link.get("either") else ", if "
    expression = joint + " ".join(link["expression"].split()) if "expression" in link else ""
    return f'after "{link["task"]}" {outcome}{expression}'


def _task(task: Record) -> Iterator[str]:
    yield f'{task["kind"]} "{task["name"]}"'
    lines = [constraint_words(link) for link in task.get("after", ())]
    if task.get("needs") == "any":
        lines.append("any one of these constraints is enough")
    yield from _indented([*lines, *_settings(task), *_declarations(task)])
    for component in task.get("components", ()):
        yield f'  {component["kind"]} "{component["name"]}"'
        yield from _indented(_component(component), 2)


def _component(component: Record) -> Iterator[str]:
    for each in component.get("inputs", ()):
        output = f', output "{each["output"]}"' if "output" in each else ""
        side = f', as "{each["input"]}"' if "input" in each else ""
        yield f'from "{each["component"]}"{output}{side}'
    yield from _settings(component)
    for column in component.get("columns", ()):
        yield from _column(column)
    for each in component.get("mappings", ()):
        yield f"writes {each['name']} ({each['type']}) ← {each['from']}"
    yield from (f'"{name}" leads nowhere' for name in component.get("unconnected", ()))


def _column(column: Record) -> Iterator[str]:
    name = f"column {column['name']} ({column.get('type', 'no type')})"
    sources = list(dict.fromkeys(column.get("from", ())))
    if "expression" in column:
        yield from _setting(name, column["expression"], " =")
        return
    is_plain = sources == [column["name"]] and "how" not in column
    words = [", ".join(sources), column.get("how", "")]
    yield name if is_plain or not any(words) else f"{name} ← {', '.join(filter(None, words))}"
