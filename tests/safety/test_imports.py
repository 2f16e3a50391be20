"""Each job loads only what it uses, and names a library that it misses."""

import pickle
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from ssisexpr.libraries import LIBRARIES, MissingLibraryError

ROOT = Path(__file__).parents[2]
ARROW = {"numpy", "pyarrow"}

# Runs a script as if only the standard library and the named ones were installed.
ONLY = """
import sys
from importlib.machinery import PathFinder
class Hiding(PathFinder):
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        if path or name in sys.stdlib_module_names or name.startswith("_") or name in {installed}:
            return super().find_spec(name, path, target)
sys.meta_path[sys.meta_path.index(PathFinder)] = Hiding
"""
COMMAND = "from ssisexpr.__main__ import run; run()"
LISTING = """
import atexit, sys
atexit.register(lambda: print("\\nloaded", *sys.modules, file=sys.stderr))
"""
ROW_CALL = """
from datetime import date
from decimal import Decimal
import ssisexpr
row = {"s": "é", "n": Decimal("1.5"), "d": date(2024, 1, 2)}
assert ssisexpr.evaluate("UPPER(s) + (DT_WSTR,9)(n * YEAR(d))", row) == "É3036.0"
try:
    ssisexpr.evaluate("s IS NULL", row)
except ssisexpr.CompileError as error:
    print(error.diagnostics[0].fix)
"""
COLUMN_CALL = """
import pyarrow, ssisexpr
doubled = ssisexpr.compile("n * 2", {"n": "DT_I4"}).evaluate(pyarrow.table({"n": [1, None]}))
print(doubled.to_pylist())
"""


def python(script, *arguments):
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8")


def with_only(libraries, script, *arguments):
    return python(ONLY.format(installed={"ssisexpr", *libraries}) + script, *arguments)


def loaded_by(script, *arguments):
    done = python(LISTING + script, *arguments)
    assert done.returncode == 0, done.stderr
    return set(done.stderr.rpartition("\nloaded")[2].split())


def ours(names):
    return {f"ssisexpr.{name}" for name in names.split()}


@pytest.mark.parametrize(
    ("script", "unwanted"),
    [("import ssisexpr", "dtypes syntax"), (ROW_CALL, "frames transforms connectors cli")],
    ids=["import", "row call"],
)
def test_the_core_loads_no_library(script, unwanted):
    assert loaded_by(script) & {*LIBRARIES, "lark", *ours(unwanted)} == set()


@pytest.mark.parametrize(
    ("command", "libraries", "unwanted"),
    [
        ("eval 1+1", set(), "connectors frames syntax.foreign transforms"),
        (
            "derive {folder}/in.csv Big=UPPER(Name) -o {folder}/out.csv",
            ARROW | {"chardet"},
            "packages sqltext tsql transforms.aggregate transforms.keys connectors.excel",
        ),
        (
            "run examples/finalists.dtsx -o {folder}/out",
            ARROW,
            "analysis tsql.binder tsql.syntax packages.resources.files.mail transforms.pivot",
        ),
        (
            "exec --profile examples/nightly/monday.toml -o {folder}/out",
            ARROW | {"duckdb", "sqlglot"},
            "analysis jobs packages.resources.files.mail packages.controlflow.tasks.script "
            "packages.dataflow.components.sort transforms.pivot tsql.evaluator.program",
        ),
    ],
    ids=["eval", "derive", "run", "exec"],
)
def test_a_command_loads_only_what_it_uses(command, libraries, unwanted, tmp_path):
    (tmp_path / "in.csv").write_text("Name\nZoë\n", "utf-8")
    loaded = loaded_by(COMMAND, *(part.format(folder=tmp_path) for part in command.split()))
    assert loaded & {*LIBRARIES, "lark"} == {"click", *libraries}
    assert loaded & ours(unwanted) == set()


def test_pyarrows_functions_load_at_their_first_use(tmp_path):
    (rows := tmp_path / "in.csv").write_text("Name\nAda\n")
    assert "pyarrow._compute" not in loaded_by(COMMAND, "derive", rows, "Big = UPPER(Name)")


def test_rows_need_no_library():
    assert with_only([], ROW_CALL).stdout == "ISNULL(s)\n"


def test_columns_need_only_pyarrow_and_numpy():
    assert with_only(ARROW, COLUMN_CALL).stdout == "[2, None]\n"


def test_only_our_own_imports_raise_our_error():
    script = """
import ssisexpr
try:
    ssisexpr.tokenize("a"), ssisexpr.Database
except ssisexpr.Error as error:
    print(error.code, error.name, isinstance(error, ImportError))
try:
    import duckdb
except ImportError as error:
    print(error)
"""
    lines = with_only([*ARROW, "sqlglot"], script).stdout.splitlines()
    assert lines == ["missing-library duckdb True", "No module named 'duckdb'"]


@pytest.mark.parametrize(
    ("command", "installed", "missing"),
    [
        ("eval 1", [], "click"),
        ("--help", ["click", "numpy"], "pyarrow"),
        (
            "exec --profile examples/nightly/monday.toml -o {folder}",
            ["click", "duckdb", *ARROW],
            "sqlglot",
        ),
    ],
    ids=["eval", "help", "exec"],
)
def test_a_command_names_the_library_that_it_misses(command, installed, missing, tmp_path):
    arguments = (part.format(folder=tmp_path) for part in command.split())
    done = with_only(installed, COMMAND, *arguments)
    first, hint = done.stderr.splitlines()
    assert first == f"error[missing-library]: this needs {missing}, which is not installed"
    assert hint.startswith(f'  hint: pip install "{missing}')
    assert done.returncode == 1


def test_the_error_crosses_processes():
    error = pickle.loads(pickle.dumps(MissingLibraryError("yaml")))
    assert (error.subject, error.code) == ("PyYAML", "missing-library")


def test_the_libraries_are_those_that_we_import_and_require():
    source = "\n".join(path.read_text("utf-8") for path in (ROOT / "ssisexpr").rglob("*.py"))
    statement = r"(?m)^ *(?:from|import) (\w+)[\w.]*(?: import | as \w+$|$)"
    imported = set(re.findall(statement, source))
    assert imported - sys.stdlib_module_names == set(LIBRARIES)
    required = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    names = {line.partition(">")[0] for line in required["dependencies"] if ";" not in line}
    assert names <= set(LIBRARIES.values())


def test_a_file_that_the_users_functions_leave_open_is_written(tmp_path):
    log, scripts = tmp_path / "log.txt", tmp_path / "scripts.py"
    scripts.write_text(f"import sys; sys.log = open({str(log)!r}, 'w'); sys.log.write('kept')")
    python(COMMAND, "run", "examples/finalists.dtsx", "--scripts", scripts, "-o", tmp_path / "out")
    assert log.read_text() == "kept"


def test_a_file_that_only_the_users_functions_refer_to_is_written(tmp_path):
    log, scripts = tmp_path / "log.txt", tmp_path / "scripts.py"
    scripts.write_text(
        f"log = open({str(log)!r}, 'w')\n"
        "import atexit; atexit.register(lambda: log.write(' to the end'))\n"
        "def empty(context): log.write('kept')\n"
        "scripts = {'Empty staging': empty}"
    )
    profile = "examples/nightly/monday.toml"
    python(COMMAND, "exec", "--profile", profile, "--scripts", scripts, "-o", tmp_path / "out")
    assert log.read_text() == "kept to the end"


def test_a_missing_library_is_named_after_a_reload():
    script = "import importlib, ssisexpr\nimportlib.reload(ssisexpr)\nssisexpr.DerivedColumn"
    assert "MissingLibraryError: this needs" in with_only([], script).stderr


def test_a_source_folder_with_nothing_built_says_what_to_do(tmp_path):
    for name in ("__init__.py", "_native/__init__.py"):
        (copy := tmp_path / "ssisexpr" / name).parent.mkdir(exist_ok=True)
        copy.write_bytes((ROOT / "ssisexpr" / name).read_bytes())
    command = [sys.executable, "-S", "-c", "import ssisexpr"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert "start Python in another folder" in done.stderr
