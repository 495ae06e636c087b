"""Signing in and out, and what guards the console's pages and forms."""

import re

import pytest

from octavo_api.app import VIEWS
from tests.support.visitor import Visitor


def mailed_link(mail, address, count=1):
    return re.search(r"http\S+/sign-in/[\w-]+", mail.wait_for(address, count)[-1].get_body("plain").get_content())[0]


def path_of(link):
    return link[link.index("/sign-in/") :]


def test_a_mailed_link_survives_a_mail_scanner_and_then_works_once(stack, mail):
    reader, scanner, address = Visitor(stack.url), Visitor(stack.url), mail.new_address()
    reader.post("/sign-in/email", email=address)
    link = path_of(mailed_link(mail, address))

    scanner.page(link)
    reader.post(link)
    scanner.post(link)

    assert reader.signed_in
    assert not scanner.signed_in
    assert link.rpartition("/")[2] not in stack.logs()


def test_an_address_has_one_workspace_however_it_is_typed(stack, mail):
    address, workspaces = mail.new_address(), set()
    for count, typed in enumerate([address, f" {address.upper()} "], 1):
        visitor = Visitor(stack.url)
        visitor.post("/sign-in/email", email=typed)
        visitor.post(path_of(mailed_link(mail, address, count)))
        workspaces.add(visitor.page("/settings").findtext(".//main//code"))

    assert len(workspaces) == 1


def test_a_link_that_is_too_old_signs_nobody_in(stack, mail):
    visitor, address = Visitor(stack.url), mail.new_address()
    visitor.post("/sign-in/email", email=address)
    link = path_of(mailed_link(mail, address))
    stack.sql("UPDATE api.passes SET expires_at = now() WHERE email = %s", address)

    assert "too old" in visitor.page(link).text_content()
    visitor.post(link)
    assert not visitor.signed_in


def test_one_mailbox_cannot_be_flooded_with_links(stack, mail):
    visitor, address = Visitor(stack.url), mail.new_address()

    answers = [visitor.post("/sign-in/email", email=address.replace("@", f"+{n}@")) for n in range(6)]

    assert [answer.status_code for answer in answers] == [303] * 5 + [429]
    assert "Retry-After" in answers[-1].headers


def test_signing_out_ends_the_session_on_the_server(stack, customer):
    visitor, copy = Visitor(stack.url, customer.key), Visitor(stack.url)
    copy.http.cookies = dict(visitor.http.cookies)
    assert copy.signed_in

    visitor.post("/sign-out")

    assert not copy.signed_in


@pytest.mark.parametrize(
    ("asked", "reached"), [("/wallet", "/wallet"), ("//elsewhere.example", "/"), ("/operator", "/")]
)
def test_signing_in_leads_on_only_to_ones_own_pages(stack, customer, asked, reached):
    assert Visitor(stack.url).post("/sign-in/key", key=customer.key, next=asked).headers["Location"] == reached


def test_a_customer_sees_neither_the_operators_pages_nor_anothers_book(stack, customer):
    book, stranger = customer.book(1), Visitor(stack.url, stack.customer("0").key)
    stranger.http.cookies["octavo_operator"] = stranger.http.cookies["octavo_session"]

    for method, path in _routes():
        asked = _filled(path, book.id)
        if path.startswith(("/books/{", "/operator")):
            token = {"token": stranger.token("/")} if method == "POST" else None
            answer = stranger.http.request(method, asked, data=token)
            assert answer.status_code == (404 if path.startswith("/books") else 303), path
            assert answer.headers.get("Location", "/sign-in").startswith("/sign-in"), path
    assert book.state == "ready"


def test_no_form_is_accepted_without_this_sessions_token_or_from_another_site(stack, customer):
    book, visitor = customer.book(1), Visitor(stack.url, customer.key)
    visitor.post("/sign-in/key", key=stack.info["admin_key"])
    anothers = Visitor(stack.url, customer.key).token("/")
    posts = [_filled(path, book.id) for method, path in _routes() if method == "POST"]
    assert len(posts) > 30

    for path in posts:
        assert visitor.http.post(path).status_code == 403, path
        assert visitor.http.post(path, data={"token": anothers}).status_code == 403, path
    assert visitor.post(f"/books/{book.id}/delete", {"Sec-Fetch-Site": "cross-site"}).status_code == 403
    assert book.state == "ready"


def test_a_session_does_not_open_the_api(stack, customer):
    assert Visitor(stack.url, customer.key).http.get("/v1/wallet").status_code == 401


def test_every_page_allows_only_its_own_scripts_and_no_frame(stack, customer):
    visitor = Visitor(stack.url, customer.key)

    for path in ("/", "/sign-in", "/docs", "/wallet", "/nowhere"):
        policy = dict(
            rule.split(" ", 1) for rule in visitor.http.get(path).headers["Content-Security-Policy"].split("; ")
        )
        assert set(policy.values()) == {"'none'", "'self'"}
        assert {policy[name] for name in ("default-src", "frame-ancestors", "base-uri")} == {"'none'"}


def test_a_book_is_not_started_at_a_price_that_was_not_shown(stack, customer):
    book, visitor = customer.book(3), Visitor(stack.url, customer.key)
    book.select(1)
    [quote] = visitor.page(f"/books/{book.id}").xpath("//input[@name='quote']/@value")
    book.select(1, 2, 3)

    answer = visitor.post(f"/books/{book.id}/start", quote=quote)

    assert (answer.status_code, book.state) == (409, "ready")
    assert "The price has changed" in answer.text


def _routes():
    return [(method, route.path) for router in VIEWS for route in router.routes for method in route.methods]


def _filled(path, book_id):
    return re.sub(r"\{\w+\}", book_id, path.replace("{number}", "1").replace("{verdict}", "confirm"))
