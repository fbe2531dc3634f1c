"""The addresses that the masters of an on-premises cluster share."""

from __future__ import annotations

from ...sources.kube.objects import Object, dig


def shared_addresses(infrastructure: Object, field: str) -> list[str]:
    """`field` is apiServerInternalIP or ingressIP. From 4.12 its plural has one for each address family."""
    status = infrastructure.get("platformStatus")
    own = dig(status, str(dig(status, "type")).lower()) or {}
    return [str(address) for address in own.get(f"{field}s") or [own.get(field)] if address]


def config_server_addresses(infrastructure: Object) -> list[str]:
    """Those that a pointer config may have in place of api-int: also a cloud balancer's, where nodes serve the DNS."""
    status = infrastructure.get("platformStatus")
    hosted = dig(status, str(dig(status, "type")).lower(), "cloudLoadBalancerConfig", "clusterHosted")
    return [*shared_addresses(infrastructure, "apiServerInternalIP"), *(dig(hosted, "apiIntLoadBalancerIPs") or ())]


def api_vips(infrastructure: Object) -> list[str]:
    """On OpenStack, vSphere, bare metal and the like, each node's own CoreDNS gives these for api-int."""
    status = infrastructure.get("platformStatus")
    is_external = dig(status, str(dig(status, "type")).lower(), "dnsRecordsType") == "External"
    return [] if is_external else shared_addresses(infrastructure, "apiServerInternalIP")
