from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from octavo_pipeline.domain import stretches
from octavo_pipeline.domain.briefing import MAIN_PEOPLE, Briefing
from octavo_pipeline.domain.settling import merge
from octavo_pipeline.domain.stretches import Stretch
from octavo_translation import findings, notes
from octavo_translation.notes import Notes, Person, Term
from octavo_translation.page import PageInput

NONE = Notes()


def people(*entries):
    return [Notes([Person(*entry)]) for entry in entries]


def formal(speaker, hearer, form="formal"):
    return {"from": speaker, "to": hearer, "form": form}


def test_a_stretch_stays_within_its_chapter_and_only_those_with_waiting_pages_are_read():
    parts = stretches.divide([(1, 1, 5000), (2, 1, 5000), (3, 1, 5000), (4, 2, 10), (5, 3, 90_000), (6, 3, 1)])
    assert [(it.first_page, it.last_page) for it in parts] == [(1, 2), (3, 3), (4, 4), (5, 5), (6, 6)]
    assert stretches.readers(parts, [2, 1, 5]) == [1, 5]
    assert stretches.readers(
        [Stretch(1, 2, read=True), Stretch(3, 3, failures=3), Stretch(4, 9, failures=2)], [1, 3, 8]
    ) == [8]


def test_the_commonest_spelling_and_gender_win_and_of_equals_the_first():
    readings = people(
        ("Poole", "Pul", "female"), ("Poole", "Puhl", "male"), ("Poole", "Puhl"), ("Poole", "Pool", "male")
    )
    assert merge(NONE, readings).people == [Person("Poole", "Puhl", "male")]
    assert merge(NONE, readings[:2]).people == [Person("Poole", "Pul", "female")]


def test_what_an_earlier_job_settled_stays_and_is_only_filled_in():
    settled = Notes([Person("Poole", "Pul")], [Term("Soho", "Soho")], [formal("Poole", "Hyde")])
    later = Notes([Person("Poole", "Puhl", "male")], [Term("Soho", "Zoho")], [formal("Poole", "Hyde", "informal")])
    assert merge(settled, [later] * 3) == replace(settled, people=[Person("Poole", "Pul", "male")])


def test_one_persons_names_are_joined_and_a_surname_is_spelt_alike_in_all_of_them():
    readings = people(
        ("Utterson", "アタスン", "male"),
        ("Gabriel Utterson", "ガブリエル・アターソン", "male", ["Utterson", "the lawyer"]),
        ("Utterson", "アタスン"),
    )
    merged = merge(
        NONE, [*readings, Notes(address=[formal("the lawyer", "Poole"), formal("Utterson", "Gabriel Utterson")])]
    )
    assert merged.people == [Person("Utterson", "アタスン", "male", ["Gabriel Utterson", "the lawyer"])]
    assert merged.terms == [Term("Gabriel Utterson", "ガブリエル・アタスン")]
    assert merged.address == [formal("Utterson", "Poole")]


def test_a_family_name_or_a_clash_of_genders_joins_nobody():
    sisters = people(
        ("Jane", "Jane", "female", ["Bennet"]), ("Lydia", "Lydia", "female", ["Bennet"]), ("Bennet", "Bennet")
    )
    couple = people(("Mrs. Ash", "Frau Ash", "female", ["Ash"]), ("Ash", "Ash", "male"))
    assert [len(merge(NONE, readings).people) for readings in (sisters, couple)] == [3, 2]


_NAMES = st.sampled_from(["Ann", "Ann Lee", "Lee", "Bo", "Cy"])
_PEOPLE = st.builds(
    Person, _NAMES, _NAMES, st.sampled_from(["male", "female", "unknown"]), st.lists(_NAMES, max_size=2)
)
_READINGS = st.lists(st.builds(Notes, st.lists(_PEOPLE, max_size=3), st.just([]), st.just([])), max_size=4)


@settings(max_examples=150)
@given(_READINGS, _READINGS)
def test_every_name_gets_one_spelling_which_no_later_reading_changes(first, later):
    before = merge(NONE, first)
    after = merge(before, first + later)
    assert before.spellings().items() <= after.spellings().items()
    assert after.spellings().keys() == {person.name for reading in first + later for person in reading.people}
    assert len(notes.entries(after)) == len(after.people) + len(after.terms)


def test_a_persons_correction_outlasts_later_readings():
    read = Notes([Person("Ann", "Ann", "male"), Person("Ghost", "Geist")], [Term("Mill", "Mühle")])
    wanted = Notes([Person("Ann", "Anna", "female")], [Term("Mill", "Mühle")], [formal("Ann", "Bo")])
    corrections = notes.differences(read, wanted)
    assert notes.corrected(read, corrections) == wanted
    later = merge(read, people(("Ann", "Änne", "male"), ("Ghost", "Spuk"), ("Bo", "Bo")))
    assert notes.corrected(later, corrections).people == [Person("Ann", "Anna", "female"), Person("Bo", "Bo")]


def test_every_page_gets_the_main_people_and_the_minor_ones_near_it_and_a_glossary_outranks_the_notes():
    main = [Person(f"Main{letter}", f"Haupt{letter}") for letter in "abcdefghijkl"[:MAIN_PEOPLE]]
    minor = [Person("Guest", "Gast", aliases=["the clerk"]), Person("Carew", "Karu"), Person("Bradshaw", "Bredscho")]
    known = Notes(
        [*main, *minor],
        [Term("Soho", "Zoho"), Term("draught", "Trank")],
        [formal("Guest", "Maina"), formal("Bradshaw", "Maina")],
    )
    page = PageInput("en", "de", ["Carew went to Soho."], before="Said the clerk.", glossary={"Soho": "Soho"})
    sent = Briefing(known, {"Soho": "Soho", "Mainb": "Berta"}).brief(page, ["One.", "Two."])
    assert [person.translation for person in sent.people[:2] + sent.people[sent.main_people :]] == [
        "Haupta",
        "Berta",
        "Gast",
        "Karu",
    ]
    assert (sent.glossary, sent.address) == ({"Soho": "Soho", "Carew": "Karu"}, [formal("Guest", "Maina")])
    assert sent.story == "One. Two."


def test_a_reading_keeps_what_is_usable_of_a_models_answer():
    output = {
        "summary": ["no text"],
        "people": [{"name": " <m1>Tom</m1> &amp;\tco ", "gender": "m", "aliases": "Tommy"}, {"name": ""}, 7],
        "terms": [
            {"source": "Mill", "target": "Mühle"},
            {"source": "invented", "target": "erfunden"},
            {"source": "mill"},
        ],
        "address": [formal("Tom", "Ann"), formal("Tom", "Tom"), formal("Tom", "Bo", "rude")],
    }
    assert findings.reading(output, ["At the <m1>mill</m1>."]) == notes.Reading(
        [Person("Tom & co", "Tom & co")], [Term("Mill", "Mühle")], [formal("Tom", "Ann")], ""
    )
