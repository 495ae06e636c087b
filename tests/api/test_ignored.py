"""Nothing that a request sends is ignored in silence."""

from octavo.client import Client
from octavo_api.web.ignored import HEADER


def test_a_route_that_gives_access_or_moves_money_refuses_what_it_would_ignore(customer):
    book = customer.book(1)
    for path, sent in (
        ("/v1/sign-in-links", {"json": {"role": "proofreader"}}),
        ("/v1/sign-in-links", {"data": {"role": "proofreader"}}),
        ("/v1/sign-in-links?role=proofreader", {}),
        ("/v1/keys?role=proofreader", {"json": {"name": "Reader"}}),
        (f"{book.path}/process?role=x&batch_size=1", {}),
        (f"/v1/top-ups/{book.id}/refunds?role=x&amount=1", {}),
    ):
        answer = customer.http.post(path, **sent)
        assert (answer.status_code, answer.json()["code"]) == (422, "unknown_field"), path
        assert "role" in answer.json()["detail"]

    assert (len(customer.items("/v1/keys")), book.state) == (1, "ready")
    assert [customer.http.post("/v1/sign-in-links", **it).status_code for it in ({}, {"json": {}})] == [201, 201]


def test_any_other_route_goes_on_and_names_what_it_ignored(stack, customer, caplog):
    upload = customer.post_file(b"The keeper walked over the old stone bridge.", glosary="x")
    path = f"/v1/books/{upload.json()['id']}"

    assert (upload.is_success, upload.headers[HEADER]) == (True, "glosary")
    assert (
        customer.http.get("/v1/books?state=ready&limit=1&limit=2&a%0D%0Ab=").headers[HEADER] == "state, limit, a%0D%0Ab"
    )
    assert customer.http.post(f"{path}/pause", json={"minutes": 5}).headers[HEADER] == "minutes"
    assert HEADER not in customer.http.get("/v1/books?limit=1").headers
    assert HEADER not in stack.admin.get("/v1/admin/analytics?by=day&by=pair").headers
    with Client(stack.url, customer.key) as client:
        client.request("GET", "/v1/wallet", params={"currency": "eur"})
    assert "ignored currency" in caplog.text
