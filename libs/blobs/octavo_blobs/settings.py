from pathlib import Path

from pydantic import Field, SecretStr

from octavo_runtime.settings import Settings


class BlobSettings(Settings):
    """File storage"""

    blob_folder: Path | None = None
    """The folder for uploaded books, shared by the api and the pipeline. `octavo up` keeps one in its home."""
    s3_bucket: str | None = None
    """Keep them in this S3 bucket instead."""
    s3_url: str | None = Field(None, pattern=r"^https?://")
    """The address of an S3-compatible store. Unset: Amazon S3."""
    s3_region: str | None = None
    """The bucket's region."""
    s3_access_key_id: SecretStr | None = None
    """The access key. Unset: the AWS SDK's own sources, such as a pod's role."""
    s3_secret_access_key: SecretStr | None = None
    """Its secret."""
    s3_timeout_seconds: float = Field(30, gt=0)
    """How long the store may stay silent in one request."""
