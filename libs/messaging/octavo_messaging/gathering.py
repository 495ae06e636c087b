"""How a consumer fills a batch. A transaction costs as much as dozens of messages, so a burst should share one."""

import time

from confluent_kafka import Consumer, Message

PAUSE_SECONDS = 0.005
"""Messages that were sent together arrive a partition at a time, but seldom further apart than this."""


def gather(consumer: Consumer, most: int, seconds: float) -> list[Message]:
    """Waits a second for a message. Then takes more until they pause, or there are `most`, or `seconds` have passed."""
    if (first := consumer.poll(1)) is None:
        return []
    records, until = [first], time.monotonic() + seconds
    while len(records) < most:
        wait = max(0, min(PAUSE_SECONDS, until - time.monotonic()))
        records += (more := consumer.consume(most - len(records), wait))
        if not (more and wait):
            break
    return records
