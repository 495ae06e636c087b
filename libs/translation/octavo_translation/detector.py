"""Loads the gate's language detector away from an event loop, which would stand still too long to renew its leases.

It takes 100 MB, and only an answer that leaves prose unchanged needs it, so it is not loaded at start-up.
"""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from octavo_segments import plain
from octavo_translation import protocol, untranslated
from octavo_translation.page import PageInput

_LOADER = ThreadPoolExecutor(1, "detector")  # one, or each waiting page would load a copy


async def load_if_needed(page: PageInput, output: object) -> None:
    """Call it before the gate sees a job's output. Only the gate can tell whether it needs the detector, so it is run."""
    match output:
        case {"segments": list(answers)} if any(
            isinstance(answer, str) and untranslated.resembles(plain(source), plain(answer))
            for source, answer in zip(page.segments, answers, strict=False)
        ):
            await asyncio.get_running_loop().run_in_executor(_LOADER, protocol.judge, page, "octavo", output)
