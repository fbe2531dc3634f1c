"""Where a MachineSet's machines will be and what they will call, so that nobody has to type an address."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Sequence

from ...core.findings import Finding, Stop, not_tested, observe
from ...core.hostnames import as_address
from ...sources.kube.cluster import Cluster
from ..common.boot import of_set
from ..common.cloud_account import Account, launch_of
from ..common.machine_sets import SET_MISSING, named_set


@dataclass(frozen=True)
class Placement:
    """`targets` are names or addresses of the config server."""

    account: Account
    network: str | None
    groups: Sequence[str]
    addresses: Sequence[str]
    targets: Sequence[str]

    def completed(self, set_name: str, cluster: Cluster, faults_are_told: bool) -> Placement:
        """What was typed wins over what the set says."""

        def unknown(why: str) -> Stop:
            how = "Correct what machine_set reports, or set preflight_machine_addresses and preflight_machine_groups."
            found = not_tested("Whether the cloud admits the machines' traffic", why, how, set_name)
            return Stop(found.required(not faults_are_told))

        machine_set = observe(lambda: named_set(cluster, set_name))
        if isinstance(machine_set, Finding):
            raise unknown("their set does not exist.") if machine_set.name == SET_MISSING.name else Stop(machine_set)
        launch = launch_of(machine_set, self.account, cluster)
        if not (self.addresses or launch.cidrs):
            raise unknown("their subnet is not known.")
        pointer = observe(lambda: of_set(cluster, set_name))
        called = [pointer.server.host] if pointer and not isinstance(pointer, Finding) and pointer.server else []
        return Placement(
            self.account.for_set(machine_set),
            self.network or launch.network,
            self.groups or launch.groups,
            self.addresses or launch.cidrs,
            self.targets or list(filter(as_address, called)) or launch.balancer or called,
        )
