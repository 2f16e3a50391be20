"""Send Mail Task: writes its message to the output folder, and sends nothing."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Self

from ....dataclass import dataclass
from ....errors import InputError
from ....tsql.external import Mail
from ...resources.files import mail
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
        headers = {name: value.text for name, value in self.headers.items()}
        recipients = headers["To"] + headers["Cc"] + headers["Bcc"]
        if not (headers["From"].strip() and recipients.strip()):
            raise InputError("it lacks a sender or a recipient", code="bad-mail")
        if self.priority in ("High", "Low"):
            headers["Importance"] = self.priority.lower()
        paths = tuple(each.text for each in self.attachments)
        written = Mail(headers, self.body.text(environment), paths)
        message = mail.compose(written, environment.files, environment.package.now)
        mail.write(message, environment.files, environment.outputs)
        return TaskOutcome()
