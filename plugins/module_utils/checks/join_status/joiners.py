"""Match each expected node with its Machine, its Node and its CSRs."""

from __future__ import annotations

import ipaddress
from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Collection, Iterator, Sequence

from ...core.hostnames import as_address, routable, same_host
from ...sources.kube.csrs import NODE_PREFIX, Csr, State
from ...sources.kube.machines import Machine
from ...sources.kube.masks import is_masked
from ...sources.kube.objects import Node
from ..common.backlog import KUBELET_RETRY
from .expected import SINCE_FOR_ONE_POLL, FollowedMachineSet, Host
from .new_masters import new_machines_and_nodes
from .snapshot import Snapshot


@dataclass(frozen=True)
class Joiner:
    subject: str
    """What the user calls it."""
    names: Sequence[str]
    """The name of its node. There are several names if the match is ambiguous."""
    host: Host | None = None
    machine: Machine | None = None
    node: Node | None = None
    csrs: Sequence[Csr] = ()
    namesake: Node | None = None
    """A Node that has the same name, but is another machine."""
    address_owner: Node | None = None
    """An older Node that has its address, under another name."""

    @property
    def own_addresses(self) -> set[str]:
        """The node's IP addresses that are known before it has a Node object."""
        return {*(self.host.addresses if self.host else ()), *routable(self.machine.addresses if self.machine else ())}

    @property
    def listed_addresses(self) -> set[str]:
        """The names and addresses that its Machine and its Node list."""
        return {*(self.machine.addresses if self.machine else ()), *(self.node.all_addresses if self.node else ())}

    @property
    def shared_address(self) -> str | None:
        """An address that both the host and the Node have, which proves that they are the same machine."""
        shared = self.own_addresses & routable(self.node.all_addresses) if self.node else ()
        return next((address for address in self.node.all_addresses if address in shared), None) if self.node else None


def find_new_masters(seen: Snapshot) -> list[Joiner]:
    index, (machines, nodes) = _Index(seen), new_machines_and_nodes(seen)
    joiners = [index.of_machine(machine.name, machine) for machine in machines]
    matched = {name for joiner in joiners for name in joiner.names}
    return [*joiners, *(index.of_host(Host(node.name, [node.name])) for node in nodes if node.name not in matched)]


def find_joiners(hosts: Sequence[Host], growth: FollowedMachineSet | None, seen: Snapshot) -> Iterator[Joiner]:
    index = _Index(seen)
    for host in hosts:
        yield index.of_host(host)
    for machine in followed_machines(growth, seen):
        yield index.of_machine(machine.name, machine)


def machines_of(growth: FollowedMachineSet | None, seen: Snapshot) -> list[Machine]:
    """Return the MachineSet's replicas, the oldest first."""
    own = [one for one in seen.machines or () if growth and one.owner == growth.name and one.phase != "Deleting"]
    return sorted(own, key=lambda machine: (machine.created, machine.name))


def followed_machines(growth: FollowedMachineSet | None, seen: Snapshot) -> list[Machine]:
    """Return the newest `count` of the new Machines. Without a count, return all but those that were lost long ago."""
    since, own = seen.setting.since, machines_of(growth, seen)
    if not growth or not growth.count:
        return [one for one in own if one.created > min(since, seen.now - SINCE_FOR_ONE_POLL) or not _was_lost(one)]
    # An old Failed Machine has no Node either, but the watch does not wait for it.
    waiting = {one.name for one in own if one.name not in seen.had_node_at_first and one.phase != "Failed"}
    new = [one for one in own if one.created > since or one.name in waiting]
    # The Machines that the MachineSet has yet to create will be newer than these.
    unmade = max((seen.machine_set.replicas if seen.machine_set else 0) - len(own), 0)
    return new[::-1][: max(growth.count - unmade, 0)][::-1]


def _was_lost(machine: Machine) -> bool:
    """Whether the Machine failed because its instance was removed, as happens to spot instances."""
    return machine.phase == "Failed" and (bool(machine.node) or machine.lost_instance)


class _Index:
    def __init__(self, seen: Snapshot) -> None:
        self._seen = seen
        self._csrs: dict[str, list[Csr]] = defaultdict(list)
        for csr in seen.csrs:
            if csr.is_of_kubelet and csr.subject.common_name.startswith(NODE_PREFIX):
                self._csrs[csr.node].append(csr)
        self._by_label: dict[str, list[str]] = defaultdict(list)
        for name in {*seen.nodes, *self._csrs}:
            self._by_label[name.partition(".")[0]].append(name)
        # Of two Nodes with one address, the Ready one comes last and wins.
        nodes = sorted(seen.nodes.values(), key=lambda node: node.ready)
        self._by_address = {address: node.name for node in nodes for address in _identifying(node)}
        self._by_provider = {node.provider_id: node.name for node in nodes if node.provider_id}
        self._machines = {
            name: machine
            for machine in sorted(seen.machines or (), key=lambda machine: machine.created)
            if machine.phase != "Deleting"
            for name in (machine.name, machine.node, *machine.internal_names)
            if name
        }

    def of_host(self, host: Host) -> Joiner:
        machine = next((self._machines[name] for name in host.names if name in self._machines), None)
        if machine and not self._is_another_machine(
            host, machine.addresses, is_new=machine.created > self._seen.setting.since
        ):
            return self._checked(replace(self.of_machine(host.subject, machine), host=host))
        # A kubelet takes the host's own name, unless a cloud or the inventory gives another.
        candidates = [self._named([name]) for name in host.names]
        holder, address_owner = self._nodes_at(host.addresses), None
        if (
            holder
            and holder not in candidates
            and self._is_other_address_owner(self._seen.nodes[holder[0]], host, candidates)
        ):
            holder, address_owner = [], self._seen.nodes[holder[0]]
        joiners = [
            self._checked(self._joiner(host.subject, names, host=host)) for names in (*candidates, holder) if names
        ]
        return replace(
            min(joiners, key=_match_rank, default=Joiner(host.subject, [], host)), address_owner=address_owner
        )

    def _is_other_address_owner(self, node: Node, host: Host, candidates: Sequence[Sequence[str]]) -> bool:
        """Whether a Node with the host's address and another name is another machine. A cloud renames its hosts."""
        csrs = [csr for names in candidates for name in names for csr in self._csrs.get(name, ())]
        asks_itself = any(csr.created > node.created and not csr.approved for csr in csrs)
        # A nodes-config.yaml only says which name and address the host will get.
        return node.created < self._seen.setting.since and bool(asks_itself or (host.is_physical and host.names))

    def of_machine(self, subject: str, machine: Machine) -> Joiner:
        linked = machine.node or self._by_provider.get(machine.provider_id)
        names = [linked] if linked else self._named([*machine.internal_names, machine.name])
        names = names or self._nodes_at(machine.addresses, newer_than=machine)
        return self._checked(self._joiner(subject, names, machine=machine))

    def _joiner(
        self, subject: str, names: Sequence[str], host: Host | None = None, machine: Machine | None = None
    ) -> Joiner:
        if len(names) != 1:
            return Joiner(subject, names, host, machine)
        (name,) = names
        node = self._seen.nodes.get(name)
        if not machine and node and name in self._machines and self._machines[name].node == name:
            machine = self._machines[name]
        return Joiner(subject, names, host, machine, node, self._csrs.get(name, ()))

    def _checked(self, joiner: Joiner) -> Joiner:
        """Remove the Node from a joiner if the host's address or the Machine shows that it is another machine."""
        node, host, machine = joiner.node, joiner.host, joiner.machine
        if node and host and self._is_another_node(host, node):
            is_namesakes = machine and machine.node == node.name
            return replace(joiner, node=None, namesake=node, machine=None if is_namesakes else machine)
        if node and machine and _contradicts(machine, node):
            return replace(joiner, node=None, namesake=node)
        return joiner

    def _is_another_node(self, host: Host, node: Node) -> bool:
        if host.addresses:
            listed = _identifying(node) if host.own_name else node.all_addresses
            return self._is_another_machine(host, listed, is_new=node.created > self._seen.setting.since)
        # Only the name is known. A CSR for a first certificate then shows that a second machine uses that name.
        recent = [csr for csr in self._csrs.get(node.name, ()) if self._seen.now - csr.created < 2 * KUBELET_RETRY]
        is_asked = any(csr.is_from_bootstrapper and csr.state is State.PENDING for csr in recent)
        return is_asked and node.ready and node.created < self._seen.setting.since

    def _is_another_machine(self, host: Host, addresses: Collection[str], is_new: bool) -> bool:
        """Whether these addresses of a Node or a Machine belong to a machine other than the host."""
        listed = {str(address) for address in map(as_address, addresses) if address}
        if not host.addresses or not listed or host.addresses & listed or is_masked(*addresses):
            return False
        # The inventory may have a floating IP, which lies in another network and which the Node does not list.
        may_float = not host.has_all_addresses and routable(listed) and not _share_a_network(host.addresses, listed)
        return not (may_float and is_new)

    def _named(self, spellings: Sequence[str]) -> list[str]:
        """Return the exact name if a Node or a CSR has it, and otherwise those that match without a domain."""
        alike = [
            (name, known)
            for name in spellings
            for known in self._by_label.get(name.partition(".")[0], ())
            if same_host(name, known)
        ]
        return [known for name, known in alike if name == known][:1] or sorted({known for _, known in alike})

    def _nodes_at(self, addresses: Collection[str], newer_than: Machine | None = None) -> list[str]:
        """Return the name of the Node that has one of the addresses. A dead Node's address may have been reused."""
        names = [self._by_address[address] for address in sorted(routable(addresses)) if address in self._by_address]
        nodes = [self._seen.nodes[name] for name in names]
        earliest = newer_than.created if newer_than else self._seen.setting.since
        return [node.name for node in nodes if node.created >= earliest or (node.ready and not newer_than)][:1]


def _identifying(node: Node) -> list[str]:
    """Return the Node's addresses, without its secondary internal ones.

    Other machines may have those too, for example on Docker's bridge.
    """
    internal = [address for address in node.addresses if routable([address])]
    first = {":" in address: address for address in reversed(internal)}
    return [address for address in node.all_addresses if address not in internal or address in first.values()]


def _match_rank(joiner: Joiner) -> tuple[bool, ...]:
    """Return the sort key for a host's matches: a Node with its address first, and another machine's Node last."""
    is_own_name = bool(joiner.host and joiner.host.own_name in joiner.names)
    return not joiner.shared_address, bool(joiner.namesake) and not is_own_name, not (joiner.node or is_own_name)


def _contradicts(machine: Machine, node: Node) -> bool:
    if machine.provider_id and node.provider_id:
        # Providers vary the letter case and the slashes in some ids. If the Machine is linked to the Node, they match.
        ids = {one.lower().rpartition("/")[2] for one in (machine.provider_id, node.provider_id)}
        return len(ids) > 1 and machine.node != node.name
    own, listed = routable(machine.addresses), routable(node.all_addresses)
    return bool(own and listed and not own & listed) and machine.node != node.name


def _share_a_network(some: Collection[str], others: Collection[str]) -> bool:
    def networks(addresses: Collection[str]) -> set[object]:
        return {ipaddress.ip_network((one, 48 if ":" in one else 16), strict=False) for one in addresses}

    return bool(networks(some) & networks(others))
