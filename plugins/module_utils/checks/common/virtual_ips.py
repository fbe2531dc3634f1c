"""Find the addresses at which a cluster's nodes reach its masters without the site's DNS."""

from __future__ import annotations

from urllib.parse import urlsplit

from ...core.hostnames import canonical
from ...sources.kube import aro, basics, kinds
from ...sources.kube.cluster import Cluster
from ...sources.kube.objects import Object, dig

READS = [kinds.INFRASTRUCTURES.to_get("cluster"), *aro.READS]


def shared_addresses(infrastructure: Object, field: str) -> list[str]:
    """Return the virtual IPs in `field`, which is apiServerInternalIP or ingressIP.

    From 4.12, the plural field has one IP for each address family.
    """
    status = infrastructure.get("platformStatus")
    own = dig(status, str(dig(status, "type")).lower()) or {}
    return [canonical(address) for address in own.get(f"{field}s") or [own.get(field)] if address]


def balancer_addresses(infrastructure: Object) -> list[str]:
    """Return the addresses of a cloud's internal load balancer. A cluster lists them if its nodes serve the DNS."""
    status = infrastructure.get("platformStatus")
    hosted = dig(status, str(dig(status, "type")).lower(), "cloudLoadBalancerConfig", "clusterHosted")
    return [canonical(address) for address in dig(hosted, "apiIntLoadBalancerIPs") or ()]


def config_server_addresses(infrastructure: Object) -> list[str]:
    """Return the addresses that a pointer config may have in place of api-int."""
    return [*shared_addresses(infrastructure, "apiServerInternalIP"), *balancer_addresses(infrastructure)]


def config_server_hosts(cluster: Cluster) -> list[str]:
    """Return the name and the addresses that the machine config operator knows for its server."""
    infrastructure = basics.infrastructure(cluster)
    name = urlsplit(infrastructure.get("apiServerInternalURI") or "").hostname
    return [canonical(name), *config_server_addresses(infrastructure)] if name else []


def own_api_addresses(cluster: Cluster) -> list[str]:
    """Return the addresses that a node's own DNS server gives for api-int."""
    on_aro = aro.read_aro(cluster)
    return [on_aro.api_address] if on_aro and on_aro.api_address else api_vips(basics.infrastructure(cluster))


def api_vips(infrastructure: Object) -> list[str]:
    """Return the API's virtual IPs.

    On OpenStack, vSphere, bare metal and similar platforms, each node's own CoreDNS resolves api-int to them.
    """
    status = infrastructure.get("platformStatus")
    is_external = dig(status, str(dig(status, "type")).lower(), "dnsRecordsType") == "External"
    return [] if is_external else shared_addresses(infrastructure, "apiServerInternalIP")
