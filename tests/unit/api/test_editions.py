from dataclasses import replace

import pytest

from octavo_api.editions.domain.isbn import isbn_13
from octavo_api.editions.domain.preflight import Facts, findings
from octavo_documents.publication import Details, Printed, Publication

OWN = Publication("urn:uuid:1", "2026-03-14", "", publisher="Neu", rights="©", print_isbn="9780306406157")
SOURCE = Details("Die Lampe", description="Ein Wärter.", author="Anne", original_title="The Lamp")
READY = Facts(0, 0, {}, OWN, SOURCE, "plain", (1600, 2560), True, Printed(200, 0.75, []), 0, 0)


@pytest.mark.parametrize(
    "written",
    [
        "9780306406157",
        "ISBN 978-0-306-40615-7",
        "0-306-40615-2",
        "urn:isbn:9780306406157",
        " ９７８‑0 306 40615 7 ",
        "ISBN-10: 0306406152",
    ],
)
def test_an_isbn_is_read_as_people_write_it(written):
    assert isbn_13(written) == "9780306406157"


@pytest.mark.parametrize(
    "written", ["9780306406158", "9780306046157", "0306406153", "1234567890128", "978030640615", "-"]
)
def test_a_mistyped_isbn_is_refused(written):
    with pytest.raises(ValueError, match="Copy it again"):
        isbn_13(written)


def test_an_isbn_of_ten_may_end_in_x():
    assert isbn_13("080442957x") == "9780804429573" and isbn_13(" ") == ""


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, {}),
        ({"untranslated": 2, "unapproved": 1}, {"untranslated": True, "unapproved": False}),
        ({"open_items": {"doubt": 1, "comment": 3}}, {"doubt": True, "comment": True}),
        ({"own": replace(OWN, author="", rights="")}, {"no_author": True, "no_rights": False}),
        ({"cover": "source", "cover_size": (600, 900)}, {"small_cover": True, "source_cover": False}),
        ({"cover_size": (1000, 1600)}, {"small_cover": False}),
        ({"source": replace(SOURCE, title_page_is_picture=True)}, {"picture_title_page": False}),
        (
            {"source": replace(SOURCE, title="The Lamp"), "has_words": False},
            {"source_title": False, "english_labels": False},
        ),
        ({"printed": Printed(830, 1.125, [(3, 96)])}, {"coarse_pictures": False, "page_count": False}),
        ({"epub_errors": 1, "epub_warnings": 1}, {"epubcheck": True}),
        ({"epub_warnings": 1}, {"epubcheck": False}),
    ],
)
def test_what_is_left_before_publishing(change, expected):
    assert [(it.kind, it.blocking) for it in findings(replace(READY, **change))] == list(expected.items())
