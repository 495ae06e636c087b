"""Given a book, when a command comes, then these events."""

import copy
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest

from octavo_messaging.envelope import Message, Refusal
from octavo_messaging.messages import book_commands as c
from octavo_pipeline.domain.book import Book, Page, PageState, Rules
from octavo_pipeline.domain.decide import decide, pages_needed
from octavo_pipeline.domain.editions import EarlierPage, carry_over
from octavo_translation.catalogue import Offer

START = datetime(2030, 1, 1, tzinfo=UTC)


class Story:
    def __init__(self, pages=2, **rules):
        self.book, self.rules, self.now = Book("book", "workspace", START), Rules(**rules), START
        self.when(c.ImportBook("de"))
        self.book.pages = {number: Page(number, 100, 100) for number in range(1, pages + 1)}
        self.when(c.FinishImport("en"))

    def when(self, command, asked=None):
        """The kinds of the events, or the code of the refusal."""
        self.now += timedelta(seconds=1)
        decision = decide(self.book, Message(command, "book", "workspace", asked or self.now), self.now, self.rules)
        if isinstance(decision, Refusal):
            return decision.code
        self.book, self.events = decision.book, decision.events
        return [type(event).__name__ for event in decision.events]

    def fund(self, pages=None):
        pages = pages or self.book.job.pages
        return self.when(c.GrantHold(self.book.job.id, pages, 1000 * pages))

    def started(self, **batch):
        self.when(c.ProcessBook(**{"auto_advance": True} | batch))
        self.fund()
        return self

    def result(self, page, error=None):
        return c.ReportPages([c.PageReport(page, self.book.pages[page].turn, 0, error)])

    def report(self, page, error=None):
        return self.when(self.result(page, error))


def test_deciding_leaves_the_given_book_as_it_was():
    story = Story().started()
    given = story.book
    before = copy.deepcopy(given)

    story.report(1)

    assert given == before != story.book


def test_a_fractional_price_is_rounded_up_per_page_and_frozen_at_upload():
    story = Story(pages=3, character_price_micros=Decimal("0.015"))
    story.rules = Rules(character_price_micros=Decimal(99))

    story.when(c.ProcessBook(True))

    assert (story.book.quote_micros, story.events[-1].prices_micros) == (6, [2, 2, 2])


def test_a_partial_hold_shrinks_the_job_and_the_next_asks_for_the_rest():
    story = Story(pages=3)
    story.when(c.ProcessBook(True))
    story.fund(pages=1)

    assert story.report(1) == ["PageTranslated", "JobClosed", "JobOpened"]
    assert story.events[-1].pages == [2, 3]


def test_a_deferral_that_arrives_after_its_grant_pauses_nothing():
    story = Story().started()

    assert story.when(c.DeferHold(story.book.job.id)) == []


def test_a_report_counts_once_and_only_for_the_turn_it_names():
    story = Story().started()
    failure, stale_success = story.result(1, "worker_failed"), story.result(1)

    assert story.when(failure) == ["AttemptFailed"]
    assert story.when(failure) == story.when(stale_success) == []


def test_each_retry_waits_twice_as_long_unless_the_user_hurries_it():
    story = Story(retry_seconds=60).started()
    waits = []
    for _ in range(2):
        story.report(1, "worker_failed")
        waits.append((story.book.pages[1].not_before - story.now).total_seconds())

    assert waits == [60, 120]
    assert story.when(c.RetryBook(False)) == ["PagesRetried"]
    assert (story.book.pages[1].not_before, story.book.pages[1].attempts) == (None, 2)


def test_one_batch_can_exhaust_a_page_and_finish_another():
    story = Story(attempts=1).started()
    both = c.ReportPages(story.result(1, "worker_failed").reports + story.result(2).reports)

    assert story.when(both) == ["AttemptFailed", "PageFailed", "PageTranslated", "JobClosed", "BookFailed"]


@pytest.mark.parametrize(
    "ending", [c.CancelBook(), c.PauseBook(), c.DeleteBook(), c.CorrectPages([1]), c.SelectPages([2])]
)
def test_a_late_result_is_neither_accepted_nor_charged(ending):
    story = Story().started()
    late = story.result(1)
    story.when(ending)

    assert story.when(late) == []
    assert story.book.charged_micros == 0


def test_a_process_sent_during_a_manual_batch_does_not_buy_the_next_one():
    story = Story().started(batch_size=1, auto_advance=False)
    double_click = story.now
    story.report(1)

    assert story.when(c.ProcessBook(False, 1), asked=double_click) == []
    assert story.when(c.ProcessBook(False, 1)) == ["BookStarted", "JobOpened"]


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        (c.ProcessBook(True), c.PauseBook()),
        (c.PauseBook(), c.ProcessBook(True)),
        (c.SelectPages([1]), c.SelectPages([2])),
        (c.CorrectPages([1]), c.CorrectPages([1])),
    ],
)
def test_a_command_overtaken_by_a_later_one_is_refused(earlier, later):
    story = Story()
    asked = story.now
    story.when(later)

    assert story.when(earlier, asked) == "superseded"


def test_a_deletion_that_overtakes_the_import_is_final():
    story = Story()
    story.book = Book("book", "workspace", START)

    assert story.when(c.DeleteBook()) == ["BookDeleted"]
    assert story.when(c.ImportBook("de")) == []


def test_a_redo_buys_just_that_page_and_spares_a_correction_unless_told():
    story = Story(pages=3).started(batch_size=1, auto_advance=False)
    story.report(1)
    story.when(c.CorrectPages([1]))

    assert story.when(c.RedoPage(1, False)) == "corrected_by_hand"
    assert story.when(c.RedoPage(2, False)) == "not_translated"
    story.when(c.RedoPage(1, True))
    assert story.events[-1].pages == [1]
    story.fund()
    assert story.report(1) == ["PageTranslated", "JobClosed", "BookReady"]
    assert story.book.charged_micros == 2000


def test_retention_warns_before_it_deletes_even_if_both_are_overdue():
    story = Story(retention=timedelta(days=30))
    assert story.when(c.CheckRetention()) == []
    story.now += timedelta(days=31)

    assert [story.when(c.CheckRetention()) for _ in range(3)] == [["BookExpiring"], ["BookDeleted"], []]


def test_a_hold_granted_just_before_expiry_starts_nothing():
    story = Story(retention=timedelta(days=1))
    story.when(c.ProcessBook(True))
    story.now += timedelta(hours=23, minutes=30)

    assert story.fund() == ["JobClosed", "BookReady"]


def test_a_report_needs_only_its_own_pages_unless_it_may_end_the_job():
    story = Story(pages=3).started()

    assert pages_needed(story.book, [story.result(1), story.result(3)]) == {1, 3}
    assert pages_needed(story.book, [story.result(number) for number in (1, 2, 3)]) == PageState.PENDING


def test_a_revised_edition_keeps_moved_and_repeated_paragraphs_and_counts_only_new_ones():
    earlier = [EarlierPage(["Yes.", "One."], ["Ja.", "Eins."], False), EarlierPage(["Yes."], ["Doch."], True)]

    first, second = carry_over([["<m1>New</m1>.", "Yes."], ["Yes.", "One.", "Yes."]], earlier)

    assert (first.kept, first.characters, first.all_characters, first.kept_by_hand) == ([None, "Ja."], 4, 8, False)
    assert (second.kept, second.characters, second.kept_by_hand) == (["Doch.", "Eins.", "Doch."], 0, True)


TIERS = [
    Offer("standard", Decimal(10), pairs=[("en", "de")]),
    Offer("publish", Decimal(40), steps=("read", "translate", "edit")),
    Offer("french", Decimal(1), pairs=[("en", "fr")]),
]


def test_another_tier_prices_only_what_is_not_translated_and_only_while_no_job_is_open():
    story = Story(pages=3, offers=TIERS).started(batch_size=1, auto_advance=False)
    assert story.when(c.ChooseTier("publish")) == "job_open"
    story.report(1)
    story.when(c.SelectPages([1, 2]))

    assert story.when(c.ChooseTier("french")) == story.when(c.ChooseTier("gold")) == "no_such_tier"
    assert story.when(c.ChooseTier("publish")) == ["TierChanged"]
    assert [page.price_micros for page in story.book.pages.values()] == [1000, 4000, 4000]
    assert (story.book.quote_micros, story.book.charged_micros, story.book.steps) == (4000, 1000, [*TIERS[1].steps])
    assert story.when(c.ChooseTier("standard"), asked=START) == "superseded"

    story.rules = Rules(offers=[Offer("publish", Decimal(99))])
    assert (story.when(c.ChooseTier("publish")), story.book.quote_micros) == ([], 4000)


@pytest.mark.parametrize(
    ("asked", "source", "tier"), [(None, "en", "standard"), (None, "ja", "publish"), ("publish", "en", "publish")]
)
def test_a_book_gets_the_tier_that_was_asked_for_or_the_first_that_has_its_languages(asked, source, tier):
    story = Story(offers=TIERS)
    story.book = Book("book", "workspace", START)
    story.when(c.ImportBook("de", tier=asked))
    story.book.pages = {1: Page(1, 100, 100)}
    story.when(c.FinishImport(source))
    assert (story.book.tier, story.book.quote_micros) == (tier, {"standard": 1000, "publish": 4000}[tier])
