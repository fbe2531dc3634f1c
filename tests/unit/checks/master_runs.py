"""Run checks for a control-plane scale-up, on a cluster of plain data."""

from tests.lab import masters, plain_cluster
from tests.unit.checks.runs import faults, role

OF_THE_CLUSTER = (
    "control_plane",
    "csr_backlog",
    "cluster_health",
    "machine_set",
    "boot_config",
    "etcd_ca",
    "etcd_health",
)


def healthy(way="set", platform="AWS", **more):
    return masters.install(plain_cluster.healthy(platform if way else None), way, platform, **more)


def check(name, cluster, **variables):
    return role([name], cluster, **{"scaleup": "control_plane", **variables})[0]


def gate(cluster, **variables):
    """Return the distinct warnings and faults of all the checks that need only the cluster."""
    return sorted(set(faults(role(OF_THE_CLUSTER, cluster, **{"scaleup": "control_plane", **variables}))))


def blocking(cluster, **variables):
    return [fault for fault in gate(cluster, **variables) if not fault.startswith("warn")]


def finding(told, code):
    return next(one for one in told.findings if one.code.endswith(f".{code}"))


def in_order(text, *parts):
    """Whether the command in a remedy has these parts, in this order."""
    command = text.partition("Run: ")[2]
    places = [command.find(part) for part in parts]
    return -1 not in places and places == sorted(places)
