"""Two replicas behind a gateway: under a prefix, with a trusted proxy, an allowed origin and low limits.

A workspace that has called them is over its limit on the shared replicas, whose buckets are the same but count otherwise.
"""

import http.client
import itertools
import json
import re
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.customer import prose
from tests.support.replica import api_replicas
from tests.support.visitor import Visitor
from tests.support.waiting import eventually

PREFIX, ORIGIN, BURST, MAILS, UNKNOWN = "/translate", "https://shop.example", 40, 2, 5


@pytest.fixture(scope="module")
def urls(shared_stack):
    settings = {
        "OCTAVO_PUBLIC_URL": "{url}" + PREFIX,
        "OCTAVO_TRUSTED_PROXIES": "127.0.0.1",
        "OCTAVO_CORS_ORIGINS": ORIGIN,
        "OCTAVO_REQUESTS_PER_SECOND": "0.001",
        "OCTAVO_REQUEST_BURST": str(BURST),
        "OCTAVO_RATE_SHARE_SECONDS": "0.1",
        "OCTAVO_UNKNOWN_KEYS_PER_SECOND": "0.001",
        "OCTAVO_UNKNOWN_KEY_BURST": str(UNKNOWN),
        "OCTAVO_UPLOAD_MEGABYTES": "1",
        "OCTAVO_SIGN_IN_MAILS_PER_CLIENT": str(MAILS),
        "OCTAVO_OUTCOME_SECONDS": "0",
    }
    with api_replicas(shared_stack, 2, **settings) as urls:
        yield urls


def test_routes_answer_whether_or_not_the_gateway_strips_the_prefix(urls, customer):
    for root in (urls[0], urls[0] + PREFIX):
        assert customer.http.get(f"{root}/v1/wallet").json()["balance"] == "100.000000"
        assert customer.http.get(f"{root}/openapi.json").json()["servers"] == [{"url": PREFIX}]


def test_every_address_that_is_handed_out_has_the_prefix(stack, urls, customer):
    with stack.connect() as holding:
        holding.execute("LOCK pipeline.books IN EXCLUSIVE MODE")  # so that the upload is answered with a 202
        form = {
            "files": {"file": ("book.txt", prose(2)[1][0])},
            "data": {"source_language": "en", "target_language": "de"},
        }
        accepted = customer.http.post(f"{urls[0]}/v1/books", **form)
    book = f"/books/{accepted.json()['id']}"
    ready = "SELECT FROM pipeline.books_view WHERE id = %s AND state = 'ready'"
    eventually(lambda: stack.sql(ready, accepted.json()["id"]), "the import")
    visitor = Visitor(urls[0] + PREFIX, customer.key)

    assert accepted.headers["Location"] == f"{PREFIX}/v1{book}"
    assert customer.http.post(f"{urls[0]}/v1/sign-in-links").json()["url"].startswith(f"{urls[0]}{PREFIX}/sign-in/")
    assert visitor.signing_in.headers["Location"] == f"{PREFIX}/"
    assert f"Path={PREFIX};" in visitor.signing_in.headers["Set-Cookie"]
    for path in ("/", book, f"{book}/pages", f"{book}/glossary", "/wallet", "/notifications", "/settings", "/docs"):
        addresses = visitor.page(path).xpath("//@href | //@src | //@action | //@formaction | //@data-events")
        assert [it for it in addresses if not it.startswith((f"{PREFIX}/", "#", "?", "mailto:"))] == []


def test_a_proxy_is_believed_only_if_it_is_trusted(stack, urls, customer):
    def cookie(url):
        return customer.http.get(f"{url}/sign-in", headers={"X-Forwarded-Proto": "https"}).headers["Set-Cookie"]

    assert "Secure" in cookie(urls[0])
    assert "Secure" not in cookie(stack.url)
    assert customer.http.get(f"{urls[0]}/metrics", headers={"X-Forwarded-For": "192.0.2.1"}).status_code == 404


def test_sign_in_mail_is_limited_for_each_client_behind_the_proxy(urls, mail):
    def ask(url, client):
        visitor = Visitor(url + PREFIX)
        return visitor.post("/sign-in/email", {"X-Forwarded-For": client}, email=mail.new_address())

    answers = [ask(urls[n % 2], f"2001:db8:0:1::{n + 1}") for n in range(MAILS + 1)]

    assert [answer.status_code for answer in answers] == [303] * MAILS + [429]
    assert int(answers[-1].headers["Retry-After"]) > 60
    assert ask(urls[0], "192.0.2.7").status_code == 303


def test_only_the_allowed_origin_may_call_the_api_and_none_the_console(stack, urls, customer):
    def allowed(url, origin=ORIGIN, method="GET", **headers):
        answer = customer.http.request(method, url, headers={"Origin": origin} | headers)
        assert "Access-Control-Allow-Credentials" not in answer.headers
        return answer.headers.get("Access-Control-Allow-Origin") == origin and answer

    asking = {"Access-Control-Request-Method": "PUT", "Access-Control-Request-Headers": "authorization,idempotency-key"}

    assert allowed(f"{urls[0]}{PREFIX}/v1/books", method="OPTIONS", **asking).status_code == 200
    refusal = allowed(f"{urls[0]}/v1/wallet", Authorization="Bearer unknown")
    assert refusal.status_code == 401
    assert "Retry-After" in refusal.headers["Access-Control-Expose-Headers"]
    assert not allowed(f"{urls[0]}/v1/wallet", "https://elsewhere.example")
    assert not allowed(f"{urls[0]}/sign-in")
    assert not allowed(f"{stack.url}/v1/wallet")


def test_a_request_id_leads_from_the_answer_to_the_log(stack, customer):
    mine = f"gateway-{uuid.uuid4()}"

    answer = customer.http.post("/v1/books/none/pause", headers={"X-Request-ID": mine})

    assert answer.headers["X-Request-ID"] == answer.json()["request_id"] == mine
    eventually(lambda: mine in stack.logs(), "the log line")
    for headers in ({}, {"X-Request-ID": '<b> "forged"'}):
        assert re.fullmatch("[0-9a-f]{24}", customer.http.get("/v1/wallet", headers=headers).headers["X-Request-ID"])


def test_a_workspaces_rate_limit_holds_across_replicas_and_spares_the_others(stack, urls):
    greedy, neighbour = stack.customer("0"), stack.customer("0")

    def ask(url, customer=greedy):
        return customer.http.get(f"{url}/v1/wallet")

    def shared(count):
        query = "SELECT FROM api.buckets WHERE name = %s AND empty_at > now() + %s * interval '1000s'"
        eventually(lambda: stack.sql(query, greedy.id, count - 0.5), "the replica to share its count")

    assert {ask(urls[0]).status_code for _ in range(BURST - 1)} == {200}
    shared(BURST - 1)
    assert ask(urls[1]).status_code == 200
    shared(BURST)
    # Alone, the second replica would allow a whole burst of its own.
    refusal = next(answer for answer in map(ask, [urls[1]] * (BURST - 5)) if answer.status_code != 200)

    assert (refusal.status_code, refusal.json()["code"]) == (429, "rate_limited")
    assert int(refusal.headers["Retry-After"]) > 0
    assert ask(urls[1], neighbour).status_code == 200


def test_unknown_keys_are_limited_by_address_and_good_ones_from_there_still_work(urls, customer):
    office = {"X-Forwarded-For": "192.0.2.9"}

    def ask(key, client=office):
        return customer.http.get(f"{urls[0]}/v1/wallet", headers={"Authorization": f"Bearer {key}"} | client)

    answers = [ask(f"guess-{number}") for number in range(UNKNOWN + 1)]

    assert [answer.status_code for answer in answers] == [401] * UNKNOWN + [429]
    assert int(answers[-1].headers["Retry-After"]) > 0
    assert ask("guess", {"X-Forwarded-For": "192.0.2.10"}).status_code == 401
    assert ask(customer.key).status_code == 200
    assert Visitor(urls[0] + PREFIX, customer.key, **office).signed_in


def test_honest_use_is_never_refused(customer):
    with ThreadPoolExecutor(50) as callers:
        answers = list(callers.map(lambda _: customer.http.get("/v1/wallet").status_code, range(300)))

    assert set(answers) == {200}


def begin_upload(url, customer, route="POST /v1/books", **headers):
    connection = http.client.HTTPConnection(url.removeprefix("http://"), timeout=60)
    connection.putrequest(*route.split())
    usual = {"Authorization": f"Bearer {customer.key}", "Content-Type": "multipart/form-data; boundary=edge"}
    for name, value in (usual | headers).items():
        connection.putheader(name, value)
    connection.endheaders()
    return connection


def test_an_upload_that_declares_too_much_is_refused_before_it_is_sent(urls, customer):
    answer = begin_upload(urls[0], customer, **{"Content-Length": str(1 << 30)}).getresponse()

    assert answer.status == 413
    assert "limit of 1 MB" in json.load(answer)["detail"]


@pytest.mark.parametrize("route", ["PUT /v1/webhook-endpoints/books", "PUT /v1/books/1/pages/xliff"])
def test_only_the_routes_that_take_a_file_take_that_much(stack, customer, route):
    headers = {"Content-Type": "application/json", "Content-Length": str(5 << 20)}

    answer = begin_upload(stack.url, customer, route, **headers).getresponse()

    assert answer.status == 413
    assert "limit of 4 MB" in json.load(answer)["detail"]


def test_an_upload_of_no_declared_length_is_cut_off_at_the_limit(urls, customer):
    connection = begin_upload(urls[0], customer, **{"Transfer-Encoding": "chunked"})
    opening = b'--edge\r\nContent-Disposition: form-data; name="file"; filename="book.txt"\r\n\r\n'
    for chunk in itertools.chain([opening], [b"words " * 10_000] * 19):
        connection.send(b"%x\r\n%b\r\n" % (len(chunk), chunk))

    assert connection.getresponse().status == 413  # though the body has not ended
    assert customer.items(f"{urls[0]}/v1/books") == []


def test_a_strangers_upload_is_refused_before_it_is_sent(urls, customer):
    connection = begin_upload(urls[0], customer, **{"Authorization": "Bearer unknown", "Content-Length": "500000"})

    assert connection.getresponse().status == 401
