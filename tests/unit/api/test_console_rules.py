import lxml.html
import pytest

from octavo_api.console import wording
from octavo_api.operator.domain.chart import ceiling
from octavo_api.pages.domain.page_map import cells
from octavo_api.web.domain.buckets import Allowance


@pytest.mark.parametrize(
    ("micros", "shown"), [(0, "$0.00"), (18_000, "$0.018"), (1, "$0.000001"), (-1_234_500_000, "−$1,234.50")]
)
def test_money_is_shown_exactly(micros, shown):
    assert wording.money(micros).striptags() == shown


def test_only_a_segments_own_tags_become_markup():
    shown = lxml.html.fragment_fromstring(wording.segment("&lt;b&gt;a&amp;amp; <m1>b<m2/></m1>"), "p")

    assert shown.text_content() == "<b>a&amp; b"
    assert [(it.tag, it.get("data-mark")) for it in shown.iterdescendants()] == [("span", "1"), ("span", "2")]


def test_a_long_books_map_is_bounded_and_hides_no_failed_page():
    found = cells([(1, 3332, "translated"), (3333, 3333, "failed"), (3334, 5000, "pending")], 420)

    assert len(found) <= 420
    assert [page for it in found for page in range(it.first_page, it.last_page + 1)] == list(range(1, 5001))
    assert [it.page for it in found if it.look == "failed"] == [3333]


@pytest.mark.parametrize(("highest", "top"), [(0, 1), (1, 1), (3, 5), (10, 10), (11, 20), (501, 1000)])
def test_a_chart_ends_on_a_round_number(highest, top):
    assert ceiling(highest) == top


def test_a_bucket_takes_its_burst_and_then_one_at_its_rate():
    allowance = Allowance(per_second=10, burst=3)

    assert [allowance.wait_seconds(taken * allowance.cost_seconds) for taken in range(5)] == [0, 0, 0, 0.1, 0.2]
