"""Who gets mail, and which address signs in."""

import re
import uuid

import pytest

from octavo.client import Client
from tests.console.test_browser import follow, look_at, press, says, sign_in
from tests.console.test_sessions import mailed_link, path_of
from tests.support.visitor import Visitor
from tests.support.waiting import eventually

SETTINGS = "/v1/notification-settings"


def signed_in_by_mail(stack, mail, address, **fields):
    visitor, count = Visitor(stack.url), len(mail.to(address))
    visitor.post("/sign-in/email", email=address, **fields)
    visitor.signing_in = visitor.post(path_of(mailed_link(mail, address, count + 1)))
    return visitor


def workspace_of(visitor):
    return visitor.page("/settings").findtext(".//main//code")


def test_an_address_gets_only_a_few_links_until_it_is_confirmed_and_then_no_flood(stack, mail):
    customer, address = stack.customer("0"), mail.new_address()
    book = customer.upload(b"The keeper walked over the old stone bridge.", "Buy cheap pills.txt")

    def run_out_of_credit():
        book.do("process")
        book.wait_for("paused_needs_credit")
        book.do("pause")

    chosen = [customer.http.put(SETTINGS, json={"email": address}).json() for _ in range(2)]
    run_out_of_credit()
    eventually(lambda: customer.items("/v1/notifications"))
    again = [customer.http.post(f"{SETTINGS}/confirmation").status_code for _ in range(3)]
    from_another = stack.customer("0").http.put(SETTINGS, json={"email": address.replace("@", "+x@")})

    assert [(it["email"], it["email_confirmed"]) for it in chosen] == [(address, False)] * 2
    assert (again, from_another.status_code, customer.items("/v1/deliveries")) == ([200, 200, 429], 429, [])
    letters = mail.wait_for(address, 3)
    assert {it["Subject"] for it in letters} == {"Confirm your address for Octavo"}
    assert not any("pills" in it.as_string() for it in letters)
    links = [re.search(r"/confirm/[\w-]+", it.get_body("plain").get_content())[0] for it in letters]
    visitor = Visitor(stack.url)
    [latest] = [link for link in links if visitor.http.get(link).is_success]
    assert not customer.get(SETTINGS).json()["email_confirmed"], "opening a link, as a scanner does, confirms nothing"
    assert [visitor.post(latest).status_code for _ in range(2)] == [200, 410]

    for _ in range(4):
        run_out_of_credit()

    *waiting, sent = eventually(lambda: len(found := customer.items("/v1/deliveries")) == 4 and found)
    [summary_id] = {it["summary_id"] for it in waiting}
    assert (len(mail.wait_for(address, 4)), {it["state"] for it in waiting}) == (4, {"pending"})
    stack.sql("UPDATE notifier.deliveries SET due_at = now() WHERE id = %s", summary_id)
    summary = mail.wait_for(address, 5)[-1]
    assert summary["Subject"] == "3 more notifications from Octavo"
    assert "is waiting for credit (3 times)" in summary.get_body("plain").get_content()
    eventually(lambda: len(customer.items("/v1/deliveries", state="delivered")) == 4)

    path = f"/v1/deliveries/{sent['id']}/redeliver"
    redelivered = [customer.http.post(path, headers={"Idempotency-Key": str(uuid.uuid4())}) for _ in range(6)]
    assert [it.is_success for it in redelivered] == [True] * 5 + [False]
    visitor.post(re.fullmatch(rf"<{stack.url}(/stop-mail/[\w-]+)>", summary["List-Unsubscribe"].strip())[1])
    assert customer.get(SETTINGS).json()["email"] is None


def test_the_sign_in_address_changes_once_both_addresses_confirm(stack, mail):
    old, new = mail.new_address(), mail.new_address()
    owner, elsewhere = signed_in_by_mail(stack, mail, old, next="/wallet"), signed_in_by_mail(stack, mail, old)
    workspace = workspace_of(owner)
    assert owner.signing_in.headers["Location"] == "/wallet"

    owner.post("/settings/sign-in-address", email=f" {new.upper()} ")
    owner.post(mail.confirmation(new))
    assert f"You sign in with {old}" in elsewhere.page("/settings").text_content()
    owner.post(mail.confirmation(old, 3))

    assert (owner.signed_in, elsewhere.signed_in) == (True, False)
    assert owner.page("/settings").xpath("//input[@placeholder='Nobody']/@value") == [new]
    assert workspace_of(signed_in_by_mail(stack, mail, new)) == workspace

    other = stack.customer("0")
    with Client(stack.url, other.key) as client:
        asked = client.change_sign_in_address(new)
    link = mail.confirmation(new, 3)
    assert (asked.email, asked.waiting_for) == (None, [new])
    assert "signs in to another workspace" in owner.post(link).text
    owner.post(link, refuse="true")
    assert set(map(bool, other.get("/v1/sign-in-address").json().values())) == {False}


def test_the_last_key_is_revoked_only_after_a_warning_and_each_rotation_gives_a_new_secret(stack, new_subscriber):
    customer, subscriber = stack.customer("0"), new_subscriber()
    visitor, [key] = Visitor(stack.url, customer.key), customer.items("/v1/keys")
    first = customer.http.post("/v1/webhook-endpoints", json={"url": subscriber.url}).json()
    path = f"/v1/webhook-endpoints/{first['id']}"

    secrets = [first["secret"], *(customer.http.post(f"{path}/rotate-secret").json()["secret"] for _ in range(2))]
    customer.http.post(f"{path}/test")

    [call] = subscriber.wait_for()
    assert len(set(secrets)) == 3 and call.verified(secrets[0]) == call.verified(secrets[2])
    assert "the last way into this workspace" in visitor.post(f"/settings/keys/{key['id']}/revoke").text
    assert visitor.signed_in and key["last_way_in"]
    customer.http.post("/v1/keys", json={"name": "Spare"})
    assert "last way" not in visitor.post(f"/settings/keys/{key['id']}/revoke").text


def test_files_that_are_no_books_stay_off_the_shelf_and_go_with_one_button(stack, customer):
    book, stranger = customer.book(1), stack.customer("0")
    for owner in (customer, customer, stranger):
        assert owner.upload(b"PK\x03\x04" + uuid.uuid4().bytes, "broken.epub").state == "rejected"
    visitor = Visitor(stack.url, customer.key)
    library = visitor.page("/")
    assert len(library.get_element_by_id("shelf")) == 1
    assert "2 files could not be read" in library.text_content()

    visitor.post("/rejected-books/delete")

    assert [it["id"] for it in customer.items("/v1/books")] == [book.id]
    with Client(stack.url, stranger.key) as client:
        assert (client.delete_rejected(), list(client.books())) == (1, [])


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_the_screens_for_addresses_fit_a_phone(page, customer, mail):
    address, other = mail.new_address(), mail.new_address()
    assert customer.upload(b"PK\x03\x04 half", "half.epub").state == "rejected"
    sign_in(page, customer.key)
    page.get_by_text("1 file could not be read").click()
    look_at(page, "library-rejected")
    follow(page, "Settings")
    page.get_by_label("New sign-in address").fill(address)
    press(page, "Use this address")
    page.get_by_label("Send notifications to").fill(other)
    press(page, "Save")
    says(page, "is not confirmed yet")
    look_at(page, "settings-unconfirmed")

    for recipient in (address, other):
        page.goto(mail.confirmation(recipient))
        look_at(page, "confirm-address")
        press(page, "Confirm")
        look_at(page, "confirmed-address")
    follow(page, "Go to Settings")
    says(page, f"You sign in with {address}")
    look_at(page, "settings-confirmed")
    page.evaluate("document.querySelector('[action$=revoke]').dataset.plain = ''")  # as with no script
    press(page, "Revoke")
    look_at(page, "question")
    press(page, "Yes, go on")
    says(page, "Sign in")
    assert customer.http.get("/v1/wallet").status_code == 401
