import subprocess
import sys

import pytest

HEAVY = {"numpy", "pyarrow", "pandas", "rich", "sqlalchemy", "prompt_toolkit", "duckdb", "sqlglot"}
ROW_CALL = """
from datetime import date
from decimal import Decimal
import ssisexpr
row = {"s": "é", "n": Decimal("1.5"), "d": date(2024, 1, 2)}
assert ssisexpr.evaluate("UPPER(s) + (DT_WSTR,9)(n * YEAR(d))", row) == "É3036.0"
"""
COMMAND = """
from ssisexpr.cli import main
main(["eval", "1 + 1"], standalone_mode=False)
"""


@pytest.mark.parametrize(
    ("script", "unwanted"),
    [("import ssisexpr", HEAVY | {"lark", "click"}), (ROW_CALL, HEAVY), (COMMAND, HEAVY)],
    ids=["import", "row call", "eval"],
)
def test_no_heavy_library_loads(script, unwanted):
    listing = "\nimport sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script + listing], text=True).split()
    assert "ssisexpr" in loaded
    assert unwanted.intersection(loaded) == set()
