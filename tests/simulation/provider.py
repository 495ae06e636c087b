"""One payment as Stripe keeps it, and the real client's refund with no network under it."""

from types import SimpleNamespace

from octavo_payments import stripe_objects
from octavo_payments.model import Evidence, Status, Terms
from octavo_payments.money import CENT
from octavo_payments.provider import ProviderError
from octavo_payments.stripe_provider import Stripe


class Client(Stripe):
    def __init__(self, checkout):
        self._client = SimpleNamespace(v1=SimpleNamespace(refunds=checkout))

    def _call(self, request):
        return request()


class Checkout:
    """`paid` and `changed` are its news: a webhook that may be lost, and the list of events, which is not."""

    def __init__(self, world, top_up, paid, changed):
        self._world, self._paid, self._changed = world, paid, changed
        self.top_up_id, self.status = top_up.id, Status.OPEN
        self.asks_for = top_up.due_micros - CENT * (world.random.random() < 0.1)
        self.refunds, self.disputes, self.refused = [], [], set()
        self._keys, self._slow_requests = {}, 0
        if world.random.random() < 0.7:  # around the deadline, so that paying races closing
            world.after(world.random.uniform(0, 20), self._pay)

    def evidence(self, from_webhook=False):
        name = self.top_up_id
        refunds, disputes = ((), ()) if from_webhook else (self.refunds, self.disputes)
        return Evidence(
            self.status,
            "",
            reference=name,
            terms=Terms(name, self.asks_for, "usd"),
            checkout_url="link",
            payment=name if self.status is Status.PAID else None,
            reversals=(*map(stripe_objects.refund_reversal, refunds), *map(stripe_objects.dispute_reversal, disputes)),
            from_webhook=from_webhook,
        )

    @property
    def taken_back_micros(self):
        return CENT * sum(it["amount"] for it in self.refunds + self.disputes if it["status"] not in ("failed", "won"))

    def close(self):
        if self.status is Status.OPEN:
            self.status = Status.CLOSED

    def list(self, _filters):
        if self._world.fault():
            raise ProviderError(503)
        return {"data": self.refunds, "has_more": False}

    def create(self, params, options):
        world, key = self._world, options.get("idempotency_key") or self._world.new_id()
        if not self._slow_requests and world.fault(2):  # keys last a day, and no request takes that long
            self._keys.clear()
        if world.fault():
            self.refused.add(params["metadata"]["adjustment_id"])
            raise ProviderError(403)
        if world.fault(1.5):  # the client gives up, and the request is carried out all the same
            self._slow_requests += 1
            world.after(world.random.random() * 15, self._arrive_late, params, key)
            raise ProviderError(None)
        if refund := self._refund_once(params, key):
            return refund
        self.refused.add(params["metadata"]["adjustment_id"])
        raise ProviderError(400)

    def _arrive_late(self, params, key):
        self._slow_requests -= 1
        self._refund_once(params, key)

    def _refund_once(self, params, key):
        if key not in self._keys and (refund := self._refund(params["amount"], params["metadata"])):
            assert sum(it["metadata"] == params["metadata"] for it in self.refunds) == 1, "P3: a refund was paid twice"
            self._keys[key] = dict(refund)  # a repeat gets the first answer, however old
        return self._keys.get(key)

    def _refund(self, cents, metadata):
        if self.disputes or self.taken_back_micros + cents * CENT > self.asks_for:
            return None
        self.refunds.append(refund := {"id": self._world.new_id(), "amount": cents, "metadata": metadata})
        lives = ("succeeded", "pending succeeded", "pending failed", "succeeded failed", "pending succeeded failed")
        self._turn(refund, *self._world.random.choice(lives).split())
        return refund

    def _dispute(self):
        self.disputes.append(dispute := {"id": self._world.new_id(), "amount": self.asks_for // CENT})
        lives = ("needs_response lost", "needs_response won", "needs_response won lost")
        self._turn(dispute, *self._world.random.choice(lives).split())

    def _turn(self, reversal, status, *later):
        reversal["status"] = status
        self._changed(self.top_up_id)
        if later:
            self._world.after(self._world.random.random() * 8, self._turn, reversal, *later)

    def _pay(self):
        if self.status is Status.OPEN:
            self.status = Status.IN_FLIGHT
            self._world.after(self._world.random.choice((0, 0, 10, 40)), self._clear)

    def _clear(self):
        world, random = self._world, self._world.random
        self.status = Status.PAID
        self._paid(self.top_up_id)
        if random.random() < 0.2:  # in the dashboard
            world.after(random.random() * 20, self._refund, random.randint(1, 5), {})
        if random.random() < 0.25:
            world.after(random.random() * 20, self._dispute)
