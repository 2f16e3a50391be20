import gc
import os
import signal
import sys
from contextlib import suppress

from .libraries import LIBRARIES, MissingLibraryError
from .shutdown import skipping_teardown
from .signals import Handler, Terminated


def _fill_closed_streams() -> None:
    """Python gives None for a stream that the caller closed. Data sent there must still fail."""
    sys.stdin = sys.stdin or open(os.devnull)  # noqa: SIM115
    sys.stdout = sys.stdout or open(os.open(os.devnull, os.O_RDONLY), "w")  # noqa: SIM115
    sys.stderr = sys.stderr or open(os.devnull, "w")  # noqa: SIM115


def _collect_rarely() -> None:
    """Imports make many objects and no garbage, so the first collection sets them all aside."""

    def end_start_up(phase: str, info: object) -> None:
        gc.freeze()
        gc.set_threshold(100_000)
        gc.callbacks.remove(end_start_up)

    gc.set_threshold(300_000)
    gc.callbacks.append(end_start_up)


def run() -> None:
    """Run the command line as a process of its own."""
    _collect_rarely()
    try:
        with skipping_teardown():
            _run_command()
    except ModuleNotFoundError as error:  # outside a command's own work, as when click is missing
        if error.name not in LIBRARIES:
            raise
        sys.exit(MissingLibraryError(error.name).render())


def _run_command() -> None:
    from .cli import main
    from .cli.messages import printable
    from .cli.startup import defer_compute, keep_pandas_out

    keep_pandas_out()
    defer_compute()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy would start threads that only spin
    bytes(30 << 20)  # once glibc has freed so large a block, it keeps smaller ones for reuse
    _fill_closed_streams()
    # Unwind on `kill` as on Ctrl-C, so that no half-written file is left beside an output.
    signal.signal(signal.SIGTERM, on_sigterm := Handler())
    try:
        # On Windows click would expand $, % and ~, which rewrites expressions and passwords.
        main(windows_expand_args=False)
    except SystemExit as ending:
        if on_sigterm.received and ending.code == 1:  # click's status for any interruption
            sys.exit(128 + signal.SIGTERM)
        raise
    except Terminated:
        sys.exit(128 + signal.SIGTERM)
    except OSError as error:  # such as a full disk behind standard output
        sys.exit(printable(f"error[system]: {error}"))
    except MemoryError:
        sys.exit("error[system]: there is not enough memory")
    finally:
        # Every command flushes what it prints. What is left has failed, and would again at exit.
        with suppress(OSError):
            sys.stdout.close()
        gc.freeze()  # spares the collection at exit


if __name__ == "__main__":
    run()
