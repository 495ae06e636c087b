"""The calls to a RunPod endpoint as they cross the wire, against a server that the test starts on loopback."""

import asyncio
import ssl

import pytest
import uvloop
from aiohttp import web

from octavo_pipeline.domain.answers import Answer
from octavo_pipeline.engines.runpod_api import RunPod
from octavo_pipeline.engines.transport import Transport
from octavo_pipeline.settings import DispatchSettings
from octavo_translation.catalogue import Engine
from tests.deployment.certificates import self_signed
from tests.standins.server import Server
from tests.support.waiting import eventually

FINE, NOTHING = Answer(200, {"id": "a"}), Answer(0, {})


class Endpoint(Server):
    """Answers with these bytes, if any are given."""

    def __init__(self, raw=None, tls=None):
        self.raw, self.requests = raw, []
        super().__init__(tls)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}/v2/x/"

    async def _serve(self, request):
        self.requests.append(request)
        if self.raw is not None:
            request.transport.write(self.raw)
            request.transport.close()
        return web.json_response(FINE.body)


def serving(files):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(*files)
    return tls


def call(endpoint, operation, *arguments):
    async def once():
        api = RunPod(Engine(kind="runpod", url=endpoint.url, window=1), DispatchSettings())
        try:
            return await getattr(api, operation)(*arguments)
        finally:
            await api.close()

    return asyncio.run(once())


@pytest.fixture
def trust(monkeypatch, tmp_path):
    """Makes one file the whole trust store."""
    (tmp_path / "none").mkdir()
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path / "none"))
    return lambda path: monkeypatch.setenv("SSL_CERT_FILE", str(path))


@pytest.mark.parametrize("authority", [False, True])
@pytest.mark.parametrize(("trusted", "answer"), [("own", FINE), ("other", NOTHING)])
def test_tls_needs_a_certificate_that_the_machine_trusts(tmp_path, trust, caplog, trusted, answer, authority):
    files = {name: self_signed(tmp_path / name, authority) for name in ("own", "other")}
    trust(files[trusted][0])
    with Endpoint(tls=serving(files["own"])) as endpoint:
        assert call(endpoint, "run", b"{}") == answer
    assert len(endpoint.requests) == (answer == FINE)
    causes = [record.cause for record in caplog.records if record.name.endswith("transport")]
    assert ["certificate" in cause for cause in causes] == [True] * (answer == NOTHING)


@pytest.fixture(params=["pyreqwest", "aiohttp"])
def tls(request, tmp_path, trust):
    """What makes each of the two clients serve an endpoint."""
    if request.param == "aiohttp":
        files = self_signed(tmp_path / "own", authority=True)
        trust(files[0])
        return serving(files)
    return None


def test_plain_http_needs_no_trust_store(trust):
    trust("/dev/null")
    with Endpoint() as endpoint:
        assert call(endpoint, "health") == FINE


def test_a_proxy_in_the_environment_is_not_used(monkeypatch, tls):
    with Endpoint(tls=tls) as endpoint, Endpoint() as proxy:
        for name, value in (("http_proxy", proxy.origin), ("https_proxy", proxy.origin), ("no_proxy", "")):
            monkeypatch.setenv(name, value)
            monkeypatch.setenv(name.upper(), value)
        assert call(endpoint, "health") == FINE
    assert not proxy.requests


def test_a_redirect_is_not_followed(tls):
    with Endpoint() as elsewhere:
        redirect = f"HTTP/1.1 307 Moved\r\nLocation: {elsewhere.url}\r\nContent-Length: 0\r\n\r\n"
        with Endpoint(redirect.encode(), tls) as endpoint:
            assert call(endpoint, "run", b"{}") == Answer(307, {})
    assert not elsewhere.requests


def test_a_cancel_states_its_length_and_escapes_the_id(tls):
    with Endpoint(tls=tls) as endpoint:
        call(endpoint, "cancel", "a/b?c")
    [request] = endpoint.requests
    assert (request.raw_path, request.headers["Content-Length"]) == ("/v2/x/cancel/a%2Fb%3Fc", "0")


@pytest.mark.parametrize(
    "raw",
    [
        b"",
        b"junk\r\n\r\n",
        b"HTTP/1.1 200 OK\r\nContent-Length: 50\r\n\r\n{",
        b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nContent-Length: 2\r\n\r\n{}",
    ],
)
def test_an_unreadable_reply_is_an_answer_too(raw, tls):
    with Endpoint(raw, tls) as endpoint:
        assert call(endpoint, "status", "a") == NOTHING


def test_an_unreadable_retry_after_is_an_answer_too(tls):
    with Endpoint(b"HTTP/1.1 429 Slow\r\nRetry-After: \xff\r\nContent-Length: 0\r\n\r\n", tls) as endpoint:
        assert call(endpoint, "status", "a") == (Answer(429, {}) if tls else NOTHING)


def test_tls_with_no_trust_store_fails_the_call_and_nothing_else(trust):
    trust("/dev/null")
    with Endpoint() as endpoint:
        endpoint.url = endpoint.url.replace("http", "https")
        assert call(endpoint, "health") == NOTHING


def test_a_call_that_is_cancelled_just_as_its_reply_comes_is_cancelled():
    """Or a paused book's task would go on polling, and its job would go on running."""

    async def cancelled(transport, endpoint):
        served = len(endpoint.requests)
        call = asyncio.create_task(transport.send("GET", "/health", b""))
        await asyncio.sleep(0)
        eventually(lambda: len(endpoint.requests) > served)  # blocks the loop, so the reply waits for the task
        in_time = call.cancel()  # on a busy machine the whole call may end in its first step
        await asyncio.wait([call])
        return call.cancelled() == in_time

    async def try_often(endpoint):
        transport = Transport(endpoint.url.rstrip("/"), "key", 30)
        outcomes = {await cancelled(transport, endpoint) for _ in range(30)}
        assert (await transport.send("GET", "/health", b"")).status == 200
        await transport.close()
        return outcomes

    with Endpoint() as endpoint:
        assert uvloop.run(try_often(endpoint)) == {True}
