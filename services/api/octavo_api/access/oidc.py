"""JWTs from the configured OpenID Connect issuer. Only its own published keys count, whatever a token points to."""

import asyncio
import logging
import math
import time
from functools import cache
from typing import Any

import httpx
import jwt

from octavo_api.settings import GatewaySettings
from octavo_api.web.context import Api
from octavo_api.web.problems import RETRY_SOON, Problem

log = logging.getLogger(__name__)
_ALGORITHMS = ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"]
_CLOCK_SKEW_SECONDS = 30
_FETCH_SECONDS = 5
_FAULTS: dict[type[Exception], str] = {
    jwt.ExpiredSignatureError: "has expired",
    jwt.ImmatureSignatureError: "is not valid yet",
    jwt.InvalidAudienceError: "is meant for another audience",
    jwt.InvalidIssuerError: "is from another issuer",
    jwt.MissingRequiredClaimError: "lacks one of `iss`, `aud` and `exp`",
}


def _refused(fault: str) -> Problem:
    challenge = {"WWW-Authenticate": 'Bearer error="invalid_token"'}
    return Problem(401, "invalid_token", f"The token {fault}. Get a new one from the issuer.", challenge)


class Issuer:
    """Not PyJWT's client for key sets: there, an issuer that is down blocks and then refuses tokens whose key is known."""

    def __init__(self, settings: GatewaySettings) -> None:
        self._settings = settings
        self._keys: list[jwt.PyJWK] = []
        self._fetched_at = self._tried_at = -math.inf
        self._fetching: asyncio.Task[None] | None = None

    async def claims(self, token: str) -> dict[str, Any]:
        settings = self._settings
        try:
            key = await self._key(jwt.get_unverified_header(token).get("kid"))
            return jwt.decode(
                token,
                key.key,
                _ALGORITHMS,
                audience=settings.oidc_audience,
                issuer=settings.oidc_issuer,
                leeway=_CLOCK_SKEW_SECONDS,
                options={"require": ["exp", "iss", "aud"]},
            )
        except (jwt.PyJWTError, TypeError) as error:  # TypeError: an algorithm for another kind of key
            raise _refused(_FAULTS.get(type(error), "is not signed by the issuer")) from None

    async def _key(self, key_id: object) -> jwt.PyJWK:
        def known() -> jwt.PyJWK | None:
            return next((key for key in self._keys if key_id in (None, key.key_id)), None)

        now, settings = time.monotonic(), self._settings
        wanted = not known() or now > self._fetched_at + settings.oidc_keys_seconds
        if wanted and not self._fetching and now > self._tried_at + settings.oidc_refetch_seconds:
            self._fetching = asyncio.create_task(self._fetch())
        if self._fetching and not known():  # with a known key, a slow issuer delays nobody
            await asyncio.shield(self._fetching)
        if key := known():
            return key
        if self._tried_at > self._fetched_at:
            detail = "The issuer's keys cannot be fetched. Try again shortly; if it lasts, check OCTAVO_OIDC_ISSUER."
            raise Problem(503, "issuer_unavailable", detail, RETRY_SOON)
        raise _refused("is not signed by the issuer")

    async def _fetch(self) -> None:
        discovery = f"{str(self._settings.oidc_issuer).rstrip('/')}/.well-known/openid-configuration"
        try:
            async with httpx.AsyncClient(timeout=_FETCH_SECONDS) as http:
                address = (await http.get(discovery)).raise_for_status().json()["jwks_uri"]
                keys = jwt.PyJWKSet.from_dict((await http.get(address)).raise_for_status().json()).keys
            self._keys = [key for key in keys if key.public_key_use in (None, "sig")]
            self._fetched_at = self._tried_at = time.monotonic()
        except Exception:
            self._tried_at = time.monotonic()
            log.exception("The signing keys of OCTAVO_OIDC_ISSUER could not be fetched")
        finally:
            self._fetching = None


@cache
def issuer(api: Api) -> Issuer:
    return Issuer(api.gateway)
