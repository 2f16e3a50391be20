"""The Execute Process Task, with a program of the user's."""

import json
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssisexpr import UnsupportedError, UsageError, execute
from ssisexpr.packages.scripting.programs import split_arguments

from ..loads import DATA
from ..task_builder import link, with_data


def process(package, name="Start", **saved):
    saved = {"Executable": r"C:\Tools\Tool.exe"} | saved
    return with_data(package, name, "ExecuteProcess", "ExecuteProcessData", **saved)


def tool(here, text):
    source = f"#!{sys.executable} -IS\nimport json, os, sys, time\n{text}\n"
    here.write("tool.py", source).chmod(0o755)
    Path("data/Work").mkdir(parents=True, exist_ok=True)
    return {"program": {"tool.exe": "./tool.py"}, **DATA}


@given(st.lists(st.text('a \t\\"', max_size=6)))
def test_arguments_are_split_as_windows_joins_them(arguments):
    assert list(split_arguments(subprocess.list2cmdline(arguments))) == arguments


def test_two_quotes_within_quotes_are_one():
    assert list(split_arguments('"say ""so"" now" "" a""b')) == ['say "so" now', "", "ab"]


def test_it_gets_its_arguments_folder_input_and_only_the_passed_environment(
    here, shop, monkeypatch
):
    monkeypatch.setenv("PRIVATE", "1")
    for name, value in {"In": "fed", "Out": "", "Err": ""}.items():
        shop.variable(name, value)
    streams = {"Input": "In", "Output": "Out", "Error": "Err"}
    process(
        shop,
        Arguments=r'"C:\Data\a b.txt" -oC:\Data\Work\ http://host.invalid/a HOST\ONE ; $HOME *',
        WorkingDirectory=r"C:\Data\work",
        **{f"Standard{stream}Variable": f"User::{name}" for stream, name in streams.items()},
    )
    seen = "sys.argv[1:], os.getcwd(), input(), 'PRIVATE' in os.environ, os.environ['Mode']"
    given = tool(here, f"print(json.dumps([{seen}])); sys.stderr.write('oh')")
    done = here.execute(shop, env="Mode=full", **given)
    data = here.folder / "data"
    assert json.loads(done.variables["User::Out"]) == [
        [
            f"{data}/a b.txt",
            f"-o{data}/Work/",
            "http://host.invalid/a",
            r"HOST\ONE",
            ";",
            "$HOME",
            "*",
        ],
        *(f"{data}/Work", "fed", False, "full"),
    ]
    assert done.variables["User::Err"] == "oh"
    assert "without a sandbox" in done.notes[0]


def test_its_exit_code_and_its_timeout_decide_its_result(here, shop):
    tasks = [
        process(shop, "Expected", Arguments="3", SuccessValue=3),
        process(shop, "Ignored", Arguments="4", FailTaskIfReturnCodeIsNotSuccessValue=False),
        process(shop, "Unexpected", Arguments="4"),
        process(shop, "Endless", Arguments="wait", TimeOut=1),
    ]
    for before, after in pairwise(tasks):
        link(shop, before, after, "completion")
    given = tool(here, "while sys.argv[1] == 'wait': time.sleep(1)\nsys.exit(int(sys.argv[1]))")
    done = here.execute(shop, **given)
    assert [task.result for task in done.tasks] == ["success", "success", "failure", "failure"]
    assert "TimeOut of 1 second" in done.errors[-1][1].message


@pytest.mark.parametrize(
    ("saved", "options", "kind", "reason"),
    [
        ({"Executable": "other.exe"}, {}, UsageError, "program="),
        ({}, {"keep_inputs": True, "output": "out"}, UsageError, "keep_inputs"),
        ({}, {"program": {"tool.exe": "./none"}}, UsageError, "names no program"),
        ({"Arguments": r"D:\Other\a.txt"}, {}, UsageError, "not mapped"),
        ({"WorkingDirectory": r"\\host\share"}, {}, UsageError, "not mapped"),
        ({"Arguments": r"%TEMP%\work"}, {}, UnsupportedError, "cannot be mapped"),
        ({"Arguments": r"in\a.txt"}, {}, UnsupportedError, "cannot be mapped"),
        ({"Arguments": r'"C:\Data\a;C:\Data\b"'}, {}, UnsupportedError, "cannot be mapped"),
    ],
)
def test_it_is_refused_before_anything_starts(here, shop, saved, options, kind, reason):
    link(shop, process(shop, "First"), process(shop, "Second", **saved))
    given = tool(here, "open('started', 'w')")
    with pytest.raises(kind, match=reason):
        here.execute(shop, **given | options)
    assert not Path("started").exists()


def test_a_profile_finds_the_program_from_its_own_folder(here, shop, monkeypatch):
    process(shop)
    tool(here, "print('ran')")
    here.write("P.dtsx", shop)
    here.write("p.toml", "packages = 'P.dtsx'\nprogram = ['C:\\Tools\\tool.exe=./tool.py']")
    monkeypatch.chdir("data")
    assert [each.text for each in execute(profile="../p.toml").messages] == ["ran"]
    assert "success" in here.call("exec", "--profile", "../p.toml").stderr
