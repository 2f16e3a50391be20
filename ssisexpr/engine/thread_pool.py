"""Threads that share the rows of a table."""

from collections.abc import Callable
from concurrent import futures
from itertools import pairwise
from typing import Self

from .._native import machine


def shares(rows: int, threads: int, least: int) -> list[tuple[int, int]]:
    """Where each thread's rows start and end. Threads never share a byte of a bitmap."""
    count = min(threads, rows // max(least, 8))
    if count < 2:
        return [(0, rows)]
    return list(pairwise([*(rows * share // count // 8 * 8 for share in range(count)), rows]))


class ThreadPool:
    """One thread for each task. The first is the caller's, where Ctrl-C is seen.

    No job outlives the `with` block, since jobs write to buffers that the caller owns.
    """

    def __init__(self, tasks: list[machine.Task]) -> None:
        self.tasks = tasks
        self._pool = futures.ThreadPoolExecutor(len(tasks) - 1) if len(tasks) > 1 else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        for task in self.tasks:
            task.cancelled = True
        if self._pool:
            self._pool.shutdown()

    def run(self, job: Callable[[int], None]) -> None:
        """Calls `job` with each thread's number."""
        others = self._pool.map(job, range(1, len(self.tasks))) if self._pool else ()
        job(0)
        list(others)
