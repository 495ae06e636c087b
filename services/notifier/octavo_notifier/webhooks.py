"""Posts a payload, signed as Standard Webhooks prescribes."""

import asyncio
import socket
import ssl
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cache
from ipaddress import IPv4Address, IPv6Address, ip_address

import httpx
from standardwebhooks import Webhook

from octavo_notifier.domain import attempts
from octavo_notifier.domain.attempts import Outcome

Permit = Callable[[IPv4Address | IPv6Address], bool]
_NOT_PUBLIC = Outcome(
    "failed",
    "Refused: the host is a private, loopback or link-local address. Use a public one, or ask the operator to add it to "
    "OCTAVO_WEBHOOK_ALLOWED_NETWORKS.",
)


def signed(message_id: str, now: datetime, body: str, secrets: Sequence[str]) -> dict[str, str]:
    return {
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(Webhook(secret).sign(message_id, now, body) for secret in secrets),
        "content-type": "application/json",
        "user-agent": "Octavo",
    }


def post(address: str, headers: dict[str, str], body: str, permit: Permit, seconds: float) -> Outcome:
    """The name is resolved once, and the connection made to the very address that was checked."""
    try:
        url = httpx.URL(address)
        found = socket.getaddrinfo(url.raw_host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError, httpx.InvalidURL):
        return Outcome("pending", "The host's name does not resolve.")
    hosts = list(dict.fromkeys(str(entry[4][0]) for entry in found))
    if not all(permit(ip_address(host)) for host in hosts):
        return _NOT_PUBLIC
    try:
        return asyncio.run(_post(url, hosts, headers, body, seconds))
    except (TimeoutError, httpx.TimeoutException):
        return Outcome("pending", f"No answer within {seconds:g} s.")
    except (httpx.HTTPError, OSError) as error:
        untrusted = "CERTIFICATE_VERIFY_FAILED" in str(error)
        return Outcome(
            "pending", "The TLS certificate is not valid for this host." if untrusted else "The connection failed."
        )


async def _post(url: httpx.URL, hosts: list[str], headers: dict[str, str], body: str, seconds: float) -> Outcome:
    # One limit on the whole exchange, since an answer that drips never trips a limit on each read.
    timeout = httpx.Timeout(None, connect=seconds / min(len(hosts), 3))
    async with asyncio.timeout(seconds), httpx.AsyncClient(verify=_tls(), trust_env=False, timeout=timeout) as client:
        while True:
            request = client.build_request(
                "POST",
                url.copy_with(host=hosts.pop(0)),
                headers=headers | {"host": url.netloc.decode()},
                content=body,
                extensions={"sni_hostname": url.raw_host.decode()},
            )
            try:
                response = await client.send(request, stream=True, follow_redirects=False)
            except (httpx.ConnectError, httpx.ConnectTimeout):
                if hosts:
                    continue
                raise
            await response.aclose()  # its body, however long, is never read
            return attempts.of_status(response.status_code, response.headers.get("retry-after", ""))


@cache
def _tls() -> ssl.SSLContext:
    return ssl.create_default_context()
