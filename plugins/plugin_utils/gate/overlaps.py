"""The faults that more than one check can see.

Every check reports all that it sees. With this table the gate prints such a fault once, and one waiver covers it.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Callable, Iterator, Mapping, NamedTuple, Sequence

Finding = Mapping[str, Any]
# Returns the name of the object at fault, or nothing if the finding is about another fault.
Naming = Callable[[Finding], object]


def _subject(finding: Finding) -> object:
    return finding["subject"]


def _evidence(key: str) -> Naming:
    return lambda finding: finding["evidence"].get(key)


def _where(naming: Naming, **wanted: object) -> Naming:
    """Use `naming` only for a finding that has this evidence."""
    return lambda finding: wanted.items() <= finding["evidence"].items() and naming(finding)


@dataclass(frozen=True)
class Overlap:
    """One fault, and the codes that report it.

    A waiver for one of the `originals`, or for its whole check, also covers the `repeats`. If the codes are
    `interchangeable`, each always means this fault, and a waiver for any of them covers all.
    """

    fault: str
    originals: Sequence[str]
    repeats: Sequence[str]
    naming: Naming = _subject
    repeat_naming: Naming | None = None
    interchangeable: bool = False


def _same_name(name: str, original: str, *others: str, naming: Naming = _subject) -> Overlap:
    """Return the overlap for a fault that several checks report under the same name."""
    return Overlap(name, [f"{original}.{name}"], [f"{check}.{name}" for check in others], naming, interchangeable=True)


def _unread_pointer(name: str) -> Overlap:
    def naming(finding: Finding) -> object:
        return finding["summary"]

    repeat_naming = _where(naming, reading="pointer config")
    return Overlap("unread_pointer", [f"boot_config.{name}"], [f"cluster_health.{name}"], naming, repeat_naming)


def _silent_host(name: str) -> Iterator[Overlap]:
    def of(*checks: str) -> list[str]:
        return [f"{check}.{name}" for check in checks]

    yield Overlap(name, of(*_VISIT_NEW_HOSTS, *_VISIT_MEMBERS, "master_ca"), of("playbook_needs"))
    for group, checks in (("masters", ("node_identity", "master_ca", *_VISIT_MEMBERS)), ("etcd", _VISIT_MEMBERS)):
        yield Overlap(
            name, of(*checks), ["playbook_needs.no_login"], _subject, _where(_subject, error=name, group=group)
        )


_VISIT_NEW_HOSTS = ("node_identity", "node_requirements", "api_endpoint", "mcs_endpoint", "image_pull", "packages")
_VISIT_MEMBERS = ("etcd_health", "etcd_ca")
# On 3.x these checks get their kubeconfig from the first master.
_READ_CLUSTER = ("control_plane", "csr_backlog", "cluster_health", "heketi_secret", "security_group", "site_rules")
_LOGIN_ERRORS = ("host_unreachable", "become_failed", "no_python")
_POINTER_ERRORS = ("not_tested", "bad_input", "api_forbidden", "api_error", "malformed_object")
_HOST_ERRORS = (*_LOGIN_ERRORS, "probe_failed", "not_probed", "bad_input")

OVERLAPS = (
    _same_name("user_data_untrusting", "cluster_health", "boot_config"),
    _same_name("config_server_ca_expired", "cluster_health", "boot_config"),
    _same_name("config_server_ca_expiring", "cluster_health", "boot_config"),
    _same_name("pool_missing", "cluster_health", "boot_config", naming=_evidence("pool")),
    _same_name("approver_down", "machine_set", "cluster_health"),
    _same_name("set_missing", "machine_set", "boot_config", "cluster_health"),
    _same_name(
        "secret_missing",
        "machine_set",
        "boot_config",
        "cluster_health",
        naming=_where(_evidence("secret"), purpose="user data"),
    ),
    Overlap(
        "user_data_untrusting",
        ["cluster_health.user_data_untrusting", "boot_config.user_data_untrusting", "boot_config.file_untrusting"],
        ["mcs_endpoint.certificate_untrusted"],
        repeat_naming=_where(_evidence("ca"), ca_is_stale=True),
    ),
    Overlap(
        "pool_missing",
        ["cluster_health.pool_missing", "boot_config.pool_missing", "cluster_health.pool_not_rendered"],
        ["mcs_endpoint.unknown_pool"],
        _evidence("pool"),
        _where(_evidence("pool"), pool_is_unserved=True),
    ),
    Overlap(
        "set_missing",
        ["machine_set.set_missing", "boot_config.set_missing", "cluster_health.set_missing"],
        ["security_group.not_tested"],
        repeat_naming=_where(_subject, missing="MachineSet"),
    ),
    Overlap(
        "subnet_missing",
        ["machine_set.not_in_cloud"],
        ["security_group.not_tested"],
        lambda finding: finding["evidence"].get("field") in ("subnet", "subnets", "networks") and finding["subject"],
        _where(_subject, missing="subnet"),
    ),
    Overlap(
        "no_kubeconfig",
        ["mcs_endpoint.playbook_has_no_kubeconfig"],
        ["playbook_needs.kubeconfig_unusable"],
        repeat_naming=_where(lambda _: "kubeconfig", is_default=True),
    ),
    # Only a control-plane scale-up gives this evidence.
    Overlap(
        "dead_master",
        ["etcd_health.member_unhealthy", "etcd_health.leftover"],
        ["control_plane.node_not_ready"],
        _evidence("master"),
    ),
    *map(_unread_pointer, _POINTER_ERRORS),
    *(overlap for name in _HOST_ERRORS for overlap in _silent_host(name)),
    *(Overlap(name, [f"{check}.{name}" for check in _READ_CLUSTER], repeats=()) for name in _LOGIN_ERRORS),
)


class Fault(NamedTuple):
    """Identifies a fault that several checks can report."""

    key: str
    """The same for every finding about this fault."""
    name: str
    """The object at fault."""
    twins: frozenset[str] = frozenset()
    """The codes that always mean this same fault."""
    originals: frozenset[str] = frozenset()
    """If the finding is a repeat, the codes that other checks use for the fault."""


def fault_of(finding: Finding) -> Fault | None:
    """Return the fault that another check could report too, if the finding is about one."""
    code, found = finding["code"], None
    for overlap in OVERLAPS:
        is_repeat = code in overlap.repeats
        naming = (is_repeat and overlap.repeat_naming) or overlap.naming
        name = (is_repeat or code in overlap.originals) and naming(finding)
        if not name:
            continue
        twins = (*overlap.originals, *overlap.repeats) if overlap.interchangeable else ()
        originals = overlap.originals if is_repeat else ()
        found = found or Fault(f"{overlap.fault}:{name}", str(name))
        found = found._replace(twins=found.twins.union(twins), originals=found.originals.union(originals))
    return found


def is_repeat(finding: Finding) -> bool:
    """Whether another check's code is the usual one for this finding's fault."""
    fault = fault_of(finding)
    return bool(fault and fault.originals)
