"""The follower's rule: whatever Kafka delivers, a key's events are applied once each and in order."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeVar

from octavo_messaging.envelope import Message

Body = TypeVar("Body")


def in_order(
    cursors: Mapping[str, int],
    delivered: Iterable[Message[Body]],
    read_log: Callable[[str, int, int], Sequence[Message[Body]]],
) -> list[Message[Body]]:
    """The events that come next after each key's cursor. `read_log(key, after, upto)` fills a gap."""
    reached = defaultdict(int, cursors)
    due: list[Message[Body]] = []
    for event in delivered:
        last = reached[event.key]
        if event.sequence > last:
            following = [event] if event.sequence == last + 1 else read_log(event.key, last, event.sequence)
            due += following
            reached[event.key] += len(following)
    return due
