"""Apply the playbook's sanity checks to optional features: cloud, console, brokers, storage and image policy."""

from __future__ import annotations

import contextlib
import fnmatch
import json
from typing import Any, Iterator, Mapping
from urllib.parse import urlsplit

from ...core.findings import Finding
from ...core.text import few
from ...playbooks import sanity
from ...playbooks.releases import Playbook
from .host import UNSUPPORTED, Host

_CLOUD = "openshift_cloudprovider_kind"
_BROKERS = ("ansible_service_broker", "template_service_broker")
_CONSOLE_PORT, _API_PORT = "openshift_master_console_port", "openshift_master_api_port"
_PROVISIONING, _CHECKS_VOLUMES = "openshift_master_dynamic_provisioning_enabled", "dynamic_volumes_check"
_REGISTRY_KIND, _GLUSTER_IPS = (f"openshift_hosted_registry_storage_{part}" for part in ("kind", "glusterfs_ips"))
_OLD_MONITORING = ("openshift_hosted_prometheus_deploy", "openshift_hosted_grafana_deploy")
_ALLOWED, _POLICY = (f"openshift_master_image_policy_{part}" for part in ("allowed_registries_for_import", "config"))
_POLICY_KEY = "allowedRegistriesForImport"

READ = (
    *(f"{broker}_{action}" for broker in _BROKERS for action in ("install", "remove")),
    *(_CONSOLE_PORT, _API_PORT, _PROVISIONING, _CHECKS_VOLUMES, _GLUSTER_IPS, _ALLOWED, _POLICY),
    *(*_OLD_MONITORING, *sanity.STORAGE_KINDS, *sanity.MUST_BE_ALLOWED_FOR_IMPORT),
)
PRESENCE_ONLY = tuple(name for names in sanity.CLOUD_SETTINGS.values() for name in names)


def cloud_settings(host: Host, cloud: str) -> Iterator[Finding]:
    unset = [name for name in sanity.CLOUD_SETTINGS[cloud] if name not in host.defined]
    if unset and host[_CLOUD] == cloud:
        found = host.lacks(unset[0], f"Set {', '.join(unset)}, as for the installation.", f" when {_CLOUD} is {cloud}")
        # Users often pass a secret only to the scale-up, with -e.
        yield found.only_warning(all(name.endswith(("_password", "_secret")) for name in unset))


def brokers(host: Host) -> Iterator[Finding]:
    for broker in _BROKERS:
        if host.flag(f"{broker}_remove") and host.flag(f"{broker}_install", True):
            why = f"{broker}_install is true too, which is its default"
            yield host.refuses(f"{broker}_remove", why, f"Set {broker}_install=false")


def console_port(host: Host, playbook: Playbook) -> Iterator[Finding]:
    if host[_CONSOLE_PORT] is None:
        return
    api = sanity.default_api_port(playbook) if host[_API_PORT] is None else host[_API_PORT]
    if host[_CONSOLE_PORT] != api:
        why = f"it must equal {_API_PORT}, {api}"
        why += ", but one is a number and the other is text" if str(host[_CONSOLE_PORT]) == str(api) else ""
        fix = f"Write both in the same place: {_API_PORT}={api} and {_CONSOLE_PORT}={api}"
        yield host.refuses(_CONSOLE_PORT, why, fix)


def dynamic_storage(host: Host) -> Iterator[Finding]:
    dynamic = [name for name in sanity.STORAGE_KINDS if host[name] == "dynamic"]
    if not dynamic or host.flag(UNSUPPORTED) or not host.flag(_CHECKS_VOLUMES, True):
        return
    if _CLOUD not in host.values and not host.flag(_PROVISIONING):
        fix = f"If the cluster has a provisioner, set {_PROVISIONING}=true"
        yield host.refuses(dynamic[0], "neither a cloud provider nor dynamic provisioning is set", fix)


def registry_on_gluster(host: Host) -> Iterator[Finding]:
    """Refuse a registry with two GlusterFS backends. The group glusterfs_registry counts even if it is empty."""
    if host[_REGISTRY_KIND] == "glusterfs" and host[_GLUSTER_IPS] and not host.flag(UNSUPPORTED):
        why = "it names an external GlusterFS, but the group glusterfs_registry names one too"
        yield host.refuses(_GLUSTER_IPS, why, "Keep only the one that the registry uses.")


def old_monitoring(host: Host) -> Iterator[Finding]:
    for name in _OLD_MONITORING:
        if host.flag(name) and not host.flag(UNSUPPORTED):
            yield host.refuses(name, "the cluster monitoring operator has replaced that stack", f"Set {name}=false")


def allowed_registries(host: Host) -> Iterator[Finding]:
    variable = _POLICY if host[_ALLOWED] is None else _ALLOWED
    try:
        patterns = _patterns(host)
    except json.JSONDecodeError:
        return  # The rule for JSON values reports it.
    except (TypeError, KeyError):
        form = "a list of names" if variable == _ALLOWED else f"a mapping whose {_POLICY_KEY} each have a domainName"
        yield host.refuses(variable, "it cannot read the allowed registries", f"Write it as {form}.", "malformed")
        return
    if patterns is None:
        return
    for name in sanity.MUST_BE_ALLOWED_FOR_IMPORT:
        entries = host[name] if isinstance(host[name], list) else [host[name]]
        hostnames = (_hostname(str(entry)) for entry in entries if entry)
        refused = [one for one in hostnames if not any(fnmatch.fnmatch(one, pattern) for pattern in patterns)]
        if refused:
            yield host.refuses(name, f"{variable} does not allow {few(refused)}", f"Add {few(refused)} to {variable}.")


def _patterns(host: Host) -> list[str] | None:
    """Return the allowed host names, without ports, or None if all are allowed. A malformed value raises."""
    entries: Any = host[_ALLOWED]
    if isinstance(entries, str):
        json.loads(entries)
    if entries is None and host[_POLICY] is not None:
        policy = json.loads(host[_POLICY]) if isinstance(host[_POLICY], str) else host[_POLICY]
        if not isinstance(policy, Mapping):
            raise TypeError
        # For the playbook, an empty policy allows nothing.
        listed = policy.get(_POLICY_KEY) if policy else []
        entries = None if listed is None else [entry["domainName"] for entry in listed]
    if not isinstance(entries, (list, type(None))):
        raise TypeError
    return None if entries is None else [str(entry).rsplit(":", 1)[0] for entry in entries]


def _hostname(entry: str) -> str:
    with contextlib.suppress(ValueError):
        return urlsplit(f"//{entry.split('://', 1)[-1]}").hostname or entry
    return entry
