"""An OpenID Connect issuer on loopback: its discovery document, its keys, and the tokens that it signs."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa
from jwt.algorithms import RSAAlgorithm

AUDIENCE = "octavo"


class Issuer:
    def __init__(self):
        self.keys, self.requests, self.down = {}, [], False
        self.add_key()
        issuer = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                issuer.requests.append(self.path)
                self.send_response(503 if issuer.down else 200)
                self.end_headers()
                self.wfile.write(json.dumps(issuer._documents()[self.path]).encode())

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.1], daemon=True).start()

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

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def _documents(self):
        keys = [RSAAlgorithm.to_jwk(key.public_key(), as_dict=True) | {"kid": name} for name, key in self.keys.items()]
        discovery = {"issuer": self.url, "jwks_uri": f"{self.url}/keys"}
        return {"/.well-known/openid-configuration": discovery, "/keys": {"keys": keys}}
