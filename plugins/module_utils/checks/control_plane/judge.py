"""Judge whether every master runs every control-plane component."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Iterable, Iterator, Mapping, Sequence

from ...core.backups import deleting
from ...core.findings import ERROR, FAIL, PASS, SKIPPED, Codes, Finding, or_else
from ...core.text import inert
from ...core.versions import Version, dotted
from ...playbooks.releases import Playbook
from ...runner.request import MasterChange
from ...sources.kube.objects import Node, Pod
from ..common.hosted import in_management_cluster
from ..common.master_removal import removal_advice
from ..common.masters import ControlPlane, leaving_masters

# A kubelet renews its Lease every 10 s. The slowest latency profile marks a silent node after 5 minutes.
SILENT = timedelta(minutes=5)

_REPLACED = "Warns on 4.x for the master that is being replaced."
_ROLL_OUT = (
    f"{_REPLACED} It also warns if only one of three or more masters is affected while the component's operator "
    "rolls out a revision."
)

CODES = Codes()
OK = CODES.add("ok", PASS, "All {pods} control-plane pods on {masters} are ready ({layout} layout).")
POD_MISSING = CODES.add(
    "pod_missing",
    FAIL,
    "This master has no {component} pod in {namespace}.",
    "Check the kubelet on it, and its static pod manifests in {manifests}.",
    _ROLL_OUT,
)
POD_NOT_READY = CODES.add(
    "pod_not_ready",
    FAIL,
    "The {component} pod {pod} is not ready: {reason}. Restarts: {restarts}.",
    "If a roll-out is under way, wait for it. Otherwise run: oc -n {namespace} describe pod {pod!q}",
    _ROLL_OUT,
)
NODE_NOT_READY = CODES.add(
    "node_not_ready",
    FAIL,
    "This master's node is not Ready, so its pods are down whatever their status says.",
    "Bring the machine and its kubelet back. If it is gone for good, save a copy of the Node and delete it. Run: "
    + deleting("node {node!q}", "node"),
    f"{_REPLACED} On 4.x the fix starts with an etcd backup and the master's etcd member.",
)
NODE_SILENT = CODES.add(
    "node_silent",
    FAIL,
    "This master's kubelet last renewed its Lease {silent_s} ago, yet its node is still marked Ready. The status is "
    "stale, and no controller manager is correcting it.",
    "Bring the machine and its kubelet back, and check the controller managers.",
    _REPLACED,
)
UNKNOWN_LAYOUT = CODES.add(
    "unknown_layout",
    ERROR,
    "The check does not recognise this control plane: {problem}.",
    "Check that the kubeconfig points to the right cluster. If it does, add control_plane to preflight_skip.",
)


@dataclass(frozen=True)
class Component:
    name: str
    namespace: str
    labels: str
    operator: str = ""


@dataclass(frozen=True)
class Layout:
    name: str
    manifests: str
    components: Sequence[Component]
    etcd_is_optional: bool = True


# The labels exclude the installer, pruner and guard pods, which have similar names.
OPENSHIFT_4 = Layout(
    "OpenShift 4",
    "/etc/kubernetes/manifests",
    [
        Component("API server", "openshift-kube-apiserver", "app=openshift-kube-apiserver", "kube-apiserver"),
        Component(
            "controller manager",
            "openshift-kube-controller-manager",
            "app=kube-controller-manager",
            "kube-controller-manager",
        ),
        Component("scheduler", "openshift-kube-scheduler", "app=openshift-kube-scheduler", "kube-scheduler"),
        # Both etcd-member-NODE (up to 4.3) and etcd-NODE (from 4.4) have this label.
        Component("etcd", "openshift-etcd", "k8s-app=etcd", "etcd"),
        Component("config server", "openshift-machine-config-operator", "k8s-app=machine-config-server"),
    ],
    etcd_is_optional=False,
)
OPENSHIFT_3 = Layout(
    "OpenShift 3",
    "/etc/origin/node/pods",
    [
        Component(name, "kube-system", f"openshift.io/control-plane=true,openshift.io/component={label}")
        for name, label in (("API server", "api"), ("controllers", "controllers"), ("etcd", "etcd"))
    ],
)
KUBEADM = Layout(
    "kubeadm",
    "/etc/kubernetes/manifests",
    [
        Component(name, "kube-system", f"tier=control-plane,component={name}")
        for name in ("kube-apiserver", "kube-controller-manager", "kube-scheduler", "etcd")
    ],
)


@dataclass(frozen=True)
class Seen:
    """What the check collected.

    `etcd_hosts` are the masters that should run etcd, if that is known. `joining` are masters that are not set up yet.
    """

    nodes: Sequence[Node] = ()
    layout: Layout | None = None
    pods: Mapping[str, Sequence[Pod]] = field(default_factory=dict)
    lease_ages: Mapping[str, timedelta] = field(default_factory=dict)
    release: Version | None = None
    hosted: bool = False
    complaints: Sequence[Finding] = ()
    etcd_hosts: Sequence[str] | None = None
    joining: Sequence[str] = ()
    rolling_out: Sequence[str] = ()
    change: MasterChange | None = None
    plane: ControlPlane | None = None
    """The etcd members of a 4.x cluster, if a master is down or is being replaced."""


def judge(host: str, seen: Seen, now: datetime) -> Iterable[Finding]:
    layout = seen.layout
    masters = [node for node in seen.nodes if node.is_master and not any(map(node.goes_by, seen.joining))]
    if seen.hosted:
        return [in_management_cluster()]
    if not layout and seen.release and not Playbook.of(seen.release).bootstraps:
        reason = f"OpenShift {dotted(seen.release)} runs its control plane as systemd services, not as pods."
        return [SKIPPED.about("cluster", reason=reason)]
    lacks_masters = any(complaint.evidence.get("has_masters") for complaint in seen.complaints)
    if lacks_masters:
        # A must-gather that lacks some masters can show a fault, but cannot prove that the control plane is healthy.
        return _problems(seen, layout, masters) if layout else seen.complaints
    if not layout or not masters:
        problem = "no node has the master role" if layout else "it has no OpenShift or kubeadm control-plane pods"
        return [*seen.complaints, UNKNOWN_LAYOUT.about("cluster", problem=problem)]
    pods = sum(pod.ready for found in seen.pods.values() for pod in found)
    return or_else(
        _problems(seen, layout, masters),
        lambda: OK.about("cluster", pods=pods, masters=[node.name for node in masters], layout=layout.name),
    )


def _problems(seen: Seen, layout: Layout, masters: list[Node]) -> Iterator[Finding]:
    yield from seen.complaints
    leaving = leaving_masters(seen.plane, seen.change.replaced) if seen.plane and seen.change else []
    replaced = {master.node.name for master in leaving if master.node}
    for found in _faults(seen, layout, masters):
        if found.subject in replaced:
            yield replace(found, summary=f"{found.summary} It is being replaced.").only_warning()
        else:
            yield found


def _not_ready(node: Node, seen: Seen) -> Finding:
    master = seen.plane.of_node(node.name) if seen.plane else None
    if not seen.plane or not master:
        return NODE_NOT_READY.about(node.name, node=node.name)
    fix = removal_advice(seen.plane, master, "Bring the machine and its kubelet back. If it is gone for good")
    found = replace(NODE_NOT_READY.about(node.name, node=node.name), remedy=inert(fix))
    return found.noting(master=master.title) if seen.change else found


def _faults(seen: Seen, layout: Layout, masters: list[Node]) -> Iterator[Finding]:
    arbiters = [node for node in seen.nodes if "arbiter" in node.roles and not node.is_master]
    alive = set()
    for node in masters + arbiters:
        if not node.ready:
            yield _not_ready(node, seen)
        elif seen.lease_ages.get(node.name, timedelta()) > SILENT:
            yield NODE_SILENT.about(node.name, silent_s=seen.lease_ages[node.name])
        else:
            alive.add(node.name)
    for component in layout.components:
        pods = seen.pods.get(component.name, ())
        expected = masters
        if component.name == "etcd":
            expected = _etcd_nodes(masters, pods, seen.etcd_hosts) if layout.etcd_is_optional else masters + arbiters
        up = [node for node in expected if node.name in alive]
        found = [f for node in up for f in _component_on(node, component, layout, pods)]
        # A new revision replaces the static pod on one master at a time, and the others go on serving.
        if component.operator in seen.rolling_out and len(found) == 1 and len(up) == len(expected) >= 3:
            cause = f" The operator {component.operator} is rolling out a revision, and the other masters still serve."
            wait = f"Wait for it if you can. Run: oc get clusteroperator {component.operator}"
            found = [replace(found[0], summary=found[0].summary + cause, remedy=wait).only_warning()]
        yield from found


def _etcd_nodes(masters: list[Node], pods: Sequence[Pod], etcd_hosts: Sequence[str] | None) -> list[Node]:
    """Return the masters that should run an etcd pod.

    etcd may run on separate hosts. A master that was added later has no etcd pod until an etcd scale-up.
    """
    running = [node for node in masters if any(pod.node == node.name for pod in pods)]
    if etcd_hosts is None:
        return masters if running else []
    named = [node for node in masters if any(map(node.goes_by, etcd_hosts))]
    unnamed = [node for node in running if node not in named]
    # An inventory alias matches no node name, so only check that enough of the other masters run etcd.
    aliases = [host for host in etcd_hosts if not any(node.goes_by(host) for node in masters)]
    return named + unnamed if len(unnamed) >= len(aliases) else masters


def _component_on(node: Node, component: Component, layout: Layout, everywhere: Sequence[Pod]) -> Iterator[Finding]:
    pods = [pod for pod in everywhere if pod.node == node.name]
    where = {"component": component.name, "namespace": component.namespace}
    if not pods:
        yield POD_MISSING.about(node.name, manifests=layout.manifests, **where)
    elif not any(pod.ready for pod in pods):
        pod = pods[0]
        yield POD_NOT_READY.about(node.name, pod=pod.name, reason=pod.trouble, restarts=pod.restarts, **where)
