import pytest

from ssisexpr.porting.databases import open_database

pytest.register_assert_rewrite("tests.porting.checks")

PLACES = {
    "duckdb": pytest.param("duckdb"),
    "postgres": pytest.param("postgres"),
    "tsql": pytest.param("tsql"),
    "spark": pytest.param(
        "spark",
        marks=[pytest.mark.xdist_group("spark"), pytest.mark.filterwarnings("ignore:.*pandas.*")],
    ),
}


@pytest.fixture(params=PLACES.values())
def on(request):
    """Each `on=` of `verify`."""
    is_server = request.param in ("postgres", "spark")
    return request.getfixturevalue(request.param) if is_server else request.param


@pytest.fixture
def database(on):
    with open_database(on) as opened:
        yield opened
