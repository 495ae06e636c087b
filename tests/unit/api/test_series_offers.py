"""What a series is offered of its volumes' names."""

from octavo_api.series.domain.offers import Guide, Volume, accept, in_words, offers
from octavo_translation.notes import Notes, Person, Term, entries, shared_spellings


def cast(**spellings):
    return entries(Notes([Person(name, spelling, "female") for name, spelling in spellings.items()]))


def volume(book_id, notes=None, glossary=None, corrected=()):
    return Volume(book_id, Guide(glossary or {}, notes or {}), corrected)


def said(found):
    return [(it.book_id, *in_words(it.entry)) for it in found]


def test_only_what_the_series_lacks_or_spells_otherwise_is_offered_and_each_spelling_once():
    series = Guide({"ferry": "Fähre"}, cast(Ash="Esche"))
    described = entries(Notes([Person("Ash", "Esche", "female", ["Mrs. Ash"], "Older now.")]))
    one = volume("one", described | cast(Birch="Birke"), {"ferry": "Fähre"})
    two = volume("two", cast(Birch="Birke", Ash="Asche"), corrected={"people\tAsh"})

    found = offers(series, [one, two], ())

    assert said(found) == [("two", "Ash", "Asche, female"), ("one", "Birch", "Birke, female")]
    assert said(offers(series, [one, two], {found[0].id})) == [("one", "Birch", "Birke, female")]


def test_a_name_is_offered_as_the_book_spells_it_under_its_glossary():
    found = offers(Guide({}, {}), [volume("one", cast(Ash="Asche"), {"Ash": "Esche"})], ())
    assert said(found) == [("one", "Ash", "Esche"), ("one", "Ash", "Esche, female")]
    assert accept(Guide({}, {}), found) == Guide({"Ash": "Esche"}, cast(Ash="Esche"))


def test_of_two_spellings_that_are_both_accepted_a_correction_wins_and_then_the_earlier_volume():
    volumes = [
        volume("one", cast(Ash="A1", Birch="B1")),
        volume("two", cast(Ash="A2", Birch="B2"), None, {"people\tAsh"}),
    ]
    assert accept(Guide({}, {}), offers(Guide({}, {}), volumes, ())).notes == cast(Ash="A2", Birch="B1")


def test_a_books_correction_or_removal_outranks_the_spelling_of_its_series():
    series = cast(Ash="Esche", Birch="Birke") | entries(Notes(terms=[Term("ferry", "Fähre")]))
    corrections = cast(Ash="Asche", Cedar="Zeder") | {"people\tBirch": None}
    assert shared_spellings(series, corrections) == {"Ash": "Asche", "ferry": "Fähre"}
