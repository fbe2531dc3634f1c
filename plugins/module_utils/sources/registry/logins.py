"""Logins for registries. They stay in this process."""

from __future__ import annotations

import base64
import json
import re
from dataclasses import dataclass, field
from typing import Mapping

from ..ignition.data_urls import strict_base64
from .references import Reference


@dataclass(frozen=True)
class Login:
    """A registry login.

    `basic` is the Base64 of `user:password`. An identity token is not used, because it needs a POST request.
    """

    basic: str = field(repr=False)
    has_identity_token: bool = False
    is_damaged: bool = False
    """Whether its `auth` is invalid base64. A runtime then fails for that registry only."""

    @classmethod
    def of(cls, user: object, password: object) -> Login:
        return cls(base64.b64encode(f"{user}:{password}".encode()).decode())


def parse_auths(document: str) -> dict[str, Login] | None:
    """Parse a .dockerconfigjson. Return None if it is not valid."""
    try:
        return {key: _login(entry) for key, entry in json.loads(document)["auths"].items()}
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
        return None


def _login(entry: Mapping[str, str]) -> Login:
    try:
        pair = strict_base64(re.sub("[\r\n]", "", entry.get("auth") or ""))
    except ValueError:
        return Login("", is_damaged=True)
    return Login(base64.b64encode(pair).decode(), bool(entry.get("identitytoken"))) if b":" in pair else Login("")


def login_for(image: Reference, logins: Mapping[str, Login]) -> Login | None:
    """Return the most specific login for the image, as containers/image does.

    A key that is written as a URL applies to its whole registry.
    """
    parts = image.name.split("/")
    scopes = ("/".join(parts[:length]) for length in range(len(parts), 0, -1))
    alike = (key for key in logins if _registry(key) == _registry(image.registry))
    found = next((logins[key] for key in (*scopes, *alike) if key in logins), None)
    return found if found and (found.basic or found.is_damaged) else None


def _registry(key: str) -> str:
    name = re.sub(r"^https?://([^/]*).*", r"\1", key)
    return "docker.io" if name in ("index.docker.io", "registry-1.docker.io") else name
