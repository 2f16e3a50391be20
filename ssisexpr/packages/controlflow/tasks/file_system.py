"""File System Task: copies, moves, renames, deletes or creates a file or a folder."""

from __future__ import annotations

import ntpath
from typing import NamedTuple, Self

from ....dataclass import dataclass
from ....errors import InputError
from ...dtsx.document import number
from ...resources.files.file_system import Access, Files
from ...variables.store import ConnectionManager, PropertyValue
from .base.description import FileUse, TaskDescription
from .base.kind import TaskEnvironment, TaskKind, TaskOutcome
from .base.saved import SavedTask


class _Operation(NamedTuple):
    words: str
    source: Access
    has_destination: bool = False
    on_folder: bool = False


_OPERATIONS = {  # in the order of their codes
    "CopyFile": _Operation("copy a file", Access.READ, True),
    "MoveFile": _Operation("move a file", Access.REMOVE, True),
    "DeleteFile": _Operation("delete a file", Access.REMOVE),
    "RenameFile": _Operation("rename a file", Access.REMOVE, True),
    "SetAttributes": _Operation("set a file's attributes", Access.READ),
    "CreateDirectory": _Operation("create a folder", Access.WRITE, False, True),
    "CopyDirectory": _Operation("copy a folder", Access.LIST, True, True),
    "MoveDirectory": _Operation("move a folder", Access.REMOVE, True, True),
    "DeleteDirectory": _Operation("delete a folder", Access.REMOVE, False, True),
    "DeleteDirectoryContent": _Operation("empty a folder", Access.REMOVE, False, True),
}
_FOLDER_USAGES = (2, 3)  # of a file connection's FileUsageType


@dataclass(frozen=True)
class _PathOperand:
    path: PropertyValue
    connection: ConnectionManager | None = None
    variable: str | None = None

    @classmethod
    def read(cls, saved: SavedTask, end: str, *, is_used: bool = True) -> _PathOperand | None:
        """An operation that needs no destination can keep a stale one."""
        named = saved.value(end, f"Task{end}Path")
        is_variable = saved.flag(f"Is{end}PathVariable", f"TaskIs{end}Variable")
        if not is_used:
            return None
        if is_variable:
            name = saved.variable_name(saved.need(named).text)
            return cls(saved.variable(name), variable=name)
        connection = saved.connection(saved.need(named).text, end.lower())
        return cls(saved.path_of(connection), connection)

    @property
    def looks_like_a_folder(self) -> bool:
        """For a path that is not mapped, where it cannot be seen what exists."""
        if self.connection and self.connection.kind == "FILE":
            return number(self.connection.setting("FileUsageType").text) in _FOLDER_USAGES
        return not ntpath.splitext(self.path.text.strip())[1]


@dataclass(frozen=True)
class FileSystem(TaskKind):
    operation: str
    source: _PathOperand
    destination: _PathOperand | None
    overwrites: bool
    attributes: str

    @classmethod
    def read(cls, saved: SavedTask) -> Self:
        operation = saved.choice("Operation", "TaskOperationType", dict(enumerate(_OPERATIONS)))
        source = _PathOperand.read(saved, "Source")
        assert source
        attributes = saved.setting("Attributes", "TaskFileAttributes", "Normal")
        if operation == "SetAttributes" and ("ReadOnly" in attributes or number(attributes) & 1):
            saved.refuse(
                "it makes a file read-only, "
                "which is not supported because later tasks would still be able to write it"
            )
        return cls(
            operation,
            source,
            _PathOperand.read(saved, "Destination", is_used=_OPERATIONS[operation].has_destination),
            saved.flag("OverwriteDestinationFile", "TaskOverwriteDestFile"),
            attributes,
        )

    def describe(self) -> TaskDescription:
        operation, destination = _OPERATIONS[self.operation], self.destination
        settings = {"operation": operation.words, "source": self.source.path.shown}
        files = [FileUse(self.source.path, operation.source, operation.on_folder)]
        if destination:
            settings["destination"] = destination.path.shown
            settings["an existing file"] = "is replaced" if self.overwrites else "is an error"
            is_folder = operation.on_folder or self.operation == "MoveFile"
            is_folder |= self.operation == "CopyFile" and destination.looks_like_a_folder
            files.append(FileUse(destination.path, Access.WRITE, is_folder))
        elif self.operation == "CreateDirectory":
            settings["an existing folder"] = "is used" if self.overwrites else "is an error"
        elif self.operation == "SetAttributes":
            settings["attributes"] = self.attributes
        ends = [end for end in (self.source, destination) if end]
        return TaskDescription(
            settings,
            connections=tuple(end.connection for end in ends if end.connection),
            files=tuple(files),
            uses=tuple(end.variable for end in ends if end.variable),
        )

    def start(self, environment: TaskEnvironment) -> TaskOutcome:
        files, source = environment.files, self.source.path.text.strip()
        operation = _OPERATIONS[self.operation]
        found = files.kind_of(source, operation.source)
        wanted = "folder" if operation.on_folder else "file"
        if self.operation == "CreateDirectory":
            if found == "file" or (found and not self.overwrites):
                raise InputError(f"{source} exists already", code="file-exists")
            files.make_folder(source)
        elif self.operation == "SetAttributes" and found:
            environment.note(f"the attributes of {source} were left as they are")
        elif found != wanted:
            if found or self.operation != "DeleteFile":
                raise InputError(f"there is no {wanted} {source}", code="cannot-read")
        elif self.destination:
            self._transfer(files, source, self.destination)
        else:
            files.remove(source, keep_folder=self.operation == "DeleteDirectoryContent")
        return TaskOutcome()

    def _transfer(self, files: Files, source: str, destination: _PathOperand) -> None:
        operation, target = _OPERATIONS[self.operation], destination.path.text.strip()
        moves = operation.source is Access.REMOVE
        if operation.on_folder:
            top = source.rstrip("\\/") + "\\"
            if files.is_within(target, top):
                raise InputError(f"{target} is inside {source}", code="cannot-write")
            inner = list(files.walk(top, recurses=True))
            files.make_folder(target)
            for path, is_folder in inner:
                copy = ntpath.join(target, path[len(top) :])
                if is_folder:
                    files.make_folder(copy)
                else:
                    self._transfer_file(files, path, copy, moves=moves)
            if moves:
                files.remove(source)
            return
        found = files.kind_of(target, Access.WRITE)
        is_folder = found == "folder" or target.endswith(("\\", "/"))
        if not found and not files.is_mapped(target):
            is_folder |= destination.looks_like_a_folder
        if self.operation == "MoveFile" or (self.operation == "CopyFile" and is_folder):
            target = ntpath.join(target, ntpath.basename(source))
        self._transfer_file(files, source, target, moves=moves)

    def _transfer_file(self, files: Files, source: str, target: str, *, moves: bool) -> None:
        found = files.kind_of(target, Access.WRITE)
        if found == "folder" or (found and not self.overwrites):
            raise InputError(f"{target} exists already", code="file-exists")
        transfer = files.move if moves else files.copy
        transfer(source, target)
