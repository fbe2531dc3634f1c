"""Plan the image pulls of a 3.x node from the inventory."""

from __future__ import annotations

import contextlib
import ipaddress
import re
from typing import Any, Mapping

from ...core.findings import Stop, bad_input, not_tested, observe, skip
from ...core.hostnames import as_address
from ...core.values import to_items, to_text, to_words
from ...core.versions import dotted
from ...playbooks.images import default_oreg_url
from ...playbooks.inventory import Inventory
from ...playbooks.releases import Playbook
from ...sources.registry.logins import Login
from ...sources.registry.proxies import Proxies
from ...sources.registry.references import Reference
from .codes import BY_HAND, UNTRUSTED
from .plan import NODE, Caveat, Image, Plan, Profile, Source

_WHAT = "Whether new hosts can pull their images"
_INSECURE = "openshift_docker_insecure_registries"
_CREDENTIALS = "openshift_additional_registry_credentials"


def plan_for(host: str, playbook: Playbook, inventory: Inventory, thorough: bool) -> Plan:
    try:
        return _plan(host, playbook, inventory, thorough)
    except Stop as stop:
        if stop.finding.status.blocks and not thorough:
            # For example, a variable may be a template that uses facts, which only the playbook has.
            raise Stop(not_tested(_WHAT, str(stop), stop.finding.remedy, host)) from None
        raise


def _plan(host: str, playbook: Playbook, inventory: Inventory, thorough: bool) -> Plan:
    def text(name: str) -> str:
        return to_text(inventory.variable(host, name)).strip()

    if not playbook.bootstraps:
        if inventory.flag(host, "containerized"):
            why = "the images of a containerized node before 3.10 are not known."
            raise Stop(not_tested(_WHAT, why, BY_HAND, host))
        raise skip("Before 3.10, a node that is installed from packages joins without an image.")
    pattern = text("oreg_url") or default_oreg_url(
        playbook, text("openshift_deployment_type") or text("deployment_type")
    )
    if not pattern:
        raise Stop(not_tested(_WHAT, "their registry is not known.", "Set openshift_deployment_type.", host))
    pattern = pattern.replace("${version}", text("openshift_image_tag") or f"v{dotted(playbook.release)}")
    node, pod = (Reference.parse(pattern.replace("${component}", component)) for component in ("node", "pod"))
    if not (node and pod):
        how = "Write it like registry.example.com/openshift3/ose-${component}:${version}."
        raise Stop(not_tested(_WHAT, "oreg_url is not a registry followed by the name of an image.", how, host))

    exempt = to_words(inventory.variable(host, "openshift_no_proxy"), "openshift_no_proxy")
    if inventory.flag(host, "openshift_generate_no_proxy_hosts", True):
        exempt += [*inventory.groups.get("OSEv3", ()), text("openshift_master_cluster_hostname")]
    no_proxy = ",".join([*exempt, ".svc", ".cluster.local"])
    proxies = Proxies(text("openshift_https_proxy"), text("openshift_http_proxy"), no_proxy, is_old_go=True)
    insecure = to_words(inventory.variable(host, _INSECURE), _INSECURE)
    insecure += re.findall(r"--insecure-registry[= ]+['\"]?([^\s'\"]+)", text("openshift_docker_options"))
    verified = not any(_covers(entry, node) for entry in insecure)
    # An insecure network matches a registry by its IP address, which only the host can look up.
    networks = [entry for entry in insecure if "/" in entry and verified and not as_address(node.host)]
    how = f"If the registry is in that network, add {node.registry} to {_INSECURE}."
    # If oreg_auth_user is set, the playbook tests the login first, and stops if it fails.
    tries_login = observe(lambda: text("oreg_auth_user")) and inventory.flag(host, "oreg_test_login", True)
    profile = Profile(proxies, logins=_logins(host, inventory, node.registry) if thorough else None)
    images = (("the node image", node), ("the pod image", pod))
    return Plan(
        [Image(name, image, [Source.of(image, verified, profile)]) for name, image in images],
        {NODE: profile},
        [Caveat(f"it may be in the insecure network {one}.", how, codes=[UNTRUSTED.name]) for one in networks],
        uses_stored_images=not tries_login,
    )


def _covers(entry: str, image: Reference) -> bool:
    address = as_address(image.host)
    with contextlib.suppress(ValueError):
        if address and address in ipaddress.ip_network(entry, strict=False):
            return True
    return entry == image.registry


def _logins(host: str, inventory: Inventory, registry: str) -> dict[str, Login]:
    user = inventory.variable(host, "oreg_auth_user")
    logins = {registry: Login.of(user, inventory.variable(host, "oreg_auth_password", ""))} if user else {}
    entries: list[Any] = to_items(inventory.variable(host, _CREDENTIALS), _CREDENTIALS)
    for entry in entries:
        if not (isinstance(entry, Mapping) and {"host", "password"} <= set(entry)):
            raise bad_input(
                f"An entry of {_CREDENTIALS} lacks its host or its password.", "Set host and password in each entry."
            )
        logins[to_text(entry["host"])] = Login.of(entry.get("user", "openshift"), entry["password"])
    return logins
