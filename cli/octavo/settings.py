from pathlib import Path

from pydantic import Field, SecretStr

from octavo_runtime.settings import Settings


class CommandSettings(Settings):
    """The `octavo` command"""

    url: str | None = Field(None, pattern=r"^https?://")
    """The service that the command talks to. Unset: the local stack."""
    api_key: SecretStr | None = None
    """The workspace's key. Unset: the local workspace's."""
    admin_key: SecretStr | None = None
    """The operator's key, for `octavo admin`. Unset: the local stack's."""
    home: Path | None = None
    """The local stack's data. Unset: `octavo` in the user's data folder."""
    start_seconds: float = Field(180, gt=0)
    """How long `octavo up` waits for a child to be ready, downloads aside."""
    log_bytes: int = Field(20_000_000, ge=1000)
    """The size at which a child's log moves to `NAME.log.1`, replacing the one before."""
    patience_seconds: float = Field(60, ge=0)
    """How long the command keeps trying a service that is restarting or busy."""
