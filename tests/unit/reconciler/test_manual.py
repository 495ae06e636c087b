import re
from pathlib import Path

from octavo_reconciler.checks import CHECKS
from octavo_reconciler.domain import wording


def test_the_manual_has_every_check_with_its_cadence_and_whether_it_guards_a_promise():
    manual = (Path(__file__).parents[3] / "docs/operations.md").read_text()
    words = {60: "minute", 300: "5 minutes", 3600: "hour", 86_400: "day"}

    assert set(re.findall(r"^\| `(\w+)`( †)? \| (minute|5 minutes|hour|day) \|", manual, re.MULTILINE)) == {
        (it.name, " †" if it.promise else "", words[it.cadence])
        for it in CHECKS.values()
        if it.name != "dead_letter_depth"
    }


def test_every_reason_for_a_review_in_the_manual_has_its_own_words_and_remedy():
    queue = (Path(__file__).parents[3] / "docs/payments.md").read_text().partition("| Reason | What to do |")[2]
    reasons = re.findall(r"`(\w+)`", "".join(row.split("|")[1] for row in queue.partition("\n\n")[0].splitlines()[1:]))

    assert len(reasons) > 10
    for reason in reasons:
        cause, remedy = wording.review(reason, "stripe")
        assert remedy and "_" not in cause, reason
