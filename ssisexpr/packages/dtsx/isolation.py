"""Keeps what goes wrong with one package from ending the work on the others."""

import traceback
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from ...dataclass import dataclass
from ...errors import Error, UsageError

Result = TypeVar("Result")

INTERNAL_ERROR = "internal-error"
_LIBRARY = Path(__file__).parents[2]


@dataclass(frozen=True)
class UnreadableFile:
    """A file that could not be read or analysed, and why."""

    file: str
    error: Error

    @property
    def is_internal(self) -> bool:
        """Whether the fault is ours, and not the file's."""
        return self.error.code == INTERNAL_ERROR


def isolated(
    file: str, work: Callable[..., Result], *arguments: object, judges_call: bool = False
) -> Result | UnreadableFile:
    """The result of some work on a file, or its error.

    If the work `judges_call`, a UsageError says that the call is wrong, and is raised.
    """
    try:
        return work(*arguments)
    except Error as error:
        if judges_call and isinstance(error, UsageError):
            raise
        return UnreadableFile(file, error)
    except Exception as exception:
        return UnreadableFile(file, _internal_error(file, exception))


def _internal_error(file: str, exception: Exception) -> Error:
    """The exception's own text is left out, since it may quote a secret."""
    frames = traceback.walk_tb(exception.__traceback__)
    places = [(Path(frame.f_code.co_filename), line) for frame, line in frames]
    path, line = [place for place in places if place[0].is_relative_to(_LIBRARY)][-1]
    where = f"{path.relative_to(_LIBRARY.parent).as_posix()}, line {line}"
    message = f"{file} met an internal error: {type(exception).__name__} in {where}"
    error = Error(message, code=INTERNAL_ERROR, hint="this is a bug in ssisexpr; please report it")
    error.__cause__ = exception
    return error
