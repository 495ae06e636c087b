"""What was paid for comes back, whatever the readers have become since."""

import json
import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from octavo_documents import Unreadable, inline, jobs
from octavo_documents.limits import Limits
from octavo_documents.reading import Reading
from tests.support import books
from tests.unit.documents.desk import pdf_text
from tests.unit.documents.samples import LITHUANIAN, SAMPLES

FIRST_RELEASE = "5e7cd46"
STORE = """
import json, pathlib, sys
sys.path[:0] = map(str, pathlib.Path("libs").absolute().iterdir())
from octavo_documents import jobs, limits
from tests.support.books import rot13
assert jobs.__file__.startswith(str(pathlib.Path.cwd()))
for folder in pathlib.Path("stored").iterdir():
    given = {"path": folder / "source", "name": "book", "notes": folder / "notes"}
    book = jobs.read(limits.Limits(**json.loads(sys.argv[1])), language=None, **given)
    given |= {"source_language": book["language"], "target_language": "de", "format": None, "bilingual": False}
    given["pages"] = [(page, list(map(rot13, page))) for _, page in book["pages"]]
    jobs.write(limits.Limits(**json.loads(sys.argv[1])), out=folder / "released", **given)
    (folder / "book").write_text(json.dumps(book))
"""


def words(data):
    if data.startswith(b"PK"):
        data = b" ".join(part for name, part in books.unzipped(data).items() if re.search("ml$|ncx$", name))
    return Counter(re.findall(r"[^\W\d]+", pdf_text(data) if data.startswith(b"%PDF") else data.decode()))


def check_as_stored_by_the_first_release(files, folder, desk):
    archive = ["git", "archive", FIRST_RELEASE, "libs", "tests/support"]
    source = subprocess.check_output(archive, cwd=Path(__file__).parents[3])
    subprocess.run(["tar", "-x", "-C", folder], input=source, check=True)
    for name, data in files.items():
        (folder / "stored" / name).mkdir(parents=True)
        (folder / "stored" / name / "source").write_bytes(data)
    subprocess.run([sys.executable, "-c", STORE, json.dumps(desk.limits)], cwd=folder, check=True)
    for stored in (folder / "stored" / name for name in files):
        book = json.loads((stored / "book").read_text())
        pages, reading = [(page, None) for _, page in book["pages"]], Reading.load(stored / "notes")
        again, _ = jobs._reopen(stored / "source", Limits(**desk.limits), book["language"], reading, pages)
        found = [page.segments for page in jobs.paginate(again.passages, "")[1]]
        assert found == [page for _, page in book["pages"]], stored.name
        jobs.write(
            Limits(**desk.limits),
            path=stored / "source",
            out=stored / "today",
            name="book",
            source_language=book["language"],
            target_language="de",
            pages=[(page, list(map(books.rot13, page))) for page in found],
            format=None,
            bilingual=False,
            notes=stored / "notes",
        )
        paid = words(" ".join(books.rot13(segment) for page in found for segment in page).encode())
        delivered = paid & words((stored / "released").read_bytes())
        assert delivered and not delivered - words((stored / "today").read_bytes()), stored.name


def test_books_stored_by_the_first_release_are_read_and_exported_as_they_were(desk, tmp_path):
    check_as_stored_by_the_first_release(SAMPLES, tmp_path, desk)


def test_a_book_keeps_the_encoding_that_the_first_release_guessed_right_or_wrong(desk, tmp_path):
    texts = [(LITHUANIAN, "iso8859_4"), ("Смотритель зажёг лампу. Dusk fell.", "iso8859_5"), ("Der Wärter", "cp850")]
    files = {encoding: text.encode(encoding) for text, encoding in texts}
    files["epub"] = books.zipped(
        books.unzipped(books.epub("<p>Dusk</p>", "<p>Dawn</p>"))
        | {f"book/{n}.xhtml": f"<html><p>{text}</p></html>".encode(it) for n, (text, it) in enumerate(texts[:2], 1)}
    )
    check_as_stored_by_the_first_release(files, tmp_path, desk)


@pytest.mark.slow
@pytest.mark.skipif(not os.environ.get("OCTAVO_CORPUS"), reason="OCTAVO_CORPUS is not set")
@pytest.mark.soak
def test_real_books_stored_by_the_first_release_are_read_and_exported_as_they_were(desk, tmp_path):
    paths = [path for path in Path(os.environ["OCTAVO_CORPUS"]).iterdir() if path.suffix != ".tsv"]
    check_as_stored_by_the_first_release({path.name: path.read_bytes() for path in paths}, tmp_path, desk)


def test_a_reader_that_spells_punctuation_anew_still_places_every_translation(desk, monkeypatch):
    desk.read("He waited… and waited.\n\nHe waited, and waited.")
    monkeypatch.setattr(inline, "tidy", lambda text: text.replace("…", "..."))
    assert desk.write().decode() == "Ur jnvgrq… naq jnvgrq.\n\nUr jnvgrq, naq jnvgrq.\n"


@pytest.mark.parametrize("lost", ["Gone text", "Yes."])
def test_an_export_fails_if_a_translation_has_no_place(desk, lost):
    desk.read("Yes.")
    with pytest.raises(Unreadable, match=r"1 paragraph.*page 2") as refusal:
        desk.write(pages=[(["Yes."], ["Ja."]), ([lost], ["Doch."])])
    assert refusal.value.code == "unplaced_text"
    assert desk.write(pages=[(["Yes."], ["Ja."]), ([lost], None)]) == b"Ja.\n"


def test_repeated_words_keep_their_own_translations_after_a_picture_that_shares_them(desk):
    desk.read('<html><p><img alt="Yes."></p><p>Yes.</p><p>No.</p><p>Yes.</p>')
    result = desk.write(pages=[(["Yes.", "No.", "Yes."], ["Ja.", "Nein.", "Doch."])])
    assert b"<p>Ja.</p><p>Nein.</p><p>Doch.</p>" in result
