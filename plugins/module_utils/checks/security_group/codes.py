"""The findings of security_group."""

from __future__ import annotations

from ...core.findings import ERROR, FAIL, PASS, WARN, Codes

CODES = Codes()
ADMITTED = CODES.add("admitted", PASS, "{traffic} is admitted from {sources} to {targets}.")

BLOCKED = CODES.add(
    "blocked",
    FAIL,
    "{traffic} from {sources} to {targets} is dropped at {blocked_at}: {cause}.",
    "{fix}",
    note="Only warns on a dual-stack cluster if the other IP family works.",
)
BLOCKED_AFTER_NAT = CODES.add(
    "blocked_after_nat",
    FAIL,
    "{traffic} from {sources} to the public address {targets} is translated and arrives from {arrives_from}. "
    "It is dropped at {blocked_at}: {cause}.",
    "Point api-int at the internal address {internal_address}, which is reached without NAT. Or open the port, but "
    "that also admits everything else that uses the translated address. {fix}",
)
BLOCKED_NO_BACKEND = CODES.add(
    "blocked_no_backend",
    FAIL,
    "{traffic} to {targets} ends at the load balancer {blocked_at}: {cause}.",
    "Point api-int at the internal load balancer. Or add a listener for this port, with the masters as its backends.",
)
PARTLY_BLOCKED = CODES.add(
    "partly_blocked",
    FAIL,
    "{traffic} gets through only in part. From {sources} to {targets} it is dropped at {blocked_at}: {cause}.",
    "{fix}",
    note="Warns when a live probe got through.",
)

DISAGREES = CODES.add(
    "disagrees",
    WARN,
    "A live probe got through, although {traffic} from {sources} to {targets} should be dropped at {blocked_at}: "
    "{cause}.",
    "The gate trusts the probe. Check that the credentials are for this cluster's cloud, and that the cloud enforces "
    "its rules.",
)
DROPPED_ELSEWHERE = CODES.add(
    "dropped_elsewhere",
    WARN,
    "The cloud admits {traffic} from {sources} to {targets}, so something else made the live probe time out.",
    "Look at the firewalls and routes on both hosts, and at the health of the load balancer's members.",
)
OPEN_TO_EVERYONE = CODES.add(
    "open_to_everyone",
    WARN,
    "TCP {port} serves the cluster's bootstrap credentials without authentication, and {cause}.",
    "Admit only the machine network on this port, and point api-int at the internal address.",
)
NEEDS_GROUP = CODES.add(
    "needs_group",
    WARN,
    "{traffic} from {sources} to {targets} depends on how the new machines are built: {cause}.",
    "List the new machines' security groups in machine_groups (in the role, preflight_machine_groups).",
)

_COULD_NOT_TELL = "Could not tell whether {traffic} gets through: {cause}."
_UNLESS_REACHED = "Warns when a live probe got through."

UNKNOWN_ADDRESS = CODES.add(
    "unknown_address",
    ERROR,
    _COULD_NOT_TELL,
    "Use credentials for the cluster's own project or account and region. Other credentials get an empty list, not "
    "an error. Write the address of a machine that does not exist yet as a CIDR, such as 10.0.0.9/32.",
    _UNLESS_REACHED,
)
AMBIGUOUS_ADDRESS = CODES.add(
    "ambiguous_address",
    ERROR,
    _COULD_NOT_TELL,
    "Set network (in the role, preflight_cloud_network) to the cluster's network or VPC.",
    _UNLESS_REACHED,
)
UNREADABLE_RULES = CODES.add(
    "unreadable_rules",
    ERROR,
    _COULD_NOT_TELL,
    "Use credentials with permission to read it, or ask its owner to share it with this project or account.",
    _UNLESS_REACHED,
)
UNKNOWN_PATH = CODES.add(
    "unknown_path",
    ERROR,
    _COULD_NOT_TELL,
    "Test this path from a host on the workers' subnet. mcs_endpoint does that for the config server.",
    _UNLESS_REACHED,
)

UNRESOLVED_NAME = CODES.add(
    "unresolved_name",
    ERROR,
    "The controller could not resolve {name} within {timeout:g} s.",
    "Set target (in the role, preflight_cloud_target) to the address that the workers resolve this name to.",
)
NO_PATH = CODES.add(
    "no_address",
    ERROR,
    "This host has no address or no route for {name}, so its traffic cannot be traced.",
    "Fix that first. The findings of mcs_endpoint and api_endpoint say how.",
)
NO_MASTERS = CODES.add(
    "no_masters",
    ERROR,
    "No master node has an internal address, so the kubelet and overlay ports could not be checked.",
    "Check the masters' role labels and addresses. Run: oc get nodes --output=wide",
)
