import os

import pytest

from tools.translation_coverage import judge

IS_THOROUGH = os.environ.get("HYPOTHESIS_PROFILE") == "thorough"
SAMPLES = {"duckdb": 25, "postgres": 50, "spark": 3, "tsql": 8}


def only_if_thorough(database, *slow):
    if database.dialect.name in slow and not IS_THOROUGH:
        pytest.skip("it takes long there; HYPOTHESIS_PROFILE=thorough runs it")


def translates(database, expression, guarded=False, rows=None, most=150):
    """Whether it has a translation, which must then be right."""
    outcome, wrong = judge(database, expression, guarded, most, rows)
    assert not wrong, "\n".join([expression.source, *map(str, wrong)])
    return outcome != "refused"
