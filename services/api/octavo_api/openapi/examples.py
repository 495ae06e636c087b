"""An example of any schema. A field's own `examples` come first; the rest tell the story of one book."""

from typing import Any

_ID = "3f2b8c1e-7a54-4d09-9c6e-52d1b0a7e4f8"
_PAGES = {"total": 212, "pending": 92, "processing": 8, "translated": 110, "failed": 0, "excluded": 2}
_BY_FIELD: dict[str, Any] = {
    "title": "The Last Ferry",
    "file_name": "the-last-ferry.epub",
    "format": "epub",
    "source_language": "en",
    "target_language": "de",
    "name": "Harbour Press",
    "hint": "oct_Zk3v",
    "api_key": "oct_Zk3v…",
    "characters": 1800,
    "price": "0.018000",
    "redo_price": "0.018000",
    "amount": "10.000000",
    "balance": "10.000000",
    "held": "1.800000",
    "available": "8.200000",
    "source": ["She was <m1>very</m1> tired."],
    "translation": ["Sie war <m1>sehr</m1> müde."],
    "first_page": 1,
    "last_page": 12,
    "flags": [],
    "error": None,
    "next_cursor": None,
    "checkout_url": "https://checkout.stripe.com/c/pay/cs_live_a1Qm",
    "reference": "cs_live_a1Qm",
    "last_outcome": "open",
    "operator": "Night shift",
    "methods": ["stripe", "saved_card"],
    "refundable": "0.000000",
    "email": "editor@example.com",
    "url": "https://example.com/octavo",
    "secret": "whsec_MfKQ…",
    "check": "hold_without_job",
    "promise": "P3",
    "subject": _ID,
    "summary": "A hold of $1.80 has outlived its job.",
    "remedy": "See that billing is running.",
    "note": None,
}
_BY_SCHEMA: dict[str, dict[str, Any]] = {
    "Book": {
        "state": "processing",
        "message": "The book is being translated.",
        "blocked_on": None,
        "waiting_on": None,
        "next_action": "wait",
        "active_job": {"id": "9d41e6a0-2c7b-4f15-8e3a-b60f7c5d2e19", "state": "running", "pages": 210},
        "pages": _PAGES,
        "quote": "1.800000",
        "charged": "1.980000",
        "seconds_left": 95,
        "expires_at": None,
    },
    "Page": {"state": "translated", "attempts": 0},
    "PageText": {
        "state": "translated",
        "attempts": 0,
        "kept": None,
        "hand_segments": [],
        "version": "9f2c41d07ab35e68c1d4",
    },
    "GlossaryPreview": {"first_terms": {"boat": "Boot"}, "headings": ["English", "Deutsch"], "warning": None},
    "SkippedEdit": {"yours": "Der Kahn lag still.", "theirs": "Das Boot lag still."},
    "PageRun": {"state": "translated"},
    "Chapter": {"title": "The Harbour", "translated": 12, "excluded": 0, "price": "0.216000"},
    "Event": {"type": "page_translated", "data": {"page": 1, "price": "0.018000"}},
    "Key": {"name": "Build server", "expires_at": None},
    "IssuedKey": {"name": "Build server", "last_used_at": None, "expires_at": None},
    "SignInLink": {"url": "https://octavo.example/sign-in/q8Xw…"},
    "Start": {"batch_size": 20, "auto_advance": False},
    "Card": {"brand": "visa", "last4": "4242", "expires": "2034-04"},
    "StatementEntry": {"description": "Top-up", "pages": None, "book_id": None, "refund_id": None},
    "ReviewedTopUp": {"reason": None},
    "TopUpFile": {"reason": None, "refunds": []},
    "TopUpChange": {"reason": None, "operator": None},
    "Delivery": {"kind": "book_complete", "state": "delivered", "next_attempt_at": None},
    "Attempt": {"detail": "HTTP 204"},
    "Check": {"name": "hold_without_job", "description": "A hold has outlived its job.", "owner": "reconciler"},
    "DeadLetter": {
        "service": "pipeline",
        "topic": "octavo.book.commands",
        "key": _ID,
        "cause": "The schema is not known.",
        "value": "wwEAAAAAAAAAAA==",
    },
    "NewTopUp": {"card_id": None},
    "Redo": {"note": "Keep the rhyme."},
    "ProposedTerm": {"term": "White Rabbit", "count": 22},
    "Languages": {"items": [{"source": "en", "target": "de"}], "names": {"en": "English", "de": "German"}},
}
_BY_FORMAT = {"date-time": "2026-03-14T09:30:00Z", "date": "2026-03-14", "uuid": _ID, "email": "editor@example.com"}
_BY_TYPE = {"integer": 1, "number": 1.5, "boolean": False, "null": None}


def example(schema: dict[str, Any], schemas: dict[str, Any], field: str = "") -> Any:
    if "$ref" in schema:
        return example(schemas[schema["$ref"].rpartition("/")[2]], schemas, field)
    if choices := schema.get("examples") or schema.get("enum"):
        return choices[0]
    if "const" in schema:
        return schema["const"]
    if field in _BY_FIELD:
        return _BY_FIELD[field]
    if "anyOf" in schema:
        return example(schema["anyOf"][0], schemas, field)
    match schema.get("type"):
        case "object":
            own = _BY_SCHEMA.get(schema.get("title", "").removeprefix("Imported"), {})
            fields = schema.get("properties", {}).items()
            return {name: own[name] if name in own else example(it, schemas, name) for name, it in fields}
        case "array":
            return [example(schema.get("items", {}), schemas, "id" if field.endswith("ids") else "")]
        case "string" if schema.get("format") == "decimal":
            return "1.250000"
        case "string":
            return _ID if field.split("_")[-1] == "id" else _BY_FORMAT.get(schema.get("format", ""), "…")
        case kind:
            return _BY_TYPE.get(kind or "null")
