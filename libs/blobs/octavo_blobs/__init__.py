"""Where uploaded files live: a folder, or an S3 bucket."""

from octavo_blobs.folder import FolderBlobs
from octavo_blobs.settings import BlobSettings
from octavo_blobs.store import Blobs, Missing
from octavo_runtime.settings import BadSetting

__all__ = ["Blobs", "Missing", "connect"]


def connect() -> Blobs:
    settings = BlobSettings.load()
    if settings.s3_bucket:
        from octavo_blobs.s3 import S3Blobs  # boto3 is slow to load and large in memory

        return S3Blobs(settings.s3_bucket, settings)
    if settings.blob_folder:
        return FolderBlobs(settings.blob_folder)
    raise BadSetting("OCTAVO_BLOB_FOLDER or OCTAVO_S3_BUCKET: set one, so that books have somewhere to be stored.")
