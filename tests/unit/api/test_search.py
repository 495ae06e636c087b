import random

import pytest

from octavo_api.search.domain import matching, names, plans
from octavo_api.search.domain.matching import Query
from octavo_api.search.domain.plans import PageText, Planner
from octavo_pipeline.domain import corrections
from octavo_segments import fault, plain, tags


def query(text, whole_word=False, match_case=True):
    return Query(text, whole_word=whole_word, match_case=match_case)


def replaced(segment, find, new, **options):
    planned = Planner(query(find, **options), new).plan([PageText(1, [segment], [segment])])
    return planned[0].after() if planned else segment


@pytest.mark.parametrize(
    ("segment", "text", "count"),
    [
        ("<m1>A</m1>nna and Annabel", "Anna", 1),
        ("<m1>Anna</m1>bel", "Anna", 0),
        ("Anna<m1/>Berg, Anna<m2>1</m2>", "Anna", 2),
        ("<m1>m</m1> &amp; amp", "m1", 0),
        ("Smith &amp; Son", "Smith & Son", 1),
        ("Mr.\u00a0O’Neil", "Mr. O'Neil", 1),
        ("Rene\u0301 und René", "René", 2),
        ("Rene\u0301", "Rene", 0),
        ("राम और रामायण", "राम", 1),
        ("アリスはアリスだ", "アリス", 2),
        ("a.c abc (x)", "a.c", 1),
        ("ha ha ha, aha ha ha", "ha ha", 2),
    ],
)
def test_whole_words_are_found_as_a_reader_sees_them(segment, text, count):
    assert len(query(text, whole_word=True).spans(segment)) == count


@pytest.mark.parametrize(
    ("segment", "find", "new", "wanted"),
    [
        ("The <m1>White</m1> Rabbit.", "White Rabbit", "March Hare", "The <m1>March</m1> Hare."),
        ("The White <m1>Rabbit</m1>.", "White Rabbit", "Hare", "The <m1>Hare</m1>."),
        ("<m1>A</m1>nna<m2/> ran", "Anna", "Berta", "<m1>B</m1>erta<m2/> ran"),
        ("Oh <m1>Anna</m1>!", "Anna", r"<m2> & \1", r"Oh <m1>&lt;m2&gt; &amp; \1</m1>!"),
        ("a &amp; amp", "amp", "volt", "a &amp; volt"),
        ("Anna", "Anna", "Anna Anna", "Anna Anna"),
    ],
)
def test_a_replacement_keeps_tags_where_they_belong(segment, find, new, wanted):
    assert replaced(segment, find, new) == wanted


def test_any_replacement_gives_the_plain_result_with_every_tag_in_order():
    chance = random.Random(1)
    for _ in range(500):
        pieces = ["".join(chance.choices(["a", "b", " ", "&amp;"], k=chance.randrange(4))) for _ in range(6)]
        segment = "{}<m1>{}<m2/>{}<m3>{}</m3>{}</m1>{}".format(*pieces)
        find, new = ("".join(chance.choices("ab &", k=chance.randrange(least, 5))) for least in (1, 0))
        after = matching.replace(segment, [(span, new) for span in query(find).spans(segment)])
        assert plain(after) == plain(segment).replace(find, new)
        assert tags(after) == tags(segment) and fault(segment, after) is None


def test_a_hit_keeps_its_capitals_where_case_is_ignored():
    assert replaced("Boat, boat, BOAT", "boat", "ship", match_case=False) == "Ship, ship, SHIP"
    assert replaced("Paris, paris, PARIS", "paris", "Paris", match_case=False) == "Paris, Paris, Paris"


def test_a_replacement_that_would_spoil_a_page_or_is_too_large_is_refused(monkeypatch):
    with pytest.raises(plans.BadReplacement, match="it is empty"):
        replaced("<m1>Anna</m1>", "Anna", "")
    with pytest.raises(plans.BadReplacement, match="over its limit"):
        replaced("a" * 100, "a", "b" * 200)
    monkeypatch.setattr(plans, "MOST_HITS", 2)
    with pytest.raises(plans.BadReplacement, match="can change 2 places"):
        replaced("a a a", "a", "b")


def test_the_pipeline_skips_each_paragraph_that_has_changed():
    changes = [(1, 0, "old", "new"), (1, 1, "old", "new"), (2, 0, "old", "new")]
    assert corrections.replace({1: ["old", "edited"]}, changes) == ({1: ["new", "edited"]}, [(1, 1), (2, 0)])


def test_the_term_offered_to_the_glossary_is_the_one_in_the_same_paragraphs():
    source = ["Alice saw the Rabbit.", "Alice ran.", "The Rabbit ran.", "Alice sat."]
    pages = [PageText(1, source, ["Alice sah den Hasen.", "Alice lief.", "Der Hase lief.", "Alice saß."])]
    assert plans.source_term(query("Hase"), pages, ["Alice", "Rabbit"], {}) == "Rabbit"
    assert plans.source_term(query("Hase"), pages, ["Alice"], {"bunny": "Hase"}) == "bunny"
    assert plans.source_term(query("Hase"), pages, ["Alice"], {}) is None


@pytest.mark.parametrize(
    ("before", "after", "known", "wanted"),
    [
        ("Da kam Grete heim.", "Da kam Margarete heim.", [], [("Grete", "Margarete")]),
        ("Da kam Grete.", "Da kam Anna Berg!", [], [("Grete", "Anna Berg")]),
        ("Da kam Grete heim.", "Da ging Grete fort.", ["Grete"], []),
        ("Da kam Grete heim.", "Da kam sie heim.", ["Grete"], []),
        ("Da kam Anna Berg heim.", "Da kam Anna Burg heim.", ["Anna Berg"], [("Anna Berg", "Anna Burg")]),
        ("そこへアリスが来た。", "そこへアリサが来た。", ["アリス"], [("アリス", "アリサ")]),
    ],
)
def test_a_correction_is_seen_to_change_a_name(before, after, known, wanted):
    assert [it[:2] for it in names.renames(before, after, known)] == wanted
