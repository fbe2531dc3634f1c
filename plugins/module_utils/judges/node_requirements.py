"""Is a new host the kind of machine that this cluster can take?"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Collection, Iterator, Mapping

from ..findings import ERROR, FAIL, PASS, SKIP, WARN, Code, Finding
from ..versions import Version, dotted, parse_version

GB, GIB = 10**9, 2**30
# openshift_health_checker's thresholds, which the documentation repeats for 4.x workers. It forgives the memory that
# the kernel keeps for itself.
MEMORY = {"master": 16 * GIB, "node": 8 * GIB, "etcd": 8 * GIB}
MEMORY_FORGIVEN = 1 * GIB
DISK = {"master": 40 * GB, "node": 15 * GB, "etcd": 20 * GB}
# Bytes that the overlay adds: what OVN needs to start at all, and what the network operator budgets.
OVN_LEAST, OVN_BUDGET, SDN_BUDGET = 58, 100, 50

_PACKAGED = {
    (4, 18): ("RHEL 8.4 or later, up to 9", (8, 9)),
    (4, 10): ("RHEL 8.4 or a later 8", (8,)),
    (4, 9): ("RHEL 7 or 8", (7, 8)),
}
_RHEL_FAMILY = {"rhel", "centos", "ol"}
_GO_NAMES = {"x86_64": "amd64", "aarch64": "arm64"}

OK = Code("ok", PASS, "{os} on {architecture} suits OpenShift {release}.")
OS_UNSUPPORTED = Code(
    "os_unsupported",
    FAIL,
    "This host runs {os}, and OpenShift {release} needs {needed}.",
    "Install {needed} on it.",
    note="Warns for a RHEL relative or release that the playbook lets by, and from 4.19, where cluster_health blocks.",
)
ARCHITECTURE = Code(
    "architecture_mismatch",
    FAIL,
    "This host is {architecture}, and the cluster's nodes are {cluster}. The release image would not run on it.",
    "Use a host of the cluster's architecture, or move the cluster to the multi-architecture payload.",
    note="Warns on 3.x. A cluster on the multi-architecture payload takes any.",
)
FIPS = Code(
    "fips_mismatch",
    FAIL,
    "FIPS mode is {host_state} on this host, but {cluster_state} in the pool worker.",
    "Reinstall the host with FIPS mode {cluster_state}.",
)
NOT_ROOT = Code(
    "not_root",
    WARN,
    "Ansible is not root on this host. The gate does not need that, but the scale-up fails without it.",
    "Set ansible_become=true, or pass --become to the scale-up.",
)
LOW_MEMORY = Code(
    "low_memory",
    WARN,
    "This host has {has_gib:.1f} GiB of memory, and {needs_gib} GiB are recommended for a {role}.",
    "Add memory, or name memory_availability in openshift_disable_check.",
)
LOW_DISK = Code(
    "low_disk",
    WARN,
    "/var has {has_gb:.0f} GB free, and {needs_gb} GB are recommended for a {role}.",
    "Add space, or name disk_availability in openshift_disable_check.",
)
DISABLED = Code("disabled", SKIP, "openshift_disable_check turns off {names}{how}.")
NETWORK_MANAGER = Code(
    "network_manager_inactive",
    FAIL,
    "NetworkManager is not active, and the node's DNS and network are set up through it.",
    "Install it if need be, and run: systemctl enable --now NetworkManager",
    note="Warns on 4.x, where the playbook does not test it.",
)
UNMEASURED = Code(
    "unmeasured",
    ERROR,
    "Could not tell {what}: {why}.",
    "Look at it on the host. If the host is only slow, raise preflight_timeout.",
    note="Warns where a wrong value would only warn.",
)
SELINUX = Code(
    "selinux",
    FAIL,
    "SELinux is {mode} with the policy {policy}; it should be enforcing and targeted.",
    "Set SELINUX=enforcing and SELINUXTYPE=targeted in /etc/selinux/config, and reboot.",
    note="Fails where the playbook does: on 4.x when it is disabled, and on openshift-enterprise 3.x without CRI-O "
    "when it is disabled or, from 3.11.120, not enforcing and targeted. Otherwise it warns.",
)
MTU = Code(
    "mtu_too_small",
    FAIL,
    "{interface} has an MTU of {mtu}, and the cluster network's {cluster_mtu} needs {needed} with its overlay.",
    "Raise the interface's MTU to that of the other nodes.",
    note="Fails where OVN would not start. Otherwise the node joins but drops large packets, and it warns.",
)


@dataclass(frozen=True)
class Host:
    os: Mapping[str, str]
    machine: str
    fips: bool
    memory: int | None
    var_free: int
    network_manager: str | None
    selinux: str
    selinux_policy: str | None
    interface: Mapping[str, str | int] | None
    is_root: bool = True

    @property
    def os_name(self) -> str:
        return f"{self.os.get('ID', 'an unknown system')} {self.os.get('VERSION_ID', '')}".strip()

    @property
    def architecture(self) -> str:
        return _GO_NAMES.get(self.machine, self.machine)


@dataclass(frozen=True)
class Wanted:
    """What the cluster shows of itself. None and empty are no evidence."""

    architectures: Collection[str] = ()
    fips: bool | None = None
    network_type: str = ""
    mtu: int | None = None


@dataclass(frozen=True)
class Setting:
    """What the inventory says of the scale-up and of this host's part in it."""

    release: Version
    playbook: Version
    role: str = "node"
    disabled: Collection[str] = ()
    enterprise_docker: bool = False


def on_its_own(name: str, host: Host, setting: Setting) -> Iterator[Finding]:
    is_4x = setting.release >= (4,)
    yield from _operating_system(name, host, setting.release)
    yield from _size(name, host, setting.role, setting.disabled)
    if setting.role == "etcd":
        return
    if host.network_manager is None:
        yield UNMEASURED.about(name, what="whether NetworkManager runs", why="systemctl gave no answer").only_warning(
            is_4x
        )
    elif host.network_manager != "active":
        yield NETWORK_MANAGER.about(name).only_warning(is_4x)
    if host.selinux != "enforcing" or host.selinux_policy not in (None, "targeted"):
        # On 4.x the playbook sets SELinux booleans, which it cannot do while SELinux is off.
        off = host.selinux == "disabled"
        stops = off if is_4x else setting.enterprise_docker and (off or setting.playbook >= (3, 11, 120))
        yield SELINUX.about(name, mode=host.selinux, policy=host.selinux_policy or "unset").only_warning(not stops)


def against_cluster(name: str, host: Host, release: Version, wanted: Wanted) -> Iterator[Finding]:
    if wanted.architectures and host.architecture not in wanted.architectures:
        finding = ARCHITECTURE.about(name, architecture=host.architecture, cluster=sorted(wanted.architectures))
        yield finding.only_warning(release < (4,))
    if wanted.fips is not None and wanted.fips != host.fips:
        yield FIPS.about(name, host_state="on" if host.fips else "off", cluster_state="on" if wanted.fips else "off")
    if wanted.mtu and not host.interface:
        yield UNMEASURED.about(name, what="the MTU", why="this host has no default route").only_warning()
    elif wanted.mtu and host.interface:
        mtu, ovn = int(host.interface["mtu"]), wanted.network_type == "OVNKubernetes"
        needed = wanted.mtu + (OVN_BUDGET if ovn else SDN_BUDGET)
        if mtu < needed and (ovn or wanted.network_type == "OpenShiftSDN"):
            finding = MTU.about(name, interface=host.interface["name"], mtu=mtu, cluster_mtu=wanted.mtu, needed=needed)
            yield finding.only_warning(not ovn or mtu >= wanted.mtu + OVN_LEAST)


def _operating_system(name: str, host: Host, release: Version) -> Iterator[Finding]:
    system = host.os.get("ID", "")
    version = parse_version(f"{host.os.get('VERSION_ID')}.0") or (0,)
    like_rhel = bool(_RHEL_FAMILY & {system, *host.os.get("ID_LIKE", "").split()})
    if release < (4,):
        needed, suits, refused = "RHEL 7", (like_rhel and version[0] == 7) or system == "fedora", True
    elif release < (4, 9):
        needed, suits, refused = "RHEL 7", like_rhel and version[0] == 7, False
    elif release < (4, 19):
        # The playbook picks its packages from a table by major version, and stops on one that is not there.
        needed, majors = next(_PACKAGED[since] for since in _PACKAGED if release >= since)
        # It compares the minor version only on RHEL itself: CentOS Stream has none.
        too_old = release >= (4, 10) and system == "rhel" and version < (8, 4)
        suits, refused = like_rhel and version[0] in majors and not too_old, True
    else:
        needed, suits, refused = "RHCOS", False, False
    if not suits:
        finding = OS_UNSUPPORTED.about(name, os=host.os_name, release=dotted(release), needed=needed)
        yield finding.only_warning(not refused if like_rhel else system == "fedora")


def _size(name: str, host: Host, role: str, disabled: Collection[str]) -> Iterator[Finding]:
    off = [check for check in ("memory_availability", "disk_availability") if check in disabled or "*" in disabled]
    if off:
        yield DISABLED.about(name, names=off, how=" through its wildcard *" if "*" in disabled else "")
    if "memory_availability" not in off and not host.memory:
        yield UNMEASURED.about(name, what="the size of the memory", why="/proc/meminfo does not show it").only_warning()
    if "memory_availability" not in off and host.memory and host.memory + MEMORY_FORGIVEN < MEMORY[role]:
        yield LOW_MEMORY.about(name, has_gib=round(host.memory / GIB, 1), needs_gib=MEMORY[role] // GIB, role=role)
    if "disk_availability" not in off and host.var_free < DISK[role]:
        yield LOW_DISK.about(name, has_gb=host.var_free // GB, needs_gb=DISK[role] // GB, role=role)
