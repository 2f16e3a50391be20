"""The operating system's refusals, as errors that name the file."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from ..errors import InputError, ResourceError, one_line

# What the path itself is to blame for, wherever it is tried
_PATH_ERRORS = {
    errno.EEXIST,
    errno.EINVAL,
    errno.EISDIR,
    errno.ELOOP,
    errno.ENAMETOOLONG,
    errno.ENOENT,
    errno.ENOTDIR,
    errno.ENOTEMPTY,
    None,
}


def is_machines_fault(error: OSError) -> bool:
    """Whether the cause is this machine's, such as a full disk, a failing one or a permission."""
    return error.errno not in _PATH_ERRORS


@contextmanager
def naming_os_errors(action: Literal["read", "write"], name: str) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise  # the reader has had enough, which is no fault
    except OSError as error:
        cause = error.strerror or str(error)
        message = f"cannot {action} {one_line(name)}: {cause}"
        kind = ResourceError if is_machines_fault(error) else InputError
        raise kind(message, code=f"cannot-{action}") from None
