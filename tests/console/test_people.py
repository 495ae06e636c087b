"""Inviting people, what they can reach, and removing them."""

import hashlib
import re

import httpx
import pytest

from octavo.client import Client, Problem
from tests.console.test_addresses import signed_in_by_mail, workspace_of
from tests.console.test_browser import follow, look_at, press, says, sign_in
from tests.support.customer import NO_CERTIFICATES
from tests.support.visitor import Visitor


def invitation(mail, address, count=1):
    return re.search(r"/invitation/[\w-]+", mail.wait_for(address, count)[-1].get_body("plain").get_content())[0]


def joined(stack, mail, address, count=1):
    visitor = Visitor(stack.url)
    assert visitor.post(invitation(mail, address, count)).status_code == 303
    return visitor


def test_a_proofreader_joins_switches_workspaces_and_loses_everything_at_once_when_removed(stack, customer, mail):
    address, book = mail.new_address(), customer.book(1)
    own = workspace_of(signed_in_by_mail(stack, mail, address))
    with Client(stack.url, customer.key) as owner:
        member, repeat = (owner.invite(address.upper(), "proofreader", [book.id]) for _ in range(2))
        reader = joined(stack, mail, address, 2)
        assert (member.id, member.state, member.mailed, repeat.mailed) == (repeat.id, "invited", True, False)
        assert Visitor(stack.url).post(invitation(mail, address, 2)).status_code == 410
        assert workspace_of(reader) == customer.id and reader.http.get("/wallet").status_code == 403

        stale = reader.token("/")
        reader.post(f"/workspaces/{own}/switch")
        assert workspace_of(reader) == own and reader.http.get(f"/books/{book.id}").status_code == 404
        assert reader.http.post("/settings/leave", data={"token": stale}).status_code == 403
        assert "last owner" in reader.post("/settings/leave").text
        assert reader.post(f"/workspaces/{stack.customer('0').id}/switch").status_code == 404
        reader.post(f"/workspaces/{customer.id}/switch")

        with pytest.raises(Problem, match="could do more"):
            owner.create_key("Too much", "editor", member_id=member.id)
        key = owner.create_key("Laptop", "proofreader", [book.id], member_id=member.id).api_key
        by_key = Visitor(stack.url, key)
        assert by_key.post(f"/workspaces/{own}/switch").status_code == 404
        unsalted = [hashlib.sha256(it.encode()).digest() for it in (key, by_key.http.cookies["octavo_session"])]
        found = "SELECT FROM api.api_keys WHERE digest = %s UNION ALL SELECT FROM api.passes WHERE digest = %s"
        assert not stack.sql(found, *unsalted), "the first release would take these for an owner's"
        assert stack.sql("SELECT workspace_id::text FROM api.owners WHERE email = %s", address) == [(own,)]

        headers = {"Authorization": f"Bearer {key}", "Accept": "text/event-stream"}
        with (  # a read times out before a stream's next keep-alive, which would also end it
            httpx.stream(
                "GET", f"{stack.url}{book.path}/events", headers=headers, timeout=12, verify=NO_CERTIFICATES
            ) as api,
            reader.http.stream("GET", f"/books/{book.id}/events", timeout=12) as console,
        ):
            streams = [api.iter_lines(), console.iter_lines()]
            assert all(any(line.startswith("data:") for line in lines) for lines in streams)
            owner.remove_member(member.id)
            assert not any("keep-alive" in line for lines in streams for line in lines)

        assert [it.http.get(f"/books/{book.id}").status_code for it in (reader, by_key)] == [303, 303]
        assert httpx.get(f"{stack.url}/v1/books", headers=headers, verify=NO_CERTIFICATES).status_code == 401
        assert workspace_of(signed_in_by_mail(stack, mail, address)) == own
        assert [it.action for it in owner.activity()][:4] == [
            "member_removed",
            "key_created",
            "member_joined",
            "member_invited",
        ]


def test_a_workspace_keeps_an_owner_and_shows_who_did_what(stack, customer, mail):
    first, second, book = mail.new_address(), mail.new_address(), customer.book(1)
    first_id = customer.http.post("/v1/members", json={"email": first, "role": "owner"}).json()["id"]
    founder = joined(stack, mail, first)
    founder.post("/people", email=second, role="owner")
    refusals = [
        customer.http.request(it, f"/v1/members/{first_id}", json={"role": "editor"} if it == "PUT" else None)
        for it in ("PUT", "DELETE")
    ]
    assert [it.json()["code"] for it in refusals] == ["last_owner"] * 2, "an invitation is no owner yet"

    partner = joined(stack, mail, second)
    for role in ("owner", "editor"):
        founder.post("/settings/keys", name=f"As {role}", role=role)
    partner.post(f"/people/{first_id}", role="editor")
    assert [it["name"] for it in customer.items("/v1/keys")] == ["First key", "As editor"]
    assert founder.http.get("/people").status_code == 403

    assert founder.post(f"/books/{book.id}/retry").status_code == 409
    founder.post(f"/books/{book.id}/delete")
    log = [(it["actor"], it["action"], it["book_id"], it["amount"]) for it in customer.items("/v1/activity")]
    assert log[:2] == [(first, "book_deleted", book.id, None), (second, "member_changed", None, None)]
    assert ("The operator", "credit_granted", None, "100.000000") in log
    assert "Book deleted" in partner.page("/people/activity").text_content()


def test_an_invitation_expires_and_few_can_be_sent(stack, customer, mail):
    address = mail.new_address()
    member = customer.http.post("/v1/members", json={"email": address, "role": "editor"}).json()
    stack.sql("UPDATE api.members SET invited_until = now() WHERE id = %s", member["id"])

    assert Visitor(stack.url).post(invitation(mail, address)).status_code == 410
    assert [it["state"] for it in customer.items("/v1/members")] == ["expired"]
    assert [customer.http.post(f"/v1/members/{member['id']}/invitation").status_code for _ in range(3)] == [
        200,
        200,
        429,
    ]
    others = [
        customer.http.post("/v1/members", json={"email": mail.new_address(), "role": "editor"}) for _ in range(18)
    ]
    assert [it.status_code for it in others] == [201] * 17 + [429]
    foreign = {"email": mail.new_address(), "role": "proofreader", "book_ids": [stack.customer("0").book(1).id]}
    assert customer.http.post("/v1/members", json=foreign).status_code == 404


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_an_owner_invites_a_proofreader_who_sees_one_book_and_no_money(page, customer, mail):
    address, book = mail.new_address(), customer.book(2)
    book.translate()
    sign_in(page, customer.key)
    follow(page, "People")
    page.get_by_label("Email address").fill(address)
    page.get_by_text("Choose books").first.click()
    page.locator("#invite [name=book]").check()
    press(page, "Invite")
    says(page, "Proofreader of 1 book")
    look_at(page, "people")
    follow(page, "Who did what")
    says(page, f"Member invited: {address}")
    look_at(page, "activity")

    page.goto(invitation(mail, address))
    look_at(page, "invitation")
    press(page, "Join")
    for name, path in {
        "book": f"/books/{book.id}",
        "glossary": f"/books/{book.id}/glossary",
        "settings": "/settings",
    }.items():
        page.goto(path)
        assert "$" not in page.locator("body").inner_text()
        look_at(page, f"proofreader-{name}")
