"""With a stand-in for the model, in which a word means the same in any case and nothing else does."""

import zlib

import numpy as np
import pytest

from octavo_worker.domain import meaning
from octavo_worker.domain.sentence_alignment import Link, Sentence, align


def sentence(text):
    seeds = (zlib.crc32(word.lower().encode()) for word in text.split())
    return Sentence(text, np.array([np.random.default_rng(seed).normal(size=256) for seed in seeds], dtype=np.float32))


def side(plan, length=16):
    """The plan `a bc` is two sentences: one that says a, and one that says b and c."""
    return [sentence(" ".join(f"{it}{n}" for it in ideas for n in range(length))) for ideas in plan.split()]


def ideas(sentences):
    return " ".join("".join(dict.fromkeys(word[0] for word in it.text.split())) for it in sentences)


def found(*paragraphs, length=16):
    page = [Link(side(source, length), side(draft, length)) for source, draft in paragraphs]
    return [(doubt.segment, doubt.kind) for doubt in meaning.doubts(page)]


@pytest.mark.parametrize(
    ("source", "draft", "links"),
    [
        ("a b c", "A B C", "a=A, b=B, c=C"),
        ("ab c", "A B C", "ab=A B, c=C"),
        ("a b c d", "A BCD", "a=A, b c d=BCD"),
        ("ab c", "A BC", "ab c=A BC"),
        ("a b c", "A C", "a=A, b=, c=C"),
        ("a b c", "B", "a=, b=B, c="),
        ("a b", "X A B Y", "=X, a=A, b=B, =Y"),
        ("a b c", "AC", "a c=AC, b="),
        ("a", "", "a="),
        ("", "", ""),
    ],
)
def test_sentences_are_linked_in_order(source, draft, links):
    aligned = align(side(source), side(draft))
    assert ", ".join(f"{ideas(link.source)}={ideas(link.draft)}" for link in aligned) == links


def test_each_doubt_names_its_paragraph_and_kind():
    page = [("a bc", "A B C"), ("d e f", "D F"), ("g h", "G X H"), ("i j", "Y Z"), ("k", "")]
    assert found(*page) == [(2, "omission"), (3, "addition"), (4, "meaning"), (5, "omission")]


def test_swapped_paragraphs_say_where_they_belong():
    first, second = meaning.doubts([Link(side("a b"), side("C D")), Link(side("c d"), side("A B"))])
    assert "another paragraph: “c0 c1" in first.note
    assert "another paragraph: “a0 a1" in second.note


def test_a_sentence_that_says_something_else_is_quoted():
    garbled = sentence(" ".join([*(f"b{n}" for n in range(5)), *(f"x{n}" for n in range(11))]))
    [doubt] = meaning.doubts([Link(side("a b c"), [*side("A"), garbled, *side("C")])])
    assert doubt.kind == "meaning" and "“b0 b1" in doubt.note


def test_a_moved_sentence_and_short_lines_raise_no_doubt():
    assert found(("a b c d e", "B C D E A")) == []
    assert found(("a", "X"), ("a b c d e", "A B D E"), length=5) == []


def test_a_paragraph_has_at_most_three_doubts():
    assert found(("a b c d e f g", "D")) == [(1, "omission")] * 3


def test_a_huge_paragraph_is_cut_and_the_cut_raises_no_doubt(monkeypatch):
    source, draft = meaning.sentences_of("It rained. " * 100_000, "x" * 1_000_000)
    assert len(source) == len(draft) == meaning.MOST_SENTENCES
    monkeypatch.setattr(meaning, "MOST_SENTENCES", 6)
    assert found(("ab cd e f g h", "A B C D E F")) == []
    assert found(("ab cd e f g h", "A B E F G H")) == [(1, "omission")]


@pytest.mark.parametrize(
    ("draft", "expected"),
    [
        ("„Geh <m1>weg</m1>.“ Er ging.<m2/>Sie &amp; er nicht. 12.", ["„Geh weg.“", "Er ging.", "Sie & er nicht. 12."]),
        ("«\u00a0Va.\u00a0» Il partit. «\u00a0Bon.\u00a0»", ["«\u00a0Va.\u00a0»", "Il partit.", "«\u00a0Bon.\u00a0»"]),
        ("वह गया। वह आई।", ["वह गया।", "वह आई।"]),
        ("<m1>Go.</m1>", []),
    ],
)
def test_a_draft_is_cut_into_plain_sentences(draft, expected):
    assert meaning.sentences_of("Go.", draft)[1] == expected
