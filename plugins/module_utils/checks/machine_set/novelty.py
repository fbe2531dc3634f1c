"""Compare a providerSpec that has never joined with those that have."""

from __future__ import annotations

import json
from typing import Any, Iterator, Mapping, NamedTuple, Sequence

from ...core.findings import WARN, Codes, Finding
from ...core.text import abridged
from ...sources.kube.machines import NAMESPACE, Machine, MachineSet
from ...sources.kube.provider_specs import DEFAULT_USER_DATA, normalized_spec

IMAGE, NETWORK, SUBNET, GROUPS = "image", "network", "subnet", "security groups"
IDENTITY, STORAGE, USER_DATA = "identity", "storage", "user data"

_EVERYWHERE = {"credentialsSecret.name": IDENTITY, "userDataSecret.name": USER_DATA}
# The fields that decide whether a machine can boot and reach the cluster. A path goes through lists.
_DECISIVE: Mapping[str, Mapping[str, str]] = {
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
        "network.devices.networkName": NETWORK,
        **dict.fromkeys(("workspace.datastore", "workspace.folder", "workspace.resourcePool", "cloneMode"), STORAGE),
    },
}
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
    """Return the workers that have joined and can be compared with this MachineSet, the newest first."""
    kind = machine_set.spec.get("kind")
    joined = [one for one in machines if one.node and not one.is_master and one.is_windows == machine_set.is_windows]
    return sorted((one for one in joined if one.spec and one.spec.get("kind") == kind), key=lambda one: one.created)[
        ::-1
    ]


def novelties(machine_set: MachineSet, machines: Sequence[Machine], has_current_image: bool) -> Iterator[Finding]:
    """The release's own image needs no proof. Boot image management puts it into every MachineSet."""
    specs = [machine_set.spec_of(machine) for machine in peers(machine_set, machines)]
    found = (
        [one for one in _differences(machine_set, specs) if not (has_current_image and one.kind == IMAGE)]
        if specs
        else []
    )
    if found:
        told = "; ".join(f"{one.path} ({one.kind}) is {one.own} instead of {one.joined}" for one in found)
        yield UNPROVEN.about(
            machine_set.name, name=machine_set.name, differences=told, fields=[one.path for one in found]
        )


def names_in(machine_set: MachineSet) -> list[str]:
    """Return the names of the images, networks and the like that a provider's error could quote."""

    def leaves(value: Any) -> Iterator[str]:
        if isinstance(value, (dict, list)):
            yield from (
                leaf for item in (value.values() if isinstance(value, dict) else value) for leaf in leaves(item)
            )
        elif isinstance(value, str):
            yield value.rpartition("/")[2]

    values = [_at(machine_set.spec, path) for path in _DECISIVE.get(machine_set.platform, ())]
    # A plain word, such as `worker` or `Resources`, could stand in any message.
    return [name for name in dict.fromkeys(leaves(values)) if len(name) > 5 and not name.isalpha() and ":" not in name]


def _differences(machine_set: MachineSet, joined: Sequence[Any]) -> Iterator[_Difference]:
    own, zones = machine_set.spec, [_zone(spec) for spec in joined]
    for path, kind in {**_DECISIVE.get(machine_set.platform, {}), **_EVERYWHERE}.items():
        value = _comparable(own, path)
        # A new zone usually has a subnet of its own.
        if any(_comparable(spec, path) == value for spec in joined) or (kind == SUBNET and _zone(own) not in zones):
            continue
        nearest = next((spec for spec in joined if _zone(spec) == _zone(own)), joined[0])
        yield _Difference(path, kind, _shown(_at(own, path)), _shown(_at(nearest, path)))
    if machine_set.platform == "Azure" and _zone(own) and not any(zones):
        yield _Difference("zone", "the region may have none", _shown(_zone(own)), _shown([]))
    subnet = _shown(_at(own, "subnet"))
    if (
        machine_set.platform == "AWS"
        and _zone(own)
        and (other := next((z for z in zones if z != _zone(own) and z and str(z[0]) in subnet), None))
    ):
        yield _Difference("subnet", SUBNET, f"{subnet}, of {other[0]},", f"one of {_zone(own)[0]}")
    disks = [spec.get("diskGiB", 0) for spec in joined if isinstance(spec.get("diskGiB", 0), int)]
    if machine_set.platform == "VSphere" and own.get("diskGiB", 0) < min([*disks, 16]):
        yield _Difference(
            "diskGiB", "it cannot be below the template's", str(own.get("diskGiB", 0)), str(min(disks, default=0))
        )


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
    """The order of a list does not matter. The cluster's two usual user-data secrets are alike."""
    values = {json.dumps(normalized_spec(value), sort_keys=True) for value in _at(spec, path)}
    return values - {json.dumps(DEFAULT_USER_DATA), json.dumps(f"{DEFAULT_USER_DATA}-managed")}


def _shown(values: Sequence[Any]) -> str:
    texts = [value if isinstance(value, str) else json.dumps(value, sort_keys=True) for value in values]
    return abridged(", ".join(texts), 250) or "unset"
