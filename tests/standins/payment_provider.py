"""What the stand-ins for payment providers share: a hosted page, scripted faults, and webhooks that can be withheld."""

import asyncio
import html
import itertools
import ssl
import threading
import time
from dataclasses import dataclass

import httpx
from aiohttp import web

from tests.standins.server import Server

_WEBHOOKS = httpx.Client(timeout=30, trust_env=False, verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))


@dataclass
class Fault:
    fate: object
    match: tuple[str, ...]
    times: float


@dataclass
class Webhook:
    url: str
    event: dict
    subject: str


class PaymentProvider(Server):
    """Webhooks are kept in `webhooks`, and also sent at once while `sends_webhooks`."""

    def __init__(self):
        self.webhooks, self.requests = [], []
        self._hanging = 0
        self._numbers = itertools.count(1)
        self.reset()
        super().__init__()
        self.url = self.origin

    def reset(self):
        self.sends_webhooks, self.per_second, self._faults = True, None, []
        self.throttled = self.most_hanging = 0

    def fail(self, fate, *match, times=float("inf")):
        """For requests whose method, URL and body hold every one of `match`.

        A fate is an HTTP status; "hang" (until `recover`); "garbage"; "answer_lost" (carried out, then the connection is
        cut); or a function, called just before the request is carried out.
        """
        self._faults.append(Fault(fate, match, times))

    def recover(self):
        self._faults = []

    def calls(self, *match):
        return [request for request in self.requests if all(part in request[1] for part in match)]

    def webhooks_of(self, subject):
        return [webhook for webhook in self.webhooks if webhook.subject == subject]

    def deliver(self, webhook, **signing):
        body, headers = self.signed(webhook, **signing)
        return _WEBHOOKS.post(webhook.url, content=body, headers=headers)

    def _announce(self, webhook):
        self.webhooks.append(webhook)

        def send():
            try:
                self.deliver(webhook)
            except httpx.TransportError:
                return  # a lost webhook, which is what the product must live with

        if self.sends_webhooks and webhook.url:
            threading.Thread(target=send, daemon=True).start()

    def _id(self, prefix):
        return f"{prefix}{next(self._numbers):06}x"

    def _hosted_page(self, request, reference):
        amount, return_url = self._payable(reference) or (None, None)
        if amount is None:
            return web.Response(status=410, text="This checkout is over.")
        if request.method == "POST":
            self.pay(reference)
            raise web.HTTPSeeOther(return_url)
        page = f"""<!doctype html><html lang="en"><title>Checkout</title><h1>Pay ${amount / 100:.2f}</h1>
                   <form method="post"><button>Pay</button></form><a href="{html.escape(return_url)}">Back</a>"""
        return web.Response(text=page, content_type="text/html")

    async def _serve(self, request):
        if request.path.startswith("/pay/"):
            return self._hosted_page(request, request.path.removeprefix("/pay/"))
        body = await request.read()
        line, now = f"{request.method} {request.path_qs} {body.decode()}", time.monotonic()
        self.requests.append((now, line))
        if (
            self.per_second
            and sum(then > now - 1 for then, _ in self.requests[-self.per_second - 1 :]) > self.per_second
        ):
            self.throttled += 1
            return self._failure(429)
        fault = next((it for it in self._faults if it.times > 0 and all(part in line for part in it.match)), None)
        fate = fault and fault.fate
        if fault:
            fault.times -= 1
        if isinstance(fate, int):
            return self._failure(fate)
        if fate == "garbage":
            return web.Response(text="<html>Bad gateway</html>")
        if fate == "hang":
            self._hanging += 1
            self.most_hanging = max(self.most_hanging, self._hanging)
            try:
                while fault in self._faults:
                    await asyncio.sleep(0.05)
                return self._failure(504)
            finally:
                self._hanging -= 1
        if callable(fate):
            fate()
        response = self._answer(request, body)
        if fate == "answer_lost":
            request.transport.close()
        return response
