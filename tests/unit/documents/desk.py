"""Does the child process's work in this one, which is many times quicker."""

import re

import pypdfium2

from octavo_documents import jobs
from octavo_documents.limits import Limits
from octavo_documents.publishing.files import epubcheck
from octavo_documents.settings import DocumentSettings
from tests.support.books import rot13


class Desk:
    def __init__(self, folder):
        self.path, self.out, self.notes = folder / "source", folder / "out", folder / "notes"
        self.limits = {
            name.removeprefix("document_"): field.default for name, field in DocumentSettings.model_fields.items()
        }

    def read(self, data, language=None, encoding=None, include=(), **limits):
        self.path.write_bytes(data.encode() if isinstance(data, str) else data)
        self.notes.unlink(missing_ok=True)
        self.book = jobs.read(
            Limits(**self.limits | limits),
            path=self.path,
            name="book.bin",
            language=language,
            notes=self.notes,
            encoding=encoding,
            include=include,
        )
        self.pages = [segments for _, segments in self.book["pages"]]
        self.report = self.book["report"]
        self.left_out = {
            omission["kind"]: [text for _, text in omission["places"]] for omission in self.report["left_out"]
        }
        return [segment for page in self.pages for segment in page]

    def write(self, translate=rot13, to="de", format=None, bilingual=False, skip=(), pages=None, **options):
        self.written = jobs.write(
            Limits(**self.limits),
            path=self.path,
            out=self.out,
            name="book.bin",
            source_language=self.book["language"],
            target_language=to,
            pages=pages
            or [(page, None if n in skip else list(map(translate, page))) for n, page in enumerate(self.pages, 1)],
            format=format,
            bilingual=bilingual,
            notes=self.notes,
            **options,
        )
        return self.out.read_bytes()

    def translate(self, data, *arguments, language="en", **options):
        self.read(data, language)
        return self.write(*arguments, **options)


def shuffled(segment, random):
    """A translation with the source's tags in any order and any nesting."""
    words = re.sub(r"</?m\d+/?>", " ", rot13(segment)).split()
    tokens = [f"{word} " for word in words] + re.findall(r"<m\d+/?>", segment)
    random.shuffle(tokens)
    parts, closers = [], []
    for token in tokens:
        while closers and random.random() < 0.3:
            parts.append(closers.pop())
        parts.append(token)
        closers += [token.replace("<", "</")] * bool(re.fullmatch(r"<m\d+>", token))
    return "".join(parts + closers[::-1])


def pdf_text(data):
    return "\n".join(page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(data))


def epubcheck_errors(path):
    return [message for message in epubcheck(epub=str(path), out=None)["messages"] if not message.startswith("Warning")]
