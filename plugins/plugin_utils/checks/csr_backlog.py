"""The csr_backlog check's part in a run."""

from __future__ import annotations

import contextlib
from typing import Iterable

from ...module_utils.findings import Finding, Stop
from ...module_utils.inventory import MACHINE, MASTER, NODE, WORKER
from ...module_utils.judges import csr_backlog
from ...module_utils.readers.csr_backlog import observe
from ..run import Sources
from .base import IDENTITY, Check


class CsrBacklog(Check):
    name = "csr_backlog"
    runs_for = (NODE, MASTER, WORKER, MACHINE)
    judges = (csr_backlog,)
    reads_cluster = True

    def skip_reason(self) -> str | None:
        reason = super().skip_reason()
        if not reason and self.run.release < (3, 10):
            return "Up to 3.9 the first master signs the nodes' certificates itself."
        return reason

    def survey(self, sources: Sources) -> csr_backlog.Observed:
        return observe(sources.cluster, for_machines=self.plan.does(MACHINE))

    def judge(self, host: str) -> Iterable[Finding]:
        names = list(self.plan.new_nodes)
        for new in self.plan.new_nodes:
            # Known only if another check had reason to visit the host.
            with contextlib.suppress(Stop):
                names.append(self.answer(new, IDENTITY)["hostname"])
        machines = self.run.machine_count if self.plan.does(MACHINE) else 0
        return csr_backlog.judge(self.seen, self.run.number("preflight_max_pending"), names, machines)
