"""Derive a worker's Ignition URL exactly as scaleup.yml will, including its mistakes."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import partial
from typing import Iterable

from ...core.findings import FAIL, WARN, Codes, Finding, Stop
from ...playbooks.inventory import Inventory
from ...playbooks.releases import Playbook
from ...sources.kube.kubeconfig import DEFAULT_PATH, Kubeconfig

_SERVER, _ENDPOINT = "openshift_node_bootstrap_server", "openshift_node_bootstrap_endpoint"

CODES = Codes()
WRONG_CLUSTER = CODES.add(
    "wrong_cluster",
    FAIL,
    "The first cluster in {kubeconfig} is {first}, but the cluster in use is {current}. scaleup.yml would take the "
    "workers' Ignition config from the first cluster, and wait for the workers in the other.",
    "Give the playbook a kubeconfig with this cluster alone, through openshift_kubeconfig_path. To make one, run: "
    "oc config view --minify --flatten",
    note="Warns when no variable names the playbook's kubeconfig, and the gate was given a kubeconfig other than "
    "~/.kube/config.",
)
NO_KUBECONFIG = CODES.add(
    "playbook_has_no_kubeconfig",
    WARN,
    "openshift_kubeconfig_path is not set, and there is no usable {kubeconfig}. scaleup.yml reads neither KUBECONFIG "
    "nor preflight_kubeconfig, so it would fail at its first step.",
    "Set openshift_kubeconfig_path in the inventory, or give it to the scale-up with -e.",
)
NO_PORT = CODES.add(
    "no_port",
    FAIL,
    "The kubeconfig's server, {server}, has no port. scaleup.yml cuts it at the last colon, and would request "
    "{derived}.",
    "Add the port to the server's URL, or set openshift_node_bootstrap_server.",
)


@dataclass(frozen=True)
class Origin:
    """The kubeconfig's first server. A `problem` affects only the hosts whose variables do not name another server."""

    server: str = ""
    problem: Finding | None = None


def first_server(in_use: Kubeconfig, context: str | None, named: object, own_urls: Iterable[str | None]) -> Origin:
    """Return the server that scaleup.yml will derive the URL from.

    `named` is the playbook's kubeconfig if a variable names it, or `in_use` itself if a task does.
    """
    current = _without_login(in_use.select(context)[0]["server"])
    # The controller may reach the cluster by an address or through a tunnel.
    ours = [current, *filter(None, own_urls)]

    def wrong_cluster(config: Kubeconfig, origin: str) -> Finding | None:
        if any(same_cluster(_first(config), url) for url in ours):
            return None
        return WRONG_CLUSTER.about("kubeconfig", kubeconfig=origin, first=_first(config), current=current)

    config = Kubeconfig.load(named) if named and named is not in_use else in_use
    problem = wrong_cluster(config, config.origin)
    if not problem and not named:
        # Without a variable scaleup.yml reads ~/.kube/config, whatever KUBECONFIG says.
        try:
            problem = wrong_cluster(Kubeconfig.load(DEFAULT_PATH), DEFAULT_PATH)
            problem = problem and problem.only_warning()
        except Stop:
            problem = NO_KUBECONFIG.about("kubeconfig", kubeconfig=DEFAULT_PATH)
    return Origin(_first(config), problem)


def url_for(host: str, origin: Origin, playbook: Playbook, inventory: Inventory) -> tuple[str, bool]:
    """Return the URL, and whether it depends on the kubeconfig.

    An override may be a template that uses the kubeconfig.
    """

    def derived_from(server: str) -> str:
        port = inventory.variable(host, "openshift_node_bootstrap_port")
        defaults = {
            "openshift_node_kubeconfig": {"clusters": [{"cluster": {"server": server}}]},
            _SERVER: playbook.bootstrap_server(server, port),
        }
        variable = partial(inventory.with_defaults(defaults).variable, host)
        return str(variable(_ENDPOINT) or f"{variable(_SERVER)}/config/{variable('openshift_node_machineconfigpool')}")

    url = derived_from(origin.server)
    is_derived = url != derived_from("https://another.invalid:1")
    if is_derived and origin.problem and origin.problem.status.blocks:
        raise Stop(origin.problem)
    if is_derived and not has_port(origin.server):
        raise Stop(NO_PORT.about(host, server=origin.server, derived=url))
    return url, is_derived


def has_port(server: str) -> bool:
    return bool(re.search(r":[0-9]+(/[^:]*)?$", server))


def same_cluster(one: str, other: str) -> bool:
    """Whether two API URLs lead to one config server. The playbook drops their ports."""

    def identity(server: str) -> str:
        name = re.sub(r"^\w+://|(:[0-9]*)?(/.*)?$", "", server.strip().lower()).rstrip(".")
        return re.sub(r"^api-int\.", "api.", name)

    return identity(one) == identity(other)


def _first(config: Kubeconfig) -> str:
    server = next(iter(config.clusters.values()), {}).get("server")
    if not isinstance(server, str):
        raise config.invalid("its first cluster has no server.")
    return _without_login(server)


def _without_login(server: str) -> str:
    return re.sub(r"^(\w+://)?.*@", r"\1", server)
