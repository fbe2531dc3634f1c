"""Judge whether a 3.10 or 3.11 cluster is ready for another node."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Iterator, Sequence

from ...core.findings import ERROR, FAIL, WARN, Codes, Finding
from ...core.text import few
from ...playbooks.releases import Playbook
from ...sources.kube.objects import SYNC_ANNOTATION, Node, Object, Pod, dig, holds, reason

# The master scale-up waits for these API groups. They are listed because add-ons also use groups in openshift.io.
_CORE = "apps authorization build image network oauth project quota route security template user"
AWAITED_APIS = ("metrics.k8s.io", "servicecatalog.k8s.io", *(f"{name}.openshift.io" for name in _CORE.split()))

_GONE = "If a node is gone for good, save a copy with oc get -o yaml, and delete it."

CODES = Codes()
NOT_SYNCED = CODES.add(
    "node_not_synced",
    FAIL,
    f"These nodes lack the annotation {SYNC_ANNOTATION}: {{nodes}}. The playbook waits 30 minutes for it on every "
    "node, including the existing ones.",
    f"Get the sync pod running on them. {_GONE} Run: oc -n openshift-node get pods -o wide",
    note="Only warns for a master scale-up if no node has the annotation, because that playbook updates the sync "
    "DaemonSet first.",
)
SYNC_DOWN = CODES.add(
    "sync_unavailable",
    FAIL,
    "The DaemonSet openshift-node/sync {state}.",
    f"Repair the nodes on which it is not running. {_GONE} Run: oc -n openshift-node get pods -o wide",
    note="Unavailable pods only warn for a node scale-up. A master scale-up waits for all pods.",
)
OTHER_RELEASE = CODES.add(
    "inventory_of_other_release",
    WARN,
    "openshift_release is {named}, but the cluster runs {release}. The playbook would refuse that, or give the new "
    "hosts that release's packages and images.",
    "Set openshift_release={release}, and make openshift_image_tag and openshift_pkg_version match it.",
)
API_DOWN = CODES.add(
    "api_service_unavailable",
    FAIL,
    "The aggregated API {name} is not available: {reason}",
    "Repair the service behind it. If the APIService is a leftover, save a copy with oc get -o yaml, and delete it. "
    "Run: oc describe apiservice {name!q}",
    note="Warns unless this is a master scale-up and the playbook waits for that API.",
)
GLUSTER_PODS = CODES.add(
    "gluster_pods",
    FAIL,
    "{ready} gluster pods are ready in {namespace} for the {expected} existing hosts of [{group}]. In its last step, "
    "the playbook waits for one ready pod for each host in the group.",
    "Repair the pods, or make the group list exactly the gluster hosts. Run: "
    "oc -n {namespace!q} get pods -o wide -l {labels!q}",
)
NO_DEVICES = CODES.add(
    "gluster_devices_unset",
    FAIL,
    "This host is in [{group}] but has no list in glusterfs_devices. The topology is built from the devices of every "
    "member.",
    "Set it for the host, such as glusterfs_devices='[\"/dev/sdb\"]'.",
)
DEVICE_MISSING = CODES.add(
    "gluster_device_missing",
    FAIL,
    "{device} is not a block device on this host, so heketi could not add it.",
    "Attach the disk, or correct glusterfs_devices.",
)
DEVICE_UNREAD = CODES.add(
    "gluster_device_unread",
    ERROR,
    "{device} could not be read, so it is not known whether it is blank.",
    "Use become, and check that blkid is installed and that the disk answers.",
)
DEVICE_IN_USE = CODES.add(
    "gluster_device_in_use",
    FAIL,
    "{device} is not blank ({holds}), and heketi accepts only blank devices.",
    "Correct glusterfs_devices, or name a blank device. Keep a copy of this device's data before you wipe it.",
    note="Warns for an LVM volume, which an earlier attempt may have created.",
)


@dataclass(frozen=True)
class ApiService:
    name: str
    unavailable: str | None = None

    @classmethod
    def of(cls, item: Object) -> ApiService:
        return cls(item["metadata"]["name"], None if holds(item, "Available") else reason(item, "Available"))


@dataclass(frozen=True)
class GlusterPods:
    group: str
    namespace: str
    labels: str
    old_hosts: Sequence[str]
    new_hosts: Sequence[str]


@dataclass(frozen=True)
class Device:
    """A block device. `holds` is the signature of its content: empty if it is blank, and None if it is unreadable."""

    host: str
    path: str
    exists: bool
    holds: str | None = None


def sync(
    nodes: Sequence[Node], daemon_set: Object | None, joining: Sequence[str], masters: bool, playbook: Playbook
) -> Iterator[Finding]:
    # Ignore nodes left by an earlier attempt, because this scale-up syncs them.
    unsynced = [node.name for node in nodes if not node.synced and not any(map(node.goes_by, joining))]
    if unsynced and playbook.awaits_sync_annotation:
        updated_first = masters and not any(node.synced for node in nodes)
        yield NOT_SYNCED.about("cluster", nodes=unsynced).only_warning(updated_first)
    available = dig(daemon_set, "status", "numberAvailable") or 0
    desired = dig(daemon_set, "status", "desiredNumberScheduled") or 0
    if daemon_set is None:
        # The master scale-up creates it again.
        yield SYNC_DOWN.about("cluster", state="does not exist, so no new node is synced").only_warning(masters)
    elif available < desired or not desired:
        awaited = masters and playbook.awaits_sync_pods
        unready = few(node.name for node in nodes if not node.ready)
        state = f"has {available} of {desired} pods available" + (unready and f". Not Ready: {unready}")
        yield SYNC_DOWN.about("cluster", state=state).only_warning(not awaited)


def api_services(services: Sequence[ApiService], masters: bool) -> Iterator[Finding]:
    for service in services:
        if service.unavailable:
            awaited = service.name.partition(".")[2] in AWAITED_APIS
            finding = API_DOWN.about(service.name, name=service.name, reason=service.unavailable)
            yield finding.only_warning(not (masters and awaited))


def gluster_pods(gluster: GlusterPods, pods: Sequence[Pod], nodes: Sequence[Node]) -> Iterator[Finding]:
    joining = {node.name for node in nodes if any(map(node.goes_by, gluster.new_hosts))}
    ready = sum(pod.ready and pod.node not in joining for pod in pods)
    if ready != len(gluster.old_hosts):
        where = {"group": gluster.group, "namespace": gluster.namespace, "labels": gluster.labels}
        yield GLUSTER_PODS.about(gluster.group, ready=ready, expected=len(gluster.old_hosts), **where)


def gluster_device(seen: Device) -> Iterator[Finding]:
    host, device, holds = seen.host, seen.path, seen.holds
    if not seen.exists:
        yield DEVICE_MISSING.about(host, device=device)
    elif holds is None:
        yield DEVICE_UNREAD.about(host, device=device)
    elif holds:
        yield DEVICE_IN_USE.about(host, device=device, holds=holds).only_warning(holds == "LVM2_member")
