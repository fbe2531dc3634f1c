"""Run join_status on plain data, with a clock that a test moves."""

from ansible_collections.scaleup.preflight.plugins.module_utils.checks.join_status import check
from tests.lab import machines
from tests.lab.wire import merged
from tests.unit.checks.runs import task

SET = machines.SET


class Clock:
    """Takes the place of `time` in the watch. Each sleep passes at once, and runs the next step."""

    def __init__(self, steps):
        self.now, self._steps = 0.0, list(steps)

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds
        if self._steps:
            self._steps.pop(0)()


def waiting(monkeypatch, cluster, *steps, wait=60, **options):
    """Return what a watch tells, and how many seconds it took."""
    clock = Clock(steps)
    monkeypatch.setattr(check, "time", clock)
    return task("join_status", cluster, wait=wait, **options), clock.now


def scale(cluster, replicas):
    cluster.patch("MachineSet", SET, {"spec": {"replicas": replicas}}, machines.NAMESPACE)


def machine(name, phase, age=600, node=None, address=None, **status):
    """A Machine of the healthy cluster's MachineSet. From Provisioned on, its InternalDNS name is ip-NAME."""
    addresses = [{"type": "InternalDNS", "address": f"ip-{name}"}] * (phase in ("Provisioned", "Running"))
    addresses += [{"type": "InternalIP", "address": address}] * bool(address)
    made = machines.machine(name, machines.machine_set(), phase, age, **{"addresses": addresses, **status})
    return merged(made, {"status": {"nodeRef": node and {"name": node}}})


def at(address):
    """The changes that give a Node this address."""
    return {"status": {"addresses": [{"type": "InternalIP", "address": address}]}}


def of_nodes(told):
    """Return the code of each followed node, by its subject."""
    return {f.subject: f.code.partition(".")[2] for f in told.findings if "stage" in f.evidence}
