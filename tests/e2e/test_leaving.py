"""Taking a workspace away, erasing it, and suspending it."""

import io
import json
import zipfile
from decimal import Decimal

from tests.support import privacy
from tests.support.books import rot13
from tests.support.payments import TopUp, balance_becomes
from tests.support.waiting import eventually


def traces(stack, *texts):
    """The tables and files that hold any of these."""
    tables = stack.sql("""SELECT schemaname || '.' || tablename FROM pg_tables
                          WHERE schemaname NOT IN ('pg_catalog', 'information_schema')""")
    pattern = "|".join(texts)
    found = [name for (name,) in tables if stack.sql(f"SELECT FROM {name} t WHERE t::text ~ %s LIMIT 1", pattern)]
    files = (path for path in (stack.home / "blobs").rglob("*") if path.is_file() and path.stat().st_size < 100_000)
    return found + [path for path in files if any(text.encode() in path.read_bytes() for text in texts)]


def test_the_export_has_everything_and_erasing_leaves_only_the_accounts(stack, stripe, runpod, mail, new_subscriber):
    customer, address = stack.customer("2"), mail.new_address()
    http = customer.http
    payment = stripe.pay((paid := TopUp(customer, save_card=True)).reference)
    balance_becomes(customer, 12)
    late, done, running = TopUp(customer, amount="7.00"), customer.book(2), customer.book(3)
    mark = done.mark
    done.translate()
    done.correct(1, f"{mark} von Hand")
    series = http.post("/v1/series", json={"name": f"{mark} saga"}).json()["id"]
    for method, path, body in (
        ("PUT", "/v1/glossaries/de", {"terms": {mark: "Ort"}}),
        ("PUT", f"/v1/series/{series}/glossaries/de", {"terms": {mark: "Reihe"}}),
        ("PUT", f"{done.path}/style", {"style": f"Like {mark}."}),
        ("POST", f"{done.path}/pages/1/comments", {"segment": 0, "text": f"Is {mark} right?"}),
        ("POST", "/v1/members", {"email": address, "role": "editor"}),
        ("PUT", "/v1/notification-settings", {"email": address}),
        ("POST", "/v1/webhook-endpoints", {"url": f"{new_subscriber().url}?{mark}"}),
        ("PUT", "/v1/billing-details", {"name": mark, "address": "Kai 2", "country": "DE"}),
    ):
        http.request(method, path, json=body).raise_for_status()
    runpod.script(running.on_page(3), then="hold")
    running.do("process")
    running.wait_for(translated=2)

    archive = zipfile.ZipFile(io.BytesIO(customer.get("/v1/workspace/export").content))
    files = {name.rpartition(f"{done.id}/")[2]: archive.read(name) for name in archive.namelist()}
    assert (
        files["original.txt"].decode() == "\n\n".join(done.paragraphs) and files["translation.txt"] == done.download()
    )
    assert [it["cause"] for it in json.loads(files["history.json"]) if it["page"] == 1] == ["translation", "correction"]
    for name in ("glossary.de.csv", f"series/{series}/de/glossary.de.csv", "comments.json", "workspace.json"):
        assert mark.encode() in files[name], name
    assert address.encode() in files["people.json"] and b"top_up" in files["statement.csv"]
    assert sum(name.startswith("invoices/INV-") for name in files) == 1 and b"whsec_" not in b"".join(files.values())

    refused = http.request("DELETE", "/v1/workspace", json={"confirm": "yes"})
    assert refused.status_code == 422 and "10.00 USD goes back" in refused.json()["detail"]
    assert len(traces(stack, mark)) > 8
    stripe.sends_webhooks, reference = False, late.reference
    stripe.fail(lambda: stripe.pay(reference), "POST", reference, times=1)  # just as it is being closed
    stack.arm("api.erasure.before_commit", "fail")
    erased = http.request("DELETE", "/v1/workspace", json={"confirm": customer.id})
    assert Decimal(erased.json()["refunded"]) == 10 and http.get("/v1/books").status_code == 401

    stack.reached("api.erasure.before_commit")
    eventually(lambda: stack.sql("SELECT FROM api.erasures WHERE id = %s AND finished_at IS NOT NULL", customer.id))
    gone = (mark, rot13(mark), running.mark, rot13(running.mark), address)
    eventually(lambda: traces(stack, *gone) == [], f"the end of {traces(stack, *gone)}", 20)
    eventually(lambda: [it["amount"] for it in stripe.all("refund", payment_intent=payment)] == [1000], "the refund")
    eventually(lambda: stripe.objects[stripe.objects[payment]["payment_method"]]["customer"] is None, "the card to go")
    assert Decimal(stack.admin.get(f"/v1/admin/workspaces/{customer.id}").json()["wallet"]["balance"]) == 0
    assert late.wait_for("needs_review")["reason"] == "workspace_erased" and paid.file["state"] == "confirmed"
    late.rule("expire", reason="Refunded at Stripe").raise_for_status()
    assert stack.admin.post(f"/v1/admin/workspaces/{customer.id}/keys", json={"name": "Back"}).status_code == 404
    privacy.search(stack, *gone)


def test_a_customer_is_found_by_address_suspended_and_restored(stack, customer, runpod, mail):
    book, address = customer.book(2), mail.new_address()
    customer.http.post("/v1/members", json={"email": address, "role": "proofreader"}).raise_for_status()
    runpod.script(book.on_page(2), then="hold")
    book.do("process")
    book.wait_for(translated=1)
    (found,) = stack.admin.get("/v1/admin/workspaces", params={"search": address.upper()}).json()["items"]
    place = f"/v1/admin/workspaces/{found['id']}"
    assert [it["id"] for it in stack.admin.get(f"{place}/books").json()["items"]] == [book.id]

    stack.admin.put(f"{place}/suspension", json={"reason": "A complaint."}).raise_for_status()
    book.wait_for("ready")
    refused = customer.http.post(f"{book.path}/process")
    assert (refused.status_code, refused.json()["code"]) == (403, "suspended") and "A complaint." in refused.text
    assert book.delivered() == [1] and stack.admin.get(f"{place}/entries").json()["items"]

    stack.admin.delete(f"{place}/suspension").raise_for_status()
    runpod.release(book.mark)
    book.translate()
