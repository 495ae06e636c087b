"""A top-up, as its customer and the operator see it."""

import uuid
from decimal import Decimal

from tests.support.waiting import eventually


def once(client, path, **body):
    """One request with its own key, repeated until it has an outcome: a busy machine answers 202 first."""
    key = {"Idempotency-Key": str(uuid.uuid4())}

    def ask():
        response = client.post(path, json=body, headers=key)
        return response.status_code not in (202, 503) and "in_flight" not in response.text[:200] and response

    return eventually(ask, f"the outcome of {path}")


def balance_becomes(customer, amount):
    eventually(lambda: customer.wallet["balance"] == Decimal(amount), f"a balance of {amount}")


class TopUp:
    def __init__(self, customer, method="stripe", amount="10.00", *, wait=True, **more):
        self.customer, self.stack = customer, customer.stack
        body = {"amount": amount, "method": method, **more}
        if wait:
            response = once(customer.http, "/v1/top-ups", **body)
        else:
            response = customer.http.post("/v1/top-ups", json=body, headers={"Idempotency-Key": str(uuid.uuid4())})
        assert response.is_success, response.text
        self.id, self.first = response.json()["id"], response.json()

    @property
    def status(self):
        return self.customer.get(f"/v1/top-ups/{self.id}").json()

    @property
    def file(self):
        response = self.stack.admin.get(f"/v1/admin/top-ups/{self.id}")
        assert response.is_success, response.text
        return response.json()

    @property
    def reference(self):
        return eventually(lambda: self.file["reference"], "the provider's reference")

    @property
    def states(self):
        return list(dict.fromkeys(change["state"] for change in self.file["history"]))

    @property
    def credits(self):
        """What the ledger has for it, once billing has answered all that was sent to this wallet."""
        unanswered = """SELECT FROM (SELECT id, key FROM api.pending_commands_view
                                     UNION SELECT id, key FROM reconciler.pending_commands_view) c
                        WHERE key = %s AND NOT EXISTS (SELECT FROM billing.outcomes_view o WHERE o.id = c.id)"""
        eventually(lambda: not self.stack.sql(unanswered, self.customer.id), "billing's answers")
        query = "SELECT amount_micros FROM billing.entries WHERE top_up_id = %s AND kind = 'top_up'"
        return [row.amount_micros for row in self.stack.sql(query, self.id)]

    def wait_for(self, state, **wanted):
        def look():
            file = self.file
            assert (wanted | {"state": state}).items() <= file.items(), file
            return file

        return eventually(look, state)

    def poll(self):
        """Has the provider asked now, and waits until billing has judged the answer."""
        path = f"/v1/admin/top-ups/{self.id}/poll"
        return eventually(
            lambda: (answer := self.stack.admin.post(path)).status_code == 200 and answer.json(), "a poll"
        )

    def pass_deadline(self):
        """As if its deadline, and every wait after it, had just run out."""

        statement = """UPDATE billing.top_ups SET deadline = now(), review_at = now(), due_at = now(),
                           step_at = CASE WHEN step_at IS NOT NULL THEN now() END
                       WHERE id = %s AND lease_id IS NULL"""
        eventually(lambda: self.stack.sql(statement, self.id), "billing to let go of the top-up")

    def refund(self, **body):
        return once(self.customer.http, f"/v1/top-ups/{self.id}/refunds", **body)

    def rule(self, ruling, **body):
        return once(self.stack.admin, f"/v1/admin/top-ups/{self.id}/{ruling}", **body)
