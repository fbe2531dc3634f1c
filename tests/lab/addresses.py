"""The lab's address plan. These addresses exist only inside a test process's own network namespace."""

import ipaddress
import re

LOOPBACK = "127.0.0.1"
MACHINE_NETWORK = "10.77.0.0/16"
MACHINE_NETWORK6 = "fd77::/64"
CONTROLLER = "10.77.0.1"
CONTROLLER6 = "fd77::1"
API = "api.lab.test"
API_INT = "api-int.lab.test"
AWS_REGION = "eu-west-1"

_BLOCKS = {"master": "10.77.0.10", "worker": "10.77.16.10", "node": "10.77.32.10"}
_OTHERS = "10.77.64.10"
_other_names = {}


def of(name):
    """master-N is 10.77.0.(10+N), worker-N 10.77.16.(10+N), node-N 10.77.32.(10+N); other names take the next free."""
    numbered = re.fullmatch(r"(master|worker|node)-(\d+)", name)
    if numbered:
        return str(ipaddress.ip_address(_BLOCKS[numbered[1]]) + int(numbered[2]))
    return str(ipaddress.ip_address(_OTHERS) + _other_names.setdefault(name, len(_other_names)))


def ipv6(address):
    return str(ipaddress.ip_address("fd77::{}:{}".format(*address.split(".")[2:])))


def floating(address):
    return address.replace("10.77.", "10.78.", 1)


def mac(address):
    """Fixed for each address, so that a neighbour's cached entry is still right for the next test's host."""
    return ":".join(f"{byte:02x}" for byte in b"\x02\x00" + ipaddress.ip_address(address).packed)
