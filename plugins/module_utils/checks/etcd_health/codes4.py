"""What etcd_health says about OpenShift 4. A cause that 3.x has too keeps its code."""

from __future__ import annotations

from ...core.findings import FAIL, WARN, Codes
from ..common.master_removal import DISASTER_RECOVERY
from . import judge

DESCRIBE = "oc describe etcds.operator.openshift.io cluster"

OK = judge.OK.reworded("etcd has {count} healthy voting members: {members}. {proof}")
UNKNOWN = judge.NO_ANSWER.reworded(
    "The etcd members are not known, because {problem}.",
    "If a member has just been added or removed, wait a minute. For a must-gather, collect a whole one. "
    f"Otherwise run: {DESCRIBE}",
)
NO_QUORUM = judge.NO_LEADER.reworded(
    "etcd has no quorum: {healthy} of its {count} voting members are healthy, and it needs {quorum}. Not healthy: "
    "{sick}. No member can be added or removed.",
    DISASTER_RECOVERY,
)
SEVERAL_SICK = judge.QUORUM_AT_RISK.reworded(
    "More than one master is sick: {sick}. {healthy} of the {count} voting members are healthy, and etcd needs "
    "{quorum}. A replacement is safe for only one failed master.",
    DISASTER_RECOVERY,
)
ANOTHER_SICK = judge.QUORUM_AT_RISK.reworded(
    "{replaced} is being replaced, but another master is sick: {sick}. Without {replaced}, {healthy} of {count} "
    "voting members would be healthy, and etcd needs {quorum}. The etcd operator adds no member meanwhile.",
    "Leave {replaced} in place, and bring {other} back first. If it is gone for good, replace it first: set "
    "preflight_replace={other}. If the quorum is lost, follow the disaster recovery procedure in OpenShift's "
    "documentation.",
)

_SICK = "The etcd member {member} is not healthy: {problem}. "
_NONE_ADDED = _SICK + "The etcd operator adds no member until this one is healthy or removed."
SICK = judge.UNHEALTHY.reworded(_NONE_ADDED, "{fix}")
REMOVE_FIRST = judge.UNHEALTHY.reworded(_NONE_ADDED + " You must remove it, because {why}.", "{fix}")
REMOVED_BY_OPERATOR = judge.UNHEALTHY.reworded(
    _SICK + "The etcd operator will remove it {once}, and then add the new member. {steps}", "{fix}", WARN
)
LEARNER = judge.UNSTARTED.reworded(
    "{member} is an etcd learner that does not vote yet, so another master is still joining. etcd takes one learner "
    "at a time.",
    "Wait until it votes. If it does not, check TCP 2380 between the masters, and its disk. To follow it, run: "
    "ansible-playbook scaleup.preflight.watch -e preflight_scaleup=control_plane",
    WARN,
)
ADDRESS_TAKEN = judge.ALREADY_A_MEMBER.reworded(
    "The new host's address {address} is that of the etcd member {member}. The etcd operator never adds an address "
    "twice, so the new host's etcd would fail until that member is removed.",
    "{fix}",
)
SINGLE_MEMBER = judge.SINGLE_MEMBER.reworded(
    "etcd has one member, and this release adds the second as a voter. Until that one starts, etcd has no quorum and "
    "the API is down."
)

CODES = Codes()
NOT_ADDED = CODES.add(
    "will_not_add",
    FAIL,
    "The etcd operator will not add a member for {node}, because {why}.",
    "{fix}",
    "4.x only. It warns on bare metal for a host that has not booted yet, since its Machine may be created later. "
    "It also warns while the operator's pod is being replaced.",
)
REMOVAL_NEEDED = CODES.add(
    "removal_needed",
    WARN,
    "You must remove the etcd member {member} once the new member votes, because {why}. {steps}",
    "{fix}",
    "4.x only.",
)
LEFTOVER = CODES.add(
    "leftover",
    WARN,
    "{name} is no etcd member, but its {objects} still exists. A new revision cannot roll out past a dead Node, "
    "so the new master may wait for it.",
    "{fix}",
    "4.x only. Also for an address that is left in the config map etcd-endpoints.",
)
LEFTOVER_ADDRESS = LEFTOVER.reworded(
    "The config map etcd-endpoints still lists {addresses}, whose member has been removed. The API servers still try "
    "that address.",
    f"The etcd operator updates it once the quorum guard allows a new revision. If it does not, run: {DESCRIBE}",
)
DELETION_STUCK = CODES.add(
    "deletion_stuck",
    WARN,
    "The Machine {machine} has been Deleting for {age}, and still has the etcd operator's hook, although {although}.",
    "{fix}",
    "4.x only.",
)
GUARD_LEFT_OFF = CODES.add(
    "quorum_guard",
    WARN,
    "The quorum guard is off, although etcd has {count} healthy members. The etcd operator may then restart a member "
    "that the quorum needs.",
    "Turn it back on. Run: {command}",
    "4.x only. Also if the guard is on while etcd has fewer than three members.",
)
GUARD_IN_THE_WAY = GUARD_LEFT_OFF.reworded(
    "etcd has only {count} voting members, and the quorum guard is on. The etcd operator may hold back the new "
    "master's certificates and its revision.",
    "Turn the guard off, and turn it back on once the new member votes. Run: {command}",
)
UNSUPPORTED = CODES.add(
    "unsupported",
    WARN,
    "This change leaves {size} control-plane nodes. OpenShift supports {supported}.",
    "If the new node replaces a master, set preflight_replace to that master. Otherwise add a number of nodes that "
    "gives a supported size.",
    "4.x only. It fails where the topology cannot take the node at all.",
)
IMPOSSIBLE = UNSUPPORTED.reworded("{why}", "{fix}", FAIL)
