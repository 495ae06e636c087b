"""Billing's real rules, its calls to the payment provider, and the reconciler's polls of it."""

from collections import defaultdict
from dataclasses import astuple, replace
from datetime import timedelta

from octavo_billing.domain import adjustment as adjustments
from octavo_billing.domain import auto_top_up
from octavo_billing.domain import top_up as top_ups
from octavo_billing.domain.wallet import Wallet
from octavo_messaging.envelope import Refusal
from octavo_messaging.messages.wallet_commands import CloseWallet, GrantCredit, RefundTopUp, SetAutoTopUp
from octavo_payments.model import Evidence, Status
from octavo_payments.money import CENT
from octavo_payments.provider import ProviderError
from tests.simulation import promises
from tests.simulation.provider import Checkout, Client
from tests.simulation.world import Follower, Inbox

DEADLINE, REVIEW, IN_FLIGHT = (timedelta(seconds=seconds) for seconds in (15, 25, 20))
POLL_SECONDS, LEASE_SECONDS = 5, 4


class Billing:
    def __init__(self, world, pipeline, workspaces):
        self._world, self._pipeline = world, pipeline
        self.wallets = {workspace: Wallet(workspace) for workspace in workspaces}
        self.top_ups, self.checkouts = {}, {}
        self.adjustments = defaultdict(dict)
        """By top-up, then by their own IDs."""
        self.rules, self.emptied = {}, set()
        self._polling, self._asked = set(), set()
        self.inbox = Inbox(world, self._handle)
        Follower(world, self._follow)

    def _follow(self, event):
        wallet = self.wallets[event.workspace_id]
        wallet.follow(event.body, event.key, event.id)
        self._flush(wallet)

    def _handle(self, batch):
        for message in batch:
            wallet = self.wallets[message.key]
            match body := message.body:
                case GrantCredit() | SetAutoTopUp() if wallet.closed:
                    pass
                case SetAutoTopUp():
                    self.rules[message.key] = auto_top_up.Rule(*astuple(body), due_at=self._world.now)
                    wallet.tops_up_below_micros = body.below_micros
                    self._world.after(0, self._upkeep, wallet)
                case CloseWallet():
                    wallet.closed, wallet.tops_up_below_micros = True, None
                    self.rules.pop(message.key, None)
                case GrantCredit():
                    wallet.grant(body.amount_micros, message.id)
                case RefundTopUp():
                    self._request_refund(wallet, self.top_ups[body.top_up_id], message)
                case _:
                    self._weigh(wallet, *body)
            self._flush(wallet)

    def _weigh(self, wallet, top_up_id, evidence, asked_at):
        before = self.top_ups[top_up_id]
        self.top_ups[top_up_id] = after = top_ups.judge(before, evidence, asked_at, IN_FLIGHT, wallet.closed)
        top_ups.settle(wallet, before, after)
        assert not (wallet.closed and after.state == "confirmed" != before.state), (
            "P4: an erased workspace was credited"
        )
        if after.state == "expired" != before.state:
            assert self.checkouts[top_up_id].status is Status.CLOSED, "P4: a top-up expired on our clock alone"
        if after.credited_by(evidence):
            for reversal in evidence.reversals:
                self._adjust(wallet, after, reversal, asked_at)
        if evidence.from_webhook or after.state != before.state:
            self._ask(top_up_id)

    def _adjust(self, wallet, top_up, reversal, asked_at):
        known = self.adjustments[top_up.id]
        if adjustment := adjustments.follow(wallet, top_up, list(known.values()), reversal, asked_at):
            before, known[adjustment.id] = known.get(adjustment.id), adjustment
            promises.adjusted(wallet, top_up, adjustment)
            promises.not_given_up(before, adjustment, self.checkouts[top_up.id])

    def _flush(self, wallet):
        while wallet.commands:
            book_id, command = wallet.commands.pop(0)
            self._world.send(self._pipeline.inbox, command, book_id, wallet.workspace_id)
        while wallet.events:
            self._world.publish(wallet.events.pop(0), wallet.workspace_id, wallet.workspace_id)
        promises.wallet_stored(wallet)
        if (rule := self.rules.get(wallet.workspace_id)) and wallet.short:
            self.rules[wallet.workspace_id] = replace(rule, due_at=rule.due_at or self._world.now)
        wallet.short = False
        if rule or wallet.closed:
            for _ in range(2):  # each replica is woken
                self._world.after(self._world.random.random(), self._upkeep, wallet)

    def _upkeep(self, wallet):
        workspace, now = wallet.workspace_id, self._world.now
        own = [it for it in self.top_ups.values() if it.workspace_id == workspace]
        if rule := self.rules.get(workspace):
            charges = [it for it in own if it.automatic]
            bought = sum(it.amount_micros for it in charges if it.state not in ("failed", "expired"))
            rule, charge = auto_top_up.decide(wallet, rule, self.top_ups.get(rule.top_up_id), bought, now)
            if charge:
                promises.may_charge(wallet, rule, charges)
                rule = replace(rule, top_up_id=self.top_up(workspace, rule.amount_micros, automatic=True))
            self.rules[workspace] = rule
        elif wallet.closed and not wallet.held_micros and workspace not in self.emptied:
            self.emptied.add(workspace)
            paid = [(it, list(self.adjustments[it.id].values())) for it in own]
            for refund in adjustments.pay_back(wallet, paid, now):
                self.adjustments[refund.top_up_id][refund.id] = refund
                self._world.after(0, self._lease, self.top_ups[refund.top_up_id], refund)
            promises.emptied(wallet, [(it, self.adjustments[it.id].values()) for it in own])
        if wallet.events or wallet.commands:
            self._flush(wallet)

    def _tell(self, top_up, body):
        self._world.send(self.inbox, body, top_up.workspace_id, top_up.workspace_id)

    def top_up(self, workspace, amount, automatic=False):
        world, now = self._world, self._world.now
        if self.wallets[workspace].closed:
            return None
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
            automatic=automatic,
            tax_micros=world.shop_random.choice((0, CENT, amount // 5)),
        )
        self.top_ups[top_up.id] = top_up
        self.checkouts[top_up.id] = checkout = Checkout(world, top_up, self._paid, self._ask)
        self._weigh(self.wallets[workspace], top_up.id, checkout.evidence(), now)
        self._ask(top_up.id)
        return top_up.id

    def _paid(self, top_up_id):
        """Webhooks, if any come; and whoever wants money back, which may be before it is credited."""
        world, random, top_up = self._world, self._world.random, self.top_ups[top_up_id]
        for _ in range(random.randrange(3)):
            self._tell(top_up, (top_up_id, self.checkouts[top_up_id].evidence(from_webhook=True), world.now))
        for _ in range(random.randrange(4)):
            amount = random.choice((None, CENT, 2 * CENT, 4 * CENT, 5 * CENT // 2, top_up.amount_micros))
            world.after(random.random() * 12, self._tell, top_up, RefundTopUp(top_up_id, amount))

    # Polls: one at a time for a top-up. A settled one is polled only on news, so a wrong last word would stand.

    def _ask(self, top_up_id):
        self._asked.add(top_up_id)
        if top_up_id not in self._polling:
            self._polling.add(top_up_id)
            self._world.after(self._world.random.random() * POLL_SECONDS, self._poll, top_up_id)

    def _poll(self, top_up_id):
        top_up = self.top_ups[top_up_id]
        unsettled = top_up.state in ("pending", "needs_review") and not top_up.on_file(Status.CONFLICT)
        if unsettled or top_up_id in self._asked:
            self._asked.discard(top_up_id)
            self._world.soon(self._read, top_up, self._world.now)
        else:
            self._polling.remove(top_up_id)

    def _read(self, top_up, asked_at):
        world, checkout = self._world, self.checkouts[top_up.id]
        if world.fault(2):
            evidence = Evidence(world.random.choice((Status.UNREACHABLE, Status.UNCLEAR)), "")
            self._asked.add(top_up.id)
        else:
            if asked_at >= top_up.deadline:
                checkout.close()
            evidence = checkout.evidence()
        self._tell(top_up, (top_up.id, evidence, asked_at))
        world.after(POLL_SECONDS, self._poll, top_up.id)

    # A refund's steps. Billing may die after any of them, or stall past its lease and go on beside its successor.

    def _request_refund(self, wallet, top_up, message):
        known, amount = self.adjustments[top_up.id], message.body.amount_micros
        refund = adjustments.request_refund(wallet, top_up, list(known.values()), message.id, amount, self._world.now)
        if not isinstance(refund, Refusal):
            known[refund.id] = refund
            promises.refund_accepted(wallet, top_up, refund)
            self._lease(top_up, refund)

    def _lease(self, top_up, refund):
        world = self._world
        if self.adjustments[top_up.id][refund.id].state == "requested":
            world.after(LEASE_SECONDS, self._lease, top_up, refund)
            if not world.fault():
                world.soon(self._send, top_up, refund, world.now)

    def _send(self, top_up, refund, asked_at):
        try:
            reversal = Client(self.checkouts[top_up.id]).refund(top_up, refund.id, refund.total_micros)
        except ProviderError:
            return
        self._world.say(self._world.seconds, top_up.workspace_id, "<-", reversal)
        if not self._world.fault():
            self._world.soon(self._store_answer, top_up, reversal, asked_at)

    def _store_answer(self, top_up, reversal, asked_at):
        wallet = self.wallets[top_up.workspace_id]
        self._adjust(wallet, top_up, reversal, asked_at)
        self._flush(wallet)
        self._ask(top_up.id)
