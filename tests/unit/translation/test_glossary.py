import pytest

from octavo_translation import glossary

TERMS = {"whale": "Wal", "Ahab, Captain": "Kapitän Ahab"}


@pytest.mark.parametrize(
    "text",
    [
        'source,target\nwhale,Wal\n"Ahab, Captain",Kapitän Ahab\n',
        "whale;Wal\r\nAhab, Captain;Kapitän Ahab",
        "whale\tWal\rAhab, Captain\tKapitän Ahab\r",
        "\ufeffsep=|\nwhale|Wal\nAhab, Captain|Kapitän Ahab\n",
        "Terms, second draft;;\n;;\nEnglish;Deutsch;Notes\nwhale;Wal;big, wet\n;;\nPeople;;\nAhab, Captain;Kapitän Ahab;",
        "Book:;Moby-Dick\n\nNo;Translation;Term\n1;Wal;whale\n2;Kapitän Ahab;Ahab, Captain\n",
        'My terms\n\n,whale ,\u00a0Wal\n, "Ahab,\nCaptain" ,Kapita\u0308n Ahab\n,whale,Wal\n',
        "EN;DE\nwhale;Wal\nEN;DE\nAhab, Captain;Kapitän Ahab\nharpoon;\n",
        "Deutsch;English\nWal;whale\nKapitän Ahab;Ahab, Captain",
        "English;French;German\nwhale;baleine;Wal\nAhab, Captain;capitaine Achab;Kapitän Ahab",
    ],
)
def test_a_glossary_is_read_as_spreadsheets_save_it(text):
    assert glossary.read_csv(text, "de") == TERMS


@pytest.mark.parametrize(
    ("text", "language", "translation"),
    [
        ("No.;English term;German term\n1;boat;Boot", "de", "Boot"),
        ("ID;EN;DE\n1;boat;Boot", "de", "Boot"),
        ("Lfd. Nr.;Vorlage;Fassung\n1;boat;Boot", "de", "Boot"),
        ("Englisch;Deutsch\nboat;Boot", "de", "Boot"),
        ("Allemand;Anglais\nBoot;boat", "de", "Boot"),
        ("Name;Übersetzung\nboat;Boot", "de", "Boot"),
        ("Figur;Übersetzung (Entwurf)\nboat;Boot", "de", "Boot"),
        ("Deutscher Begriff;Englischer Begriff\nBoot;boat", "de", "Boot"),
        ("Term (EN),Term (FR),Term (DE)\nboat,bateau,Boot", "de", "Boot"),
        ("Glossary;Moby-Dick\nEnglish;Deutsch\nboat;Boot", "de", "Boot"),
        ("English,Deutsch,日本語\nboat,Boot,舟", "ja", "舟"),
        ("English,한국어\nboat,배", "ko", "배"),
        ("英語,日本語\nboat,舟", "ja", "舟"),
        ("English,Portuguese,Portuguese (Brazil)\nboat,barco,bote", "pt-BR", "bote"),
    ],
)
def test_headings_are_known_in_any_language_and_numbers_are_no_terms(text, language, translation):
    reading = glossary.read_table(text, language)
    assert (reading.terms, reading.warning) == ({"boat": translation}, None)


@pytest.mark.parametrize(
    "first",
    [
        *[("English", "Englisch"), ("German", "Deutsch"), ("sea", "See"), ("term", "Frist"), ("no", "nein")],
        *[("goal", "Ziel"), ("translation", "Übersetzung"), ("name", "Name"), ("1984", "1984"), ("Links", "Rechts")],
    ],
)
def test_a_first_row_that_may_be_a_term_is_kept_and_pointed_out(first):
    reading = glossary.read_table(",".join(first) + "\nwhale,Wal", "de")
    assert reading.terms == dict([first, ("whale", "Wal")])
    assert f"“{first[0]}” = “{first[1]}” was read as the first term" in reading.warning


def test_a_term_that_looks_like_headings_drops_no_term_above_it():
    terms = {"whale": "Wal", "word": "Ziel", "it": "de", "name": "Bedeutung"}
    assert glossary.read_csv("\n".join(map(",".join, terms.items())), "de") == terms


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "two columns"),
        ("whale\nharpoon\n", "two columns"),
        ("PK\x03\x04", "save it as CSV"),
        ("whale,Wal\nwhale,Fisch\n", "row 2 gives 'whale' a second"),
        ("English,French\nwhale,baleine\n", "none for German"),
        ("whale,Wal\n,Fisch\n", "row 2 lacks"),
        ('whale,Wal\nsea,"See\nship,Schiff\n', "quotation mark"),
        ("whale," + "a" * 201, "longer than 200"),
        ("".join(f"t{number},x\n" for number in range(20_001)), "at most 20,000"),
    ],
    ids=range(9),
)
def test_a_bad_glossary_is_refused_with_its_cause(text, cause):
    with pytest.raises(glossary.BadGlossary, match=cause):
        glossary.read_csv(text, "de")


def test_an_export_runs_no_formula_and_reads_back_the_same():
    terms = {"=1+1": "@home", "'=x": "-ish", 'say "hi", all': "a;b", "'tis": "+", "source": "Quelle"}
    terms |= {"a;=1": "＝2", "b;'=1": "c; -d"}
    text = glossary.write_csv(terms)
    assert "a;'=1,'＝2" in text
    assert "'=1+1,'@home" in text
    assert glossary.read_csv(text, "de") == terms
    assert glossary.read_csv(glossary.write_csv({}), "de") == {}


@pytest.mark.parametrize(
    ("term", "segment", "found"),
    [
        ("whale", "Whales!", True),
        ("whale", "A whalebone.", False),
        ("Will", "He will go.", False),
        ("Will", "WILL’S HAT", True),
        ("White Rabbit", "the <m1>White</m1>\u00a0Rabbit", True),
        ("O'Brien", "O’Brien came.", True),
        ("R&D (new)", "in R&amp;D (new).", True),
        ("那美", "那美さんが来た", True),
        ("Tokyo", "彼はTokyoへ行った", True),
    ],
)
def test_a_term_is_found_as_a_reader_would_find_it(term, segment, found):
    assert bool(glossary.on_page({term: "x"}, [segment])) == found


def test_one_glossary_serves_many_pages_and_tells_apart_terms_that_begin_alike():
    terms = {f"The Party of the Part {number}": f"Partei {number}" for number in range(2000)} | {"λόγος": "Wort"}
    built = glossary.Glossary(terms)
    terms.clear()
    assert built.on_page(["THE PARTY OF THE PART 19, not The Party of the Part 2000."]) == {
        "The Party of the Part 19": "Partei 19"
    }
    text = "İ \n The  Party of\nthe Part 7s, ΛΌΓΟΣ"
    assert [(text[start:end], term) for start, end, term in built.find(text)] == [
        ("The  Party of\nthe Part 7s", "The Party of the Part 7"),
        ("ΛΌΓΟΣ", "λόγος"),
    ]
    assert glossary.Glossary({}).find(text) == []


def test_the_longer_of_two_overlapping_terms_counts():
    terms = {"Time": "Zeit", "Time Machine": "Chronomobil"}
    assert not glossary.missed(terms, "The Time Machine.", "Das Chronomobil.")
    assert glossary.missed(terms, "The Time Machine.", "Die Zeitmaschine.")


def test_recurring_names_are_proposed_and_ordinary_words_are_not():
    book = ["Then Mr. Utterson met <m1>Edward Hyde</m1>. Suddenly he left. “I’ll go,” said Utterson’s friend."] * 3
    assert glossary.propose([*book, "He saw London once."], "en") == [("Utterson", 6), ("Edward Hyde", 3)]


def test_german_nouns_are_not_all_proposed():
    book = ["Da sah Gregor die Tür, und der Vater rief nach Gregor. Eine Tür schlug."] * 3
    assert glossary.propose(book, "de") == [("Gregor", 6)]
