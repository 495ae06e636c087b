"""An OpenID Connect issuer on loopback: its discovery document, its keys, and the tokens that it signs."""

import time

import jwt
from aiohttp import web
from cryptography.hazmat.primitives.asymmetric import rsa
from jwt.algorithms import RSAAlgorithm

from tests.standins.server import Server

AUDIENCE = "octavo"


class Issuer(Server):
    def __init__(self):
        self.keys, self.requests, self.down = {}, [], False
        self.add_key()
        super().__init__()
        self.url = self.origin

    def add_key(self):
        """It signs from now on."""
        self.key_id = f"key-{len(self.keys)}"
        self.keys[self.key_id] = rsa.generate_private_key(65537, 2048)

    def claims(self, **claims):
        """A claim of None is left out."""
        usual = {"iss": self.url, "aud": AUDIENCE, "exp": time.time() + 3600}
        return {name: value for name, value in (usual | claims).items() if value is not None}

    def token(self, header=None, **claims):
        return jwt.encode(self.claims(**claims), self.keys[self.key_id], "RS256", {"kid": self.key_id} | (header or {}))

    async def _serve(self, request):
        self.requests.append(request.path)
        return web.json_response(self._documents()[request.path], status=503 if self.down else 200)

    def _documents(self):
        keys = [RSAAlgorithm.to_jwk(key.public_key(), as_dict=True) | {"kid": name} for name, key in self.keys.items()]
        discovery = {"issuer": self.url, "jwks_uri": f"{self.url}/keys"}
        return {"/.well-known/openid-configuration": discovery, "/keys": {"keys": keys}}
