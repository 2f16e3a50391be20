"""Ctrl-C and SIGTERM, which must not strike within DuckDB or between the steps of one change."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from ...signals import intercepting
from .store import DatabaseStore


@contextmanager
def interruptible(store: DatabaseStore) -> Iterator[None]:
    """There, a signal stops the statement as a deadline does. A second one does not wait."""
    engine = store.engine
    waiting: list[KeyboardInterrupt] = []

    def stop(interrupt: KeyboardInterrupt) -> None:
        if waiting or not (engine.is_executing or store.is_atomic):
            raise interrupt
        waiting.append(interrupt)
        engine.interrupt(interrupt)

    try:
        with intercepting(stop):
            yield
    finally:
        if waiting:
            engine.stop = None
            raise waiting[0]
