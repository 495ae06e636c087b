import pytest

from octavo_translation.steadiness import Paragraph, measure, share, usual_spellings


def book(*pairs):
    return [Paragraph(page, *pair) for page, pair in enumerate(pairs, 1)]


@pytest.mark.parametrize(
    ("language", "term", "spelling", "translation", "kept"),
    [
        ("de", "Anna", "Anna", "Das war Annas Hut.", True),
        ("de", "Anna", "Anna", "KAPITEL EINS: ANNA", True),
        ("de", "Anna", "Anna", "Das war Anne.", False),
        ("de", "Anna", "Anna", "Das war Johanna.", False),
        ("pl", "Anna", "Anna", "To kapelusz Anny.", True),
        ("de", "White Rabbit", "Weißes Kaninchen", "Sie folgte dem Weißen Kaninchen.", True),
        ("de", "White Rabbit", "Weißes Kaninchen", "Sie folgte dem Weißen Hasen.", False),
        ("de", "lantern", "Laterne", "Die Sturmlaternen brannten.", True),
        ("ja", "Alice", "アリス", "するとアリスは言った。", True),
        ("ja", "Alice", "アリス", "するとアリシアは言った。", False),
    ],
)
def test_a_spelling_is_kept_with_any_ending_but_not_by_another_name(language, term, spelling, translation, kept):
    found = measure(book((f"She saw {term} there.", translation)), {term: spelling}, language)[term]
    assert (found.paragraphs, found.kept, found.pages) == (1, kept, [] if kept else [1])


def test_a_paragraph_counts_once_and_a_term_that_never_occurs_not_at_all():
    paragraphs = book(("Anna, Anna!", "Anna, Anna!"), ("Anna left.", "Sie ging."), ("It rained.", "Es regnete."))
    found = measure(paragraphs, {"Anna": "Anna", "Ben": "Ben"}, "de")
    assert (list(found), share(found.values()), share([])) == (["Anna"], 0.5, None)


def test_a_name_that_nobody_settled_gets_the_spelling_that_goes_with_it_most():
    paragraphs = book(
        ("Then Hyde ran.", "Потом Хайд побежал."),
        ("Then Hyde stood.", "Потом Хайд стоял."),
        ("Hyde slept.", "Хайд спал."),
        ("Hyde woke.", "Гайд проснулся."),
        ("Then it rained on Soho.", "Потом в Soho пошёл дождь."),
    )
    assert usual_spellings(paragraphs, ["Hyde", "Soho", "Poole"]) == {"Hyde": "Хайд", "Soho": "Soho"}
