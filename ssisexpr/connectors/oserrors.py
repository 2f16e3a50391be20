"""The operating system's refusals, as errors that name the file."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from ..errors import InputError, one_line


@contextmanager
def naming_os_errors(action: Literal["read", "write"], name: str) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise  # the reader has had enough, which is no fault
    except OSError as error:
        cause = error.strerror or str(error)
        message = f"cannot {action} {one_line(name)}: {cause}"
        raise InputError(message, code=f"cannot-{action}") from None
