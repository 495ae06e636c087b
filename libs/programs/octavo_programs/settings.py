from pathlib import Path

from octavo_runtime.settings import Settings


class CacheSettings(Settings):
    """Downloads"""

    cache: Path | None = None
    """Where downloaded programs and models are kept. Unset: the user's cache folder; for root, `/var/cache/octavo`."""
