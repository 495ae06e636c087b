import random
import re
import socket

import pytest

from octavo_documents import Unreadable
from tests.support import books
from tests.unit.documents.samples import drawn, mobi, odt


def flagged_as_locked(archive):
    flags = archive.rindex(b"PK\x01\x02") + 8
    return archive[:flags] + b"\x01" + archive[flags + 1 :]


KEYS = f"/O<{'ab' * 32}>/U<{'cd' * 32}>/P -4/V 1/R 2"
BAD = {
    "empty": (b"", "empty"),
    "blank": (b" \r\n* * *\n", "no_text"),
    "only pictures": (books.epub('<p><img src="pixel.png" alt="Gull"/></p>'), "no_text"),
    "blank pdf": (drawn(""), "no_text"),
    "noise": (random.Random(1).randbytes(5000), "unsupported"),
    "picture": (books.PIXEL, "unsupported"),
    "kfx": (b"\xeaDRMION" + bytes(60), "unsupported"),
    "drm kindle": (mobi("Dusk", encryption=2), "drm"),
    "locked doc": (
        b"\xd0\xcf\x11\xe0".ljust(512) + b"\xec\xa5\xc1\0".ljust(11) + b"\1 " + "WordDocument".encode("utf-16-le"),
        "password",
    ),
    "locked odt": (odt("", files={"META-INF/manifest.xml": "<m:encryption-data/>"}), "password"),
    "spreadsheet": (books.zipped({"content.xml": "<o:body><o:spreadsheet/></o:body>"}), "unsupported"),
    "other archive": (books.zipped({"a.txt": "Dusk"}), "unsupported"),
    "cut epub": (books.epub()[:900], "damaged"),
    "cut pdf": (books.pdf()[:900], "damaged"),
    "broken docx": (books.docx("<w:p>"), "damaged"),
    "drm": (books.encrypted("http://www.w3.org/2001/04/xmlenc#aes128-cbc", "book/1.xhtml"), "drm"),
    "drm pdf": (drawn("", "/Encrypt<</Filter/EBX_HANDLER>>"), "drm"),
    "locked archive": (flagged_as_locked(books.epub()), "password"),
    "locked docx": (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "password"),
    "locked pdf": (drawn("", f"/Encrypt<</Filter/Standard{KEYS}>>"), "password"),
    "deep": (books.epub("<div>" * 300 + "Dusk" + "</div>" * 300), "too_deep"),
    "very deep": (books.epub("<div>" * 9000 + "Dusk" + "</div>" * 9000), "too_deep"),
    "deep html": ("<html>" + "<b><div>" * 9000 + "Dusk", "too_deep"),
    "deep markdown": ("# Dusk\n" + ">" * 300 + " Dawn", "too_deep"),
}


@pytest.mark.parametrize("case", BAD)
def test_a_bad_file_is_refused_with_its_cause_and_a_remedy(desk, case):
    data, code = BAD[case]
    with pytest.raises(Unreadable) as refusal:
        desk.read(data)
    assert refusal.value.code == code and ". " in refusal.value.message


@pytest.mark.parametrize(
    ("data", "limit", "code"),
    [
        (books.text(), {"max_bytes": 1000}, "too_large"),
        (books.epub(files={"book/zeros": bytes(10**6)}), {"max_unpacked_bytes": 10**6}, "too_large"),
        (books.epub(), {"max_markup_bytes": 1000}, "too_large"),
        (books.epub(), {"max_files": 5}, "too_large"),
        (books.text(pages=4), {"max_pages": 3}, "too_long"),
        (books.pdf("a #pagebreak() b"), {"max_pages": 1}, "too_long"),
        (books.scan(books.pdf()), {"max_scanned_pages": 0}, "too_long"),
    ],
    ids=lambda value: next(iter(value)) if isinstance(value, dict) else "",
)
def test_a_file_past_a_limit_is_refused(desk, data, limit, code):
    with pytest.raises(Unreadable) as refusal:
        desk.read(data, **limit)
    assert refusal.value.code == code


def test_markup_just_within_the_depth_limit_is_translated(desk):
    assert "Dusk" in desk.read(books.epub("<div>" * 190 + "Dusk" + "</div>" * 190))


def test_font_obfuscation_is_not_drm(desk):
    assert desk.read(books.encrypted("http://www.idpf.org/2008/embedding", "book/font.bin"))


@pytest.mark.parametrize("source", [books.epub(), books.docx(), books.pdf()], ids=["epub", "docx", "pdf"])
def test_a_corrupted_file_is_read_or_refused_and_never_crashes(desk, source):
    choose, refused = random.Random(0), 0
    for _ in range(60):
        data = bytearray(source)
        for _ in range(4):
            data[choose.randrange(len(data))] = choose.randrange(256)
        try:
            desk.read(bytes(data), "en", max_scanned_pages=0)
        except Unreadable:
            refused += 1
    assert refused


def test_entities_that_multiply_are_not_expanded(desk):
    entities = '<!ENTITY a0 "lol">' + "".join(f'<!ENTITY a{n + 1} "{f"&a{n};" * 10}">' for n in range(9))
    page = books.xhtml("<p>Dusk &a9;</p>").replace("<!DOCTYPE html>", f"<!DOCTYPE html [{entities}]>")
    assert desk.read(books.epub(files={"book/1.xhtml": page}))[0] == "Dusk &amp;a9;"


@pytest.mark.parametrize("format", ["epub", "html", "pdf"])
def test_nothing_in_a_book_makes_us_read_a_file_or_open_a_connection(desk, tmp_path, format):
    (text := tmp_path / "secret.txt").write_text("Classified")
    (picture := tmp_path / "secret.png").write_bytes(books.PIXEL)
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/"
        doctype = (
            f'<!DOCTYPE html SYSTEM "{address}" [<!ENTITY a SYSTEM "{text.as_uri()}"><!ENTITY b SYSTEM "{address}">]>'
        )
        pictures = "".join(
            f'<img src="{to}" alt=""/>' for to in (picture, f"../../../..{picture}", picture.as_uri(), address)
        )
        page = books.xhtml(f"<p>Dusk &a; &b;{pictures}</p>").replace("<!DOCTYPE html>", doctype)
        # The failure of one entity hides what became of the other, so the file's also stands alone.
        files = {"book/1.xhtml": page, "book/2.xhtml": page.replace(" &b;", ""), "../escape.txt": "Out"}
        result = desk.translate(books.epub("", "", files=files), format=format)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert [page[0] for page in desk.pages[:2]] == ["Dusk &amp;a; &amp;b;", "Dusk &amp;a;"]
    assert not re.search(rb"escape.txt|data:image|/Subtype ?/Image", result)
