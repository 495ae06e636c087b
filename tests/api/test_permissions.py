"""Every route and console page, with every role."""

import re
import uuid

import httpx
import lxml.html
import pytest

from octavo_api.access.actors import DECLARED
from octavo_api.app import ROUTES, VIEWS
from tests.support.customer import NO_CERTIFICATES
from tests.support.visitor import Visitor

ENDPOINTS = [
    (method, it.path, it.endpoint) for router in (*ROUTES, *VIEWS) for it in router.routes for method in it.methods
]
# Written out, so that a change of the product's own table fails here.
ON_A_BOOK = {"READ", "CORRECT", "SPEND"}
ROLES = {
    "owner": ON_A_BOOK | {"ADD_BOOKS", "TOP_UP", "WITHDRAW", "MANAGE"},
    "editor": ON_A_BOOK | {"ADD_BOOKS", "TOP_UP"},
    "owner of one book": ON_A_BOOK,
    "proofreader of one book": {"READ", "CORRECT"},
}
PUBLIC = r"/(|docs|openapi.json|terms|privacy|imprint|logo|colour.css|(sign-in|confirm|stop-mail|invitation)(/.*)?)"
PUBLIC += r"|/v1/(languages|tiers|shop|estimates|sign-in-links|webhooks/\w+)"
FOR_OWNERS = (
    r"/(v1/)?(keys|members|people|activity|webhook-endpoints|settings/(?!leave)).*|.*/(cards|auto-top-up|workspace/).*"
)
PROOFREADING = r"/(v1/)?books/\{book_id\}/(pages/\{number\}|xliff)|/sign-out|/settings/leave|/workspaces/.*/switch"
PROOFREADING += r"|/(v1/)?books/\{book_id\}/(pages/\{number\}/restore|replacements(/\{\w+\}(/apply|/undo)?)?)"
PROOFREADING += r"|/(v1/)?books/\{book_id\}/(pages/.*/(comments|approval)|comments/.*|alternatives/.*/choice)"
PROOFREADING += r"|/(v1/)?terms-acceptance"
AMOUNT = re.compile(r'\$\d|"-?\d+\.\d{6}"')


def filled(path, book_id):
    path = path.replace("{book_id}", book_id).replace("{number}", "1").replace("{verdict}", "confirm")
    return re.sub(r"\{\w+\}", str(uuid.uuid4()), re.sub(r"\{\w*language\}", "de", path))


def test_every_route_and_view_declares_a_permission_that_suits_it():
    assert [(method, path) for method, path, endpoint in ENDPOINTS if endpoint not in DECLARED] == []
    for method, path, endpoint in ENDPOINTS:
        needs = getattr(DECLARED[endpoint], "name", None)
        assert (needs is None) == bool(re.fullmatch(PUBLIC, path)), path
        assert (needs == "OPERATE") == path.startswith(("/v1/admin/", "/operator")), path
        if re.fullmatch(FOR_OWNERS, path) or (method == "POST" and path.endswith("/refunds")):
            assert needs not in ROLES["editor"], path
        if needs and method != "GET":
            assert (needs in ROLES["proofreader of one book"]) == bool(re.fullmatch(PROOFREADING, path)), path


@pytest.mark.parametrize("role", ROLES)
def test_a_role_gets_what_it_may_and_nothing_else(stack, customer, role):
    given, other, limited = customer.book(2), customer.book(1), role.endswith("one book")
    given.select(1)
    given.translate()
    given.select(1, 2)
    wanted = {"name": role, "role": role.split()[0], "book_ids": [given.id] if limited else None}
    key = customer.http.post("/v1/keys", json=wanted).raise_for_status().json()["api_key"]
    api = httpx.Client(
        base_url=stack.url, headers={"Authorization": f"Bearer {key}"}, verify=NO_CERTIFICATES, timeout=60
    )
    visitor = Visitor(stack.url, key)
    token, may_post, offered = visitor.token("/"), [], set()

    def call(method, path, book_id):
        if path.startswith("/v1/"):
            return api.request(method, filled(path, book_id))
        return visitor.http.request(method, filled(path, book_id), data={"token": token} if method == "POST" else None)

    for method, path, endpoint in ENDPOINTS:
        needs, place = getattr(DECLARED[endpoint], "name", None), f"{method} {path}"
        if needs == "OPERATE":
            assert call(method, path, given.id).status_code == (403 if path.startswith("/v1/") else 303), place
        elif needs and needs not in ROLES[role]:
            assert call(method, path, given.id).status_code == 403, place
        elif method != "GET":
            may_post.append(re.sub(r"\{\w+\}", "[^/]+", path))
            if "{book_id}" in path:  # so that it reaches a book's lookup, and changes nothing
                assert call(method, path, other.id if limited else str(uuid.uuid4())).status_code == 404, place
        elif needs or path == "/":
            if limited and "{book_id}" in path:
                assert call(method, path, other.id).status_code == 404, place
            if path == "/books/{book_id}/events":  # a stream, which does not end
                continue
            answer = call(method, path, given.id)
            assert answer.status_code in (200, 303, 404, 409, 422), place
            assert not limited or other.id not in answer.text, place
            is_text = re.search("text|json|xml", answer.headers.get("content-type", ""))
            assert "SPEND" in ROLES[role] or not (is_text and AMOUNT.search(answer.text)), place
            if answer.status_code == 200 and "html" in answer.headers["content-type"]:
                offered |= set(lxml.html.fromstring(answer.text).xpath("//form[@method='post']/@action"))

    assert [it for it in offered if not re.fullmatch("|".join(may_post), it.partition("?")[0])] == []
    assert api.put(f"{given.path}/pages/1", json={"translation": ["Von Hand."]}).json()["by_hand"]
    assert (api.get(given.path).json()["quote"] is None) == ("SPEND" not in ROLES[role])
    assert [it["id"] for it in api.get("/v1/books").json()["items"]] == [other.id] * (not limited) + [given.id]
    saved_card = api.post("/v1/top-ups", json={"amount": "10.00", "method": "saved_card"})
    assert (saved_card.status_code == 403) == (role != "owner")
