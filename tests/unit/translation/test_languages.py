import pytest

from octavo_runtime.settings import BadSetting
from octavo_translation import languages
from octavo_translation.settings import SMALL_MODEL_PAIRS, LanguageSettings


@pytest.fixture(autouse=True)
def no_engine(monkeypatch):
    for name in ("OCTAVO_LLM_URL", "OCTAVO_RUNPOD_URL", "OCTAVO_LANGUAGE_PAIRS"):
        monkeypatch.delenv(name, raising=False)


@pytest.mark.parametrize(
    ("typed", "tag"),
    [
        *((typed, "de") for typed in ("de", " DE ", "deu", "ger", "German", "deutsch")),
        ("pt_br", "pt-BR"),
        ("Brazilian Portuguese", "pt-BR"),
        ("zh-hant-tw", "zh-Hant-TW"),
        ("es-419", "es-419"),
        ("sl-rozaj-biske", "sl"),
        ("iw", "he"),
        ("日本語", "ja"),
    ],
)
def test_a_language_is_understood_however_it_is_typed(typed, tag):
    assert languages.normalise(typed) == tag


@pytest.mark.parametrize("typed", ["", "xx", "und", "de-XQ", "de; drop table", "Germanish", "de\0"])
def test_an_unknown_language_is_refused_with_examples(typed):
    with pytest.raises(languages.UnknownLanguage, match="such as de"):
        languages.normalise(typed)


def test_every_language_on_the_menu_is_taken_by_tag_and_by_name():
    menu = languages.known()
    assert len(menu) > 150
    assert all(languages.normalise(tag) == tag for tag in menu)
    assert all(languages.name(languages.normalise(name)) == name for name in menu.values() if len(name) > 3)


def test_a_pair_that_is_not_on_offer_is_refused_with_those_that_are():
    why = languages.refusal(SMALL_MODEL_PAIRS, "en", "es")
    assert all(words in why for words in ("English to Spanish", "English to French", "OCTAVO_LLM_URL"))
    assert languages.refusal(SMALL_MODEL_PAIRS, "fr", "de")
    assert languages.refusal(SMALL_MODEL_PAIRS, None, "es")


def test_regional_variants_count_as_their_language():
    assert languages.refusal(SMALL_MODEL_PAIRS, "en-US", "de-CH") is None
    assert languages.refusal(SMALL_MODEL_PAIRS, None, "fr-CA") is None
    assert "already in English" in languages.refusal(None, "en-US", "en-GB")


def test_the_offer_follows_the_engine_unless_it_is_set(monkeypatch):
    assert LanguageSettings.load().pairs() == SMALL_MODEL_PAIRS
    monkeypatch.setenv("OCTAVO_LLM_URL", "http://127.0.0.1:1/v1")
    assert LanguageSettings.load().pairs() is None
    monkeypatch.setenv("OCTAVO_LANGUAGE_PAIRS", "German:EN, en:pt_br")
    assert LanguageSettings.load().pairs() == [("de", "en"), ("en", "pt-BR")]


@pytest.mark.parametrize("pairs", ["en-de", "en:xx", ","])
def test_unreadable_pairs_stop_start_up(monkeypatch, pairs):
    monkeypatch.setenv("OCTAVO_LANGUAGE_PAIRS", pairs)
    with pytest.raises(BadSetting, match="OCTAVO_LANGUAGE_PAIRS"):
        LanguageSettings.load()
