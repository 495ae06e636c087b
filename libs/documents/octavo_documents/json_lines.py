"""A book's pages in a file, one to a line, so that no process has to hold them all."""

import json
import os
from array import array
from collections.abc import Iterable, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any


def write_lines(path: Path, items: Iterable[object]) -> Path:
    with path.open("w") as file:
        file.writelines(f"{json.dumps(item)}\n" for item in items)
    return path


class JsonLines(Sequence[Any]):
    """What `write_lines` wrote. A forked process may read it too."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("rb")
        self._offsets = array("Q", accumulate(map(len, self._file), initial=0))

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index := range(len(self))[index], range):
            return [self[it] for it in index]
        start, end = self._offsets[index : index + 2]
        return json.loads(os.pread(self._file.fileno(), end - start, start))
