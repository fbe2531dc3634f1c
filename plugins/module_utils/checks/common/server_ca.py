"""Read the config server's CA, and judge whether a pointer config trusts it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Iterator, Sequence

from ...core.backups import saving
from ...core.certificates import NEAR_EXPIRY, Certificate, parse_bundle
from ...core.findings import FAIL, WARN, Codes, Finding
from ...core.text import inert
from ...runner.request import CONTROL_PLANE_POOLS
from ...sources.kube import aro, basics, kinds
from ...sources.kube.cluster import Cluster
from ...sources.kube.machines import NAMESPACE
from ...sources.kube.objects import dig
from . import virtual_ips
from .boot import MANAGED_SINCE, renewal
from .pointer_config import Pointer

READS = [kinds.CONFIG_MAPS.to_get("machine-config-server-ca", "root-ca"), *basics.READS, *virtual_ips.READS]

_OPERATOR = "openshift-machine-config-operator"
CONFIG_MAPS = [
    kinds.CONFIG_MAPS.one("machine-config-server-ca", _OPERATOR),
    kinds.CONFIG_MAPS.one("root-ca", "kube-system"),
]
# A CA that was just created must not block the scale-up because two clocks differ.
_CLOCK_SKEW = timedelta(minutes=10)

REISSUE = (
    "Save a copy of the server's secrets and of the user data, and reissue the certificate. That can replace the CA "
    f"too, so run the gate again afterwards. Run: {saving(f'secrets,configmaps -n {_OPERATOR}', 'config-server')} && "
    f"{saving(f'secrets -n {NAMESPACE}', 'user-data')} && "
    "oc adm ocp-certificates regenerate-machine-config-server-serving-cert"
)
_ASK_SUPPORT = (
    "Ask your provider's support to reissue the config server's certificate. Do not use oc for it: oc would leave out "
    "the load balancer's address, by which these machines reach the server."
)

CODES = Codes()
CA_EXPIRED = CODES.add(
    "config_server_ca_expired",
    FAIL,
    "The config server's CA expired on {expires}, and Ignition on a new machine verifies it.",
    REISSUE,
    note="Also reported if the CA is not valid yet.",
)
CA_NOT_VALID_YET = CA_EXPIRED.reworded(
    "The config server's CA is not valid before {starts}, and Ignition on a new machine verifies it.",
    "Check the clock of the machine that made the CA, and wait until then. Reissuing the certificate may keep this CA.",
)
CA_EXPIRING = CODES.add("config_server_ca_expiring", WARN, "The config server's CA expires on {expires}.", REISSUE)
USER_DATA_STALE = CODES.add(
    "user_data_untrusting",
    FAIL,
    "The secret {secret} does not trust the config server's current CA, so Ignition on a new machine would retry for "
    "ever.",
    "Save a copy of the secrets, and update their CA. Afterwards, extract any saved worker.ign again. "
    f"Run: {saving(f'secrets -n {NAMESPACE}', 'user-data')} && "
    "oc adm ocp-certificates update-ignition-ca-bundle-for-machine-config-server",
    note="Only warns if the secret trusts an older CA that is still valid and still in the cluster's bundle. The fix "
    "is different for a managed secret, and if the CA was never rotated.",
)


@dataclass(frozen=True)
class ServerCa:
    bundle: Sequence[Certificate] = ()
    was_rotated: bool = True
    managed_hosts: Sequence[str] = ()
    """The hosts that the managed secret may point to. Empty if that secret cannot replace another."""
    is_behind_address: bool = False
    """Whether machines reach the server at a cloud load balancer's address, which oc does not put in a certificate."""

    def valid_at(self, now: datetime) -> list[Certificate]:
        return [ca for ca in self.bundle if now <= ca.not_after]

    def can_replace(self, pointer: Pointer) -> bool:
        """Whether the managed secret can replace this config: it points to the same server, or this has none."""
        # The managed secret is for workers only.
        if pointer.server and pointer.server.pool in CONTROL_PLANE_POOLS:
            return False
        return bool(self.managed_hosts) and (not pointer.server or pointer.server.host in self.managed_hosts)


def with_safe_reissue(finding: Finding, is_behind_address: bool) -> Finding:
    return replace(finding, remedy=finding.remedy.replace(REISSUE, _ASK_SUPPORT)) if is_behind_address else finding


def read_server_ca(cluster: Cluster) -> ServerCa:
    """Read the bundle that a rotation wrote, or else the installer's CA."""
    # On ARO the managed secret has the name api-int, which a machine cannot resolve before it has its config.
    is_usable = (basics.release(cluster) or ()) >= MANAGED_SINCE and not aro.read_aro(cluster)
    hosts = virtual_ips.config_server_hosts(cluster) if is_usable else []
    is_behind_address = bool(aro.read_aro(cluster) or virtual_ips.balancer_addresses(basics.infrastructure(cluster)))
    text = dig(cluster.get(kinds.CONFIG_MAPS, "machine-config-server-ca", _OPERATOR), "data", "ca-bundle.crt")
    was_rotated = bool(text)
    if not was_rotated:
        text = dig(cluster.get(kinds.CONFIG_MAPS, "root-ca", "kube-system"), "data", "ca.crt")
    return ServerCa(parse_bundle(text or ""), was_rotated, hosts, is_behind_address)


def judge_trust(server: ServerCa, pointers: Sequence[Pointer], now: datetime) -> Iterator[Finding]:
    """Judge a CA bundle that is not empty, and whether each pointer config trusts it."""
    valid = server.valid_at(now)
    if not valid:
        expired = CA_EXPIRED.about("cluster", expires=max(ca.not_after for ca in server.bundle))
        yield with_safe_reissue(expired, server.is_behind_address)
        return
    # After a rotation the bundle has the old and the new CA. The newest signs the server's certificate.
    current = max(valid, key=lambda ca: ca.not_before)
    if current.not_before - now > _CLOCK_SKEW:
        yield CA_NOT_VALID_YET.about("cluster", starts=current.not_before)
    if current.not_after - now < NEAR_EXPIRY:
        yield with_safe_reissue(CA_EXPIRING.about("cluster", expires=current.not_after), server.is_behind_address)
    for pointer in pointers:
        secret, keys = pointer.name, {ca.public_key for ca in pointer.authorities or () if now <= ca.not_after}
        if current.public_key not in keys:
            trusts_older = any(ca.public_key in keys for ca in valid)
            stale = USER_DATA_STALE.about(secret, secret=secret).only_warning(trusts_older)
            # oc's command takes the CA from a secret that only a rotation creates. It skips the managed secrets, and
            # gives up on a config that does not have exactly one entry for CAs.
            can_update = server.was_rotated and not secret.endswith("-managed") and pointer.ca_entries == 1
            remedy = renewal(secret, server.can_replace(pointer))
            if not server.can_replace(pointer) and not secret.endswith("-managed"):
                owner = f"machine-config-server-ca in {_OPERATOR}" if server.was_rotated else "root-ca in kube-system"
                remedy = f"It needs the CA from the ConfigMap {owner}. {remedy}"
            yield stale if can_update else replace(stale, remedy=inert(remedy))
