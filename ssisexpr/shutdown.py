"""Ending the command line's process without taking its modules apart, one object at a time."""

import atexit
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_status: int | None = None  # once the command has ended in order


@contextmanager
def skipping_teardown() -> Iterator[None]:
    """Python still waits for threads and calls exit handlers. Ours is called last."""
    global _status
    if not atexit._ncallbacks():  # an earlier one, such as coverage's, would never be called
        atexit.register(_leave)
    try:
        yield
    except SystemExit as ending:
        _status = ending.code if isinstance(ending.code, int) else int(ending.code is not None)
        raise


def keep_teardown() -> None:
    """Call it before running the user's code, which may leave a file for Python to close."""
    atexit.unregister(_leave)


def _leave() -> None:
    if _status is not None:
        with suppress(OSError):
            sys.stderr.flush()
        os._exit(_status)
