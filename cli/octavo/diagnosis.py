"""`octavo doctor`. It changes nothing, and contacts only what the settings name."""

import difflib
import importlib
import os
import pkgutil
import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib.resources import files
from typing import Any, NamedTuple

import httpx
import psycopg
from confluent_kafka import KafkaException
from confluent_kafka.admin import AdminClient
from pydantic import ValidationError

import octavo_blobs
from octavo.client.session import Session
from octavo.errors import OctavoError
from octavo.local import kafka, postgres
from octavo.local.home import Home
from octavo.services import SERVICES
from octavo.settings import CommandSettings
from octavo_database.settings import DatabaseSettings
from octavo_messaging.kafka import connection
from octavo_messaging.settings import KafkaSettings
from octavo_programs import cache_folder
from octavo_runtime.settings import PREFIX, BadSetting, Settings

_TIMEOUT_SECONDS = 5
_DOWNLOADS_BYTES = 2 * 2**30
_LATER = "none here; `octavo up` downloads one"


class Check(NamedTuple):
    name: str
    ok: bool
    detail: str


def diagnose() -> Iterator[Check]:
    checks: dict[str, Callable[[], str]] = {"settings": _settings}
    if not _setting("URL"):
        checks |= {"disk": _disk, "kafka": _kafka, "postgresql": _postgres, "storage": _storage, "engine": _engine}
    for name, check in (checks | {"service": _service}).items():
        try:
            yield Check(name, True, check())
        except (OctavoError, BadSetting, OSError) as error:
            yield Check(name, False, str(error))


def _setting(name: str) -> str:
    return os.environ.get(PREFIX + name, "")


def _declared(base: type[Settings] = Settings) -> Iterator[type[Settings]]:
    for group in base.__subclasses__():
        yield group
        yield from _declared(group)


def _settings() -> str:
    for package in (module.name for module in pkgutil.iter_modules() if module.name.startswith("octavo_")):
        if (files(package) / "settings.py").is_file():
            importlib.import_module(f"{package}.settings")
    known, problems = set(), []
    for group in _declared():
        known |= {PREFIX + field.upper() for field in group.model_fields}
        try:
            group()
        except ValidationError as error:
            # What is missing is for each service to say: `octavo up` fills it in.
            wrong = [problem for problem in error.errors() if problem["type"] != "missing"]
            problems += [
                f"{PREFIX}{str(it['loc'][0]).upper()}: {it['msg']}" if it["loc"] else it["msg"] for it in wrong
            ]
        except ValueError as error:
            problems.append(str(error))
    given = {name for name, value in os.environ.items() if name.startswith(PREFIX) and value}
    for name in sorted(given - known):
        # Kubernetes, Compose and the tests have variables of their own, so only a near miss is a mistake.
        meant = difflib.get_close_matches(name.removeprefix(PREFIX), [it.removeprefix(PREFIX) for it in known], 1, 0.8)
        problems += [f"{name} is not a setting. Did you mean {PREFIX}{it}?" for it in meant]
    if problems:
        raise OctavoError("\n".join(dict.fromkeys(problems)))
    return f"{len(given & known)} set, all valid"


def _disk() -> str:
    home, cache = Home(CommandSettings.load().home).path, cache_folder()
    for folder, setting in ((home, "OCTAVO_HOME"), (cache, "OCTAVO_CACHE")):
        nearest = next(path for path in (folder, *folder.parents) if path.exists())
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):
            raise OctavoError(f"{folder} cannot be written to. Set {setting} to a folder of yours.")
        if shutil.disk_usage(nearest).free < _DOWNLOADS_BYTES:
            raise OctavoError(f"{folder} has less than 2 GB free. Make room, or set {setting} to another disk.")
    return f"data in {home}, downloads in {cache}"


def _kafka() -> str:
    if not _setting("KAFKA"):
        return f"runs locally on Java: {kafka.installed_java() or _LATER}"
    settings = KafkaSettings.load()
    complaints: list[object] = []
    quiet: dict[str, Any] = {"error_cb": complaints.append, "log_level": 0}
    try:
        admin = AdminClient(connection(settings) | quiet)
        try:
            return f"{len(admin.list_topics(timeout=_TIMEOUT_SECONDS).brokers)} broker(s) at {settings.kafka}"
        finally:
            admin.poll(0)
    except KafkaException as error:
        cause = complaints[0] if complaints else error
        raise OctavoError(f"{cause}\nCheck the brokers and the OCTAVO_KAFKA* settings.") from None


def _postgres() -> str:
    if not _setting("DATABASE_URL"):
        return f"runs locally: {postgres.installed_programs() or _LATER}"
    url = DatabaseSettings.load().database_url.get_secret_value()
    try:
        with psycopg.connect(url, connect_timeout=_TIMEOUT_SECONDS) as database:
            migrated = database.execute("SELECT FROM pg_namespace WHERE nspname = 'messaging'").rowcount
            version = database.info.server_version // 10000
    except psycopg.OperationalError as error:
        raise OctavoError(f"{error}\nCheck the server and OCTAVO_DATABASE_URL.") from None
    except psycopg.ProgrammingError:  # its message quotes the password
        raise OctavoError("OCTAVO_DATABASE_URL cannot be read. Percent-encode the password.") from None
    if version < postgres.OLDEST:
        raise OctavoError(f"The server is PostgreSQL {version}. Use {postgres.OLDEST} or later.")
    return f"version {version}{'' if migrated else ', empty until `octavo migrate` or `octavo up`'}"


def _storage() -> str:
    if not _setting("S3_BUCKET"):
        return _setting("BLOB_FOLDER") or "a folder in the home"
    with suppress(octavo_blobs.Missing), octavo_blobs.connect().fetch("doctor"):
        pass
    return f"the bucket {_setting('S3_BUCKET')} can be read"


def _engine() -> str:
    for prefix, route in (("RUNPOD", "health"), ("LLM", "models")):
        if url := _setting(f"{prefix}_URL"):
            key = _setting(f"{prefix}_API_KEY").strip()
            remedy = f"Check the server, {PREFIX}{prefix}_URL and {PREFIX}{prefix}_API_KEY."
            try:
                headers = {"Authorization": f"Bearer {key}"} if key else {}
                answer = httpx.get(f"{url.rstrip('/')}/{route}", headers=headers, timeout=_TIMEOUT_SECONDS)
            except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
                raise OctavoError(f"No answer ({type(error).__name__}). {remedy}") from None
            if not answer.is_success:
                raise OctavoError(f"It answers {answer.status_code} {answer.reason_phrase}. {remedy}")
            return f"{answer.url.host} answers"
    return "the small model, for trying things out; set OCTAVO_LLM_URL or OCTAVO_RUNPOD_URL for real work"


def _service() -> str:
    settings = CommandSettings.load()
    if not settings.url:
        if not (stack := Home(settings.home).running()):
            return "no local stack is running; `octavo up` or `octavo translate` starts one"
        for name in (name for name in stack["ports"] if name.partition("-")[0] in SERVICES):
            try:
                httpx.get(f"http://127.0.0.1:{stack['ports'][name]}/readyz", trust_env=False).raise_for_status()
            except httpx.HTTPError:
                raise OctavoError(f"{name} is not ready. See {stack['logs']}/{name}.log") from None
    said = []
    if not settings.url or settings.api_key or not settings.admin_key:
        with Session(patience_seconds=0) as api:
            said.append(f"{api.url} answers, with ${api.request('GET', '/v1/wallet')['available']} available")
    if not settings.url or settings.admin_key:
        with Session(admin=True, patience_seconds=0) as api:
            if findings := api.request("GET", "/v1/admin/findings")["items"]:
                raise OctavoError(f"{api.url} has {len(findings)} open finding(s). See `octavo admin findings`.")
            said.append("no open findings")
    return "; ".join(said)
