"""Writes a project's files, and never over anything but its own earlier, unedited ones."""

import json
import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from ...connectors import Notify, Outputs
from ...connectors.names import listed
from ...connectors.oserrors import naming_os_errors
from ...errors import UsageError
from ..flows.translating import checksum, seen_from

RECORD = ".ssisexpr.json"  # checksums of what was written, and of the paths that it came from
_ELSEWHERE = "write the project to another folder, and compare the two"


def _earlier(folder: Path) -> tuple[str, set[str], dict[str, str]]:
    with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
        record = json.loads((folder / RECORD).read_bytes())
        return record["source"], set(record["packages"]), dict(record["files"])
    return "", set(), {}


def write_project(
    folder: str | os.PathLike[str],
    source: Path,
    files: Collection[Path],
    texts: Mapping[str, str],
    notify: Notify,
) -> list[Path]:
    """All or none, for the package `files` at `source`. Models that are gone are removed."""
    contents = {file: text.encode(errors="replace") for file, text in texts.items()}
    sums = {file: checksum(content) for file, content in contents.items()}
    with Outputs() as outputs, naming_os_errors("write", os.fspath(folder)):
        made = outputs.make_folder(folder)
        origin, *packages = (checksum(os.fsencode(seen_from(made, p))) for p in (source, *files))
        earlier_origin, translated, written = _earlier(made)
        if earlier_origin != origin and not translated <= set(packages):
            message = f"{made} already contains a project translated from other packages"
            hint = "translate their folder as one project, or choose another output folder"
            raise UsageError(message, code="output-exists", hint=hint)
        inside = [
            file for file in written if (made / file).resolve().is_relative_to(made.resolve())
        ]
        found = {
            file: checksum((made / file).read_bytes())
            for file in [*sums, *inside]
            if (made / file).exists()
        }
        edited = [file for file, now in found.items() if now != written.get(file)]
        # A file that a person edited stays, if the translation of it has not changed.
        kept = [file for file in edited if sums.get(file) in (found[file], written.get(file))]
        if lost := [file for file in edited if file not in kept]:
            message = f"{made} has files that are new or edited, and would be lost: {listed(lost)}"
            raise UsageError(message, code="output-exists", hint=_ELSEWHERE)
        record = {"source": origin, "packages": sorted(packages), "files": sums}
        contents[RECORD] = json.dumps(record, indent=1).encode() + b"\n"
        with TemporaryDirectory(prefix="ssisexpr-") as scratch:
            for file in (file for file in contents if file not in kept):
                (staged := Path(scratch, "file")).write_bytes(contents[file])
                outputs.make_folder((made / file).parent)
                outputs.copy_file(staged, made / file)
    with naming_os_errors("write", str(made)):
        for file in sorted(found.keys() - sums.keys()):
            (made / file).unlink()
            notify(f"removed {made / file}, which is no longer part of this translation")
    return [made / file for file in texts]
