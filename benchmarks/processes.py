"""Runs Python in a new process, for what only a whole process shows."""

import os
import subprocess
import sys
from pathlib import Path

import ssisexpr

from .harness import Target, multiple, suite

# For a command's peak memory on some rows, beside that on a tenth of them.
flat_memory_suite = suite(
    "MB",
    Target("every ratio", "at most", 1.25),
    Target("every figure", "at most", 500),
    ratio=multiple,
)

# A child's peak memory starts at its parent's, so a small process has to stand between us.
_LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def python(*arguments: str | Path) -> str:
    """Runs Python with every core, as a user would, and returns what it printed."""
    # Without cached bytecode we would time Python's compiler, which no installed package needs.
    unwanted = ("POLARS_MAX_THREADS", "PYTHONDONTWRITEBYTECODE")
    environment = {name: value for name, value in os.environ.items() if name not in unwanted}
    environment["PYTHONPATH"] = str(Path(ssisexpr.__file__).parents[1])
    done = subprocess.run(
        [sys.executable, *arguments], env=environment, capture_output=True, text=True
    )
    if done.returncode:
        raise RuntimeError(done.stderr)
    return done.stdout


def children_cpu_time() -> float:
    """The processor seconds of the processes that have ended, on all their threads. Unix only."""
    times = os.times()
    return times.children_user + times.children_system


def peak_megabytes(*arguments: str | Path) -> float:
    """The most resident memory that `python(*arguments)` holds. Unix only."""
    peak = int(python("-S", "-c", _LAUNCHER, sys.executable, *arguments))
    return peak * (1 if sys.platform == "darwin" else 1024) / 1e6
