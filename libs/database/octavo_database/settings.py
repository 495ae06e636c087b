from pydantic import Field, SecretStr, field_validator

from octavo_runtime.settings import Settings


class DatabaseSettings(Settings):
    """PostgreSQL"""

    database_url: SecretStr
    """As `postgresql://user:password@host/name`. `octavo up` starts its own server when this is unset."""
    database_connections: int = Field(12, ge=2)
    """The most pooled connections that one process opens."""
    transaction_idle_seconds: float = Field(10, ge=1)
    """PostgreSQL ends a transaction that sits idle this long, so that a frozen process loses its locks."""
    statement_seconds: float = Field(60, gt=0)
    """The longest that one statement may run."""
    lease_seconds: float = Field(6, ge=1)
    """How long work stays with a process that has stopped renewing its lease."""

    @field_validator("database_url")
    @classmethod
    def _is_postgresql(cls, url: SecretStr) -> SecretStr:
        if not url.get_secret_value().startswith(("postgresql://", "postgres://")):
            raise ValueError("it must begin with postgresql://")
        return url
