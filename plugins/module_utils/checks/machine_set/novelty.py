"""Compare a providerSpec with which no Machine has joined yet with those of the Machines that have."""

from __future__ import annotations

import json
from typing import Any, Iterator, Mapping, NamedTuple, Sequence

from ...core.findings import WARN, Codes, Finding
from ...core.text import abridged
from ...sources.kube.machines import NAMESPACE, Machine, MachineSet
from ...sources.kube.provider_specs import DEFAULT_USER_DATA, normalized_spec
from ..common.architecture import by_instance_type

IMAGE, NETWORK, SUBNET, GROUPS = "image", "network", "subnet", "security groups"
IDENTITY, STORAGE, USER_DATA = "identity", "storage", "user data"

_COMMON_FIELDS = {"credentialsSecret.name": IDENTITY, "userDataSecret.name": USER_DATA}
# The fields that decide whether a machine can boot and reach the cluster. A path applies to every item of a list.
_BOOT_FIELDS: Mapping[str, Mapping[str, str]] = {
    "AWS": {
        "ami": IMAGE,
        "subnet": SUBNET,
        "publicIp": NETWORK,
        "securityGroups": GROUPS,
        **dict.fromkeys(("iamInstanceProfile", "keyName"), IDENTITY),
        "blockDevices.ebs.kmsKey": STORAGE,
    },
    "Azure": {
        **dict.fromkeys(("image", "securityProfile"), IMAGE),
        **dict.fromkeys(("vnet", "networkResourceGroup", "publicLoadBalancer", "internalLoadBalancer"), NETWORK),
        "subnet": SUBNET,
        **dict.fromkeys(("securityGroup", "applicationSecurityGroups"), GROUPS),
        "managedIdentity": IDENTITY,
        **dict.fromkeys(("osDisk.managedDisk", "osDisk.diskSettings"), STORAGE),
    },
    "BareMetal": {"image": IMAGE, "customDeploy": IMAGE, "userData.name": USER_DATA},
    "GCP": {
        "disks.image": IMAGE,
        **dict.fromkeys(("networkInterfaces.network", "networkInterfaces.projectID"), NETWORK),
        "networkInterfaces.subnetwork": SUBNET,
        "tags": GROUPS,
        "serviceAccounts": IDENTITY,
        "disks.encryptionKey": STORAGE,
    },
    "IBMCloud": {
        "image": IMAGE,
        "vpc": NETWORK,
        "primaryNetworkInterface.subnet": SUBNET,
        "primaryNetworkInterface.securityGroups": GROUPS,
    },
    "Nutanix": {**dict.fromkeys(("image", "bootType"), IMAGE), "subnets": SUBNET, "project": IDENTITY},
    "OpenStack": {
        **dict.fromkeys(("image", "rootVolume.sourceUUID"), IMAGE),
        **dict.fromkeys(("networks", "ports", "primarySubnet"), SUBNET),
        "securityGroups": GROUPS,
        **dict.fromkeys(("cloudName", "cloudsSecret.name", "keyName"), IDENTITY),
        "rootVolume.volumeType": STORAGE,
    },
    "PowerVS": {"image": IMAGE, "network": NETWORK, "keyPairName": IDENTITY},
    "VSphere": {
        "template": IMAGE,
        **dict.fromkeys(("network.devices.networkName", "network.devices.addressesFromPools"), NETWORK),
        "workspace.datacenter": STORAGE,
        **dict.fromkeys(("workspace.datastore", "workspace.folder", "workspace.resourcePool", "cloneMode"), STORAGE),
    },
}
_RHCOS_DISK_GIB = 16
_ZONES = ("placement.availabilityZone", "zone", "availabilityZone", "failureDomain")

CODES = Codes()
UNPROVEN = CODES.add(
    "unproven_spec",
    WARN,
    "No Machine has joined with the providerSpec of {name}. It differs from those that have: {differences}.",
    "Correct what you did not mean to change. Otherwise add one machine first, and watch it join. "
    f"Run: oc edit machinesets.machine.openshift.io -n {NAMESPACE} {{name!q}}",
)


class _Difference(NamedTuple):
    path: str
    kind: str
    own: str
    joined: str


def peers(machine_set: MachineSet, machines: Sequence[Machine]) -> list[Machine]:
    """Return the Machines of the same role that have joined and can be compared with this one, the newest first."""
    kind, role = machine_set.spec.get("kind"), (machine_set.is_master, machine_set.is_windows)
    joined = [one for one in machines if one.node and (one.is_master, one.is_windows) == role]
    return sorted((one for one in joined if one.spec and one.spec.get("kind") == kind), key=lambda one: one.created)[
        ::-1
    ]


def judge_untried_spec(
    machine_set: MachineSet, machines: Sequence[Machine], has_current_image: bool
) -> Iterator[Finding]:
    """Warn if the providerSpec differs from those of the Machines that have joined.

    The release's own image is not a difference, because boot image management puts it into every MachineSet.
    """
    specs = [machine_set.spec_of(machine) for machine in peers(machine_set, machines)]
    found = (
        [one for one in _differences(machine_set, specs) if not (has_current_image and one.kind == IMAGE)]
        if specs
        else []
    )
    if found:
        told = "; ".join(f"{one.path} is {one.own} instead of {one.joined}" for one in found)
        yield UNPROVEN.about(
            machine_set.name, name=machine_set.name, differences=told, fields=[one.path for one in found]
        )


def boots_alike(machine_set: MachineSet, machine: Machine) -> bool:
    """Whether the Machine differs only in fields that do not decide a join, such as its size or its zone."""
    is_comparable = (
        machine.spec and machine.is_windows == machine_set.is_windows and machine_set.platform in _BOOT_FIELDS
    )
    return bool(is_comparable and not any(_differences(machine_set, [machine_set.spec_of(machine)])))


def names_in(machine_set: MachineSet) -> list[str]:
    """Return the names of the images, networks and the like that a provider's error could quote."""
    values = [_at(machine_set.spec, path) for path in _BOOT_FIELDS.get(machine_set.platform, ())]
    # Leave out plain words, such as `worker` or `Resources`, which could appear in any message.
    return [
        name
        for name in dict.fromkeys(leaf.rpartition("/")[2] for leaf in _leaves(values))
        if len(name) > 5 and not name.isalpha() and ":" not in name
    ]


def _differences(machine_set: MachineSet, joined: Sequence[Any]) -> Iterator[_Difference]:
    own, zones = machine_set.spec, [_zone(spec) for spec in joined]
    for path, kind in {**_BOOT_FIELDS.get(machine_set.platform, {}), **_COMMON_FIELDS}.items():
        value = _comparable(own, path)
        # A new zone usually has a subnet of its own.
        if any(_comparable(spec, path) == value for spec in joined) or (
            kind == SUBNET and value and _zone(own) not in zones
        ):
            continue
        nearest = next((spec for spec in joined if _zone(spec) == _zone(own)), joined[0])
        yield _Difference(path, kind, _shown(_at(own, path)), _shown(_at(nearest, path)))
    yield from _zone_mistakes(machine_set, zones)
    yield from _image_mistakes(machine_set, joined)


def _zone_mistakes(machine_set: MachineSet, joined_zones: Sequence[list[Any]]) -> Iterator[_Difference]:
    own, subnet = _zone(machine_set.spec), _shown(_at(machine_set.spec, "subnet"))
    if own and machine_set.platform == "Azure" and not any(joined_zones):
        yield _Difference("zone", NETWORK, _shown(own), "unset, so the region may have no zones")
    others = [str(zone[0]) for zone in joined_zones if zone and zone != own and str(zone[0]) in subnet]
    if own and others and machine_set.platform == "AWS":
        yield _Difference("subnet", SUBNET, f"that of {others[0]}", f"one in {own[0]}")


def _image_mistakes(machine_set: MachineSet, joined: Sequence[Any]) -> Iterator[_Difference]:
    """Find an architecture or a disk size that does not suit an image with which Machines have joined."""
    own, platform = machine_set.spec, machine_set.platform
    path = next((path for path, kind in _BOOT_FIELDS.get(platform, {}).items() if kind == IMAGE), "")
    booted = {by_instance_type(platform, spec) for spec in joined if _at(spec, path) == _at(own, path)}
    architecture = by_instance_type(platform, own)
    if architecture and booted and not booted & {architecture, ""}:
        yield _Difference(path, "architecture", f"an image for {min(booted)}", f"one for {architecture}")
    size = own.get("diskGiB", 0)
    if platform == "VSphere" and size < _RHCOS_DISK_GIB and all(spec.get("diskGiB", 0) != size for spec in joined):
        yield _Difference("diskGiB", STORAGE, _shown(_at(own, "diskGiB")), "at least the size of the template's disk")


def _zone(spec: Any) -> list[Any]:
    return [value for path in _ZONES for value in _at(spec, path)]


def _at(value: Any, path: str) -> list[Any]:
    """Return every value at the path."""
    if isinstance(value, list):
        return [found for item in value for found in _at(item, path)]
    if not path:
        return [value]
    key, _, rest = path.partition(".")
    return _at(value[key], rest) if isinstance(value, dict) and key in value else []


def _comparable(spec: Any, path: str) -> set[str]:
    """Return the values at the path as a set. The cluster's two default user-data secrets count as the same."""
    values = {json.dumps(normalized_spec(value), sort_keys=True) for value in _at(spec, path)}
    usual = "master-user-data" if json.dumps("master-user-data-managed") in values else DEFAULT_USER_DATA
    values = {json.dumps(usual) if value == json.dumps(f"{usual}-managed") else value for value in values}
    return values - {json.dumps(DEFAULT_USER_DATA)}


def _shown(values: Sequence[Any]) -> str:
    """Return the names and ids in the values, without the structure around them."""
    return abridged(", ".join(leaf for leaf in _leaves(list(values)) if not leaf.startswith("tag:")), 250) or "unset"


def _leaves(value: Any) -> Iterator[str]:
    if isinstance(value, (dict, list)):
        yield from (leaf for item in (value.values() if isinstance(value, dict) else value) for leaf in _leaves(item))
    else:
        yield value if isinstance(value, str) else json.dumps(value)
