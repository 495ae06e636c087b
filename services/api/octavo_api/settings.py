from ipaddress import ip_network
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import BeforeValidator, Field, SecretStr, field_validator, model_validator
from pydantic_settings import NoDecode

from octavo_runtime.settings import Settings

_Commas = Annotated[
    tuple[str, ...], NoDecode, BeforeValidator(lambda it: it.replace(",", " ").split() if isinstance(it, str) else it)
]


class ApiSettings(Settings):
    """API"""

    admin_key: SecretStr = Field(min_length=16)
    """The operator's key, for the routes under `/v1/admin`. `octavo up` makes one."""
    upload_megabytes: int = Field(200, ge=1)
    """The largest file that is taken."""
    body_megabytes: int = Field(4, ge=1)
    """The largest of any other request, and of a glossary."""
    outcome_seconds: float = Field(5, ge=0)
    """How long a request waits for its command's outcome before it answers 202."""
    database_wait_seconds: float = Field(15, gt=0)
    """How long a request waits for PostgreSQL before it answers 503."""
    repeat_seconds: float = Field(60, gt=0)
    """The same top-up or credit within this time is a repeat of the first."""
    in_flight_seconds: float = Field(30, gt=0)
    """An `Idempotency-Key` whose request died unanswered can be used again after this long."""
    abandoned_upload_seconds: float = Field(3600, gt=0)
    """A stored file whose upload never became a book is removed after this long."""
    export_concurrency: int = Field(2, ge=1)
    """How many downloads one replica builds at once, and how many XLIFF files and reports besides."""
    export_days: float = Field(7, gt=0)
    """How long a download is kept after it was last asked for, so that it need not be built again."""
    requests_per_second: float = Field(500, gt=0)
    """The rate that one workspace may keep up, over all replicas together."""
    request_burst: int = Field(10_000, ge=1)
    """How many requests a workspace may be ahead of that rate before it gets a 429."""
    rate_share_seconds: float = Field(1, gt=0)
    """How often a replica tells the others what it has counted."""
    unknown_keys_per_second: float = Field(5, gt=0)
    """The rate of keys, links and sessions that do not exist which one IP address may keep up, on each replica."""
    unknown_key_burst: int = Field(100, ge=1)
    """How many an address may be ahead of that rate before such a key gets a 429."""
    keys_per_workspace: int = Field(100, ge=1)
    """The most API keys that a workspace can have at once."""
    webhook_endpoints: int = Field(5, ge=0)
    """The most webhook endpoints that a workspace can have."""
    mail_redeliveries_per_hour: int = Field(5, ge=1)
    """The most mails that a workspace can have sent again at once, and in each further hour."""
    old_webhook_secret_hours: float = Field(24, ge=0)
    """How long webhooks are also signed with a secret that has been replaced."""
    reconcile_seconds: float = Field(50, ge=0)
    """How long a request for the checks or an audit waits before it answers 202."""


class ConsoleSettings(Settings):
    """Web console"""

    secret_key: SecretStr | None = Field(None, min_length=16)
    """Signs the console's forms; the same on every replica. `octavo up` makes one. Unset: the operator's key does."""
    sign_up: bool = True
    """Whether a new email address gets a workspace, with an empty wallet."""
    session_days: float = Field(14, gt=0)
    """How long a customer stays signed in."""
    operator_session_hours: float = Field(12, gt=0)
    """How long the operator does."""
    mailed_link_minutes: float = Field(30, gt=0)
    """How long a sign-in link that was sent by email works."""
    key_link_hours: float = Field(24, gt=0)
    """How long a sign-in link that was made with a key works."""
    sign_in_mails_per_address: int = Field(5, ge=1)
    """The most sign-in mails to one address at once, and in each further hour."""
    sign_in_mails_per_client: int = Field(30, ge=1)
    """The same for all that one IP address asks for."""
    invitation_days: float = Field(7, gt=0)
    """How long an invitation can be accepted."""
    invitations_per_workspace: int = Field(20, ge=1)
    """The most invitations that a workspace may send in a day."""
    members_per_workspace: int = Field(200, ge=1)
    """The most people that a workspace may have, those who are invited included."""
    confirmation_hours: float = Field(24, gt=0)
    """How long a link that confirms an email address works."""
    confirmations_per_address: int = Field(3, ge=1)
    """The most such links that all workspaces together can send to one address at once, and in each further day."""
    confirmations_per_workspace: int = Field(10, ge=1)
    """The same for all that one workspace asks for."""
    retention_days: float = Field(90, ge=0, le=36_500)
    """As the pipeline has it, for the front page to say."""
    trial_pages: int = Field(3, ge=1)
    """How many pages the console offers to translate as a trial."""


class GatewaySettings(Settings):
    """Behind a gateway"""

    trusted_proxies: _Commas = ()
    """Addresses or networks, with commas, whose `X-Forwarded-For` and `X-Forwarded-Proto` are believed; `*` for all."""
    cors_origins: _Commas = ()
    """Origins, with commas, whose pages may call the API; `*` for all. Cookies never cross origins."""
    oidc_issuer: str | None = Field(None, pattern=r"^https?://")
    """Also accept JWTs from this OpenID Connect issuer, written exactly as in their `iss`."""
    oidc_audience: str | None = None
    """The `aud` that those tokens must have."""
    oidc_workspace_claim: str = "workspace_id"
    """The claim that holds the workspace's ID."""
    oidc_role_claim: str = "octavo_role"
    """The claim that holds the role. A token without it is an owner's."""
    oidc_books_claim: str = "octavo_books"
    """The claim that lists the IDs of the only books that the token may see."""
    oidc_keys_seconds: float = Field(300, gt=0)
    """How long the issuer's signing keys are kept before they are fetched again."""
    oidc_refetch_seconds: float = Field(5, ge=0)
    """The least time between two fetches, however many tokens name an unknown signing key."""

    @field_validator("trusted_proxies")
    @classmethod
    def _are_networks(cls, proxies: tuple[str, ...]) -> tuple[str, ...]:
        for proxy in () if proxies == ("*",) else proxies:
            ip_network(proxy)
        return proxies

    @field_validator("cors_origins")
    @classmethod
    def _are_origins(cls, origins: tuple[str, ...]) -> tuple[str, ...]:
        origins = tuple(origin.rstrip("/") for origin in origins)
        if any(origin != "*" and (not urlsplit(origin).netloc or urlsplit(origin).path) for origin in origins):
            raise ValueError("write each as https://host or https://host:port, with no path")
        return origins

    @model_validator(mode="after")
    def _has_an_audience(self) -> Self:
        if self.oidc_issuer and not self.oidc_audience:
            raise ValueError(
                "OCTAVO_OIDC_ISSUER needs OCTAVO_OIDC_AUDIENCE, or tokens meant for others would be accepted"
            )
        return self
