"""Mail and webhooks, each against a server that the test starts on loopback."""

import socket
import ssl
from contextlib import closing
from datetime import UTC, datetime

import pytest
from aiosmtpd.smtp import AuthResult

from octavo_notifier import mail, webhooks
from octavo_notifier.domain.addresses import reachable
from octavo_notifier.domain.notifications import Kind
from octavo_notifier.domain.wording import letter
from octavo_notifier.settings import NotifierSettings
from octavo_runtime.settings import BadSetting
from tests.deployment.certificates import self_signed
from tests.standins.smtp import MailServer

READER = "reader@example.com"


def message(title="Emma"):
    words = letter(Kind.BOOK_COMPLETE, {"pages": 3, "charged": "1.500000"}, "b", title, "https://octavo.example")
    return mail.compose(words, "id", datetime.now(UTC), "Octavo <octavo@example.com>", READER)


def post(url, permit=lambda _: True, seconds=60):
    return webhooks.post(url, {}, "{}", permit, seconds)


@pytest.fixture(scope="module")
def tls(tmp_path_factory):
    """A server's context, and that of a client that trusts it."""
    certificate, key = self_signed(tmp_path_factory.mktemp("tls") / "server")
    server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    server.load_cert_chain(certificate, key)
    return server, ssl.create_default_context(cafile=certificate)


@pytest.fixture
def lookups(monkeypatch):
    """Every name is 127.0.0.1. Lists those that were looked up."""
    asked = []

    def resolve(host, *_, **__):
        asked.append(host)
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", ("127.0.0.1", 0))]

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    return asked


@pytest.mark.parametrize(
    ("title", "shown"),
    [
        ("Emma\r\nBcc: other@example.com\r\n\r\nHello", "Emma Bcc: other@example.com Hello"),
        ("<b>Emma</b> & {pages} {{ 1 }}", "<b>Emma</b> & {pages} {{ 1 }}"),
        ("=?utf-8?q?Emma=0ABcc:?=", "= ?utf-8?q?Emma=0ABcc:?="),
        ("Война\u2028и\0мир\u202e", "Война и мир"),
        ("猫" * 5000, "猫" * 119 + "…"),
    ],
    ids=["line breaks", "markup", "encoded word", "controls", "long"],
)
def test_a_title_stays_text_in_the_header_and_in_the_html(title, shown):
    with closing(MailServer()) as server:
        assert mail.send(message(title), server.url, 60).state == "delivered"
        [(recipients, received)] = server.received

    assert (recipients, received["Bcc"]) == ([READER], None)
    assert received["Subject"] == f"“{shown}” is translated"
    assert shown in received.get_body("plain").get_content()
    assert (
        shown.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;") in received.get_body("html").get_content()
    )


@pytest.mark.parametrize(("reply", "state"), [("451 Later", "pending"), ("550 No such user", "failed")])
def test_only_an_unknown_address_is_final(reply, state):
    with closing(MailServer()) as server:
        server.refusals[READER] = reply
        assert mail.send(message(), server.url, 60).state == state


def test_a_server_that_is_down_or_silent_is_tried_again():
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{server.getsockname()[1]}"
        assert mail.send(message(), f"smtp://{place}", 60).state == post(f"http://{place}").state == "pending"
        server.listen()
        assert mail.send(message(), f"smtp://{place}", 0.1).state == "pending"


@pytest.mark.filterwarnings("ignore:.*(login_data|AUTH)")
@pytest.mark.parametrize("scheme", ["smtps", "smtp+starttls"])
def test_mail_goes_over_tls_with_a_password_and_only_to_a_trusted_server(tls, monkeypatch, scheme):
    def authenticate(_server, _session, _envelope, _mechanism, given):
        return AuthResult(success=(given.login, given.password) == (b"me", b"p@ss"), handled=False)

    security = {"implicit_tls": tls[0], "auth_require_tls": False} if scheme == "smtps" else {"tls_context": tls[0]}
    with closing(MailServer(authenticator=authenticate, auth_required=True, **security)) as server:
        url = f"{scheme}://me:p%40ss@127.0.0.1:{server.port}"
        assert "SSLCertVerificationError" in mail.send(message(), url, 60).detail
        monkeypatch.setattr(mail, "_tls", lambda: tls[1])
        assert mail.send(message(), url.replace("p%40ss", "wrong"), 60).detail == "SMTP 535"
        assert mail.send(message(), url, 60).state == "delivered"
        assert len(server.received) == 1


def test_a_name_that_resolves_to_loopback_is_refused_before_any_connection(new_subscriber, lookups):
    subscriber = new_subscriber()
    outcome = post(f"http://hooks.test:{subscriber.port}/", reachable)

    assert (outcome.state, subscriber.calls) == ("failed", [])
    assert "OCTAVO_WEBHOOK_ALLOWED_NETWORKS" in outcome.detail


def test_the_address_that_was_checked_is_called_and_its_certificate_must_be_for_the_name(
    new_subscriber, lookups, tls, monkeypatch
):
    subscriber = new_subscriber(tls=tls[0])
    monkeypatch.setattr(webhooks, "_tls", lambda: tls[1])

    assert "certificate" in post(f"https://hooks.test:{subscriber.port}/").detail
    assert post(f"https://localhost:{subscriber.port}/in?token=1").state == "delivered"

    [call] = subscriber.calls
    assert (call.path, call.headers["host"]) == ("/in?token=1", f"localhost:{subscriber.port}")
    assert lookups == [b"hooks.test", b"localhost"]


def test_a_redirect_is_not_followed(new_subscriber):
    first, second = new_subscriber(), new_subscriber()
    first.status, first.headers = 307, {"location": second.url}

    assert "redirects are not followed" in post(first.url).detail
    assert second.calls == []


def test_an_answer_that_drips_is_cut_off(new_subscriber):
    subscriber = new_subscriber()
    subscriber.answering.clear()
    assert post(subscriber.url, seconds=0.3).detail == "No answer within 0.3 s."


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("SMTP_URL", "smtp://me:hunter2@host:port"),
        ("OPERATOR_WEBHOOK_URL", "hunter2"),
        ("OPERATOR_WEBHOOK_SECRET", "whsec_hunter2"),
        ("WEBHOOK_ALLOWED_NETWORKS", "everything"),
        ("OPERATOR_EMAIL", READER),
    ],
)
def test_a_bad_setting_is_named_and_no_secret_is_quoted(monkeypatch, name, value):
    monkeypatch.setenv(f"OCTAVO_{name}", value)
    with pytest.raises(BadSetting, match=f"OCTAVO_{name}") as refusal:
        NotifierSettings.load()
    assert "hunter2" not in str(refusal.value)
