"""Work out OpenShift 4's etcd members from what the API shows. Nothing here talks to etcd."""

from __future__ import annotations

import contextlib
import re
from dataclasses import replace
from typing import Iterable, Mapping, Sequence

from ...core.findings import Finding, Stop, bad_input
from ...core.hostnames import same_host
from ...playbooks.etcd_operator import EtcdOperator
from ...sources.kube import basics, etcd, kinds
from ...sources.kube.cluster import Cluster, shared
from ...sources.kube.errors import NotCollected
from ...sources.kube.etcd import NAME_PENDING, UNSTARTED, EtcdStatus
from ...sources.kube.machines import Machine, all_machines
from ...sources.kube.objects import Node
from .masters import ControlPlane, Master, Membership

READS = [*basics.READS, *etcd.READS, kinds.INFRASTRUCTURES.to_get("cluster"), kinds.MACHINES.to_list()]

# An id is a random 64-bit number in hex, without leading zeros.
_MEMBER_ID = re.compile(r"[0-9a-f]{10,16}")


def require_openshift_4(cluster: Cluster) -> None:
    if not basics.cluster_version(cluster):
        raise bad_input(
            "A control_plane scale-up is for OpenShift 4, but this cluster has no ClusterVersion.",
            "Check the kubeconfig. For a 3.x master, put the host in [new_masters] instead.",
        )


@shared
def read_control_plane(cluster: Cluster) -> ControlPlane:
    """Read the masters and their members. A forbidden read raises Stop."""
    nodes = basics.nodes(cluster)
    machines, unread = read_master_machines(cluster)
    plane = with_members(without_members(cluster, nodes.value, machines), cluster, not nodes.complaints())
    return replace(plane, unread=[*nodes.complaints(), *unread])


def read_master_machines(cluster: Cluster) -> tuple[list[Machine], list[Finding]]:
    """Return the control plane's Machines, and findings about those that could not be read."""
    try:
        listing = all_machines(cluster)
    except NotCollected as gap:
        # A must-gather has no file of Machines if the cluster has none.
        return [], [] if basics.platform(cluster) in ("None", "External") else [gap.finding]
    return [machine for machine in listing.value if machine.runs_etcd], listing.complaints()


def without_members(cluster: Cluster, nodes: Iterable[Node], machines: Sequence[Machine]) -> ControlPlane:
    """Return the control plane as its Nodes alone show it."""
    masters = [
        Master(node.name, "", Membership.VOTER, node=node, machine=_machine_of(node, "", machines))
        for node in nodes
        if node.runs_etcd
    ]
    operator, now = EtcdOperator(basics.release(cluster) or ()), cluster.transport.now
    return ControlPlane(operator, basics.topology(cluster), now, masters, machines, doubt="it was not read")


def with_members(plane: ControlPlane, cluster: Cluster, has_every_node: bool) -> ControlPlane:
    """Add what the etcd operator says about the members to the result of `without_members`."""
    if not plane.operator.exists:
        return replace(plane, doubt="OpenShift has an etcd operator only from 4.4")
    try:
        status = etcd.read_status(cluster)
        if not status:
            return replace(plane, doubt="there is no etcds.operator.openshift.io/cluster")
        endpoints = etcd.read_endpoints(cluster) if plane.operator.publishes_members else None
        plane = replace(_with_pods(plane, cluster), status=status)
    except NotCollected:
        return replace(plane, doubt="the must-gather lacks the Etcd object or the namespace openshift-etcd")
    doubt = _why_unusable(status, endpoints, plane.masters)
    if doubt:
        return replace(plane, doubt=doubt)
    matched = _matched(plane, endpoints)
    # A member would look like a leftover only because its Node could not be read.
    if not has_every_node and any(not master.node for master in matched.voters):
        return replace(plane, doubt="some Nodes could not be read, and a member belongs to none of the others")
    return matched


def _why_unusable(status: EtcdStatus, endpoints: Mapping[str, str] | None, hosts: Sequence[Master]) -> str:
    # The operator leaves its last report in place when it cannot reach etcd.
    if error := status.errors.get("EtcdMembersController"):
        return f"the etcd operator cannot list the members ({error})"
    if status.count is None:
        return "the etcd operator's condition EtcdMembersAvailable does not count the members"
    if endpoints is None:
        return ""
    if not endpoints:
        return f"the config map {etcd.ENDPOINTS} is missing or empty"
    if any(host.name in endpoints for host in hosts):
        return f"the config map {etcd.ENDPOINTS} lists the Nodes, as it does while etcd gives no member list"
    is_distinct = len(set(endpoints.values())) == len(endpoints)
    return "" if is_distinct else f"the addresses in the config map {etcd.ENDPOINTS} are masked or repeated"


def _matched(plane: ControlPlane, endpoints: Mapping[str, str] | None) -> ControlPlane:
    """Match the operator's two reports: the voters' addresses, and the count with the names of the sick.

    The count is always current. The addresses are not: up to 4.17 the quorum guard holds their update back.
    """
    status, count = plane.status, plane.status.count or 0
    if endpoints is None:
        masters = [replace(host, address=next(iter(_addresses(host)), "")) for host in plane.masters]
    else:
        masters = [_voter(key, address, plane) for key, address in endpoints.items()]
        with_member = {master.node.name for master in masters if master.node}
        masters += [replace(one, membership=Membership.NONE) for one in plane.masters if one.name not in with_member]
    newcomer = Membership.LEARNER if plane.operator.follows_machines else Membership.VOTER
    for name, complaint in status.complaints.items():
        masters = _with_complaint(masters, name, complaint, newcomer, count)
    surplus = sum(master.is_member for master in masters) - count
    silent = [one for one in masters if one.is_member and not one.complaint and not one.is_serving]
    removed = _likeliest(silent, surplus)
    if surplus > 0 and len(removed) != surplus:
        addresses = sum(master.is_member for master in masters)
        return replace(plane, doubt=f'the etcd operator says "{status.message}", but lists {addresses} addresses')
    stale = [master.address for master in removed if endpoints]
    masters = [replace(one, membership=Membership.NONE, member_id="") if one in removed else one for one in masters]
    masters = _with_newcomers([one for one in masters if one.is_member or one.node or one.machine], -surplus, newcomer)
    return replace(plane, masters=sorted(masters, key=lambda one: one.title), doubt="", stale_addresses=stale)


def _likeliest(silent: Sequence[Master], surplus: int) -> Sequence[Master]:
    """Of the members that do not serve, return those that were removed. A pod that restarts is the less likely."""
    if surplus <= 0:
        return []
    return silent if len(silent) == surplus else [master for master in silent if not master.is_up]


def _addresses(master: Master) -> Sequence[str]:
    return master.node.addresses if master.node else ()


def _voter(key: str, address: str, plane: ControlPlane) -> Master:
    # If two Nodes have the address, the member is the older one's.
    holders = [host for host in plane.masters if address in _addresses(host)]
    host = min(holders, key=lambda one: one.node.created if one.node else plane.now, default=Master())
    machine = _machine_of(host.node, address, plane.machines)
    since = plane.status.degraded_since
    if machine and not host.node and since and machine.created > since:
        # It is the successor's Machine, which has been given the dead member's address.
        machine = None
    name = host.name or (machine.node if machine else "")
    member_id = key if _MEMBER_ID.fullmatch(key) else ""
    return Master(name, address, Membership.VOTER, member_id, "", host.node, machine, host.pod)


def _machine_of(node: Node | None, address: str, machines: Sequence[Machine]) -> Machine | None:
    """A Machine that is linked to the Node comes first, and then the newest that has its address."""
    addresses = {address, *(node.addresses if node else ())}
    linked = [machine for machine in machines if node and machine.node == node.name]
    found = linked or [machine for machine in machines if addresses.intersection(machine.addresses)]
    return max(found, key=lambda machine: machine.created, default=None)


def _with_complaint(masters: list[Master], name: str, complaint: str, newcomer: Membership, count: int) -> list[Master]:
    """Give a complaint to the member that it is about, or add a member for it."""
    address = name[len(NAME_PENDING) :].lower() if complaint == UNSTARTED and name.startswith(NAME_PENDING) else ""

    def is_called_so(master: Master) -> bool:
        return address in (master.address, *_addresses(master)) if address else same_host(master.name, name)

    members = [master for master in masters if master.is_member and not master.complaint]
    is_unlisted = sum(master.is_member for master in masters) < count
    known = next(filter(is_called_so, members), None)
    if not known and not address and not is_unlisted:
        # Its Node is gone, or a new Node with another name has its address.
        candidates = [one for one in members if not one.node] or [one for one in members if not one.is_serving]
        if len(candidates) == 1:
            known = candidates[0]
        elif nameless := next((one for one in candidates if not one.name), None):
            # It is one of several, so no id may be given for it.
            return [Master(name, "", Membership.VOTER, "", complaint) if one is nameless else one for one in masters]
    if known:
        changed = replace(known, name=known.name if address else name, complaint=complaint)
        return [changed if one is known else one for one in masters]
    host = next((one for one in masters if not one.is_member and is_called_so(one)), None)
    added = replace(host or Master("" if address else name), address=address, membership=newcomer, complaint=complaint)
    return [*(one for one in masters if one is not host), added]


def _with_newcomers(masters: Sequence[Master], count: int, membership: Membership) -> list[Master]:
    """Add the healthy members that have no address in the list yet. Each runs on a Node that has an etcd pod."""
    hosts = [master for master in masters if not master.is_member and master.is_up and master.pod]
    if count <= 0:
        return list(masters)
    if len(hosts) != count:
        return [*masters, *(Master(membership=Membership.LEARNER) for _ in range(count))]
    return [replace(one, membership=membership) if one in hosts else one for one in masters]


def control_plane_or_nodes(cluster: Cluster) -> ControlPlane:
    """Like `read_control_plane`, for a check that works without the membership. The first ClusterRoles lack it."""
    with contextlib.suppress(Stop):
        return read_control_plane(cluster)
    machines: Sequence[Machine] = ()
    with contextlib.suppress(Stop):
        machines, _ = read_master_machines(cluster)
    plane = without_members(cluster, basics.nodes(cluster).value, machines)
    with contextlib.suppress(Stop):
        plane = _with_pods(plane, cluster)
    return plane


def _with_pods(plane: ControlPlane, cluster: Cluster) -> ControlPlane:
    pods = {pod.node: pod for pod in etcd.read_pods(cluster).value}
    return replace(plane, masters=[replace(master, pod=pods.get(master.name)) for master in plane.masters])
