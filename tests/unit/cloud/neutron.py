"""Neutron's documents, written by hand for situations that need no server."""

import ipaddress

from ansible_collections.scaleup.preflight.plugins.module_utils.checks.security_group.judge import judge_flows
from ansible_collections.scaleup.preflight.plugins.module_utils.sources.cloud.model import Flow
from ansible_collections.scaleup.preflight.plugins.module_utils.sources.cloud.openstack_model import Documents, build
from tests.lab import openstack_octavia

VIP = "10.0.0.5"
MASTERS = ("10.0.0.10", "10.0.0.11", "10.0.0.12")
WORKER = "10.0.0.21"


def rule(prefix=None, low=22623, high=None, direction="ingress", protocol="tcp", **more):
    ports = {"port_range_min": low, "port_range_max": high or low}
    return {
        "direction": direction,
        "protocol": protocol,
        "ethertype": "IPv4",
        "remote_ip_prefix": prefix,
        **ports,
        **more,
    }


EVERYTHING_OUT = rule(low=None, direction="egress", protocol=None)


def flow(source=WORKER, target=VIP, port=22623, protocol="tcp", reached=None, subject=None):
    return Flow(source, target, protocol, port, subject or source, "", reached)


class Neutron:
    """An object's ID is its name."""

    def __init__(self):
        self.documents = Documents([], [], [], [])

    @classmethod
    def healthy(cls):
        """Three masters behind a virtual IP admit 22623 from the subnet of the worker."""
        self = cls()
        self.subnet("nodes", "10.0.0.0/16")
        self.master_group = self.group("master", EVERYTHING_OUT, rule("10.0.0.0/16"))
        self.worker_group = self.group("worker", EVERYTHING_OUT, rule("10.0.0.0/16", 10250))
        self.vip = self.port("lab-api-port", VIP, device_id="")
        self.masters = [self.port(f"master-{n}", a, "master", pairs=[VIP]) for n, a in enumerate(MASTERS)]
        self.worker = self.port("worker-0", WORKER, "worker")
        return self

    def subnet(self, name, cidr, network=None, **more):
        addresses = ipaddress.ip_network(cidr)
        fields = {
            "cidr": cidr,
            "network_id": network or name,
            "gateway_ip": str(addresses[1]),
            "ip_version": addresses.version,
        }
        return _added(self.documents.subnets, name, {**fields, **more})

    def group(self, name, *rules, **more):
        return _added(self.documents.groups, name, {"security_group_rules": list(rules), **more})

    def port(self, name, address, *groups, subnet="nodes", pairs=(), **more):
        fields = {
            "network_id": self._subnet(subnet)["network_id"],
            "fixed_ips": [{"subnet_id": subnet, "ip_address": address}],
            "allowed_address_pairs": [{"ip_address": pair} for pair in pairs],
            "security_groups": list(groups),
            "device_id": name,
            "device_owner": "",
        }
        return _added(self.documents.ports, name, {**fields, **more})

    def router(self, *subnets, snat=True, **more):
        for subnet in subnets:
            owner = {"device_id": "router", "device_owner": "network:router_interface"}
            self.port(f"to-{subnet}", self._subnet(subnet)["gateway_ip"], subnet=subnet, **owner)
        gateway = {"network_id": "external", "enable_snat": snat, "external_fixed_ips": [{"ip_address": "203.0.113.1"}]}
        return _added(self.documents.routers, "router", {"external_gateway_info": gateway, **more})

    def float(self, port, address):
        fixed = port["fixed_ips"][0]["ip_address"]
        self.documents.floating_ips.append(
            {"port_id": port["id"], "fixed_ip_address": fixed, "floating_ip_address": address}
        )

    def balancer(self, address, members=MASTERS, **options):
        port = self.port("octavia-lb-1", address, "hidden", device_owner="Octavia")
        balancer, listener, pool = openstack_octavia.documents(port["id"], members, **options)
        self.documents.balancers.append(balancer)
        self.documents.listeners[balancer["id"]] = [listener]
        self.documents.members[listener["default_pool_id"]] = pool
        return port, pool

    def findings(self, *flows, **options):
        return list(judge_flows(build(self.documents, {}), flows, **options))

    def finding(self, *args, machine_groups=(), network=None, **kwargs):
        (only,) = self.findings(flow(*args, **kwargs), machine_groups=machine_groups, network=network)
        return only

    def _subnet(self, name):
        return next(subnet for subnet in self.documents.subnets if subnet["id"] == name)


def _added(documents, name, fields):
    documents.append({"id": name, "name": name, **fields})
    return documents[-1]
