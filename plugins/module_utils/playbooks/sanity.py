"""The inventory rules that the 3.x playbooks enforce before they start, and the versions that introduced them."""

from __future__ import annotations

from enum import Enum
from typing import Sequence

from ..core.versions import Version
from .releases import Playbook
from .scaleup import MASTER, NODE, Scaleup


class Rule(Enum):
    """A sanity check, with the first version of each release that has it.

    The label keeps the values distinct. Otherwise Enum would merge rules with the same versions.
    """

    ONE_NFS_HOST = "nfs", (3, 7)
    AWS_CLUSTER_ID = "cluster id", (3, 7)
    BROKERS = "brokers", (3, 7)
    DYNAMIC_STORAGE = "dynamic storage", (3, 7)
    VSPHERE_SETTINGS = "vsphere", (3, 9)
    REGISTRY_ON_GLUSTER = "registry on gluster", (3, 9)
    ETCD_PLAY_SORTS_HOSTS = "etcd play", (3, 9)
    DEPLOYMENT_TYPE = "deployment type", (3, 9)
    IMAGE_TAG_FORMAT = "image tag", (3, 9)
    ONE_NETWORK_PLUGIN = "network", (3, 9)
    SHORT_PUBLIC_HOSTNAME = "public hostname", (3, 9)
    CONSOLE_PORT = "console port", (3, 9, 3)
    NO_NFS_STORAGE = "nfs storage", (3, 9, 21)
    SCHEDULABLE_MASTERS = "schedulable", (3, 9, 30)
    VERSION_FORMATS = "versions", (3, 9, 34), (3, 10, 28)
    VERSIONS_AGREE = "agreement", (3, 10)
    ETCD_PLAY_SKIPS_VERSION = "etcd version", (3, 10)
    NODE_GROUPS = "node groups", (3, 10)
    SESSION_SECRETS = "session secrets", (3, 10)
    HTPASSWD_FILE = "htpasswd file", (3, 10)
    AZURE_SETTINGS = "azure", (3, 10)
    HTPASSWD_IS_UNMANAGED_BY_DEFAULT = "htpasswd default", (3, 11)
    JSON_VALUES = "json", (3, 11)
    ALLOWED_REGISTRIES = "allowed registries", (3, 11)
    REGISTRY_PASSWORD = "registry password", (3, 11)
    NO_OLD_MONITORING = "old monitoring", (3, 11, 24)
    OWN_CA = "own ca", (3, 11, 144)
    CLUSTER_HOSTNAME = "cluster hostname", (3, 11, 155)
    INSTALLED_VERSION_IS_CUT = "installed version", (3, 11, 318)
    NAMED_CERTIFICATES = "named certificates", (3, 11, 319)

    def holds_in(self, playbook: Playbook) -> bool:
        return playbook.includes(*self.value[1:])


DEPLOYMENT_TYPES = ("origin", "openshift-enterprise")
DEFAULT_NETWORK = "openshift_use_openshift_sdn"
NFS_REFUSED_FOR = tuple(f"openshift_{part}_storage_kind" for part in ("logging", "loggingops", "metrics"))
STORAGE_KINDS = (
    *NFS_REFUSED_FOR,
    *(f"openshift_hosted_{part}_storage_kind" for part in ("registry", "etcd")),
    *(f"openshift_prometheus{part}_storage_kind" for part in ("", "_alertmanager", "_alertbuffer")),
)
HTPASSWD = "HTPasswdPasswordIdentityProvider"
HTPASSWD_FILE_KEYS = ("filename", "file", "fileName", "file_name")
CLOUD_SETTINGS = {
    cloud: tuple(f"openshift_cloudprovider_{cloud}_{name}" for name in names)
    for cloud, names in {
        "vsphere": ("host", "username", "datacenter", "datastore", "password"),
        "azure": ("client_id", "tenant_id", "subscription_id", "resource_group", "location", "client_secret"),
    }.items()
}
# The playbook means to check oreg_url too, but a missing comma in its list hides that name.
MUST_BE_ALLOWED_FOR_IMPORT = (
    *(f"openshift_{part}_image_prefix" for part in ("metrics", "logging", "service_catalog")),
    "openshift_docker_insecure_registries",
)
JSON_VARIABLES = (
    *(f"openshift_master_{name}_config" for name in ("admission_plugin", "audit", "image_policy")),
    *(f"openshift_master_{name}" for name in ("identity_providers", "htpasswd_users", "oauth_templates")),
    *(f"openshift_{role}_open_ports" for role in ("master", "node")),
    *(f"openshift_build{kind}_json" for kind in ("defaults", "overrides")),
    *(f"openshift_additional_{kind}" for kind in ("repos", "projects")),
    "openshift_master_image_policy_allowed_registries_for_import",
    *("openshift_hosted_routers", "openshift_crio_docker_gc_node_selector", "container_runtime_extra_storage"),
)

_VOLUME = ("kind", "host", "labels", "volume_size")
_HOSTED = {
    "logging": (
        *("deploy", "deployer_prefix", "deployer_version", "enable_ops_cluster", "image_pull_secret"),
        *("hostname", "ops_hostname", "master_public_url", "journal_source", "journal_read_from_head"),
        *("fluentd_nodeselector_label", "elasticsearch_pvc_prefix"),
        *(f"{app}{ops}_nodeselector" for app in ("kibana", "curator", "elasticsearch") for ops in ("", "_ops")),
        *(f"elasticsearch{ops}_{size}" for ops in ("", "_ops") for size in ("cluster_size", "instance_ram")),
        *(f"storage_{part}" for part in (*_VOLUME, "access_modes")),
    ),
    "loggingops": tuple(f"storage_{part}" for part in _VOLUME),
    "metrics": (
        *("deploy", "deployer_prefix", "deployer_version", "public_url"),
        *(f"storage_{part}" for part in (*_VOLUME, "access_modes", "nfs_directory", "volume_name")),
    ),
}
_REMOVED: dict[tuple[Version, ...], Sequence[str]] = {
    ((3, 9, 3),): [f"openshift_master_extension{part}" for part in ("s", "_scripts", "_stylesheets")],
    ((3, 10, 36),): [f"openshift_cockpit_deployer_{part}" for part in ("prefix", "basename", "version")],
    ((3, 10, 54), (3, 11, 23)): ["openshift_hostname"],
    ((3, 10, 147), (3, 11, 116)): ["openshift_set_node_ip"],
    ((3, 11),): [
        *("openshift_node_labels", "openshift_node_kubelet_args", "logging_ops_hostname"),
        *("oreg_url_master", "oreg_url_node", "oreg_auth_credentials_replace"),
        *(f"openshift_hosted_{app}_{name}" for app, names in _HOSTED.items() for name in names),
    ],
}


def removed_variables(playbook: Playbook) -> list[str]:
    return [name for firsts, names in _REMOVED.items() if playbook.includes(*firsts) for name in names]


def default_api_port(playbook: Playbook) -> int | str:
    """Return the default API port. From 3.10 it is a string, which does not equal the number in the playbook."""
    return "8443" if playbook.includes((3, 10)) else 8443


def network_plugins(playbook: Playbook) -> list[str]:
    """Return the network plugin variables. At most one of them may be true."""
    later = {"kuryr": (3, 10), "nsx": (3, 10, 48)}
    names = ["flannel", "nuage", "contiv", "calico", *(n for n, first in later.items() if playbook.includes(first))]
    return [DEFAULT_NETWORK, *(f"openshift_use_{name}" for name in names)]


def default_node_groups(playbook: Playbook) -> list[str]:
    names = [f"node-config-{role}" for role in ("master", "infra", "compute", "master-infra", "all-in-one")]
    return [*names, *(f"{name}-crio" for name in names if playbook.includes((3, 10, 50)))]


def gathered_groups(scaleup: Scaleup, playbook: Playbook) -> list[str]:
    """Return the groups whose existing hosts the playbook logs in to, to gather facts."""
    if not (scaleup.is_3x and playbook.is_3x):
        return []
    if not playbook.includes((3, 7)):
        return ["masters", "lb"] if scaleup.does(MASTER) else ["masters"]
    # The gluster step gathers its hosts' facts before it checks whether any of them is new.
    gluster = ["glusterfs", "glusterfs_registry"] if scaleup.does(MASTER, NODE) and playbook.has_gluster_step else []
    return ["masters", "etcd", "lb", "nfs", *gluster, *(["nodes"] if playbook.gathers_every_host else [])]
