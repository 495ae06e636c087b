"""An ONIX 3.0 message with two products, the e-book and the paperback. The codes are those of EDItEUR's lists."""

from collections.abc import Iterator

from babel.core import get_global
from lxml import etree
from lxml.builder import ElementMaker

from octavo_documents.languages import primary
from octavo_documents.markup import Element
from octavo_documents.publication import TRIMS
from octavo_documents.publishing.front import Front

_NAMESPACE = "http://ns.editeur.org/onix/3.0/reference"
E = ElementMaker(namespace=_NAMESPACE, nsmap={None: _NAMESPACE})
# ONIX takes ISO 639-2's bibliographic codes, which for these languages are not the usual ones.
_BIBLIOGRAPHIC = "alb arm baq bur chi cze dut fre geo ger gre ice mac mao may per rum slo tib wel"
_ISO_639_2 = {"tl": "tgl", "fil": "fil", "no": "nor", "nb": "nob", "sr": "srp", "hr": "hrv", "ar": "ara", "sw": "swa"}
_ISO_639_2 |= {"et": "est", "lv": "lav", "mn": "mon", "ne": "nep", "az": "aze", "uz": "uzb", "ku": "kur", "ps": "pus"}
_AUTHOR, _TRANSLATOR, _ARTIFICIAL_INTELLIGENCE = "A01", "B06", "09"


def language_code(tag: str) -> str:
    language = primary(tag)
    aliases = (code for code, short in get_global("language_aliases").items() if short == language and len(code) == 3)
    codes = sorted(aliases, key=lambda code: (code not in _BIBLIOGRAPHIC.split(), code[0] != language[0], code))
    return _ISO_639_2.get(language) or (language if len(language) == 3 else codes[0] if codes else "und")


def _optional(tag: str, text: str) -> list[Element]:
    return [E(tag, text)] if text else []


def _identifiers(identifier: str, isbn: str) -> Iterator[Element]:
    yield E.ProductIdentifier(E.ProductIDType("01"), E.IDTypeName("Octavo"), E.IDValue(identifier))
    if isbn:
        yield E.ProductIdentifier(E.ProductIDType("15"), E.IDValue(isbn))


def _title(kind: str, title: str, subtitle: str = "") -> Element:
    parts = E.TitleElementLevel("01"), E.TitleText(title), *_optional("Subtitle", subtitle)
    return E.TitleDetail(E.TitleType(kind), E.TitleElement(*parts))


def _contributors(front: Front) -> Iterator[Element]:
    people = [(_AUTHOR, name.strip()) for name in front.details.author.split(";")] + [
        (_TRANSLATOR, front.own.translator)
    ]
    named = [(role, E.PersonName(name)) for role, name in people if name]
    for number, (role, who) in enumerate([*named, (_TRANSLATOR, E.UnnamedPersons(_ARTIFICIAL_INTELLIGENCE))], 1):
        source = [E.FromLanguage(language_code(front.languages.source))] * (role == _TRANSLATOR)
        yield E.Contributor(E.SequenceNumber(str(number)), E.ContributorRole(role), *source, who)


def _product(front: Front, name: str, isbn: str, form: list[Element], extent: list[Element]) -> Element:
    own, details, reference = front.own, front.details, f"{front.own.identifier}:{name}"
    languages = (("01", front.languages.target), ("02", front.languages.source))
    keywords = E.Subject(E.SubjectSchemeIdentifier("20"), E.SubjectHeadingText("; ".join(details.subjects)))
    description = E.TextContent(E.TextType("03"), E.ContentAudience("00"), E.Text(details.description))
    publisher = E.Publisher(E.PublishingRole("01"), E.PublisherName(own.publisher))
    date = E.PublishingDate(E.PublishingDateRole("01"), E.Date(own.published.replace("-", "")))
    return E.Product(
        E.RecordReference(reference),
        E.NotificationType("03"),
        *_identifiers(reference, isbn),
        E.DescriptiveDetail(
            E.ProductComposition("00"),
            *form,
            _title("01", details.title, details.subtitle),
            *[_title("03", details.original_title)] * bool(details.original_title),
            *_contributors(front),
            E.EditionStatement(front.statement),
            *(E.Language(E.LanguageRole(role), E.LanguageCode(language_code(tag))) for role, tag in languages),
            *extent,
            *[keywords] * bool(details.subjects),
        ),
        *[E.CollateralDetail(description)] * bool(details.description),
        *[E.PublishingDetail(publisher, date)] * bool(own.publisher),  # it is not valid without a publisher
    )


def message(front: Front, trim: str, pages: int) -> bytes:
    own, (width, height) = front.own, TRIMS[trim]
    sizes = (("01", height), ("02", width))
    measures = (E.Measure(E.MeasureType(kind), E.Measurement(f"{it:g}"), E.MeasureUnitCode("in")) for kind, it in sizes)
    extent = E.Extent(E.ExtentType("07"), E.ExtentValue(str(pages)), E.ExtentUnit("03"))
    sent = own.modified.replace("-", "").replace(":", "")
    root = E.ONIXMessage(
        E.Header(E.Sender(E.SenderName(own.publisher or "Octavo")), E.SentDateTime(sent)),
        _product(front, "epub", own.isbn, [E.ProductForm("ED"), E.ProductFormDetail("E101")], []),
        _product(front, "paperback", own.print_isbn, [E.ProductForm("BC"), *measures], [extent]),
        release="3.0",
    )
    return etree.tostring(root, encoding="utf-8", xml_declaration=True, pretty_print=True)
