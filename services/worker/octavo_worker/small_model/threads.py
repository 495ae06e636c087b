"""Threads that take the work of the lowest rank first."""

import itertools
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from queue import PriorityQueue
from typing import Generic, TypeVar

T = TypeVar("T")


class RankedThreads(Generic[T]):
    def __init__(self, threads: int) -> None:
        self._threads = ThreadPoolExecutor(threads)
        self._waiting: PriorityQueue[tuple[float, int, Callable[[], T], Future[T]]] = PriorityQueue()
        self._arrivals = itertools.count()

    def submit(self, rank: float, work: Callable[[], T]) -> Future[T]:
        done: Future[T] = Future()
        self._waiting.put((rank, next(self._arrivals), work, done))
        self._threads.submit(self._do_first)
        return done

    def _do_first(self) -> None:
        _, _, work, done = self._waiting.get()
        try:
            done.set_result(work())
        except Exception as error:
            done.set_exception(error)
