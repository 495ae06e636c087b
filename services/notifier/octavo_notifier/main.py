"""The notifier: tells people of every outcome, in their inbox, by mail and by webhook."""

from functools import partial

from octavo_messaging.follower import follow
from octavo_messaging.node import join
from octavo_notifier import findings, inbox, tasks
from octavo_notifier.deliveries import Deliveries
from octavo_notifier.settings import NotifierSettings


def main() -> None:
    settings, node = NotifierSettings.load(), join("notifier")
    service, database = node.service, node.database
    for topic in ("book.events", "wallet.events"):
        follow(node, topic, partial(inbox.follow, settings))
    Deliveries(node, settings)
    node.listener.on("notifier_errands", service.on_demand("errands", partial(tasks.make_deliveries, database)).wake)
    node.listener.on(
        "findings", service.on_demand("findings", partial(findings.tell_operator, database, settings)).wake
    )
    service.run()
