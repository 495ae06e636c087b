"""A book's status at a steady 200 requests a second, and what 500 open event streams cost, on one replica of the API.

Requests are sent on a schedule and timed from when they were due, so that a slow answer cannot hide the ones behind it.
"""

import argparse
import asyncio
import statistics
import tempfile
import time
from contextlib import AsyncExitStack, closing
from pathlib import Path

import aiohttp
import psutil

from tests.standins.runpod import KEY, RunPod
from tests.support import books
from tests.support.stack import Stack

RATE, STREAMS = 200, 500


def session(customer):
    headers, unlimited = {"Authorization": f"Bearer {customer.key}"}, aiohttp.TCPConnector(limit=0)
    return aiohttp.ClientSession(customer.stack.url, headers=headers, connector=unlimited, raise_for_status=True)


async def latencies(book, seconds):
    async def ask(due):
        async with http.get(book.path) as answer:
            await answer.read()
        return time.monotonic() - due

    async with session(book.customer) as http:
        began, asked = time.monotonic(), []
        for number in range(RATE * (seconds + 1)):
            due = began + number / RATE
            await asyncio.sleep(due - time.monotonic())
            asked.append(asyncio.create_task(ask(due)))
        return (await asyncio.gather(*asked))[RATE:]  # the first second opens connections


def status(book, api, seconds):
    book.do("process", batch_size=25, auto_advance=False)
    pages = book.wait_for("ready", translated=25)["pages"]["total"]
    before = sum(api.cpu_times()[:2])
    taken = asyncio.run(latencies(book, seconds))
    cpu = (sum(api.cpu_times()[:2]) - before) / (len(taken) + RATE)
    cuts = statistics.quantiles(taken, n=100)
    print(
        f"Status of {pages:,} pages at {RATE}/s: median {cuts[49] * 1000:.1f} ms, p99 {cuts[98] * 1000:.1f} ms "
        f"(target: under 50); {cpu * 1000:.1f} ms of the API's CPU each"
    )


async def streams(book, api):
    def connections():
        query = "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'octavo-api'"
        return book.customer.stack.sql(query)[0].count

    async def hear(stream, kind):
        await stream.content.readuntil(f'"{kind}"'.encode())
        return time.monotonic()

    before, memory = connections(), api.memory_info().rss
    async with session(book.customer) as http, AsyncExitStack() as opened:
        asking = (http.get(f"{book.path}/events", headers={"Accept": "text/event-stream"}) for _ in range(STREAMS))
        answers = await asyncio.gather(*map(opened.enter_async_context, asking))
        await asyncio.gather(*(hear(answer, "book_imported") for answer in answers))
        during, each = connections(), (api.memory_info().rss - memory) / STREAMS
        began = time.monotonic()
        async with http.post(f"{book.path}/cancel"):
            last = max(await asyncio.gather(*(hear(answer, "book_cancelled") for answer in answers)))
    print(
        f"{STREAMS} open streams: the API has {during} database connections, and had {before} (target: none each); "
        f"{each / 1024:.0f} KB each; a command's event reached them all in {last - began:.2f} s"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=20, help="how long each book is asked for")
    seconds = parser.parse_args().seconds
    with (
        closing(RunPod()) as runpod,
        tempfile.TemporaryDirectory() as folder,
        Stack(Path(folder), {"OCTAVO_RUNPOD_URL": runpod.url, "OCTAVO_RUNPOD_API_KEY": KEY}) as stack,
    ):
        customer, api = stack.customer(), psutil.Process(stack.info["pids"]["api"])
        for pages in (50, 5000):
            status(customer.upload(books.text(pages)), api, seconds)
        asyncio.run(streams(customer.upload(books.text(3)), api))


if __name__ == "__main__":
    main()
