"""The config server's CA, and whether a pointer config trusts it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Iterator, Mapping, Sequence

from ...core.certificates import NEAR_EXPIRY, Certificate, parse_bundle
from ...core.findings import FAIL, WARN, Codes, Finding
from ...core.text import inert
from ...sources.kube import kinds
from ...sources.kube.cluster import Cluster
from ...sources.kube.objects import dig
from .boot import renewal

READS = [kinds.CONFIG_MAPS.to_get("machine-config-server-ca", "root-ca")]

_NEW_CA = "Run: oc adm ocp-certificates regenerate-machine-config-server-serving-cert"

CODES = Codes()
CA_EXPIRED = CODES.add(
    "config_server_ca_expired",
    FAIL,
    "The config server's CA expired on {expires}, and Ignition on a new machine verifies it.",
    _NEW_CA,
)
CA_EXPIRING = CODES.add("config_server_ca_expiring", WARN, "The config server's CA expires on {expires}.", _NEW_CA)
USER_DATA_STALE = CODES.add(
    "user_data_untrusting",
    FAIL,
    "The secret {secret} does not trust the config server's present CA, so Ignition on a new machine would retry for "
    "ever.",
    "Extract any saved worker.ign afresh afterwards. Run: "
    "oc adm ocp-certificates update-ignition-ca-bundle-for-machine-config-server",
    note="Warns when it trusts an older CA that is still valid and still in the cluster's bundle. The fix is another "
    "for a managed secret, and where the CA was never rotated.",
)


@dataclass(frozen=True)
class ServerCa:
    bundle: Sequence[Certificate] = ()
    was_rotated: bool = True

    def valid_at(self, now: datetime) -> list[Certificate]:
        return [ca for ca in self.bundle if now <= ca.not_after]


def read_server_ca(cluster: Cluster) -> ServerCa:
    """Read the bundle that a rotation wrote, or else the installer's CA."""
    rotated = cluster.get(kinds.CONFIG_MAPS, "machine-config-server-ca", "openshift-machine-config-operator")
    if text := dig(rotated, "data", "ca-bundle.crt"):
        return ServerCa(parse_bundle(text))
    first = cluster.get(kinds.CONFIG_MAPS, "root-ca", "kube-system")
    return ServerCa(parse_bundle(dig(first, "data", "ca.crt") or ""), was_rotated=False)


def judge_trust(server: ServerCa, trusted: Mapping[str, Sequence[Certificate]], now: datetime) -> Iterator[Finding]:
    """Judge a CA bundle that is not empty. `trusted` has the CAs of each pointer config, by its name."""
    valid = server.valid_at(now)
    if not valid:
        yield CA_EXPIRED.about("cluster", expires=max(ca.not_after for ca in server.bundle))
        return
    # After a rotation the bundle has the old and the new CA. The newest signs the server's certificate.
    current = max(valid, key=lambda ca: ca.not_before)
    if current.not_after - now < NEAR_EXPIRY:
        yield CA_EXPIRING.about("cluster", expires=current.not_after)
    for secret, authorities in trusted.items():
        keys = {ca.public_key for ca in authorities if now <= ca.not_after}
        if current.public_key not in keys:
            trusts_older = any(ca.public_key in keys for ca in valid)
            stale = USER_DATA_STALE.about(secret, secret=secret).only_warning(trusts_older)
            # oc's command takes the CA from a secret that only a rotation creates, and it skips the managed secrets.
            can_update = server.was_rotated and not secret.endswith("-managed")
            yield stale if can_update else replace(stale, remedy=inert(renewal(secret)))
