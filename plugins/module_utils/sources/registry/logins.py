"""Logins for registries. They stay in this process."""

from __future__ import annotations

import base64
import json
import re
from dataclasses import dataclass, field
from typing import Mapping

from .references import Reference


@dataclass(frozen=True)
class Login:
    """`basic` is the Base64 of `user:password`. An identity token is traded with a POST, which nothing here sends."""

    basic: str = field(repr=False)
    has_identity_token: bool = False

    @classmethod
    def of(cls, user: object, password: object) -> Login:
        return cls(base64.b64encode(f"{user}:{password}".encode()).decode())


def parse_auths(document: str) -> dict[str, Login] | None:
    """Of a .dockerconfigjson. None if it is none."""
    try:
        entries = json.loads(document)["auths"].items()
        pairs = {key: (base64.b64decode(entry.get("auth") or ""), entry.get("identitytoken")) for key, entry in entries}
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
        return None
    return {
        key: Login(base64.b64encode(pair).decode(), bool(token)) for key, (pair, token) in pairs.items() if b":" in pair
    }


def login_for(image: Reference, logins: Mapping[str, Login]) -> Login | None:
    """The most specific one, as in containers/image. A key that is written as a URL stands for its whole registry."""
    parts = image.name.split("/")
    scopes = ("/".join(parts[:length]) for length in range(len(parts), 0, -1))
    alike = (key for key in logins if _registry(key) == _registry(image.registry))
    return next((logins[key] for key in (*scopes, *alike) if key in logins), None)


def _registry(key: str) -> str:
    name = re.sub(r"^https?://([^/]*).*", r"\1", key)
    return "docker.io" if name in ("index.docker.io", "registry-1.docker.io") else name
