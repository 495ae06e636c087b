"""JWTs from the configured OpenID Connect issuer."""

import time
import uuid
from contextlib import closing

import httpx
import jwt
import pytest

from tests.standins.issuer import AUDIENCE, Issuer
from tests.support.customer import NO_CERTIFICATES
from tests.support.replica import api_replicas
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def issuer():
    with closing(Issuer()) as issuer:
        yield issuer


@pytest.fixture(scope="module")
def call(shared_stack, issuer):
    settings = {
        "OCTAVO_OIDC_ISSUER": issuer.url,
        "OCTAVO_OIDC_AUDIENCE": AUDIENCE,
        "OCTAVO_OIDC_WORKSPACE_CLAIM": "tenant",
        "OCTAVO_OIDC_REFETCH_SECONDS": "0",
    }
    with api_replicas(shared_stack, **settings) as [url], httpx.Client(timeout=60, verify=NO_CERTIFICATES) as http:

        def call(token, method="GET", path="/v1/wallet", **options):
            return http.request(method, url + path, headers={"Authorization": f"Bearer {token}"}, **options)

        yield call


@pytest.fixture(scope="module")
def owner(shared_stack):
    return shared_stack.customer("12")


def test_a_token_opens_the_workspace_that_its_claim_names_and_keys_still_work(call, issuer, owner):
    assert call(issuer.token(tenant=owner.id)).json()["balance"] == "12.000000"
    assert call(owner.key).json()["balance"] == "12.000000"


@pytest.mark.parametrize(
    ("claims", "cause"),
    [
        ({"exp": time.time() - 120}, "has expired"),
        ({"exp": None}, "lacks"),
        ({"nbf": time.time() + 86400}, "not valid yet"),
        ({"aud": "another-product"}, "another audience"),
        ({"iss": "another-issuer"}, "another issuer"),
    ],
    ids=["expired", "endless", "early", "audience", "issuer"],
)
def test_a_token_that_is_not_for_here_and_now_is_refused_with_the_cause(call, issuer, owner, claims, cause):
    answer = call(issuer.token(tenant=owner.id, **claims))

    assert answer.status_code == 401
    assert cause in answer.json()["detail"]


def test_only_the_issuers_own_keys_count(call, issuer, owner):
    claims = issuer.claims(tenant=owner.id)
    with closing(Issuer()) as other:
        tokens = [
            other.token({"jku": f"{other.url}/keys"}, **claims),
            jwt.encode(claims, None, "none", {"kid": issuer.key_id}),
            jwt.encode(claims, "a secret that anybody could make up", "HS256", {"kid": issuer.key_id}),
            "not.a.token",
        ]

        assert [call(token).status_code for token in tokens] == [401] * 4
        assert other.requests == []


@pytest.mark.parametrize("tenant", [None, 7, "harbour", str(uuid.UUID(int=1))])
def test_a_token_for_no_workspace_is_told_which_claim_is_wrong(call, issuer, tenant):
    answer = call(issuer.token(tenant=tenant))

    assert answer.status_code == 403
    assert "`tenant`" in answer.json()["detail"]


def test_a_token_gets_nothing_that_would_outlive_it_or_is_the_operators(call, issuer, owner):
    token = issuer.token(tenant=owner.id)

    assert call(token, "POST", "/v1/keys", json={"name": "For ever"}).status_code == 403
    assert call(token, "POST", "/v1/sign-in-links").status_code == 403
    assert call(token, "GET", "/v1/admin/workspaces").status_code == 401


def test_a_token_can_carry_a_role_and_books(call, issuer, owner):
    given, other = owner.book(1), owner.book(1)
    token = issuer.token(tenant=owner.id, octavo_role="proofreader", octavo_books=[given.id])

    assert [it["id"] for it in call(token, path="/v1/books").json()["items"]] == [given.id]
    assert [call(token, path=path).status_code for path in (given.path, other.path, "/v1/wallet")] == [200, 404, 403]
    for claims in ({"octavo_role": "operator"}, {"octavo_role": ["owner"]}, {"octavo_books": given.id}):
        assert call(issuer.token(tenant=owner.id, **claims)).json()["code"] == "unknown_role"


def test_an_issuer_that_is_down_delays_only_tokens_of_a_key_that_is_new(call, issuer, owner):
    old = issuer.token(tenant=owner.id)
    assert call(old).status_code == 200
    issuer.add_key()
    new, issuer.down = issuer.token(tenant=owner.id), True

    try:
        assert call(new).json()["code"] == "issuer_unavailable"
        assert call(old).status_code == 200
    finally:
        issuer.down = False
    eventually(lambda: call(new).status_code == 200, "the new key to be fetched")
