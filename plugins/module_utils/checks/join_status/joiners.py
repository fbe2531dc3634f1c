"""Tie each expected node to its Machine, its Node and its requests."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from datetime import timedelta
from typing import Iterator, Mapping, Sequence

from ...core.hostnames import as_address, same_host
from ...sources.kube.csrs import Csr
from ...sources.kube.machines import Machine
from ...sources.kube.objects import Node
from .snapshot import Snapshot

NEW_FOR = timedelta(days=1)


@dataclass(frozen=True)
class Growth:
    """A MachineSet to follow: its `count` newest Machines, or without one all."""

    name: str
    count: int | None


@dataclass(frozen=True)
class Joiner:
    """`subject` is what the operator calls it. More than one of `names` means that it cannot be told which is meant."""

    subject: str
    names: Sequence[str]
    machine: Machine | None = None
    node: Node | None = None
    requests: Sequence[Csr] = ()

    @property
    def addresses(self) -> set[str]:
        return {*(self.machine.addresses if self.machine else ()), *(self.node.all_addresses if self.node else ())}


def find_joiners(hosts: Mapping[str, Sequence[str]], growth: Growth | None, seen: Snapshot) -> Iterator[Joiner]:
    """`hosts` has the names that each expected node may go by, the likeliest first."""
    index = _Index(seen)
    for host, spellings in hosts.items():
        machine = index.machine_called(spellings)
        yield index.of_machine(host, machine) if machine else index.joiner(host, index.node_names(spellings), None)
    for machine in machines_of(growth, seen):
        yield index.of_machine(machine.name, machine)


def machines_of(growth: Growth | None, seen: Snapshot) -> list[Machine]:
    own = [one for one in seen.machines or () if growth and growth.name == one.owner and one.phase != "Deleting"]
    if not growth or not growth.count:
        return own
    return sorted((one for one in own if seen.now - one.created < NEW_FOR), key=lambda one: one.created)[
        -growth.count :
    ]


class _Index:
    def __init__(self, seen: Snapshot) -> None:
        self._seen = seen
        self._by_label: dict[str, list[str]] = defaultdict(list)
        for name in {*seen.nodes, *seen.requests.by_node}:
            self._by_label[name.partition(".")[0]].append(name)
        self._by_address = {address: node.name for node in seen.nodes.values() for address in node.all_addresses}
        self._by_provider = {node.provider_id: node.name for node in seen.nodes.values() if node.provider_id}
        self._machines = {
            name: machine
            for machine in sorted(seen.machines or (), key=lambda machine: machine.created)
            if machine.phase != "Deleting"
            for name in (machine.name, machine.node, *machine.internal_names)
        }

    def machine_called(self, spellings: Sequence[str]) -> Machine | None:
        return next((self._machines[name] for name in spellings if name in self._machines), None)

    def of_machine(self, subject: str, machine: Machine) -> Joiner:
        linked = machine.node or self._by_provider.get(machine.provider_id)
        names = [linked] if linked else self.node_names([*machine.internal_names, machine.name, *machine.addresses])
        return self.joiner(subject, names, machine)

    def joiner(self, subject: str, names: Sequence[str], machine: Machine | None) -> Joiner:
        if len(names) != 1:
            return Joiner(subject, names, machine)
        seen, name = self._seen, names[0]
        machine = machine or self._machines.get(name)
        return Joiner(subject, names, machine, seen.nodes.get(name), seen.requests.by_node.get(name, ()))

    def node_names(self, spellings: Sequence[str]) -> list[str]:
        """An exact name, else one with or without its domain, else that of the node which has the address."""
        alike = [
            (name, known)
            for name in spellings
            for known in self._by_label.get(name.partition(".")[0], ())
            if same_host(name, known)
        ]
        exact = [known for name, known in alike if name == known]
        # An inventory's loopback address is a tunnel's end, and names no machine.
        addresses = [str(address) for address in map(as_address, spellings) if address and not address.is_loopback]
        holders = [self._by_address[address] for address in addresses if address in self._by_address]
        return exact[:1] or sorted({known for _, known in alike}) or holders[:1]
