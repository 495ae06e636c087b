"""Billing's real rules, a payment provider, and the reconciler's poll of it."""

from datetime import timedelta

from octavo_billing.domain import top_up as top_ups
from octavo_billing.domain.wallet import Wallet
from octavo_messaging.messages.wallet_commands import GrantCredit
from octavo_payments.model import Evidence, Status, Terms
from tests.simulation.world import Follower, Inbox

DEADLINE, REVIEW, IN_FLIGHT = (timedelta(seconds=seconds) for seconds in (15, 25, 20))


class Checkout:
    """What the provider knows."""

    def __init__(self, top_up, asks_for):
        self.top_up_id, self.asks_for, self.status = top_up.id, asks_for, Status.OPEN

    def evidence(self, **more):
        terms = Terms(self.top_up_id, self.asks_for, "usd")
        return Evidence(self.status, "", reference=self.top_up_id, terms=terms, checkout_url="link", **more)

    def move(self, before, after):
        if self.status is before:
            self.status = after
        return self.status is after


class Billing:
    def __init__(self, world, pipeline, workspaces):
        self._world, self._pipeline = world, pipeline
        self.wallets = {workspace: Wallet(workspace) for workspace in workspaces}
        self.top_ups, self.checkouts = {}, {}
        self.inbox = Inbox(world, self._handle)
        Follower(world, self._follow)

    def _follow(self, event):
        wallet = self.wallets[event.workspace_id]
        wallet.follow(event.body, event.key, event.id)
        self._flush(wallet)

    def _handle(self, batch):
        for message in batch:
            wallet = self.wallets[message.key]
            if isinstance(message.body, GrantCredit):
                wallet.grant(message.body.amount_micros, message.id)
            else:
                self._judge(wallet, *message.body)
            self._flush(wallet)

    def _judge(self, wallet, top_up_id, evidence):
        before = self.top_ups[top_up_id]
        self.top_ups[top_up_id] = after = top_ups.judge(before, evidence, self._world.now, IN_FLIGHT)
        top_ups.settle(wallet, before, after)
        if after.state == "expired" != before.state:
            assert self.checkouts[top_up_id].status is Status.CLOSED, "P4: a top-up expired on our clock alone"

    def _flush(self, wallet):
        while wallet.commands:
            book_id, command = wallet.commands.pop(0)
            self._world.send(self._pipeline.inbox, command, book_id, wallet.workspace_id)
        while wallet.events:
            self._world.publish(wallet.events.pop(0), wallet.workspace_id, wallet.workspace_id)
        assert wallet.available_micros >= 0, "P3: overdrawn"
        assert wallet.held_micros == sum(hold.remaining_micros for hold in wallet.holds.values()), (
            "P3: held is not the holds"
        )

    def top_up(self, workspace, amount):
        world, now = self._world, self._world.now
        top_up = top_ups.TopUp(
            id=world.new_id(),
            workspace_id=workspace,
            provider="stripe",
            method="stripe",
            flow="checkout",
            amount_micros=amount,
            created_at=now,
            deadline=now + DEADLINE,
            review_at=now + REVIEW,
            step_at=now,
        )
        self.top_ups[top_up.id] = top_up
        self.checkouts[top_up.id] = checkout = Checkout(top_up, amount - (world.random.random() < 0.1))
        self._judge(self.wallets[workspace], top_up.id, checkout.evidence())
        if world.random.random() < 0.7:  # around the deadline, so that paying races closing
            world.after(world.random.uniform(0, 20), self._pay, top_up, checkout)
        world.after(5, self._poll, top_up.id)

    def _report(self, top_up, evidence):
        self._world.send(self.inbox, (top_up.id, evidence), top_up.workspace_id, top_up.workspace_id)

    def _pay(self, top_up, checkout):
        if checkout.move(Status.OPEN, Status.IN_FLIGHT):
            self._world.after(self._world.random.choice((0, 0, 10, 40)), self._clear, top_up, checkout)

    def _clear(self, top_up, checkout):
        checkout.status = Status.PAID
        for _ in range(self._world.random.randrange(3)):
            self._report(top_up, checkout.evidence(from_webhook=True))

    def _poll(self, top_up_id):
        world, top_up, checkout = self._world, self.top_ups[top_up_id], self.checkouts[top_up_id]
        if top_up.state in ("confirmed", "expired", "failed") or top_up.on_file(Status.CONFLICT):
            return
        if world.fault(2):
            self._report(top_up, Evidence(world.random.choice((Status.UNREACHABLE, Status.UNCLEAR)), ""))
        else:
            if world.now >= top_up.deadline:
                checkout.move(Status.OPEN, Status.CLOSED)
            self._report(top_up, checkout.evidence())
        world.after(5, self._poll, top_up_id)
