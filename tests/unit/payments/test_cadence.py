"""How often providers are asked."""

from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

from octavo_payments import pace
from octavo_payments.settings import PaymentSettings
from octavo_reconciler.polling import next_poll

START, SETTINGS = datetime(2030, 1, 1, tzinfo=UTC), PaymentSettings()


def waits(state, provider="stripe", *, failing=False, most=60):
    top_up = SimpleNamespace(state=state, provider=provider, reference="cs", changed_at=START, poll_asked_at=START)
    found = []
    for attempt in range(1, most + 1):
        wait = next_poll(top_up, attempt, attempt * failing, START + timedelta(seconds=sum(found)), SETTINGS)
        if wait is None:
            break
        found.append(wait)
    return found


def test_an_open_top_up_is_asked_about_within_a_minute_however_old():
    assert waits("pending", most=6) == waits("pending", failing=True, most=6) == [5, 10, 20, 40, 45, 45]


def test_a_review_is_asked_about_for_ever_but_ever_more_rarely():
    assert waits("needs_review")[7:] == [640] + [900] * 52


def test_a_card_payment_is_watched_for_half_a_year_at_little_cost():
    for found in (waits("confirmed"), waits("confirmed", failing=True)):
        assert len(found) < 25 and sum(found) > 180 * 86400
    assert waits("confirmed", "coinpayments") == []


def test_requests_are_spaced_evenly_and_a_pause_holds_back_the_next(monkeypatch):
    slept = []
    monkeypatch.setattr(pace, "time", SimpleNamespace(monotonic=lambda: 100.0, sleep=slept.append))
    four_a_second = pace.Pace(4)
    for _ in range(3):
        four_a_second.wait()
    four_a_second.pause(2)
    four_a_second.wait()
    assert slept == [0, 0.25, 0.5, 2]
