"""Kubernetes objects in a chosen state, as plain data for Cluster.apply(). Ages are in seconds."""

import functools

from tests.lab import addresses, isolation, pki
from tests.lab.wire import ago, b64, merged

DAY = 86400
BOOTSTRAPPER_3 = "system:serviceaccount:openshift-infra:node-bootstrapper"
BOOTSTRAPPER_4 = "system:serviceaccount:openshift-machine-config-operator:node-bootstrapper"
IMAGE = "localhost/lab:none"


def manifest(kind, name, namespace=None, labels=None, annotations=None, age=30 * DAY, **body):
    metadata = {
        "name": name,
        "namespace": namespace,
        "labels": labels,
        "annotations": annotations,
        "creationTimestamp": ago(age),
    }
    return merged({}, {"kind": kind, "metadata": metadata, **body})


def conditions(**statuses):
    return [{"type": name, "status": str(value), "lastTransitionTime": ago(DAY)} for name, value in statuses.items()]


def node(name, roles=("worker",), ready=True, labels=None, annotations=None, role_value="", **info):
    """`ready` is True, False or "Unknown". `info` overrides fields of nodeInfo."""
    # The API server dials a node's address for exec and proxy requests.
    address = addresses.of(name) if isolation.is_active() else addresses.LOOPBACK
    reason = {True: "KubeletReady", False: "KubeletNotReady", "Unknown": "NodeStatusUnknown"}[ready]
    (readiness,) = conditions(Ready=ready)
    status = {
        "addresses": [{"type": "InternalIP", "address": address}, {"type": "Hostname", "address": name}],
        "capacity": {"cpu": "4", "memory": "16Gi", "pods": "250"},
        "conditions": [
            *conditions(MemoryPressure=False, DiskPressure=False, PIDPressure=False),
            {**readiness, "reason": reason, "lastHeartbeatTime": ago(0)},
        ],
        "nodeInfo": {"architecture": "amd64", "operatingSystem": "linux", "kubeletVersion": "v1.31.6", **info},
    }
    role_labels = {f"node-role.kubernetes.io/{role}": role_value for role in roles}
    labels = {"kubernetes.io/hostname": name, **role_labels, **(labels or {})}
    return manifest("Node", name, labels=labels, annotations=annotations, status=status)


def lease(node_name, age=-3600):
    """No kubelet renews it, so by default it is dated ahead and stays fresh however long a test takes."""
    spec = {"holderIdentity": node_name, "leaseDurationSeconds": 40, "renewTime": ago(age).replace("Z", ".000000Z")}
    return manifest("Lease", node_name, "kube-node-lease", spec=spec)


def pod(name, namespace, node=None, labels=None, containers=("main",), env=None, static=False, **state):
    """`env` goes to every container; `state` is as for pod_status()."""
    variables = [{"name": key, "value": value} for key, value in (env or {}).items()]
    spec = {"nodeName": node, "containers": [{"name": each, "image": IMAGE, "env": variables} for each in containers]}
    annotations = {"kubernetes.io/config.source": "file", "kubernetes.io/config.mirror": "0"} if static else None
    return manifest("Pod", name, namespace, labels, annotations, spec=spec, status=pod_status(containers, **state))


def pod_status(containers=("main",), ready=True, reason="CrashLoopBackOff", message="", restarts=0, phase="Running"):
    """The containers of a pod that is not ready are waiting, for `reason`."""
    state = {"running": {"startedAt": ago(DAY)}} if ready else {"waiting": {"reason": reason, "message": message}}
    if phase == "Succeeded":
        ready, state = False, {"terminated": {"exitCode": 0, "reason": "Completed"}}
    each = {"image": IMAGE, "imageID": "", "ready": ready, "restartCount": restarts, "state": state}
    return {
        "phase": phase,
        "startTime": ago(DAY),
        "conditions": conditions(Initialized=True, Ready=ready, ContainersReady=ready, PodScheduled=True),
        "containerStatuses": [{"name": name, **each} for name in containers],
    }


def secret(name, namespace, data, secret_type="Opaque"):
    return manifest("Secret", name, namespace, type=secret_type, data={key: b64(text) for key, text in data.items()})


def config_map(name, namespace, data):
    return manifest("ConfigMap", name, namespace, data=data)


def daemon_set(name, namespace, desired, available=None, labels=None):
    available = desired if available is None else available
    labels = labels or {"app": name}
    template = {"metadata": {"labels": labels}, "spec": {"containers": [{"name": name, "image": IMAGE}]}}
    status = {
        "observedGeneration": 1,
        "desiredNumberScheduled": desired,
        "currentNumberScheduled": desired,
        "updatedNumberScheduled": desired,
        "numberMisscheduled": 0,
        "numberReady": available,
        "numberAvailable": available,
        "numberUnavailable": desired - available,
    }
    spec = {"selector": {"matchLabels": labels}, "template": template}
    return manifest("DaemonSet", name, namespace, labels, spec=spec, status=status)


def csr(name, node="worker-9", state="Pending", age=0, serving=False, user=None, signer=None):
    """A kubelet's request. `state` is Pending, Approved (and not issued), Issued, Denied or Failed.

    A 1.17 server drops the signer's name, as 3.x has none.
    """
    identity = f"system:node:{node}"
    user = user or (identity if serving else BOOTSTRAPPER_4)
    spec = {
        "request": b64(pki.signing_request(identity, ["system:nodes"], [node] if serving else [])),
        "signerName": signer or f"kubernetes.io/{'kubelet-serving' if serving else 'kube-apiserver-client-kubelet'}",
        "usages": ["digital signature", "key encipherment", "server auth" if serving else "client auth"],
        "username": user,
        "groups": [*_groups_of(user), "system:authenticated"],
    }
    verdicts = {"Pending": [], "Issued": ["Approved"], "Failed": ["Approved", "Failed"]}.get(state, [state])
    when = {"lastUpdateTime": ago(age), "lastTransitionTime": ago(age)}
    status = {
        "conditions": [{"type": verdict, "status": "True", "reason": "Lab", **when} for verdict in verdicts] or None,
        "certificate": b64(_signer().issue(identity, ["system:nodes"]).cert) if state == "Issued" else None,
    }
    return manifest("CertificateSigningRequest", name, age=age, spec=spec, status=status)


def _groups_of(user):
    if user.startswith("system:serviceaccount:"):
        return ["system:serviceaccounts", f"system:serviceaccounts:{user.split(':')[2]}"]
    return ["system:nodes"] if user.startswith("system:node:") else []


@functools.lru_cache(maxsize=None)
def _signer():
    return pki.Authority("kube-csr-signer")
