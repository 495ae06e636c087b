"""The shared stack's mail server, and webhook receivers: the operator's, and any that a test wants."""

import base64

import pytest

from tests.standins.smtp import MailServer
from tests.standins.subscriber import Subscriber

OPERATOR_EMAIL = "operator@example.com"
OPERATOR_SECRET = f"whsec_{base64.b64encode(b'the operator signs with this key').decode()}"


def stack_settings(request):
    return {
        "OCTAVO_SMTP_URL": request.getfixturevalue("mail").url,
        "OCTAVO_OPERATOR_EMAIL": OPERATOR_EMAIL,
        "OCTAVO_OPERATOR_WEBHOOK_URL": request.getfixturevalue("operator_webhooks").url,
        "OCTAVO_OPERATOR_WEBHOOK_SECRET": OPERATOR_SECRET,
        "OCTAVO_WEBHOOK_ALLOWED_NETWORKS": "127.0.0.1",
        "OCTAVO_DELIVERY_RETRY_SECONDS": "0.2",
        "OCTAVO_DELIVERY_SECONDS": "60",
    }


@pytest.fixture(scope="session")
def mail():
    server = MailServer()
    yield server
    server.close()


@pytest.fixture(scope="session")
def operator_webhooks():
    subscriber = Subscriber()
    yield subscriber
    subscriber.close()


@pytest.fixture
def new_subscriber(request):
    def start(**options):
        subscriber = Subscriber(**options)
        request.addfinalizer(subscriber.close)
        return subscriber

    return start
