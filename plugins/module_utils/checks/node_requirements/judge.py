"""Decide whether a new host's OS, FIPS mode, MTU and size meet the cluster's requirements."""

from __future__ import annotations

import re
import shlex
from dataclasses import dataclass, field
from datetime import datetime
from typing import Collection, Iterator, Mapping, Sequence

from ...core.findings import ERROR, FAIL, PASS, SKIP, WARN, Codes, Finding, Observed, known
from ...core.versions import dotted
from ...playbooks.releases import Playbook

GB, GIB = 10**9, 2**30
# These are openshift_health_checker's thresholds, which the documentation repeats for 4.x workers. It allows a margin
# for the memory that the kernel reserves.
MEMORY = {"master": 16 * GIB, "node": 8 * GIB, "etcd": 8 * GIB}
MEMORY_MARGIN = 1 * GIB
DISK = {"master": 40 * GB, "node": 15 * GB, "etcd": 20 * GB}
# Overlay overhead in bytes: the minimum that OVN needs to start, and what the network operator reserves.
OVN_LEAST, OVN_LEAST_WITH_IPV6, OVN_BUDGET, SDN_BUDGET = 58, 78, 100, 50

_RHEL_FAMILY = {"rhel", "centos", "ol"}
_GO_NAMES = {"x86_64": "amd64", "aarch64": "arm64"}

CODES = Codes()
OK = CODES.add("ok", PASS, "{os} on {architecture} suits OpenShift {release}.")
OS_UNSUPPORTED = CODES.add(
    "os_unsupported",
    FAIL,
    "This host runs {os}, and OpenShift {release} needs {needed}.",
    "Install {needed} on it.",
    note="Warns for a RHEL variant or version that the playbook does not refuse. Also warns from 4.19, where "
    "cluster_health blocks.",
)
ARCHITECTURE = CODES.add(
    "architecture_mismatch",
    FAIL,
    "This host is {architecture}, and the cluster's nodes are {cluster}. The release image would not run on it.",
    "Use a host of the cluster's architecture, or move the cluster to the multi-architecture payload.",
    note="Warns on 3.x. A cluster on the multi-architecture payload accepts any architecture.",
)
FIPS = CODES.add(
    "fips_mismatch",
    FAIL,
    "FIPS mode is {host_state} on this host, but {cluster_state} in the pool worker.",
    "Reinstall the host with FIPS mode {cluster_state}.",
)
NOT_ROOT = CODES.add(
    "not_root",
    WARN,
    "Ansible is not root on this host. The gate does not need that, but the scale-up fails without it.",
    "Set ansible_become=true, or pass --become to the scale-up.",
)
LOW_MEMORY = CODES.add(
    "low_memory",
    WARN,
    "This host has {has_gib:.1f} GiB of memory, and {needs_gib} GiB are recommended for a {role}.",
    "Add memory, or list memory_availability in openshift_disable_check.",
)
LOW_DISK = CODES.add(
    "low_disk",
    WARN,
    "/var has {has_gb:.0f} GB free, and {needs_gb} GB are recommended for a {role}.",
    "Add space, or list disk_availability in openshift_disable_check.",
)
DISABLED = CODES.add("disabled", SKIP, "openshift_disable_check turns off {names}{how}.")
NETWORK_MANAGER = CODES.add(
    "network_manager_inactive",
    FAIL,
    "NetworkManager is not active, and the node's DNS and network are set up through it.",
    "Install it if necessary, and run: systemctl enable --now NetworkManager",
    note="Warns on 4.x, where the playbook does not test it.",
)
UNMEASURED = CODES.add(
    "unmeasured",
    ERROR,
    "Could not tell {what}: {why}.",
    "Check the value on the host. If the host is only slow, raise preflight_timeout.",
    note="Warns if a wrong value would only warn, or if the value is missing from the cluster.",
)
UNCOMPARED = UNMEASURED.reworded(UNMEASURED.summary, "Repair that in the cluster, and run the gate again.", WARN)
UNMANAGED = CODES.add(
    "interface_unmanaged",
    WARN,
    "NetworkManager does not manage {interface}, so the script that sets up the node's DNS would never run.",
    "Remove NM_CONTROLLED=no from /etc/sysconfig/network-scripts/ifcfg-{interface}, and restart NetworkManager.",
)
OLD_KERNEL = CODES.add(
    "kernel_too_old",
    FAIL,
    "This host runs the kernel {kernel}, but on {os} the playbook requires {needed} or later.",
    "Update the kernel, and then reboot. Run: yum update kernel",
)
SWAP_UNIT = CODES.add(
    "swap_unit",
    FAIL,
    "The units {units} turn swap on at each boot, and {playbook} leaves them enabled. After the scale-up's reboot the "
    "kubelet would not start.",
    "Run: systemctl disable --now {quoted}",
    note="Warns on 3.x, where the scale-up does not reboot and the kubelet may be configured to allow swap.",
)
FIREWALLD = CODES.add(
    "firewalld_enabled",
    WARN,
    "firewalld is enabled, and {playbook} does not disable it. It would block the masters from the kubelet's port "
    "10250.",
    "Run: systemctl disable --now firewalld",
)
SELINUX = CODES.add(
    "selinux",
    FAIL,
    "SELinux is {mode} with the policy {policy}; it should be enforcing and targeted.",
    "Set SELINUX=enforcing and SELINUXTYPE=targeted in /etc/selinux/config, and reboot.",
    note="Fails on 4.x if SELinux is disabled. On openshift-enterprise 3.x without CRI-O, fails if it is disabled "
    "or, from 3.11.120, is not enforcing and targeted. Otherwise it warns.",
)
MTU = CODES.add(
    "mtu_too_small",
    FAIL,
    "{interface} has an MTU of {mtu}, but the cluster network's MTU of {cluster_mtu} needs {needed} with the overlay.",
    "Raise the interface's MTU to that of the other nodes.",
    note="Fails if OVN would not start. Otherwise it warns, because the node joins but drops large packets.",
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
    kernel: str = ""
    is_unmanaged: bool = False
    firewalld: bool = False
    swap_units: Sequence[str] = ()

    @property
    def os_name(self) -> str:
        return f"{self.os.get('ID', 'an unknown system')} {self.os.get('VERSION_ID', '')}".strip()

    @property
    def architecture(self) -> str:
        return _GO_NAMES.get(self.machine, self.machine)


@dataclass(frozen=True)
class Wanted:
    """The cluster's requirements. A value that is None or empty is not compared, and `unknown` may say why."""

    architectures: Collection[str] = ()
    fips: bool | None = None
    network_type: str = ""
    mtu: int | None = None
    has_ipv6: bool = False
    unknown: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Setting:
    """The inventory's settings for the scale-up and for this host."""

    playbook: Playbook
    role: str = "node"
    disabled: Collection[str] = ()
    enterprise_docker: bool = False


@dataclass(frozen=True)
class Seen:
    host: Host
    setting: Setting
    wanted: Observed[Wanted]


def judge(name: str, seen: Seen, now: datetime) -> Iterator[Finding]:
    host, playbook = seen.host, seen.setting.playbook
    # If the cluster cannot be read, its release is only a guess, so `known` stops the check here.
    found = [*on_its_own(name, host, seen.setting), *against_cluster(name, host, playbook, known(seen.wanted))]
    if not host.is_root:
        found.append(NOT_ROOT.about(name))
    yield from found
    if all(finding.status is SKIP for finding in found):
        yield OK.about(name, os=host.os_name, architecture=host.architecture, release=dotted(playbook.release))


def on_its_own(name: str, host: Host, setting: Setting) -> Iterator[Finding]:
    is_4x = not setting.playbook.is_3x
    yield from _operating_system(name, host, setting.playbook)
    yield from _size(name, host, setting.role, setting.disabled)
    needed = setting.playbook.oldest_kernel(host.os.get("ID", ""), host.os.get("VERSION_ID", ""))
    if needed and host.kernel and _numbers(host.kernel) < _numbers(needed):
        yield OLD_KERNEL.about(name, kernel=host.kernel, os=host.os_name, needed=needed)
    if setting.role == "etcd":
        return
    if host.swap_units and not setting.playbook.disables_swap_units:
        units = {"units": host.swap_units, "quoted": shlex.join(host.swap_units)}
        yield SWAP_UNIT.about(name, playbook=str(setting.playbook), **units).only_warning(not is_4x)
    if host.firewalld and setting.playbook.leaves_firewalld:
        yield FIREWALLD.about(name, playbook=str(setting.playbook))
    if host.network_manager is None:
        yield UNMEASURED.about(name, what="whether NetworkManager runs", why="systemctl gave no answer").only_warning(
            is_4x
        )
    elif host.network_manager != "active":
        yield NETWORK_MANAGER.about(name).only_warning(is_4x)
    elif host.is_unmanaged and host.interface and not is_4x:
        yield UNMANAGED.about(name, interface=host.interface["name"])
    if host.selinux != "enforcing" or host.selinux_policy not in (None, "targeted"):
        # On 4.x the playbook sets SELinux booleans, which it cannot do while SELinux is off.
        off = host.selinux == "disabled"
        stops = off if is_4x else setting.enterprise_docker and (off or setting.playbook.docker_needs_enforcing_selinux)
        yield SELINUX.about(name, mode=host.selinux, policy=host.selinux_policy or "unset").only_warning(not stops)


def against_cluster(name: str, host: Host, playbook: Playbook, wanted: Wanted) -> Iterator[Finding]:
    yield from (UNCOMPARED.about(name, what=what, why=why) for what, why in wanted.unknown.items())
    if wanted.architectures and host.architecture not in wanted.architectures:
        finding = ARCHITECTURE.about(name, architecture=host.architecture, cluster=sorted(wanted.architectures))
        yield finding.only_warning(playbook.is_3x)
    if wanted.fips is not None and wanted.fips != host.fips:
        yield FIPS.about(name, host_state="on" if host.fips else "off", cluster_state="on" if wanted.fips else "off")
    if wanted.mtu and not host.interface:
        yield UNMEASURED.about(name, what="the MTU", why="this host has no default route").only_warning()
    elif wanted.mtu and host.interface:
        mtu, ovn = int(host.interface["mtu"]), wanted.network_type == "OVNKubernetes"
        needed = wanted.mtu + (OVN_BUDGET if ovn else SDN_BUDGET)
        if mtu < needed and (ovn or wanted.network_type == "OpenShiftSDN"):
            finding = MTU.about(name, interface=host.interface["name"], mtu=mtu, cluster_mtu=wanted.mtu, needed=needed)
            yield finding.only_warning(
                not ovn or mtu >= wanted.mtu + (OVN_LEAST_WITH_IPV6 if wanted.has_ipv6 else OVN_LEAST)
            )


def _numbers(kernel: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", kernel.partition(".el")[0])]


def _operating_system(name: str, host: Host, playbook: Playbook) -> Iterator[Finding]:
    system, rhel = host.os.get("ID", ""), playbook.rhel
    like_rhel = bool(_RHEL_FAMILY & {system, *host.os.get("ID_LIKE", "").split()})
    if not (like_rhel and rhel.takes(system, host.os.get("VERSION_ID"))) and not (
        playbook.is_3x and system == "fedora"
    ):
        finding = OS_UNSUPPORTED.about(name, os=host.os_name, release=dotted(playbook.release), needed=rhel.name)
        yield finding.only_warning(not rhel.enforced if like_rhel else system == "fedora")


def _size(name: str, host: Host, role: str, disabled: Collection[str]) -> Iterator[Finding]:
    off = [check for check in ("memory_availability", "disk_availability") if check in disabled or "*" in disabled]
    if off:
        yield DISABLED.about(name, names=off, how=" through its wildcard *" if "*" in disabled else "")
    if "memory_availability" not in off and not host.memory:
        yield UNMEASURED.about(name, what="the size of the memory", why="/proc/meminfo does not show it").only_warning()
    if "memory_availability" not in off and host.memory and host.memory + MEMORY_MARGIN < MEMORY[role]:
        yield LOW_MEMORY.about(name, has_gib=round(host.memory / GIB, 1), needs_gib=MEMORY[role] // GIB, role=role)
    if "disk_availability" not in off and host.var_free < DISK[role]:
        yield LOW_DISK.about(name, has_gb=host.var_free // GB, needs_gb=DISK[role] // GB, role=role)
