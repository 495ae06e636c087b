import asyncio
from types import SimpleNamespace

import pytest

from octavo_pipeline.dispatch.window import PREFETCH_SECONDS, Window


def window_of(size):
    return Window(SimpleNamespace(window=size))


def test_tasks_get_their_places_in_order_and_one_that_is_stopped_takes_none():
    async def story():
        window = window_of(2)
        tasks = {
            name: asyncio.create_task(window.enter(name, at_once=name == "resumed")) for name in (*"abcde", "resumed")
        }

        async def placed_after_leaving(*names):
            for name in names:
                window.leave(name)
            await asyncio.sleep(0)
            return [name for name, task in tasks.items() if task.done() and not task.cancelled()]

        assert await placed_after_leaving() == ["a", "b", "resumed"]
        assert await placed_after_leaving("a", "a") == ["a", "b", "resumed"]
        tasks["c"].cancel()
        assert await placed_after_leaving("b") == ["a", "b", "d", "resumed"]
        assert list(window.waiting) == ["e"]

    asyncio.run(story())


@pytest.mark.parametrize(("size", "ended", "prefetch"), [(8, 99, 0), (8, 100, 92), (128, 120, 0), (128, 600, 472)])
def test_only_a_fast_engine_has_work_prefetched_and_only_while_it_is_fast(size, ended, prefetch):
    window = window_of(size)
    for _ in range(ended):
        window.count_ended(now=10)
    assert [window.prefetch(now=10 + age * PREFETCH_SECONDS) for age in (0.9, 1.1)] == [prefetch, 0]
