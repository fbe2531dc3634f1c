"""A stand-in for a joining kubelet and for the machine API. Ages are in seconds."""

from tests.lab import manifests, openshift, pki
from tests.lab.kube_kinds import custom
from tests.lab.manifests import BOOTSTRAPPER_3, BOOTSTRAPPER_4, manifest
from tests.lab.wire import ago, b64, merged

MACHINE_API = "openshift-machine-api"
MACHINE_SET = custom("machine.openshift.io/v1beta1", "MachineSet", namespaced=True)


def request(cluster, name, node, groups=("system:nodes",), names=None, **state):
    """As manifests.csr(), from this release's bootstrapper, and with any groups and alternative names."""
    serving = state.get("serving")
    state.setdefault("user", None if serving else BOOTSTRAPPER_3 if cluster.version == "1.17" else BOOTSTRAPPER_4)
    names = [node] if names is None and serving else names or ()
    pem = pki.signing_request(f"system:node:{node}", groups, names)
    return merged(manifests.csr(name, node, **state), {"spec": {"request": b64(pem)}})


def node(cluster, name, ready=True, age=300, **changes):
    made = openshift.node3(name, ready=ready) if cluster.version == "1.17" else openshift.node4(name, ready=ready)
    return merged(merged(made, {"metadata": {"creationTimestamp": ago(age)}}), changes)


def machine(name, phase, owner="lab-worker-a", age=600, node=None, **status):
    """From Provisioned on, its InternalDNS name is ip-NAME."""
    if phase in ("Provisioned", "Running"):
        status.setdefault("addresses", [{"type": "InternalDNS", "address": f"ip-{name}"}])
    made = manifest("Machine", name, MACHINE_API, age=age, spec={}, status={"phase": phase, **status})
    owners = [{"apiVersion": MACHINE_SET.api_version, "kind": "MachineSet", "name": owner, "uid": "1"}]
    return merged(made, {"metadata": {"ownerReferences": owners}, "status": {"nodeRef": node and {"name": node}}})


def machine_set(cluster, replicas, name="lab-worker-a"):
    cluster.define(MACHINE_SET)
    cluster.apply(manifest("MachineSet", name, MACHINE_API, spec={"replicas": replicas}))
