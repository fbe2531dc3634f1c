"""Make sure that a run is about one cluster, and that it is the one that the inventory names."""

from __future__ import annotations

import os
from typing import Any, Mapping, NamedTuple, Sequence

from ...module_utils.core.findings import Stop, bad_input
from ...module_utils.core.values import to_text
from ...module_utils.playbooks.scaleup import Scaleup
from ...module_utils.runner.sources import CONTEXT_VARIABLE
from ...module_utils.sources.kube.kubeconfig import Kubeconfig
from ..adapters.variables import AnsibleInventory

CLUSTER_VARIABLES = (
    "preflight_must_gather",
    "preflight_kubeconfig",
    "openshift_node_kubeconfig_path",
    "openshift_kubeconfig_path",
)
_CLUSTER_ENVIRONMENT = ("K8S_AUTH_HOST", "K8S_AUTH_KUBECONFIG", "KUBECONFIG")


class Choice(NamedTuple):
    kubeconfig: Any
    context: Any


def focus_on_one_cluster(inventory: AnsibleInventory, *candidates: Sequence[str]) -> list[str]:
    """Find the hosts whose variables name a cluster, read the settings from them, and return them.

    The first list that has such a host is used. Raises Stop if its hosts name several clusters.
    """
    for hosts in candidates:
        named = {host: found for host in hosts if (found := _cluster_variable(inventory, host))}
        if named:
            _require_one(named)
            first, (_, cluster) = next(iter(named.items()))
            inventory.first_hosts = [first]
            # Settings are also read from each group's first host, which may belong to a cluster outside --limit.
            for host in (*Scaleup.of(inventory.groups).setting_hosts, inventory.task_host):
                if (other := _cluster_variable(inventory, host)) and not _are_one(cluster, other[1]):
                    inventory.foreign_hosts.add(host)
            return list(named)
    return []


def named_kubeconfig(inventory: AnsibleInventory) -> Any:
    """Return the kubeconfig or must-gather that the variables name, if any."""
    return next(filter(None, (inventory.setting(name, ()) for name in CLUSTER_VARIABLES)), None)


def _cluster_variable(inventory: AnsibleInventory, host: str) -> tuple[str, Choice] | None:
    """Return the variable that chooses this host's cluster, and what it chooses."""
    context = inventory.as_set_for(host, CONTEXT_VARIABLE)
    for name in CLUSTER_VARIABLES:
        if value := inventory.as_set_for(host, name):
            return CONTEXT_VARIABLE if context else name, Choice(value, context)
    environment = inventory.environment_for(host)
    name = next((name for name in _CLUSTER_ENVIRONMENT if environment.get(name)), CONTEXT_VARIABLE)
    return (name, Choice(environment.get(name), context)) if context or name in environment else None


def _require_one(named: Mapping[str, tuple[str, Any]]) -> None:
    (first, (_, expected)), *others = named.items()
    for host, (name, value) in others:
        if not _are_one(value, expected):
            raise bad_input(
                f"The inventory names more than one cluster: {name} of {host} points to a different one from {first}. "
                "A run checks one cluster.",
                "Run once for each cluster, with --limit and the name of its host or group. To check them all, put "
                "their hosts in the group clusters, and run the playbook scaleup.preflight.fleet.",
            )


def _are_one(one: Choice, other: Choice) -> bool:
    return one == other or _cluster_in(one) == _cluster_in(other)


def _cluster_in(choice: Choice) -> object:
    """Return the API server's address. If the choice cannot be read as a kubeconfig, return it unchanged."""
    value, context = choice
    try:
        return Kubeconfig.load(value).select(to_text(context))[0]["server"]
    except Stop:
        return os.path.normpath(value) if isinstance(value, str) else value, context
