"""Count a cluster's certificate signing requests."""

from __future__ import annotations

import base64

from ..certificates import requested_name
from ..clock import from_timestamp
from ..judges.csr_backlog import Backlog, Csr, Observed, State
from ..kube.cluster import Cluster
from ..kube.transport import Kind
from ..objects import Object, dig
from . import basics

CSR_KINDS = [Kind(f"certificates.k8s.io/{version}", "certificatesigningrequests") for version in ("v1", "v1beta1")]
MACHINES = Kind("machine.openshift.io/v1beta1", "machines")

_NODE = "system:node:"
_KUBELET_SIGNERS = ("kubernetes.io/kube-apiserver-client-kubelet", "kubernetes.io/kubelet-serving")
_NO_SIGNER = (None, "", "kubernetes.io/legacy-unknown")


def observe(cluster: Cluster, count_nodes: bool = True, for_machines: bool = False) -> Observed:
    def add(backlog: Backlog, item: Object) -> None:
        backlog.add(parse_csr(item), cluster.transport.now)

    listings = (cluster.fold(kind, Backlog, add) for kind in CSR_KINDS)
    requests = next((listing for listing in listings if listing.exists), None)
    if requests is None:
        raise cluster.transport.bad_reply("it serves no certificatesigningrequests")
    nodes = machines = 0
    if count_nodes or for_machines:
        nodes = len(basics.nodes(cluster).value)
        machines = len(cluster.list(MACHINES, bool, "openshift-machine-api").value)
    release = basics.release(cluster) if for_machines else None
    return Observed(requests.value, nodes, machines, cluster.transport.slowest_s, release, requests.complaints())


def parse_csr(item: Object) -> Csr:
    spec = item["spec"]
    conditions = {c["type"]: c for c in dig(item, "status", "conditions") or [] if c.get("status", "True") == "True"}
    created = item["metadata"]["creationTimestamp"]
    approved = "Approved" in conditions and from_timestamp(conditions["Approved"].get("lastUpdateTime") or created)
    state = _state(conditions, issued=bool(dig(item, "status", "certificate")))
    signer, requestor = spec.get("signerName"), spec.get("username") or ""
    # A first request comes from the bootstrapper, or on 3.x masters from system:admin: only the PEM names the node.
    # Parsing it is most of the work, and another signer's odd request is none of this check's business.
    matters = signer in _NO_SIGNER or (not approved and (signer in _KUBELET_SIGNERS or requestor.startswith(_NODE)))
    name = requested_name(base64.b64decode(spec["request"])) if matters else ""
    if signer in _KUBELET_SIGNERS or (signer in _NO_SIGNER and name.startswith(_NODE)):
        kind = "serving" if "server auth" in (spec.get("usages") or ()) else "client"
    else:
        kind = "multus" if name.startswith("system:multus:") else "other"
    return Csr(
        name=item["metadata"]["name"],
        state=state,
        kind=kind,
        node=name[len(_NODE) :] if name.startswith(_NODE) else name,
        requestor=requestor,
        created=from_timestamp(created),
        approved=approved or None,
    )


def _state(conditions: Object, issued: bool) -> State:
    if "Denied" in conditions:
        return State.DENIED
    if "Failed" in conditions:
        return State.FAILED
    if "Approved" in conditions:
        return State.ISSUED if issued else State.APPROVED
    return State.PENDING
