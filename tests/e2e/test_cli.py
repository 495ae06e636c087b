"""The command and the Python client, against the running service."""

import json
import re
import signal
import sys
from decimal import Decimal
from pathlib import Path

import pytest

from octavo.client import Client, Problem
from octavo.local.home import Home
from octavo.local.workspace import ensure_workspace
from octavo.main import main
from tests.support import books, command
from tests.support.books import rot13
from tests.support.customer import prose
from tests.support.waiting import eventually

ROOT = Path(__file__).parents[2]


@pytest.fixture
def octavo(stack, customer, tmp_path, monkeypatch, capsys):
    """Runs the command in this process, as the customer and the operator. Gives what it printed, and what it said."""
    monkeypatch.chdir(tmp_path)
    for name, value in {"URL": stack.url, "API_KEY": customer.key, "ADMIN_KEY": stack.info["admin_key"]}.items():
        monkeypatch.setenv(f"OCTAVO_{name}", value)

    def run(*arguments, expect=0):
        monkeypatch.setattr(sys, "argv", ["octavo", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        out, said = capsys.readouterr()
        assert ended.value.code == expect, said
        return json.loads(out) if "--json" in arguments else (out, said)

    return run


def write_book(name, pages=3):
    _, paragraphs = prose(pages)
    Path(name).write_text("\n\n".join(paragraphs))
    return paragraphs


def translated(name, paragraphs):
    text = " ".join(Path(name).read_text().split())
    return [number for number, paragraph in enumerate(paragraphs, 1) if rot13(paragraph) in text]


TRANSLATE = ("translate", "--from", "en", "--to", "de")


def test_the_wallet_falls_by_the_price_shown_and_a_second_run_is_free(octavo, customer):
    out, said = octavo(*TRANSLATE, ROOT / "samples/the-last-ferry.epub", "--yes")
    assert out == "the-last-ferry.de.epub\n"
    assert b"<em>irel</em>" in books.unzipped(Path(out.strip()).read_bytes())["EPUB/chapter1.xhtml"]
    price = Decimal(re.search(r"to translate, for \$([\d.]+)", said)[1])
    eventually(lambda: customer.wallet["balance"] == 100 - price, "the charges")
    octavo(*TRANSLATE, ROOT / "samples/the-last-ferry.epub", "-o", "again.txt")
    assert "Sbe sbegl lrnef" in Path("again.txt").read_text()
    assert [Decimal(book["charged"]) for book in octavo("books", "--json")["items"]] == [price]


def test_nothing_is_bought_until_the_price_is_accepted(octavo, customer):
    paragraphs = write_book("book.txt")
    _, said = command.run(*TRANSLATE, "book.txt", typed="", expect=1)
    assert "--yes" in said
    assert [book["state"] for book in customer.items("/v1/books")] == ["ready"]
    command.run(*TRANSLATE, "book.txt", typed="y\n")
    assert translated("book.de.txt", paragraphs) == [1, 2, 3]


def test_a_run_that_was_interrupted_resumes_without_asking_or_paying_again(octavo, customer, runpod):
    paragraphs = write_book("book.txt")
    runpod.script(paragraphs[2][:20], then="hold")
    process = command.start(
        *TRANSLATE, "book.txt", "--yes", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    eventually(lambda: customer.items("/v1/books")[:1] and customer.items("/v1/books")[0]["pages"]["translated"] == 2)
    process.send_signal(signal.SIGINT)
    assert "same command" in process.communicate()[1]
    assert process.returncode == 130
    process = command.start(*TRANSLATE, "book.txt")
    assert any("2/3 pages" in line for line in process.stderr)
    runpod.release(paragraphs[2][:20])
    process.communicate()
    assert process.returncode == 0
    assert translated("book.de.txt", paragraphs) == [1, 2, 3]
    assert len(runpod.with_text(paragraphs[0][:20])) == 1


def test_a_few_pages_can_be_tried_first_and_the_rest_bought_later(octavo):
    paragraphs = write_book("book.txt", 4)
    Path("terms.csv").write_text("no such word,kein Wort\n")
    octavo(*TRANSLATE, "book.txt", "--pages", "1,3", "--glossary", "terms.csv", "--yes")
    assert translated("book.de.txt", paragraphs) == [1, 3]
    assert "the book has 4" in octavo(*TRANSLATE, "book.txt", "--pages", "2-5", "--yes", expect=5)[1]
    assert "2 of 4 pages" in octavo(*TRANSLATE, "book.txt", "--glossary", "terms.csv", "--yes")[1]
    assert translated("book.de.txt", paragraphs) == [1, 2, 3, 4]


def test_one_bad_file_does_not_stop_the_others(octavo):
    first, second = write_book("first.txt"), write_book("second.txt")
    Path("damaged.epub").write_bytes(books.epub()[:500])
    _, said = octavo(*TRANSLATE, "first.txt", "damaged.epub", "second.txt", "-o", "done/", "--yes", expect=5)
    assert "Error: damaged.epub: " in said
    assert translated("done/first.de.txt", first) == translated("done/second.de.txt", second) == [1, 2, 3]


def test_a_book_that_is_deleted_meanwhile_does_not_stop_the_others(octavo, customer, runpod):
    first, second = write_book("first.txt", 1), write_book("second.txt", 1)
    for paragraphs in (first, second):
        runpod.script(paragraphs[0][:15], then="hold")
    process = command.start(*TRANSLATE, "first.txt", "second.txt", "--yes")
    assert any("0/1 pages" in line for line in process.stderr)
    customer.http.delete(f"/v1/books/{customer.items('/v1/books')[-1]['id']}").raise_for_status()
    assert any(line.startswith("Error: ") for line in process.stderr)
    runpod.release(second[0][:15])
    assert process.communicate()[0] == "second.de.txt\n"
    assert process.returncode == 4


def test_a_failed_book_is_saved_as_partial_and_the_next_run_retries_it(octavo, runpod):
    paragraphs = write_book("book.txt")
    runpod.script(paragraphs[1][:20], "FAILED", "FAILED", "FAILED")
    octavo(*TRANSLATE, "book.txt", "-o", "out.txt", "--yes", expect=1)
    assert not Path("out.txt").exists()
    assert translated("out.partial.txt", paragraphs) == [1, 3]
    octavo(*TRANSLATE, "book.txt", "-o", "out.txt", "--yes")
    assert translated("out.txt", paragraphs) == [1, 2, 3]


def test_running_out_of_credit_has_its_own_exit_code_and_a_grant_lets_the_book_finish(octavo, monkeypatch):
    workspace = octavo("admin", "create-workspace", "Small press", "--json")
    monkeypatch.setenv("OCTAVO_API_KEY", workspace["api_key"])
    paragraphs = write_book("book.txt")
    assert "octavo wallet top-up" in octavo(*TRANSLATE, "book.txt", "--yes", expect=7)[1]
    octavo("admin", "credit", workspace["id"], "5", "--reason", "Welcome")
    eventually(lambda: octavo("wallet", "--json")["balance"] != "0.000000", "the credit")
    octavo(*TRANSLATE, "book.txt")
    assert translated("book.de.txt", paragraphs) == [1, 2, 3]


def test_a_book_can_be_steered_and_proofread_step_by_step(octavo):
    paragraphs = write_book("book.txt")
    book = octavo("books", "upload", "book.txt", "--from", "en", "--to", "de", "--json")["id"]
    Path("terms.csv").write_text("no such word,kein Wort\n")
    empty = octavo("books", "glossary", book)[1].split()[1].rstrip(".")
    assert "was read as the first term" in octavo("books", "set-glossary", book, "terms.csv")[1]
    Path("terms.csv").write_text("no such word,nichts\n")
    assert "stored: kein Wort" in octavo("books", "set-glossary", book, "terms.csv", "--if-match", empty, expect=5)[1]
    assert "kein Wort" in octavo("books", "glossary", book)[0]
    octavo("books", "select", book, "--pages", "1-2")
    octavo("books", "process", book)
    eventually(lambda: octavo("books", "show", book, "--json")["state"] != "ready", "the start")
    assert octavo("books", "wait", book, "--json")["pages"]["translated"] == 2
    Path("page.json").write_text(
        json.dumps(octavo("books", "page", book, 2, "--json") | {"translation": ["Von Hand."]})
    )
    exported = octavo("books", "export-xliff", book)[0]
    octavo("books", "correct", book, 2, "page.json")
    Path("page.json").write_text(Path("page.json").read_text().replace("Von Hand.", "Anders."))
    assert "stored: Von Hand." in octavo("books", "correct", book, 2, "page.json", expect=5)[1]
    Path("old.xlf").write_text(exported.replace(rot13(paragraphs[1]), "Anders."))
    assert "Page 2, paragraph 1" in octavo("books", "import-xliff", book, "old.xlf", expect=5)[1]
    eventually(lambda: "Von Hand." in octavo("books", "export-xliff", book)[0], "the correction")
    assert translated(octavo("books", "download", book, "--json")["path"], paragraphs) == [1]
    assert [line.split()[2] for line in octavo("books", "pages", book)[0].splitlines()] == [
        "STATE", "translated", "translated", "excluded"
    ]  # fmt: skip
    octavo("books", "delete", book, "--yes")
    octavo("books", "show", book, expect=4)


def test_each_kind_of_failure_has_its_exit_code_and_names_the_remedy(octavo, monkeypatch, tmp_path):
    write_book("book.txt")
    assert "language" in octavo("translate", "book.txt", "--to", "elvish", "--yes", expect=5)[1]
    octavo(*TRANSLATE, "book.txt", "-o", "book.txt", expect=2)
    monkeypatch.setenv("OCTAVO_API_KEY", "wrong")
    octavo("wallet", expect=3)
    monkeypatch.setenv("OCTAVO_URL", "nowhere")
    assert "OCTAVO_URL" in octavo("wallet", expect=78)[1]
    monkeypatch.delenv("OCTAVO_URL")
    monkeypatch.setenv("OCTAVO_HOME", str(tmp_path / "unused"))
    assert "octavo up" in octavo("wallet", expect=6)[1]


def test_a_workspace_sets_up_its_keys_mail_and_webhooks(octavo, new_subscriber, monkeypatch):
    webhook = octavo("webhooks", "add", new_subscriber().url, "--kind", "book_complete", "--json")
    assert webhook["kinds"] == ["book_complete"]
    sent = octavo("webhooks", "test", webhook["id"], "--json")
    eventually(lambda: sent["id"] in octavo("deliveries", "--state", "delivered")[0], "the delivery")
    assert octavo("notifications", "set-mail", "me@example.com", "--json")["email"] == "me@example.com"
    assert octavo("notifications", "set-mail", "--json")["email"] is None
    assert octavo("sign-in-address", "change", "me@example.com", "--json")["waiting_for"] == ["me@example.com"]
    assert octavo("sign-in-address", "cancel-change", "--json")["new_email"] is None
    [first], key = octavo("keys", "--json")["items"], octavo("keys", "create", "Laptop", "--json")
    assert "last way" not in octavo("keys", "revoke", key["id"], "--yes")[1]
    assert "last way" in octavo("keys", "revoke", first["id"], "--yes")[1]
    monkeypatch.setenv("OCTAVO_API_KEY", key["api_key"])
    octavo("keys", expect=3)


def test_the_local_workspace_keeps_its_books_when_its_key_was_revoked(stack, customer, tmp_path):
    home, book = Home(tmp_path), customer.book(1)
    home.remember(workspace={"id": customer.id, "api_key": "revoked"})
    eventually(lambda: ensure_workspace(stack.admin, home, stack.info["admin_key"], wait_for_credit=True))
    with Client(stack.url, home.remembered()["workspace"]["api_key"]) as client:
        assert [it.id for it in client.books()] == [book.id]


def test_a_top_up_is_begun_in_the_terminal_and_shows_in_the_statement(octavo, stripe):
    top_up = octavo("wallet", "top-up", "12.50", "--json")
    stripe.pay(top_up["checkout_url"].rpartition("/")[2])
    eventually(lambda: octavo("wallet", "--json")["balance"] == "112.500000", "the credit")
    assert "12.500000" in octavo("wallet", "statement")[0]


def test_the_audit_exits_with_1_while_a_cent_is_out_of_place(octavo, stack, customer):
    shift = "UPDATE billing.wallets SET available_micros = available_micros + %s WHERE workspace_id = %s"
    stack.sql(shift, 10_000, customer.id)
    try:
        assert customer.id in octavo("admin", "audit", expect=1)[0]
    finally:
        stack.sql(shift, -10_000, customer.id)
    eventually(lambda: octavo("admin", "audit")[0] == "The audit is clean.\n", "a clean audit")


def test_doctor_passes_sound_settings_and_names_each_that_is_not(stack, tmp_path):
    sound = {"OCTAVO_HOME": str(tmp_path), "OCTAVO_KAFKA": stack.kafka, "OCTAVO_DATABASE_URL": stack.database_url}
    wrong = {"OCTAVO_RUNPOD_API_KEY": "not-the-key", "OCTAVO_STRIPE_API_KEY": "sk_test_not-the-key"}
    wrong |= {"OCTAVO_LEASE_SECONDS": "soon", "OCTAVO_UPLOAD_MEGABYTE": "5"}

    def doctor(settings):
        out, _ = command.run("doctor", "--json", env=stack.environment | sound | settings, expect=bool(settings))
        assert "not-the-key" not in out
        return {check["name"]: check["detail"] for check in json.loads(out)["items"] if not check["ok"]}

    assert doctor({}) == {}
    to_mend = doctor(wrong)
    assert "OCTAVO_RUNPOD_API_KEY" in to_mend["engine"]
    assert "OCTAVO_STRIPE_API_KEY" in to_mend["payments"]
    assert "OCTAVO_LEASE_SECONDS" in to_mend["settings"]
    assert "Did you mean OCTAVO_UPLOAD_MEGABYTES?" in to_mend["settings"]


def test_the_manual_s_python_example_works(octavo):
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/command.md").read_text(), re.DOTALL)
    Path("novel.epub").write_bytes(books.epub())
    exec(example, {})
    assert b"<i>irel</i>" in books.unzipped(Path("novel.de.epub").read_bytes())["book/1.xhtml"]


def test_the_client_raises_the_service_s_problem_and_rides_out_a_restart(stack, customer):
    book = customer.book()
    with Client(stack.url, customer.key) as client:
        with pytest.raises(Problem, match="no page 9") as refused:
            client.select(book.id, [9])
        assert refused.value.status == 422
        stack.signal("api")
        client.process(book.id)
        assert client.wait(book.id).charged == sum(page.price for page in client.pages(book.id))
