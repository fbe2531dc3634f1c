"""Look up what a vSphere MachineSet names, in the order in which the machine API's provider will."""

from __future__ import annotations

import re
from typing import Any, Iterator, Mapping, Sequence

from ...core.findings import untestable
from .launch import Launch, Lookup, Space, Target
from .vsphere_api import TITLE, Login, VCenter, address_in, session, unusable
from .vsphere_finder import Entity, Finder

Spec = Mapping[str, Any]

GIB, MIB = 1 << 30, 1 << 20
OLDEST_HARDWARE, OLDEST_HARDWARE_SINCE = 15, (4, 11)

_INVENTORY = dict.fromkeys(
    ("Folder", "Datacenter", "ComputeResource", "ResourcePool", "Datastore", "Network", "VirtualMachine"),
    ("name", "parent"),
)


def read(target: Target, cloud: str | Spec | None, timeout: float) -> Launch:
    login, workspace = Login.of(cloud), target.spec.get("workspace") or {}
    server = workspace.get("server") or "none"
    # Log in only to the vCenter that the user named. Otherwise anyone who can edit a MachineSet could collect the
    # user's password.
    if address_in(server)[0] != login.host:
        problem = f"they are for {login.host}, but the MachineSet's vCenter is {server}"
        raise unusable(problem, "If you trust that server, give its name as the hostname, with a login for it.")
    launch = Launch(f"{TITLE} {login.host}")
    with session(login, timeout) as vcenter:
        if vcenter.is_vcenter:
            _Reader(vcenter, target, launch).read()
        else:
            launch.conflicts.append("it is an ESXi host, and the provider needs a vCenter")
    how = "Compare its roles with the privileges that OpenShift's installation guide requires."
    why = "the gate logs in as another user, and cannot try a clone."
    launch.gaps.append(untestable("Whether the cluster's vCenter account has its privileges", why, how, launch.place))
    return launch


def read_inventory(vcenter: VCenter) -> Finder:
    found = dict(vcenter.everything(_INVENTORY))

    def path(reference: Any) -> tuple[str, ...]:
        own = found.get(reference)
        return (*path(own.get("parent")), str(own.get("name"))) if own else ()

    return Finder(Entity(one._wsdlName, one._moId, path(one), one) for one in found)


def _has_snapshot(snapshots: Any, name: str | None) -> bool:
    def trees(listed: Sequence[Any]) -> Iterator[Any]:
        return (tree for one in listed for tree in (one, *trees(one.childSnapshotList)))

    # The provider also takes a snapshot's id, or its path in the tree.
    wanted = (name or "").rpartition("/")[2]
    return bool(snapshots) and (
        not name or any(wanted in (one.name, one.snapshot._moId) for one in trees(snapshots.rootSnapshotList))
    )


class _Reader:
    def __init__(self, vcenter: VCenter, target: Target, launch: Launch) -> None:
        self._vcenter, self._spec, self._release, self._launch = vcenter, target.spec, target.release, launch
        self._finder = read_inventory(vcenter)

    def read(self) -> None:
        finder, workspace = self._finder, self._spec.get("workspace") or {}
        named = {key: workspace.get(key) or "" for key in ("datacenter", "folder", "datastore", "resourcePool")}
        datacenter = self._one("datacenter", named["datacenter"], finder.datacenters(named["datacenter"]))
        if not datacenter:
            return
        wanted = self._spec.get("template") or ""
        template = self._one("template", wanted, finder.templates(wanted, datacenter))
        self._one("folder", named["folder"], finder.folders(named["folder"], datacenter))
        datastore = self._one("datastore", named["datastore"], finder.datastores(named["datastore"], datacenter))
        pool = self._one("resourcePool", named["resourcePool"], finder.pools(named["resourcePool"], datacenter))
        sizes = self._hardware(template) if template else None
        if pool and (owner := finder.owner_of(pool)):
            self._compute(owner, datastore)
        if datastore:
            self._check_space(datastore, sizes)

    def _one(self, field: str, wanted: str, found: Sequence[Entity]) -> Entity | None:
        lookup = Lookup(field, wanted or "the default one", list(map(str, found)), must_be_single=True)
        self._launch.lookups.append(lookup)
        return found[0] if len(found) == 1 else None

    def _hardware(self, template: Entity) -> tuple[int, int] | None:
        """Judge the template. Return the bytes that a clone's disks take at first, and at most."""
        spec, conflicts = self._spec, self._launch.conflicts
        own = self._vcenter.properties(
            template.reference, "config.version", "config.hardware.device", "snapshot", "summary"
        )
        version = re.fullmatch(r"vmx-(\d+)", own.get("config.version") or "")
        if version and int(version[1]) < OLDEST_HARDWARE and self._release >= OLDEST_HARDWARE_SINCE:
            conflicts.append(
                f"the template {template} has hardware version {version[1]}, and needs {OLDEST_HARDWARE} or later"
            )
        disks = [device for device in own.get("config.hardware.device", ()) if device._wsdlName == "VirtualDisk"]
        data = sum(disk.get("sizeGiB") or 0 for disk in spec.get("dataDisks") or ()) * GIB
        # A linked clone shares the template's disk, and keeps its size. Without a snapshot the clone is a full one.
        if spec.get("cloneMode") == "linkedClone" and _has_snapshot(own.get("snapshot"), spec.get("snapshot")):
            return 0, sum(disk.capacityInKB for disk in disks) * 1024 + data
        if len(disks) != 1:
            conflicts.append(f"the template {template} has {len(disks)} disks, and a full clone needs exactly one")
            return None
        size, wanted = disks[0].capacityInKB * 1024, (spec.get("diskGiB") or 0) * GIB
        if wanted < size:
            conflicts.append(
                f"diskGiB is {spec.get('diskGiB') or 'not set'}, but the template's disk has {size / GIB:g} GiB"
            )
        is_thin = getattr(disks[0].backing, "thinProvisioned", True)
        storage = own["summary"].storage if "summary" in own else None
        return (storage.committed if storage else 0) if is_thin else wanted, wanted + data

    def _compute(self, owner: Entity, datastore: Entity | None) -> None:
        """Check the networks and datastore of the pool's compute cluster. A network is looked up by its plain name."""
        own = self._vcenter.properties(owner.reference, "network", "datastore")
        names = [one.path[-1] for one in self._finder.entities if one.reference in own.get("network", ())]
        for device in (self._spec.get("network") or {}).get("devices") or ():
            name = device.get("networkName") or ""
            self._launch.lookups.append(Lookup("networkName", f"{name} in {owner}", [name] if name in names else []))
        if datastore and own.get("datastore") and datastore.reference not in own["datastore"]:
            self._launch.conflicts.append(f"no host of {owner} has the datastore {datastore}")

    def _check_space(self, datastore: Entity, sizes: tuple[int, int] | None) -> None:
        summary = self._vcenter.properties(datastore.reference, "summary").get("summary")
        if summary and (not summary.accessible or summary.maintenanceMode not in (None, "", "normal")):
            self._launch.conflicts.append(f"the datastore {datastore} is inaccessible, or in maintenance")
        elif summary and sizes:
            # A running VM has a swap file as large as its memory.
            swap = (self._spec.get("memoryMiB") or 0) * MIB
            self._launch.space = Space(datastore.path[-1], summary.freeSpace, sizes[0] + swap, sizes[1] + swap)
