import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pypdfium2
import pytest

import octavo_documents as documents
from octavo_documents.sandbox import ChildFailed
from tests.support import books
from tests.support.waiting import eventually


def reader_under(pid):
    def readers():
        for child in psutil.Process(pid).children():
            try:
                if "octavo_documents.child" in child.cmdline():
                    yield child
            except psutil.Error:
                continue

    return eventually(lambda: next(readers(), None), "the child process")


@pytest.fixture
def stuck(tmp_path):
    """A file whose reading never ends."""
    os.mkfifo(path := tmp_path / "stuck")
    (tmp_path / "scan").write_bytes(books.scan(books.pdf()))
    return {"path": tmp_path / "scan", "notes": path}


def test_books_go_through_child_processes_side_by_side(tmp_path):
    def translate(name, data):
        (path := tmp_path / name).write_bytes(data)
        book = documents.read(path, name=f"{name}.wrong")
        pages = [(page.segments, list(map(books.rot13, page.segments))) for page in book.pages]
        out = tmp_path / f"{name}.out"
        return book, documents.write(path, out, name=name, source_language="en", target_language="de", pages=pages)

    with ThreadPoolExecutor() as pool:
        (text, as_text), (epub, as_epub), (_, as_pdf) = pool.map(
            translate, "abc", [books.text(), books.epub(), books.pdf()]
        )
    assert (text.title, text.language, len(text.pages), text.cover) == ("a", "en", 3, None)
    assert (epub.title, epub.cover.content[:2]) == ("The Lamp", b"\xff\xd8")
    assert (as_text.extension, as_epub.media_type, as_pdf.extension) == ("txt", "application/epub+zip", "pdf")
    assert (tmp_path / "a.out").read_text() == books.rot13(books.text().decode()) + "\n"


@pytest.mark.parametrize(
    ("setting", "value", "code"),
    [("MAX_BYTES", 10, "too_large"), ("CPU_SECONDS", 1, "too_complex")]
    + [("MEMORY_BYTES", 60 * 2**20, "too_complex")] * (sys.platform == "linux"),
)
def test_a_book_that_needs_too_much_is_refused(tmp_path, monkeypatch, setting, value, code):
    monkeypatch.setenv(f"OCTAVO_DOCUMENT_{setting}", str(value))
    (path := tmp_path / "book").write_bytes(books.epub("<p>a <i>b</i> c</p>" * 400_000))
    with pytest.raises(documents.Unreadable) as refusal:
        documents.read(path, name="book")
    assert refusal.value.code == code


@pytest.mark.skipif(sys.platform != "linux", reason="memory is limited only on Linux")
def test_a_long_book_is_typeset_in_the_memory_of_a_short_one(tmp_path, monkeypatch):
    monkeypatch.setenv("OCTAVO_DOCUMENT_MEMORY_BYTES", str(350 * 2**20))
    chapters = (
        f"<h1>Chapter {n}</h1>" + "".join(f"<p>{n}.{m} {books.SENTENCE * 12}</p>" for m in range(25)) for n in range(40)
    )
    (path := tmp_path / "book").write_bytes(books.epub(*chapters))
    out = tmp_path / "out"
    documents.write(path, out, name="book", source_language="en", target_language="de", pages=[], format="pdf")
    assert len(pypdfium2.PdfDocument(out)) > 400


def test_a_child_killed_from_outside_is_not_the_files_fault(stuck):
    with ThreadPoolExecutor() as pool:
        reading = pool.submit(documents.read, name="book", **stuck)
        reader_under(os.getpid()).kill()
        with pytest.raises(ChildFailed):
            reading.result()


def test_the_child_is_given_none_of_the_services_secrets(stuck, monkeypatch):
    for name in ("OCTAVO_ADMIN_KEY", "OCTAVO_DATABASE_URL", "AWS_SECRET_ACCESS_KEY", "AN_ENGINES_KEY"):
        monkeypatch.setenv(name, "a secret")
    with ThreadPoolExecutor() as pool:
        pool.submit(documents.read, name="book", **stuck)
        child = reader_under(os.getpid())
        try:
            given = child.environ()
        finally:
            child.kill()
    assert "a secret" not in given.values()
    assert given["PATH"] == os.environ["PATH"]


def test_a_child_that_hangs_is_given_up_to_be_tried_again(stuck, monkeypatch):
    monkeypatch.setenv("OCTAVO_DOCUMENT_WALL_SECONDS", "1")
    with pytest.raises(ChildFailed, match="WALL_SECONDS"):
        documents.read(name="book", **stuck)


def test_a_killed_parent_leaves_no_child_and_no_files(stuck, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    script = "import sys, octavo_documents as d; d.read(sys.argv[1], name='book', notes=sys.argv[2])"
    with subprocess.Popen(
        [sys.executable, "-c", script, *stuck.values()], env=os.environ | {"TMPDIR": str(scratch)}
    ) as parent:
        child = reader_under(parent.pid)
        parent.send_signal(signal.SIGKILL)

    def ended():
        try:
            return child.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    eventually(ended, "the end of the child")
    assert list(scratch.iterdir()) == []


def test_importing_the_interface_loads_no_parser():
    script = (
        "import sys, octavo_documents.text_encoding; print({'lxml', 'pypdfium2', 'PIL', 'pydantic'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
