"""Speed through the public API on the real stack, with durability on, from the first `process` to the last `complete`.

`python -m bench.pipeline [peer] [busy] [long] [many] [single]` runs just those workloads.
"""

import asyncio
import json
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import aiohttp
import psutil
import uvloop

from tests.standins.runpod import KEY, RunPod
from tests.support import invariants
from tests.support.customer import prose
from tests.support.stack import Stack

WINDOW = 128
ROUNDS = 5
PEER_ROUNDS = 7


class Bench:
    def __init__(self, stack, endpoint):
        self.stack, self.endpoint = stack, endpoint

    def books(self, count, pages):
        customers = [self.stack.customer("10000") for _ in range(min(count, 8))]
        with ThreadPoolExecutor(4) as threads:
            return list(threads.map(lambda index: customers[index % len(customers)].book(pages), range(count)))

    def cpu(self):
        """Seconds so far, by process, with PostgreSQL's children counted as its own."""
        seconds = {"stand-in and driver": time.process_time()}
        for name, pid in self.stack.info["pids"].items():
            process = psutil.Process(pid)
            seconds[name] = sum(process.cpu_times()[:4])
            for child in process.children():
                with suppress(psutil.NoSuchProcess):  # an idle connection may close meanwhile
                    seconds[name] += sum(child.cpu_times()[:2])
        return seconds

    def translate(self, books):
        """Seconds, and the CPU milliseconds that each process spent on a page."""
        pages = sum(len(book.paragraphs) for book in books)
        self.endpoint.jobs.clear()
        self.endpoint.calls.clear()
        unfinished = "SELECT FROM pipeline.books WHERE id = ANY(%s::uuid[]) AND state <> 'complete' LIMIT 1"
        with self.stack.connect(autocommit=True) as database:
            before, started = self.cpu(), time.perf_counter()
            asyncio.run(self._start(books))
            while len(self.endpoint.jobs) < pages or next(reversed(self.endpoint.jobs.values())).open:
                time.sleep(0.005)  # watching the stand-in costs the services nothing
            while database.execute(unfinished, [[book.id for book in books]]).rowcount:
                time.sleep(0.005)  # and asking the API about each workspace in turn would stop the clock late
            seconds = time.perf_counter() - started
        cpu = {name: (spent - before[name]) * 1000 / pages for name, spent in self.cpu().items()}
        invariants.hold(self.stack)
        return seconds, cpu

    async def _start(self, books):
        async def start(book):
            key = {"Authorization": f"Bearer {book.customer.key}"}
            async with session.post(f"{self.stack.url}{book.path}/process", headers=key) as response:
                response.raise_for_status()

        async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=100)) as session:
            await asyncio.gather(*map(start, books))

    def _peer(self, books, pages):
        database = f"{self.stack.database_url.rpartition('/')[0]}/peer"
        script = "uv", "run", "--quiet", "--python", sys.executable, "--script", Path(__file__).with_name("peer.py")
        command = sys.executable, "-m", *script, database, self.endpoint.url, KEY, books, pages, WINDOW
        job = json.dumps({"input": {"source_language": "en", "target_language": "de", "segments": prose(1)[1]}})
        return float(subprocess.check_output(list(map(str, command)), input=job, text=True).split()[-1])

    def peer(self):
        with self.stack.connect(autocommit=True) as connection:
            connection.execute("CREATE DATABASE peer")
        runs = [(self.translate(self.books(8, 500)), self._peer(8, 500)) for _ in range(PEER_ROUNDS)]
        ours, theirs = [4000 / run[0] for run, _ in runs], [4000 / seconds for _, seconds in runs]
        times = statistics.median(ours) / statistics.median(theirs)
        print(f"8 books of 500 pages: {_list(ours)} pages/s; DBOS {_list(theirs)}; {times:.2f} times")
        print(f"  CPU ms a page: {_cpu(runs[-1][0][1])}")

    def busy(self):
        books = self.books(8, 160)
        self.endpoint.workers, self.endpoint.latency = 32, 1
        seconds, _ = self.translate(books)
        calls = self.endpoint.calls.total() / 1280
        self.endpoint.reset()
        print(
            f"1,280 pages, 32 workers at 1 s: {seconds:.2f} s, {seconds / 40:.3f} times the limit; {calls:.2f} calls a page"
        )

    def long(self):
        self.translate(self.books(1, 200))  # so that the forecast of the endpoint is fresh
        rounds = [[self.translate(self.books(1, n))[0] * 1000 / n for n in (500, 5000)] for _ in range(ROUNDS)]
        short, long = map(statistics.median, zip(*rounds, strict=True))
        print(f"One book of 500 pages: {short:.2f} ms a page; of 5,000: {long:.2f} ms, {long / short:.2f} times")
        print(f"  In each round: {', '.join(f'{long / short:.2f}' for short, long in rounds)}")
        memory = {name: psutil.Process(pid).memory_info().rss >> 20 for name, pid in self.stack.info["pids"].items()}
        print(f"  Resident MB: {memory}")

    def many(self):
        """Between two runs of the first workload on either side, since a machine's speed drifts."""
        workloads = [self.books(*size) for size in [(8, 500)] * 2 + [(1000, 20)] + [(8, 500)] * 2]
        runs = [self.translate(books) for books in workloads]
        seconds, cpu = runs.pop(2)
        rate, few = 20_000 / seconds, [4000 / seconds for seconds, _ in runs]
        print(
            f"1,000 books of 20 pages: {rate:.0f} pages/s; 8 books {_list(few)}; {rate / statistics.median(few):.2f} times"
        )
        print(f"  CPU ms a page: {_cpu(cpu)}")

    def single(self):
        times = []
        for book in self.books(20, 1):
            time.sleep(0.7)  # idle
            started = time.perf_counter()
            book.customer.http.post(f"{book.path}/process")
            while book.state != "complete":
                time.sleep(0.005)
            times.append((time.perf_counter() - started) * 1000)
        print(f"One page on an idle stack: median {statistics.median(times):.0f} ms, slowest of 20 {max(times):.0f} ms")


def _list(rates):
    return " / ".join(f"{rate:.0f}" for rate in rates)


def _cpu(cpu):
    return ", ".join(f"{name} {ms:.2f}" for name, ms in sorted(cpu.items(), key=lambda item: -item[1]))


if __name__ == "__main__":
    asyncio.set_event_loop_policy(uvloop.EventLoopPolicy())  # the stand-in takes its time from the same cores
    stand_in = RunPod(workers=WINDOW)
    settings = {"OCTAVO_RUNPOD_URL": stand_in.url, "OCTAVO_RUNPOD_API_KEY": KEY, "OCTAVO_RUNPOD_WINDOW": str(WINDOW)}
    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder), settings | {"OCTAVO_FAULT_FOLDER": ""}) as real:
        bench = Bench(real, stand_in)
        bench.translate(bench.books(2, 200))  # warms the JVM and the connections
        for workload in sys.argv[1:] or ("single", "peer", "long", "many", "busy"):
            getattr(bench, workload)()
            sys.stdout.flush()
