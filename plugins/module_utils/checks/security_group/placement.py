"""Work out the addresses, security groups and targets of a MachineSet's machines."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Sequence

from ...core.findings import Finding, Stop, known, not_tested, observe
from ...core.hostnames import as_address
from ...runner.sources import Sources
from ...sources.cloud.account import Account
from ..common.boot import of_set
from ..common.machine_sets import SET_MISSING, named_set


@dataclass(frozen=True)
class Placement:
    """Where the new machines will be in the cloud. `targets` are names or addresses of the config server."""

    account: Account
    network: str | None
    groups: Sequence[str]
    addresses: Sequence[str]
    targets: Sequence[str]

    @staticmethod
    def joined(places: Sequence[Placement]) -> Placement:
        """Combine the failure domains of one template. They differ only in their subnets."""
        return replace(places[0], addresses=list(dict.fromkeys(one for place in places for one in place.addresses)))

    def completed(self, set_name: str, sources: Sources) -> Placement:
        """Fill in from the MachineSet whatever the user did not give."""

        def unknown(why: str, how: str) -> Finding:
            return not_tested("Whether the cloud admits the machines' traffic", why, how, set_name)

        cluster = sources.cluster
        machine_set = observe(lambda: named_set(cluster, set_name))
        if isinstance(machine_set, Finding) and machine_set.name == SET_MISSING.name:
            found = unknown("their MachineSet does not exist.", machine_set.remedy)
            raise Stop(found.noting(missing="MachineSet").required())
        machine_set = known(machine_set)
        launch = sources.launch(machine_set, self.account)
        if not (self.addresses or launch.cidrs):
            how = "Set preflight_machine_addresses and preflight_machine_groups."
            if any(lookup.field in ("subnet", "subnets", "networks") and not lookup.found for lookup in launch.lookups):
                found = unknown("the cloud does not have their subnet.", "Correct the subnet in the MachineSet.")
                raise Stop(found.noting(missing="subnet").required())
            raise Stop(unknown("their subnet is not known.", how))
        pointer = observe(lambda: of_set(cluster, set_name))
        called = [pointer.server.host] if pointer and not isinstance(pointer, Finding) and pointer.server else []
        return Placement(
            self.account.for_set(machine_set),
            self.network or launch.network,
            self.groups or launch.groups,
            self.addresses or launch.cidrs,
            self.targets or list(filter(as_address, called)) or launch.balancer or called,
        )
