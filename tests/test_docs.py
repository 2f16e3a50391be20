"""Every example in the README and the docs runs, and prints what the page shows.

A `pycon` block is a doctest. In a `console` block, each `$ command` is run by bash and followed by
its standard output, then its standard error. Lines at the REPL's prompts are that command's input.
`...` matches anything. A block that follows the words "Save this as `NAME`:" is written to that
file. A page's blocks run in order, in a folder with a copy of examples/.
"""

import doctest
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

import ssisexpr
from ssisexpr import jobs, limits, transforms
from ssisexpr.faults import Fault
from tools import reference_pages
from tools.reference_pages.markdown import anchor
from tools.reference_tables import brought_up_to_date

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]

_BLOCK = re.compile(
    r"(?:Save\sthis\sas\s`([^`]+)`:\n\n)?^( *)```(\w+)\n(.*?)^\2```", re.DOTALL | re.MULTILINE
)
_COMMAND = re.compile(r"^\$ ((?:.*[\\|]\n)*.*\n(?:> .*\n)*)((?:(?!\$ ).*\n)*)", re.MULTILINE)
_TYPED = re.compile(r"^(?:ssis>| \.\.\.>) ?(.*\n)", re.MULTILINE)


def tidy(text):
    return "".join(f"{line.rstrip()}\n" for line in text.strip("\n").splitlines())


def run_commands(block):
    commands = _COMMAND.findall(block)
    assert commands, "a console block needs a line that starts with $"
    if not shutil.which("bash") or os.name == "nt":
        pytest.skip("the examples are written for bash")
    prelude = f'python() {{ {shlex.quote(sys.executable)} "$@"; }}\n'
    prelude += 'ssisexpr() { python -m ssisexpr "$@"; }\n'
    prelude += 'pytest() { PYTEST_ADDOPTS= python -m pytest "$@"; }\n'
    for command, shown in commands:
        typed = "".join(_TYPED.findall(shown))
        done = subprocess.run(
            ["bash", "-c", prelude + command.replace("\n> ", "\n")],
            input=typed,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT if typed else subprocess.PIPE,
            encoding="utf-8",
            env=os.environ | {"PYTHONPATH": str(Path(ssisexpr.__file__).parents[1])},
            timeout=300,
        )
        got, wanted = tidy(done.stdout + (done.stderr or "")), tidy(_TYPED.sub("", shown))
        if not doctest.OutputChecker().check_output(wanted, got, doctest.ELLIPSIS):
            assert got == wanted, command


def run_doctest(block, names, page):
    test = doctest.DocTestParser().get_doctest(block, names, page.name, str(page), 0)
    assert test.examples, "a pycon block needs a line that starts with >>>"
    report = []
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
    results = runner.run(test, out=report.append, clear_globs=False)
    assert not results.failed, "".join(report)
    names.update(test.globs)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for file, indent, kind, block in _BLOCK.findall(page.read_text(encoding="utf-8")):
        block = re.sub(f"(?m)^{indent}", "", block)
        if file:
            Path(file).write_text(block, encoding="utf-8")
        elif kind == "pycon":
            run_doctest(block, names, page)
        elif kind == "console":
            run_commands(block)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_generated_parts_are_current(page):
    text = page.read_text(encoding="utf-8")
    assert text == brought_up_to_date(text), "run python -m tools.reference_tables"


@pytest.mark.parametrize("path", reference_pages.PAGES, ids=lambda path: path.name)
def test_generated_pages_are_current_and_complete(path):
    page = reference_pages.PAGES[path]()
    assert path.read_text(encoding="utf-8") == page.text, "run python -m tools.reference_pages"
    assert not page.undocumented


@pytest.mark.parametrize("module", [ssisexpr, transforms, jobs], ids=lambda module: module.__name__)
def test_every_exported_name_is_in_the_python_reference(module):
    page = (ROOT / "docs/reference/python.md").read_text(encoding="utf-8")
    assert set(module.__all__) <= set(re.findall(r"(?m)^### (\w+)$", page))


def test_the_first_job_of_the_readme(tmp_path, monkeypatch):
    """It starts by installing the project, so it cannot be a console block."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    pattern = r"```sh\npython -m pip install -e \. && (.*?)```.*?```text\n(.*?)```"
    job, shown = re.search(pattern, PAGES[0].read_text(encoding="utf-8"), re.DOTALL).groups()
    run_commands(f"$ {job}{shown}")
    assert Path("out/tables/Shop.dbo.Sale.csv").read_text(encoding="utf-8").count("\n") == 6
    assert Path("examples/nightly/monday/In/north.csv").exists()


def anchors(page):
    prose = _BLOCK.sub("", page.read_text(encoding="utf-8"))
    return [anchor(heading) for heading in re.findall(r"(?m)^#+ (.*)", prose)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_two_headings_share_an_anchor(page):
    """GitHub and the site would number the second one differently."""
    assert [name for name, count in Counter(anchors(page)).items() if count > 1] == []


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "CONTRIBUTING.md", ROOT / "CHANGELOG.md"], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    for name, fragment in re.findall(
        r"\]\((?!https?:)([\w./-]*)#?([\w-]*)\)", page.read_text(encoding="utf-8")
    ):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not fragment or fragment in anchors(target), f"{name}#{fragment}"


def test_every_limit_is_listed_with_its_meaning():
    table = brought_up_to_date("<!-- generated: limits -->\n<!-- end -->")
    listed = set(re.findall(r"(?m)^\| [A-Z].*\. \|.*\| `(\w+)` \|$", table))
    assert listed == {name for name in vars(limits) if name.isupper()} - {"MIB"}


def test_every_listed_error_code_of_a_run_exists():
    page = (ROOT / "docs/reference/diagnostics.md").read_text(encoding="utf-8")
    section = page.partition("\n## Errors in a run\n")[2].partition("\n## ")[0]
    cells = re.findall(r"(?m)^\| (`.*?`) \|", section)
    listed = set(re.findall(r"`([a-z-]+)`", " ".join(cells)))
    source = "\n".join(path.read_text("utf-8") for path in (ROOT / "ssisexpr").rglob("*.py"))
    raised = set(re.findall(r'code(?:=|: str = )"([a-z-]+)"', source))
    assert listed
    assert listed <= raised | {fault.code for fault in Fault}
