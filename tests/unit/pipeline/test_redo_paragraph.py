from octavo_messaging.messages import book_commands as c
from octavo_pipeline.domain.change import Change
from tests.unit.pipeline.test_book_rules import Story

REDO = c.RedoParagraph(page=1, segment=2, characters=30)


def translated():
    story = Story(pages=2).started()
    story.report(1)
    story.report(2)
    return story


def redoing():
    story = translated()
    story.when(REDO)
    story.when(c.GrantHold(story.book.job.id, 1, 300))
    return story


def as_it_was(story):
    page = story.book.pages[1]
    return (page.state, page.characters, page.price_micros, page.text_turn, page.paragraph, story.book.quote_micros) == (
        "translated", 100, 1000, 1, None, 0
    )  # fmt: skip


def test_a_paragraph_is_held_and_charged_at_its_own_price_and_replaces_nothing():
    story = translated()
    story.when(c.CorrectPages([1]))
    assert story.when(REDO) == ["PagesRetried", "BookStarted", "JobOpened"]
    assert story.events[-1].prices_micros == [300] and story.book.quote_micros == 300
    story.when(c.GrantHold(story.book.job.id, 1, 300))
    before, report = story.book, story.result(1)

    assert story.when(report) == ["PageTranslated", "JobClosed", "BookCompleted"]
    assert (story.events[0].price_micros, story.events[0].characters, story.book.charged_micros) == (300, 30, 2300)
    change = Change(before, story.book)
    assert change.alternatives() == [(before.pages[1].paragraph.id, 2)] and change.accepted() == []
    assert as_it_was(story) and story.book.pages[1].by_hand
    assert story.when(report) == []


def test_a_repeat_starts_nothing_and_other_redos_of_the_page_must_wait():
    story = redoing()

    assert story.when(REDO) == []
    assert story.when(c.RedoParagraph(1, 0, 10)) == "page_under_way"
    assert story.when(c.RedoPage(1, False)) == "page_under_way"
    story.when(c.RedoPage(2, False))
    assert story.when(c.RedoParagraph(2, 0, 10)) == "page_under_way"
    assert Story().when(REDO) == "not_translated"


def test_a_paragraph_that_fails_costs_nothing_and_leaves_the_book_complete():
    story = redoing()
    for _ in range(3):
        before = story.book
        story.report(1, "worker_failed")

    assert (story.book.state, story.book.charged_micros, story.book.pages[1].attempts) == ("complete", 2000, 0)
    assert as_it_was(story) and Change(before, story.book).alternatives() == []


def test_a_correction_meanwhile_is_kept_and_the_redo_goes_on():
    story = redoing()

    assert story.when(c.EditPages([1])) == ["PageCorrected"]
    assert story.report(1)[0] == "PageTranslated"
    assert as_it_was(story) and story.book.pages[1].correction_id


def test_a_paused_redo_can_be_left_out_or_give_way_to_the_whole_page():
    left_out, widened = redoing(), redoing()
    for story in (left_out, widened):
        story.when(c.PauseBook())
        assert story.book.quote_micros == 300

    left_out.when(c.SelectPages([2]))
    widened.when(c.RedoPage(1, False))

    assert as_it_was(left_out) and left_out.book.state == "complete"
    assert widened.events[-1].prices_micros == [1000] and widened.book.pages[1].paragraph is None
