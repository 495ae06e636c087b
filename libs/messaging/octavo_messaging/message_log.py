"""A log line for each message that a service handles or publishes, with the IDs that an operator searches by."""

import logging
from collections.abc import Iterable
from typing import Any

from octavo_messaging.envelope import Message
from octavo_runtime import tracing

log = logging.getLogger(__name__)
_FOR_EVERY_PAGE = ("ReportPages", "PageTranslated")


def note(verb: str, messages: Iterable[Message[Any]]) -> None:
    for message in messages:
        kind = type(message.body).__name__
        level = logging.DEBUG if kind in _FOR_EVERY_PAGE else logging.INFO
        if log.isEnabledFor(level):
            log.log(level, "%s %s", verb, kind, extra=_ids(message))


def _ids(message: Message[Any]) -> dict[str, str]:
    ids = {
        "workspace_id": message.workspace_id,
        "book_id": getattr(message.body, "book_id", None) if message.key == message.workspace_id else message.key,
        "job_id": getattr(message.body, "job_id", None),
        "top_up_id": getattr(message.body, "top_up_id", None),
        "trace_id": tracing.trace_id(message.trace),
    }
    return {name: value for name, value in ids.items() if value}
