"""Runs the folders of `cases`, whose README describes them."""

import csv
import email
import email.policy
import io
import json
import shutil
import tomllib
from pathlib import Path

import pytest

CASES = sorted(path.parent for path in (Path(__file__).parent / "cases").glob("*/case.toml"))


def rows_of(text, unchecked=()):
    header, *body = csv.reader(io.StringIO(text, newline=""))
    kept = [at for at, name in enumerate(header) if name not in unchecked]
    return [[header[at] for at in kept], *sorted([row[at] for at in kept] for row in body)]


def mail_in(path):
    message = email.message_from_bytes(Path(path).read_bytes(), policy=email.policy.default)
    return {name.lower(): str(value) for name, value in message.items()} | {
        "body": message.get_body(("plain",)).get_content().strip(),
        "attachments": [part.get_filename() for part in message.iter_attachments()],
    }


def check_report(step, report):
    if "runnable" in step:
        assert [entry["runnable"] for entry in report] == step["runnable"]
        return
    assert report["succeeded"] == step["succeeded"]
    names = {entry.partition(": ")[0] for entry in step.get("tasks", []) + step.get("not_run", [])}
    ran = [f"{task['name']}: {task['result']}" for task in report["tasks"] if task["name"] in names]
    assert ran == step.get("tasks", [])
    assert step.get("variables", {}).items() <= report["variables"].items()


def check_files(step, here):
    for name, text in step.get("files", {}).items():
        assert Path(name).read_bytes() == text.encode()
    assert [name for name in step.get("absent", []) if Path(name).exists()] == []
    for name, wanted in step.get("tables", {}).items():
        text = here.call("union", name).stdout if "://" in name else Path(name).read_text("utf-8")
        assert rows_of(text, step.get("unchecked", [])) == rows_of(wanted)
    for name, wanted in step.get("mail", {}).items():
        message = mail_in(name)
        assert {field: message.get(field) for field in wanted} == wanted


@pytest.mark.parametrize("folder", CASES, ids=lambda folder: folder.name)
def test_case(folder, here):
    case = tomllib.loads((folder / "case.toml").read_text("utf-8"))
    shutil.copytree(folder, here.folder, dirs_exist_ok=True)
    for name in case.get("folders", []):
        Path(name).mkdir(parents=True)
    for step in case["step"]:
        result = here.call(*step["args"], status=step["status"])
        assert [word for word in step.get("mentions", []) if word not in result.output] == []
        if "json" in step["args"]:
            check_report(step, json.loads(result.stdout))
        check_files(step, here)
