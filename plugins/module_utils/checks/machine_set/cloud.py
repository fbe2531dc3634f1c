"""Judge whether the platform has the resources that the MachineSet names, and room for the new machines."""

from __future__ import annotations

from typing import Iterator

from ...core.findings import FAIL, WARN, Codes, Finding
from ...core.text import counted
from ...sources.cloud.launch import Launch

_EDIT = "Run: oc edit machinesets.machine.openshift.io -n openshift-machine-api {name!q}"

CODES = Codes()
MISSING = CODES.add(
    "not_in_cloud",
    FAIL,
    "{place} has nothing usable for the {field} of {name}, which asks for {wanted}.",
    "Check that the cloud credentials are for the cluster's account or project, and have permission to see it. "
    f"If it was deleted, restore it. Otherwise correct {{field}}. {_EDIT}",
)
AMBIGUOUS = CODES.add(
    "ambiguous_in_cloud",
    FAIL,
    "The {field} of {name} asks for {wanted}, and needs exactly one, but {place} has {found}.",
    f"Make the field {{field}} name exactly one of them, or rename the others. {_EDIT}",
)
GROUP_DROPPED = CODES.add(
    "group_dropped",
    WARN,
    "No security group in {place} matches {wanted}. The provider silently ignores such an entry, so the machines of "
    "{name} get only the other groups.",
    f"Correct the entry, or remove it if the other groups are enough. {_EDIT}",
)
CONFLICT = CODES.add("cloud_conflict", FAIL, "{place} will refuse a machine of {name}: {conflict}.", _EDIT)
NO_ADDRESSES = CODES.add(
    "no_addresses",
    FAIL,
    "The subnet {subnet} has free addresses for only {free} of the {count} new machines.",
    "Release unused interfaces or ports in it, or scale a MachineSet on another subnet.",
)
OVER_QUOTA = CODES.add(
    "over_quota",
    FAIL,
    "The new machines need {needed} {resource}, and the project's quota leaves {free}. Nova would refuse them.",
    "Have the quota raised, or add fewer machines. To see the quota, run: openstack quota show --usage",
)
NO_SPACE = CODES.add(
    "no_space",
    FAIL,
    "The datastore {datastore} has {free_gib} GiB free, and {machines} would need {needed_gib} GiB {when}.",
    f"Free some space on it, add fewer machines, or name another datastore. {_EDIT}",
    note="Only warns if the thin disks fit at first, but would not fit when full.",
)


def launch(name: str, count: int, seen: Launch) -> Iterator[Finding]:
    yield from seen.gaps
    for lookup in seen.lookups:
        evidence = {"name": name, "place": seen.place, "field": lookup.field, "wanted": lookup.wanted}
        if not lookup.found:
            yield (GROUP_DROPPED if lookup.is_dropped else MISSING).about(name, **evidence)
        elif lookup.must_be_single and len(lookup.found) > 1:
            yield AMBIGUOUS.about(name, found=list(lookup.found), **evidence)
    for conflict in seen.conflicts:
        yield CONFLICT.about(name, name=name, place=seen.place, conflict=conflict)
    for subnet in seen.addresses:
        if subnet.free < count:
            yield NO_ADDRESSES.about(name, subnet=subnet.name, free=subnet.free, count=count)
    for quota in seen.quotas:
        if quota.free < quota.each * count:
            yield OVER_QUOTA.about(name, resource=quota.name, needed=quota.each * count, free=quota.free)
    if (space := seen.space) and space.free < space.at_most * count:
        fits_at_first = space.at_first * count <= space.free
        needed, when = (
            (space.at_most, "once the thin disks are full") if fits_at_first else (space.at_first, "to start")
        )
        sizes = {"free_gib": space.free >> 30, "needed_gib": -(-needed * count >> 30)}
        found = NO_SPACE.about(
            name, name=name, datastore=space.name, machines=counted(count, "machine"), when=when, **sizes
        )
        yield found.only_warning(fits_at_first)
