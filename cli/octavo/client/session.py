"""Requests to the API: where they go, and when they are sent again."""

import logging
import time
from collections.abc import Iterator, Mapping
from contextlib import closing
from itertools import islice
from typing import Any, Self

import httpx

from octavo.errors import EditConflict, OctavoError, Problem, Unreachable
from octavo.local.home import Home
from octavo.settings import CommandSettings

log = logging.getLogger(__name__)
_BUSY = (429, 502, 503, 504)


class Session:
    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        admin: bool = False,
        patience_seconds: float | None = None,
    ) -> None:
        """Without `url`, uses OCTAVO_URL and OCTAVO_API_KEY (for `admin`, OCTAVO_ADMIN_KEY), or else the local stack."""
        settings = CommandSettings.load()
        name = "admin_key" if admin else "api_key"
        if not api_key and (secret := getattr(settings, name)):
            api_key = secret.get_secret_value()
        if not (url := url or settings.url):
            home = Home(settings.home)
            if not (stack := home.running()):
                raise Unreachable(
                    f"No stack is running in {home.path}. Start one with `octavo up`, or set OCTAVO_URL to a service."
                )
            url, api_key = stack["url"], api_key or stack[name]
        if not api_key or not (api_key := api_key.strip()).isascii() or not api_key.isprintable():
            raise Problem(401, {"detail": f"Set OCTAVO_{name.upper()} to your key for {url}."})
        self.url = str(url)
        self._patience_seconds = settings.patience_seconds if patience_seconds is None else patience_seconds
        self._reached = False
        self._http = httpx.Client(
            base_url=self.url,
            headers={"Authorization": f"Bearer {api_key}"},
            timeout=httpx.Timeout(600, connect=10),  # building a long book's download takes minutes
            trust_env=httpx.URL(self.url).host not in ("127.0.0.1", "::1", "localhost"),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def request(self, method: str, path: str, **options: Any) -> Any:
        """Any route's JSON, or None if it has none. The options are those of `send`."""
        with closing(self.send(method, path, **options)) as response:
            try:
                return response.json() if response.content else None
            except ValueError:
                raise OctavoError(f"{response.url} did not answer as Octavo does. Check OCTAVO_URL.") from None

    def items(
        self, path: str, params: Mapping[str, object] | None = None, cursor: str | None = None
    ) -> Iterator[dict[str, Any]]:
        """Every item of a list, fetched a page at a time."""
        while True:
            page = self.request("GET", path, params={**(params or {}), "cursor": cursor})
            yield from page["items"]
            if not (cursor := page.get("next_cursor")):
                return

    def listing(self, path: str, params: Mapping[str, object], limit: int | None = None) -> dict[str, Any]:
        """A list as one page, with whatever the route gives beside its items."""
        whole: dict[str, Any] = self.request("GET", path, params=params)
        if (cursor := whole.pop("next_cursor", None)) and (limit is None or len(whole["items"]) < limit):
            whole["items"] += islice(self.items(path, params, cursor), limit)
        return whole | {"items": whole["items"][:limit]}

    def send(
        self,
        method: str,
        path: str,
        *,
        params: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
        idempotency_key: str | None = None,
        repeatable: bool = False,
        stream: bool = False,
        **body: Any,
    ) -> httpx.Response:
        """Waits out a restart or a rate limit. A POST that may have arrived is repeated only if that is safe."""
        repeatable = repeatable or method != "POST" or idempotency_key is not None
        headers = {**(headers or {}), **({"Idempotency-Key": idempotency_key} if idempotency_key else {})}
        params = {name: value for name, value in (params or {}).items() if value is not None} or None
        deadline, pause = time.monotonic() + self._patience_seconds, 0.1
        while True:
            failure: OctavoError
            try:
                request = self._http.build_request(method, path, params=params, headers=headers, **body)
                response = self._http.send(request, stream=stream)
            except httpx.TransportError as error:
                failure = Unreachable(f"Cannot reach {self.url} ({error!r}). Check the address and the network.")
                # An address that has never answered is more likely wrong than restarting.
                again = self._reached and (repeatable or isinstance(error, httpx.ConnectError))
            else:
                self._reached = True
                if ignored := response.headers.get("Octavo-Ignored"):
                    log.warning("Warning: the service ignored %s in %s %s.", ignored, method, request.url.path)
                if response.is_success:
                    return response
                failure = _problem(response)
                again = response.status_code in (_BUSY if repeatable else (429,))
                if (asked := response.headers.get("Retry-After", "")).isdecimal():
                    again, pause = again or repeatable, int(asked)
            if not again or time.monotonic() + pause > deadline:
                raise failure
            time.sleep(pause)
            pause = min(pause * 2 + 0.1, 2)


def _problem(response: httpx.Response) -> Problem:
    response.read()
    try:
        kind = EditConflict if response.status_code == httpx.codes.PRECONDITION_FAILED else Problem
        return kind(response.status_code, dict(response.json()))
    except (ValueError, TypeError):
        detail = f"{response.url} answered {response.status_code} {response.reason_phrase}. Check OCTAVO_URL."
        return Problem(response.status_code, {"detail": detail})
