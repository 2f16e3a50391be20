"""Ctrl-C and SIGTERM, which both unwind as KeyboardInterrupt so that finished work is saved."""

from __future__ import annotations

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Terminated(KeyboardInterrupt):
    """The process got SIGTERM."""


Stop = Callable[[KeyboardInterrupt], None]


class Handler:
    """A signal handler that passes on the exception for its signal, and remembers it."""

    def __init__(
        self, stop: Stop | None = None, outer: object = None, *, is_final: bool = False
    ) -> None:
        self._stop, self._outer = stop, outer
        self.is_final = is_final  # whether no inner block may replace it
        self.received: KeyboardInterrupt | None = None

    def __call__(self, number: int, frame: object) -> None:
        interrupt = Terminated() if number == signal.SIGTERM else KeyboardInterrupt()
        handler: object = self
        while isinstance(handler, Handler):
            handler.received, handler = interrupt, handler._outer
        if self._stop is None:
            raise interrupt
        self._stop(interrupt)


@contextmanager
def intercepting(
    stop: Stop | None = None, *, is_final: bool = False
) -> Iterator[Callable[[], KeyboardInterrupt | None]]:
    """Within, either signal calls `stop`, or else raises. It yields a way to ask if one came.

    An application's own handlers stay. Where SIGTERM would have killed the process at once, it
    does so when the block has unwound.
    """
    replaced: dict[int, tuple[Handler, Callable[..., object] | int]] = {}
    is_main = threading.current_thread() is threading.main_thread()
    try:
        for number in (signal.SIGINT, signal.SIGTERM) if is_main else ():
            outer = signal.getsignal(number)
            usual = signal.default_int_handler if number == signal.SIGINT else signal.SIG_DFL
            if outer is usual or (isinstance(outer, Handler) and not outer.is_final):
                assert outer is not None
                replaced[number] = Handler(stop, outer, is_final=is_final), outer
                signal.signal(number, replaced[number][0])
        yield lambda: next((own.received for own, _ in replaced.values() if own.received), None)
    finally:
        for number_, (own, earlier) in replaced.items():
            signal.signal(number_, earlier)
            if own.received and earlier is signal.SIG_DFL:
                signal.raise_signal(number_)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """The first signal within is raised only after the block. A second does not wait."""
    waiting: list[KeyboardInterrupt] = []

    def hold(interrupt: KeyboardInterrupt) -> None:
        if waiting:
            raise interrupt
        waiting.append(interrupt)

    with intercepting(hold, is_final=True):
        yield
    if waiting:
        raise waiting[0]
