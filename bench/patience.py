"""A customer who rides out every outage."""

import time
import uuid
from decimal import Decimal

from tests.support.customer import Book, prose
from tests.support.waiting import eventually

PATIENCE_SECONDS = 900


def insist(customer, path, method="POST", **request):
    """As a careful client does: the same key again until there is an outcome. Any other error is the product's fault."""
    key = {"Idempotency-Key": str(uuid.uuid4())}

    def ask():
        time.sleep(0.3)
        answer = customer.http.request(method, path, headers=key, **request)
        return answer.status_code not in (202, 503) and "in_flight" not in answer.text[:300] and answer

    answer = eventually(ask, f"the outcome of {path}", PATIENCE_SECONDS)
    if not answer.is_success:
        raise RuntimeError(f"{path}: {answer.status_code} {answer.text}")
    return answer.json()


def look(customer, path, until):
    def ask():
        time.sleep(0.5)
        answer = customer.http.get(path)
        return answer.status_code != 503 and until(found := answer.raise_for_status().json()) and found

    return eventually(ask, path, PATIENCE_SECONDS)


def start_book(customer, pages, tier):
    mark, paragraphs = prose(pages)
    file, languages = ("book.txt", "\n\n".join(paragraphs)), {"source_language": "en", "target_language": "de"}
    book = Book(customer, insist(customer, "/v1/books", files={"file": file}, data=languages | {"tier": tier})["id"])
    book.mark, book.paragraphs, book.tier = mark, paragraphs, tier
    book.quote = Decimal(look(customer, book.path, lambda it: it["state"] != "importing")["quote"])
    insist(customer, f"{book.path}/process")
    return book
