"""A workspace using the public API."""

import itertools
import random
import ssl
import string
import uuid
from decimal import Decimal

import httpx

from tests.support.books import rot13
from tests.support.waiting import eventually

_WORDS = """the a of and in was she he had with over under harbour lantern keeper evening letter window river garden winter
    quiet old narrow bright walked found carried remembered opened slowly never again before morning stone bridge""".split()  # noqa: SIM905
NO_CERTIFICATES = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # loading the system's takes longer than most tests


def prose(pages):
    """A mark that no other book has, and paragraphs that each fill a page and begin with it and their number."""
    mark = "".join(random.SystemRandom().choices(string.ascii_lowercase, k=12))
    words = random.Random(pages)

    def sentence():
        return " ".join(words.choices(_WORDS, k=12)).capitalize() + "."

    return mark, [f"{mark} {number}: " + " ".join(sentence() for _ in range(20)) for number in range(1, pages + 1)]


class Customer:
    def __init__(self, stack, credit):
        self.stack = stack
        created = (
            eventually(lambda: stack.admin.post("/v1/admin/workspaces", json={"name": "Test"}))
            .raise_for_status()
            .json()
        )
        self.id, self.key = created["id"], created["api_key"]
        headers = {"Authorization": f"Bearer {self.key}"}
        self.http = httpx.Client(base_url=stack.url, headers=headers, timeout=60, verify=NO_CERTIFICATES)
        if Decimal(credit):
            self.credit(credit)
            eventually(lambda: self.wallet["balance"] == Decimal(credit), "the credit")

    def credit(self, amount):
        grant, key = {"amount": str(amount), "reason": "Test"}, {"Idempotency-Key": str(uuid.uuid4())}
        self.stack.admin.post(f"/v1/admin/workspaces/{self.id}/credits", json=grant, headers=key).raise_for_status()

    def get(self, path, **query):
        """Rides out a restart of the API."""

        def ask():
            response = self.http.get(path, params=query)
            return response.status_code != 503 and response

        return eventually(ask, f"an answer to {path}").raise_for_status()

    def items(self, path, **query):
        found = []
        while True:
            page = self.get(path, **query).json()
            found += page["items"]
            if not page["next_cursor"]:
                return found
            query["cursor"] = page["next_cursor"]

    @property
    def wallet(self):
        return {name: Decimal(amount) for name, amount in self.get("/v1/wallet").json().items()}

    def post_file(self, content, name="book.txt", headers=None, **fields):
        fields = {"source_language": "en", "target_language": "de"} | fields
        return self.http.post("/v1/books", files={"file": (name, content)}, data=fields, headers=headers)

    def upload(self, content, name="book.txt", **fields):
        book = Book(self, self.post_file(content, name, **fields).raise_for_status().json()["id"])
        eventually(lambda: book.state != "importing", "the import")
        return book

    def book(self, pages=3, **fields):
        """A text book that is ready to start."""
        mark, paragraphs = prose(pages)
        book = self.upload("\n\n".join(paragraphs).encode(), **fields)
        book.mark, book.paragraphs = mark, paragraphs
        assert book.status["pages"]["total"] == pages, book.status
        return book


class Book:
    def __init__(self, customer, book_id):
        self.customer, self.id, self.path = customer, book_id, f"/v1/books/{book_id}"

    def on_page(self, number):
        """Text that only this page has."""
        return f"{self.mark} {number}:"

    @property
    def status(self):
        return self.customer.get(self.path).json()

    @property
    def state(self):
        return self.status["state"]

    @property
    def pages(self):
        return self.customer.items(f"{self.path}/pages")

    @property
    def prices(self):
        return [Decimal(page["price"]) for page in self.pages]

    def events(self, kind=None):
        return [event for event in self.customer.items(f"{self.path}/events") if kind in (None, event["type"])]

    def request(self, method, what, **body):
        """Its outcome, even on a machine so busy that the first answer is a 202."""
        key = {"Idempotency-Key": str(uuid.uuid4())}

        def ask():
            response = self.customer.http.request(method, f"{self.path}/{what}", json=body or None, headers=key)
            return response.status_code not in (202, 503) and "in_flight" not in response.text and response

        return eventually(ask, f"the outcome of {what}")

    def do(self, what, **body):
        response = self.request("POST", what, **body)
        assert response.status_code == 200, response.text
        return response.json()

    def select(self, *pages):
        return self.request("PUT", "selection", pages=pages).raise_for_status().json()

    def correct(self, number, *translation):
        return self.request("PUT", f"pages/{number}", translation=translation).raise_for_status().json()

    def wait_for(self, state=None, **wanted):
        """Takes fields of the book and of its page counts."""
        wanted |= {"state": state} if state else {}

        def look():
            status = self.status
            assert wanted.items() <= (status | status["pages"]).items(), status
            return status

        return eventually(look, str(wanted))

    def translate(self):
        self.do("process")
        return self.wait_for("complete")

    def download(self, **query):
        return self.customer.get(f"{self.path}/download", **query).content

    def delivered(self):
        """The numbers of the pages whose translation is in the download, whole."""
        text = " ".join(self.download().decode().split())
        return list(itertools.compress(itertools.count(1), (rot13(paragraph) in text for paragraph in self.paragraphs)))
