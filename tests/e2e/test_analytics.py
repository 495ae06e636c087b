from datetime import UTC, datetime
from decimal import Decimal

from confluent_kafka import Producer

from octavo_messaging import codec
from octavo_messaging.envelope import Message
from tests.support import metrics
from tests.support.waiting import eventually


def figures(stack, **query):
    return stack.admin.get("/v1/admin/analytics", params=query).raise_for_status().json()


def total(customer, **wanted):
    def look():
        found = figures(customer.stack, workspace_id=customer.id)["total"]
        assert wanted.items() <= found.items(), found
        return found

    return eventually(look, f"the figures {wanted}")


def matches_the_ledger(customer):
    query = """SELECT count(*) AS pages, sum(amount_micros) AS micros FROM billing.entries_view
               WHERE workspace_id = %s AND kind = 'charge' AND account = 'revenue'"""
    (ledger,), found = customer.stack.sql(query, customer.id), total(customer)
    return (found["pages"], Decimal(found["revenue"]) * 10**6) == ledger


def taken_from_kafka(stack):
    return sum(metrics.samples(stack.url_of("analytics"), "octavo_messages_handled_total"))


def test_figures_are_kept_by_day_workspace_and_pair_and_match_the_ledger(stack, runpod, customer):
    runpod.latency = 0.05
    german, french = customer.book(pages=3), customer.upload(b"The keeper walked home.", target_language="fr")
    runpod.script(german.on_page(3), then="FAILED")
    german.do("process")
    charged = {"fr": french.translate()["charged"], "de": german.wait_for("failed")["charged"]}

    found = total(
        customer, pages=3, failed_attempts=3, failed_pages=1, failed_books=1, completed_books=1, granted="100.000000"
    )

    eventually(lambda: matches_the_ledger(customer))
    assert found["characters"] == sum(map(len, german.paragraphs[:2])) + len("The keeper walked home.")
    assert found["seconds_to_finish"] >= 0.05 and found["gpu_seconds"] >= 0.15
    assert abs(float(found["gpu_cost"]) - found["gpu_seconds"] * 0.69 / 3600) < 2e-6
    assert Decimal(found["margin"]) == Decimal(found["revenue"]) - Decimal(found["gpu_cost"])
    pairs = figures(stack, workspace_id=customer.id, by="pair")["items"]
    assert {it["target_language"]: it["revenue"] for it in pairs if it["source_language"] == "en"} == charged
    assert {(it["day"], it["workspace_id"]) for it in pairs} == {(None, None)}

    whole = figures(stack, workspace_id=customer.id)["items"]
    first = figures(stack, workspace_id=customer.id, limit=2)
    assert first["items"] + figures(stack, workspace_id=customer.id, cursor=first["next_cursor"])["items"] == whole
    assert whole[-1]["day"] <= datetime.now(UTC).date().isoformat() and whole[-1]["workspace_id"] == customer.id
    assert figures(stack, until="2020-01-01")["total"]["pages"] == 0


def test_only_the_operator_sees_them_and_a_backward_period_is_refused(stack, customer):
    assert customer.http.get("/v1/admin/analytics").status_code in (401, 403)
    refusal = stack.admin.get("/v1/admin/analytics", params={"since": "2026-03-02", "until": "2026-03-01"})
    assert refusal.status_code == 422 and "Swap" in refusal.json()["detail"]


def test_repeats_change_nothing(stack, customer):
    book = customer.book(pages=3)
    book.translate()
    before = total(customer, pages=3, completed_books=1, granted="100.000000")
    producer = Producer({"bootstrap.servers": stack.kafka, "partitioner": "murmur2_random"})
    rows = stack.sql("SELECT * FROM pipeline.events_view WHERE key = %s ORDER BY sequence DESC", book.id)
    taken = taken_from_kafka(stack)

    for row in rows * 20:
        event = Message(codec.from_json(row.type, row.data), row.key, row.workspace_id, row.time, row.id, row.sequence)
        producer.produce("octavo.book.events", codec.encode(event), row.key)
    assert producer.flush(60) == 0

    eventually(lambda: taken_from_kafka(stack) >= taken + 20 * len(rows), "the repeats to be taken")
    assert total(customer) == before


def test_a_batch_that_fails_is_counted_all_the_same(stack, customer):
    """Faust itself would commit its offsets, and never deliver it again."""
    book = customer.book(pages=2)
    stack.arm("analytics.book.events.before_commit", "fail")
    book.translate()
    stack.reached("analytics.book.events.before_commit")

    total(customer, pages=2, completed_books=1)
    eventually(lambda: matches_the_ledger(customer))


def test_books_go_on_without_it_and_it_catches_up_through_a_crash_and_a_replay_from_zero(stack, customer):
    deleted = customer.book(pages=2)
    deleted.translate()
    before = total(customer, pages=2, completed_books=1, granted="100.000000")
    customer.http.delete(deleted.path).raise_for_status()  # what it earned must still count in a replay
    stack.arm("analytics.book.events.after_commit")  # the figures are stored, and Kafka's offset is not
    other = stack.customer()

    with stack.not_restarted("analytics"):
        other.book(pages=4).translate()
        stack.reached("analytics.book.events.after_commit")
        other.book(pages=1).translate()
    after = total(other, pages=5, completed_books=2, granted="100.000000")

    with stack.down("analytics"):
        stack.sql("TRUNCATE analytics.cursors, analytics.books, analytics.figures")
        assert total(customer)["pages"] == 0
    total(customer, **before)
    total(other, **after)
    eventually(lambda: matches_the_ledger(customer) and matches_the_ledger(other))


def test_a_new_gpu_price_leaves_earlier_days_as_they_were(stack, customer):
    hour = """INSERT INTO analytics.figures VALUES (%s, %s, 'en', 'de', 0, 0, 0, 3600000, 0, 0, 0, 0, 0, 0, 0, 0, 0)"""
    for day in ("2999-01-01", "2999-01-02"):
        stack.sql(hour, day, customer.id)
    eventually(lambda: stack.sql("SELECT * FROM analytics.gpu_prices"))
    stack.sql("INSERT INTO analytics.gpu_prices VALUES ('2999-01-02', 2000000)")
    try:
        days = figures(stack, workspace_id=customer.id, until="2999-01-02")["items"]
        assert [day["margin"] for day in days] == ["-0.690000", "-2.000000"]
    finally:
        stack.sql("DELETE FROM analytics.gpu_prices WHERE since = '2999-01-02'")
