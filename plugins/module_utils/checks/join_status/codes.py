"""What can hold a join, stage by stage."""

from __future__ import annotations

from ...core.findings import ERROR, FAIL, PASS, WARN, Codes

_AT = "At {stage}{spent}: "
_FINAL = "Final: it ends the wait."
_MACHINE_API = "oc -n openshift-machine-api"

CODES = Codes()
JOINED = CODES.add("ok", PASS, "Joined as {node}.")
NO_MACHINE = CODES.add(
    "no_machine",
    FAIL,
    _AT + "the MachineSet asks for {replicas} machines, and has {machines}.",
    "{how} Run: " + _MACHINE_API + " describe machinesets.machine.openshift.io {name!q}",
)
NO_NEW_MACHINE = NO_MACHINE.reworded(
    _AT + "{replicas} new machines are awaited, and the last day has brought {machines}."
)
MACHINE_PENDING = CODES.add(
    "machine_pending",
    FAIL,
    _AT + "the Machine is {phase} ({trouble}).",
    "Past a few minutes, look at the cloud's credentials, quota and capacity, or for a free BareMetalHost. Run: "
    + _MACHINE_API
    + " describe machines.machine.openshift.io {machine!q}",
)
MACHINE_FAILED = CODES.add(
    "machine_failed",
    FAIL,
    _AT + "the Machine has failed for good ({trouble}).",
    "Correct the cause in its MachineSet or in the cloud, then have it replaced. Run: "
    + _MACHINE_API
    + " delete machines.machine.openshift.io {machine!q}",
    "Final, unless a later Machine is followed too.",
)
NO_REQUEST = CODES.add(
    "no_request",
    FAIL,
    _AT + "no kubelet has asked for a {kind} certificate under this name.",
    "{how}",
)
REQUEST_PENDING = CODES.add(
    "request_pending",
    FAIL,
    _AT + "the request {request} for {names}, filed by {requester}, is not approved. {why}",
    "If that is the node you are adding, run: oc adm certificate approve {request!q}",
)
REQUEST_SUSPECT = CODES.add(
    "request_suspect",
    WARN,
    "The pending request {request}, filed by {requester}, bears this node's name, but {why}.",
    "Leave it unapproved, and find out who filed it. Run: oc describe {target!q}",
    "It fails instead when it is the node's own and only way to a serving certificate.",
)
REQUEST_REFUSED = CODES.add(
    "request_refused",
    FAIL,
    _AT + "the request {request} {outcome} ({why}).",
    "Remove the cause, delete the request, and restart the node's kubelet so that it asks again. Run: "
    "oc delete csr {request!q}",
    "Final, unless the request is older than 15 minutes and so from an earlier try.",
)
NOT_ISSUED = CODES.add(
    "not_issued",
    FAIL,
    _AT + "the request {request} is approved, but has not been signed.",
    "Past a minute, repair the signer: the controller manager (master-controllers on 3.x) and its signing certificate.",
)
NOT_REGISTERED = CODES.add(
    "not_registered",
    FAIL,
    _AT + "the kubelet has its certificate, but has not registered {node}.",
    "Past a minute, check the host's clock and name. On the host, run: journalctl -u {unit}",
)
NOT_LINKED = CODES.add("not_linked", FAIL, _AT + "{node} has registered, but {why}.", "{how}")
NOT_READY = CODES.add(
    "not_ready",
    FAIL,
    _AT + "{node} is not Ready ({reason}).",
    "Past a few minutes, look at its network pods, which need their images, the overlay's port and a host subnet. "
    "Run: oc get pods --all-namespaces --field-selector {selector!q}",
)
CONFIG_PENDING = CODES.add(
    "config_pending",
    FAIL,
    _AT + "{why}.",
    "Past {patience}, look at its {pod} pod. Run: oc -n {namespace} get pods --field-selector {selector!q}",
)
CONFIG_DEGRADED = CODES.add(
    "config_degraded",
    FAIL,
    _AT + "the machine config daemon is {state} ({reason}).",
    "Correct the MachineConfig, or the file on the node, that it names. Run: oc describe node {node!q}",
    "Final when Unreconcilable.",
)
AMBIGUOUS = CODES.add(
    "ambiguous_name",
    ERROR,
    "This name fits several nodes or requests: {names}.",
    "Give the node's full name, in the option nodes or in preflight_nodes.",
    _FINAL,
)
