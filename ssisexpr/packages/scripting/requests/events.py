"""What a script says, the mail that it sends, and what it can learn of its surroundings."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from ....connectors import Outputs
from ....dtypes.locales import find_locale
from ....errors import Error, UnsupportedError, show
from ....limits import MAX_SCRIPT_SAID_CHARACTERS
from ....tsql.external import Mail
from ...resources.files import mail
from ..error_descriptions import ERROR_DESCRIPTIONS
from .base import Requests, ScriptError, request

_HEADER = re.compile(r"(?!content-|mime-|date$)[a-z][a-z0-9-]*", re.IGNORECASE | re.ASCII)


class EventRequests(Requests):
    def thrown_for(self, error: Error, arguments: Sequence[Any]) -> Exception:
        """An event that fails its flow does so past any `catch`."""
        is_of_mail = error.code == "bad-mail"
        return ScriptError("InvalidOperationException", error.message) if is_of_mail else error

    def _shown(self, text: str) -> str:
        """Secrets are masked before the cut, which could leave half of one."""
        shown, most = self.environment.package.masker.text(text), MAX_SCRIPT_SAID_CHARACTERS
        return shown if len(shown) <= most else f"{shown[:most]}..."

    @request
    def message(self, text: str) -> None:
        self.environment.listener.message(self._shown(text))

    @request
    def custom_event(self, text: str, name: str) -> None:
        """A package with a handler for it has been refused already."""
        self.message(f"{name}: {text}")

    @request
    def warning(self, text: str, code: int) -> None:
        self.message(text)
        self.environment.fire_warning(self._shown(text), code)

    @request
    def error(self, text: str, code: int) -> None:
        self.environment.fire_error(self._shown(text), code)

    @request
    def send_mail(
        self, headers: list[Any], body: str, is_html: bool, attachments: list[Any]
    ) -> None:
        """It is written at once, since a script often sends mail and then fails."""
        environment = self.environment
        for name in (name for name, _ in headers if not _HEADER.fullmatch(name)):
            raise UnsupportedError(f"its script sets the mail header {show(name)}")
        written = Mail(dict(headers), body, (), is_html)
        message = mail.with_attachments(written, attachments, environment.package.now)
        with Outputs(notify=environment.note) as outputs:
            mail.write(message, environment.files, outputs)

    @request
    def environment_variables(self) -> list[Any]:
        return list(self.runner.environment_variables.items())

    @request
    def locale(self, name_or_id: str) -> list[str]:
        if (found := find_locale(name_or_id)) is None:
            raise UnsupportedError(f"its script needs the locale {show(name_or_id)}")
        patterns = found.date_pattern, found.time_pattern
        return [found.name, *patterns, found.decimal, found.group, found.am, found.pm]

    @request
    def describe_error(self, code: int) -> str:
        if (text := ERROR_DESCRIPTIONS.get(code % (1 << 32))) is None:
            message = (
                f"its script asks for SSIS's description of the error {code}, "
                "which ssisexpr does not have"
            )
            raise UnsupportedError(message, code="unsupported-script")
        return text + "\r\n"  # as Windows ends each of its messages

    @request
    def identify_column(self, number: int) -> str:
        """The column that an ErrorColumn stands for."""
        flow = self.environment.task.flow
        for component, port in flow.ports.values() if flow else ():
            for column in port.columns if port in component.outputs else ():
                if column.number == number:
                    return f"{component.name}.Outputs[{port.name}].Columns[{column.name}]"
        raise ScriptError("DtsRuntimeException", f"No column has the id {number}.")
