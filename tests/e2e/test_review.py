"""Comments, approvals and the redo of one paragraph."""

import json
from decimal import Decimal

import pytest
from lxml import etree

from octavo.client import Client, EditConflict, Problem
from octavo_translation.xliff import NAMESPACE
from tests.e2e.test_proofreading import checked as checked
from tests.e2e.test_proofreading import client_of
from tests.support import command
from tests.support.books import rot13
from tests.support.customer import prose
from tests.support.waiting import eventually

# The search of Kafka and the logs after the last test looks for these words.
SAID = "Is the harbour lantern <b>lit</b> & seen?"


def short_book(customer):
    """One translated page of three paragraphs."""
    mark = prose(0)[0]
    paragraphs = [f"{mark} {word}: the keeper walked slowly over the old bridge." for word in ("one", "two", "three")]
    book = customer.upload("\n\n".join(paragraphs).encode())
    book.mark, book.paragraphs = mark, paragraphs
    book.translate()
    return book


def proofreader(book):
    wanted = {"name": "Reader", "role": "proofreader", "book_ids": [book.id]}
    return book.customer.http.post("/v1/keys", json=wanted).raise_for_status().json()["api_key"]


def assert_charged(book, *, paragraphs):
    """The page once, and the second paragraph so many times."""
    paid = Decimal("0.00001") * (sum(map(len, book.paragraphs)) + paragraphs * len(book.paragraphs[1]))
    assert Decimal(book.wait_for("complete")["charged"]) == paid
    eventually(lambda: book.customer.wallet == {"balance": 100 - paid, "held": 0, "available": 100 - paid})


def test_a_proofreader_comments_and_approves_and_notes_travel_in_the_xliff(stack, customer, tmp_path):
    book = short_book(customer)
    owner, reader = client_of(book), Client(stack.url, proofreader(book))
    for _ in range(2):
        posted = customer.http.post(f"{book.path}/pages/1/comments", json={"segment": 0, "text": "Fine."})
    assert posted.status_code == 201 and "author_id" not in posted.json()
    comment = reader.comment(book.id, 1, 1, SAID)
    assert (comment.author, comment.state, comment.text) == ("The key “Reader”", "open", SAID)
    assert owner.resolve_comment(book.id, comment.id).state == "resolved"
    assert [it.text for it in reader.comments(book.id, page=1, state="open")] == ["Fine."]
    assert owner.reply(book.id, comment.id, "It is.").state == "open"
    other = customer.book(1).id
    for refused, why in (
        (lambda: reader.delete_comment(book.id, comment.id), "somebody else's words"),
        (lambda: reader.comment(book.id, 1, 3, "Where?"), "has 3 segments"),
        (lambda: reader.comment(book.id, 1, 0, " "), "empty"),
        (lambda: reader.reply(other, comment.id, "Elsewhere"), "book"),
        (lambda: owner.reply(other, comment.id, "Elsewhere"), "comment"),
    ):
        with pytest.raises(Problem, match=why):
            refused()

    file = etree.fromstring(reader.export_xliff(book.id))
    notes = file.find(f".//{{{NAMESPACE}}}unit[@id='p1-s1']")[0]
    assert [(it.get("category"), it.text.partition(": ")[2]) for it in notes] == [("open", SAID), ("open", "It is.")]
    del notes[0].attrib["id"]
    etree.SubElement(notes, f"{{{NAMESPACE}}}note").text = "From my own tool."
    (tmp_path / "book.xlf").write_bytes(etree.tostring(file))
    assert [reader.import_xliff(book.id, tmp_path / "book.xlf").new_comments for _ in range(2)] == [1, 0]
    assert [(it.segment, it.text) for it in owner.comments(book.id)] == [
        (0, "Fine."),
        (1, SAID),
        (1, "From my own tool."),
    ]
    eventually(lambda: [it["kind"] for it in customer.items("/v1/notifications")].count("comment_added") == 4)

    (page,) = reader.chapter(book.id, 1)
    assert [(it.redo_price, len(it.comments)) for it in page.paragraphs] == [(None, 1), (None, 2), (None, 0)]
    assert reader.approve(book.id, 1, version=page.version).approved_by == comment.author
    book.correct(1, *map(rot13, book.paragraphs))
    progress = owner.review_progress(book.id)
    assert (progress.approved, progress.pages, progress.next_page, len(progress.open)) == (1, 1, None, 3)
    book.correct(1, "Eins.", "Zwei.", "Drei.")
    assert (owner.review_progress(book.id).approved, owner.review_progress(book.id).next_page) == (0, 1)
    with pytest.raises(EditConflict):
        reader.approve(book.id, 1, version=page.version)

    customer.http.delete(book.path).raise_for_status()
    for table in ("comments", "approvals"):
        assert stack.sql(f"SELECT FROM api.{table} WHERE book_id = %s", book.id) == []


def test_a_paragraph_is_redone_at_its_own_price_and_changes_only_when_chosen(stack, customer, runpod):
    book = short_book(customer)
    client, (first, second, third) = client_of(book), map(rot13, book.paragraphs)
    book.correct(1, first, "Alt.", third)
    price = client.paragraphs(book.id, 1)[1].redo_price
    runpod.script(book.mark, then="hold")
    for _ in range(2):
        client.redo_paragraph(book.id, 1, 1, SAID)
    sent = eventually(lambda: runpod.with_text(book.mark)[1:])[0].input
    assert (sent["segments"], sent["note"]) == (book.paragraphs[1:2], SAID) and customer.wallet["held"] == price
    (alternative,) = client.alternatives(book.id)
    with pytest.raises(Problem, match="Wait until it is offered"):
        client.choose(book.id, alternative.id, "new")
    book.correct(1, "Eins.", "Alt.", third)
    runpod.release(book.mark)

    assert_charged(book, paragraphs=1)
    (alternative,) = client.alternatives(book.id, page=1)
    page = client.page(book.id, 1)
    assert (alternative.state, alternative.old, alternative.new) == ("offered", "Alt.", second)
    assert (page.translation, page.hand_segments) == (["Eins.", "Alt.", third], [0, 1])
    reader = Client(stack.url, proofreader(book))
    book.correct(1, "Eins.", "Alt.", "Drei.")
    assert reader.choose(book.id, alternative.id, "new", version=page.version).choice == "new"
    assert book.download().decode().split("\n\n")[:2] == ["Eins.", second]
    assert reader.choose(book.id, alternative.id, "old").state == "chosen"
    assert client.page(book.id, 1).translation == ["Eins.", "Alt.", "Drei."]
    assert_charged(book, paragraphs=1)

    customer.http.delete(book.path).raise_for_status()
    eventually(lambda: stack.sql("SELECT FROM pipeline.alternatives WHERE book_id = %s", book.id) == [])


@pytest.mark.slow
@pytest.mark.parametrize(
    "point",
    [
        "pipeline.RedoParagraph.before_commit",
        "pipeline.dispatch.after_stage",
        "pipeline.ReportPages.before_commit",
        "pipeline.ReportPages.after_commit",
        "billing.PageTranslated.after_commit",
    ],
)
def test_a_kill_during_the_redo_of_a_paragraph_loses_no_text_and_no_cent(stack, customer, point):
    book = short_book(customer)
    book.correct(1, "Eins.", "Zwei.", "Drei.")
    assert_charged(book, paragraphs=0)
    stack.arm(point)

    book.do("pages/1/paragraphs/1/redo")

    stack.reached(point)
    assert_charged(book, paragraphs=1)
    assert [it.new for it in client_of(book).alternatives(book.id)] == [rot13(book.paragraphs[1])]
    assert client_of(book).page(book.id, 1).translation == ["Eins.", "Zwei.", "Drei."]


@pytest.mark.slow
def test_a_paragraph_that_fails_costs_nothing_and_a_later_redo_of_the_page_is_whole(customer, runpod):
    book = short_book(customer)
    runpod.script(book.mark, "FAILED", "FAILED", "FAILED")
    book.do("pages/1/paragraphs/1/redo")

    assert_charged(book, paragraphs=0)
    assert [it.state for it in client_of(book).alternatives(book.id)] == ["dropped"]
    book.do("pages/1/redo")
    book.wait_for("complete")
    assert runpod.with_text(book.mark)[-1].input["segments"] == book.paragraphs


@pytest.mark.slow
def test_the_commands_review_a_book_whose_tier_has_every_step(shop, checked):
    book, settings = checked, command.environment(url=shop.stack.url, api_key=checked.customer.key)

    def octavo(*arguments):
        return command.run(*arguments, env=settings)[0]

    shop.llm.translate = lambda it: rot13(it).replace("Nfu", "Esche").replace("tneqra", "Garten")
    octavo("books", "redo-paragraph", book.id, 1, 2, "--note", "Plainer.")
    eventually(lambda: [it.state for it in client_of(book).alternatives(book.id)] == ["offered"])
    (alternative,) = json.loads(octavo("books", "alternatives", book.id, "--json"))["items"]
    comment = json.loads(octavo("comments", "add", book.id, 1, "--segment", 0, "--text", SAID, "--json"))["id"]
    chapter = octavo("books", "chapter", book.id, 1)
    assert chapter.count("> Doubt, omission") == 2 and SAID in chapter and "Garten" in chapter

    octavo("books", "choose", book.id, alternative["id"], "--use", "new")
    assert "resolved" in octavo("comments", "resolve", book.id, comment)
    assert "open" in octavo("comments", "reopen", book.id, comment)
    listed = octavo("comments", "list", book.id, "--state", "open")
    octavo("books", "approve", book.id, 1)
    progress = octavo("books", "progress", book.id)
    print(chapter, listed, progress)
    assert SAID in listed and "Garten" in book.download().decode()
    assert "1 of 1 pages are approved" in progress and progress.count("doubt") == 2
