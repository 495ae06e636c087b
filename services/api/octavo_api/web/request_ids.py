"""Each request has an ID, which its answer, its problem and its log lines carry."""

import re
import secrets
from contextvars import ContextVar

trace: ContextVar[str | None] = ContextVar("trace", default=None)
"""The `traceparent` of the request being served."""

current: ContextVar[str] = ContextVar("request_id", default="")
_HARMLESS = re.compile(r"[\w.:=/+-]{1,128}", re.ASCII)


def choose(offered: str | None) -> str:
    """The caller's or the gateway's own, if it is safe to repeat."""
    return offered if offered and _HARMLESS.fullmatch(offered) else secrets.token_hex(12)
