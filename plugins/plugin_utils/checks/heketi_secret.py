"""The heketi_secret check's part in a run."""

from __future__ import annotations

from typing import Iterable, Sequence

from ...module_utils.findings import Finding, Result
from ...module_utils.inventory import MASTER, NODE
from ...module_utils.judges import heketi_secret
from ...module_utils.readers.heketi_secret import check_for_playbook
from ..run import Sources
from .base import Check
from .gluster import growing


class HeketiSecret(Check):
    name = "heketi_secret"
    runs_for = (NODE, MASTER)
    judges = (heketi_secret,)
    reads_cluster = True

    def skip_reason(self) -> str | None:
        reason = super().skip_reason()
        if reason or growing(self.run):
            return reason
        if self.run.playbook < heketi_secret.FIRST_WITH_GLUSTER_STEP:
            return "Before 3.10.30 a scale-up has no gluster step."
        return "No new node is in glusterfs or glusterfs_registry."

    def survey(self, sources: Sources) -> Sequence[Finding]:
        """Judged here and now, so that no key is stored."""
        instances = [gluster.heketi() for gluster in growing(self.run)]
        return Result.of(self.name, lambda: check_for_playbook(sources.cluster, instances, self.run.playbook)).findings

    def judge(self, host: str) -> Iterable[Finding]:
        return list(self.seen)
