"""What every service that sends or takes messages starts from."""

from dataclasses import dataclass
from functools import partial

from octavo_database import Database
from octavo_database.listener import Listener
from octavo_messaging import spans, stalls
from octavo_messaging.relay import Relay
from octavo_messaging.settings import KafkaSettings
from octavo_runtime.service import Service


@dataclass(frozen=True)
class Node:
    service: Service
    database: Database
    listener: Listener
    kafka: KafkaSettings


def join(name: str) -> Node:
    """A service with its database and its relay. Add its own loops, then call `node.service.run()`."""
    service, database, kafka = Service(name), Database(name), KafkaSettings.load()
    node = Node(service, database, Listener(service, database), kafka)
    spans.configure(service)
    relay = Relay(database, kafka)
    sending = service.loop("relay", relay.step, every=60, may_keep_failing=True)  # while Kafka is down
    node.listener.on(f"{name}_outbox", sending.wake)
    resending = service.loop("resend", partial(relay.resend, sending.wake), every=min(2, kafka.resend_seconds / 2))
    node.listener.on(f"{name}_outbox", resending.alert)
    stalls.report(service, database)
    service.ready_checks.append(database.ping)
    return node
