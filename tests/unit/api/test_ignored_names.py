import pytest

from octavo_api.web.ignored import fields_of


@pytest.mark.parametrize(
    ("body", "names"),
    [
        *((empty, []) for empty in (b"", b"\n", b"{}", b"null")),
        (b'{"role": "editor", "book_ids": []}', ["role", "book_ids"]),
        (b"role=editor&note=", ["role", "note"]),
        *((other, ["body"]) for other in (b"[1]", b"\xff\xfe\x00", b"[" * 100_000, b"--boundary\r\nrole")),
    ],
    ids=lambda it: repr(it)[:20],
)
def test_a_body_that_nobody_reads_is_named_by_its_fields(body, names):
    assert fields_of(body) == names
