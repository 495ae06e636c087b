import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from octavo_blobs.store import Missing, Opened, checked


class FolderBlobs:
    def __init__(self, root: Path) -> None:
        self._root = root.absolute()

    def put(self, key: str, path: Path) -> None:
        relative = Path(checked(key))
        target = self._root / relative
        target.parent.mkdir(parents=True, exist_ok=True)
        # Beside the target, so that deleting the book also removes what a crash left half written.
        descriptor, partial = tempfile.mkstemp(dir=target.parent, prefix=".")
        try:
            with os.fdopen(descriptor, "wb") as copy, path.open("rb") as source:
                shutil.copyfileobj(source, copy)
                copy.flush()
                os.fsync(descriptor)
            Path(partial).replace(target)
        finally:
            Path(partial).unlink(missing_ok=True)
        for folder in relative.parents:
            _sync(self._root / folder)

    def open(self, key: str) -> Opened:
        try:
            file = (self._root / checked(key)).open("rb")
        except (FileNotFoundError, IsADirectoryError):
            raise Missing(key) from None
        return Opened(os.fstat(file.fileno()).st_size, file)

    @contextmanager
    def fetch(self, key: str) -> Iterator[Path]:
        self.open(key).content.close()
        yield self._root / checked(key)

    def delete(self, prefix: str) -> None:
        path = self._root / checked(prefix)
        while path.exists():
            with suppress(FileNotFoundError):  # another replica is deleting it too
                if path.is_dir():
                    shutil.rmtree(path)
                else:
                    path.unlink()
                _sync(path.parent)


def _sync(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
