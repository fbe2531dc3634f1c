"""The machine API's Machines and MachineSets."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Mapping, NamedTuple

from ...core.clock import from_timestamp
from ...core.findings import MOST_CHARACTERS
from ...core.text import abridged
from . import fields
from .cluster import Cluster, Listing, shared
from .kinds import MACHINE_SETS, MACHINES
from .labels import Selector
from .objects import Object, addresses_in, condition, dig, holds, reason, time_in
from .provider_specs import DEFAULT_CREDENTIALS, DEFAULT_USER_DATA, normalized_spec, without_defaults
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

ETCD_HOOK = "EtcdQuorumOperator"
SET_LABEL, CLUSTER_LABEL = (f"machine.openshift.io/cluster-api-{name}" for name in ("machineset", "cluster"))
_OS_LABEL, _ROLE_LABEL = "machine.openshift.io/os-id", "machine.openshift.io/cluster-api-machine-role"


class Complaint(NamedTuple):
    """An error that a provider reports, and when it began."""

    message: str
    since: datetime


@dataclass(frozen=True)
class Machine:
    name: str
    created: datetime
    provisioned: datetime | None
    """When its instance was created."""
    owner: str
    """The name of its MachineSet, if it has one."""
    spec: Any
    """Its providerSpec, as `normalized_spec` returns it."""
    phase: str
    message: str
    """The provider's error message, if there is one."""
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
    is_master: bool
    updated: datetime
    """When its status last changed. For a Failed Machine, that is when it failed."""
    deleted: datetime | None
    drain_error: str
    lookup_error: Complaint | None
    """Why the provider cannot tell whether its instance exists. A Running Machine keeps its phase meanwhile."""
    creation_error: Complaint | None
    """Why the provider could not create its instance."""
    user_data: str = ""
    """The name of its user-data secret."""
    runs_etcd: bool = False
    """Whether it is a master or an arbiter."""
    drain_hooks: tuple[str, ...] = ()
    is_of_control_plane_set: bool = False
    """Whether a ControlPlaneMachineSet owns it. Only an active one does."""
    template: Object = field(default_factory=dict, compare=False)
    """The labels and the providerSpec that a copy of it would have. Only a control-plane Machine has this."""

    @classmethod
    def of(cls, item: Object) -> Machine:
        metadata, status = item["metadata"], item.get("status") or {}
        labels, owners = metadata.get("labels") or {}, metadata.get("ownerReferences") or ()
        created, exists = from_timestamp(metadata["creationTimestamp"]), condition(item, "InstanceExists")
        lookup_error = _complaint(exists, created) if exists.get("status") == "Unknown" else None
        creation_error = _creation_error(item, created)
        said = (status.get("errorMessage"), *(one.message for one in (lookup_error, creation_error) if one))
        message = _whole(next(filter(None, said), exists.get("status") == "False" and exists.get("message")))
        provider = dig(item, "spec", "providerSpec", "value")
        is_missing = exists.get("reason") == "InstanceMissing"
        # A MachineSet adopts a Machine that has its label and no owner.
        owner = next((one["name"] for one in owners if one["kind"] == "MachineSet"), "") if owners else None
        runs_etcd = labels.get(_ROLE_LABEL) in ("master", "arbiter")
        template = {"metadata": {"labels": labels}, "spec": {"providerSpec": {"value": provider}}}
        return cls(
            name=metadata["name"],
            created=created,
            provisioned=time_in(exists, "lastTransitionTime") if holds(item, "InstanceExists") else None,
            owner=labels.get(SET_LABEL) or "" if owner is None else owner,
            spec=normalized_spec(provider),
            phase="Deleting" if metadata.get("deletionTimestamp") else status.get("phase") or "",
            message=message,
            has_error=bool(status.get("errorMessage")),
            node=dig(status, "nodeRef", "name") or "",
            provider_id=dig(item, "spec", "providerID") or "",
            addresses=addresses_in(item),
            internal_names=addresses_in(item, "InternalDNS"),
            has_host="metal3.io/BareMetalHost" in (metadata.get("annotations") or {}),
            is_windows=labels.get(_OS_LABEL) == "Windows",
            # Before 4.7 only the message shows this. AWS gives the second for an instance that ended at launch.
            lost_instance=is_missing or "find created instance" in message or "in a terminated state" in message,
            is_master=labels.get(_ROLE_LABEL) == "master",
            updated=time_in(status, "lastUpdated") or created,
            deleted=time_in(metadata, "deletionTimestamp"),
            drain_error=_whole(condition(item, "Drained").get("message")),
            lookup_error=lookup_error,
            creation_error=creation_error,
            user_data=str(dig(provider, "userDataSecret", "name") or dig(provider, "userData", "name") or ""),
            runs_etcd=runs_etcd,
            drain_hooks=tuple(hook["name"] for hook in dig(item, "spec", "lifecycleHooks", "preDrain") or ()),
            is_of_control_plane_set=any(one["kind"] == "ControlPlaneMachineSet" for one in owners),
            template=template if runs_etcd else {},
        )

    @property
    def has_etcd_hook(self) -> bool:
        """Whether the etcd operator's hook prevents deletion while the Machine has an etcd member."""
        return ETCD_HOOK in self.drain_hooks


def _creation_error(item: Object, created: datetime) -> Complaint | None:
    # From 4.10, vSphere gives a failure the reason MachineCreationSucceeded. Older providers give it the status True.
    failures = (
        _complaint(one, created)
        for one in dig(item, "status", "providerStatus", "conditions") or ()
        if one.get("message") and (one.get("status") == "False" or str(one.get("reason")).endswith("Failed"))
    )
    return next(failures, None)


def _complaint(entry: Object, created: datetime) -> Complaint:
    return Complaint(_whole(entry.get("message")), time_in(entry, "lastTransitionTime") or created)


def _whole(message: object) -> str:
    return abridged(str(message or ""), MOST_CHARACTERS - 10)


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
    spec: Any
    """The same, as `normalized_spec` returns it."""
    platform: str
    labels: Mapping[str, str]
    annotations: Mapping[str, str]
    machine_labels: Mapping[str, str]
    node_labels: Mapping[str, str]
    user_data: SecretName | None
    credentials: SecretName | None
    region: str
    paused: str
    """Why the machine API does not act on it, or an empty string."""
    selector: Selector
    has_owner: bool
    is_reconciled: bool = False
    """Whether the controller has acted on the current spec."""

    @classmethod
    def of(cls, item: Object) -> MachineSet:
        template, replicas = dig(item, "spec", "template"), dig(item, "spec", "replicas")
        provider = dict(dig(template, "spec", "providerSpec", "value") or {})
        machine_labels = dict(dig(template, "metadata", "labels") or {})
        # The installer writes no kind into a bare-metal MachineSet.
        platform = PLATFORMS.get(provider.get("kind", ""), "BareMetal" if "hostSelector" in provider else "")
        shape = {**fields.ANY_PROVIDER, **fields.PROVIDERS.get(platform, {})}
        require_shape(provider, shape, "spec.template.spec.providerSpec.value")
        user_data, credentials = _secrets(provider, platform)
        return cls(
            name=item["metadata"]["name"],
            replicas=1 if replicas is None else replicas,
            provider=provider,
            spec=normalized_spec(provider),
            platform=platform,
            labels=dict(item["metadata"].get("labels") or {}),
            annotations=dict(item["metadata"].get("annotations") or {}),
            machine_labels=machine_labels,
            node_labels=dict(dig(template, "spec", "metadata", "labels") or {}),
            user_data=user_data,
            credentials=credentials,
            region=str(dig(provider, "placement", "region") or provider.get("region") or ""),
            paused=_paused(item),
            selector=Selector.of(dig(item, "spec", "selector")),
            has_owner=bool(item["metadata"].get("ownerReferences")),
            is_reconciled=dig(item, "status", "observedGeneration") == item["metadata"].get("generation", 0),
        )

    @property
    def is_windows(self) -> bool:
        return self.machine_labels.get(_OS_LABEL) == "Windows"

    @property
    def is_master(self) -> bool:
        return self.machine_labels.get(_ROLE_LABEL) == "master"

    def spec_of(self, machine: Machine) -> Any:
        """Return the Machine's providerSpec, without the defaults for fields that this MachineSet leaves out."""
        cluster_id = self.machine_labels.get(CLUSTER_LABEL, "")
        return without_defaults(machine.spec, self.spec, self.platform, cluster_id)

    def would_make(self, machine: Machine) -> bool:
        """Whether the next Machine will have the same providerSpec as this one."""
        return bool(self.spec_of(machine) == self.spec)


def _secrets(provider: Object, platform: str) -> tuple[SecretName | None, SecretName | None]:
    """Return the names of the user-data and credentials Secrets, as the webhook and the provider resolve them."""

    def secret(reference: Any, default: str | None, has_namespace: bool) -> SecretName | None:
        name, namespace = dig(reference, "name") or default, has_namespace and dig(reference, "namespace")
        return SecretName(str(name), str(namespace or NAMESPACE)) if name else None

    # Where a webhook supplies the names, the provider ignores a namespace. Azure's credentials are the exception.
    default = DEFAULT_CREDENTIALS.get(platform)
    return (
        secret(provider.get("userDataSecret") or provider.get("userData"), default and DEFAULT_USER_DATA, not default),
        secret(
            provider.get("credentialsSecret") or provider.get("cloudsSecret"),
            default,
            not default or platform == "Azure",
        ),
    )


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
