"""Parse and match image references."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Iterable
from urllib.parse import urlsplit

_REFERENCE = re.compile(
    r"(?P<registry>(?:[A-Za-z0-9][A-Za-z0-9.-]*|\[[0-9a-fA-F:]+\])(?::(?P<port>[0-9]{1,5}))?)"
    r"/(?P<repository>[a-z0-9][a-z0-9._-]*(?:/[a-z0-9][a-z0-9._-]*)*)"
    r"(?P<tag>:[A-Za-z0-9_][A-Za-z0-9_.-]*)?(?P<digest>@[a-z0-9]+:[0-9a-f]{32,})?"
)


@dataclass(frozen=True)
class Reference:
    registry: str
    repository: str
    suffix: str

    @classmethod
    def parse(cls, text: object) -> Reference | None:
        """Parse an image reference. Return None if it is invalid, or does not start with a registry."""
        found = _REFERENCE.fullmatch(str(text))
        if not found or not re.search(r"[.:]|^localhost$", found["registry"]) or int(found["port"] or 1) > 65535:
            return None
        return cls(found["registry"], found["repository"], found["digest"] or found["tag"] or ":latest")

    def __str__(self) -> str:
        return self.name + self.suffix

    @property
    def name(self) -> str:
        return f"{self.registry}/{self.repository}"

    @property
    def is_pinned(self) -> bool:
        return self.suffix.startswith("@")

    @property
    def server(self) -> str:
        return "registry-1.docker.io" if self.registry == "docker.io" else self.registry

    @property
    def host(self) -> str:
        return urlsplit(f"//{self.server}").hostname or ""

    @property
    def port(self) -> int | None:
        return urlsplit(f"//{self.server}").port

    def after(self, scope: str) -> str | None:
        """Return the rest of the reference after a registries.conf prefix, or None if the prefix does not match.

        Examples of prefixes are `quay.io/openshift` and `*.example.com`.
        """
        prefix = f"[^/]*?{re.escape(scope[1:])}" if scope.startswith("*.") else re.escape(scope)
        found = re.fullmatch(f"{prefix}([:/@].*)", str(self))
        return found[1] if found else None

    def is_in(self, scopes: Iterable[str]) -> bool:
        return any(self.after(scope) for scope in scopes)
