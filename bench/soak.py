"""Many seeds of the simulation; then customers buying books on the real stack while its processes and engines fail.

Beside them, people edit one page at once, top up automatically and erase their workspaces, and a heavy neighbour keeps
every shared loop busy.
"""

import argparse
import math
import random
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path

import psutil

from bench.chaos import Chaos
from bench.chaos_customers import Leavers, Subscriber
from bench.chaos_shop import Shop
from bench.editors import Editors
from bench.neighbour import Neighbour
from bench.patience import insist, look, start_book
from tests.plugins.payments import provider_settings
from tests.simulation.run import run_many
from tests.standins.coinpayments import CoinPayments
from tests.standins.stripe import Stripe
from tests.support import invariants
from tests.support.stack import Stack
from tests.support.waiting import eventually

BOOKS_TO_A_WALLET = 4
QUEUES = (
    *("pipeline.dispatches", "pipeline.imports"),
    *(f"{service}.outbox" for service in ("api", "pipeline", "billing", "reconciler")),
)


def buy(customer, pages, tier, method, provider):
    """Uploads, starts with whatever the wallet holds, and tops up by the quote, in whole dollars."""
    book = start_book(customer, pages, tier)
    book.paid = math.ceil(book.quote)
    link = None
    while not link:  # a coin invoice whose link was lost in a crash is cancelled, and the customer told to start again
        top_up = insist(customer, "/v1/top-ups", json={"amount": f"{book.paid}.00", "method": method})
        path = f"/v1/top-ups/{top_up['id']}"
        link = look(customer, path, lambda it: it["checkout_url"] or it["state"] == "failed")["checkout_url"]
        assert link or method == "coinpayments"
    provider.pay(link.rpartition("/")[2])
    return book


def check(shop, customer, books):
    for book in books:
        look(customer, book.path, lambda it: it["state"] == "complete")
        shop.check(book)
    left = sum(book.paid - book.quote for book in books)
    look(customer, "/v1/wallet", lambda it: Decimal(it["balance"]) == Decimal(it["available"]) == left)

    def told_once():
        told = [(it["kind"], it["book_id"]) for it in customer.items("/v1/notifications")]
        assert sorted(id for kind, id in told if kind == "book_complete") == sorted(book.id for book in books)
        assert sum(kind == "top_up_confirmed" for kind, _ in told) == len(books)
        return True

    eventually(told_once, "one notification of each outcome")


def sizes(stack):
    """Megabytes resident, megabytes of tables, and rows in queues."""
    memory = sum(psutil.Process(pid).memory_info().rss for pid in stack.info["pids"].values())
    tables = stack.sql("SELECT sum(pg_total_relation_size(relid))::bigint AS size FROM pg_stat_user_tables")[0].size
    rows = sum(stack.sql(f"SELECT count(*) AS rows FROM {table}")[0].rows for table in QUEUES)
    return memory >> 20, tables >> 20, rows


def stays_flat(stack, minutes):
    eventually(lambda: sizes(stack)[2] == 0, "the queues to empty", seconds=600)  # an import may be backing off
    samples = [sizes(stack)]
    for _ in range(minutes):  # each takes in a run of the minute's checks
        time.sleep(60)
        samples.append(sizes(stack))
    memory, tables, rows = zip(*samples, strict=True)
    print(f"At rest, a minute apart: {memory} MB resident, {tables} MB of tables, {rows} rows in queues")
    assert memory[-1] <= 1.03 * memory[0] and tables[-1] <= tables[0] + 1 and rows[-1] == 0


@contextmanager
def others_at_work(stack, neighbour_scale, *customers):
    """For as long as the block lasts, which ends with the last fault."""
    editors, heavy, stop = Editors(stack.customer()), stack.customer("10000"), threading.Event()
    neighbour = Neighbour(stack.url, heavy.key, neighbour_scale)
    neighbour.prepare()
    with ThreadPoolExecutor(2 + len(customers)) as threads:
        running = [threads.submit(it.run, stop) for it in (editors, neighbour, *customers)]
        try:
            yield
        finally:
            stop.set()
    for it in running:
        it.result()
    for it in (editors, *customers):
        it.check()
    look(heavy, neighbour.running, lambda it: it["state"] == "complete")
    print(f"The neighbour's book is complete, and it finished {dict(neighbour.done)}")


def on_the_real_stack(folder, seed, count, faults, seconds_apart, neighbour_scale=0.1, rest_minutes=2):
    dice, shop = random.Random(seed), Shop(folder)
    providers = {"stripe": Stripe(), "coinpayments": CoinPayments()}
    settings = provider_settings(*providers.values()) | shop.settings
    with Stack(folder, settings, ["--replicas", "2"]) as stack, ThreadPoolExecutor(count + 1) as threads:
        providers["stripe"].webhook_url = f"{stack.url}/v1/webhooks/stripe"
        customers = [stack.customer(credit="0") for _ in range(math.ceil(count / BOOKS_TO_A_WALLET))]
        stripe = providers["stripe"]
        subscribers = [Subscriber(stack, stripe, shop) for _ in range(6)]
        with others_at_work(stack, neighbour_scale, *subscribers, Leavers(stack, stripe, seed)):
            chaos, started, orders = Chaos(stack, shop, seed, seconds_apart), time.monotonic(), []
            storm = threads.submit(chaos.run, faults)
            for number in range(count):  # spread over the faults, so that each finds work under way
                eventually(lambda n=number: chaos.done.total() >= 0.9 * faults * n / count or storm.done(), seconds=300)
                method = dice.choice(list(providers))
                providers[method].sends_webhooks = dice.random() < 0.4
                order = dice.choice(customers), dice.randint(10, 190), "standard" if number % 3 else "publish"
                orders.append(threads.submit(buy, *order, method, providers[method]))
            storm.result()
            calm = time.monotonic()
        print(f"{faults} faults in {calm - started:.0f} s, {chaos.connections_cut} connections cut: {dict(chaos.done)}")
        books = [order.result() for order in orders]
        with ThreadPoolExecutor(4) as readers:
            list(readers.map(lambda it: check(shop, it, [book for book in books if book.customer is it]), customers))
        invariants.hold(stack)
        print(
            f"All {count} books are right and the audit is clean, {time.monotonic() - calm:.0f} s after the last fault"
        )
        shop.wait_until_up(stack)
        stack.admin.post("/v1/admin/reconcile").raise_for_status()
        assert (findings := stack.admin.get("/v1/admin/findings").json()["items"]) == [], findings
        assert stack.admin.get("/v1/admin/dead-letters").json()["items"] == []

        steps, again, moved = shop.count_calls(books)
        print(f"Of {steps} steps, {again} went to an engine again ({again / steps:.2%}) and {moved} moved to another")
        assert again < 0.02 * steps
        stays_flat(stack, rest_minutes)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    defaults = {"seeds": 100_000, "seed": 1, "books": 200, "faults": 300, "seconds-apart": 1.0, "neighbour-scale": 0.1}
    for name, default in (defaults | {"rest-minutes": 2}).items():
        parser.add_argument(f"--{name}", type=type(default), default=default)
    options = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    if options.seeds and not run_many(options.seeds):
        raise SystemExit(1)
    if options.books:
        home = Path(tempfile.mkdtemp(prefix="octavo-soak-"))
        print(f"Seed {options.seed}; logs and data are kept in {home}")
        scale = options.books, options.faults, options.seconds_apart, options.neighbour_scale
        on_the_real_stack(home, options.seed, *scale, options.rest_minutes)
