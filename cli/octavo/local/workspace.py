"""The one workspace that a local stack makes for its user."""

from decimal import Decimal
from typing import Any

import httpx

from octavo.errors import OctavoError
from octavo.local.home import Home

_GRANT_USD = Decimal(10_000)


def ensure_workspace(api: httpx.Client, home: Home, admin_key: str, *, wait_for_credit: bool) -> bool:
    """Takes the next step towards a funded workspace, and says whether it is there."""
    admin = {"Authorization": f"Bearer {admin_key}"}
    workspace = home.remembered().get("workspace")
    try:
        wallet = workspace and api.get("/v1/wallet", headers={"Authorization": f"Bearer {workspace['api_key']}"})
        if not workspace or not wallet or wallet.status_code == httpx.codes.UNAUTHORIZED:
            home.remember(workspace=_with_new_key(api, workspace, admin))
            return False
        if Decimal(wallet.raise_for_status().json()["balance"]) >= _GRANT_USD / 10:
            return True
        grant = {"amount": f"{_GRANT_USD:.2f}", "reason": "Credit for the local workspace"}
        api.post(f"/v1/admin/workspaces/{workspace['id']}/credits", json=grant, headers=admin).raise_for_status()
    except httpx.TransportError:
        return False
    except httpx.HTTPStatusError as error:
        if error.response.is_client_error:
            raise OctavoError(f"The API refused to set up the local workspace: {error.response.text}") from None
        return False
    return not wait_for_credit


def _with_new_key(api: httpx.Client, workspace: dict[str, Any] | None, admin: dict[str, str]) -> dict[str, Any]:
    """A workspace whose key was rotated or revoked still has its books. Only another database needs a new one."""
    if workspace:
        key = api.post(f"/v1/admin/workspaces/{workspace['id']}/keys", json={"name": "Local"}, headers=admin)
        if key.status_code != httpx.codes.NOT_FOUND:
            return workspace | {"api_key": key.raise_for_status().json()["api_key"]}
    return dict(api.post("/v1/admin/workspaces", json={"name": "Local"}, headers=admin).raise_for_status().json())
