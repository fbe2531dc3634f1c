"""Look up what an AWS MachineSet names, as machine-api-provider-aws will."""

from __future__ import annotations

from functools import partial
from typing import Any, Callable, Mapping, Sequence

from ...core.findings import Stop, untestable
from .aws_api import Account, Service
from .launch import Allowance, Launch, Lookup, Target

Spec = Mapping[str, Any]

# For each field: the API call that lists its kind, the list's key in the reply, and the filter for a name.
_BY_NAME = {
    "keyName": ("describe_key_pairs", "KeyPairs", "key-name"),
    "placementGroupName": ("describe_placement_groups", "PlacementGroups", "group-name"),
}
_NOT_LOOKED_UP = ("capacityReservationId", "loadBalancers")


def read(target: Target, profile: str | None, region: str | None, timeout: float) -> Launch:
    spec, cluster_id = target.spec, target.cluster_id
    account = Account(profile, region, timeout)
    ec2, launch = account.service("ec2", "ec2"), Launch(f"AWS {account.region}")
    zone, architecture = (spec.get("placement") or {}).get("availabilityZone"), None
    with launch.asking("subnet"):
        zone = _subnet(ec2, spec.get("subnet") or {}, zone, launch)
    with launch.asking("security groups"):
        _groups(ec2, spec.get("securityGroups") or (), launch)
    with launch.asking("AMI"):
        architecture = _image(ec2, spec.get("ami") or {}, launch)
    with launch.asking("instance type"):
        _instance_type(ec2, spec.get("instanceType"), zone, architecture, launch)
    if name := (spec.get("iamInstanceProfile") or {}).get("id"):
        with launch.asking("instance profile"):
            iam = account.service("iam", "iam")
            found = _empty_if_absent(lambda: [iam.call("get_instance_profile", InstanceProfileName=name)])
            launch.lookups.append(Lookup("iamInstanceProfile", name, [name] if found else []))
    for field, (method, key, name_filter) in _BY_NAME.items():
        if name := spec.get(field):
            with launch.asking(field):
                found = ec2.listed(method, key, Filters=[{"Name": name_filter, "Values": [name]}])
                launch.lookups.append(Lookup(field, name, [name] * len(found)))
    with launch.asking("KMS keys"):
        _kms_keys(account, spec.get("blockDevices") or (), launch)
    if others := [field for field in _NOT_LOOKED_UP if spec.get(field)]:
        what, how = f"The MachineSet's {' and '.join(others)}", "Check that in the AWS console."
        launch.gaps.append(untestable(what, "the gate does not look that up.", how, launch.place))
    with launch.asking("load balancer for api-int"):
        # Find the installer's internal load balancer. api-int resolves to it only inside the VPC.
        named = [{"Name": "description", "Values": [f"ELB net/{cluster_id}-int/*"]}]
        interfaces = ec2.listed("describe_network_interfaces", "NetworkInterfaces", Filters=named)
        launch.balancer = sorted(interface["PrivateIpAddress"] for interface in interfaces)
    return launch


def _subnet(ec2: Service, reference: Spec, zone: str | None, launch: Launch) -> str | None:
    """Look up the subnet, and return the machine's zone.

    The provider uses a subnet ID even if the zone contradicts it.
    """
    filters = _filters(reference, "subnet-id")
    if zone and not reference.get("id"):
        filters.append({"Name": "availability-zone", "Values": [zone]})
    found = ec2.listed("describe_subnets", "Subnets", Filters=filters)
    launch.lookups.append(Lookup("subnet", _described(filters), [subnet["SubnetId"] for subnet in found]))
    if not found:
        return None
    # The provider takes the first match, in an order that AWS chooses. So addresses are certain to run out only if
    # every match is short of them.
    roomiest = max(found, key=lambda subnet: int(subnet["AvailableIpAddressCount"]))
    launch.addresses.append(Allowance(roomiest["SubnetId"], roomiest["AvailableIpAddressCount"]))
    launch.cidrs, launch.network = list(filter(None, [found[0].get("CidrBlock")])), found[0]["VpcId"]
    return str(found[0]["AvailabilityZone"])


def _groups(ec2: Service, references: Sequence[Spec], launch: Launch) -> None:
    asked = [filters for filters in (_filters(reference, "group-id") for reference in references) if filters]
    answers = [ec2.listed("describe_security_groups", "SecurityGroups", Filters=filters) for filters in asked]
    for filters, found in zip(asked, answers):
        # The provider passes an ID to EC2 unchecked. It drops a filter that matches nothing, unless no group is left.
        is_id = any([reference.get("id")] == filters[0]["Values"] for reference in references)
        ids = [group["GroupId"] for group in found]
        launch.lookups.append(Lookup("securityGroups", _described(filters), ids, is_dropped=any(answers) and not is_id))
        launch.groups += ids
        launch.conflicts += [
            f"the security group {group['GroupId']} is in {group['VpcId']}, and the subnet in {launch.network}"
            for group in found
            if launch.network not in (None, group.get("VpcId"))
        ]


def _image(ec2: Service, reference: Spec, launch: Launch) -> str | None:
    """Look up the AMI, and return its architecture."""
    filters = _filters(reference, "image-id")
    # Query by ID if possible. A filter hides deprecated images, which still boot. Every public image is deprecated
    # after two years.
    query = {"ImageIds": [reference["id"]]} if reference.get("id") else {"Filters": filters}
    images = _empty_if_absent(lambda: ec2.listed("describe_images", "Images", **query)) if filters else []
    found = [image for image in images if image.get("State") == "available"]
    launch.lookups.append(Lookup("ami", _described(filters), [image["ImageId"] for image in found]))
    return str(max(found, key=lambda image: str(image.get("CreationDate")))["Architecture"]) if found else None


def _instance_type(ec2: Service, name: str | None, zone: str | None, architecture: str | None, launch: Launch) -> None:
    if not name or not zone:
        return
    filters = [{"Name": "instance-type", "Values": [name]}, {"Name": "location", "Values": [zone]}]
    offers = ec2.listed(
        "describe_instance_type_offerings", "InstanceTypeOfferings", LocationType="availability-zone", Filters=filters
    )
    launch.lookups.append(Lookup("instanceType", f"{name} in {zone}", [offer["InstanceType"] for offer in offers]))
    if offers and architecture:
        for described in ec2.listed("describe_instance_types", "InstanceTypes", InstanceTypes=[name]):
            if architecture not in described["ProcessorInfo"]["SupportedArchitectures"]:
                launch.conflicts.append(f"the AMI is for {architecture}, which {name} does not run")


def _kms_keys(account: Account, devices: Sequence[Spec], launch: Launch) -> None:
    """Look up the KMS keys. EC2 accepts an instance with an unusable key, and terminates it a moment later."""
    references = [(device.get("ebs") or {}).get("kmsKey") or {} for device in devices]
    names = dict.fromkeys(filter(None, (one.get("id") or one.get("arn") for one in references)))
    for name in names:
        found = _empty_if_absent(partial(_described_key, account.service("kms", "kms"), name))
        launch.lookups.append(Lookup("kmsKey", name, [key["KeyId"] for key in found]))
        launch.conflicts += [
            f"the KMS key {name} is {key['KeyState']}" for key in found if key["KeyState"] != "Enabled"
        ]
    if names:
        what, how = (
            "Whether the provider may use the KMS key",
            "Check the key's policy for the machine API's IAM identity.",
        )
        launch.gaps.append(untestable(what, "the gate logs in as another identity.", how, launch.place))


def _described_key(kms: Service, name: str) -> list[Any]:
    return [kms.call("describe_key", KeyId=name)["KeyMetadata"]]


def _filters(reference: Spec, id_filter: str) -> list[dict[str, Any]]:
    if reference.get("id"):
        return [{"Name": id_filter, "Values": [str(reference["id"])]}]
    return [
        {"Name": one["name"], "Values": list(map(str, one.get("values") or ()))}
        for one in reference.get("filters") or ()
    ]


def _described(filters: Sequence[Spec]) -> str:
    return ", ".join(f"{one['Name']}={'|'.join(one['Values'])}" for one in filters) or "nothing"


def _empty_if_absent(ask: Callable[[], list[Any]]) -> list[Any]:
    try:
        return ask()
    except Stop as stop:
        if stop.finding.evidence.get("aws_error", "").startswith(
            ("InvalidAMIID.", "NoSuchEntity", "NotFoundException")
        ):
            return []
        raise
