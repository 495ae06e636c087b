"""Java, for Kafka and for epubcheck."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from octavo_programs import conda_prefix

_OLDEST_JAVA = 17


def installed_java() -> Path | None:
    candidates = [shutil.which("java", path=f"{os.environ.get('JAVA_HOME', '/usr')}/bin"), shutil.which("java")]
    for java in filter(None, candidates):
        answer = subprocess.run([java, "-version"], capture_output=True, text=True, errors="replace")
        version = re.search(r'version "(\d+)', answer.stderr)
        if version and int(version[1]) >= _OLDEST_JAVA:
            return Path(java).resolve()
    return None


def find_java() -> Path:
    return installed_java() or conda_prefix("java", ["openjdk=21"]) / "lib/jvm/bin/java"
