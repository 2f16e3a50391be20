"""A Mono process under bubblewrap, whose only way out is one socket to this process.

It has no network, no environment, and no file but the system's libraries and our assemblies.
"""

from __future__ import annotations

import os
import platform
import shutil
import socket
import subprocess
import sys
import time
import weakref
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import Any

from ... import limits
from ...errors import Error, LimitError, UnsupportedError, UsageError
from . import toolchain, wire
from .system_calls import ARCHITECTURES, seccomp_filter

ASSEMBLIES = "/ssisexpr"  # where the cache is, to the sandbox

_PRLIMIT = "/usr/bin/prlimit"
_VISIBLE = (
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/etc/mono", str(toolchain.MONO), _PRLIMIT),
    *("/etc/localtime", "/usr/share/zoneinfo"),
)
_SECONDS_TO_START, _SECONDS_TO_END = 60, 0.5


class Sandbox:
    """Any error ends the process. `seconds` is how long to wait, or None for no limit."""

    def __init__(self, program: str, *arguments: str, has_scratch_folder: bool = False) -> None:
        command = _confinement(has_scratch_folder)
        with ExitStack() as inherited:
            self._socket, theirs = socket.socketpair()
            inherited.enter_context(theirs)
            rules, self._said = _pipe_holding(seccomp_filter(platform.machine())), os.pipe()
            inherited.callback(os.close, rules)
            inherited.callback(os.close, self._said[1])
            for end in self._said:  # so that what it prints can neither block it nor fill a disk
                os.set_blocking(end, False)
            mono = [toolchain.MONO, "--debug", f"{ASSEMBLIES}/{program}", theirs.fileno()]
            bounds = [f"--as={2 * limits.MAX_SCRIPT_MEMORY}", "--core=0"]
            bounds += [f"--nproc={limits.MAX_SCRIPT_THREADS}", "--nofile=256"]
            process = subprocess.Popen(
                [*command, *map(str, ["--seccomp", rules, _PRLIMIT, *bounds, *mono, *arguments])],
                env=_mono_environment(),
                stdin=subprocess.DEVNULL,
                stdout=self._said[1],
                stderr=self._said[1],
                pass_fds=(rules, theirs.fileno()),
                start_new_session=True,
            )
        self.close = weakref.finalize(self, _end, process, self._socket, self._said[0])
        try:
            self.receive(_SECONDS_TO_START)
        except Error as error:
            said = error.subject or error.message
            raise _no_sandbox(f"bubblewrap cannot make a sandbox here: {said}") from None

    @property
    def is_open(self) -> bool:
        return self.close.alive

    def send(self, message: Sequence[Any], seconds: float | None) -> None:
        if len(frame := wire.encode(message)) > limits.MAX_SCRIPT_MESSAGE_BYTES:
            raise self._too_large()
        try:
            self._wait_at_most(seconds)
            self._socket.sendall(frame)
        except OSError as error:
            raise self._failure(error) from None

    def receive(self, seconds: float | None) -> list[Any]:
        [size] = wire.LENGTH.unpack(self._read(wire.LENGTH.size, seconds))
        if size > limits.MAX_SCRIPT_MESSAGE_BYTES:
            raise self._too_large()
        return wire.decode(self._read(size, seconds))

    def _wait_at_most(self, seconds: float | None) -> None:
        if seconds == 0:
            raise TimeoutError
        if seconds != self._socket.gettimeout():
            self._socket.settimeout(seconds)

    def _read(self, size: int, seconds: float | None) -> bytes:
        """A child that trickles its bytes gets no more time for it."""
        parts, deadline = [], None if seconds is None else time.monotonic() + seconds
        try:
            while size:
                self._wait_at_most(deadline and max(deadline - time.monotonic(), 0))
                if not (part := self._socket.recv(min(size, limits.MIB))):
                    raise ConnectionResetError
                parts.append(part)
                size -= len(part)
        except OSError as error:
            raise self._failure(error) from None
        return b"".join(parts)

    def _too_large(self) -> LimitError:
        self.close()
        most = limits.MAX_SCRIPT_MESSAGE_BYTES // limits.MIB
        message = f"its script passes more than {most} MiB at once, in a value or in rows"
        return LimitError(message, code="script-too-large")

    def _failure(self, cause: OSError) -> Error:
        said = b""
        with suppress(OSError):
            said = os.read(self._said[0], 4096) if self.is_open else b""
        self.close()
        if isinstance(cause, TimeoutError):
            return LimitError("its script timed out", code="timeout")
        lines = [line.strip("= ") for line in said.decode(errors="replace").splitlines()]
        first = next(filter(None, lines), "it gave no reason")[:200]
        message = (
            "its script's process ended unexpectedly, "
            f"perhaps because it ran out of memory or stack: {first}"
        )
        return UnsupportedError(message, code="script-ended", subject=first)


def _no_sandbox(message: str) -> UsageError:
    hint = "it needs user namespaces, which a container or AppArmor may forbid"
    return UsageError(message, code="no-sandbox", hint=hint)


def _confinement(has_scratch_folder: bool) -> list[str]:
    if sys.platform != "linux" or platform.machine() not in ARCHITECTURES:
        message = "scripts run only under bubblewrap, on Linux for x86-64 or 64-bit Arm"
        raise UsageError(message, code="no-sandbox")
    bwrap, missing = shutil.which("bwrap"), toolchain.missing_packages()
    if missing or not bwrap:
        raise toolchain.lacks_packages(missing if bwrap else ["bubblewrap", *missing])
    command = [bwrap, "--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--die-with-parent"]
    command += ["--hostname", "sandbox", "--chdir", "/"]
    command += (word for path in _VISIBLE for word in ("--ro-bind-try", path, path))
    command += ["--ro-bind", str(toolchain.built_assemblies()), ASSEMBLIES]
    command += ["--proc", "/proc", "--remount-ro", "/proc"]  # Mono does not start without it
    command += ["--dev-bind", "/dev/urandom", "/dev/urandom"]
    if has_scratch_folder:
        command += ["--tmpfs", "/tmp"]
    return [*command, "--remount-ro", "/"]


def _mono_environment() -> dict[str, str]:
    """It sets Mono up, and is not what a script sees as its environment."""
    zone = {"TZ": os.environ["TZ"]} if "TZ" in os.environ else {}
    return zone | {
        "LANG": "C.UTF-8",
        "MALLOC_ARENA_MAX": "2",
        "MONO_GC_PARAMS": f"max-heap-size={limits.MAX_SCRIPT_MEMORY // limits.MIB}m",
        "MONO_PATH": f"{toolchain.CECIL_FOLDER}:{toolchain.LIBRARY_FOLDER}",
    }


def _pipe_holding(content: bytes) -> int:
    reading, writing = os.pipe()
    with open(writing, "wb") as pipe:
        pipe.write(content)
    return reading


def _end(process: subprocess.Popen[bytes], own: socket.socket, said: int) -> None:
    """Mono exits as its socket closes. If it does not, killing bubblewrap kills all within."""
    own.close()
    try:
        process.wait(_SECONDS_TO_END)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
    os.close(said)
