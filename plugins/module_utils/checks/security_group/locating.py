"""Find the cloud ports or interfaces (sites) for the source and target of each flow."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from itertools import combinations
from typing import Iterable, Sequence

from ...core.findings import Code, bad_input
from ...core.text import few, suggestion
from ...sources.cloud.model import Cloud, Flow, Group, Site, Subnet
from ...sources.cloud.ranges import Cidr, outside
from .codes import AMBIGUOUS_ADDRESS, UNKNOWN_ADDRESS
from .paths import Hop, Path
from .routing import are_joined
from .trace import follow


class _NotFound(Exception):
    def __init__(self, code: Code, detail: str) -> None:
        super().__init__(code, detail)
        self.code, self.detail = code, detail


class Locator:
    """Finds the sites of a flow and the paths between them.

    A private address can exist in several networks. The addresses that exist only once show which network is meant.
    """

    def __init__(
        self, cloud: Cloud, flows: Iterable[Flow], network: str | None = None, machine_groups: Sequence[str] = ()
    ) -> None:
        self._cloud = cloud
        self._machine_groups = [_group(cloud, name) for name in machine_groups]
        self._owners: dict[Cidr, list[Site]] = defaultdict(list)
        for site in cloud.sites:
            for address in filter(None, (site.address, site.public)):
                self._owners[address].append(site)
        ends = {end for flow in flows for end in (flow.source, flow.target)}
        self._home = _subnets_of(cloud, network) if network else self._certain_subnets(ends)
        self._found: dict[str, list[Site]] = {}

    def paths(self, flow: Flow) -> list[Path]:
        source, target = Cidr.parse(flow.source), Cidr.parse(flow.target)
        # Look up the target first. With the wrong project, all workers then report the same cause.
        kind, end = "target", flow.target
        try:
            targets = self._sites(end)
            if not targets[0].subnet.id:
                raise _NotFound(UNKNOWN_ADDRESS, f"no readable subnet contains {target}")
            kind, end = "source", flow.source
            sources = self._sites(end)
        except _NotFound as missing:
            return [Path(source, target, [Hop(kind, end, Cidr.parse(end), missing.detail, doubt=missing.code)])]
        return [
            path
            for site in sources
            for sender in site.holders or [site]
            for receiver in targets
            for path in follow(
                sender, receiver, target if target.is_address else receiver.address, flow.protocol, flow.port
            )
        ]

    def _sites(self, end: str) -> list[Site]:
        if end not in self._found:
            self._found[end] = self._locate(end)
        return self._found[end]

    def _locate(self, end: str) -> list[Site]:
        cidr = Cidr.parse(end)
        owners = self._owners.get(cidr, [])
        planned = self._planned(cidr) if "/" in end else []
        sites = self._near_home(owners) or self._near_home(planned) or owners or planned
        if any(one.address.overlaps(other.address) for one, other in combinations(sites, 2)):
            places = few(f"{site.name} in {site.subnet.network}" for site in sites)
            raise _NotFound(AMBIGUOUS_ADDRESS, f"{cidr} could be any of {places}")
        if sites and cidr.is_address:
            return sites
        if sites:
            # Assume that a part of the range without a subnet will be connected like the rest.
            gaps = outside(cidr, [site.address for site in sites])
            return sites + [replace(sites[0], address=gap) for gap in gaps]
        if "/" in end:
            return [Site(str(cidr), cidr, Subnet("", str(cidr), cidr, network=""))]
        raise _NotFound(UNKNOWN_ADDRESS, f"no readable port has the address {cidr}")

    def _planned(self, cidr: Cidr) -> list[Site]:
        return [
            Site(
                "new machines",
                cidr if subnet.cidr.contains(cidr) else subnet.cidr,
                subnet,
                groups=self._machine_groups if self._machine_groups and subnet.filters_new_ports else None,
                groups_known=bool(self._machine_groups) or not subnet.filters_new_ports,
            )
            for subnet in self._cloud.subnets
            if subnet.cidr.overlaps(cidr)
        ]

    def _near_home(self, sites: Sequence[Site]) -> list[Site]:
        return [site for site in sites if any(are_joined(subnet, site.subnet) for subnet in self._home)]

    def _certain_subnets(self, ends: Iterable[str]) -> set[Subnet]:
        certain: set[Subnet] = set()
        for end in ends:
            cidr = Cidr.parse(end)
            sites = self._planned(cidr) if "/" in end else self._owners.get(cidr, [])
            if len({site.subnet.network for site in sites}) == 1:
                certain.update(site.subnet for site in sites)
        return certain


def _subnets_of(cloud: Cloud, network: str) -> set[Subnet]:
    subnets = {subnet for subnet in cloud.subnets if network in (subnet.network, subnet.network_name)}
    if not subnets:
        known = {subnet.network_name or subnet.network for subnet in cloud.subnets}
        raise bad_input(f"No readable network is called {network}.", suggestion(network, known))
    return subnets


def _group(cloud: Cloud, name: str) -> Group:
    groups = [group for group in cloud.groups if name in (group.id, group.name)]
    if not groups:
        known = {group.name for group in cloud.groups}
        raise bad_input(f"No readable security group is called {name}.", suggestion(name, known))
    if len(groups) > 1:
        raise bad_input(f"Several security groups are called {name}.", f"Give one of: {few(g.id for g in groups)}.")
    return groups[0]
