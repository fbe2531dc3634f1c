"""Find the release of a machine's boot image, as far as the cluster shows it."""

from __future__ import annotations

import contextlib
import json
import re
from dataclasses import dataclass
from typing import Iterator

from ...core.versions import Version, parse_version
from ...playbooks.rhcos import release_of_build
from ...sources.kube import basics, kinds
from ...sources.kube.cluster import Cluster, shared
from ...sources.kube.kinds import MACHINE_CONFIGURATIONS
from ...sources.kube.labels import Selector
from ...sources.kube.machines import MachineSet
from ...sources.kube.objects import Object, dig, holds

STREAM_READS = [kinds.CONFIG_MAPS.to_get("coreos-bootimages")]
_STREAM, _OPERATOR = "coreos-bootimages", "openshift-machine-config-operator"
STREAM = kinds.CONFIG_MAPS.one(_STREAM, _OPERATOR)
READS = [*STREAM_READS, MACHINE_CONFIGURATIONS.to_get("cluster")]


@dataclass(frozen=True)
class BootImage:
    """A boot image's release. `basis` says how it is known, and `is_certain` is false for a guess."""

    release: Version
    basis: str
    is_certain: bool = True


@shared
def architectures(cluster: Cluster) -> Object:
    """Return the boot images of the cluster's release by architecture, or nothing if the cluster lists none."""
    item = cluster.get(kinds.CONFIG_MAPS, _STREAM, _OPERATOR)
    with contextlib.suppress(KeyError, TypeError, ValueError, RecursionError):
        return dict(json.loads(dig(item, "data", "stream"))["architectures"])
    return {}


def stated(release: Version) -> BootImage:
    return BootImage(release[:2], "as you stated")


def current(release: Version) -> BootImage:
    return BootImage(release, "the cluster's own release")


def installed(cluster: Cluster, release: Version) -> BootImage:
    """Assume the image of the installed release. The machine-config operator does so too if no other is recorded."""
    history = dig(basics.cluster_version(cluster), "status", "history") or []
    first = next(filter(None, (parse_version(entry.get("version")) for entry in reversed(history))), release)
    return BootImage(first[:2], "if it is still the one that the cluster was installed with", is_certain=False)


def image_of(machine_set: MachineSet, cluster: Cluster, release: Version) -> BootImage:
    provider = machine_set.provider
    # customDeploy installs the image of the cluster's release.
    if dig(provider, "customDeploy", "method"):
        return current(release)
    own = _image_name(machine_set)
    offered = set(_offered(architectures(cluster), machine_set.region))
    if own in offered:
        return current(release)
    build = re.search(r"^projects/rhcos-cloud/global/images/rhcos-(.+)", own)
    named = release_of_build(build[1]) if build else None
    if named:
        return BootImage(named, "by its name", is_certain=False)
    settings = cluster.get(MACHINE_CONFIGURATIONS, "cluster") or {}
    # The operator does not replace an image that it does not recognise.
    if _is_managed(machine_set, settings) and not (own and offered):
        return current(release)
    return _recorded(settings) or installed(cluster, release)


def _image_name(machine_set: MachineSet) -> str:
    """Return the AMI's id on AWS, or the boot disk's image on GCP."""
    if machine_set.platform == "GCP":
        return next(
            (disk.get("image") or "" for disk in machine_set.provider.get("disks") or () if disk.get("boot")), ""
        )
    return str(dig(machine_set.provider, "ami", "id") or "")


def _offered(listed: Object, region: str) -> Iterator[str]:
    for images in (dig(entry, "images") for entry in listed.values()):
        if ami := dig(images, "aws", "regions", region, "image"):
            yield str(ami)
        if gcp := dig(images, "gcp"):
            yield f"projects/{dig(gcp, 'project')}/global/images/{dig(gcp, 'name')}"


def _is_managed(machine_set: MachineSet, settings: Object) -> bool:
    if machine_set.has_owner or holds(settings, "BootImageUpdateDegraded"):
        return False
    # Before 4.19 only the spec has them.
    managers = dig(settings, "status", "managedBootImagesStatus") or dig(settings, "spec", "managedBootImages")
    for manager in dig(managers, "machineManagers") or ():
        if (manager.get("apiGroup"), manager.get("resource")) == ("machine.openshift.io", "machinesets"):
            mode, some = dig(manager, "selection", "mode"), dig(manager, "selection", "partial")
            is_selected = Selector.of(dig(some, "machineResourceSelector")).matches(machine_set.labels)
            return bool(mode == "All" or (mode == "Partial" and is_selected))
    return False


def _recorded(settings: Object) -> BootImage | None:
    status = dig(settings, "status", "bootImageSkewEnforcementStatus")
    entry = dig(status, str(dig(status, "mode")).lower()) or {}
    release = release_of_build(entry.get("rhcosVersion") or "") or parse_version(entry.get("ocpVersion"))
    return BootImage(release[:2], "by the cluster's record of its oldest one", is_certain=False) if release else None
