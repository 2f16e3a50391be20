"""The harness works. Nothing here depends on how long anything takes."""

import json
import re

import pyarrow as pa
import pytest
from click.testing import CliRunner

from benchmarks import report
from benchmarks.__main__ import main
from benchmarks.harness import DisagreementError, Result, Settings, Target, multiple, suite
from benchmarks.suites import sweep
from benchmarks.workloads import WORKLOADS
from ssisexpr.catalogue import FUNCTIONS
from tests.packages.script_builder import needs_mono


def test_a_race_refuses_contestants_that_disagree():
    contestants = {"ours": lambda: 1, "right": lambda: 1, "wrong": lambda: 2}
    with pytest.raises(DisagreementError, match="ours and wrong give"):
        Settings(rounds=1).race(contestants, lambda a, b: a == b)


def test_rounds_are_interleaved():
    order = []
    Settings(rounds=2).race({"a": lambda: order.append("a"), "b": lambda: order.append("b")})
    assert order == ["a", "b", "a", "b"]


def test_targets_are_held_against_the_best_peer():
    @suite("s", Target("mean ratio", "at least", 3), Target("every ratio", "at least", 2.5))
    def made_up(settings):
        yield Result("one", {"ours": 1, "slow": 50, "fast": 2})
        yield Result("two", {"ours": 1, "slow": 50, "fast": 8})

    targets = made_up.measure(Settings())["targets"]
    assert [(t["reached"], t["met"]) for t in targets] == [(pytest.approx(4), True), (2, False)]


def test_a_ratio_target_is_left_out_without_peers():
    @suite(
        "MB",
        Target("every ratio", "at most", 2),
        Target("every figure", "at most", 5),
        ratio=multiple,
    )
    def made_up(settings):
        yield Result("one", {"ours": 1})
        yield Result("two", {"ours": 6})

    targets = made_up.measure(Settings())["targets"]
    assert [(t["of"], t["reached"], t["met"]) for t in targets] == [("every figure", 6, False)]


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs the command on tiny data, and gives its text and its JSON."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("POLARS_MAX_THREADS", "1")  # so that the command's setting is undone

    def invoke(*arguments):
        tiny = ["--rows", "400", "--rounds", "1", "--json", "run.json"]
        done = CliRunner().invoke(main, [*arguments, *tiny], catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done.output, json.loads((tmp_path / "run.json").read_text())["suites"]

    cores = pa.cpu_count()
    yield invoke
    pa.set_cpu_count(cores)


def test_every_peer_gives_our_results(run):
    pytest.importorskip("datafusion")
    results = run("columns")[1]["columns"]["results"]
    assert list(results) == list(WORKLOADS)
    engines = {name.partition(":")[0] for name in results["money"]["figures"]}
    assert engines == {"ssisexpr", "Polars", "DuckDB", "DataFusion", "pyarrow", "pandas"}


def test_every_port_of_a_drawn_expression_gives_our_results(run, tmp_path):
    pytest.importorskip("datafusion")
    names = "everyday", "held-out", "cheap-kinds", "hundred-columns"
    text, suites = run(*names, "--chart", "chart.svg")
    assert [len(suite["results"]) for suite in suites.values()] == [40, 40, 6, 1]
    drawn = suites["everyday"]["results"] | suites["held-out"]["results"]
    chart = (tmp_path / "chart.svg").read_text(encoding="utf-8")
    for workload, result in drawn.items():
        engines = {name.partition(":")[0] for name in result["figures"]}
        assert engines == {"ssisexpr", "Polars", "DuckDB", "DataFusion", "pyarrow"}
        assert f"<!-- {workload} -->" in chart
    assert len(drawn) == 80
    assert "everyday and held-out: over 80 workloads" in text


def test_both_draws_count_as_one_set():
    def having(*ratios):
        return {"results": {at: {"ratio": ratio} for at, ratio in enumerate(ratios)}}

    suites = {"everyday": having(8, 2), "rows": having(0.1)}
    assert report.over_both_draws(suites) is None
    assert report.over_both_draws(suites | {"held-out": having(None)}) is None
    both = report.over_both_draws(suites | {"held-out": having(0.5)})
    assert both == {"workloads": 3, "geometric mean": pytest.approx(2), "worst": 0.5}


def test_a_slow_rival_stops_after_two_rounds():
    now, runs = [0], []

    def taking(seconds):
        return lambda: (runs.append(seconds), now.append(now[-1] + seconds))

    contestants = {"ours": taking(9), "fast": taking(2), "near": taking(3), "slow": taking(5)}
    Settings(rounds=4).race(contestants, clock=lambda: now[-1])
    assert [runs.count(seconds) for seconds in (9, 2, 3, 5)] == [4, 4, 4, 2]


def test_the_suites_that_need_no_other_process(run):
    names = [
        "string-view",
        "threads",
        "tenfold",
        "rows",
        "compile-time",
        "chains",
        "functions",
        "casts",
    ]
    assert list(run(*names)[1]) == names


@needs_mono
def test_the_suites_of_scripts(run, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert list(run("script-rows", "script-loop")[1]) == ["script-rows", "script-loop"]


def test_derive_beside_the_peers(run):
    results = run("derive")[1]["derive"]["results"]
    assert {name: list(result["figures"]) for name, result in results.items()} == {
        name: ["ssisexpr", "DuckDB", "Polars"] for name in ("plain", "quoted")
    }


def test_whole_flows_give_duckdbs_rows(run):
    results = run("flows")[1]["flows"]["results"]
    assert [list(result["figures"]) for result in results.values()] == [["ssisexpr", "DuckDB"]] * 5


def test_one_workload_beside_an_earlier_run_with_a_chart(run, tmp_path):
    run("rows", "-w", "token")
    text, suites = run("rows", "-w", "token", "--compare", "run.json", "--chart", "chart.svg")
    assert list(suites["rows"]["results"]) == ["token"]
    assert re.search(r"token .* [-+]\d+%", text)
    assert "lambda" in (tmp_path / "chart.svg").read_text(encoding="utf-8")


def test_a_users_own_expression(run, tmp_path):
    (tmp_path / "mine.csv").write_text("Name,Age\nAda,36\nBo,old\n")
    own = run("--own", "(DT_I4)Age + 1", "mine.csv", "--sql", "TRY_CAST(Age AS INT) + 1")[1]["own"]
    assert own["results"]["yours"]["notes"] == {"rows": 2, "failed rows": 1}
    wrong = CliRunner().invoke(main, ["--own", "LEN(Name)", "mine.csv", "--sql", "3"])
    assert "give different results" in wrong.output


def test_the_sweep_has_every_function():
    calls = " ".join(call for kind in sweep.CALLS.values() for call in kind)
    assert set(FUNCTIONS) <= set(re.findall(r"(\w+)\(", calls))
