from pathlib import Path
from typing import Literal

from pydantic import Field, SecretStr

from octavo_runtime.settings import Settings


class KafkaSettings(Settings):
    """Kafka"""

    kafka: str
    """Bootstrap servers, as `host:port,host:port`. `octavo up` starts its own broker when this is unset."""
    kafka_security_protocol: Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"] = "PLAINTEXT"
    """How to connect."""
    kafka_sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] = "PLAIN"
    """With a SASL protocol."""
    kafka_sasl_username: str | None = None
    """With a SASL protocol."""
    kafka_sasl_password: SecretStr | None = None
    """With a SASL protocol."""
    kafka_ca_file: Path | None = None
    """The authority that signed the brokers' certificates, if the system does not trust it."""
    kafka_certificate_file: Path | None = None
    """The client's certificate, for mutual TLS."""
    kafka_key_file: Path | None = None
    """Its private key."""
    kafka_session_seconds: float = Field(6, ge=1)
    """How long a dead consumer keeps its partitions. Brokers accept 6 or more unless told otherwise."""
    topic_prefix: str = Field("octavo", pattern=r"^[\w.-]+$")
    """Begins the name of every topic and consumer group."""
    topic_partitions: int = Field(6, ge=1)
    """For topics not yet created. It bounds how many replicas of a consumer have work."""
    topic_replicas: int = -1
    """For topics not yet created. -1 takes the broker's default."""
    batch_messages: int = Field(500, ge=1)
    """The most messages handled in one transaction."""
    gather_seconds: float = Field(0.15, ge=0)
    """While messages keep coming, a consumer gathers them for this long before it handles them."""
    resend_seconds: float = Field(5, gt=0)
    """A command still unanswered, or an event still not followed, is sent again or fetched after this long."""
    inbox_hours: float = Field(24, gt=0)
    """How long the IDs of the services' own commands are kept. Those of users' commands are kept for ever."""
    schema_registry_url: str | None = Field(None, pattern=r"^https?://")
    """A Confluent-compatible registry. `octavo migrate` registers the schemas, and messages then use its framing."""
    schema_registry_username: str | None = None
    """For basic authentication. Only `octavo migrate` calls the registry."""
    schema_registry_password: SecretStr | None = None
    """For basic authentication."""
    schema_registry_seconds: float = Field(30, gt=0)
    """How long the registry may take to answer."""


class TracingSettings(Settings):
    """Tracing"""

    otlp_url: str | None = Field(None, pattern=r"^https?://")
    """An OpenTelemetry collector's OTLP/HTTP address, such as `http://collector:4318`. Unset: no spans are made."""
    trace_ratio: float = Field(1, ge=0, le=1)
    """The share of traces that is kept. Give every service the same."""
