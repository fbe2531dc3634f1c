"""Find the variables that a 3.x playbook's sanity checks refuse."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any, Callable, Iterator, Mapping, Sequence, TypeVar

from ...core.findings import Finding, Observed, Stop, known, not_tested
from ...core.text import few, suggestion
from ...core.values import to_bool
from ...core.versions import dotted
from ...playbooks import sanity
from ...playbooks.inventory import Inventory
from ...playbooks.releases import Playbook
from ...playbooks.sanity import Rule
from ...playbooks.scaleup import ETCD, MASTER, NODE, Scaleup
from . import authentication, features
from .host import REMOVED, TYPE, UNKNOWN_NODE_GROUP, UNSET, UNSUPPORTED, Host
from .outlines import Outline, OwnCa

T = TypeVar("T")

_RELEASE, _PROTECT = "openshift_release", "openshift_protect_installed_version"
_TAG, _PACKAGE = "openshift_image_tag", "openshift_pkg_version"
_GROUP, _GROUPS = "openshift_node_group_name", "openshift_node_groups"
_PUBLIC_NAME, _CLUSTER_NAME = "openshift_public_hostname", "openshift_master_cluster_hostname"
_READ = (
    *(TYPE, "deployment_type", _RELEASE, _TAG, _PACKAGE, _GROUP, _PUBLIC_NAME, UNSUPPORTED),
    *("openshift_cloudprovider_kind", "openshift_schedulable", *sanity.NFS_REFUSED_FOR),
    *(_PROTECT, *authentication.READ, *features.READ),
)
# The check only tests whether these are set, so it does not need the vault password.
_PRESENCE_ONLY = ("openshift_version", "oreg_url", "oreg_auth_password", "openshift_clusterid", _CLUSTER_NAME)
_REGISTRY_WITH_LOGIN = "registry.redhat.io"


@dataclass(frozen=True)
class Variables:
    playbook: Playbook
    hosts: Sequence[Host]
    node_groups: Observed[Sequence[str]]
    allows_embedded_etcd: bool
    has_registry_gluster: bool
    own_ca: Observed[OwnCa | None]


def read(inventory: Inventory, scaleup: Scaleup, playbook: Playbook) -> Variables:
    """Read the variables of the hosts that the sanity checks cover. That excludes the existing nodes."""

    def value(host: str, name: str) -> Observed[Any]:
        try:
            return inventory.variable(host, name)
        except Stop as stop:
            why = str(stop)[0].lower() + str(stop)[1:]
            return not_tested(f"Whether the playbook accepts {name}", why, stop.finding.remedy, host)

    def reduced(host: str, name: str, reduce: Callable[[Any], T]) -> Observed[T | None]:
        found = value(host, name) if inventory.defines(host, name) else None
        return found if found is None or isinstance(found, Finding) else reduce(found)

    def of(host: str) -> Host:
        outlined = (name for name in authentication.OUTLINED if inventory.defines(host, name))
        outlines = {name: reduced(host, name, Outline.of) for name in outlined}
        values = {name: value(host, name) for name in wanted if inventory.defines(host, name)}
        registry = value(host, "oreg_url")
        with_login = isinstance(registry, str) and _REGISTRY_WITH_LOGIN in registry
        return Host(
            host, values, [name for name in presence_only if inventory.defines(host, name)], with_login, outlines
        )

    wanted = [*_READ, *sanity.network_plugins(playbook)]
    presence_only = [*_PRESENCE_ONLY, *features.PRESENCE_ONLY, *sanity.removed_variables(playbook)]
    first = scaleup["masters"][0]
    hosts = dict.fromkeys([*scaleup["masters"], *scaleup.new_hosts, *(scaleup["etcd"] if scaleup.does(ETCD) else ())])
    return Variables(
        playbook,
        [of(host) for host in hosts] if scaleup.does(MASTER, NODE, ETCD) else [],
        _group_names(value(first, _GROUPS), playbook),
        allows_embedded_etcd=any(inventory.defines(first, name) for name in playbook.embedded_etcd_switches),
        has_registry_gluster="glusterfs_registry" in inventory.groups,
        own_ca=reduced(first, authentication.OWN_CA, OwnCa.of),
    )


def _group_names(groups: Observed[Any], playbook: Playbook) -> Observed[Sequence[str]]:
    if groups is None:
        return sanity.default_node_groups(playbook)
    if isinstance(groups, list) and groups and all(isinstance(one, dict) and one.get("name") for one in groups):
        return [str(one["name"]) for one in groups]
    if isinstance(groups, Finding):
        return groups
    return not_tested(
        f"Whether the nodes' groups are in {_GROUPS}",
        "it is not a list of groups with names.",
        "Write it as a list in which each group has a name and labels.",
        "inventory",
    )


def problems(scaleup: Scaleup, given: Variables) -> Iterator[Finding]:
    playbook, nodes = given.playbook, set(scaleup.nodes_to_configure)
    removed, masters = set(sanity.removed_variables(playbook)), scaleup.masters_to_configure
    on_first_master: dict[Rule, Callable[[Host], Iterator[Finding]]] = {
        Rule.VERSIONS_AGREE: _versions_agree,
        Rule.INSTALLED_VERSION_IS_CUT: _release_with_three_numbers,
        Rule.OWN_CA: lambda host: authentication.own_ca(host, known(given.own_ca)),
        Rule.NAMED_CERTIFICATES: authentication.named_certificates,
    }
    for host in given.hosts:
        if (
            given.hosts[0].has_variables
            and not host.has_variables
            and scaleup["OSEv3"]
            and host.name not in scaleup["OSEv3"]
        ):
            fix = "List its group under [OSEv3:children]."
            yield UNSET.about(host.name, variable=TYPE, when=". This host is not in OSEv3, which sets it", fix=fix)
            continue
        rules: dict[Rule, Callable[[Host], Iterator[Finding]]] = {
            **_ON_EVERY_HOST,
            Rule.ONE_NETWORK_PLUGIN: lambda host: _network(host, playbook),
            Rule.HTPASSWD_FILE: lambda host: authentication.htpasswd_file(host, playbook),
            Rule.CONSOLE_PORT: lambda host: features.console_port(host, playbook),
            **({Rule.REGISTRY_ON_GLUSTER: features.registry_on_gluster} if given.has_registry_gluster else {}),
            **({Rule.NODE_GROUPS: lambda host: _node_group(host, given.node_groups)} if host.name in nodes else {}),
            **({Rule.SCHEDULABLE_MASTERS: _schedulable} if host.name in masters else {}),
            **({Rule.CLUSTER_HOSTNAME: _cluster_hostname} if len(masters) > 1 else {}),
            **(on_first_master if host.name == scaleup.first_master else {}),
        }
        for rule, faults in rules.items():
            try:
                yield from faults(host) if rule.holds_in(playbook) else ()
            except Stop as unreadable:
                yield unreadable.finding
        stale = [name for name in host.defined if name in removed]
        if stale:
            yield REMOVED.about(host.name, playbook=str(playbook), variables=stale)


def for_stand_alone_etcd(scaleup: Scaleup, given: Variables) -> Iterator[Finding]:
    """Require version variables if etcd has dedicated hosts.

    The etcd playbook copies the first master's version to those hosts before it has determined that version.
    """
    alone = [host for host in scaleup["etcd"] if host not in scaleup["masters"] and host not in scaleup["nodes"]]
    if not (alone and given.hosts and Rule.ETCD_PLAY_SKIPS_VERSION.holds_in(given.playbook)):
        return
    first, release = given.hosts[0], dotted(given.playbook.release)
    wanted = {"openshift_version": release, _TAG: f"v{release}"}
    unset = [name for name in wanted if name not in first.defined and name not in first.values]
    if unset:
        settings = " and ".join(f"{name}={wanted[name]}" for name in unset)
        yield first.lacks(unset[0], f"For this run, set {settings}.", f" while etcd stands alone on {few(alone)}")


def _deployment_type(host: Host) -> Iterator[Finding]:
    fix = f"Set {TYPE} to {' or '.join(sanity.DEPLOYMENT_TYPES)}, as for the installation."
    if not host.deployment_type:
        yield host.lacks(TYPE, fix)
    elif host.deployment_type not in sanity.DEPLOYMENT_TYPES:
        yield host.refuses(TYPE if host[TYPE] else "deployment_type", "it is not a known deployment type", fix)


def _image_tag(host: Host) -> Iterator[Finding]:
    is_enterprise = host.deployment_type == "openshift-enterprise"
    form = r"v\d+(\.\d+)+(-\d+(\.\d+)*)?" if is_enterprise else r"v?\d+\.\d+.*"
    if host[_TAG] and not re.fullmatch(f"latest|{form}", str(host[_TAG])):
        yield host.refuses(_TAG, "it is not a version tag", "Write it like v3.11.146.")


def _version_formats(host: Host) -> Iterator[Finding]:
    if host[_RELEASE] and not re.fullmatch(r"v?\d+(\.\d+){1,2}", str(host[_RELEASE])):
        yield host.refuses(_RELEASE, "it must have two or three numbers", "Write it like '3.11'.")
    if host[_PACKAGE] and not str(host[_PACKAGE]).startswith("-"):
        fix = f"Set {_PACKAGE}=-{str(host[_PACKAGE]).lstrip('v')}"
        yield host.refuses(_PACKAGE, "it is appended to package names, so it must start with a hyphen", fix)


def _versions_agree(host: Host) -> Iterator[Finding]:
    release = str(host[_RELEASE] or "").lstrip("v")
    for name in (_TAG, _PACKAGE):
        if host[name] and release not in str(host[name]):
            yield host.refuses(name, f"it does not contain {_RELEASE}, {release}", "Set both to the cluster's version.")


def _release_with_three_numbers(host: Host) -> Iterator[Finding]:
    release = re.fullmatch(r"v?((\d+\.\d+)\.\d+)", str(host[_RELEASE]))
    if not release or "openshift_version" in host.defined or not host.flag(_PROTECT, True):
        return
    full, short = release.groups()
    wanted = {_TAG: f"v{full}", _PACKAGE: f"-{full}"}
    unset = [name for name in wanted if name not in host.values]
    if unset:
        why = (
            f"it derives {' and '.join(unset)} from the master's version, cut to {short}, and then expects {full} there"
        )
        settings = " and ".join(f"{name}={wanted[name]}" for name in unset)
        yield host.refuses(_RELEASE, why, f"Set {settings}. Or shorten {_RELEASE} to '{short}'.")


def _network(host: Host, playbook: Playbook) -> Iterator[Finding]:
    default = sanity.DEFAULT_NETWORK
    switches = sanity.network_plugins(playbook)
    on = [name for name in switches if (name == default if host[name] is None else to_bool(host[name]))]
    if len(on) > 1:
        fix = f"Enable only the cluster's network plugin. {default} is on unless it is set to false."
        yield host.refuses(on[-1], f"only one network plugin may be on, but it also finds {few(on[:-1])}", fix)


def _public_hostname(host: Host) -> Iterator[Finding]:
    if len(str(host[_PUBLIC_NAME] or "")) > 63:
        yield host.refuses(_PUBLIC_NAME, "it is longer than 63 characters", "Shorten it, or remove it.")


def _nfs_storage(host: Host) -> Iterator[Finding]:
    for name in sanity.NFS_REFUSED_FOR:
        if host[name] == "nfs" and not to_bool(host[UNSUPPORTED]):
            yield host.refuses(name, "NFS is not supported there", f"To keep it, set {UNSUPPORTED}=true")


def _cluster_id(host: Host) -> Iterator[Finding]:
    if host["openshift_cloudprovider_kind"] == "aws" and "openshift_clusterid" not in host.defined:
        fix = "Set it to the ID in the instances' tag kubernetes.io/cluster/ID."
        yield host.lacks("openshift_clusterid", fix, " on AWS")


def _registry_password(host: Host) -> Iterator[Finding]:
    by_default = "oreg_url" not in host.defined and host.deployment_type == "openshift-enterprise"
    if (by_default or host.names_registry_with_login) and "oreg_auth_password" not in host.defined:
        fix = "Set it and oreg_auth_user in the inventory, or give them to the scale-up with -e."
        yield host.lacks("oreg_auth_password", fix, f" for {_REGISTRY_WITH_LOGIN}").only_warning()


def _node_group(host: Host, groups: Observed[Sequence[str]]) -> Iterator[Finding]:
    if not host[_GROUP]:
        yield host.lacks(_GROUP, f"Set it for this host, to one of: {few(known(groups))}.")
    elif host[_GROUP] not in known(groups):
        name = str(host[_GROUP])
        yield UNKNOWN_NODE_GROUP.about(host.name, name=name, suggestion=suggestion(name, known(groups)))


def _schedulable(host: Host) -> Iterator[Finding]:
    name = "openshift_schedulable"
    if host[name] is not None and not to_bool(host[name]):
        yield host.refuses(name, "masters must be schedulable", "Remove it from every master.")


def _cluster_hostname(host: Host) -> Iterator[Finding]:
    if _CLUSTER_NAME not in host.defined:
        fix = "Set it to the host name that the nodes use to reach the API."
        yield host.lacks(_CLUSTER_NAME, fix, " when there are several masters")


_ON_EVERY_HOST: Mapping[Rule, Callable[[Host], Iterator[Finding]]] = {
    Rule.DEPLOYMENT_TYPE: _deployment_type,
    Rule.IMAGE_TAG_FORMAT: _image_tag,
    Rule.VERSION_FORMATS: _version_formats,
    Rule.SHORT_PUBLIC_HOSTNAME: _public_hostname,
    Rule.NO_NFS_STORAGE: _nfs_storage,
    Rule.AWS_CLUSTER_ID: _cluster_id,
    Rule.REGISTRY_PASSWORD: _registry_password,
    Rule.SESSION_SECRETS: authentication.session_secrets,
    Rule.JSON_VALUES: authentication.json_values,
    Rule.ALLOWED_REGISTRIES: features.allowed_registries,
    Rule.BROKERS: features.brokers,
    Rule.VSPHERE_SETTINGS: lambda host: features.cloud_settings(host, "vsphere"),
    Rule.AZURE_SETTINGS: lambda host: features.cloud_settings(host, "azure"),
    Rule.DYNAMIC_STORAGE: features.dynamic_storage,
    Rule.NO_OLD_MONITORING: features.old_monitoring,
}
