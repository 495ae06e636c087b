"""Two and three replicas of each service on three Kafka brokers: how the work spreads, and the loss of a broker.

All of it shares this machine's cores, so it shows that work spreads and is not lost, and says nothing of added speed.
"""

import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from decimal import Decimal
from pathlib import Path

from confluent_kafka.admin import AdminClient

from bench.pipeline import Bench
from octavo.local import kafka
from octavo.local.ports import LOOPBACK, Ports
from tests.deployment.servers import child
from tests.standins.runpod import KEY, RunPod
from tests.support import invariants, metrics
from tests.support.stack import Stack
from tests.support.waiting import eventually

BOOKS, PAGES = 48, 50
_WORK = {
    "pipeline": ("octavo_messages_handled", "octavo_runpod_outcomes"),
    "billing": ("octavo_messages_handled",),
    "notifier": ("octavo_messages_handled",),
}


class Cluster:
    """Each node is a broker and a controller, and each partition is on all three, as in production."""

    def __init__(self, folder, ports):
        self._folder, self._running = folder, {}
        self._ports = {node: (ports.choose(), ports.choose()) for node in (1, 2, 3)}
        self.address = ",".join(f"{LOOPBACK}:{port}" for port, _ in self._ports.values())
        for wait in [self.start(node) for node in self._ports]:
            wait()
        self._admin = AdminClient({"bootstrap.servers": self.address, "log_level": 0})

    def start(self, node):
        overrides = {
            "node.id": node,
            "controller.quorum.voters": ",".join(f"{n}@{LOOPBACK}:{port}" for n, (_, port) in self._ports.items()),
            "default.replication.factor": 3,
            "offsets.topic.replication.factor": 3,
            "offsets.topic.num.partitions": 6,
            "min.insync.replicas": 2,
            "broker.session.timeout.ms": 9000,  # Kafka's default, which the local broker shortens
        }
        broker = kafka.broker(self._folder / f"kafka-{node}", *self._ports[node], overrides=overrides)
        broker.name = f"kafka-{node}"
        self._running[node] = ExitStack()
        return self._running[node].enter_context(child(broker, self._folder))

    def kill(self, node):
        self._running.pop(node).close()

    def close(self):
        for node in list(self._running):
            self.kill(node)

    def partitions(self):
        topics = self._admin.list_topics(timeout=10).topics.values()
        return [partition for topic in topics for partition in topic.partitions.values()]


def work_done(stack):
    def count(replica, metric):
        return sum(metrics.samples(stack.url_of(replica), f"{metric}_total"))

    return {
        (service, metric): [count(replica, metric) for replica in stack.replicas(service)]
        for service, names in _WORK.items()
        for metric in names
    }


def spread(bench):
    books = bench.books(BOOKS, PAGES)
    before = work_done(bench.stack)
    seconds, _ = bench.translate(books)
    print(f"  {BOOKS} books of {PAGES} pages: {BOOKS * PAGES / seconds:.0f} pages/s")
    for (service, metric), counts in work_done(bench.stack).items():
        done = [now - then for now, then in zip(counts, before[service, metric], strict=True)]
        print(f"  {service}, {metric}: {' / '.join(f'{it / sum(done):.0%}' for it in done)}")
        assert all(done), "a replica had no work"


def lose_a_broker(bench, cluster):
    stack, endpoint, books = bench.stack, bench.endpoint, bench.books(8, 200)
    endpoint.jobs.clear()
    endpoint.workers, endpoint.latency = 32, 0.5
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda book: book.do("process"), books))
    eventually(lambda: len(endpoint.jobs) > 400, "a quarter of the pages")
    node, led = Counter(it.leader for it in cluster.partitions()).most_common(1)[0]
    cluster.kill(node)
    killed, slowest, left = time.monotonic(), 0.0, {book.id: (None, time.monotonic()) for book in books}
    while left:  # the longest time for which any book's count of pages stood still
        for row in stack.sql("SELECT id, translated, state FROM pipeline.books_view WHERE id = ANY(%s)", list(left)):
            if row.translated != left[row.id][0]:
                slowest = max(slowest, time.monotonic() - left[row.id][1])
                left[row.id] = row.translated, time.monotonic()
            if row.state == "complete":
                del left[row.id]
        assert time.monotonic() - killed < 300, left
        time.sleep(0.1)
    invariants.hold(stack)
    for book in books:
        status = book.status
        assert book.delivered() == list(range(1, 201)) and Decimal(status["charged"]) == sum(book.prices), status
    assert stack.admin.get("/v1/admin/dead-letters").json()["items"] == []
    print(
        f"  The leader of {led} partitions killed in mid-book: no book stood still for over {slowest:.1f} s. All 8 are "
        f"whole and charged their quote without it; {len(endpoint.jobs) - 1600} of 1,600 pages went to the engine again"
    )
    endpoint.reset()
    cluster.start(node)()
    eventually(lambda: all(len(it.isrs) == 3 for it in cluster.partitions()), "the broker to catch up")


def main():
    sys.stdout.reconfigure(line_buffering=True)
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Ports()) as ports,
        closing(Cluster(Path(folder), ports)) as cluster,
    ):
        for replicas in (2, 3):
            print(f"{replicas} replicas of each service but analytics, on three brokers")
            with closing(RunPod(workers=128)) as endpoint:
                settings = {"OCTAVO_RUNPOD_URL": endpoint.url, "OCTAVO_RUNPOD_API_KEY": KEY}
                settings |= {"OCTAVO_KAFKA": cluster.address, "OCTAVO_TOPIC_PREFIX": f"octavo{replicas}"}
                with Stack(Path(folder, str(replicas)), settings, [f"--replicas={replicas}"]) as stack:
                    bench = Bench(stack, endpoint)
                    bench.translate(bench.books(8, 50))  # until the groups have settled
                    spread(bench)
                    lose_a_broker(bench, cluster)


if __name__ == "__main__":
    main()
