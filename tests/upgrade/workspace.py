"""A workspace with something of every kind that a release stores. It uses only what the first release's API has."""

import os
import re
from decimal import Decimal
from pathlib import Path

import httpx

from tests.support import books
from tests.support.customer import Book
from tests.support.payments import TopUp
from tests.support.visitor import Visitor
from tests.support.waiting import eventually
from tests.unit.documents.samples import SAMPLES

CORRECTION = "Von Hand verbessert."
_PARAGRAPHS = [f"Part {number}. {books.SENTENCE * 12}".strip() for number in (1, 2, 3)]


def small_books():
    """One of each format, of three pages or more."""
    marked = [f"{paragraph} She was <i>very</i> tired." for paragraph in _PARAGRAPHS]
    starred = [f"{paragraph} She was _very_ tired." for paragraph in _PARAGRAPHS]
    return {
        "lamp.epub": books.epub(*(f'<p>{it}</p><p><img src="pixel.png" alt=""/></p>' for it in marked)),
        "lamp.docx": books.docx(
            "".join(f"<w:p>{books.run(it)}{books.run(' Dusk.', '<w:i/>')}</w:p>" for it in _PARAGRAPHS)
        ),
        "lamp.pdf": books.pdf("\n#pagebreak()\n".join(starred)),
        "lamp.html": f"<!DOCTYPE html><title>The Lamp</title>{''.join(f'<p>{it}</p>' for it in marked)}".encode(),
        "lamp.md": "\n\n".join(["# The Lamp", *starred]).encode(),
        "lamp.txt": books.text(3),
    }


def all_books():
    """Those, a scan, and the real books of the folder that OCTAVO_CORPUS names."""
    scan = books.scan(books.pdf("#set page(width: 14cm, height: 11cm)\n" + "\n#pagebreak()\n".join(_PARAGRAPHS)))
    corpus = sorted(Path(folder).iterdir()) if (folder := os.environ.get("OCTAVO_CORPUS")) else []
    real = {path.name: path.read_bytes() for path in corpus if path.suffix in (".epub", ".docx", ".pdf", ".txt", ".md")}
    return small_books() | {"scan.pdf": scan} | real


def any_script(job):
    """ROT13, which would leave Hebrew or Japanese as it is, and so untranslated."""
    segments = (re.sub(r"[^\W\x00-\u024f\d]", lambda it: chr(97 + ord(it[0]) % 26), text) for text in job["segments"])
    return {"status": "COMPLETED", "output": {"segments": list(map(books.rot13, segments))}}


class Workspace:
    def __init__(self, stack, runpod, stripe, mail, subscriber):
        self.customer = stack.customer("1000")
        self._runpod, self._stripe, self._mail, self._subscriber = runpod, stripe, mail, subscriber
        self.finished, self.half_run, self._quotes, self._uploads = {}, {}, {}, {}

    def fill(self, to_finish, to_half_run):
        """Each is the content of some files, by name."""
        self._runpod.script("", then=any_script)
        self._settle_in()
        self.finished = self._upload(to_finish, "de")
        self.half_run = self._upload(to_half_run, "fr")
        for book in self.finished.values():
            book.do("process")
        for book in self.half_run.values():
            if half := book.status["pages"]["total"] // 2:
                book.do("process", batch_size=half, auto_advance=False)
        for book in self.finished.values():
            self._wait_for_end(book, "complete")
            # The first page may hold only labels, which are no part of the text.
            for number in {1, max(book.pages, key=lambda page: page["characters"])["number"]}:
                first, *rest = self.customer.get(f"{book.path}/pages/{number}").json()["translation"]
                book.correct(number, *(f"{CORRECTION} {it}" for it in [first, *rest[:3]]), *rest[3:])
        for book in self.half_run.values():
            self._wait_for_end(book, "ready")
        self._other_books()
        self._revise()
        self.misread = self.customer.upload(SAMPLES["indented prose"])
        self._quotes[self.misread.id] = Decimal(self.misread.translate()["charged"])

        self._runpod.script("", then="hold")
        for book in self.half_run.values():
            book.do("process")
            # The engine's window is soon full of held pages, and the later books stay queued.
            eventually(lambda book=book: book.status["active_job"]["state"] != "waiting", "the hold")
        eventually(lambda: any(it.status["pages"]["processing"] for it in self.half_run.values()), "work at the engine")
        self.pending_top_up = TopUp(self.customer)
        assert self.pending_top_up.reference and self.customer.wallet["held"] > 0

    def _settle_in(self):
        http = self.customer.http
        self.address = self._mail.new_address()
        chosen = http.put("/v1/notification-settings", json={"email": self.address}).raise_for_status().json()
        if chosen.get("email_confirmed") is False:  # the first release asks for no confirmation
            Visitor(self.customer.stack.url).post(self._mail.confirmation(self.address)).raise_for_status()
        self.endpoint = http.post("/v1/webhook-endpoints", json={"url": self._subscriber.url}).raise_for_status().json()
        http.put("/v1/glossaries/de", json={"terms": {"Mara Quill": "Mara Federkiel"}}).raise_for_status()
        self.second_key, self.revoked_key = (http.post("/v1/keys", json={"name": it}).json() for it in ("Kept", "Lost"))
        http.delete(f"/v1/keys/{self.revoked_key['id']}").raise_for_status()
        self.visitor = Visitor(self.customer.stack.url, self.customer.key)
        paid = TopUp(self.customer, save_card=True)
        self._stripe.pay(paid.reference)
        paid.wait_for("confirmed")
        paid.refund(amount="1.00").raise_for_status()
        eventually(
            lambda: self.customer.wallet["balance"] == 1009 and self.customer.items("/v1/wallet/cards"), "the refund"
        )

    def _upload(self, files, language):
        found = {}
        for name, content in files.items():
            fields = {"source_language": "en" if name.startswith(("lamp", "scan")) else "", "target_language": language}
            book = Book(self.customer, self.customer.post_file(content, name, **fields).raise_for_status().json()["id"])
            found[f"{name} into {language}"], self._uploads[book.id] = book, (content, name, fields)
        for book in found.values():
            self._quotes[book.id] = Decimal(self._wait_for_end(book, "ready")["quote"])
            book.request("PUT", "glossary", terms={"Old Harbour": "Althafen"}).raise_for_status()
            book.request("PUT", "style", style="Plain and warm.", formality="informal").raise_for_status()
        return found

    def _other_books(self):
        self.failed, cancelled = self.customer.book(2), self.customer.book(2)
        self._runpod.script(self.failed.on_page(2), then="FAILED")
        self.failed.do("process")
        cancelled.select(2)
        cancelled.do("cancel")
        assert self.customer.upload(b"PK\3\4 and no more", "torn.epub").state == "rejected"
        self.failed.wait_for("failed")
        cancelled.wait_for("cancelled")

    def _revise(self):
        """A revised edition, which keeps a correction of its first edition and outlives that."""
        first = self.customer.book(2)
        first.correct(1, CORRECTION)
        first.translate()
        first.do("pages/2/redo", note="Louder.")
        first.wait_for("complete", active_job=None)
        text = "\n\n".join([*first.paragraphs, "The keeper added a last line."])
        self.revised = self.customer.upload(text.encode(), previous_book_id=first.id)
        self._quotes[self.revised.id] = Decimal(self.revised.status["quote"])
        self._quotes[first.id] = 2 * first.prices[1]
        self.customer.http.delete(first.path).raise_for_status()
        eventually(lambda: self.customer.http.get(first.path).status_code == 404, "the deletion")

    @staticmethod
    def _wait_for_end(book, state):
        """Longer than `wait_for` does, since a corpus takes minutes."""
        ended = eventually(lambda: (it := book.status)["state"] not in ("importing", "processing") and it, state, 900)
        assert ended["state"] == state, ended
        return ended

    def check_access(self):
        """Keys and the console's session open what they did, and an upload is still known when it comes again."""
        for key, status in ((self.second_key, 200), (self.revoked_key, 401)):
            answer = self.customer.http.get("/v1/wallet", headers={"Authorization": f"Bearer {key['api_key']}"})
            assert answer.status_code == status
        for book in self.finished.values():
            assert book.status["title"] in self.visitor.page(f"/books/{book.id}").text_content()
        for book_id, (content, name, fields) in self._uploads.items():
            assert self.customer.post_file(content, name, **fields).json()["id"] == book_id

    def finish(self):
        """All that was under way ends, and each book has cost its quote."""
        self._runpod.reset()
        self._runpod.script("", then=any_script)
        assert httpx.post(self.pending_top_up.first["checkout_url"]).status_code == 303
        self.failed.do("retry", reset_attempts=True)
        self.revised.do("process")
        for book in (*self.finished.values(), *self.half_run.values(), self.revised):
            assert Decimal(self._wait_for_end(book, "complete")["charged"]) == self._quotes[book.id]
        self.failed.wait_for("complete")
        assert self.failed.delivered() == [1, 2]
        assert self.revised.download().decode().startswith(CORRECTION)
        left = 1019 - sum(self._quotes.values()) - sum(self.failed.prices)
        eventually(lambda: self.customer.wallet == {"balance": left, "held": 0, "available": left}, f"${left}")
        assert self.pending_top_up.credits == [10_000_000]

        def told():
            calls = [call.payload for call in self._subscriber.calls]
            letters = "".join(letter.get_body("plain").get_content() for letter in self._mail.to(self.address))
            complete = {call["data"]["book_id"] for call in calls if call["type"] == "book_complete"}
            return all(book.id in complete and book.id in letters for book in self.half_run.values())

        eventually(told, "a letter and a webhook for each book")
        assert self._subscriber.calls[-1].verified(self.endpoint["secret"])  # the first ones are too old to verify
