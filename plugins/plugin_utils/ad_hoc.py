"""Run one host check on the task's own host, outside the role."""

from __future__ import annotations

import contextlib
from typing import Any, ClassVar, Iterable

from ..module_utils.findings import Finding, Result, Stop
from ..module_utils.kube.cluster import Cluster
from ..module_utils.readers import basics
from ..module_utils.waiting import TIMEOUT_OPTION, checked_timeout
from .action import Action
from .arguments import validated
from .checks.base import HostCheck
from .run import Run, Sources
from .visit import Visit


class HostCheckAction(Action):
    check: ClassVar[type[HostCheck]]

    def perform(self, arguments: dict[str, Any]) -> dict[str, Any]:
        return Result.of(self.check.name, lambda: self._findings(arguments), self.host).to_task_result()

    def _findings(self, arguments: dict[str, Any]) -> Iterable[Finding]:
        options = validated(arguments, {**self.check.options, **TIMEOUT_OPTION})
        visits: dict[str, Visit] = {}
        plan = self.check.plan_for(self.host, options)
        run = Run(plan, self.variables, checked_timeout(options["timeout"]), visits.get, options=options)
        check = self.check(run)
        if check.reads_cluster:
            self.adopt_environment()
            cluster = Cluster.from_params(options)
            # With `url` or `release` the task says what the cluster would have been asked.
            if not (options.get("url") or options.get("release")):
                with contextlib.suppress(Stop):
                    run.survey.release = basics.release(cluster)
            check.take_survey(Sources(cluster))
        visits[self.host] = self.visit(check.questions_for(self.host), run.timeout)
        return [finding for result in check.results() for finding in result.findings]
