"""What an operator sees with the default settings: logs and metrics. Traces are in test_outside_tools.py."""

import json
import re

import pytest

from octavo_runtime.tracing import new_trace, trace_id
from tests.support.payments import TopUp
from tests.support.prometheus import ALERTS, MONITORING, PANELS, scraping
from tests.support.stories import running
from tests.support.waiting import eventually

SERVICES = ("api", "pipeline", "billing", "notifier", "reconciler", "analytics")
METRIC = re.compile(r"\b(?:octavo|process)_\w+")
LABELS = re.compile(r"(\w+)=[~\"]|by \((.*?)\)|\{\{(\w+)\}\}|\$labels\.(\w+)")


def test_a_requests_trace_id_finds_its_book_and_job_in_the_log_of_each_service(stack, customer):
    book, trace = customer.book(pages=2), new_trace()
    customer.http.headers["traceparent"] = trace
    book.translate()
    (job,) = (event["data"]["job_id"] for event in book.events("job_opened"))

    def look():
        lines = [json.loads(line) for line in stack.logs().splitlines() if trace_id(trace) in line and line[-1] == "}"]
        found = {(it["service"], it["message"], it.get("book_id"), it.get("job_id")) for it in lines}
        assert found >= {
            ("api", "Answered", None, None),
            ("pipeline", "Handling ProcessBook", book.id, None),
            ("billing", "Handling JobOpened", book.id, job),
            ("pipeline", "Handling GrantHold", book.id, job),
            ("notifier", "Handling BookCompleted", book.id, None),
            ("analytics", "Handling JobClosed", book.id, job),
        }
        return lines

    lines = eventually(look, "the trace in the logs")
    assert {it["trace_id"] for it in lines} == {trace_id(trace)}
    assert not [it for it in lines if "PageTranslated" in it["message"]]


@pytest.mark.slow
def test_prometheus_finds_data_for_every_panel_and_every_metric_that_an_alert_names(
    stack, customer, runpod, stripe, new_subscriber, tmp_path
):
    pods = [(it, child, stack.url_of(child).removeprefix("http://")) for it in SERVICES for child in stack.replicas(it)]
    with scraping(pods, tmp_path) as query:
        stack.arm("api.relay.after_send", "fail")
        customer.http.post("/v1/webhook-endpoints", json={"url": new_subscriber().url}).raise_for_status()
        top_up = TopUp(customer)
        stripe.pay(top_up.reference)
        top_up.wait_for("confirmed")
        stack.admin.post("/v1/admin/reconcile").raise_for_status()

        book = running(customer, runpod, pages=4)
        with stack.connect() as connection:
            connection.execute("LOCK TABLE billing.inbox IN EXCLUSIVE MODE")  # so that a command goes unanswered
            customer.credit(1)
            eventually(lambda: query('octavo_outbox_age_seconds{job="octavo-api"} > 1'), "the outbox's age")
        eventually(lambda: query("octavo_pages_waiting >= 4"), "the waiting pages")
        runpod.release(book.mark)
        book.wait_for("complete")

        def jobs(metric):
            return {labels["job"].removeprefix("octavo-") for labels, _ in query(metric)}

        eventually(lambda: jobs("octavo_outbox_age_seconds") == set(SERVICES), "every service's outbox")
        eventually(lambda: jobs("octavo_consumer_lag") == set(SERVICES) - {"api", "reconciler"}, "every consumer's lag")

        targets = [target for panel in PANELS for target in panel["targets"]]
        for target in targets:
            expression = target["expr"].replace("$__rate_interval", "5m")
            eventually(lambda expression=expression: book.status and query(expression), f"data for {expression}")

        texts = [f"{it['expr']} {it.get('legendFormat', '')}" for it in targets]
        for text in texts + [f"{rule['expr']} {rule['annotations']['summary']}" for rule in ALERTS]:
            named = set(re.findall(r"\w+", " ".join(map(" ".join, LABELS.findall(text)))))
            exported = set()
            for metric in METRIC.findall(text) or ["up"]:
                exported.update(*(labels for labels, _ in eventually(lambda metric=metric: query(metric), metric)))
            assert named <= exported, text

        for metric in re.findall(r"`(octavo_\w+)`", (MONITORING / "../../docs/observability.md").read_text()):
            eventually(lambda metric=metric: query(f"{metric} or {metric}_count"), f"{metric}, which the docs name")
