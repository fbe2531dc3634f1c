"""Make sure that a run is about one cluster, and that it is the one that the inventory names."""

from __future__ import annotations

import os
from typing import Any, Mapping, Sequence

from ...module_utils.core.findings import Stop, bad_input
from ...module_utils.playbooks.scaleup import Scaleup
from ...module_utils.sources.kube.kubeconfig import Kubeconfig
from ..adapters.variables import AnsibleInventory

CLUSTER_VARIABLES = (
    "preflight_must_gather",
    "preflight_kubeconfig",
    "openshift_node_kubeconfig_path",
    "openshift_kubeconfig_path",
)
_CLUSTER_ENVIRONMENT = ("K8S_AUTH_HOST", "K8S_AUTH_KUBECONFIG", "KUBECONFIG")


def focus_on_one_cluster(inventory: AnsibleInventory, *candidates: Sequence[str]) -> list[str]:
    """Have the settings read from the hosts that name a cluster, and return those hosts.

    The first list that has any such host counts. Raises Stop if its hosts name several clusters.
    """
    for hosts in candidates:
        named = {host: found for host in hosts if (found := _naming(inventory, host))}
        if named:
            _require_one(named)
            first, (_, cluster) = next(iter(named.items()))
            inventory.first_hosts = [first]
            # Settings are also read from each group's first host, which may belong to a cluster outside --limit.
            for host in (*Scaleup.of(inventory.groups).setting_hosts, inventory.task_host):
                if (other := _naming(inventory, host)) and not _are_one(cluster, other[1]):
                    inventory.foreign_hosts.add(host)
            return list(named)
    return []


def _naming(inventory: AnsibleInventory, host: str) -> tuple[str, Any] | None:
    """Return the variable that chooses this host's cluster, and its value."""
    for name in CLUSTER_VARIABLES:
        if value := inventory.as_set_for(host, name):
            return name, value
    environment = inventory.environment_for(host)
    return next(((name, environment[name]) for name in _CLUSTER_ENVIRONMENT if environment.get(name)), None)


def _require_one(named: Mapping[str, tuple[str, Any]]) -> None:
    (first, (_, expected)), *others = named.items()
    for host, (name, value) in others:
        if not _are_one(value, expected):
            raise bad_input(
                f"The inventory names more than one cluster: {name} of {host} leads to another than that of {first}. "
                "A run checks one cluster.",
                "Run once for each cluster, with --limit and the name of its host or group.",
            )


def _are_one(one: Any, other: Any) -> bool:
    return bool(one == other or _cluster_in(one) == _cluster_in(other))


def _cluster_in(value: Any) -> object:
    """Return a kubeconfig's API server. Something that cannot be read as one stands for itself."""
    try:
        return Kubeconfig.load(value).select()[0]["server"]
    except Stop:
        return os.path.normpath(value) if isinstance(value, str) else value
