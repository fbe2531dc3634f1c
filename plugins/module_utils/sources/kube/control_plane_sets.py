"""The ControlPlaneMachineSet, and the providerSpec that it gives a Machine in each failure domain."""

from __future__ import annotations

import posixpath
from dataclasses import dataclass
from typing import Any, Callable, Mapping

from .objects import Object, condition, dig, holds, reason


@dataclass(frozen=True)
class ControlPlaneSet:
    is_active: bool
    replicas: int
    trouble_reason: str
    """Why it has stopped, such as UnmanagedNodes. It is empty if it works."""
    trouble: str
    is_updating: bool
    labels: Mapping[str, str]
    """Those of its Machines."""
    providers: Mapping[str, Object]
    """The providerSpec by failure domain. Without failure domains, the only key is an empty string."""

    @classmethod
    def of(cls, item: Object, infrastructure: Object) -> ControlPlaneSet:
        template = dig(item, "spec", "template", "machines_v1beta1_machine_openshift_io")
        provider = dig(template, "spec", "providerSpec", "value") or {}
        stop = next((name for name in ("Degraded", "Error") if holds(item, name)), "")
        providers: dict[str, Object] = {}
        for platform, overlay in _OVERLAYS.items():
            for number, domain in enumerate(dig(template, "failureDomains", platform) or (), start=1):
                name = zone_of(domain) or domain.get("name")
                name = name if name and name not in providers else f"failure domain {number}"
                providers[name] = {**provider, **overlay(provider, domain, infrastructure)}
        return cls(
            is_active=dig(item, "spec", "state") == "Active" and not item["metadata"].get("deletionTimestamp"),
            replicas=dig(item, "spec", "replicas") or 3,
            trouble_reason=stop and (condition(item, stop).get("reason") or stop),
            trouble=stop and reason(item, stop).rstrip("."),
            is_updating=holds(item, "Progressing"),
            labels=dict(dig(template, "metadata", "labels") or {}),
            providers=providers or {"": provider},
        )


def zone_of(spec: Object) -> str:
    """Return the zone of a providerSpec or of a failure domain."""
    return str(dig(spec, "placement", "availabilityZone") or spec.get("zone") or spec.get("availabilityZone") or "")


def _given(fields: Object, *names: str) -> dict[str, Any]:
    return {name: fields[name] for name in names if fields.get(name)}


def _within(provider: Object, name: str, changes: Object) -> dict[str, Any]:
    """Change some fields of a mapping. One of the wrong type is left, so that its error is reported later."""
    present = provider.get(name) or {}
    return {name: {**present, **changes}} if changes and isinstance(present, dict) else {}


def _aws(provider: Object, domain: Object, _: Object) -> Object:
    subnet = _given(domain.get("subnet") or {}, "id", "arn", "filters")
    placement = _within(provider, "placement", _given(domain.get("placement") or {}, "availabilityZone"))
    return {**placement, **({"subnet": subnet} if subnet else {})}


def _openstack(provider: Object, domain: Object, _: Object) -> Object:
    volume = _given(domain.get("rootVolume") or {}, "availabilityZone", "volumeType")
    return {
        **_given(domain, "availabilityZone"),
        **_within(provider, "rootVolume", volume if provider.get("rootVolume") else {}),
    }


def _vsphere(provider: Object, domain: Object, infrastructure: Object) -> Object:
    """The domain is only a name. The Infrastructure says what it stands for."""
    listed = dig(infrastructure, "spec", "platformSpec", "vsphere", "failureDomains") or ()
    found = next((one for one in listed if one.get("name") == domain["name"]), None)
    if not found:
        return {}
    topology, cluster_id = found.get("topology") or {}, dig(infrastructure, "status", "infrastructureName")
    compute = topology.get("computeCluster")
    workspace = {
        "folder": f"/{topology.get('datacenter')}/vm/{cluster_id}",
        **({"resourcePool": posixpath.normpath(f"/{compute.strip('/')}/Resources")} if compute else {}),
        **_given(found, "server"),
        **_given(topology, "datacenter", "datastore", "folder", "resourcePool"),
    }
    usual_template = f"{cluster_id}-rhcos-{found.get('region')}-{found.get('zone')}"
    template = (topology.get("template") or usual_template).rpartition("/")[2]
    return {"workspace": workspace, "template": template, **_vsphere_network(provider, topology.get("networks") or [])}


def _vsphere_network(provider: Object, names: list[str]) -> Object:
    listed = dig(provider, "network", "devices")
    # Devices are kept only for their static addresses.
    kept = listed if isinstance(listed, list) and listed and dig(listed[0], "addressesFromPools") else []
    devices = [device for device in kept if isinstance(device, dict)]
    devices += [{}] * (len(names) - len(devices))
    named = [{**device, "networkName": name} for device, name in zip(devices, names)]
    return {"network": {"devices": [*named, *devices[len(names) :]]}} if names else {}


_OVERLAYS: Mapping[str, Callable[[Object, Object, Object], Object]] = {
    "aws": _aws,
    "azure": lambda _, domain, __: _given(domain, "zone", "subnet"),
    "gcp": lambda _, domain, __: _given(domain, "zone"),
    "nutanix": lambda _, domain, __: {"failureDomain": {"name": domain["name"]}},
    "openstack": _openstack,
    "vsphere": _vsphere,
}
