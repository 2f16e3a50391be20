"""Deep SQL needs a higher recursion limit, which the process gets back as it was."""

import sys
import threading

import pytest

from ssisexpr.tsql.problems import deep_stack


@pytest.fixture(autouse=True)
def usual_limit():
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(1500)
    yield
    sys.setrecursionlimit(before)


def test_the_thread_that_starts_first_may_end_first():
    has_entered, may_leave = threading.Event(), threading.Event()

    def first():
        with deep_stack():
            has_entered.set()
            may_leave.wait(30)

    thread = threading.Thread(target=first)
    thread.start()
    has_entered.wait(30)
    with deep_stack():
        may_leave.set()
        thread.join()
        assert sys.getrecursionlimit() > 1500
    assert sys.getrecursionlimit() == 1500


def test_a_limit_that_the_program_sets_meanwhile_stays():
    with deep_stack():
        sys.setrecursionlimit(20_000)
    assert sys.getrecursionlimit() == 20_000
