"""Fills a Cluster with what a healthy OpenShift holds."""

import functools
import json

from tests.lab import images, manifests, pki
from tests.lab.kube_kinds import custom
from tests.lab.manifests import DAY, conditions, manifest
from tests.lab.wire import ago, b64

MASTERS = ("master-0", "master-1", "master-2")
NODES = ("node-0", "node-1")
WORKERS = ("worker-0", "worker-1")

KINDS_3 = (
    custom("network.openshift.io/v1", "ClusterNetwork"),
    custom("apps.openshift.io/v1", "DeploymentConfig", namespaced=True),
)
KINDS_4 = (
    custom("config.openshift.io/v1", "ClusterVersion"),
    custom("config.openshift.io/v1", "ClusterOperator"),
    custom("config.openshift.io/v1", "Infrastructure"),
    custom("config.openshift.io/v1", "Network"),
    custom("config.openshift.io/v1", "Proxy", plural="proxies"),
    custom("machineconfiguration.openshift.io/v1", "MachineConfigPool"),
    custom("machineconfiguration.openshift.io/v1", "MachineConfig"),
    custom("machine.openshift.io/v1beta1", "Machine", namespaced=True),
    *images.KINDS,
)
OPERATORS = (
    "authentication",
    "console",
    "dns",
    "etcd",
    "ingress",
    "kube-apiserver",
    "kube-controller-manager",
    "kube-scheduler",
    "machine-api",
    "machine-approver",
    "machine-config",
    "monitoring",
    "network",
)
MCO = "openshift-machine-config-operator"

# Namespace, pod name before the node's, main container, labels.
_STATIC_PODS_4 = (
    ("openshift-etcd", "etcd", "etcd", {"app": "etcd", "k8s-app": "etcd", "etcd": "true"}),
    (
        "openshift-kube-apiserver",
        "kube-apiserver",
        "kube-apiserver",
        {"app": "openshift-kube-apiserver", "apiserver": "true"},
    ),
    (
        "openshift-kube-controller-manager",
        "kube-controller-manager",
        "kube-controller-manager",
        {"app": "kube-controller-manager", "kube-controller-manager": "true"},
    ),
    (
        "openshift-kube-scheduler",
        "openshift-kube-scheduler",
        "kube-scheduler",
        {"app": "openshift-kube-scheduler", "scheduler": "true"},
    ),
)
# Packets never travel to these; they only size the cluster network.
_POD_NETWORK, _SERVICE_NETWORK = "10.128.0.0/14", "172.30.0.0/16"


def openshift3(cluster, masters=MASTERS, nodes=NODES, etcd=None):
    """OpenShift 3.11. `etcd` names the masters that run an etcd pod: all of them by default."""
    cluster.define(*KINDS_3)
    cluster.apply(
        *(node3(name, "master") for name in masters),
        *(node3(name, "compute") for name in nodes),
        *(static_pod3(component, name) for name in masters for component in ("api", "controllers")),
        *(static_pod3("etcd", name) for name in (masters if etcd is None else etcd)),
        manifests.daemon_set("sync", "openshift-node", len(masters) + len(nodes)),
        *(
            manifests.config_map(f"node-config-{group}", "openshift-node", {"node-config.yaml": "kind: NodeConfig\n"})
            for group in ("master", "infra", "compute")
        ),
        manifest(
            "ClusterNetwork",
            "default",
            clusterNetworks=[{"CIDR": _POD_NETWORK, "hostSubnetLength": 9}],
            network=_POD_NETWORK,
            hostsubnetlength=9,
            serviceNetwork=_SERVICE_NETWORK,
            pluginName="redhat/openshift-ovs-subnet",
            mtu=1450,
        ),
    )


def node3(name, role="compute", ready=True):
    return manifests.node(
        name,
        [role],
        ready,
        role_value="true",
        labels={"beta.kubernetes.io/arch": "amd64", "beta.kubernetes.io/os": "linux"},
        annotations={"node.openshift.io/md5sum": "0" * 32},
        kubeletVersion="v1.11.0+d4cacc0",
        containerRuntimeVersion="docker://1.13.1",
        osImage="Red Hat Enterprise Linux Server 7.9 (Maipo)",
    )


def static_pod3(component, node, **state):
    """`component` is api, controllers or etcd."""
    labels = {"openshift.io/control-plane": "true", "openshift.io/component": component}
    return manifests.pod(f"master-{component}-{node}", "kube-system", node, labels, [component], static=True, **state)


def heketi(
    cluster,
    name="storage",
    namespace="glusterfs",
    key="admin-key",
    cli_key=None,
    secret=True,
    ready=True,
    gluster_nodes=NODES,
):
    """A native heketi and its gluster pods.

    `cli_key` is the pod's HEKETI_CLI_KEY, which templates before 3.11.68 lack. `secret` is the admin secret's key:
    True for the server's own, None or False for no secret.
    """
    env = {"HEKETI_ADMIN_KEY": key, **({} if cli_key is None else {"HEKETI_CLI_KEY": cli_key})}
    labels = {"glusterfs": f"heketi-{name}-pod", "heketi": f"{name}-pod", "deploymentconfig": f"heketi-{name}"}
    pod = manifests.pod(f"heketi-{name}-1-x7k2p", namespace, NODES[0], labels, ["heketi"], env, ready=ready)
    template = {"metadata": {"labels": labels}, "spec": {"containers": pod["spec"]["containers"]}}
    gluster = {"glusterfs": f"{name}-pod", "glusterfs-node": "pod"}
    cluster.apply(
        pod,
        manifest(
            "DeploymentConfig",
            f"heketi-{name}",
            namespace,
            {"glusterfs": f"heketi-{name}-dc", "heketi": f"{name}-dc"},
            spec={"replicas": 1, "template": template},
            status={"replicas": 1, "availableReplicas": int(ready)},
        ),
        manifests.daemon_set(f"glusterfs-{name}", namespace, len(gluster_nodes), labels=gluster),
        *(manifests.pod(f"glusterfs-{name}-{node}", namespace, node, gluster, ["glusterfs"]) for node in gluster_nodes),
    )
    if secret not in (None, False):
        data = {"key": key if secret is True else secret}
        cluster.apply(manifests.secret(f"heketi-{name}-admin-secret", namespace, data, "kubernetes.io/glusterfs"))


def openshift4(cluster, version="4.18.3", masters=MASTERS, workers=WORKERS, fips=False, ca=None):
    """OpenShift 4.4 or later, installed by UPI, so without Machines. `ca` is the config server's."""
    ca = ca or root_ca()
    server_labels = {"k8s-app": "machine-config-server"}
    cluster.define(*KINDS_4)
    cluster.apply(
        *(node4(name, "master", version) for name in masters),
        *(node4(name, "worker", version) for name in workers),
        *(manifests.lease(name) for name in (*masters, *workers)),
        *(pod for name in masters for pod in control_plane4(name)),
        *_bystanders(masters),
        manifests.daemon_set("machine-config-server", MCO, len(masters), labels=server_labels),
        cluster_version(version),
        *(operator(name, version) for name in OPERATORS),
        _infrastructure(cluster, "SingleReplica" if len(masters) == 1 else "HighlyAvailable"),
        _network(),
        manifest("Proxy", "cluster", spec={"trustedCA": {"name": ""}}, status={}),
        *images.objects(),
        *pool("master", len(masters), fips),
        *pool("worker", len(workers), fips),
        manifests.config_map("root-ca", "kube-system", {"ca.crt": ca.cert}),
        worker_user_data(cluster, ca),
    )


@functools.lru_cache(maxsize=None)
def root_ca():
    return pki.Authority("root-ca", days=(-30, 3650))


def node4(name, role="worker", version="4.18.3", ready=True):
    rendered = _rendered(role)
    kubernetes_minor = int(version.split(".")[1]) + 13
    return manifests.node(
        name,
        ["master", "control-plane"] if role == "master" else [role],
        ready,
        labels={"kubernetes.io/arch": "amd64", "kubernetes.io/os": "linux", "node.openshift.io/os_id": "rhcos"},
        annotations={
            "machineconfiguration.openshift.io/currentConfig": rendered,
            "machineconfiguration.openshift.io/desiredConfig": rendered,
            "machineconfiguration.openshift.io/state": "Done",
        },
        kubeletVersion=f"v1.{kubernetes_minor}.6",
        containerRuntimeVersion=f"cri-o://1.{kubernetes_minor}.6",
        osImage="Red Hat Enterprise Linux CoreOS",
    )


def control_plane4(node):
    """One master's static pods and its config server."""
    for namespace, prefix, container, labels in _STATIC_PODS_4:
        yield manifests.pod(f"{prefix}-{node}", namespace, node, {**labels, "revision": "7"}, [container], static=True)
    server = "machine-config-server"
    yield manifests.pod(f"{server}-{node}", MCO, node, {"k8s-app": server}, [server])


def cluster_version(version):
    release = {"version": version, "image": images.RELEASE}
    status = {
        "observedGeneration": 1,
        "desired": release,
        "history": [{**release, "state": "Completed", "startedTime": ago(2 * DAY), "completionTime": ago(DAY)}],
        "conditions": conditions(Available=True, Failing=False, Progressing=False),
    }
    return manifest("ClusterVersion", "version", spec={"clusterID": "lab"}, status=status)


def operator(name, version="4.18.3"):
    status = {
        "conditions": conditions(Available=True, Progressing=False, Degraded=False, Upgradeable=True),
        "versions": [{"name": "operator", "version": version}],
    }
    return manifest("ClusterOperator", name, spec={}, status=status)


def pool(name, machines=0, fips=False):
    """A MachineConfigPool and its rendered MachineConfig."""
    configuration = {"name": _rendered(name)}
    selector = {"matchLabels": {f"node-role.kubernetes.io/{name}": ""}}
    status = {
        "observedGeneration": 1,
        "configuration": configuration,
        "conditions": conditions(
            RenderDegraded=False, NodeDegraded=False, Degraded=False, Updated=True, Updating=False
        ),
        "machineCount": machines,
        "readyMachineCount": machines,
        "updatedMachineCount": machines,
        "unavailableMachineCount": 0,
        "degradedMachineCount": 0,
    }
    spec = {"configuration": configuration, "nodeSelector": selector, "paused": False}
    return (
        manifest("MachineConfigPool", name, spec=spec, status=status),
        manifest("MachineConfig", _rendered(name), spec={"fips": fips, "config": {"ignition": {"version": "3.2.0"}}}),
    )


def machine(name):
    status = {"phase": "Running", "nodeRef": {"kind": "Node", "name": name}}
    return manifest("Machine", name, "openshift-machine-api", spec={}, status=status)


def worker_user_data(cluster, ca):
    """The pointer config that a new RHCOS worker boots with, trusting `ca`."""
    server = cluster.internal_url.rpartition(":")[0]
    ignition = {
        "version": "3.2.0",
        "config": {"merge": [{"source": f"{server}:22623/config/worker"}]},
        "security": {
            "tls": {"certificateAuthorities": [{"source": f"data:text/plain;charset=utf-8;base64,{b64(ca.cert)}"}]}
        },
    }
    data = {"userData": json.dumps({"ignition": ignition}), "disableTemplating": "true\n"}
    return manifests.secret("worker-user-data", "openshift-machine-api", data)


def _bystanders(masters):
    """Pods that live beside the control plane and are not part of it; the approver too."""
    for node in masters[:1]:
        namespace = "openshift-kube-apiserver"
        yield manifests.pod(f"installer-7-{node}", namespace, node, {"app": "installer"}, phase="Succeeded")
        yield manifests.pod(f"revision-pruner-7-{node}", namespace, node, {"app": "pruner"}, phase="Succeeded")
        yield manifests.pod(f"kube-apiserver-guard-{node}", namespace, node, {"app": "guard"})
        yield manifests.pod("machine-approver", "openshift-cluster-machine-approver", node, {"app": "machine-approver"})


def _infrastructure(cluster, topology):
    status = {
        "infrastructureName": "lab-x7k2p",
        "platform": "None",
        "platformStatus": {"type": "None"},
        "apiServerURL": cluster.public_url,
        "apiServerInternalURI": cluster.internal_url,
        "controlPlaneTopology": topology,
        "infrastructureTopology": topology,
    }
    return manifest("Infrastructure", "cluster", spec={"platformSpec": {"type": "None"}}, status=status)


def _network():
    spec = {
        "clusterNetwork": [{"cidr": _POD_NETWORK, "hostPrefix": 23}],
        "serviceNetwork": [_SERVICE_NETWORK],
        "networkType": "OVNKubernetes",
    }
    return manifest("Network", "cluster", spec=spec, status={**spec, "clusterNetworkMTU": 1400})


def _rendered(pool_name):
    return f"rendered-{pool_name}-2a854b4a"
