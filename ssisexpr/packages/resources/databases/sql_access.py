"""The files and the mail that embedded SQL reaches, under the rules of its run."""

from __future__ import annotations

import datetime as dt
from collections.abc import Callable
from dataclasses import field
from functools import partial

import pyarrow as pa

from ....connectors import Notify, Outputs, ReadOptions
from ....dataclass import dataclass
from ....errors import InputError, ResourceError
from ....tsql.external import DataFile, Mail
from ..files.bulk_files import read_fields
from ..files.file_system import Access, Files


@dataclass
class SqlAccess:
    """The mail of the user's scripts waits for `release`, since a refusal undoes those scripts."""

    files: Files
    reading: ReadOptions
    now: dt.datetime | None
    notify: Notify
    on_message: Notify
    _mails: int = 0
    _held: list[bytes] | None = field(default_factory=list)

    def note(self, remark: str) -> None:
        self.notify(remark)

    def message(self, text: str) -> None:
        self.on_message(text)

    def read_fields(self, file: DataFile, count: int) -> pa.Table:
        path = self.files.path(file.path, Access.READ)
        return read_fields(path, file, count, self.reading, self.notify, is_exact=True)

    def compose(self, mail: Mail) -> tuple[int, Callable[[], None]]:
        """SQL Server queues a mail with a faulty address too, and fails only to deliver it."""
        from ..files.mail import compose  # the email package is slow to load

        self.files.mail_folder()
        send: Callable[[], None]
        try:
            send = partial(self._send, compose(mail, self.files, self.now))
        except InputError as error:
            if error.code != "bad-mail":
                raise
            send = partial(self.notify, f"a mail of sp_send_dbmail is not sent: {error.message}")
        self._mails += 1
        return self._mails, send

    def release(self) -> None:
        held, self._held = self._held or [], None
        for message in held:
            self._send(message)

    def _send(self, message: bytes) -> None:
        from ..files.mail import write

        if self._held is not None:
            self._held.append(message)
            return
        try:
            with Outputs(notify=self.notify) as outputs:
                write(message, self.files, outputs)
        except InputError as error:  # it is no statement's failure
            raise error.converted(ResourceError) from None
