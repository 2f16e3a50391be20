import csv
import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from ssisexpr import load_package
from ssisexpr.cli import main

from .builder import Package


class Workspace:
    """A scratch folder in which to write packages and call the command line."""

    def __init__(self, folder):
        self.folder = folder

    def write(self, name, content, encoding="utf-8"):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Package):
            return content.write(path)
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    def call(self, *arguments, status=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert status in (None, result.exit_code), result.output
        return result

    def json(self, command, package, *arguments, status=0):
        path = self.write("P.dtsx", package) if isinstance(package, Package) else package
        return json.loads(
            self.call(command, path, *arguments, "--format=json", status=status).stdout
        )

    def run(self, package, *arguments, status=0, **sources):
        """Runs a package into `out`, with each source given as CSV text."""
        self.write("P.dtsx", package)
        given = [f"--source={n}={self.write(n + '.csv', text).name}" for n, text in sources.items()]
        folder = [] if "-o" in arguments else ["-o", "out"]
        return self.call("run", "P.dtsx", *folder, *given, *arguments, status=status)

    def execute(self, package, now=None, **options):
        """Runs a whole package from Python."""
        path = self.write("P.dtsx", package) if isinstance(package, Package) else package
        return load_package(path, now=now).execute(**options)

    def rows(self, name="Out"):
        with Path("out", f"{name}.csv").open(encoding="utf-8", newline="") as file:
            return list(csv.reader(file))

    def lines(self, name="Out"):
        return [",".join(row) for row in self.rows(name)]


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Workspace(tmp_path)


@pytest.fixture(params=["new", "old"])
def package(request):
    """An empty package in each layout."""
    return Package(old=request.param == "old")
