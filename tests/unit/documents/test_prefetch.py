import faulthandler
import itertools
import os
import resource
import signal

import psutil
import pytest

from octavo_documents.failures import place
from octavo_documents.limits import too_complex
from octavo_documents.model import Unreadable
from octavo_documents.placement import assign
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


@pytest.mark.parametrize(
    ("ending", "cause"),
    [(signal.SIGXCPU, "more time"), (signal.SIGABRT, "more memory"), (signal.SIGSEGV, "cannot be parsed")],
)
def test_a_death_that_the_file_caused_is_a_refusal_as_in_the_first_process(ending, cause):
    def dying():
        faulthandler.disable()
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        yield signal.raise_signal(ending)

    with prefetched(dying()) as items, pytest.raises(Unreadable, match=cause):
        next(items)


def test_a_refusal_arrives_whole():
    def refusing():
        yield 1
        raise too_complex("time")

    with prefetched(refusing()) as items, pytest.raises(Unreadable) as refusal:
        list(items)
    assert (refusal.value.code, refusal.value.message) == ("too_complex", too_complex("time").message)


def test_an_error_keeps_the_place_where_it_was_raised():
    with prefetched(assign(None, None) for _ in "x") as items, pytest.raises(TypeError) as raised:
        next(items)
    assert place(raised.value).startswith("placement.py:")
