"""Writes a letter as text and HTML, and hands it to the mail server."""

import smtplib
import ssl
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import parseaddr
from functools import cache
from urllib.parse import unquote, urlsplit

from jinja2 import Template

from octavo_notifier.domain.attempts import Outcome
from octavo_notifier.domain.wording import Letter
from octavo_payments.shop import TEXTS, Shop

_HTML = Template(
    """<!doctype html>
<html lang="en"><body style="margin:0;padding:24px;background:#faf8f4;color:#222;font:16px/1.5 Georgia,serif">
<div style="max-width:34em;margin:auto">
{% if brand.logo %}<p><img src="{{ brand.logo }}" alt="{{ brand.name }}" height="32"></p>{% endif %}
<h1 style="font-size:22px;font-weight:normal">{{ letter.subject }}</h1>
{% for paragraph in paragraphs %}<p>{{ paragraph }}</p>
{% endfor %}<p><a href="{{ letter.link }}" style="display:inline-block;padding:10px 18px;border-radius:4px;
background:{{ brand.colour }};color:#fff;text-decoration:none">{{ letter.action }}</a></p>
{% if settings %}<p style="font-size:13px"><a href="{{ settings }}" style="color:#555">Choose what {{ brand.name }} tells you</a>
{% if stop %} · <a href="{{ stop }}" style="color:#555">Stop these mails</a>{% endif %}</p>
{% endif %}<p style="font-size:13px;color:#555">{{ brand.signature }}
{%- for label, link in brand.links %} · <a href="{{ link }}" style="color:#555">{{ label }}</a>{% endfor %}</p>
</div></body></html>
""",
    autoescape=True,
)
_PORTS = {"smtp": 25, "smtp+starttls": 587, "smtps": 465}


@dataclass(frozen=True)
class Brand:
    name: str = "Octavo"
    colour: str = "#7a2e1d"
    logo: str | None = None
    signature: str = "Octavo"
    links: tuple[tuple[str, str], ...] = ()
    reply_to: str | None = None


_PLAIN = Brand()


def brand_of(shop: Shop, site: str) -> Brand:
    return Brand(
        shop.name,
        shop.settings.shop_colour or Brand.colour,
        f"{site}/logo" if shop.logo else None,
        ", ".join(dict.fromkeys(filter(None, [shop.name, *shop.settings.address_lines, shop.email]))),
        tuple((TEXTS[name], f"{site}/{name}") for name in shop.texts),
        shop.email,
    )


def compose(
    letter: Letter,
    message_id: str,
    time: datetime,
    sender: str,
    recipient: str,
    settings_link: str | None = None,
    stop_link: str | None = None,
    *,
    brand: Brand = _PLAIN,
) -> EmailMessage:
    message = EmailMessage(SMTP.clone(cte_type="7bit", refold_source="none"))
    message["From"], message["To"], message["Subject"], message["Date"] = sender, recipient, letter.subject, time
    message["Message-ID"] = f"<{message_id}@{_domain(sender)}>"
    message["Auto-Submitted"] = "auto-generated"
    if brand.reply_to:
        message["Reply-To"] = brand.reply_to
    footer = f"\nChoose what {brand.name} tells you: {settings_link}\n" if settings_link else ""
    if stop_link:
        message.set_raw("List-Unsubscribe", f"<{stop_link}>")  # folding would encode a link this long
        footer += f"Stop these mails: {stop_link}\n"
    footer += f"\n{brand.signature}\n" + "".join(f"{label}: {link}\n" for label, link in brand.links)
    message.set_content(f"{letter.subject}\n\n{letter.body}\n\n{letter.action}: {letter.link}\n{footer}")
    html = _HTML.render(
        letter=letter, paragraphs=letter.body.split("\n\n"), settings=settings_link, stop=stop_link, brand=brand
    )
    message.add_alternative(html, subtype="html")
    return message


@contextmanager
def connected(server_url: str, own_name: str, seconds: float) -> Iterator[smtplib.SMTP]:
    url = urlsplit(server_url)
    host, port = url.hostname or "", url.port or _PORTS[url.scheme]
    with closing(
        smtplib.SMTP_SSL(host, port, own_name, timeout=seconds, context=_tls())
        if url.scheme == "smtps"
        else smtplib.SMTP(host, port, own_name, timeout=seconds)
    ) as server:
        if url.scheme == "smtp+starttls":
            server.starttls(context=_tls())
        if url.username:
            server.login(unquote(url.username), unquote(url.password or ""))
        yield server


def send(message: EmailMessage, server_url: str, seconds: float) -> Outcome:
    try:
        with connected(server_url, _domain(message["From"]), seconds) as server:
            server.send_message(message)
            with suppress(OSError):  # the mail is taken, however the goodbye goes
                server.quit()
    except smtplib.SMTPRecipientsRefused as refusal:
        code = max(code for code, _ in refusal.recipients.values())
        return Outcome("failed" if 550 <= code <= 553 else "pending", f"SMTP {code}: the address was refused.")
    except smtplib.SMTPResponseException as refusal:  # even a 5xx, such as a wrong password, is the operator's to mend
        return Outcome("pending", f"SMTP {refusal.smtp_code}")
    except OSError as error:
        return Outcome("pending", f"The mail server could not be used ({type(error).__name__}).")
    return Outcome("delivered", "SMTP 250")


def _domain(sender: str) -> str:
    return parseaddr(sender)[1].rpartition("@")[2]


@cache
def _tls() -> ssl.SSLContext:
    return ssl.create_default_context()
