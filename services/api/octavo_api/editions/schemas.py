"""What the routes of editions take and give."""

from datetime import date
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import AfterValidator, Field, StrictBool, model_validator

from octavo_api.editions.domain.isbn import isbn_13
from octavo_api.web.shapes import Body, Resource, Text
from octavo_documents.publication import TRIMS

if TYPE_CHECKING:
    Trim = str
else:
    Trim = Literal[tuple(TRIMS)]
_Line = Annotated[Text, Field(max_length=300), AfterValidator(lambda text: " ".join(text.split()))]
_Lines = Annotated[Text, Field(max_length=4000), AfterValidator(lambda text: "\n".join(text.strip().splitlines()))]
_Isbn = Annotated[str, Field(max_length=40), AfterValidator(isbn_13)]
CoverKind = Literal["uploaded", "plain", "source"]


class MetadataDefaults(Body):
    """A field that is left out stays as it is, and null takes it back to its default."""

    publisher: _Line | None = Field(None, examples=["Harbour Press"])
    translator: _Line | None = Field(None, examples=[None])
    """A person to credit. The file says in any case that a machine translated it."""
    rights: _Lines | None = Field(None, examples=["© 2026 Harbour Press"])


class MetadataChange(MetadataDefaults):
    """A field that is left out stays as it is, and null takes it back to its default."""

    title: _Line | None = None
    subtitle: _Line | None = Field(None, examples=["Roman"])
    description: _Lines | None = Field(None, examples=["Die letzte Fähre legt ab."])
    subjects: list[_Line] | None = Field(None, max_length=50, examples=[["Seefahrt"]])
    author: _Line | None = Field(None, examples=[None])
    """Several are parted by semicolons."""
    isbn: _Isbn | None = Field(None, examples=["978-3-16-148410-0"])
    """The e-book's, which becomes its identifier."""
    print_isbn: _Isbn | None = Field(None, examples=[None])
    published: Annotated[date, Field(ge=date(1900, 1, 1))] | None = None
    """By default, the day of the upload."""
    contents_title: _Line | None = Field(None, examples=[None])
    """The heading of the contents in print."""
    plain_cover: StrictBool | None = None
    """A typographic cover in place of the source's. An uploaded one outranks both."""
    title_page: StrictBool | None = None
    """A typeset title page in the EPUB, in place of the source's."""
    imprint: StrictBool | None = None
    """An imprint page, in place of the source's."""
    vertical: StrictBool | None = None
    """Vertical text in the EPUB, for Japanese or Chinese."""
    right_hand_chapters: StrictBool | None = None
    """In print. Otherwise a chapter starts on the next page."""

    @model_validator(mode="before")
    @classmethod
    def _without_what_is_only_read(cls, sent: Any) -> Any:
        """So that what was read can be changed and sent back."""
        only_read = Metadata.model_fields.keys() - cls.model_fields.keys()
        return {name: it for name, it in sent.items() if name not in only_read} if isinstance(sent, dict) else sent


class SourceEdition(Resource):
    title: str
    identifier: str = Field(examples=["urn:isbn:9780306406157"])
    publisher: str = Field(examples=["Harbour Press"])
    rights: str = Field(examples=["Public domain."])
    has_cover: bool
    title_page_is_picture: bool


class Metadata(Resource):
    identifier: str = Field(examples=["urn:isbn:9783161484100"])
    """The e-book's. Without an ISBN it is one of Octavo's, which a revised edition keeps."""
    title: str
    subtitle: str = Field(examples=["Roman"])
    description: str = Field(examples=["Die letzte Fähre legt ab."])
    subjects: list[str] = Field(examples=[["Seefahrt"]])
    author: str = Field(examples=[""])
    isbn: str = Field(examples=["9783161484100"])
    print_isbn: str = Field(examples=[""])
    publisher: str = Field(examples=["Harbour Press"])
    translator: str = Field(examples=[""])
    rights: str = Field(examples=["© 2026 Harbour Press"])
    published: date
    contents_title: str = Field(examples=["Inhalt"])
    plain_cover: bool
    title_page: bool
    imprint: bool
    vertical: bool
    right_hand_chapters: bool
    cover: CoverKind
    original: SourceEdition
    """What the uploaded file says. Its publisher and rights are not carried over."""


class PreflightFinding(Resource):
    kind: str = Field(examples=["untranslated"])
    blocking: bool
    """A shop or a reader would refuse the book for it. The files can be downloaded all the same."""
    message: str = Field(examples=["The book has 2 untranslated pages."])


class Paperback(Resource):
    trim: Trim
    pages: int = Field(examples=[212])
    gutter_inches: float = Field(examples=[0.75])
    spine_inches: dict[str, float] = Field(examples=[{"white": 0.477, "cream": 0.53}])
    """On KDP's papers."""


class Epubcheck(Resource):
    version: str = Field(examples=["5.3.0"])
    errors: int = Field(examples=[0])
    warnings: int = Field(examples=[0])
    messages: list[str] = Field(examples=[[]])
    """The first 50."""


class Preflight(Resource):
    ready: bool
    """No finding blocks."""
    findings: list[PreflightFinding]
    paperback: Paperback
    epubcheck: Epubcheck | None
    """Null while pages wait to be translated."""
