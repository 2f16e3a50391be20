"""An action that is due only if a block of code lasts long enough."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def after(seconds: float, action: Callable[[], object]) -> Iterator[None]:
    """Calls `action` on another thread. After the block, it has ended or will never start."""
    timer = threading.Timer(seconds, action)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()
