"""Read the config server's CA, and the CAs that new machines will trust."""

from __future__ import annotations

import base64
import json
from typing import Sequence
from urllib.parse import unquote

from ...core.certificates import Certificate, parse_bundle
from ...core.findings import observe
from ...sources.kube import kinds
from ...sources.kube.cluster import Cluster
from ...sources.kube.objects import dig
from .openshift4 import Trust

READS = [
    kinds.CONFIG_MAPS.to_get("machine-config-server-ca", "root-ca"),
    kinds.SECRETS.to_get("worker-user-data", "worker-user-data-managed"),
]


def read_trust(cluster: Cluster, pools: Sequence[str]) -> Trust:
    rotated = cluster.get(kinds.CONFIG_MAPS, "machine-config-server-ca", "openshift-machine-config-operator")
    bundle = dig(rotated, "data", "ca-bundle.crt")
    bundle = bundle or dig(cluster.get(kinds.CONFIG_MAPS, "root-ca", "kube-system"), "data", "ca.crt")
    return Trust(parse_bundle(bundle or ""), observe(lambda: _trusted(cluster, pools)))


def _trusted(cluster: Cluster, pools: Sequence[str]) -> dict[str, list[Certificate]]:
    user_data = {}
    for pool in pools:
        name, encoded = _user_data(cluster, pool)
        authorities = _authorities(encoded) if encoded else None
        if authorities is not None:
            user_data[name] = authorities
    return user_data


def _user_data(cluster: Cluster, pool: str) -> tuple[str, str | None]:
    # Machine sets name the plain secret, and the operator keeps the managed one. A custom pool may boot as a worker.
    for name in (f"{owner}-user-data{suffix}" for owner in (pool, "worker") for suffix in ("", "-managed")):
        encoded = dig(cluster.get(kinds.SECRETS, name, "openshift-machine-api"), "data", "userData")
        if encoded:
            return name, encoded
    return "", None


def _authorities(encoded: str) -> list[Certificate] | None:
    """The CAs in a pointer config, or None if it gets them from elsewhere. Nothing else of it is kept."""
    found = []
    try:
        ignition = json.loads(base64.b64decode(encoded))["ignition"]
        for authority in dig(ignition, "security", "tls", "certificateAuthorities") or []:
            kind, _, data = authority["source"].partition(",")
            if not kind.startswith("data:") or authority.get("compression"):
                return None
            text = unquote(data)
            found += parse_bundle(base64.b64decode(text).decode() if kind.endswith(";base64") else text)
    except (AttributeError, KeyError, TypeError, ValueError):
        return None
    return found if found or ":22623/" in str(ignition.get("config")) else None
