"""The interface of a payment provider, and what is the same for all: pacing, lost answers, and the meaning of errors."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from typing import ClassVar, TypeVar

from prometheus_client import Counter

from octavo_payments.model import Evidence, Notice, Order, Status
from octavo_payments.pace import Pace
from octavo_payments.settings import PaymentSettings

REQUESTS = Counter("octavo_payment_requests", "Requests to payment providers", ["provider", "outcome"])
CLOCK_SKEW = timedelta(minutes=5)
"""Allowed for between us and a provider, when listing by time."""
MALFORMED = (LookupError, TypeError, ValueError, AttributeError)
"""What reading an answer of the wrong shape raises."""
_TRIES_WHEN_THROTTLED = 3
_KEY = re.compile(r"\b(sk|rk|pk|whsec)_\S+")
Answer = TypeVar("Answer")


class ProviderError(Exception):
    """Its text is safe to log. The provider's `message` is for the operator, less any key that it quotes."""

    def __init__(
        self, http_status: int | None, code: str | None = None, body: object = None, message: str | None = None
    ) -> None:
        self.http_status, self.code, self.body = http_status, code, body
        self.message = message and " ".join(_KEY.sub("[key]", message).split())[:500]
        super().__init__(" ".join(filter(None, [f"HTTP {http_status}" if http_status else "no answer", code])))

    @property
    def transient(self) -> bool:
        return self.http_status is None or self.http_status in (408, 409, 429) or self.http_status >= 500

    @property
    def refusal(self) -> bool:
        """Whether this request certainly did nothing."""
        return self.http_status in (400, 401, 402, 403, 404, 422) and self.code != "idempotency_error"


class Provider(ABC):
    """`open`, `read` and `close` never raise when the provider fails: having no answer is reported as evidence."""

    name: ClassVar[str]
    close_refused: ClassVar[Status]
    """What it means when the provider will not close something that is still open."""

    def __init__(self, settings: PaymentSettings, requests_per_second: float) -> None:
        self.settings = settings
        self._pace = Pace(requests_per_second)

    @property
    @abstractmethod
    def missing(self) -> list[str]:
        """The settings that it needs and lacks."""

    @property
    def live(self) -> bool | None:
        """None if it has no test mode."""
        return None

    @abstractmethod
    def notice(self, body: bytes, headers: Mapping[str, str], url: str, sender: str | None) -> Notice:
        """Verify a webhook, given its raw body, lower-case headers and URL as registered, or raise `BadWebhook`."""

    @abstractmethod
    def orders_since(self, since: datetime) -> Iterator[Order | None]:
        """All that it has made since, by `recovered`. It raises if the listing fails."""

    def open(self, order: Order, *, first: bool) -> Evidence:
        """Make the checkout, or charge the card. An earlier try may have done so, and is looked for first."""

        def attempt() -> Evidence:
            if not first and (found := self._find(order)):
                return found
            try:
                return self._create(order)
            except ProviderError as error:
                if not error.refusal:
                    raise
                status = Status.REFUSED if first else Status.UNREACHABLE
                return Evidence(status, str(error), order.flow, message=error.message)

        return self._evidence_from(order, attempt)

    def read(self, order: Order) -> Evidence:
        return self._evidence_from(order, lambda: self._look_up(order))

    def close(self, order: Order) -> Evidence:
        """See that nobody can pay any more, and say how it ended: a payment may have won the race."""

        def attempt() -> Evidence:
            before = self._look_up(order)
            if before.status not in (Status.OPEN, Status.DECLINED):
                return before
            found = replace(order, reference=before.reference)
            try:
                self._cancel(found)
                status, detail = Status.UNREACHABLE, "open after it was closed"
            except ProviderError as error:
                status, detail = Status.UNREACHABLE if error.transient else self.close_refused, f"not closed: {error}"
            after = self._retrieve(found)
            return replace(after, status=status, detail=detail) if after.status is before.status else after

        return self._evidence_from(order, attempt)

    @abstractmethod
    def _create(self, order: Order) -> Evidence: ...

    @abstractmethod
    def _retrieve(self, order: Order) -> Evidence: ...

    @abstractmethod
    def _find(self, order: Order) -> Evidence | None:
        """By the top-up's ID, in a full listing."""

    @abstractmethod
    def _cancel(self, order: Order) -> None: ...

    def _look_up(self, order: Order) -> Evidence:
        if order.reference:
            return self._retrieve(order)
        return self._find(order) or Evidence(Status.ABSENT, "not listed", order.flow)

    def _evidence_from(self, order: Order, ask: Callable[[], Evidence]) -> Evidence:
        try:
            return ask()
        except ProviderError as error:
            status = Status.UNREACHABLE if error.transient else Status.UNCLEAR
            return Evidence(status, str(error), order.flow, message=error.message)
        except MALFORMED:
            return Evidence(Status.UNCLEAR, "malformed answer", order.flow)

    def _paced(self, request: Callable[[], Answer]) -> Answer:
        """A 429 did nothing, so it is tried again, after a pause that all of this process's requests observe."""
        if self.missing:
            raise ProviderError(None, "not configured")
        tries = 0
        while True:
            tries += 1
            self._pace.wait()
            try:
                answer = request()
            except ProviderError as error:
                REQUESTS.labels(self.name, error.http_status or "none").inc()
                if error.http_status == 429:
                    self._pace.pause(self.settings.provider_retry_seconds)
                if error.http_status != 429 or tries == _TRIES_WHEN_THROTTLED:
                    raise
            else:
                REQUESTS.labels(self.name, "ok").inc()
                return answer
