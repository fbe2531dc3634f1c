"""Evaluate policy.json, which decides whether podman and CRI-O accept an image.

The policy matches the image's own name, not a mirror's.
"""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import Any, Iterator, Mapping, Sequence

from .references import Reference
from .registries_conf import BadConfig

POLICY_FILE = "/etc/containers/policy.json"
ACCEPT, REJECT = "insecureAcceptAnything", "reject"
_TYPES = (ACCEPT, REJECT, "signedBy", "sigstoreSigned", "signedBaseLayer")


@dataclass(frozen=True)
class Policy:
    default: Sequence[str] = (ACCEPT,)
    """The types of the requirements."""
    scopes: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @classmethod
    def parse(cls, text: str) -> Policy:
        try:
            document = json.loads(text)
            if set(document) - {"default", "transports"}:
                raise ValueError
            scopes = (document.get("transports") or {}).get("docker") or {}
            return cls(_types(document["default"]), {scope: _types(rules) for scope, rules in scopes.items()})
        except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
            raise BadConfig(f"{POLICY_FILE} has bad JSON, no default, or an unknown key or type") from None

    def requirements(self, image: Reference) -> Sequence[str]:
        return next((self.scopes[scope] for scope in _scopes(image) if scope in self.scopes), self.default)

    def rejects(self, image: Reference) -> bool:
        return REJECT in self.requirements(image)

    def wants_signature(self, image: Reference) -> bool:
        return not set(self.requirements(image)) <= {ACCEPT, REJECT}


def _types(rules: Any) -> list[str]:
    if not rules or any(rule["type"] not in _TYPES for rule in rules):
        raise ValueError
    return [str(rule["type"]) for rule in rules]


def _scopes(image: Reference) -> Iterator[str]:
    """Yield the scopes that cover an image, the most specific first."""
    yield str(image)
    parts, labels = image.name.split("/"), image.registry.partition(":")[0].split(".")
    yield from ("/".join(parts[:length]) for length in range(len(parts), 0, -1))
    yield from (".".join(["*", *labels[start:]]) for start in range(1, len(labels)))
    yield ""
