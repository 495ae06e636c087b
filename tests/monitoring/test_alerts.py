import yaml

from tests.support.prometheus import ALERTS, MONITORING, promtool

SERVICES = ("api", "pipeline", "billing", "notifier", "reconciler", "analytics")
RULES = {rule["alert"]: rule for rule in ALERTS}


def alive(*services):
    return {f'octavo_outbox_age_seconds{{job="octavo-{service}",instance="1"}}': "0x45" for service in services}


def saying(summary, **labels):
    return summary, labels


HEALTHY = alive(*SERVICES) | {
    'process_start_time_seconds{job="octavo-api",instance="1"}': "0x45",
    'octavo_http_answers_total{status="200"}': "0+100x45",
    'octavo_consumer_lag{job="octavo-billing",topic="book.events",instance="1"}': "50x45",
    "octavo_pages_waiting": "900x45",
    'octavo_runpod_outcomes_total{outcome="completed"}': "0+60x45",
    'octavo_payment_requests_total{provider="stripe",outcome="ok"}': "0+5x45",
    'octavo_findings_unacknowledged{check="ledger_unbalanced",instance="1"}': "0x45",
    "octavo_check_last_run_timestamp_seconds": "0+60x45",
    "octavo_dead_letters": "0x45",
}
BILLING, ANALYTICS = alive("billing", "analytics")

# What differs from a healthy system, as a sample a minute for 45 minutes, and the alerts that it must end in.
STORIES = {
    "nothing is wrong": ({}, {}),
    "nobody is translating": (
        {"octavo_pages_waiting": "0x45", 'octavo_runpod_outcomes_total{outcome="completed"}': "7x45"},
        {},
    ),
    "a minute's outage and a restart": (
        {
            BILLING: "0x19 stale 60 0x23",
            'process_start_time_seconds{job="octavo-api",instance="1"}': "0x19 1200x25",
            'octavo_loop_failures_total{job="octavo-api",loop="relay"}': "0x19 30x25",
            'octavo_http_answers_total{status="503"}': "0x19 100x25",
            'octavo_payment_requests_total{provider="stripe",outcome="none"}': "0x19 500x25",
            'octavo_findings_unacknowledged{check="ledger_unbalanced",instance="1"}': "0x19 1 1 0x23",
        },
        {},
    ),
    "a cold start of a quarter of an hour": (
        {
            "octavo_pages_waiting": "0x9 900x35",
            'octavo_runpod_outcomes_total{outcome="completed"}': "_x25 1+60x20",
        },
        {},
    ),
    "one bad page on a quiet day": (
        {
            "octavo_pages_waiting": "0x45",
            'octavo_runpod_outcomes_total{outcome="completed"}': "7x45",
            'octavo_runpod_outcomes_total{outcome="failed"}': "0x19 3x25",
        },
        {},
    ),
    "one of two replicas is gone": ({BILLING: "0x9 stale", BILLING.replace('"1"', '"2"'): "0x45"}, {}),
    "billing is gone": (
        {BILLING: "0x9 stale"},
        {"OctavoServiceDown": saying("No replica of octavo-billing answers.", job="octavo-billing")},
    ),
    "analytics is gone": (
        {ANALYTICS: "0x9 stale"},
        {"OctavoAnalyticsDown": saying("The daily figures stand still.", job="octavo-analytics")},
    ),
    "a replica keeps dying": (
        {'process_start_time_seconds{job="octavo-api",instance="1"}': "0x29 1x4 2x4 3x5"},
        {"OctavoReplicaRestarting": saying("1 has restarted 3 times in half an hour.", job="octavo-api", instance="1")},
    ),
    "PostgreSQL is down": (
        {
            'octavo_loop_failures_total{job="octavo-api",loop="relay"}': "0x29 30+30x15",
            'octavo_loop_failures_total{job="octavo-api",loop="resend"}': "0x29 30+30x15",
            'octavo_http_answers_total{status="503"}': "0x29 100+100x15",
        },
        {
            "OctavoLoopFailing": saying("octavo-api keeps failing and trying again.", job="octavo-api"),
            "OctavoApiFailing": saying("The API fails 50% of its requests."),
        },
    ),
    "Kafka is down": (
        {BILLING: "0x35 60+60x9"},
        {
            "OctavoOutboxStuck": saying(
                "A message of octavo-billing has waited 10m 0s to be sent or answered.", job="octavo-billing"
            )
        },
    ),
    "two replicas are behind": (
        {f'octavo_consumer_lag{{job="octavo-billing",topic="book.events",instance="{n}"}}': "6000x45" for n in "12"},
        {
            "OctavoConsumerBehind": saying(
                "octavo-billing has 12k messages of book.events to read.", job="octavo-billing", topic="book.events"
            )
        },
    ),
    "a message is dead-lettered": (
        {"octavo_dead_letters": "0x39 2x5"},
        {"OctavoDeadLetters": saying("Messages that could not be handled: 2.")},
    ),
    "the endpoint stops": (
        {'octavo_runpod_outcomes_total{outcome="completed"}': "0+60x9 540x35"},
        {"OctavoPagesNotMoving": saying("Pages wait (900), and none has been translated for 20 minutes.")},
    ),
    "the endpoint never worked": (
        {'octavo_runpod_outcomes_total{outcome="completed"}': "_x45"},
        {"OctavoPagesNotMoving": saying("Pages wait (900), and none has been translated for 20 minutes.")},
    ),
    "a quarter of the jobs fail": (
        {'octavo_runpod_outcomes_total{outcome="failed"}': "0+20x45"},
        {"OctavoEndpointFailing": saying("25% of the endpoint's jobs fail.")},
    ),
    "Stripe's key is revoked": (
        {
            'octavo_payment_requests_total{provider="stripe",outcome="ok"}': "0+5x19 95x25",
            'octavo_payment_requests_total{provider="stripe",outcome="401"}': "_x20 5+5x25",
        },
        {"OctavoPaymentProviderFailing": saying("Most requests to stripe fail.", provider="stripe")},
    ),
    "two reconcilers report one finding": (
        {f'octavo_findings_unacknowledged{{check="ledger_unbalanced",instance="{n}"}}': "0x29 1x15" for n in "12"},
        {"OctavoFindings": saying("The check ledger_unbalanced has findings: 1.", check="ledger_unbalanced")},
    ),
    "the checks stop": (
        {"octavo_check_last_run_timestamp_seconds": "0+60x30 1800x14"},
        {"OctavoChecksStalled": saying("The reconciler has run no check for 15m 0s.")},
    ),
}


def test_promtool_accepts_the_rules():
    promtool("check", "rules", "--lint-fatal", MONITORING / "alerts.yml")


def test_every_alert_has_a_story():
    assert {name for _, alerts in STORIES.values() for name in alerts} == set(RULES)


def case(story, changes, alerts):
    def expected(name, summary, labels):
        annotations = RULES[name]["annotations"] | {"summary": summary}
        return [{"exp_labels": RULES[name]["labels"] | labels, "exp_annotations": annotations}]

    ever_fired = 'group by (alertname) (count_over_time(ALERTS{alertstate="firing"}[1h]))'
    samples = [{"labels": f'{{alertname="{name}"}}', "value": 1} for name in alerts]
    return {
        "name": story,
        "interval": "1m",
        "input_series": [{"series": series, "values": values} for series, values in (HEALTHY | changes).items()],
        "promql_expr_test": [{"expr": f"{ever_fired} # {story}", "eval_time": "45m", "exp_samples": samples}],
        "alert_rule_test": [
            {"alertname": name, "eval_time": "45m", "exp_alerts": expected(name, *said)}
            for name, said in alerts.items()
        ],
    }


def test_each_story_raises_its_alerts_and_never_another(tmp_path):
    cases = [case(story, *told) for story, told in STORIES.items()]
    (tmp_path / "test.yml").write_text(yaml.safe_dump({"rule_files": [str(MONITORING / "alerts.yml")], "tests": cases}))
    promtool("test", "rules", tmp_path / "test.yml")
