import itertools
import os
import signal

import psutil
import pytest

from octavo_documents.prefetch import prefetched


def test_items_come_in_order_from_another_process_which_ends_with_its_use():
    with prefetched((number, os.getpid()) for number in itertools.count()) as items:
        numbers, (pid, *_) = zip(*itertools.islice(items, 3), strict=True)
    assert numbers == (0, 1, 2) and pid != os.getpid() and not psutil.pid_exists(pid)


def test_an_error_comes_after_the_items_before_it():
    with prefetched(1 / number for number in (2, 0)) as items:
        assert next(items) == 0.5
        with pytest.raises(ZeroDivisionError):
            next(items)


def test_a_death_is_not_taken_for_the_end():
    with prefetched(os.kill(os.getpid(), signal.SIGKILL) for _ in "x") as items, pytest.raises(EOFError):
        list(items)
