"""An OpenShift 4 control plane as its etcd operator and its machine API publish it. Tests write each status."""

import functools
import hashlib
from typing import NamedTuple

from tests.lab import addresses, machines, manifests, openshift, pki
from tests.lab.kube_kinds import custom
from tests.lab.machines import CLUSTER_ID, NAMESPACE, tagged
from tests.lab.manifests import DAY, conditions, manifest
from tests.lab.openshift import MASTERS
from tests.lab.wire import ago, merged

ETCD = "openshift-etcd"
KINDS = (
    custom("operator.openshift.io/v1", "Etcd"),
    custom("machine.openshift.io/v1", "ControlPlaneMachineSet", namespaced=True),
)
REVISION = 7
GUARD = "useUnsupportedUnsafeNonHANonProductionUnstableEtcd"
SHORT_OF_MEMBERS = (
    "EtcdEndpointsController can't evaluate whether quorum is safe: etcd cluster has quorum of 2 and 2 healthy members "
    'which is not fault tolerant: [{Member:name:"master-0" Healthy:true} {Member:name:"master-2" Healthy:true}]'
)
_LABELS = {
    "machine.openshift.io/cluster-api-cluster": CLUSTER_ID,
    "machine.openshift.io/cluster-api-machine-role": "master",
}
_HOOKS = {"preDrain": [{"name": "EtcdQuorumOperator", "owner": "clusteroperator/etcd"}]}


class Member(NamedTuple):
    """An etcd member. One that has not started has no name."""

    name: str
    address: str
    id: str
    is_healthy: bool = True
    is_learner: bool = False


def member(name, **state):
    return Member(name, addresses.of(name), hashlib.sha256(name.encode()).hexdigest()[:16])._replace(**state)


def members(*names, sick=()):
    return [member(name, is_healthy=name not in sick) for name in names or MASTERS]


@functools.lru_cache(maxsize=None)
def signer(name):
    return pki.Authority(name)


def install(cluster, way="set", platform="AWS", version="4.18.3", names=MASTERS):
    """Give a healthy cluster its etcd operator. `way` is "set", "copy" or, for masters without Machines, None."""
    cluster.define(*KINDS)
    spec = {"managementState": "Managed", "observedConfig": {"controlPlane": {"replicas": len(names)}}}
    cluster.apply(
        openshift.cluster_version(version),
        manifest("Etcd", "cluster", spec=spec, status={"latestAvailableRevision": REVISION}),
        manifests.pod("etcd-operator", f"{ETCD}-operator", names[0], {"app": "etcd-operator"}),
        *_signers(int(version.split(".")[1])),
        *(
            machines.user_data(f"master-user-data{suffix}", machines.pointer(cluster, pool="master"))
            for suffix in ("", "-managed")
        ),
        *(machine(name, platform, is_owned=way == "set") for name in (names if way else ())),
        *([control_plane_set(platform)] if way == "set" else []),
    )
    for name in names:
        cluster.apply(node(name, age=30 * DAY), manifests.lease(name), *openshift.control_plane4(name))
    set_revisions(cluster, dict.fromkeys(names, REVISION))
    report(cluster, members(*names))
    return cluster


def _signers(minor):
    namespace = ETCD if minor >= 17 else "openshift-config"
    etcd, metrics = signer("etcd-signer"), signer("etcd-metric-signer")
    yield signer_secret("etcd-signer", namespace, etcd.cert, etcd.key)
    yield signer_secret("etcd-metric-signer", namespace, metrics.cert, metrics.key)
    yield manifests.config_map("etcd-ca-bundle", ETCD, {"ca-bundle.crt": etcd.cert})
    for_metrics = "etcd-metrics-ca-bundle" if minor >= 16 else "etcd-metrics-proxy-serving-ca"
    yield manifests.config_map(for_metrics, ETCD, {"ca-bundle.crt": metrics.cert})
    if minor >= 17:
        data = {"server-ca-bundle.crt": etcd.cert, "metrics-ca-bundle.crt": metrics.cert}
        noted = {"openshift.io/ceo-bundle-rollout-revision": "0"}
        yield manifest("ConfigMap", "etcd-all-bundles", ETCD, annotations=noted, data=data)


def signer_secret(name, namespace, cert, key):
    return manifests.secret(name, namespace, {"tls.crt": cert, "tls.key": key}, "kubernetes.io/tls")


def node(name, age=120, address=None, role="master"):
    listed = [{"type": "InternalIP", "address": address or addresses.of(name)}]
    changes = {"metadata": {"creationTimestamp": ago(age)}, "status": {"addresses": listed}}
    return merged(openshift.node4(name, role), changes)


def provider(platform="AWS", **changes):
    own = {"userDataSecret": {"name": "master-user-data"}}
    if platform == "BareMetal":
        own = {"userData": {"name": "master-user-data-managed"}}
    elif platform == "AWS":
        own.update(securityGroups=[tagged("master")], subnet=tagged("masters"))
    return merged(merged(machines.PROVIDERS[platform], own), changes)


def machine(name, platform="AWS", is_owned=False, age=30 * DAY, phase="Running", **changes):
    """The Machine lab-NAME of the Node NAME."""
    status = {"phase": phase}
    if phase == "Running":
        status.update(nodeRef={"name": name}, addresses=[{"type": "InternalIP", "address": addresses.of(name)}])
    spec = {"providerSpec": {"value": provider(platform, **changes)}, "lifecycleHooks": _HOOKS}
    noted = {"metal3.io/BareMetalHost": f"{NAMESPACE}/{name}"} if platform == "BareMetal" else None
    made = manifest("Machine", f"lab-{name}", NAMESPACE, _LABELS, noted, age, spec=spec, status=status)
    owner = {"apiVersion": KINDS[1].api_version, "kind": "ControlPlaneMachineSet", "name": "cluster", "uid": "1"}
    return merged(made, {"metadata": {"ownerReferences": [owner] if is_owned else None}})


def control_plane_set(platform="AWS", state="Active", domains=None, **changes):
    template = {
        "metadata": {"labels": _LABELS},
        "spec": {"providerSpec": {"value": provider(platform, **changes)}},
        "failureDomains": domains,
    }
    spec = {"state": state, "replicas": 3, "template": {"machines_v1beta1_machine_openshift_io": template}}
    status = {"conditions": conditions(Available=True, Degraded=False, Progressing=False)}
    return manifest("ControlPlaneMachineSet", "cluster", NAMESPACE, spec=spec, status=status)


def report(cluster, listed, updates_endpoints=True):
    """Publish the members as the etcd operator does. Up to 4.17 the quorum guard can hold the addresses back."""
    sick = [one for one in listed if not one.is_healthy]
    healthy = len(listed) - len(sick)
    complaints = (
        f"{one.name} is unhealthy" if one.name else f"NAME-PENDING-{one.address} has not started" for one in sick
    )
    message = ", ".join([f"{f'{healthy} of ' if sick else ''}{len(listed)} members are available", *complaints])
    cluster.set_condition("Etcd", "cluster", "EtcdMembersAvailable", healthy > len(listed) // 2, message=message)
    cluster.set_condition("Etcd", "cluster", "EtcdMembersDegraded", bool(sick), message=message)
    if updates_endpoints:
        voters = {one.id: one.address for one in listed if not one.is_learner}
        cluster.apply(manifests.config_map("etcd-endpoints", ETCD, voters))


def set_revisions(cluster, current, latest=REVISION):
    listed = [{"nodeName": name, "currentRevision": revision} for name, revision in current.items()]
    cluster.patch("Etcd", "cluster", {"status": {"latestAvailableRevision": latest, "nodeStatuses": listed}})


def set_guard(cluster, is_off):
    cluster.patch("Etcd", "cluster", {"spec": {"unsupportedConfigOverrides": {GUARD: is_off or None}}})


def degrade(cluster, operator, reason, *lines):
    cluster.set_condition("ClusterOperator", operator, "Degraded", True, reason=reason, message="\n".join(lines))


def lose_node(cluster, name):
    """A master dies, and the operators complain as they do."""
    cluster.set_condition("Node", name, "Ready", "Unknown")
    cluster.set_condition("Pod", f"etcd-{name}", "Ready", False, ETCD)
    not_ready = f'NodeControllerDegraded: The master nodes not ready: node "{name}" not ready since 10:00'
    for operator in ("kube-apiserver", "kube-controller-manager", "kube-scheduler"):
        degrade(cluster, operator, "NodeController_MasterNodesReady", not_ready)
    degrade(
        cluster,
        "etcd",
        "EtcdEndpoints_ErrorUpdatingEtcdEndpoints::EtcdMembers_UnhealthyMembers::NodeController_MasterNodesReady",
        "ClusterMemberControllerDegraded: unhealthy members found during reconciling members",
        f"EtcdEndpointsDegraded: {SHORT_OF_MEMBERS}",
        f"EtcdMembersDegraded: 2 of 3 members are available, {name} is unhealthy",
        not_ready,
    )
    lacking = "daemonset machine-config-daemon is not ready. status: (desired: 5, updated: 5, ready: 4, unavailable: 1)"
    degrade(cluster, "machine-config", "MachineConfigDaemonFailed", lacking)
    degrade(cluster, "network", "RolloutHung", 'DaemonSet "/openshift-multus/multus" rollout is not making progress')


def lose(cluster, *names, among=MASTERS):
    for name in names:
        lose_node(cluster, name)
    report(cluster, members(*among, sick=names))


def delete_machine(cluster, name, seconds_ago=60):
    cluster.patch("Machine", f"lab-{name}", {"metadata": {"deletionTimestamp": ago(seconds_ago)}}, NAMESPACE)


def forget_node(cluster, name):
    """Do what the controllers do once a dead master's Node is gone. etcd stays Degraded for want of a third member."""
    if any(item["metadata"]["name"] == name for item in cluster.list("Node")):
        cluster.delete("Node", name)
    for pod in openshift.control_plane4(name):
        cluster.delete("Pod", pod["metadata"]["name"], pod["metadata"]["namespace"])
    listed = cluster.get("Etcd", "cluster")["status"]["nodeStatuses"]
    set_revisions(cluster, {one["nodeName"]: one["currentRevision"] for one in listed if one["nodeName"] != name})
    cluster.apply(*map(openshift.operator, openshift.OPERATORS))
    degrade(cluster, "etcd", "EtcdEndpoints_ErrorUpdatingEtcdEndpoints", f"EtcdEndpointsDegraded: {SHORT_OF_MEMBERS}")


def start_pods(cluster, name, is_etcd_ready=True):
    cluster.apply(manifests.lease(name), *openshift.control_plane4(name))
    if not is_etcd_ready:
        status = manifests.pod_status(["etcd"], ready=False, restarts=4)
        cluster.patch("Pod", f"etcd-{name}", {"status": status}, ETCD)
