"""Decide which nodes to follow, and for how long."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial
from typing import Any, Mapping, Sequence

from ...core.findings import bad_input, for_each, split
from ...core.hostnames import routable
from ...core.values import to_count, to_duration, to_list, to_since, to_text, to_timeout
from ...runner.request import MasterChange, Request
from ...sources import nodes_file
from ...sources.given_file import to_path

LONGEST_WAIT_S = 86400
# The default age below which a Machine counts as new. A single poll has only the age to go by. A watch also counts each
# Machine without a Node.
SINCE_FOR_ONE_POLL, SINCE_FOR_A_WATCH = timedelta(days=1), timedelta(minutes=30)

_NAME_VARIABLES = ("openshift_kubelet_name_override", "openshift_hostname")
# The gate's checks are given these when they are asked about a stalled join.
_GATE_SETTINGS = ("preflight_ignition_file", "preflight_machine_pool", "preflight_boot_image_version")


@dataclass(frozen=True)
class Host:
    """A node that is expected under a name."""

    subject: str
    """What the user calls it."""
    names: Sequence[str]
    """The names that its Node may have, the likeliest first."""
    addresses: frozenset[str] = frozenset()
    has_all_addresses: bool = False
    """If false, `addresses` may be a floating IP's, which the Node need not list."""
    can_log_in: bool = False
    own_name: str = ""
    is_physical: bool = False

    def with_identity(self, identity: Mapping[str, Any]) -> Host:
        """Return a copy with the name and the addresses that the host reports."""
        name, addresses = str(identity["hostname"]).lower(), routable(identity["addresses"])
        return replace(
            self,
            names=list(dict.fromkeys([*self.names, name])),
            addresses=self.addresses | addresses,
            has_all_addresses=bool(addresses),
            own_name=name,
        )


@dataclass(frozen=True)
class FollowedMachineSet:
    """A MachineSet to follow: its `count` newest new Machines, or all of them."""

    name: str
    count: int | None


@dataclass(frozen=True)
class Inputs:
    hosts: Sequence[Host]
    growth: FollowedMachineSet | None
    since: datetime | timedelta | None
    patience: timedelta | None
    wait_s: int
    interval_s: float
    gate_settings: Mapping[str, Any]
    change: MasterChange | None = None
    unnamed_masters: int = 0
    """How many new masters to look for, if a control-plane watch names none."""


def inputs(request: Request) -> Inputs:
    options = request.options
    # Names may be given as `oc get -o name` prints them.
    named = [name.rpartition("/")[2] for words in to_list(options.get("nodes"), "nodes") for name in words.split()]
    for name in (name for name in named if not re.fullmatch(r"[\w.:-]+", name)):
        raise bad_input(f"{name!r} is not the name of a node.", "List each node's name or address, without patterns.")
    # If the task or the playbook names something, the variables that the gate also reads are ignored.
    has_own = named or options.get("machine_set") or options.get("nodes_config")
    machine_set, path = (
        options.get(name) if has_own else request.setting(f"preflight_{name}")
        for name in ("machine_set", "nodes_config")
    )
    machine_set = to_text(machine_set).strip().rpartition("/")[2]
    path = to_path(path, "nodes_config" if has_own else "preflight_nodes_config")
    hosts = [*(_named(name, request) for name in named), *(_of_nodes_config(path) if path else ())]
    if not (hosts or machine_set):
        hosts = [_of_inventory(host, request) for host in request.scaleup.new_nodes]
    change = request.master_change
    if not (hosts or machine_set or change):
        raise bad_input(
            "There is no node to follow.",
            "Give an inventory with new hosts. Or set preflight_nodes, preflight_machine_set or "
            "preflight_nodes_config. A task takes them as the options nodes, machine_set and nodes_config. "
            "For a 4.x master, preflight_scaleup=control_plane or preflight_replace is enough.",
        )
    wait = to_count(options.get("wait"), "wait") or 0
    if wait > LONGEST_WAIT_S:
        raise bad_input(f"wait is {wait}.", f"Give a number of seconds up to {LONGEST_WAIT_S}.")
    count = request.parsed("count", "preflight_machine_count", partial(to_count, least=1))
    since = request.parsed("since", "preflight_since", to_since)
    return Inputs(
        list({host.subject: host for host in hosts}.values()),
        FollowedMachineSet(machine_set, count) if machine_set else None,
        since,
        request.parsed("overdue_after", "preflight_overdue_after", to_duration),
        wait,
        to_timeout(options.get("interval"), "interval"),
        {"preflight_nodes_config": path, **{name: request.setting(name) for name in _GATE_SETTINGS}},
        change,
        0 if hosts or machine_set else count or 1,
    )


def _named(name: str, request: Request) -> Host:
    """Return the Host for a given name.

    The playbook can log in to the node if it is in the inventory. A task uses the name as it is.
    """
    if not request.task_host and name != "localhost" and request.inventory.knows(name):
        return _of_inventory(name, request)
    return Host(name, [name.lower()], frozenset(routable([name])))


def _of_inventory(host: str, request: Request) -> Host:
    # An override is often a template that needs facts. If it cannot be rendered, the host's own name is used.
    overrides, _ = split(for_each(_NAME_VARIABLES, lambda name: request.inventory.variable(host, name)).values())
    names = [str(name).lower() for name in (*overrides, *request.inventory.aliases(host)) if name]
    return Host(host, list(dict.fromkeys(names)), frozenset(routable(names)), can_log_in=not request.task_host)


def _of_nodes_config(path: str) -> list[Host]:
    hosts: list[Host] = []
    for number, listed in enumerate(nodes_file.listed_hosts(path)):
        addresses = routable(listed.addresses)
        if not (listed.hostname or addresses):
            raise bad_input(
                f"hosts[{number}] in {path} has no hostname and no static address, so its Node cannot be recognised.",
                "Name the new nodes in preflight_nodes instead.",
            )
        if any(listed.hostname == host.subject for host in hosts):
            raise bad_input(f"{path} has two hosts named {listed.hostname}.", "Give each host its own hostname.")
        names = [listed.hostname] if listed.hostname else []
        is_static = bool(addresses) and not listed.has_other_addresses
        # The Node may list only an address from DHCP. In that case a missing static address does not rule the Node out.
        known = frozenset(addresses if is_static or not names else ())
        hosts.append(Host(listed.hostname or min(addresses), names, known, is_static, is_physical=True))
    return hosts
