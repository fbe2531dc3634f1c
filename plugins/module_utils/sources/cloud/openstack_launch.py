"""Look up what an OpenStack MachineSet names, as its provider will.

Also read the quotas, which the provider does not.
"""

from __future__ import annotations

from ipaddress import ip_address
from typing import Any, Mapping, Sequence

from .launch import Allowance, Launch, Lookup
from .openstack_api import Project, optional

Spec = Mapping[str, Any]

# The fields of a providerSpec's filter that the provider passes on, by their names in Neutron.
_QUERY = {
    **{name: name for name in ("id", "name", "description", "cidr", "tags", "gateway_ip")},
    "projectId": "project_id",
    "ipVersion": "ip_version",
    "subnetpoolId": "subnetpool_id",
    "tagsAny": "tags-any",
    "notTags": "not-tags",
    "notTagsAny": "not-tags-any",
}


def read(spec: Spec, cloud: str | Spec | None, region: str | None, timeout: float) -> Launch:
    project, launch = Project(cloud, region, timeout), Launch("OpenStack")
    volume = spec.get("rootVolume") or {}
    with launch.asking("networks"):
        for network in spec.get("networks") or ():
            _network(project, network, spec.get("primarySubnet"), launch)
    with launch.asking("security groups"):
        for group in spec.get("securityGroups") or ():
            query = {**_query(group), **({"name": group["name"]} if group.get("name") else {})}
            launch.groups += [
                one["id"] for one in _look_up(project, "securityGroups", "/security-groups", query, launch)
            ]
    with launch.asking("image"):
        # With a root volume, the field sourceUUID contains the image's name.
        name = volume.get("sourceUUID") or spec.get("image")
        images = project.get("image", "/images", name=name)["images"] if name else []
        found = [image["id"] for image in images if image["status"] == "active"]
        launch.lookups.append(Lookup("image", name or "nothing", found, must_be_single=True))
    with launch.asking("flavor and its quota"):
        _flavor(project, str(spec.get("flavor") or ""), launch)
    if zone := str(spec.get("availabilityZone") or ""):
        with launch.asking("availability zone"):
            zones = project.get("compute", "/os-availability-zone")["availabilityZoneInfo"]
            found = [zone for one in zones if one["zoneName"] == zone and one["zoneState"]["available"]]
            launch.lookups.append(Lookup("availabilityZone", zone, found))
    with launch.asking("quota of ports"):
        _ports(project, len(spec.get("networks") or ()) + len(spec.get("ports") or ()), launch)
    if volume:
        with launch.asking("quota of volumes"):
            limits = project.get("block_storage", "/limits")["limits"]["absolute"]
            _allow(launch, "volumes", limits["maxTotalVolumes"], limits["totalVolumesUsed"], 1)
            size = int(volume.get("diskSize") or 0)
            _allow(launch, "GiB of volumes", limits["maxTotalVolumeGigabytes"], limits["totalGigabytesUsed"], size)
    return launch


def _network(project: Project, network: Spec, primary: str | None, launch: Launch) -> None:
    query, within = _query(network), {}
    if query:
        found = _look_up(project, "networks", "/networks", query, launch, single=True)
        if not found:
            return
        within = {"network_id": found[0]["id"]}
    named = [
        _look_up(project, "subnets", "/subnets", {**_query(subnet), **within}, launch, single=True)
        for subnet in network.get("subnets") or ()
    ]
    # A port uses one address in each named subnet. If none is named, it uses one in any subnet of its network.
    for choice in named or ([project.listed("network", "/subnets", **within)] if within else []):
        if choice:
            free = sum(_free_addresses(project, subnet) for subnet in choice)
            launch.addresses.append(Allowance(", ".join(subnet["name"] or subnet["id"] for subnet in choice), free))
        if choice and (not launch.cidrs or any(subnet["id"] == primary for subnet in choice)):
            launch.cidrs, launch.network = [subnet["cidr"] for subnet in choice], choice[0]["network_id"]


def _free_addresses(project: Project, subnet: Spec) -> int:
    """Return an upper bound for the free addresses. Other projects' ports on a shared network are not visible."""
    pools = [(int(ip_address(pool["start"])), int(ip_address(pool["end"]))) for pool in subnet["allocation_pools"]]
    ports = project.listed("network", "/ports", network_id=subnet["network_id"], fields=("id", "fixed_ips"))
    taken = [
        int(ip_address(ip["ip_address"])) for p in ports for ip in p["fixed_ips"] if ip["subnet_id"] == subnet["id"]
    ]
    return sum(end - start + 1 - sum(start <= address <= end for address in taken) for start, end in pools)


def _flavor(project: Project, name: str | None, launch: Launch) -> None:
    flavors = [one for one in project.listed("compute", "/flavors/detail", key="flavors") if one["name"] == name]
    launch.lookups.append(Lookup("flavor", name or "nothing", [one["id"] for one in flavors], must_be_single=True))
    if len(flavors) == 1:
        limits = project.get("compute", "/limits")["limits"]["absolute"]
        _allow(launch, "instances", limits["maxTotalInstances"], limits["totalInstancesUsed"], 1)
        _allow(launch, "cores", limits["maxTotalCores"], limits["totalCoresUsed"], flavors[0]["vcpus"])
        _allow(launch, "MiB of RAM", limits["maxTotalRAMSize"], limits["totalRAMUsed"], flavors[0]["ram"])


def _ports(project: Project, each: int, launch: Launch) -> None:
    for quota in optional(lambda: [project.get("network", f"/quotas/{project.id}/details")["quota"]]):
        if quota and "port" in quota:
            _allow(launch, "ports", quota["port"]["limit"], quota["port"]["used"], each)


def _allow(launch: Launch, name: str, limit: int, used: int, each: int) -> None:
    if limit >= 0:
        launch.quotas.append(Allowance(name, max(limit - used, 0), each))


def _query(reference: Spec) -> dict[str, Any]:
    query = {_QUERY[name]: value for name, value in (reference.get("filter") or {}).items() if name in _QUERY and value}
    return {**query, **({"id": reference["uuid"]} if reference.get("uuid") else {})}


def _look_up(
    project: Project, field: str, path: str, query: Spec, launch: Launch, single: bool = False
) -> Sequence[Spec]:
    found = project.listed("network", path, **query) if query else []
    wanted = ", ".join(f"{name}={value}" for name, value in query.items()) or "nothing"
    launch.lookups.append(Lookup(field, wanted, [one["id"] for one in found], must_be_single=single))
    return found
