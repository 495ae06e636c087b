import base64
from ipaddress import IPv4Network, IPv6Network, ip_network
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import Field, HttpUrl, SecretStr, field_validator, model_validator
from pydantic_settings import NoDecode

from octavo_runtime.settings import Settings


class NotifierSettings(Settings):
    """Notifications"""

    smtp_url: SecretStr | None = None
    """As `smtp+starttls://user:password@host:587`; `smtps://` is TLS from the start, `smtp://` none. Unset: no mail."""
    mail_from: str = Field("Octavo <octavo@localhost>", pattern=r"^[^\r\n]+@[^\r\n]+$")
    """The sender of all mail. Give it your shop's name."""
    operator_email: str | None = Field(None, pattern=r"^[^\s@<>]+@[^\s@<>]+$")
    """Is told of new findings."""
    operator_webhook_url: SecretStr | None = None
    """The same, by webhook. It may be a private address."""
    operator_webhook_secret: SecretStr | None = None
    """Signs those webhooks: `whsec_` and 24 or more random bytes in base64."""
    finding_mails_per_hour: int = Field(5, ge=1)
    """The most mails about the findings of one check. The list and the webhook have them all."""
    mails_per_hour: int = Field(10, ge=1)
    """The most notifications of one workspace that get a mail each. The rest go into a summary."""
    mail_summary_minutes: float = Field(15, gt=0, lt=60)
    """How long a summary gathers notifications. The same news of one book within this time goes into it too."""
    webhook_allowed_networks: Annotated[tuple[IPv4Network | IPv6Network, ...], NoDecode] = ()
    """Private networks that customers' webhooks may reach, as `10.1.0.0/16,127.0.0.1`."""
    delivery_seconds: float = Field(15, gt=0)
    """How long a subscriber has to answer, and the mail server for each step."""
    delivery_retry_seconds: float = Field(5, gt=0)
    """The wait after a delivery's first failure. It doubles each time."""
    delivery_retry_max_seconds: float = Field(4 * 3600, gt=0)
    """The longest such wait."""
    delivery_days: float = Field(5, gt=0)
    """A delivery is given up after this long."""
    delivery_log_days: float = Field(30, gt=0)
    """How long its record is kept."""
    mail_concurrency: int = Field(4, ge=1)
    """How many mails one replica sends at once."""
    webhook_concurrency: int = Field(64, ge=1)
    """How many endpoints one replica calls at once."""

    @field_validator("smtp_url")
    @classmethod
    def _is_smtp(cls, url: SecretStr | None) -> SecretStr | None:
        try:
            parts = urlsplit(url.get_secret_value() if url else "smtp://unset")
            if parts.scheme in ("smtp", "smtps", "smtp+starttls") and parts.hostname and parts.port != 0:
                return url
        except ValueError:
            pass  # its message would quote the password
        raise ValueError("write it as smtp+starttls://user:password@host:port, with the password percent-encoded")

    @field_validator("operator_webhook_url")
    @classmethod
    def _is_http(cls, url: SecretStr | None) -> SecretStr | None:
        try:
            return url and SecretStr(str(HttpUrl(url.get_secret_value())))
        except ValueError:
            raise ValueError("it must be an http:// or https:// URL") from None

    @field_validator("operator_webhook_secret")
    @classmethod
    def _is_a_key(cls, secret: SecretStr | None) -> SecretStr | None:
        if secret and len(base64.b64decode(secret.get_secret_value().removeprefix("whsec_"), validate=True)) < 24:
            raise ValueError("make one with: echo whsec_$(openssl rand -base64 32)")
        return secret

    @field_validator("webhook_allowed_networks", mode="before")
    @classmethod
    def _split(cls, networks: object) -> object:
        return [ip_network(it.strip()) for it in networks.split(",")] if isinstance(networks, str) else networks

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.operator_webhook_url and not self.operator_webhook_secret:
            raise ValueError("OCTAVO_OPERATOR_WEBHOOK_URL needs OCTAVO_OPERATOR_WEBHOOK_SECRET")
        if self.operator_email and not self.smtp_url:
            raise ValueError("OCTAVO_OPERATOR_EMAIL needs OCTAVO_SMTP_URL")
        return self
