"""A proofreader's side of a book: doubts, edits, the style of punctuation, and the report."""

import lxml.html
import pytest

from octavo.client import Client, Problem
from tests.support import command
from tests.support.books import rot13
from tests.support.customer import prose
from tests.support.visitor import Visitor
from tests.support.waiting import eventually

REASON = "A sentence is <b>missing</b>."
PARAGRAPHS = [
    "Mrs. Ash walked slowly over the old stone bridge.",
    "The keeper of the lantern had never opened the letter.",
    "In the evening Mrs. Ash found the narrow garden again.",
    "Before morning the river had carried the lantern away.",
]


@pytest.fixture
def checked(shop):
    """One page. The edit changes its first paragraph. The check doubts the second and fourth."""
    shop.llm.translate = lambda it: rot13(it).replace("Nfu", "Esche")
    shop.llm.steps.edit = lambda it: it.replace("fybjyl", "langsam")
    shop.llm.steps.doubt = lambda source, _: REASON if "lantern" in source else None
    book = shop.stack.customer().upload("\n\n".join(PARAGRAPHS).encode(), tier="best")
    book.request("PUT", "glossary", terms={"Ash": "Esche", "lantern": "Laterne"}).raise_for_status()
    book.translate()
    return book


def client_of(book):
    return Client(book.customer.stack.url, book.customer.key)


def states(review):
    return {doubt.segment: doubt.state for doubt in review.doubts}


def test_a_doubt_stays_until_its_own_paragraph_is_corrected_or_found_right(checked):
    book, client = checked, client_of(checked)
    review = client.review(book.id, 1)
    assert [(it.segment, it.kind, it.note) for it in review.doubts] == [
        (1, "omission", REASON),
        (3, "omission", REASON),
    ]
    (edit,) = review.edits
    changes = [(it.change, it.text) for it in edit.difference if it.change != "kept"]
    assert (edit.segment, changes) == (0, [("removed", "fybjyl"), ("added", "langsam")])

    text = client.page(book.id, 1).translation
    text[2] = "Am Abend fand Frau Asche den Garten wieder."
    assert client.correct(book.id, 1, text).flags == ["doubtful_meaning"]
    assert states(client.review(book.id, 1)) == {1: "open", 3: "open"}
    text[1] = "Der Hüter der Laterne hatte den Brief nie geöffnet."
    assert client.correct(book.id, 1, text).flags == ["doubtful_meaning"]
    with pytest.raises(Problem, match="no doubt about paragraph 9"):
        client.dismiss_doubts(book.id, 1, 3, 8)
    assert states(client.dismiss_doubts(book.id, 1, 3)) == {1: "corrected", 3: "dismissed"}
    assert client.page(book.id, 1).flags == client.correct(book.id, 1, text).flags == []

    report = client.report(book.id)
    assert [(it.term, it.kept, it.paragraphs, it.differing_pages) for it in report.names.items] == [("Ash", 1, 2, [1])]
    assert [(it.term, it.kept) for it in report.glossary.items] == [("Ash", 1), ("lantern", 1)]
    assert [(it.source, it.state) for it in report.doubts] == [
        (PARAGRAPHS[1], "corrected"),
        (PARAGRAPHS[3], "dismissed"),
    ]
    assert (report.edited.paragraphs, report.reviewed.pages, report.reviewed.paragraphs) == (1, [1], 2)

    book.do("pages/1/redo", discard_correction=True)
    eventually(lambda: states(client.review(book.id, 1)) == {1: "open", 3: "open"})
    stranger = book.customer.stack.customer("0")
    for what in ("pages/1/review", "report", "typography"):
        assert stranger.http.get(f"{book.path}/{what}").status_code == 404


def test_the_console_and_the_command_show_doubts_and_edits_as_text(checked, tmp_path):
    book, stack = checked, checked.customer.stack
    visitor, path = Visitor(stack.url, book.customer.key), f"/books/{book.id}/pages/1"
    page = visitor.page(path)
    pairs = page.xpath("//div[@class='pair']")
    assert [REASON in pair.text_content() for pair in pairs] == [False, True, False, True]
    assert (pairs[0].xpath(".//del/text()"), pairs[0].xpath(".//ins/text()")) == (["fybjyl"], ["langsam"])

    form = {
        "segment": page.xpath("//textarea[@name='segment']/text()"),
        "version": page.get_element_by_id("proof").fields["version"],
    }
    assert visitor.post(path, dismiss="1", **form).status_code == 303
    page = visitor.page(path)
    assert page.xpath("//input[@name='dismiss']/@value") == ["3"] and "still open" in page.text_content()
    assert path in visitor.page(f"/books/{book.id}/report").xpath("//ul[contains(@class, 'doubts')]//a/@href")

    env = command.environment(url=stack.url, api_key=book.customer.key)
    shown, _ = command.run("books", "dismiss", book.id, 1, 4, env=env)
    assert f"Paragraph 4, omission, dismissed: {REASON}" in shown and "[-fybjyl-]{+langsam+}" in shown
    command.run("books", "report", book.id, "-o", tmp_path / "report.html", env=env)
    saved = lxml.html.fromstring((tmp_path / "report.html").read_bytes())
    assert REASON in saved.text_content() and not saved.xpath("//@href | //@src | //script")


def quoting(customer, pages):
    mark, paragraphs = prose(pages)
    content = "\n\n".join(
        f'{it} "Stay," she said.\n\n"Not now," he said on page {n}.' for n, it in enumerate(paragraphs)
    )
    book = customer.upload(content.encode())
    book.mark, book.content = mark, content
    return book


def marks(book):
    text = book.download().decode()
    return {mark: text.count(mark) for mark in '"„»「' if mark in text}


def test_another_style_reaches_stored_pages_and_those_at_the_engine_but_not_a_correction(stack, customer, runpod):
    book = quoting(customer, 3)
    client, visitor = client_of(book), Visitor(stack.url, customer.key)
    runpod.script(book.on_page(3), then="hold")
    book.do("process")
    book.wait_for(translated=2)
    first, _ = client.page(book.id, 1).translation
    client.correct(book.id, 1, [first, "„Nicht jetzt“, sagte er."])
    eventually(lambda: runpod.with_text(book.on_page(3)))

    refused = book.request("PUT", "typography", name="curly")
    assert refused.status_code == 422 and "guillemets-inward" in refused.json()["detail"]
    assert book.request("PUT", "typography", name="guillemets-inward").json()["applying"]
    eventually(lambda: marks(book) == {'"': 4, "„": 1, "»": 3}, "the stored pages to be set again")
    runpod.release(book.mark)
    charged = book.wait_for("complete")["charged"]
    eventually(lambda: not client.typography(book.id).applying)
    assert marks(book) == {"„": 1, "»": 5} and client.page(book.id, 1).hand_segments == [1]

    path = f"/books/{book.id}/glossary"
    fields = dict(visitor.page(path).get_element_by_id("guide").form_values())
    assert fields["typography"] == "guillemets-inward"
    stack.arm("pipeline.typeset.before_commit")
    assert visitor.post(path, **fields | {"typography": "corner"}).status_code == 303
    stack.reached("pipeline.typeset.before_commit")
    eventually(lambda: marks(book) == {"„": 1, "「": 5})
    assert book.status["charged"] == charged

    revised = customer.upload(f'{book.content}\n\n"Then go," she said at last.'.encode(), previous_book_id=book.id)
    revised.translate()
    assert marks(revised) == {"„": 1, "「": 6}


def test_with_no_style_the_marks_are_the_engines_own(customer):
    book = quoting(customer, 1)
    assert not client_of(book).set_typography(book.id, "none").applying
    book.translate()
    assert marks(book) == {'"': 4}
    client_of(book).set_typography(book.id, None)
    assert marks(book) == {"„": 2}
