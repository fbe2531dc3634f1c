"""Is a 4.x cluster in a state to take another node?"""

from __future__ import annotations

import ipaddress
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Iterator, Mapping, Sequence

from ...core.certificates import NEAR_EXPIRY, Certificate
from ...core.findings import FAIL, WARN, Codes, Finding, not_tested
from ...core.text import inert
from ...core.versions import dotted
from ...playbooks.releases import Playbook
from ...sources.kube.objects import Object, dig, holds
from ..common.boot import renewal

_NEW_CA = "Run: oc adm ocp-certificates regenerate-machine-config-server-serving-cert"

CODES = Codes()
UPGRADING = CODES.add(
    "upgrade_in_progress",
    FAIL,
    "The cluster is on its way to {version}. A new node would get that version's packages with the last one's "
    "configuration.",
    "Wait until the upgrade has finished. Run: oc adm upgrade",
    note="Also for a pool that still serves an earlier release's config, where it only warns for machines.",
)
INSTALLING = CODES.add(
    "install_unfinished",
    WARN,
    "The installation of {version} has not finished. That is normal if it is waiting for its first workers.",
    "If it has workers already, find out what it waits for. Run: oc get clusterversion",
)
NO_RHEL = CODES.add(
    "rhel_workers_removed",
    FAIL,
    "OpenShift {release} takes no RHEL workers: 4.18 was the last release that did.",
    "Add RHCOS machines instead, and check for them with preflight_scaleup=machine.",
)
NO_SUBNETS = CODES.add(
    "no_host_subnets",
    FAIL,
    "The cluster network has {capacity} host subnets. {nodes} are in use, and {new} more are needed.",
    "Widen clusterNetwork in network.config/cluster (OVN-Kubernetes, 4.13 and later), or remove nodes first.",
)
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
USER_DATA_UNKNOWN = CODES.add(
    "user_data_unchecked",
    WARN,
    "The cluster has no readable {what}, so it is not known whether a new machine will trust the config server.",
    "Compare the CA in the machine's pointer config with the one that port 22623 presents.",
)


@dataclass(frozen=True)
class Trust:
    """The config server's CA bundle, and the CAs that each user-data secret holds. `gaps` could not be read."""

    bundle: Sequence[Certificate] = ()
    user_data: Mapping[str, Sequence[Certificate]] = field(default_factory=dict)
    gaps: Sequence[Finding] = ()
    expects_user_data: bool = True
    was_rotated: bool = True


def version(item: Object, playbook: Playbook, rhel: bool) -> Iterator[Finding]:
    if rhel and not playbook.rhel.majors:
        yield NO_RHEL.about("cluster", release=dotted(playbook.release))
    history = dig(item, "status", "history") or [{}]
    unfinished = history[0].get("state") == "Partial"
    target = dig(item, "status", "desired", "version") or "another release"
    if unfinished and len(history) == 1:
        yield INSTALLING.about("cluster", version=target)
    elif unfinished or holds(item, "Progressing"):
        yield UPGRADING.about("cluster", version=target)


def host_subnets(network: Object, nodes: int, new: int) -> Iterator[Finding]:
    """A node takes one subnet of each address family. Other plug-ins, such as Calico, ignore hostPrefix."""
    if not network.get("clusterNetwork"):
        why = "network.config/cluster shows no clusterNetwork."
        yield not_tested("Whether a host subnet is free", why, "Run: oc describe network.config cluster")
    if network.get("networkType") not in ("OVNKubernetes", "OpenShiftSDN"):
        return
    capacities: dict[int, int] = {}
    for entry in network.get("clusterNetwork") or []:
        if entry.get("hostPrefix"):
            pods = ipaddress.ip_network(entry["cidr"], strict=False)
            subnets = 2 ** max(int(entry["hostPrefix"]) - pods.prefixlen, 0)
            capacities[pods.version] = capacities.get(pods.version, 0) + subnets
    if capacities and nodes + new > min(capacities.values()):
        yield NO_SUBNETS.about("cluster", capacity=min(capacities.values()), nodes=nodes, new=new)


def trust(seen: Trust, now: datetime) -> Iterator[Finding]:
    yield from seen.gaps
    if not seen.bundle:
        yield USER_DATA_UNKNOWN.about("cluster", what="config map with the config server's CA")
        return
    valid = [ca for ca in seen.bundle if now <= ca.not_after]
    if not valid:
        yield CA_EXPIRED.about("cluster", expires=max(ca.not_after for ca in seen.bundle))
        return
    # After a rotation the bundle holds old and new, and the server's certificate comes from the newest.
    present = max(valid, key=lambda ca: ca.not_before)
    if present.not_after - now < NEAR_EXPIRY:
        yield CA_EXPIRING.about("cluster", expires=present.not_after)
    if seen.expects_user_data and not seen.user_data:
        yield USER_DATA_UNKNOWN.about("cluster", what="CA in a user-data secret of the pool")
    for secret, trusted in seen.user_data.items():
        keys = {ca.public_key for ca in trusted if now <= ca.not_after}
        if present.public_key not in keys:
            stale = USER_DATA_STALE.about(secret, secret=secret).only_warning(
                any(ca.public_key in keys for ca in valid)
            )
            # oc's command takes the CA from a secret that only a rotation makes, and passes over the managed secrets.
            can_update = seen.was_rotated and not secret.endswith("-managed")
            yield stale if can_update else replace(stale, remedy=inert(renewal(secret)))
