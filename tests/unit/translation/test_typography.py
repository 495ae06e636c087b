"""In the tables, ~ stands for a no-break space and ^ for a narrow one."""

import random
import re

import pytest

from octavo_segments import fault, tags
from octavo_translation.typography import STYLES, apply, example

NESTED = "\"She said 'no' to me,\" he said."
ALTERNATIVES = [style for style in STYLES if style not in ("auto", "none")]


def page(text):
    return text.replace("~", "\u00a0").replace("^", "\u202f").split("¶")


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        ("en", "“Aa ‘bb’ cc”"),
        ("de", "„Aa ‚bb‘ cc“"),
        ("de-AT", "„Aa ‚bb‘ cc“"),
        ("de-CH", "«Aa ‹bb› cc»"),
        ("fr", "«~Aa “bb” cc~»"),
        ("fr-CH", "«^Aa ‹^bb^› cc^»"),
        ("es", "«Aa “bb” cc»"),
        ("es-419", "“Aa ‘bb’ cc”"),
        ("pt-BR", "“Aa ‘bb’ cc”"),
        ("pt-PT", "«Aa “bb” cc»"),
        ("nl", "‘Aa “bb” cc’"),
        ("pl", "„Aa «bb» cc”"),
        ("hu", "„Aa »bb« cc”"),
        ("ru", "«Aa „bb“ cc»"),
        ("sv", "”Aa ’bb’ cc”"),
        ("ar", "”Aa ’bb‘ cc“"),
        ("ja", "「Aa 『bb』 cc」"),
        ("zh", "“Aa ‘bb’ cc”"),
        ("zh-Hant", "「Aa 『bb』 cc」"),
        ("zh-Hans-HK", "“Aa ‘bb’ cc”"),
        ("haw", "\"Aa 'bb' cc\""),
    ],
)
def test_each_language_has_its_own_marks(language, expected):
    assert [example(language, "auto")] == page(expected)
    assert apply(page(expected), language, "guillemets-inward") == ["»Aa ›bb‹ cc«"]


@pytest.mark.parametrize(
    "written",
    [
        NESTED,
        "“She said ‘no’ to me,” he said.",
        "‘She said “no” to me,’ he said.",
        "'She said \"no\" to me,' he said.",
        '"She said "no" to me," he said.',
        "« She said ‹ no › to me, » he said.",
        "« She said « no » to me, » he said.",
        "»She said ›no‹ to me,« he said.",
        "”She said ’no’ to me,” he said.",
        "„She said ‚no' to me,\" he said.",
        "«She said 'no’ to me,” he said.",
        "「She said 『no』 to me,」 he said.",
    ],
)
def test_whichever_marks_the_model_wrote(written):
    assert apply([written], "de") == ["„She said ‚no‘ to me,“ he said."]


CASES = [
    # Tags
    ("de", '"<m1>Ja</m1>", sagte <m2>"er"</m2>.<m3/>', "„<m1>Ja</m1>“, sagte <m2>„er“</m2>.<m3/>"),
    ("de", 'Tippe "<m1/>" ein.<m2/>"Gut."<m3/>', "Tippe „<m1/>“ ein.<m2/>„Gut.“<m3/>"),
    ("fr", "<m1>Quoi</m1>? L'<m2>eau </m2>! A &amp; B &lt; C", "<m1>Quoi</m1>^? L’<m2>eau^</m2>! A &amp; B &lt; C"),
    ("de", "« <m1>Ja </m1>»", "„<m1>Ja</m1>“"),
    # Quotations that stay open, or were opened earlier
    ("de", '"Eins \'a\' b.¶"Zwei."', "„Eins ‚a‘ b.¶„Zwei.“"),
    ("de", "\"Eins,¶'zwei' und¶drei.\"", "„Eins,¶‚zwei‘ und¶drei.“"),
    ("de", "und 'zwei' dazu.\"", "und ‚zwei‘ dazu.“"),
    ("de", '"Eins, sagte er. "Zwei."¶Er rief "drei".', "„Eins, sagte er. „Zwei.“¶Er rief „drei“."),
    ("en", "'The boys' room was empty.¶'So I left.'", "“The boys’ room was empty.¶“So I left.”"),
    # Apostrophes
    ("en", "'Tis rock 'n' roll of the '90s, isn't it?", "’Tis rock ’n’ roll of the ’90s, isn’t it?"),
    (
        "en",
        "'It's the boys' room,' he said, 'and I'm goin' in.'",
        "“It’s the boys’ room,” he said, “and I’m goin’ in.”",
    ),
    ("en", "The 'cats' in the boys' room.", "The “cats” in the boys’ room."),
    ("en", "\"'Twas James' hat, give 'em that.\"", "“’Twas James’ hat, give ’em that.”"),
    ("de", "\"Wie geht's? So 'ne Sache mit Hans' Hut.\"", "„Wie geht’s? So ’ne Sache mit Hans’ Hut.“"),
    ("nl", "\"'s Avonds zag hij 't, en auto's.\"", "‘’s Avonds zag hij ’t, en auto’s.’"),
    ("it", "Un po' dell'\"amore\".", "Un po’ dell’«amore»."),
    ("fr", "l'\"amour\" d'Anne", "l’«~amour~» d’Anne"),
    ("tr", '"Ali"nin İzmir\'de', "“Ali”nin İzmir’de"),
    ("he", 'ג\'ורג\' אמר "צה"ל" ב"ספר"', "ג׳ורג׳ אמר ”צה״ל” ב”ספר”"),
    ("ko", "\"그는 '사과'를 먹었다\"고", "“그는 ‘사과’를 먹었다”고"),
    # Inches inside quotations
    ("de", '"Er ist 5\'10" groß", sagte sie.', "„Er ist 5'10\" groß“, sagte sie."),
    ("de", '"Eine 12" Platte", und "1984" dazu.', '„Eine 12" Platte“, und „1984“ dazu.'),
    # Dashes and ellipses
    ("de", 'Er kam—spät--und ging - leider. "Aber—"', "Er kam – spät – und ging – leider. „Aber –“"),
    ("en", 'He came – late -- and left. "But –"', "He came—late—and left. “But—”"),
    ("en-GB", "He came—late.", "He came – late."),
    ("ru", '"Да", - сказал он.¶—Нет.', "«Да»,~— сказал он.¶— Нет."),
    ("es", "– Hola —dijo—. ¿Qué?", "—Hola —dijo—. ¿Qué?"),
    ("en", 'Well... "...and so . . . on"', "Well… “…and so … on”"),
    # Spaces, and a script's own signs
    ("fr", 'Il dit: "Quoi?! Non; oui !"', "Il dit~: «~Quoi^?! Non^; oui^!~»"),
    ("fr-CA", 'Il dit: "Quoi ? Non ; oui!"', "Il dit~: «~Quoi? Non; oui!~»"),
    ("fr-CH", 'Il dit: "Quoi?"', "Il dit^: «^Quoi^?^»"),
    ("de", "Er sagte~: Was^? Nein , ja !", "Er sagte: Was? Nein, ja!"),
    ("zh", "他说: \"她叫'小明', 对吗?\"然后...走了(很快).", "他说：“她叫‘小明’，对吗？”然后……走了（很快）。"),
    ("zh", '"你好""再见"--他说', "“你好”“再见”——他说"),
    ("ja", "彼は“はい, そうです!”と言った.", "彼は「はい、そうです！」と言った。"),
    ("ar", "نعم, لماذا?", "نعم، لماذا؟"),
    ("el", '"Γιατί?"', "«Γιατί;»"),
]


@pytest.mark.parametrize(("language", "written", "expected"), CASES)
def test_punctuation_follows_the_language(language, written, expected):
    assert apply(page(written), language) == page(expected)
    assert apply(page(expected), language) == page(expected)


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("de", "Er ist 5'10\" groß, 6' breit, hat einen 27\" Schirm und steht bei 52°31'12\" N."),
        ("de", "Es gilt f'(x) = x' + y'' und A'B', a - b, 5 - 3, 3 : 1 und 1'000."),
        ("de", "1914–1918, Berlin–Paris, –5 Grad, Ein- und Ausgang, -ung, Herr B— und Frau C——."),
        ("fr", "À 12:30, voir https://example.org/l'eau?a=1&amp;b=2--3...x ou www.example.org/a'b (!) :)"),
        ("fr", "Tapez print(\"a: b\"), `echo 'a'; ls`, x = \"y\", d['k'], git --help ou std::map."),
        ("fr", '- un point¶---¶"¶Accueil » Livres'),
        ("ja", "『草枕』は3.14と1,000、12:30にメモ.txtを読む。"),
        ("de", "„Er ist 5’3”, sagte sie, „groß.“"),
        ("en", "Hawai‘i.... 1...5"),
        ("uz", "O'zbek \"tili\" - tog'..."),
    ],
)
def test_what_is_not_prose_punctuation_stays(language, text):
    assert apply(page(text), language) == page(text)


@pytest.mark.parametrize(
    "code", ["http://a...b", "www.a...b", "`a...b`", "f(a...b)", "d[a...b]", "{a...b}", 'x="a...b"', "A'B'"]
)
def test_each_kind_of_code_is_found_when_it_is_alone_on_the_page(code):
    assert apply([f'Er sagte "so {code} und so".'], "de") == [f"Er sagte „so {code} und so“."]


def test_the_source_tells_code_from_prose_and_speech_from_a_list():
    sources = ['echo "a b" | wc', "“Hyde!”", "“Yes.”", "- milk"]
    written = ['echo "a b" | wc', "“Hyde!”", "- Да.", "- молоко"]
    assert apply(written, "ru", sources=sources) == ['echo "a b" | wc', "«Hyde!»", "— Да.", "- молоко"]


def test_a_style_is_chosen_by_name():
    assert apply([NESTED], "de", "none") == [NESTED]
    assert apply(['O\'zbek "tili"...'], "uz", "guillemets") == ["O'zbek «tili»..."]
    assert apply([], "de") == []
    with pytest.raises(ValueError, match="Choose one of auto, double"):
        apply([NESTED], "de", "curly")


def prose(chance, words, space, depth=0):
    parts = []
    for _ in range(chance.randint(1, 4)):
        part = chance.choice(words)
        if depth < 2 and chance.random() < 0.3:
            marks = chance.choice((['""', "“”", "„“", "«»", "»«"], ["''", "‘’", "‚‘", "›‹"])[depth])
            part = marks[0] + prose(chance, words, space, depth + 1) + marks[1]
        elif chance.random() < 0.1:
            part = f"<m1>{part}</m1>"
        parts.append(part + chance.choice(["", "", "", ",", "!", "?", "...", "."]))
    return space.join([chance.choice(words[:2]), *parts])


@pytest.mark.parametrize("language", ["de", "en", "fr", "fr-CH", "nl", "sv", "ru", "zh", "ja"])
def test_any_style_converts_to_any_other(language):
    chance = random.Random(language)
    words, space = ["Wort", "light", "don't", "été", "A &amp; Co", "word — word", "5'10\" tall"], " "
    if language in ("zh", "ja"):
        words, space = ["你好", "世界", "朋友"], ""
    for _ in range(150):
        written = [prose(chance, words, space) for _ in range(2)]
        first, second = chance.choices(["auto", *ALTERNATIVES], k=2)
        assert apply(apply(written, language, first), language, second) == apply(written, language, second), written


def test_any_text_keeps_its_words_and_tags_and_is_set_once():
    chance = random.Random(1)
    pieces = [
        *"\"\"''“”„‘’‚«»‹›「」『』—–-.,:;!?()…=`",
        *" " * 12,
        "\u00a0",
        "--",
        "...",
        "&amp;",
        "<m2/>",
        "<m1>a</m1>",
    ]
    pieces += ["word", "boys", "tis", "l", "5", "10", "你好", "שלום", "نعم", "http://a.b/"] * 2
    for _ in range(3000):
        written = ["".join(chance.choices(pieces, k=chance.randint(0, 12))) for _ in range(2)]
        language = chance.choice(["de", "en", "fr", "fr-CA", "es", "ru", "sv", "he", "ar", "zh", "ja", "haw"])
        style = chance.choice(["auto"] * 5 + ALTERNATIVES)
        result = apply(written, language, style)
        assert apply(result, language, style) == result, (written, language, style)
        for before, after in zip(written, result, strict=True):
            assert re.findall(r"\w+", after) == re.findall(r"\w+", before)
            assert tags(after) == tags(before)
            assert fault(before, after) is None
