"""The behaviour that differs between OpenShift releases and openshift-ansible versions.

Checks use these properties instead of comparing versions themselves.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Iterator, Sequence

from ..core.versions import Version, dotted, parse_version, with_patch

LAST_3X = (3, 11)
LAST_WITH_RHEL = (4, 18)

# The files that roles/openshift_master_certificates copies to a new master, keyed by the first release that does.
AGGREGATOR_FILES = ("aggregator-front-proxy.crt", "aggregator-front-proxy.key", "aggregator-front-proxy.kubeconfig")
_MASTER_FILES = {
    (3, 0): (
        *("admin.crt", "admin.key", "admin.kubeconfig", "service-signer.crt", "service-signer.key", "ca-bundle.crt"),
        *("master.kubelet-client.crt", "master.kubelet-client.key", "serviceaccounts.private.key"),
        *("master.proxy-client.crt", "master.proxy-client.key", "serviceaccounts.public.key"),
    ),
    (3, 7): ("client-ca-bundle.crt",),
    (3, 10): (*AGGREGATOR_FILES, "front-proxy-ca.crt", "front-proxy-ca.key"),
}


def release_of_kubernetes(version: Version | None) -> Version | None:
    """Return the OpenShift 3 release for a Kubernetes version. OpenShift 3.N is Kubernetes 1.N, up to 3.11."""
    return (3, version[1]) if version and version[:2] <= (1, 11) else None


def approvers_that_count(from_a_node: bool, multus: bool, for_a_kubelet: bool) -> Iterator[Version]:
    """Yield the machine approver's counting rules that include this pending CSR.

    Each rule is identified by the release that introduced it.
    """
    # cluster-machine-approver's pkg/controller/csr_check.go, at the tip of each release branch.
    counts = {(4, 1): True, (4, 11): from_a_node, (4, 14): from_a_node and not multus, (4, 16): for_a_kubelet}
    return (since for since, counted in counts.items() if counted)


@dataclass(frozen=True)
class Rhel:
    """The RHEL versions that a release supports. If `enforced` is set, the playbook stops on any other."""

    name: str
    majors: Sequence[int] = ()
    enforced: bool = False
    oldest: Version = (0,)

    def takes(self, system: str, version_id: str | None) -> bool:
        version = parse_version(f"{version_id}.0") or (0,)
        # The playbook compares the minor version only on RHEL itself: CentOS Stream has none.
        return version[0] in self.majors and (system != "rhel" or version >= self.oldest)


@dataclass(frozen=True)
class Playbook:
    """openshift-ansible of `version`, on a cluster of `release`."""

    release: Version
    version: Version

    @classmethod
    def of(cls, release: Version, version: Version | None = None) -> Playbook:
        """Return the playbook for a release. `version` defaults to the newest for that release."""
        return cls(release[:2], with_patch(version or release))

    def __str__(self) -> str:
        return f"openshift-ansible {dotted(self.version)}"

    @property
    def is_3x(self) -> bool:
        return self.release < (4,)

    # How a node joins

    @property
    def bootstraps(self) -> bool:
        """Whether nodes get certificates through CSRs and the control plane runs as pods.

        Before 3.10, a master signs the certificates.
        """
        return self.release >= (3, 10)

    @property
    def node_name_variable(self) -> str:
        return "openshift_kubelet_name_override" if self.bootstraps else "openshift_hostname"

    @property
    def refuses_name_override(self) -> bool:
        return self.is_3x and (3, 10, 54) <= self.version < (4,)

    @property
    def refuses_registered_hosts(self) -> bool:
        return self.version >= (4,)

    @property
    def searches_node_list_as_text(self) -> bool:
        return self.version >= (4, 2)

    @property
    def join_files(self) -> list[str]:
        """The files that an earlier join leaves on a host and that the playbook keeps."""
        if self.is_3x:
            return [f"/etc/origin/node/{name}" for name in ("bootstrap.kubeconfig", "node.kubeconfig", "certificates")]
        return ["/etc/kubernetes/kubeconfig", "/var/lib/kubelet/kubeconfig", "/etc/machine-config-daemon/currentconfig"]

    @property
    def awaits_sync_annotation(self) -> bool:
        return (3, 10, 52) <= self.version < (3, 11) or self.version >= (3, 11, 4)

    @property
    def awaits_sync_pods(self) -> bool:
        """Whether a master scale-up waits for the sync pods."""
        return self.version >= (3, 10, 42)

    @property
    def approver_counting(self) -> Version:
        return max((s for s in approvers_that_count(True, False, True) if s <= self.release), default=(4, 1))

    def approver_allowance(self, nodes: int, machines: int) -> int:
        """Return how many pending CSRs the cluster's size adds to the machine approver's limit."""
        return 0 if self.release < (4, 2) else machines if self.release < (4, 10) else max(machines, nodes)

    # The host

    @property
    def rhel(self) -> Rhel:
        if self.is_3x or self.release < (4, 9):
            return Rhel("RHEL 7", [7], enforced=self.is_3x)
        # The playbook picks its packages from a table by major version, and stops on one that is not there.
        if self.release == (4, 9):
            return Rhel("RHEL 7 or 8", [7, 8], enforced=True)
        if self.release < LAST_WITH_RHEL:
            return Rhel("RHEL 8.4 or a later 8", [8], enforced=True, oldest=(8, 4))
        if self.release == LAST_WITH_RHEL:
            return Rhel("RHEL 8.4 or later, up to 9", [8, 9], enforced=True, oldest=(8, 4))
        return Rhel("RHCOS")

    @property
    def docker_needs_enforcing_selinux(self) -> bool:
        return self.version >= (3, 11, 120)

    def oldest_kernel(self, system: str, version_id: str) -> str | None:
        """Return the oldest kernel that playbooks/init/base_packages.yml accepts, or None if it accepts any."""
        oldest = {"7.5": "3.10.0-862.31.1", "7.6": "3.10.0-957.27.2", "7.7": "3.10.0-1062"}
        return oldest.get(version_id) if system == "rhel" and (3, 11, 143) <= self.version < (4,) else None

    @property
    def disables_swap_units(self) -> bool:
        """Whether the playbook disables systemd swap units. Earlier versions handle only /etc/fstab."""
        return self.version >= (4, 11)

    @property
    def leaves_firewalld(self) -> bool:
        """Whether the playbook ignores firewalld. 3.x opens its ports, and later 4.x versions disable it."""
        return (4,) <= self.version < (4, 1, 13)

    # The 4.x config server

    @property
    def asks_api_int(self) -> bool:
        return self.version >= (4, 4)

    def bootstrap_server(self, api: str, port: object) -> str:
        """Derive openshift_node_bootstrap_server as roles/openshift_node/defaults/main.yml does, bugs included."""
        stem = api.rpartition(":")[0]
        if self.asks_api_int:
            stem = re.sub("://api-int|://api" if self.version >= (4, 13) else "://api", "://api-int", stem)
        return f"{stem}:{port}"

    @property
    def ignition_headers(self) -> dict[str, str]:
        """The playbook's headers for the Ignition request.

        The server converts the config to the requested version, and that conversion can fail.
        """
        sent = {"User-Agent": "Ignition/0.35.0" if self.version >= (4, 6) else "ansible-httpget"}
        if self.version >= (4, 11):
            sent["Accept"] = "application/vnd.coreos.ignition+json; version=3.2.0"
        return sent

    # The 3.x masters

    @property
    def master_files(self) -> list[str]:
        return [name for since, names in _MASTER_FILES.items() if self.release >= since for name in names]

    @property
    def api_server_settings(self) -> list[str]:
        """The API server's environment files. They depend on the release, because an upgrade leaves old ones."""
        if self.bootstraps:
            return ["/etc/origin/master/master.env"]
        products = ("atomic-openshift", "origin")
        return [f"/etc/sysconfig/{product}-{unit}" for unit in ("master-api", "master") for product in products]

    @property
    def honours_openshift_ca_host(self) -> bool:
        return self.release >= (3, 10)

    @property
    def creates_node_groups(self) -> bool:
        """Whether a scale-up creates the ConfigMap of each group in openshift_node_groups."""
        return self.release == (3, 11)

    @property
    def refuses_a_chain_as_ca(self) -> bool:
        """Whether playbooks/init/sanity_checks.yml refuses a ca.crt with several certificates."""
        return (3, 11, 144) <= self.version < (4,)

    # The 3.x etcd CA

    @property
    def etcd_client_networks(self) -> Sequence[str]:
        """The network plugins whose nodes get an etcd client certificate."""
        if self.release <= (3, 6):
            return ["flannel"]
        return ["flannel", "calico", "contiv", "kuryr"] if self.release < (3, 10) else []

    @property
    def tests_networks_with_bool(self) -> bool:
        """Whether the playbook applies `| bool` to the network switches.

        Without it, a lower-case `false` in an INI file is a string and counts as true.
        """
        return self.release <= (3, 6)

    def pins_first_etcd_member(self, migrating: bool, for_a_client: bool) -> bool:
        """Whether the signing play sets etcd[0] as the CA host, so that only -e can override it."""
        if self.version < (3, 6, 173, 0, 115) or (3, 7) <= self.version < (3, 7, 45):
            return True
        return self.release <= (3, 7) if migrating else self.release <= (3, 6) and for_a_client

    @property
    def searches_for_etcd_ca(self) -> bool:
        return self.release < (3, 10)

    @property
    def etcd_play_may_set_up_ca(self) -> bool:
        return self.release >= (3, 7)

    @property
    def etcd_play_sets_up_ca(self) -> bool:
        """Whether the etcd playbook always sets up the CA.

        3.11 may not: on Ansible 2.7 and later, `etcd_ca_setup: False` from a later import_role applies to the whole
        play.
        """
        return (3, 7) <= self.release < (3, 11)

    @property
    def master_play_sets_up_etcd_ca(self) -> bool:
        return (3, 7) <= self.release < (3, 9)

    # Gluster

    @property
    def has_gluster_step(self) -> bool:
        return self.version >= (3, 10, 30)

    def heketi_deployment(self, name: str) -> str | None:
        """Return the DeploymentConfig whose key the playbook prefers to the inventory's key, if any."""
        if self.version >= (3, 11, 147):
            # The installation deletes this DeploymentConfig, so these playbooks normally use the inventory's key.
            return f"deploy-heketi-{name}"
        return f"heketi-{name}" if self.version >= (3, 11, 74) else None

    # What the playbook needs before it starts

    def includes(self, *firsts: Version) -> bool:
        """Whether a 3.x playbook includes a change. `firsts` are the first versions that have it, one per release."""
        own = [first for first in firsts if first[:2] == self.version[:2]]
        return self.is_3x and self.version >= max(own or firsts)

    @property
    def refuses_embedded_etcd(self) -> bool:
        return (3, 7) <= self.release < (3, 10)

    @property
    def embedded_etcd_switches(self) -> Sequence[str]:
        return ["openshift_node_bootstrap", *["openshift_master_unsupported_embedded_etcd"] * (self.release < (3, 9))]

    @property
    def gathers_every_host(self) -> bool:
        """Whether the playbook gathers facts from every host.

        Later playbooks skip the existing nodes. Earlier ones gather facts only from the hosts that they work on.
        """
        return (3, 7) <= self.release < (3, 9)

    @property
    def ansible(self) -> tuple[Version, Version]:
        """The oldest Ansible that the playbook accepts, and the first that its requirements.txt or README excludes."""
        # A minimum below 2.9 never matters, because an older Ansible cannot load this collection.
        ranges: dict[Version, tuple[Version, Version]] = {
            (3, 0): ((2, 4), (2, 8)),
            (3, 11): ((2, 6), (2, 10)),
            (4, 4): ((2, 9, 1), (2, 10)),
            (4, 5): ((2, 9, 5), (2, 10)),
            (4, 11): ((2, 12, 2), (2, 14)),
            (4, 13): ((2, 12, 2), (2, 17)),
        }
        return ranges[max(since for since in ranges if since <= self.version)]

    @property
    def controller_programs(self) -> Sequence[str]:
        """The programs that the playbook runs on the controller. A 3.x playbook runs them on the first master."""
        return () if self.is_3x else ("oc", "openssl")
