import pytest
from standardwebhooks import WebhookVerificationError

from tests.support.payments import once
from tests.support.visitor import Visitor
from tests.support.waiting import eventually


def inbox(customer, **query):
    return customer.items("/v1/notifications", **query)


def subscribe(customer, subscriber, **choice):
    return customer.http.post("/v1/webhook-endpoints", json={"url": subscriber.url, **choice}).raise_for_status().json()


def ask_for_mail(customer, mail, **choice):
    address = mail.new_address()
    customer.http.put("/v1/notification-settings", json={"email": address, **choice}).raise_for_status()
    Visitor(customer.stack.url).post(mail.confirmation(address)).raise_for_status()
    return address


def deliveries(customer, count, **query):
    return eventually(lambda: len(found := customer.items("/v1/deliveries", **query)) == count and found, "deliveries")


def test_a_complete_book_is_in_the_inbox_until_it_is_read(customer):
    book = customer.book()
    done = book.translate()

    [told] = eventually(lambda: inbox(customer, unread=True))

    assert (told["kind"], told["book_id"], told["title"]) == ("book_complete", book.id, done["title"])
    assert told["data"] == {"pages": 3, "charged": done["charged"]}
    assert customer.http.post("/v1/notifications/read", json={"ids": [told["id"]]}).json() == {"unread": 0}
    assert inbox(customer, unread=True) == []
    assert inbox(customer) == [told | {"read": True}]


def test_mail_and_a_signed_webhook_carry_the_id_that_the_inbox_has(customer, mail, new_subscriber):
    subscriber, choosy = new_subscriber(), new_subscriber()
    address, endpoint = ask_for_mail(customer, mail), subscribe(customer, subscriber)
    subscribe(customer, choosy, kinds=["book_failed"])
    book = customer.upload(b"The keeper walked over the old stone bridge.", "Salt & <Light>.txt")

    title = book.translate()["title"]

    assert {it["channel"] for it in deliveries(customer, 2, state="delivered")} == {"email", "webhook"}
    [told], letter, call = inbox(customer), mail.to(address)[1], subscriber.calls[0]
    assert letter["Message-ID"].startswith(f"<{told['id']}@")
    assert letter["Subject"] == f"“{title}” is translated"
    for part in ("plain", "html"):
        assert f"{customer.stack.url}/books/{book.id}" in letter.get_body(part).get_content()
    payload = call.verified(endpoint["secret"])
    assert (call.headers["webhook-id"], payload["type"]) == (told["id"], "book_complete")
    assert (payload["data"]["book_id"], payload["data"]["title"]) == (book.id, title)
    assert (len(customer.items("/v1/deliveries")), choosy.calls) == (2, [])


def test_a_books_every_outcome_is_told_once_even_if_its_log_is_followed_again(stack, runpod, new_subscriber):
    customer = stack.customer("0")
    subscribe(customer, new_subscriber())
    book = customer.book()
    runpod.script(book.on_page(3), then="FAILED")
    book.do("process", batch_size=1, auto_advance=False)
    book.wait_for("paused_needs_credit")
    customer.credit(1)
    book.wait_for("ready")
    book.do("process")
    book.wait_for("failed")
    book.correct(3, "Von Hand.")
    sent, told = deliveries(customer, 4, state="delivered"), inbox(customer)
    assert [it["kind"] for it in told] == ["book_complete", "book_failed", "batch_finished", "needs_credit"]

    stack.sql("DELETE FROM notifier.cursors WHERE key = %s", book.id)
    book.correct(3, "Besser.")

    eventually(lambda: stack.sql("SELECT FROM notifier.cursors WHERE key = %s", book.id))
    assert (inbox(customer), customer.items("/v1/deliveries")) == (told, sent)


def test_a_kill_before_the_notification_is_stored_or_after_it_is_sent_loses_nothing(stack, customer, new_subscriber):
    subscriber = new_subscriber()
    subscribe(customer, subscriber)
    stack.arm("notifier.BookCompleted.before_commit")
    stack.arm("notifier.delivery.after_send")

    customer.book().translate()

    deliveries(customer, 1, state="delivered")
    stack.reached("notifier.delivery.after_send")
    [told] = inbox(customer)
    assert {call.headers["webhook-id"] for call in subscriber.calls} == {told["id"]}


def test_what_is_down_or_slow_is_retried_under_one_id_and_delays_nobody_else(customer, mail, new_subscriber):
    slow, down, well = new_subscriber(), new_subscriber(), new_subscriber()
    address = ask_for_mail(customer, mail)
    slow.answering.clear()
    down.status, mail.refusals[address] = 503, "451 Try later"
    for subscriber in (slow, down, well):
        subscribe(customer, subscriber)

    customer.book().translate()

    def attempts(**query):
        return sorted(
            [each["detail"] for each in it["attempts"]][:2] for it in customer.items("/v1/deliveries", **query)
        )

    refused = "SMTP 451: the address was refused."
    eventually(lambda: attempts() == [[], ["HTTP 204"], ["HTTP 503"] * 2, [refused] * 2] and slow.calls)
    slow.answering.set()
    down.status = 204
    del mail.refusals[address]
    deliveries(customer, 4, state="delivered")
    assert {call.headers["webhook-id"] for it in (slow, down, well) for call in it.calls} == {inbox(customer)[0]["id"]}
    assert mail.to(address)[1:]


def test_a_delivery_that_was_given_up_is_sent_again_on_request_and_a_new_secret_overlaps_the_old(
    stack, customer, new_subscriber
):
    subscriber = new_subscriber()
    subscriber.status, old = 410, subscribe(customer, subscriber)
    path = f"/v1/webhook-endpoints/{old['id']}"
    customer.http.post(f"{path}/test").raise_for_status()
    [failed] = deliveries(customer, 1, state="failed")
    subscriber.status, new = 200, once(customer.http, f"{path}/rotate-secret").json()

    stranger = stack.customer("0").http
    assert (
        stranger.post(f"/v1/deliveries/{failed['id']}/redeliver").status_code == stranger.get(path).status_code == 404
    )
    again = once(customer.http, f"/v1/deliveries/{failed['id']}/redeliver").json()

    assert (again["state"], again["notification_id"]) == ("delivered", failed["notification_id"])
    first, *_, last = subscriber.calls
    assert last.verified(old["secret"]) == last.verified(new["secret"]) == first.payload
    with pytest.raises(WebhookVerificationError):
        first.verified(new["secret"])
    assert inbox(customer) == []
    assert old["secret"] not in stack.logs()


def test_what_waits_for_a_deleted_endpoint_is_dropped(customer, new_subscriber):
    subscriber = new_subscriber()
    subscriber.status, path = 500, f"/v1/webhook-endpoints/{subscribe(customer, subscriber)['id']}"
    customer.http.post(f"{path}/test").raise_for_status()

    customer.http.delete(path).raise_for_status()

    assert deliveries(customer, 1, state="dropped")[0]["attempts"][-1]["detail"] == "The endpoint was removed."


def test_a_bad_address_kind_or_url_is_refused(customer):
    for choice in (
        {"email": "nobody"},
        {"email": "a@example.com\r\nBcc: b@example.com"},
        {"email": None, "email_kinds": ["x"]},
    ):
        assert customer.http.put("/v1/notification-settings", json=choice).status_code == 422
    assert customer.http.post("/v1/webhook-endpoints", json={"url": "not a URL"}).status_code == 422
