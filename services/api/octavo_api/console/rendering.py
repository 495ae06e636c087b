"""Templates, and the headers that every page carries. Whatever a template shows is escaped."""

import hashlib
from pathlib import Path

import jinja2
from fastapi.responses import HTMLResponse
from markupsafe import Markup

from octavo_api.console import wording
from octavo_api.operator.domain.chart import ceiling
from octavo_api.pages.domain import doubts
from octavo_api.web.context import Api
from octavo_documents.languages import direction
from octavo_translation import languages

STATIC = Path(__file__).parent / "static"
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}

_OF_FEATURES = {it.parent.name: jinja2.FileSystemLoader(it) for it in STATIC.parents[1].glob("*/templates")}
"""So that "books/book.html" is `books/templates/book.html`. A name with no folder is one of the console's own."""
_templates = jinja2.Environment(
    loader=jinja2.ChoiceLoader([jinja2.PackageLoader(__package__), jinja2.PrefixLoader(_OF_FEATURES)]),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_edition = hashlib.sha256(b"".join(map(Path.read_bytes, sorted(STATIC.iterdir()))))
_templates.globals["edition"] = _edition.hexdigest()[:10]  # in their addresses, so that no browser keeps old scripts
_templates.globals["ceiling"] = ceiling
_templates.globals["doubt_kinds"] = doubts.KINDS
_templates.globals["sheets"] = {sheet.stem: Markup(sheet.read_text("utf-8")) for sheet in STATIC.glob("*.css")}
_templates.filters |= {
    "count": wording.count,
    "direction": direction,
    "duration": wording.duration,
    "facts": wording.facts,
    "json": wording.as_json,
    "language": languages.name,
    "money": wording.money,
    "prose": wording.prose,
    "segment": wording.segment,
    "when": wording.when,
    "words": wording.words,
}


def text(template: str, /, **context: object) -> str:
    return _templates.get_template(f"{template}.html").render(context)


def render(api: Api, template: str, /, **context: object) -> HTMLResponse:
    defaults = {"root": api.prefix, "shop": api.shop, "header": None, "notice": None, "token": "", "path": ""}
    return HTMLResponse(text(template, **defaults | context), headers=_HEADERS)
