"""The machine API's Machines and MachineSets."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Mapping

from ...core.clock import from_timestamp
from ...core.findings import MOST_CHARACTERS
from ...core.text import abridged
from . import fields
from .cluster import Cluster, Listing, shared
from .kinds import MACHINE_SETS, MACHINES
from .labels import Selector
from .objects import Object, addresses_in, condition, dig, holds, reason, time_in
from .shapes import require_shape

NAMESPACE = "openshift-machine-api"
# The platform that each kind of providerSpec belongs to.
PLATFORMS = {
    "AWSMachineProviderConfig": "AWS",
    "AzureMachineProviderSpec": "Azure",
    "BareMetalMachineProviderSpec": "BareMetal",
    "GCPMachineProviderSpec": "GCP",
    "IBMCloudMachineProviderSpec": "IBMCloud",
    "NutanixMachineProviderConfig": "Nutanix",
    "OpenstackProviderSpec": "OpenStack",
    "PowerVSMachineProviderConfig": "PowerVS",
    "VSphereMachineProviderSpec": "VSphere",
}

SET_LABEL, _OS_LABEL = "machine.openshift.io/cluster-api-machineset", "machine.openshift.io/os-id"
# These are pointers in Go. An empty one asks for a spot instance, or for no public address.
_MEANT_WHEN_EMPTY = ("spotMarketOptions", "spotVMOptions", "publicIp")


@dataclass(frozen=True)
class Machine:
    name: str
    created: datetime
    provisioned: datetime | None
    """When its instance came to exist."""
    owner: str
    """The name of its MachineSet, if it has one."""
    spec: Any
    """Its providerSpec, as `normalized_spec` returns it."""
    phase: str
    message: str
    """The provider's own words about what went wrong, if anything did."""
    has_error: bool
    node: str
    provider_id: str
    addresses: tuple[str, ...]
    internal_names: tuple[str, ...]
    has_host: bool
    """Whether it has claimed a BareMetalHost."""
    is_windows: bool
    lost_instance: bool
    """Whether its instance was deleted outside the machine API."""

    @classmethod
    def of(cls, item: Object) -> Machine:
        metadata, status = item["metadata"], item.get("status") or {}
        labels, owners = metadata.get("labels") or {}, metadata.get("ownerReferences") or ()
        message = _provider_message(item)
        is_missing = condition(item, "InstanceExists").get("reason") == "InstanceMissing"
        # A MachineSet adopts a Machine that has its label and no owner.
        owner = next((one["name"] for one in owners if one["kind"] == "MachineSet"), "") if owners else None
        return cls(
            name=metadata["name"],
            created=from_timestamp(metadata["creationTimestamp"]),
            provisioned=time_in(condition(item, "InstanceExists"), "lastTransitionTime")
            if holds(item, "InstanceExists")
            else None,
            owner=labels.get(SET_LABEL) or "" if owner is None else owner,
            spec=normalized_spec(dig(item, "spec", "providerSpec", "value")),
            phase="Deleting" if metadata.get("deletionTimestamp") else status.get("phase") or "",
            message=message,
            has_error=bool(status.get("errorMessage")),
            node=dig(status, "nodeRef", "name") or "",
            provider_id=dig(item, "spec", "providerID") or "",
            addresses=addresses_in(item),
            internal_names=addresses_in(item, "InternalDNS"),
            has_host="metal3.io/BareMetalHost" in (metadata.get("annotations") or {}),
            is_windows=labels.get(_OS_LABEL) == "Windows",
            # Before 4.7 only the message says so.
            lost_instance=is_missing or "find created instance" in message,
        )


def _provider_message(item: Object) -> str:
    exists = condition(item, "InstanceExists")
    # Older providers report a failure with the status True.
    failures = [
        one.get("message")
        for one in dig(item, "status", "providerStatus", "conditions") or ()
        if one.get("status") == "False" or str(one.get("reason")).endswith("Failed")
    ]
    candidates = (
        dig(item, "status", "errorMessage"),
        exists.get("status") == "Unknown" and exists.get("message"),
        *failures,
        exists.get("status") == "False" and exists.get("message"),
    )
    return abridged(str(next(filter(None, candidates), "")), MOST_CHARACTERS - 10)


def normalized_spec(value: Any) -> Any:
    """Return a providerSpec without the empty fields that Go adds or drops when it writes one out."""
    if isinstance(value, dict):
        kept = {key: normalized_spec(item) for key, item in value.items() if key != "apiVersion"}
        return {key: item for key, item in kept.items() if item or (key in _MEANT_WHEN_EMPTY and item is not None)}
    return [normalized_spec(item) for item in value] if isinstance(value, list) else value


@dataclass(frozen=True)
class SecretName:
    name: str
    namespace: str = NAMESPACE


@dataclass(frozen=True)
class MachineSet:
    name: str
    replicas: int
    provider: Object
    """The value of its providerSpec."""
    platform: str
    labels: Mapping[str, str]
    machine_labels: Mapping[str, str]
    node_labels: Mapping[str, str]
    user_data: SecretName | None
    credentials: SecretName | None
    region: str
    paused: str
    """Why the machine API does not act on it, or an empty string."""
    selects_own_machines: bool
    has_owner: bool

    @classmethod
    def of(cls, item: Object) -> MachineSet:
        template, replicas = dig(item, "spec", "template"), dig(item, "spec", "replicas")
        provider = dict(dig(template, "spec", "providerSpec", "value") or {})
        machine_labels = dict(dig(template, "metadata", "labels") or {})
        # The installer writes no kind into a bare-metal MachineSet.
        platform = PLATFORMS.get(provider.get("kind", ""), "BareMetal" if "hostSelector" in provider else "")
        shape = {**fields.ANY_PROVIDER, **fields.PROVIDERS.get(platform, {})}
        require_shape(provider, shape, "spec.template.spec.providerSpec.value")
        return cls(
            name=item["metadata"]["name"],
            replicas=1 if replicas is None else replicas,
            provider=provider,
            platform=platform,
            labels=dict(item["metadata"].get("labels") or {}),
            machine_labels=machine_labels,
            node_labels=dict(dig(template, "spec", "metadata", "labels") or {}),
            user_data=_secret_name(provider.get("userDataSecret") or provider.get("userData")),
            credentials=_secret_name(provider.get("credentialsSecret") or provider.get("cloudsSecret")),
            region=str(dig(provider, "placement", "region") or provider.get("region") or ""),
            paused=_paused(item),
            selects_own_machines=Selector.of(dig(item, "spec", "selector")).matches(machine_labels),
            has_owner=bool(item["metadata"].get("ownerReferences")),
        )

    @property
    def is_windows(self) -> bool:
        return self.machine_labels.get(_OS_LABEL) == "Windows"


def _secret_name(reference: Any) -> SecretName | None:
    name = dig(reference, "name")
    return SecretName(str(name), str(reference.get("namespace") or NAMESPACE)) if name else None


def _paused(item: Object) -> str:
    if item["metadata"].get("deletionTimestamp"):
        return "it is being deleted"
    authority = dig(item, "status", "authoritativeAPI")
    if authority in ("ClusterAPI", "Migrating"):
        return f"its authoritativeAPI is {authority}"
    return f"it is paused ({reason(item, 'Paused')})" if holds(item, "Paused") else ""


@shared
def all_machines(cluster: Cluster) -> Listing[list[Machine]]:
    return cluster.list(MACHINES, Machine.of, NAMESPACE)


@shared
def all_sets(cluster: Cluster) -> Listing[list[MachineSet]]:
    return cluster.list(MACHINE_SETS, MachineSet.of, NAMESPACE)
