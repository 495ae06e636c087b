"""How soon a payment is credited, and how a crowd of due top-ups is swept, on a real stack with the default settings.

The providers are the tests' stand-ins, which enforce the published rate limits.
"""

import argparse
import statistics
import tempfile
import time
import uuid
from bisect import bisect_left
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from octavo_billing import top_ups
from octavo_billing.domain.top_up import TopUp as Row
from octavo_database import Database
from octavo_database.settings import DatabaseSettings
from octavo_payments.providers import Providers
from octavo_payments.settings import PaymentSettings
from tests.plugins.payments import provider_settings
from tests.standins.coinpayments import CoinPayments
from tests.standins.stripe import Stripe
from tests.support.payments import TopUp
from tests.support.stack import Stack
from tests.support.waiting import eventually

LIMITS = {"stripe": 25, "coinpayments": 70}


def seconds_to_credit(stripe, top_up, *, webhook):
    reference, paid_at = top_up.reference, time.monotonic()
    stripe.pay(reference)
    if webhook:
        stripe.deliver(*stripe.webhooks_of(reference))
    top_up.wait_for("confirmed")
    return time.monotonic() - paid_at


def just_polled(customer):
    """The worst case for a lost webhook: a checkout so old that its polls are furthest apart, and one has just ended."""
    top_up, sql = TopUp(customer), customer.stack.sql
    aged = "UPDATE reconciler.polls SET attempts = 99, due_at = now() WHERE id = %s AND lease_id IS NULL"
    eventually(lambda: sql(aged, top_up.id))
    eventually(lambda: sql("SELECT FROM reconciler.polls WHERE attempts = 100"))
    return top_up


def plant(stack, name, standin, provider, count):
    """Open top-ups that no poll has reached. Nine in ten were paid with no webhook; asking about the tenth hangs."""
    now, database = datetime.now(UTC), Database("billing", DatabaseSettings(database_url=stack.database_url))
    later, workspace = now + timedelta(hours=1), str(uuid.uuid4())
    frozen = {"method": name, "provider": name, "flow": "checkout", "amount_micros": 1_000_000, "live": provider.live}
    times = {"created_at": now, "deadline": later, "review_at": later, "step_at": later}
    with closing(database), database.transaction() as tx:
        for number in range(count):
            row = Row(id=str(uuid.uuid4()), workspace_id=workspace, **frozen, **times)
            opened = provider.open(row, first=True)
            top_ups.add(tx, replace(row, reference=opened.reference, checkout_url=opened.checkout_url))
            if number % 10:
                standin.pay(opened.reference)
            else:
                standin.fail("hang", opened.reference)
    return workspace


def sweep(stack, standins, workspaces):
    for name, standin in standins.items():
        standin.requests.clear()
        standin.per_second = LIMITS[name]
    due = stack.sql("UPDATE billing.top_ups SET poll_asked_at = now() WHERE state = 'pending'")
    print(f"{due:,} top-ups due at once, a tenth hanging (target: all reached, none throttled)")
    began = time.monotonic()
    unfinished = """SELECT FROM billing.top_ups t LEFT JOIN reconciler.polls p USING (id)
                    WHERE workspace_id = %s AND state = 'pending' AND coalesce(failures, 0) = 0 LIMIT 1"""
    for name in ("coinpayments", "stripe"):  # the faster first
        eventually(lambda name=name: not stack.sql(unfinished, workspaces[name]), f"the sweep of {name}", 400)
        standin, took = standins[name], time.monotonic() - began
        times = [at for at, _ in standin.requests]
        peak = max(bisect_left(times, at + 1) - index for index, at in enumerate(times))
        states = stack.sql("SELECT state FROM billing.top_ups WHERE workspace_id = %s", workspaces[name])
        print(
            f"  {name}: {len(states)} swept in {took:.0f} s, {sum(row.state == 'confirmed' for row in states)} credited; "
            f"at most {peak} requests/s of {LIMITS[name]} allowed, {standin.throttled} throttled, "
            f"{standin.most_hanging} hanging at once"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--top-ups", type=int, default=1000, help="how many fall due, half at each provider")
    count = parser.parse_args().top_ups // 2
    with closing(Stripe()) as stripe, closing(CoinPayments()) as coins, tempfile.TemporaryDirectory() as folder:
        settings, standins = provider_settings(stripe, coins), {"stripe": stripe, "coinpayments": coins}
        stripe.sends_webhooks = coins.sends_webhooks = False
        unpaced = {f"{name}_requests_per_second": 10_000 for name in standins}
        providers = Providers(PaymentSettings(**{name[7:].lower(): it for name, it in settings.items()}, **unpaced))
        without = ["--without", "worker", "--without", "analytics"]
        with Stack(Path(folder), settings, without) as stack, ThreadPoolExecutor(1) as meanwhile:
            stripe.webhook_url, customer = f"{stack.url}/v1/webhooks/stripe", stack.customer("0")
            lost = meanwhile.submit(seconds_to_credit, stripe, just_polled(customer), webhook=False)

            delays = [seconds_to_credit(stripe, TopUp(customer), webhook=True) for _ in range(10)]
            print(
                f"Credit with a webhook: median {statistics.median(delays):.2f} s, "
                f"worst of {len(delays)} {max(delays):.2f} s (target: 1 s)"
            )
            workspaces = {name: plant(stack, name, it, providers.by_name[name], count) for name, it in standins.items()}
            print(f"Credit with no webhook, at worst: {lost.result():.1f} s (target: 75 s)")
            sweep(stack, standins, workspaces)


if __name__ == "__main__":
    main()
