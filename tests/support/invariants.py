"""What must hold once the system is at rest, whatever was done to it: the product's own audit finds no breach."""

from tests.support.waiting import eventually

# The audit allows for this, as it lasts only until the endpoint has been told.
_BEING_CANCELLED = "SELECT book_id FROM pipeline.dispatches_view WHERE withdrawn"


def hold(stack):
    def look():
        audit = stack.admin.post("/v1/admin/audit").json()
        assert audit.get("breaches") == [], audit
        assert audit["events_behind"] == 0, audit
        assert stack.sql(_BEING_CANCELLED) == []
        return True

    eventually(look, "the invariants to hold")
