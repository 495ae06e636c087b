"""The child process for a job that is named `module:function`, under the same limits as a book's."""

import json
import os
import pkgutil
import sys
from pathlib import Path

from octavo_documents.child import _confine, _where
from octavo_documents.limits import Limits, too_complex
from octavo_documents.model import Unreadable


def main() -> None:
    with os.fdopen(int(sys.argv[1]), "rb") as file:
        request = json.load(file)
    _confine(Limits(**request["limits"]))
    arguments = {name: Path(it) if name in ("path", "out") else it for name, it in request["arguments"].items()}
    try:
        answer = pkgutil.resolve_name(request["job"])(**arguments)
    except (Unreadable, MemoryError) as error:
        refusal = error if isinstance(error, Unreadable) else too_complex("memory")
        answer = {"unreadable": [refusal.code, refusal.message]}
    except Exception as error:
        answer = {"failed": _where(error)}
    with os.fdopen(int(sys.argv[2]), "w") as file:
        file.write(json.dumps(answer))
    os._exit(0)


if __name__ == "__main__":
    main()
