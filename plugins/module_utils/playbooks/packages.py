"""The packages that each version of openshift-ansible installs on a new node, and how."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any, Mapping, Sequence, Tuple

from ..core.values import to_text, to_words
from ..core.versions import Version, dotted, parse_version
from .inventory import Inventory
from .releases import LAST_WITH_RHEL, Playbook

# A placeholder for the cri-o version that the playbook picks from the host's package list.
LISTED_CRIO = "LISTED_CRIO"

# Each row has package names, the first branch that installs them, and the first branch that no longer does.
_Table = Sequence[Tuple[str, Version, Version]]
_EVER, _NEVER = (0,), (5,)

# roles/openshift_node/defaults/main.yml, at the tip of each 4.x branch.
_NODE_4: _Table = (
    ("cri-o", _EVER, (4, 4)),
    ("cri-o-{kubernetes}.*", (4, 4), (4, 7)),
    (f"cri-o-{LISTED_CRIO} conmon", (4, 7), _NEVER),
    ("openshift-clients openshift-hyperkube", _EVER, (4, 2)),
    ("openshift-clients-{release}* openshift-hyperkube-{release}*", (4, 2), (4, 4)),
    ("openshift-clients-{release}.* openshift-hyperkube-{release}.*", (4, 4), (4, 5)),
    ("openshift-clients-{release}*", (4, 5), _NEVER),
    ("openshift-hyperkube-{release}*", (4, 5), (4, 16)),
    ("openshift-kubelet-{release}*", (4, 16), _NEVER),
    ("podman", (4, 5), _NEVER),
    ("cri-tools runc", (4, 7), _NEVER),
    ("ose-aws-ecr-image-credential-provider", (4, 14), _NEVER),
    ("ose-azure-acr-image-credential-provider ose-gcp-gcr-image-credential-provider", (4, 15), _NEVER),
    ("crun netavark", (4, 17), _NEVER),
    ("afterburn", (4, 18), _NEVER),
)
_RHEL_7 = "policycoreutils-python bridge-utils container-storage-setup ceph-common"
_BASE_4: _Table = (
    (
        "kernel systemd selinux-policy-targeted setools-console dracut-network passwd openssh-server openssh-clients "
        "skopeo containernetworking-plugins nfs-utils NetworkManager dnsmasq lvm2 iscsi-initiator-utils sg3_utils "
        "device-mapper-multipath xfsprogs e2fsprogs mdadm cryptsetup chrony logrotate sssd shadow-utils sudo coreutils "
        "less tar xz gzip bzip2 rsync tmux nmap-ncat net-tools bind-utils strace bash-completion vim-minimal nano "
        "authconfig iptables-services",
        _EVER,
        _NEVER,
    ),
    (_RHEL_7, _EVER, (4, 9)),
    ("cloud-utils-growpart", _EVER, (4, 3)),
    ("podman", _EVER, (4, 5)),
    ("cri-tools runc", _EVER, (4, 7)),
    ("cifs-utils", (4, 3), _NEVER),
    ("NetworkManager-ovs", (4, 6), _NEVER),
    ("openvswitch2.13", (4, 6), (4, 9)),
    ("jq", (4, 7), _NEVER),
    ("libseccomp", (4, 9), _NEVER),
    ("NetworkManager-libreswan libreswan", (4, 15), _NEVER),
)
_ON_RHEL_7: _Table = ((f"openvswitch2.13 {_RHEL_7}", (4, 9), _NEVER),)
_ON_LATER_RHEL: _Table = (
    ("openvswitch2.15", (4, 9), (4, 11)),
    ("openvswitch2.17", (4, 11), (4, 12)),
    ("openvswitch3.1", (4, 12), _NEVER),
    ("policycoreutils-python-utils", (4, 9), _NEVER),
)
_BY_ARCHITECTURE = {
    "x86_64": ["microcode_ctl", "irqbalance", "biosdevname", "glusterfs-fuse"],
    "aarch64": ["irqbalance"],
    "ppc64le": ["irqbalance"],
    "s390x": ["s390utils-base"],
}

# roles/openshift_node/tasks/install.yml and playbooks/init/base_packages.yml.
_NODE_3: _Table = (
    ("{product}-node{version}", _EVER, _NEVER),
    ("{product}-clients{version} conntrack-tools", (3, 10), _NEVER),
    ("{product}{version} {product}-hyperkube{version}", (3, 11), _NEVER),
    ("iproute dbus-python PyYAML libsemanage-python yum-utils python-docker-py python-ipaddress", (3, 11), _NEVER),
)
# default_r_openshift_node_image_prep_packages.
_PREPARATION_3: _Table = (
    (
        "ansible bash-completion dnsmasq ntp logrotate httpd-tools bind-utils firewalld libselinux-python openssl "
        "python-dbus glusterfs-fuse device-mapper-multipath nfs-utils iscsi-initiator-utils ceph-common atomic "
        "cifs-utils samba-common samba-client",
        (3, 11),
        _NEVER,
    ),
)
_PRODUCTS = {"openshift-enterprise": "atomic-openshift", "origin": "origin"}


@dataclass(frozen=True)
class Installation:
    """What the playbook installs on one host, and how. `specs` use the syntax of `dnf install`."""

    specs: Sequence[str]
    release: Version
    kubernetes: Version | None = None
    """The oldest cri-o version that the playbook accepts, or None if the playbook does not list cri-o packages."""
    upgrades: bool = False
    may_erase: bool = False
    disabled_module: str | None = None
    lifts_excludes: bool = False
    adds_repositories: bool = False

    def age_of_crio(self, version: str) -> int:
        """Return -1, 0 or 1 if this cri-o is for an older, the same or a newer Kubernetes."""
        minor, wanted = (parse_version(version) or ())[:2], self.kubernetes or ()
        return (minor > wanted) - (minor < wanted)

    def is_of_later_release(self, version: str) -> bool:
        return (parse_version(version) or ())[:2] > self.release


def installs_packages(playbook: Playbook) -> bool:
    return playbook.release <= LAST_WITH_RHEL


def package_manager(major: str) -> str:
    """Return the package manager that Ansible's `package` module uses on this major version of RHEL."""
    return "yum" if major == "7" else "dnf"


def installation(playbook: Playbook, inventory: Inventory, host: str, major: str, machine: str) -> Installation | None:
    """Return what the playbook installs on `host`, or None if the inventory does not name the 3.x product."""
    facts = {"ansible_distribution_major_version": major, "ansible_architecture": machine}
    inventory = inventory.with_defaults(facts)
    return _on_3x(playbook, inventory, host) if playbook.is_3x else _on_4x(playbook, inventory, host, major, machine)


def _names(table: _Table, playbook: Playbook, **blanks: str) -> list[str]:
    rows = (names for names, since, until in table if since <= playbook.version < until)
    return [name.format(**blanks) for names in rows for name in names.split()]


def _on_4x(playbook: Playbook, inventory: Inventory, host: str, major: str, machine: str) -> Installation:
    release, version = playbook.release, playbook.version
    # There was no OpenShift on Kubernetes 1.15.
    kubernetes = (1, release[1] + (13 if release >= (4, 3) else 12))
    set_by_tasks = {"l_cluster_version": dotted(release), "l_kubernetes_version": dotted(kubernetes)}
    inventory = inventory.with_defaults({**set_by_tasks, "crio_latest": LISTED_CRIO})

    def listed(name: str, default: Sequence[str], key: str | None = None) -> list[str]:
        """Return the inventory's package list `name`, or else the role's default."""
        value: Any = inventory.variable(host, name)
        if key and isinstance(value, Mapping):
            value = value.get(key, [])
        return list(default) if value is None else to_words(value, name)

    node = _names(_NODE_4, playbook, release=dotted(release), kubernetes=dotted(kubernetes))
    by_major = _names(_ON_RHEL_7 if major == "7" else _ON_LATER_RHEL, playbook)
    support = [
        *listed("openshift_node_support_packages_base", _names(_BASE_4, playbook)),
        *listed("openshift_node_support_packages_by_os_major_version", by_major, major),
        *listed("openshift_node_support_packages_by_arch", _BY_ARCHITECTURE.get(machine, []), machine),
    ]
    specs = [*listed("openshift_node_packages", node), *listed("openshift_node_support_packages", support)]
    return Installation(
        listed("openshift_packages", specs) if version >= (4, 9) else specs,
        release,
        kubernetes if version >= (4, 7) else None,
        upgrades=version >= (4, 2),
        may_erase=version >= (4, 11),
        disabled_module=f"container-tools:rhel{major}" if version >= (4, 18) else None,
    )


def _on_3x(playbook: Playbook, inventory: Inventory, host: str) -> Installation | None:
    def value(name: str, default: Any = None) -> Any:
        return inventory.variable(host, name, default)

    kind = to_text(value("openshift_deployment_type") or value("deployment_type"))
    product = value("openshift_service_type") or _PRODUCTS.get(kind)
    if not product:
        return None
    version = _version_suffix(to_text(value("openshift_pkg_version", f"-{dotted(playbook.release)}*")))
    specs = _names(_NODE_3, playbook, product=product, version=version)
    if playbook.version >= (3, 11):
        own = "openshift_node_image_prep_packages"
        usual = value(f"default_r_{own}", _names(_PREPARATION_3, playbook))
        specs += to_words(value(f"r_{own}", [*to_words(usual, own), *to_words(value(own), own)]), own)
        specs += _runtime(inventory, host)
        specs += [f"{product}-{name}{version.rstrip('*')}*" for name in _excluders(inventory, host)]
    adds = kind == "origin" or any(value(name) for name in ("openshift_additional_repos", "rhsub_user", "rhsub_ak"))
    return Installation(list(dict.fromkeys(specs)), playbook.release, lifts_excludes=True, adds_repositories=adds)


def _version_suffix(version: str) -> str:
    """Convert a version to a package name suffix, like the filter lib_utils_oo_image_tag_to_rpm_version."""
    version = re.sub(r"^v([^-]*).*", r"\1", version)
    return f"-{version}" if version and not version.startswith("-") else version


def _runtime(inventory: Inventory, host: str) -> list[str]:
    pinned = inventory.variable(host, "docker_version")
    docker = [] if inventory.flag(host, "openshift_use_crio_only") else [f"docker-{pinned}" if pinned else "docker"]
    return [*docker, *(["cri-o", "cri-tools"] if inventory.flag(host, "openshift_use_crio") else []), "skopeo"]


def _excluders(inventory: Inventory, host: str) -> list[str]:
    def enabled(name: str, default: bool) -> bool:
        return inventory.flag(host, f"openshift_enable_{name}", inventory.flag(host, f"enable_{name}", default))

    switches = {"excluder": "openshift_excluder", "docker-excluder": "docker_excluder"}
    return [package for package, switch in switches.items() if enabled(switch, enabled("excluders", True))]
