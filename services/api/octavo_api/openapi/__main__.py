"""`python -m octavo_api.openapi` writes schemas/openapi.json again, from the repository's root."""

import json
from pathlib import Path

from octavo_api.app import routed

Path("schemas/openapi.json").write_text(json.dumps(routed().openapi(), indent=1, ensure_ascii=False) + "\n", "utf-8")
