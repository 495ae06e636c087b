import shutil
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import boto3
from boto3.exceptions import Boto3Error
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from octavo_blobs.settings import BlobSettings
from octavo_blobs.store import Missing, Opened, checked


class S3Blobs:
    def __init__(self, bucket: str, settings: BlobSettings) -> None:
        key_id, secret = settings.s3_access_key_id, settings.s3_secret_access_key
        self._bucket = bucket
        self._s3 = boto3.Session().client(
            "s3",
            endpoint_url=settings.s3_url,
            region_name=settings.s3_region,
            aws_access_key_id=key_id.get_secret_value() if key_id else None,
            aws_secret_access_key=secret.get_secret_value() if secret else None,
            config=Config(
                connect_timeout=settings.s3_timeout_seconds,
                read_timeout=settings.s3_timeout_seconds,
                retries={"mode": "standard"},
                # Several S3-compatible stores refuse the SDK's newer default checksums.
                request_checksum_calculation="when_required",
                response_checksum_validation="when_required",
            ),
        )

    def put(self, key: str, path: Path) -> None:
        # One request and not a multipart upload, whose parts would outlive a crash and the book's deletion.
        with self._failures(), path.open("rb") as source:
            self._s3.put_object(Bucket=self._bucket, Key=checked(key), Body=source)

    def open(self, key: str) -> Opened:
        with self._failures():
            try:
                # GET and not HEAD, whose 404 does not tell a missing key from a wrong bucket.
                found = self._s3.get_object(Bucket=self._bucket, Key=checked(key))
            except self._s3.exceptions.NoSuchKey:
                raise Missing(key) from None
        return Opened(found["ContentLength"], found["Body"])

    @contextmanager
    def fetch(self, key: str) -> Iterator[Path]:
        with tempfile.NamedTemporaryFile(prefix="octavo-") as copy:
            with closing(self.open(key).content) as content, self._failures():
                shutil.copyfileobj(content, copy, 1 << 20)
            copy.flush()
            yield Path(copy.name)

    def delete(self, prefix: str) -> None:
        prefix = checked(prefix)
        with self._failures():
            for page in self._s3.get_paginator("list_objects_v2").paginate(Bucket=self._bucket, Prefix=prefix):
                for item in page.get("Contents", []):
                    if f"{item['Key']}/".startswith(f"{prefix}/"):
                        self._s3.delete_object(Bucket=self._bucket, Key=item["Key"])

    @contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            yield
        except (Boto3Error, BotoCoreError, ClientError) as error:
            raise OSError(f"The bucket {self._bucket} failed: {error}. Check the OCTAVO_S3_* settings.") from error
