"""Judge whether enough BareMetalHosts are free, by the rules of cluster-api-provider-baremetal."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Iterator, Mapping, Sequence

from ...core.findings import FAIL, Codes, Finding
from ...core.text import inert
from ...sources.kube.labels import Selector
from ...sources.kube.machines import NAMESPACE, MachineSet
from ...sources.kube.objects import Object, dig

_OPERATORS = ("in", "notin", "exists", "!", "=", "==", "!=", "gt", "lt")

CODES = Codes()
NO_PROVISIONING = CODES.add(
    "no_provisioning",
    FAIL,
    "There is no Provisioning object, so Ironic is not running and no host can be installed. The baremetal operator "
    "still reports Available.",
    "Create provisionings.metal3.io/provisioning-configuration. For its fields, run: oc explain provisioning.spec",
)
IRONIC_DOWN = CODES.add(
    "ironic_down",
    FAIL,
    "The Deployment metal3 {problem}, so Ironic is not running and no host can be installed.",
    "Run: oc describe clusteroperator baremetal",
)
TOO_FEW_HOSTS = CODES.add(
    "too_few_hosts",
    FAIL,
    "Free BareMetalHosts for {name}: {free}, and it needs {needed}{waiting}. Not free: {others}.",
    f"Add or repair hosts, or wait until they are available. Run: oc get baremetalhosts -n {NAMESPACE}",
)
BAD_SELECTOR = CODES.add(
    "bad_host_selector",
    FAIL,
    "The hostSelector of {name} has the operator {operator}, which the provider refuses.",
    "Use one of: in, notin, exists, !, =, !=, gt, lt.",
)


@dataclass(frozen=True)
class Provisioning:
    """Whether the Provisioning object exists. `ironic` is the Deployment that it creates."""

    exists: bool
    ironic: Object | None


def provisioning(seen: Provisioning) -> Iterator[Finding]:
    if not seen.exists:
        yield NO_PROVISIONING.about("cluster")
    elif not dig(seen.ironic, "status", "availableReplicas"):
        yield IRONIC_DOWN.about("cluster", problem="has no available pod" if seen.ironic else "does not exist")


@dataclass(frozen=True)
class Host:
    """A BareMetalHost. `obstacle` says why no MachineSet can use it."""

    name: str
    labels: Mapping[str, str]
    obstacle: str
    is_in_use: bool

    @classmethod
    def of(cls, item: Object) -> Host:
        metadata, status = item["metadata"], item.get("status") or {}
        state, consumer = dig(status, "provisioning", "state"), dig(item, "spec", "consumerRef", "name")
        annotations = metadata.get("annotations") or {}
        error = f"{status.get('errorType') or 'error'}: {inert(status.get('errorMessage'), 120)}"
        obstacles = {
            f"in use by {consumer}": consumer,
            "being deleted": metadata.get("deletionTimestamp"),
            "externally provisioned": dig(item, "spec", "externallyProvisioned"),
            error: status.get("errorMessage"),
            # A Machine may claim such a host, but the host is then never installed.
            **{word: f"baremetalhost.metal3.io/{word}" in annotations for word in ("paused", "detached")},
            state or "not registered yet": state not in ("available", "ready"),
        }
        obstacle = next((why for why, holds in obstacles.items() if holds), "")
        return cls(metadata["name"], dict(metadata.get("labels") or {}), obstacle, bool(consumer))


def hosts(machine_set: MachineSet, found: Sequence[Host], count: int, waiting: int) -> Iterator[Finding]:
    """Check that enough hosts are free. `waiting` counts the Machines that have no host yet, and get one first."""
    name, selector = machine_set.name, machine_set.provider.get("hostSelector")
    operators = [str(term.get("operator")) for term in dig(selector, "matchExpressions") or ()]
    refused = [operator for operator in operators if operator.lower() not in _OPERATORS]
    if refused:
        yield BAD_SELECTOR.about(name, name=name, operator=refused[0])
        return
    wanted = Selector.of(selector)
    reasons = {
        host.name: host.obstacle or ("" if wanted.matches(host.labels) else "its labels do not match the hostSelector")
        for host in found
        if not host.is_in_use
    }
    free, in_use = sum(not why for why in reasons.values()), len(found) - len(reasons)
    if free < count + waiting:
        others = [
            *(f"{host} ({why})" for host, why in reasons.items() if why),
            *([f"{in_use} in use"] if in_use else []),
        ]
        yield TOO_FEW_HOSTS.about(
            name,
            name=name,
            free=free,
            needed=count + waiting,
            waiting=f", of which {waiting} for Machines that are already waiting" if waiting else "",
            others=others or "there is no other",
        )
