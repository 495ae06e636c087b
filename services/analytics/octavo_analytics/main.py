"""Analytics: daily figures from the public events. Nothing else depends on it."""

import os
from contextlib import suppress
from functools import partial
from pathlib import Path

from octavo_analytics import store
from octavo_analytics.agents import Agents
from octavo_analytics.settings import AnalyticsSettings
from octavo_messaging.follower import Follower
from octavo_messaging.node import join
from octavo_payments.money import micros


def _lower_priority() -> None:
    """On a shared machine the figures can wait, and the books should not."""
    os.nice(10)
    if os.getsid(0) == os.getpid():  # outside a container, Linux shares the CPU between sessions first
        with suppress(OSError):
            Path("/proc/self/autogroup").write_text("10")


def main() -> None:
    settings, node = AnalyticsSettings.load(), join("analytics")
    handlers = {"book.events": store.count_book_events, "wallet.events": store.count_wallet_events}
    followers = {topic: Follower(node, topic, handle) for topic, handle in handlers.items()}
    for follower in followers.values():
        follower.keep_up()
    agents = Agents(node, settings, followers)
    node.service.loop("agents", agents.step, every=0, close=agents.close)
    price = partial(store.record_gpu_price, node.database, micros(settings.gpu_hour_price))
    node.service.loop("GPU price", price, every=3600)
    _lower_priority()
    node.service.run()
