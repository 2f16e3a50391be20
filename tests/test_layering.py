"""A module imports only from its own folder or from a lower layer, and never in a circle."""

import ast
import importlib.util
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "ssisexpr"
LAYERS = [
    ["dataclass", "lazy"],
    ["options"],
    ["errors", "faults", "limits", "shutdown", "signals", "timers", "_native"],
    ["libraries", "dtypes"],
    ["frames"],
    ["syntax", "catalogue"],
    ["checker"],
    ["engine", "terms", "dialects"],
    ["expression"],
    ["transforms"],
    ["sqltext"],
    ["tsql"],
    ["connectors"],
    ["jobs"],
    ["packages"],
    ["analysis"],
    ["porting"],
    ["cli"],
    ["__init__", "__main__"],
]
LAYER_OF = {name: number for number, names in enumerate(LAYERS) for name in names}
PACKAGE_LAYERS = [
    "dtsx",
    "schema",
    "variables",
    "resources",
    "scripting",
    "dataflow",
    "controlflow",
    "run",
    "package",
    "execution",
    "__init__",
]


def module_of(path):
    parts = path.relative_to(PACKAGE.parent).with_suffix("").parts
    return ".".join(parts).removesuffix(".__init__")


@cache
def imported(path):
    """The full name of all that the module at `path` imports, in functions and for types too."""
    package, names = ".".join(path.relative_to(PACKAGE.parent).parts[:-1]), []
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            names += [f"{base}.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
    return [n for n in names if n.startswith("ssisexpr.") and n != "ssisexpr.__version__"]


def imported_parts(path):
    """The top-level parts of the package that the module at `path` imports."""
    return [name.split(".")[1] for name in imported(path)]


@pytest.mark.parametrize("part", LAYER_OF)
def test_imports_point_down(part):
    paths = [*PACKAGE.glob(f"{part}.py"), *PACKAGE.glob(f"{part}/**/*.py")]
    upward = [
        f"{path.name} imports {other}"
        for path in paths
        for other in imported_parts(path)
        if other != part and LAYER_OF.get(other, len(LAYERS)) >= LAYER_OF[part]
    ]
    assert upward == []


@pytest.mark.parametrize("part", PACKAGE_LAYERS)
def test_imports_point_down_within_packages(part):
    allowed = PACKAGE_LAYERS[: PACKAGE_LAYERS.index(part) + 1]
    paths = [*PACKAGE.glob(f"packages/{part}.py"), *PACKAGE.glob(f"packages/{part}/**/*.py")]
    upward = [
        f"{path.name} imports {name}"
        for path in paths
        for name in imported(path)
        if name.startswith("ssisexpr.packages.") and name.split(".")[2] not in allowed
    ]
    assert paths
    assert upward == []


def test_the_evaluator_knows_only_printed_sql_and_routines():
    allowed = ("dataclass", "errors", "lazy", "tsql.physical", "tsql.functions", "tsql.evaluator")
    prefixes = tuple(f"ssisexpr.{name}." for name in allowed)
    names = [name for path in PACKAGE.glob("tsql/evaluator/*.py") for name in imported(path)]
    assert names
    assert [name for name in names if not name.startswith(prefixes)] == []


def test_every_part_of_packages_has_a_layer():
    paths = (PACKAGE / "packages").rglob("*.py")
    parts = {path.relative_to(PACKAGE).parts[1].removesuffix(".py") for path in paths}
    assert parts == set(PACKAGE_LAYERS)


def test_every_part_has_a_layer():
    parts = {path.relative_to(PACKAGE).parts[0] for path in PACKAGE.rglob("*.py")}
    assert {part.removesuffix(".py") for part in parts} <= LAYER_OF.keys()


def test_no_files_import_each_other_in_a_circle():
    modules = {module_of(path): path for path in PACKAGE.rglob("*.py")}
    graph = {
        module: {name if name in modules else name.rpartition(".")[0] for name in imported(path)}
        for module, path in modules.items()
    }
    TopologicalSorter(graph).prepare()  # raises an error that lists the circle
