"""Ctrl-C, which must not strike within DuckDB or between the steps of one change."""

from __future__ import annotations

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from .store import Store


@contextmanager
def interruptible(store: Store) -> Iterator[None]:
    """There, Ctrl-C stops the statement as a deadline does. An application's own handler stays."""
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    engine, pressed = store.engine, KeyboardInterrupt()

    def stop(*_: object) -> None:
        if engine.stop is pressed or not (engine.is_executing or store.is_atomic):
            raise pressed
        engine.interrupt(pressed)

    signal.signal(signal.SIGINT, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        if engine.stop is pressed:
            engine.stop = None
            raise pressed
