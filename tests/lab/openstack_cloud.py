"""Real Keystone and Neutron on loopback, and projects in them that hold a cluster's network."""

import contextlib
import ipaddress
import itertools
import json
import socket
from pathlib import Path

import openstack

from tests.lab import processes
from tests.lab.addresses import LOOPBACK

PASSWORD = "cloud-password-4f1d9c"
FLOATING_NETWORK = "203.0.113.0/24"


class OpenStack:
    """Serves within a `with` block."""

    def __init__(self, directory):
        self._dir, self._numbers = Path(directory), itertools.count(1)

    def __enter__(self):
        with contextlib.ExitStack() as stack:
            keystone_port, neutron_port = free_ports(2)
            self.auth_url = f"http://{LOOPBACK}:{keystone_port}/v3"
            servers = [
                self._start(stack, "keystone", keystone_port),
                self._start(stack, "neutron", neutron_port, self.auth_url),
            ]
            for server in servers:
                wait_until_listening(*server)
            identity = connect(self.settings("admin", "admin")).identity
            service = identity.create_service(name="neutron", type="network")
            url = f"http://{LOOPBACK}:{neutron_port}"
            identity.create_endpoint(service_id=service.id, interface="public", region_id="RegionOne", url=url)
            self.admin = connect(self.settings("admin", "admin"))
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    @property
    def requests(self):
        """Every request to Neutron so far, such as "GET /v2.0/ports"."""
        return (self._dir / "neutron/requests").read_text().splitlines()

    def settings(self, name, password):
        domains = {"user_domain_id": "default", "project_domain_id": "default"}
        return {
            "auth": {"auth_url": self.auth_url, "username": name, "password": password, "project_name": name, **domains}
        }

    def project(self):
        """A new, empty project with a user who is only a member of it."""
        identity, name = self.admin.identity, f"project-{next(self._numbers)}"
        project = identity.create_project(name=name, domain_id="default")
        user = identity.create_user(name=name, password=PASSWORD, domain_id="default")
        identity.assign_project_role_to_user(project, user, identity.find_role("member", ignore_missing=False))
        return Project(self, project.id, self.settings(name, PASSWORD))

    def _start(self, stack, name, port, *args):
        directory = self._dir / name
        directory.mkdir()
        script, log = Path(__file__).with_name(f"{name}_server.py"), directory / "log"
        # Without -I, this folder's modules would hide the system's of the same name.
        process = processes.spawn("/usr/bin/python3", "-I", script, directory, port, *args, log=log)
        stack.callback(processes.kill, process)
        return name, port, process, log


class Project:
    """`cloud` is the entry of clouds.yaml for its user."""

    def __init__(self, lab, project_id, cloud):
        self.lab, self.id, self.cloud = lab, project_id, cloud
        self._network = connect(cloud).network

    def create(self, kind, admin=False, **attributes):
        """Any object, with the API's own attribute names."""
        network = self.lab.admin.network if admin else self._network
        return _accepted(network.post(f"/{kind.replace('_', '-')}s", json={kind: attributes}))[kind]

    def update(self, kind, document, **attributes):
        _accepted(self._network.put(f"/{kind.replace('_', '-')}s/{document['id']}", json={kind: attributes}))

    def subnet(self, name, cidr, network=None, **attributes):
        network = network or self.create("network", name=name)["id"]
        version = ipaddress.ip_network(cidr).version
        return self.create(
            "subnet", name=name, network_id=network, cidr=cidr, ip_version=version, enable_dhcp=False, **attributes
        )

    def group(self, name, *admits, **attributes):
        """A group with an ingress rule for each (protocol, port, prefix)."""
        group = self.create("security_group", name=name, **attributes)
        for protocol, port, prefix in admits:
            self.rule(group, protocol=protocol, port_range_min=port, port_range_max=port, remote_ip_prefix=prefix)
        return group

    def rule(self, group, direction="ingress", **attributes):
        return self.create("security_group_rule", security_group_id=group["id"], direction=direction, **attributes)

    def port(self, name, subnet, address, *groups, **attributes):
        return self.create(
            "port",
            name=name,
            network_id=subnet["network_id"],
            fixed_ips=[{"subnet_id": subnet["id"], "ip_address": address}],
            security_groups=[group["id"] for group in groups],
            **attributes,
        )

    def machines(self, addresses, subnet, *groups, **attributes):
        """A port with a server for each name and address."""
        return {
            name: self.port(name, subnet, address, *groups, device_id=name, device_owner="compute:nova", **attributes)
            for name, address in addresses.items()
        }

    def attach(self, router, subnet):
        _accepted(self._network.put(f"/routers/{router['id']}/add_router_interface", json={"subnet_id": subnet["id"]}))

    def run(self, command, directory):
        """A line of shell, with the real `openstack` client and this project as the cloud `lab`."""
        return processes.run(
            "sh", "-c", command, env={**self.environment(directory), "HOME": str(directory)}, cwd=directory
        )

    def environment(self, directory):
        clouds = Path(directory, "clouds.yaml")
        clouds.write_text(json.dumps({"clouds": {"lab": self.cloud}}))
        return {"OS_CLIENT_CONFIG_FILE": str(clouds), "OS_CLOUD": "lab"}


class Installation:
    """What the installer makes: a machine network behind a router, three masters that share a virtual IP, and groups.

    Port 22623 is open to the machine network only, and `api_floating_ip` leads to the virtual IP. A worker that calls
    that address arrives from its own floating IP or from `gateway`, and is dropped. That is the incident.
    """

    def __init__(
        self,
        project,
        machine_network="10.0.0.0/16",
        masters=("10.0.0.10", "10.0.0.11", "10.0.0.12"),
        vip="10.0.0.5",
        floating_network=FLOATING_NETWORK,
        api_floating_ip="203.0.113.5",
        master_group="lab-master",
    ):
        self.project, self.cloud, self.vip, self.api_floating_ip = project, project.cloud, vip, api_floating_ip
        self.subnet = project.subnet("nodes", machine_network)
        self._external = project.create("network", admin=True, name="external", **{"router:external": True})["id"]
        project.create(
            "subnet", admin=True, network_id=self._external, cidr=floating_network, ip_version=4, enable_dhcp=False
        )
        self.gateway = str(ipaddress.ip_network(floating_network)[-2])
        gateway = {"network_id": self._external, "external_fixed_ips": [{"ip_address": self.gateway}]}
        self.router = project.create(
            "router", admin=True, name="lab-router", project_id=project.id, external_gateway_info=gateway
        )
        project.attach(self.router, self.subnet)

        nodes = [("tcp", 10250, machine_network), ("udp", 6081, machine_network), ("udp", 4789, machine_network)]
        self.master_group = project.group(master_group, ("tcp", 22623, machine_network), ("tcp", 6443, None), *nodes)
        self.worker_group = project.group("lab-worker", *nodes)
        self.float(project.port("lab-api-port", self.subnet, vip), api_floating_ip)
        named = {f"master-{number}": address for number, address in enumerate(masters)}
        self.masters = project.machines(
            named, self.subnet, self.master_group, allowed_address_pairs=[{"ip_address": vip}]
        )

    def worker(self, name, address, floating_ip=None):
        port = self.project.machines({name: address}, self.subnet, self.worker_group)[name]
        if floating_ip:
            self.float(port, floating_ip)
        return port

    def float(self, port, address):
        # Only an administrator may choose the address.
        owner = {"admin": True, "project_id": self.project.id}
        self.project.create(
            "floatingip", floating_network_id=self._external, floating_ip_address=address, port_id=port["id"], **owner
        )


def connect(cloud):
    return openstack.connect(**cloud, load_yaml_config=False, load_envvars=False)


def free_ports(count):
    with contextlib.ExitStack() as stack:
        return [stack.enter_context(socket.create_server((LOOPBACK, 0))).getsockname()[1] for _ in range(count)]


def wait_until_listening(name, port, process, log):
    def listens():
        socket.create_connection((LOOPBACK, port), timeout=1).close()
        return True

    processes.wait_for(listens, name, process, log, timeout=180)


def _accepted(reply):
    assert reply.ok, reply.text
    return reply.json()
