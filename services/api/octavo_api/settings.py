from pydantic import Field, SecretStr

from octavo_runtime.settings import Settings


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
    """How many downloads one replica builds at once."""
