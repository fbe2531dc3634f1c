"""A stand-in for heketi 8 and later, with its refusals word for word.

It verifies tokens with the standard library alone, so that it shares no mistake with the library that signs them.
"""

import base64
import hashlib
import hmac
import json
import time

from tests.lab.serving import HttpListener

ISSUE_TIME_LEEWAY = 120
_DIGESTS = {"HS256": "sha256", "HS384": "sha384", "HS512": "sha512"}


class Heketi(HttpListener):
    """`clock_offset` is how many seconds this server's clock is ahead. With `auth` off, anyone is let in."""

    def __init__(self, key, host=None, address=None, port=0, clock_offset=0, auth=True):
        super().__init__(host, address, port)
        self.key, self.clock_offset, self.auth = key, clock_offset, auth

    def now(self):
        return time.time() + self.clock_offset

    def answer(self, request):
        path = request.path.partition("?")[0]
        if path == "/hello":
            return _text(200, "Hello from Heketi")
        refusal = self.auth and self._refusal(request, path)
        if refusal:
            return refusal
        if (request.method, path) != ("GET", "/clusters"):
            return _text(404, "404 page not found")
        return 200, {"Content-Type": "application/json"}, json.dumps({"clusters": ["0" * 32]}).encode()

    def _refusal(self, request, path):
        if "Authorization" not in request.headers:
            return _text(401, "Required authorization token not found")
        scheme, _, token = request.headers["Authorization"].partition(" ")
        if scheme.lower() != "bearer" or not token:
            return _text(400, "Authorization header format must be Bearer {token}")
        try:
            claims = self._verified_claims(token)
        except ValueError as error:
            return _text(401, f"Invalid JWT token: {error}")
        if claims.get("qsh") != hashlib.sha256(f"{request.method}&{path}".encode()).hexdigest():
            return _text(401, "Invalid qsh claim in token")
        return None if claims["iss"] == "admin" else _text(401, "Administrator access required")

    def _verified_claims(self, token):
        header, payload, signature = token.split(".")
        digest, claims = _DIGESTS.get(json.loads(_decode(header)).get("alg")), json.loads(_decode(payload))
        if not digest:
            raise ValueError("Unexpected signing method")
        if "iss" not in claims:
            raise ValueError("Token missing iss claim")
        if claims["iss"] not in ("admin", "user"):
            raise ValueError("Unknown user")
        if hmac.digest(self.key.encode(), f"{header}.{payload}".encode(), digest) != _decode(signature):
            raise ValueError("signature is invalid (client and server secrets may not match)")
        if not {"iat", "exp"} <= claims.keys():
            raise ValueError("Required claim missing from token")
        if claims["exp"] < self.now():
            raise ValueError(f"Token is expired by {self.now() - claims['exp']:.0f}s")
        if claims["iat"] > self.now() + ISSUE_TIME_LEEWAY:
            raise ValueError("Token used before issued (client and server clocks may differ)")
        return claims


def _decode(segment):
    return base64.urlsafe_b64decode(segment + "==")


def _text(status, message):
    return status, {"Content-Type": "text/plain; charset=utf-8"}, f"{message}\n".encode()
