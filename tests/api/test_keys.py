"""API keys can be listed, rotated and revoked."""

from tests.support.visitor import Visitor


def works(customer, key):
    """On each replica."""
    urls = [customer.stack.url_of(replica) for replica in customer.stack.replicas("api")]
    answers = [
        customer.http.get(f"{url}/v1/wallet", headers={"Authorization": f"Bearer {key['api_key']}"}) for url in urls
    ]
    return {frozenset({200}): True, frozenset({401}): False}[frozenset(answer.status_code for answer in answers)]


def new_key(customer):
    return customer.http.post("/v1/keys", json={"name": "Build server"}).raise_for_status().json()


def test_a_key_is_shown_once_and_stored_nowhere(stack, customer):
    key = new_key(customer)

    listed = customer.get("/v1/keys")

    assert works(customer, key)
    assert [it["name"] for it in listed.json()["items"]] == ["First key", "Build server"]
    assert key["api_key"].startswith(listed.json()["items"][1]["hint"])
    assert key["api_key"] not in listed.text + str(stack.sql("SELECT * FROM api.api_keys WHERE id = %s", key["id"]))


def test_a_revoked_key_is_refused_at_once_on_every_replica_and_ends_its_sessions(stack, customer):
    key = new_key(customer)
    visitor = Visitor(stack.url, key["api_key"])
    assert works(customer, key) and visitor.signed_in

    customer.http.delete(f"/v1/keys/{key['id']}").raise_for_status()

    assert not works(customer, key)
    assert not visitor.signed_in
    assert [it["name"] for it in customer.items("/v1/keys")] == ["First key"]


def test_rotating_a_key_replaces_it(customer):
    old = new_key(customer)

    new = customer.http.post(f"/v1/keys/{old['id']}/rotate").raise_for_status().json()

    assert new["name"] == old["name"]
    assert works(customer, new)
    assert not works(customer, old)


def test_a_rotated_key_works_until_its_grace_ends(stack, customer):
    old = new_key(customer)
    path = f"/v1/keys/{old['id']}/rotate"

    new = customer.http.post(path, json={"grace_seconds": 3600}).raise_for_status().json()

    assert works(customer, old) and works(customer, new)
    assert customer.http.post(path, json={"grace_seconds": 7200}).json()["code"] == "already_rotated"
    stack.sql("UPDATE api.api_keys SET expires_at = expires_at - interval '1 hour' WHERE id = %s", old["id"])
    assert not works(customer, old)


def test_rotating_with_grace_is_no_way_round_the_limit_of_keys(stack, customer):
    path = f"/v1/keys/{new_key(customer)['id']}/rotate"
    stack.sql(
        """INSERT INTO api.api_keys (workspace_id, digest, hint, name, expires_at)
           SELECT %s, uuid_send(gen_random_uuid()), 'oct_', 'Old', now() + interval '1h' FROM generate_series(1, 100)""",
        customer.id,
    )

    assert customer.http.post(path, json={"grace_seconds": 60}).json()["code"] == "too_many_keys"
    assert customer.http.post(path).status_code == 201


def test_keys_belong_to_their_workspace_and_only_the_operator_can_replace_a_lost_one(stack, customer):
    key, stranger = new_key(customer), stack.customer("0")
    for_them = f"/v1/admin/workspaces/{customer.id}/keys"

    assert stranger.http.delete(f"/v1/keys/{key['id']}").status_code == 404
    assert stranger.http.post(f"/v1/keys/{key['id']}/rotate").status_code == 404
    assert stranger.http.post(for_them, json={"name": "Mine"}).status_code == 403
    assert works(customer, key)
    assert works(customer, stack.admin.post(for_them, json={"name": "Spare"}).json())
