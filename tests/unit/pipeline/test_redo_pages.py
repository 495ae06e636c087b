from octavo_messaging.messages import book_commands as c
from tests.unit.pipeline.test_book_rules import Story


def test_several_pages_are_redone_in_one_job_or_not_at_all():
    story = Story(pages=3).started()
    for page in (1, 2, 3):
        story.report(page)
    story.when(c.CorrectPages([3]))

    assert story.when(c.RedoPages([1, 3], False)) == "corrected_by_hand"
    assert story.when(c.RedoPages([1, 4], False)) == "no_such_page"
    assert story.book.pending == 0
    assert story.when(c.RedoPages([3, 1, 1], True)) == ["PagesRetried", "BookStarted", "JobOpened"]
    assert story.events[-1].pages == [1, 3]
    assert story.when(c.RedoPages([1, 3], True)) == []
