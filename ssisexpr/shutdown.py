"""Ending the command line's process without taking its modules apart, one object at a time."""

import atexit
import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

_status: int | None = None  # once the command has ended in order
_namespaces: list[dict[str, Any]] | None = None  # None unless the command line is running


@contextmanager
def skipping_teardown() -> Iterator[None]:
    """Python still waits for threads and calls exit handlers. Ours is called last."""
    global _status, _namespaces
    _namespaces = []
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
    if _namespaces == []:  # once, and so it is called after the user's own exit handlers
        atexit.register(_release_users_objects)


def clear_at_exit(namespace: dict[str, Any]) -> None:
    """Have the command end by emptying the globals of the user's code, as Python does a module's.

    They form a cycle with their functions, and the collector may close a file in a cycle before
    it has written that file's buffer.
    """
    if _namespaces is not None:
        _namespaces.append(namespace)


def _release_users_objects() -> None:
    gc.unfreeze()
    for namespace in _namespaces or ():
        namespace.clear()


def _leave() -> None:
    if _status is not None:
        with suppress(OSError):
            sys.stderr.flush()
        os._exit(_status)
