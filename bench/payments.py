"""How soon a payment is credited, and how a crowd of due top-ups is swept, on a real stack with the default settings.

The providers are the tests' stand-ins, which enforce the published rate limits. `--full` takes about three minutes.
"""

import argparse
import statistics
import tempfile
import time
import uuid
from bisect import bisect_left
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


def seconds_to_credit(stripe, top_up):
    reference, paid_at = top_up.reference, time.monotonic()
    stripe.pay(reference)
    top_up.wait_for("confirmed")
    return time.monotonic() - paid_at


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


def sweep(stack, standins, settings, count):
    unpaced = {f"{name}_requests_per_second": 10_000 for name in standins}
    providers = Providers(PaymentSettings(**{name[7:].lower(): value for name, value in settings.items()}, **unpaced))
    workspaces = {name: plant(stack, name, it, providers.by_name[name], count) for name, it in standins.items()}
    for name, standin in standins.items():
        standin.requests.clear()
        standin.per_second = LIMITS[name]
    stack.sql("UPDATE billing.top_ups SET poll_asked_at = now() WHERE state = 'pending'")
    began = time.monotonic()
    unfinished = """SELECT FROM billing.top_ups t LEFT JOIN reconciler.polls p USING (id)
                    WHERE workspace_id = %s AND state = 'pending' AND coalesce(failures, 0) = 0 LIMIT 1"""
    for name in ("coinpayments", "stripe"):  # the faster first
        while stack.sql(unfinished, workspaces[name]):
            time.sleep(1)
        standin, took = standins[name], time.monotonic() - began
        times = [at for at, _ in standin.requests]
        peak = max(bisect_left(times, at + 1) - index for index, at in enumerate(times))
        (wallet,) = stack.sql(
            "SELECT balance_micros FROM billing.wallets_view WHERE workspace_id = %s", workspaces[name]
        )
        print(
            f"{name}: {count} due top-ups swept in {took:.0f} s, {wallet.balance_micros // 1_000_000} credited; "
            f"at most {peak} requests/s of {LIMITS[name]} allowed, {standin.throttled} throttled, "
            f"{standin.most_hanging} hanging at once"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--full", action="store_true", help="1,000 top-ups at each provider, and the longest wait for a poll"
    )
    full = parser.parse_args().full
    with closing(Stripe()) as stripe, closing(CoinPayments()) as coins, tempfile.TemporaryDirectory() as folder:
        settings = provider_settings(stripe, coins)
        with Stack(Path(folder), settings, ["--without", "worker", "--without", "analytics"]) as stack:
            stripe.webhook_url, customer = f"{stack.url}/v1/webhooks/stripe", stack.customer("0")
            delays = [seconds_to_credit(stripe, TopUp(customer)) for _ in range(10)]
            print(f"With a webhook: credit after {statistics.median(delays):.2f} s, at worst {max(delays):.2f} s")

            stripe.sends_webhooks = coins.sends_webhooks = False
            top_up = TopUp(customer)
            eventually(lambda: top_up.file["last_attempt_at"])
            if full:  # as if the checkout had been open for long
                stack.sql("UPDATE reconciler.polls SET attempts = 99, due_at = now() WHERE id = %s", top_up.id)
                eventually(lambda: stack.sql("SELECT FROM reconciler.polls WHERE attempts = 100"))
            age = "an old" if full else "a new"
            print(f"With none, paid just after a poll of {age} checkout: {seconds_to_credit(stripe, top_up):.1f} s")

            sweep(stack, {"stripe": stripe, "coinpayments": coins}, settings, 1000 if full else 100)


if __name__ == "__main__":
    main()
