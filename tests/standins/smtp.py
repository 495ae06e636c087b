"""A real SMTP server on loopback, which keeps what it is sent."""

import email
import email.policy
import re
import uuid

from aiosmtpd.smtp import SMTP

from tests.standins.server import Server
from tests.support.waiting import eventually


class MailServer(Server):
    """`refusals[address]` is the reply that an address gets instead of 250. `options` are aiosmtpd's."""

    def __init__(self, implicit_tls=None, **options):
        self.received = []
        self.refusals = {}
        self._options = options
        super().__init__(implicit_tls)
        self.url = f"smtp://127.0.0.1:{self.port}"

    def _protocol(self):
        return SMTP(self, hostname="localhost", loop=self._loop, **self._options)

    async def handle_RCPT(self, _server, _session, envelope, address, _options):
        if address in self.refusals:
            return self.refusals[address]
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, _server, _session, envelope):
        content = envelope.content.replace(b"\r\n", b"\n")
        self.received.append((envelope.rcpt_tos, email.message_from_bytes(content, policy=email.policy.default)))
        return "250 OK"

    @staticmethod
    def new_address():
        return f"{uuid.uuid4().hex}@example.com"

    def to(self, address):
        return [message for recipients, message in list(self.received) if address in recipients]

    def wait_for(self, address, count=1):
        return eventually(lambda: len(found := self.to(address)) >= count and found, f"{count} mail(s) to {address}")

    def confirmation(self, address, count=1):
        """The path of the link in that mail, which confirms an address."""
        return re.search(r"/confirm/[\w-]+", self.wait_for(address, count)[count - 1].get_body("plain").get_content())[
            0
        ]
