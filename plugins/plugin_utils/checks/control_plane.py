"""The control_plane check's part in a run."""

from __future__ import annotations

from typing import Iterable

from ...module_utils.findings import Finding
from ...module_utils.inventory import Scaleup
from ...module_utils.judges import control_plane
from ...module_utils.readers.control_plane import observe
from ..run import Sources
from .base import Check


class ControlPlane(Check):
    name = "control_plane"
    runs_for = tuple(Scaleup)
    judges = (control_plane,)
    reads_cluster = True

    def survey(self, sources: Sources) -> control_plane.Observed:
        return observe(sources.cluster)

    def judge(self, host: str) -> Iterable[Finding]:
        plan = self.plan
        new = [master for master in plan["new_masters"] if master not in plan["masters"]]
        joining = [name for master in new for name in self.variables.aliases(master)]
        etcd_hosts = [
            master for master in plan["masters"] if master in plan["etcd"] and master not in plan["new_masters"]
        ]
        return control_plane.judge(self.seen, etcd_hosts if plan.first_master else None, joining)
