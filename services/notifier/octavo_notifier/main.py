"""The notifier: tells people of every outcome."""

from octavo_messaging.follower import follow
from octavo_messaging.node import join
from octavo_notifier import inbox


def main() -> None:
    node = join("notifier")
    for topic in ("book.events", "wallet.events"):
        follow(node, topic, inbox.follow)
    node.service.run()
