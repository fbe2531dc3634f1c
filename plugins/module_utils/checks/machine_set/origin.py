"""Judge whether a MachineSet was made for this cluster, or was copied from another."""

from __future__ import annotations

from typing import Iterator, NamedTuple, Sequence

from ...core.findings import FAIL, Codes, Finding
from ...core.text import few
from ...sources.kube.machines import CLUSTER_LABEL, NAMESPACE, PLATFORMS, MachineSet
from ...sources.kube.masks import is_masked, masked
from ...sources.kube.objects import Object, dig

CODES = Codes()
FOREIGN = CODES.add(
    "other_cluster",
    FAIL,
    "The {field} of {name} is {value}, but this cluster's is {expected}. The MachineSet may be a copy from "
    "another cluster.",
    "Create the MachineSet again, starting from one of this cluster's MachineSets. Run: oc get "
    "machinesets.machine.openshift.io "
    f"-n {NAMESPACE}",
    note="Fails for another platform or another AWS region, unless a Machine with this providerSpec has joined. "
    "Otherwise it warns.",
)


class _Field(NamedTuple):
    name: str
    value: object
    expected: Sequence[object]
    is_fatal: bool = False


def contradictions(machine_set: MachineSet, infrastructure: Object, may_be_masked: bool) -> Iterator[Finding]:
    name, status = machine_set.name, infrastructure.get("status")
    platform = dig(status, "platformStatus", "type") or dig(status, "platform")
    if machine_set.platform and platform in PLATFORMS.values() and platform != machine_set.platform:
        yield FOREIGN.about(name, name=name, field="platform", value=machine_set.platform, expected=platform)
        return
    for field in _fields(machine_set, infrastructure, str(platform)):
        expected = [str(one) for one in field.expected if one]
        if not field.value or not expected or str(field.value).lower() in map(str.lower, expected):
            continue
        if may_be_masked and is_masked(field.value, *expected):
            yield masked(f"Whether the {field.name} of {name} is this cluster's", name)
        else:
            found = FOREIGN.about(name, name=name, field=field.name, value=str(field.value), expected=few(expected))
            yield found.only_warning(not field.is_fatal)


def _fields(machine_set: MachineSet, infrastructure: Object, platform: str) -> Iterator[_Field]:
    provider, own = machine_set.provider, dig(infrastructure, "status", "platformStatus", platform.lower())
    label, region = machine_set.machine_labels.get(CLUSTER_LABEL), dig(own, "region")
    yield _Field("cluster label", label, [dig(infrastructure, "status", "infrastructureName")])
    # On AWS the cloud controller finds no instance in another region.
    yield _Field("region", machine_set.region, [region], platform == "AWS")
    zone = str(dig(provider, "placement", "availabilityZone") or provider.get("zone") or "")
    # A subnet that is given by its id decides the zone.
    has_zone = platform == "GCP" or (platform == "AWS" and not dig(provider, "subnet", "id"))
    if has_zone and machine_set.region == region and not zone.startswith(str(region)):
        yield _Field("zone", zone, [f"one in {region}"])
    yield _Field("resource group", provider.get("resourceGroup"), [dig(own, "resourceGroupName")])
    yield _Field("project", provider.get("projectID"), [dig(own, "projectID")])
    centers = [dig(one, "server") for one in dig(infrastructure, "spec", "platformSpec", "vsphere", "vcenters") or ()]
    # An upgrade may leave a placeholder there.
    yield _Field("vCenter", dig(provider, "workspace", "server"), [c for c in centers if "placeholder" not in str(c)])
