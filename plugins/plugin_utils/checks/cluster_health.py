"""The cluster_health check's part in a run."""

from __future__ import annotations

import json
from typing import Iterable, Iterator, Sequence

from ...module_utils.findings import Finding, Result, Stop, combined
from ...module_utils.inventory import MACHINE, MASTER, NODE, WORKER
from ...module_utils.judges import cluster_health, cluster_health_3
from ...module_utils.judges.cluster_health_3 import NO_DEVICES, gluster_device
from ...module_utils.readers.cluster_health import Join, check
from ..questions import Question, ask
from ..run import Sources
from .base import CONTROLLER, Check
from .gluster import Gluster, growing

POOL = "openshift_node_machineconfigpool"


class ClusterHealth(Check):
    name = "cluster_health"
    runs_for = (NODE, MASTER, WORKER, MACHINE)
    judges = (cluster_health, cluster_health_3)
    reads_cluster = True
    visits_hosts = True

    def survey(self, sources: Sources) -> Sequence[Finding]:
        plan = self.plan
        pools = [self.variables.of(host, POOL) for host in plan.new_nodes] or [self.run.setting(POOL) or "worker"]
        join = Join(
            count=self.run.machine_count if plan.does(MACHINE) else len(plan.new_nodes),
            hosts=self._names(plan.all_new_nodes) if plan.is_3x else (),
            pools=list(dict.fromkeys(map(str, pools))),
            machines=plan.does(MACHINE),
            masters=plan.does(MASTER),
            release=self.run.release,
            playbook=self.run.playbook,
            gluster=[self._pods_of(gluster) for gluster in growing(self.run) if gluster.native],
        )
        return Result.of(self.name, lambda: check(sources.cluster, join)).findings

    def hosts(self) -> Sequence[str]:
        new = (host for gluster in growing(self.run) for host in gluster.new_hosts)
        return self.plan.within_limit(list(dict.fromkeys(new)))

    def questions(self, host: str) -> list[Question]:
        return [ask("system.block_device", device, self.run.timeout) for device in self._devices(host)]

    def reports_on(self) -> Sequence[str]:
        return [CONTROLLER]

    def judge(self, host: str) -> Iterable[Finding]:
        return combined(list(self._judge_devices()), self.seen)

    def _names(self, hosts: Sequence[str]) -> list[str]:
        return [name for host in hosts for name in self.variables.aliases(host)]

    def _pods_of(self, gluster: Gluster) -> cluster_health_3.Gluster:
        new = gluster.new_hosts
        old = [host for host in gluster.hosts if host not in new]
        labels = f"glusterfs={gluster.name}-pod"
        return cluster_health_3.Gluster(gluster.group, gluster.namespace, labels, old, self._names(new))

    def _judge_devices(self) -> Iterator[Finding]:
        for gluster in growing(self.run):
            yield from (NO_DEVICES.about(h, group=gluster.group) for h in gluster.hosts if not self._devices(h))
        for host in self.hosts():
            try:
                for question in self.questions(host):
                    yield from gluster_device(host, question.first_argument, **self.answer(host, question))
            except Stop as stop:
                yield stop.finding

    def _devices(self, host: str) -> list[str]:
        devices = self.variables.of(host, "glusterfs_devices", [])
        if isinstance(devices, str):
            try:
                devices = json.loads(devices.replace("'", '"'))
            except ValueError:
                return []
        return [str(device) for device in devices] if isinstance(devices, list) else []
