"""What every message carries around its body."""

import uuid
from dataclasses import dataclass, field
from datetime import datetime
from typing import Generic, TypeVar

from octavo_runtime.tracing import new_trace as new_trace

Body = TypeVar("Body", covariant=True)

OWNERS = {"book": "pipeline", "wallet": "billing"}
"""The service that takes an aggregate's commands and writes its events."""
TOPICS = ("book.commands", "book.events", "wallet.commands", "wallet.events")
DEAD_LETTERS = "dead-letters"
_NAMESPACE = uuid.UUID("6f637461-766f-5000-8000-000000000000")


def owner(topic: str) -> str:
    return OWNERS[topic.partition(".")[0]]


def new_id() -> str:
    return str(uuid.uuid4())


def derived_id(*parts: object) -> str:
    """The same ID for the same parts, so that a repeat is recognised."""
    return str(uuid.uuid5(_NAMESPACE, "\x1f".join(map(str, parts))))


@dataclass(frozen=True, slots=True)
class Message(Generic[Body]):
    body: Body
    key: str
    """The book's ID, or on the wallet's topics the workspace's."""
    workspace_id: str
    time: datetime
    """By the database's clock."""
    id: str = field(default_factory=new_id)
    sequence: int = 0
    """An event's place in its key's log, from 1; `outbox.publish` sets it."""
    trace: str | None = None
    """The W3C `traceparent` of what caused it."""


@dataclass(frozen=True, slots=True)
class Refusal:
    """Why a command was not carried out. `detail` gives the cause and the remedy, and reaches the user."""

    code: str
    detail: str
