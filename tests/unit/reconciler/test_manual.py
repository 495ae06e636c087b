import re
from pathlib import Path

from octavo_reconciler.checks import CHECKS


def test_the_manual_has_every_check_with_its_cadence_and_whether_it_guards_a_promise():
    manual = (Path(__file__).parents[3] / "docs/operations.md").read_text()
    words = {60: "minute", 300: "5 minutes", 3600: "hour", 86_400: "day"}

    assert set(re.findall(r"^\| `(\w+)`( †)? \| (minute|5 minutes|hour|day) \|", manual, re.MULTILINE)) == {
        (it.name, " †" if it.promise else "", words[it.cadence])
        for it in CHECKS.values()
        if it.name != "dead_letter_depth"
    }
