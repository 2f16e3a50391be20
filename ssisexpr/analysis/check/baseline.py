"""The findings that a team has accepted."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ...connectors.oserrors import naming_os_errors
from ...errors import UsageError
from .findings import Finding

_Key = tuple[str, str, str, str]


class Baseline:
    """An earlier report. It still holds when lines move, or the project is checked elsewhere."""

    def __init__(self, path: Path) -> None:
        with naming_os_errors("read", str(path)):
            content = path.read_bytes()
        try:
            records = json.loads(content)
            self._accepted = Counter(
                _key(each["file"], each["code"], each["place"] or "", each["message"])
                for each in records
            )
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            message = f"{path} is not the JSON of an earlier check"
            raise UsageError(message, code="bad-baseline") from None

    def new_among(self, findings: Sequence[Finding]) -> list[Finding]:
        """Each accepted finding excuses one like it."""
        left, new = self._accepted.copy(), []
        for finding in findings:
            key = _key(finding.file, finding.code, finding.place, finding.message)
            left[key] -= 1
            if left[key] < 0:
                new.append(finding)
        return new


def _key(file: str, code: str, place: str, message: str) -> _Key:
    return re.split(r"[\\/]", file)[-1], code, place, message.replace(file, "")
