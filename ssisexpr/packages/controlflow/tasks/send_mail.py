"""Send Mail Task: writes its message to the output folder, and sends nothing."""

import datetime as dt
import mimetypes
import ntpath
from collections.abc import Mapping
from dataclasses import dataclass, replace
from email.message import EmailMessage
from email.policy import SMTP
from typing import Self

from ....connectors.oserrors import naming_os_errors
from ....errors import InputError
from ...resources.files.file_system import Access
from ...variables.store import PropertyValue
from .base.description import FileUse, TaskDescription
from .base.kind import TaskEnvironment, TaskKind, TaskOutcome
from .base.saved import SavedTask, SourcedText

_HEADERS = {
    "From": ("FromLine", "From"),
    "To": ("ToLine", "To"),
    "Cc": ("CCLine", "CC"),
    "Bcc": ("BCCLine", "BCC"),
    "Subject": ("Subject", None),
}
_SOURCES = {0: "DirectInput", 1: "FileConnection", 2: "Variable"}


@dataclass(frozen=True)
class SendMail(TaskKind):
    headers: Mapping[str, PropertyValue]
    priority: str
    body: SourcedText
    attachments: tuple[PropertyValue, ...]

    @classmethod
    def read(cls, saved: SavedTask) -> Self:
        for attachments in saved.elements("Attachments"):
            saved.saved["Attachments"] = attachments.get("FileName", "")
        listed = saved.need(saved.value("FileAttachments", "Attachments"))
        paths = [path.strip() for path in listed.text.split("|") if path.strip()]
        masker = saved.package.masker
        source = saved.choice("MessageSourceType", None, _SOURCES)
        return cls(
            {header: saved.need(saved.value(*names)) for header, names in _HEADERS.items()},
            saved.setting("Priority", default="Normal"),
            SourcedText.read(saved, source, saved.value("MessageSource")),
            tuple(replace(listed, value=path, shown=masker.text(path)) for path in paths),
        )

    def describe(self) -> TaskDescription:
        settings = {name.lower(): value.shown for name, value in self.headers.items()}
        settings |= {
            "message": self.body.shown,
            "attachments": ", ".join(path.shown for path in self.attachments),
            "priority": self.priority if self.priority != "Normal" else "",
        }
        return TaskDescription(
            {name: text for name, text in settings.items() if text},
            connections=self.body.connections,
            files=(*self.body.files, *(FileUse(path, Access.READ) for path in self.attachments)),
            uses=self.body.uses,
            sends_mail=True,
        )

    def start(self, environment: TaskEnvironment) -> TaskOutcome:
        message = self._with_headers(environment)
        message.set_content(self.body.text(environment))
        for attachment in self.attachments:
            name = ntpath.basename(attachment.text)
            with naming_os_errors("read", attachment.shown):
                content = environment.path(attachment.text, Access.READ).read_bytes()
            media = mimetypes.guess_type(name)[0] or "application/octet-stream"
            message.add_attachment(content, *media.split("/"), filename=" ".join(name.splitlines()))
        path = environment.files.next_mail()
        environment.outputs.make_folder(path.parent)
        with naming_os_errors("write", str(path)):
            environment.outputs.open_file(path).write(message.as_bytes())
        return TaskOutcome()

    def _with_headers(self, environment: TaskEnvironment) -> EmailMessage:
        lines = {name: " ".join(value.text.splitlines()) for name, value in self.headers.items()}
        if not lines["From"].strip() or not (lines["To"] + lines["Cc"] + lines["Bcc"]).strip():
            raise InputError("it lacks a sender or a recipient", code="bad-mail")
        message = EmailMessage(SMTP)
        for name, line in lines.items():
            if name != "Subject":
                line = ", ".join(filter(None, map(str.strip, line.split(";"))))
            try:
                if line:
                    message[name] = line
            except (ValueError, IndexError, AttributeError, TypeError):  # all from the parser
                raise InputError(f"its {name} line is not valid", code="bad-mail") from None
        message["Date"] = (environment.package.now or dt.datetime.now()).astimezone()
        if self.priority in ("High", "Low"):
            message["Importance"] = self.priority.lower()
        return message
