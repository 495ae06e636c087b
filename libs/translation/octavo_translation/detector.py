"""The gate's language detector.

It takes 100 MB, and only an answer that leaves prose unchanged needs it, so it is loaded on first use.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

_LOADER = ThreadPoolExecutor(1, "detector")  # one, or each waiting page would load a copy
_on_event_loop = ContextVar("on_event_loop", default=False)
_loaded = False


class _NotLoaded(Exception):
    pass


def language_of(text: str) -> str:
    global _loaded
    if not _loaded and _on_event_loop.get():
        raise _NotLoaded
    import py3langid

    language = str(py3langid.classify(text[:1000].lower())[0])
    _loaded = True
    return language


async def without_blocking(judge: Callable[[], T]) -> T:
    """Calls `judge`. If that needs the detector, it is loaded on a thread and `judge` is called again.

    An event loop that loaded it would stand still too long to renew its leases.
    """
    token = _on_event_loop.set(True)
    try:
        return judge()
    except _NotLoaded:
        pass
    finally:
        _on_event_loop.reset(token)
    await asyncio.get_running_loop().run_in_executor(_LOADER, language_of, "")
    return judge()
