"""`octavo doctor`. It contacts only what the settings name, and spends only a sentence at each engine."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import httpx

from octavo.client.session import Session
from octavo.diagnosis import engines, machine, providers, servers
from octavo.errors import OctavoError
from octavo.local.home import Home
from octavo.local.ports import LOOPBACK
from octavo.services import SERVICES
from octavo.settings import CommandSettings
from octavo_runtime.settings import BadSetting


class Check(NamedTuple):
    name: str
    ok: bool
    detail: str


def diagnose(engine_seconds: float = 30) -> Iterator[Check]:
    checks: dict[str, Callable[[], str]] = {"settings": machine.settings}
    if not machine.setting("URL"):
        checks |= {"disk": machine.disk, "kafka": servers.broker, "postgresql": servers.database}
        checks |= {"storage": servers.storage, "catalogue": engines.summary}
        checks |= {"payments": providers.payments, "mail": providers.mail, "shop": providers.shop}
        checks["converters"] = machine.converters
        if machine.setting("SCHEMA_REGISTRY_URL"):
            checks["registry"] = providers.registry
        if machine.setting("OIDC_ISSUER"):
            checks["issuer"] = providers.issuer
    for name, check in (checks | {"service": _service}).items():
        try:
            yield Check(name, True, check())
        except (OctavoError, BadSetting, OSError) as error:
            yield Check(name, False, str(error))
        if name == "catalogue":
            yield from map(Check._make, engines.try_each(engine_seconds))


def _service() -> str:
    settings = CommandSettings.load()
    if not settings.url:
        if not (stack := Home(settings.home).running()):
            return "no local stack is running; `octavo up` or `octavo translate` starts one"
        for name in (name for name in stack["ports"] if name.partition("-")[0] in SERVICES):
            url = stack["url"] if name == "api" else f"http://{LOOPBACK}:{stack['ports'][name]}"
            try:
                httpx.get(f"{url}/readyz", trust_env=False).raise_for_status()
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
