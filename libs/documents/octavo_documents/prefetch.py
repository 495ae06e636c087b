"""Runs an iterator in a second process, one item ahead of its use."""

import gc
import multiprocessing
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from octavo_documents.failures import place, refusal_for

T = TypeVar("T")


@contextmanager
def prefetched(items: Iterable[T]) -> Iterator[Iterator[T]]:
    """Starts at once. The items must pickle, and what they raise is raised here. The process inherits our limits."""
    receiving, sending = multiprocessing.Pipe(duplex=False)

    def produce() -> None:
        try:
            for item in items:
                sending.send(item)
            sending.send(StopIteration())
        except Exception as error:
            place(error)
            sending.send(error)

    def take() -> T:
        try:
            item: T = receiving.recv()
        except (EOFError, OSError) as error:  # it died between two items, or within one
            process.join()
            raise refusal_for(process.exitcode or 0) or error from None
        if isinstance(item, Exception):
            raise item
        return item

    gc.freeze()  # or each collection there would go through, and so copy, all that it inherits
    process = multiprocessing.get_context("fork").Process(target=produce)
    process.start()
    sending.close()  # so that its death ends a wait
    try:
        yield iter(take, None)
    finally:
        process.kill()
        process.join()
        receiving.close()
