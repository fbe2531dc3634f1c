"""Judge whether a 4.x cluster is ready for another node."""

from __future__ import annotations

import ipaddress
from dataclasses import dataclass
from datetime import datetime
from typing import Iterator, Sequence

from ...core.findings import FAIL, WARN, Codes, Finding, not_tested
from ...core.versions import dotted
from ...playbooks.releases import Playbook
from ...sources.kube.masks import is_masked, masked
from ...sources.kube.objects import Object, dig, holds
from ..common.pointer_config import Pointer
from ..common.server_ca import ServerCa, judge_trust

CODES = Codes()
UPGRADING = CODES.add(
    "upgrade_in_progress",
    FAIL,
    "The cluster is upgrading to {version}. A new node would get that version's packages with the previous version's "
    "configuration.",
    "Wait until the upgrade has finished. Run: oc adm upgrade",
    note="Also reported if a pool still serves an earlier release's config. For machines, that only warns.",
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
    "OpenShift {release} does not support RHEL workers. 4.18 was the last release that did.",
    "Add RHCOS machines instead, and check for them with preflight_scaleup=machine.",
)
NO_SUBNETS = CODES.add(
    "no_host_subnets",
    FAIL,
    "The cluster network has {capacity} host subnets. {nodes} are in use, and {new} more are needed.",
    "Widen clusterNetwork in network.config/cluster (OVN-Kubernetes, 4.13 and later), or remove nodes first.",
)
USER_DATA_UNKNOWN = CODES.add(
    "user_data_unchecked",
    WARN,
    "The cluster has no readable {what}, so it is not known whether a new machine will trust the config server.",
    "Compare the CA in the machine's pointer config with the one that port 22623 presents.",
)


@dataclass(frozen=True)
class UserData:
    """What is needed to tell whether new machines will trust the config server."""

    server_ca: ServerCa
    trusted: Sequence[Pointer] = ()
    """The user-data secrets that name their CAs."""
    is_expected: bool = True
    """Whether the pool should have a secret with a CA."""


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
    """Check that enough host subnets are free.

    Each node uses one subnet of each address family. Other network plug-ins, such as Calico, ignore hostPrefix.
    """
    if not network.get("clusterNetwork"):
        why = "network.config/cluster shows no clusterNetwork."
        yield not_tested("Whether a host subnet is free", why, "Run: oc describe network.config cluster")
    if network.get("networkType") not in ("OVNKubernetes", "OpenShiftSDN"):
        return
    if is_masked(*(entry["cidr"] for entry in network.get("clusterNetwork") or [])):
        yield masked("Whether a host subnet is free")
        return
    capacities: dict[int, int] = {}
    for entry in network.get("clusterNetwork") or []:
        if entry.get("hostPrefix") and entry["cidr"]:
            pods = ipaddress.ip_network(entry["cidr"], strict=False)
            subnets = 2 ** max(min(entry["hostPrefix"], pods.max_prefixlen) - pods.prefixlen, 0)
            capacities[pods.version] = capacities.get(pods.version, 0) + subnets
    if capacities and nodes + new > min(capacities.values()):
        yield NO_SUBNETS.about("cluster", capacity=min(capacities.values()), nodes=nodes, new=new)


def user_data(seen: UserData, now: datetime) -> Iterator[Finding]:
    if not seen.server_ca.bundle:
        yield USER_DATA_UNKNOWN.about("cluster", what="ConfigMap with the config server's CA")
        return
    yield from judge_trust(seen.server_ca, seen.trusted, now)
    if seen.is_expected and not seen.trusted and seen.server_ca.valid_at(now):
        yield USER_DATA_UNKNOWN.about("cluster", what="CA in a user-data secret of the pool")
