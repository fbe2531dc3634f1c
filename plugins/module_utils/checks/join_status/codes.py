"""The findings of join_status, in the order of the stages."""

from __future__ import annotations

from dataclasses import replace

from ...core.backups import deleting
from ...core.findings import ERROR, FAIL, PASS, WARN, Codes

_AT = "The join has not passed the {stage} stage{spent}: "
_MACHINE_API = "oc -n openshift-machine-api"

CODES = Codes()
JOINED = CODES.add("ok", PASS, "Joined as {node}. {proof}")
NO_MACHINE = CODES.add(
    "no_machine",
    FAIL,
    _AT + "the MachineSet asks for {replicas} machines, and has {machines}.{older}",
    "Check whether it is paused, or its selector does not match its template. Run: "
    + _MACHINE_API
    + " describe machinesets.machine.openshift.io {name!q}",
)
NO_NEW_MACHINE = NO_MACHINE.reworded(
    _AT + "the MachineSet has {machines} of the {replicas} new machines that are expected.{older}",
    "If you have not scaled it up yet, run: "
    + _MACHINE_API
    + " scale machinesets.machine.openshift.io {name!q} --replicas={total}",
)
MACHINE_PENDING = CODES.add(
    "machine_pending",
    FAIL,
    _AT + "the Machine is {phase} ({trouble}).",
    "Check the cloud's credentials, quota and capacity, or that a BareMetalHost is free. Run: "
    + _MACHINE_API
    + " describe machines.machine.openshift.io {machine!q}",
)
MACHINE_FAILED = CODES.add(
    "machine_failed",
    FAIL,
    _AT + "the Machine has failed permanently ({trouble}).",
    "Correct the cause in its MachineSet or in the cloud. Then save a copy of the Machine, and have it replaced. Run: "
    + deleting("machines.machine.openshift.io -n openshift-machine-api {machine!q}", "machine"),
    "It ends the wait, unless the Machine is from an earlier attempt. It only warns for a Machine that the watch does "
    "not follow.",
)
LEFT_BEHIND = (
    "The watch does not follow the Machine {machine}, but that Machine has not joined either: it "
    "is {phase} ({trouble})."
)
NO_REQUEST = CODES.add("no_request", FAIL, _AT + "no kubelet has filed a {kind} CSR under this name.{found}", "{how}")
REQUEST_PENDING = CODES.add(
    "request_pending",
    FAIL,
    _AT + "the CSR {request} for {names}, filed by {requester}, is not approved.{why}",
    "{how}If that is the node you are adding, run: oc adm certificate approve {request!q}",
)
REQUEST_SUSPECT = CODES.add(
    "request_suspect",
    WARN,
    "The pending CSR {request}, filed by {requester}, has this node's name, but {why}.",
    "Leave it unapproved, and find out who filed it. Run: oc describe {target!q}",
    "It fails if the CSR is the node's own, and the node cannot join without it.",
)
BAD_NAME_REQUESTED = REQUEST_SUSPECT.reworded(
    _AT + "the kubelet has filed the CSR {request} for {node}, but {why}.", "Leave that CSR unapproved. {how}", FAIL
)
REQUEST_UNEXPECTED = CODES.add(
    "request_unexpected",
    WARN,
    "These pending CSRs from the node bootstrapper match no expected node: {requests}.",
    "If one is from a new host, correct that host's name or follow it under the name in the CSR. Approve only a CSR "
    "whose origin you know. Run: oc get csr",
)
REQUEST_REFUSED = CODES.add(
    "request_refused",
    FAIL,
    _AT + "the CSR {request} {outcome} ({why}).",
    "Remove the cause. A running kubelet files another CSR within seconds. If it does not, restart the kubelet.",
    "It only warns once the kubelet has filed another.",
)
REFUSED_EARLIER = REQUEST_REFUSED.reworded(
    "The earlier CSR {request} {outcome} ({why}). The kubelet has filed another.",
    "Find out who refused it, and why. Run: oc describe {target!q}",
    WARN,
)
NOT_ISSUED = CODES.add(
    "not_issued",
    FAIL,
    _AT + "the CSR {request} is approved, but has not been signed.",
    "Repair the signer: the controller manager (master-controllers on 3.x) and its signing certificate.",
)
NOT_REGISTERED = CODES.add(
    "not_registered", FAIL, _AT + "the kubelet has its certificate, but there is no Node {node}.{found}", "{how}"
)
WRONG_NODE = CODES.add(
    "wrong_node",
    FAIL,
    _AT + "the Node {node} {problem}.",
    "{how}",
)
NOT_LINKED = CODES.add("not_linked", FAIL, _AT + "{node} has registered, but {why}.", "{how}")
NOT_READY = CODES.add("not_ready", FAIL, _AT + "{node} is not Ready ({reason}).{found}", "{how}")
CONFIG_PENDING = CODES.add(
    "config_pending",
    FAIL,
    _AT + "{why}.",
    "Look at the {pod} pod. Run: oc -n {namespace} get pods --field-selector {selector!q}",
)
WINDOWS_PENDING = CONFIG_PENDING.reworded(
    CONFIG_PENDING.summary,
    "Read the operator's log. Run: oc -n openshift-windows-machine-config-operator logs "
    "deployment/windows-machine-config-operator",
)
CONFIG_DEGRADED = CODES.add(
    "config_degraded",
    FAIL,
    _AT + "the machine config daemon is {state} ({reason}).",
    "Correct the MachineConfig, or the file on the node, that it names. Run: oc describe node {node!q}",
    "Unreconcilable ends the wait.",
)
ETCD_PENDING = CODES.add(
    "etcd_pending",
    FAIL,
    _AT + "{why}.",
    "{how}",
    "For a 4.x master that does not vote in etcd yet. It is an error if the members cannot be determined.",
)
ETCD_UNKNOWN = replace(ETCD_PENDING, status=ERROR)
OLD_MEMBER_REMAINS = CODES.add(
    "old_member_remains", FAIL, _AT + "{node} votes, but {why}.", "{how}", "For a 4.x master that replaces another."
)
NO_NEW_MASTER = NO_MACHINE.reworded(
    _AT + "there is no new control-plane Machine or Node yet.{older}",
    "Create or boot the new master. If it has joined already, name it in preflight_nodes, or set preflight_since to a "
    "time before it was created.",
)
MASTER_FAILED = MACHINE_FAILED.reworded(
    MACHINE_FAILED.summary,
    "This Machine has had a Node, so it may have an etcd member, which must be removed first. For the steps, run: "
    "ansible-playbook scaleup.preflight.preflight -e preflight_replace={machine!q}",
)
AMBIGUOUS = CODES.add(
    "ambiguous_name",
    ERROR,
    "This name matches several nodes or CSRs: {names}.",
    "Give the node's full name, in the option nodes or in preflight_nodes.",
    "It ends the wait.",
)
GATE_FINDING = CODES.add(
    "gate_finding",
    WARN,
    "The gate reports {code}: {summary}",
    "{remedy}",
    "Reported for a stalled join, because the gate's findings may explain it.",
)
