"""Read a project's network from Neutron and Octavia, in the same number of requests for any number of workers."""

from __future__ import annotations

import logging
from typing import Any, Callable, Collection, Mapping

from ...core.findings import Code, Stop
from ...core.libraries import require
from ...core.text import few
from . import calls, errors
from .calls import Api, kinds
from .model import Cloud
from .openstack_model import Documents, balancer_ports, build
from .ranges import Cidr

_PORT_FIELDS = (
    *("id", "name", "network_id", "fixed_ips", "allowed_address_pairs"),
    *("device_id", "device_owner", "security_groups", "port_security_enabled"),
)
_SETTINGS = "Set cloud to an entry of clouds.yaml, or export the OS_* variables on the controller."
_NOT_THE_API = "the answer is not what this API sends"
_PROBLEMS = {
    "SSLError": "the TLS handshake failed, or the certificate is not trusted",
    "ConnectionError": "no connection could be made",
    "DiscoveryFailure": "the endpoint cannot be reached, or is not this API",
    "CatalogException": "the catalog has no such service in this region",
    "ServiceDisabledException": "the catalog has no such service in this region, or it is disabled",
    "InvalidResponse": _NOT_THE_API,
    "LookupError": _NOT_THE_API,
    "TypeError": _NOT_THE_API,
    "ValueError": _NOT_THE_API,
}


class _BadStatus(Exception):
    def __init__(self, http_status: int) -> None:
        super().__init__(http_status)
        self.http_status = http_status


class Project:
    def __init__(self, cloud: str | Mapping[str, Any] | None, region: str | None, timeout: float) -> None:
        sdk = require("openstack", "openstacksdk")
        _silence("openstack", "keystoneauth")
        self._api = api = Api("OpenStack", timeout, _diagnose)
        self._connection = api.ask("to load the settings", lambda: _connect(sdk, api, cloud, region))
        api.ask("to log in", self._connection.session.get_auth_headers)

    @property
    def id(self) -> str:
        return str(self._api.ask("for the project", self._connection.session.get_project_id))

    def get(self, service: str, path: str, **query: Any) -> Any:
        return self._api.ask(f"GET {path}", lambda: self._body(service, path, query))

    def listed(self, service: str, path: str, key: str = "", **query: Any) -> list[Any]:
        key = key or path.rpartition("/")[2].replace("-", "_")

        def page(marker: str | None) -> tuple[list[Any], str | None]:
            # The link to the next page has a host name that is wrong behind many proxies, so it is never followed.
            body = self._body(service, path, {**query, "limit": calls.PAGE_SIZE, "marker": marker})
            goes_on = body[key] and any(link["rel"] == "next" for link in body.get(f"{key}_links", ()))
            return body[key], body[key][-1]["id"] if goes_on else None

        return self._api.pages(f"GET {path}", page)

    def _body(self, service: str, path: str, query: Mapping[str, Any]) -> Any:
        reply = getattr(self._connection, service).get(path, params=query)
        if reply.status_code != 200:
            raise _BadStatus(reply.status_code)
        return reply.json()


def read(targets: Collection[Cidr], cloud: str | Mapping[str, Any] | None, region: str | None, timeout: float) -> Cloud:
    listed = Project(cloud, region, timeout).listed
    documents = Documents(
        ports=listed("network", "/ports", fields=_PORT_FIELDS),
        networks=listed("network", "/networks"),
        subnets=listed("network", "/subnets"),
        groups=listed("network", "/security-groups"),
        routers=optional(lambda: listed("network", "/routers")),
        floating_ips=optional(lambda: listed("network", "/floatingips")),
    )
    if any(rule.get("remote_address_group_id") for g in documents.groups for rule in g["security_group_rules"]):
        documents.address_groups = optional(lambda: listed("network", "/address-groups"), 403)
    if fronts := balancer_ports(documents, targets):
        documents.balancers = [b for b in listed("load_balancer", "/lbaas/loadbalancers") if b["vip_port_id"] in fronts]
    for balancer in documents.balancers:
        documents.listeners[balancer["id"]] = listed(
            "load_balancer", "/lbaas/listeners", load_balancer_id=balancer["id"]
        )
        for pool in filter(None, {listener["default_pool_id"] for listener in documents.listeners[balancer["id"]]}):
            documents.members[pool] = listed("load_balancer", f"/lbaas/pools/{pool}/members")

    options = {"--os-cloud": cloud if isinstance(cloud, str) else None, "--os-region-name": region}
    return build(documents, {name: value for name, value in options.items() if value})


def _silence(*loggers: str) -> None:
    """Silence the SDK's loggers. A parse error in clouds.yaml may quote the password, and would reach Ansible's log."""
    for logger in map(logging.getLogger, loggers):
        logger.addHandler(logging.NullHandler())
        logger.propagate = False


def optional(listing: Callable[[], list[Any]], *statuses: int) -> list[Any]:
    """Return the listing, or an empty list if this cloud lacks the API extension."""
    try:
        return listing()
    except Stop as stop:
        if stop.finding.evidence.get("http_status") in (404, *statuses):
            return []
        raise


def _connect(sdk: Any, api: Api, cloud: str | Mapping[str, Any] | None, region: str | None) -> Any:
    if isinstance(cloud, Mapping):
        settings = {**cloud, "load_yaml_config": False, "load_envvars": False}
    else:
        settings = {"cloud": cloud}
    if region:
        settings["region_name"] = region
    try:
        connection = sdk.connect(**{**settings, "api_timeout": api.timeout})
        # keystoneauth would send the password or the token on to wherever a redirect points.
        connection.session.redirect = False
    except Exception as error:
        raise api.stop(errors.UNUSABLE_SETTINGS, "", problem=_unusable(error, cloud), fix=_SETTINGS) from None
    return connection


def _unusable(error: Exception, cloud: object) -> str:
    if "YAMLError" in kinds(error):
        return "clouds.yaml or secure.yaml is not valid YAML"
    if "MissingRequiredOptions" in kinds(error):
        return f"they lack {few(option.dest for option in getattr(error, 'options', ()))}"
    if "ConfigException" in kinds(error) and isinstance(cloud, str):
        return f"no clouds.yaml that is valid YAML has a cloud named {cloud} for this region"
    return f"openstacksdk refuses them with a {type(error).__name__}"


def _diagnose(error: Exception) -> tuple[Code, dict[str, Any]]:
    status = getattr(error, "http_status", None)
    if status:
        code = {401: errors.LOGIN_FAILED, 403: errors.FORBIDDEN}.get(status, errors.CLOUD_ERROR)
        return code, {"http_status": status, "problem": f"the answer was HTTP {status}"}
    if "ConnectTimeout" in kinds(error):
        return errors.TIMEOUT, {}
    problem = next((text for kind, text in _PROBLEMS.items() if kind in kinds(error)), type(error).__name__)
    return errors.CLOUD_ERROR, {"problem": problem}
