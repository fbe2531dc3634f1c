"""The results of looking up a MachineSet's resources in its cloud."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass, field
from typing import Any, Iterator, Mapping, NamedTuple, Sequence

from ...core.findings import Finding, Stop, not_tested
from ...core.versions import Version
from .errors import FORBIDDEN


class Target(NamedTuple):
    """A providerSpec, and the cluster that it is for."""

    spec: Mapping[str, Any]
    cluster_id: str
    release: Version


@dataclass(frozen=True)
class Lookup:
    """The lookup of one providerSpec field.

    The provider may require exactly one match (`must_be_single`), or may ignore a field without a match
    (`is_dropped`).
    """

    field: str
    wanted: str
    found: Sequence[str]
    must_be_single: bool = False
    is_dropped: bool = False


@dataclass(frozen=True)
class Allowance:
    """How much of a resource is free, and how much one machine uses."""

    name: str
    free: int
    each: int = 1


@dataclass(frozen=True)
class Space:
    """A datastore's free space, and what one machine takes at first and once its disks are full. All are in bytes."""

    name: str
    free: int
    at_first: int
    at_most: int


@dataclass
class Launch:
    """What the cloud has for a MachineSet.

    `cidrs`, `groups` and `network` say where a machine will be. `balancer` has the addresses of api-int.
    """

    place: str
    lookups: list[Lookup] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)
    addresses: list[Allowance] = field(default_factory=list)
    quotas: list[Allowance] = field(default_factory=list)
    space: Space | None = None
    gaps: list[Finding] = field(default_factory=list)
    cidrs: list[str] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)
    network: str | None = None
    balancer: list[str] = field(default_factory=list)

    @contextlib.contextmanager
    def asking(self, what: str) -> Iterator[None]:
        """Record a forbidden request as not tested. Any other failure is raised."""
        try:
            yield
        except Stop as stop:
            if stop.finding.name != FORBIDDEN.name:
                raise
            self.gaps.append(
                not_tested(f"The MachineSet's {what}", stop.finding.summary, stop.finding.remedy, self.place)
            )
