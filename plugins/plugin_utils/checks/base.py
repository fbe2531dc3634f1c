"""The steps of a check: say whether it applies, read the cluster, ask hosts, judge."""

from __future__ import annotations

import time
from dataclasses import replace
from functools import partial
from types import ModuleType
from typing import Any, ClassVar, Iterable, Mapping, Sequence

from ...module_utils import findings
from ...module_utils.findings import SKIPPED, Code, Finding, Result, Stop, explain
from ...module_utils.hostfiles import DENIED, File
from ...module_utils.inventory import Plan, Scaleup
from ...module_utils.kube import errors
from .. import visit
from ..questions import Question, ask
from ..run import Run, Sources

Options = Mapping[str, Mapping[str, Any]]

CONTROLLER = "localhost"
IDENTITY = ask("system.identity")


class Check:
    """Connects a judge to the inventory, the cluster and the hosts. A subclass overrides the steps that it needs."""

    name: ClassVar[str]
    runs_for: ClassVar[Sequence[Scaleup]]
    # Where its own finding codes are declared.
    judges: ClassVar[Sequence[ModuleType]]
    reads_cluster: ClassVar[bool] = False
    visits_hosts: ClassVar[bool] = False

    def __init__(self, run: Run) -> None:
        self.run, self.plan, self.variables = run, run.plan, run.variables

    @classmethod
    def own_codes(cls) -> list[Code]:
        return [code for code in declared_codes(*cls.judges) if code is not SKIPPED]

    @classmethod
    def codes(cls) -> list[Code]:
        # On 3.x, reading the cluster starts with a visit to the first master.
        visits = cls.visits_hosts or cls.reads_cluster
        shared = [findings, *([errors] if cls.reads_cluster else []), *([visit] if visits else [])]
        return list(dict.fromkeys([*cls.own_codes(), *declared_codes(*shared), *([DENIED] if visits else [])]))

    def skip_reason(self) -> str | None:
        """Why this scale-up does not need the check."""
        return None if self.plan.does(*self.runs_for) else f"Not needed for this scale-up ({self.plan.name})."

    def survey(self, sources: Sources) -> Any:
        """Read the cluster. What it returns becomes `seen`, is stored between tasks, and may hold no secret."""

    def hosts(self) -> Sequence[str]:
        """The hosts to visit. New ones are visited first."""
        return ()

    def questions(self, host: str) -> Iterable[Question]:
        return ()

    def reports_on(self) -> Sequence[str]:
        """The hosts that get a result of their own."""
        return self.hosts() or [CONTROLLER]

    def judge(self, host: str) -> Iterable[Finding]:
        raise NotImplementedError

    @property
    def seen(self) -> Any:
        survey = self.run.survey
        if self.name in survey.failures:
            raise Stop(survey.failures[self.name])
        return survey.seen[self.name]

    def answer(self, host: str, question: Question) -> Any:
        return self.run.visit(host).answer(question)

    def file(self, host: str, question: Question) -> File:
        return File.of(question.first_argument, self.answer(host, question))

    @property
    def full_name(self) -> Question:
        return ask("system.full_name", self.run.timeout)

    def named_by_inventory(self, host: str) -> str | None:
        """The name that a 3.x inventory gives a node, often from facts. The host was asked IDENTITY and `full_name`."""
        own, full = self.answer(host, IDENTITY)["hostname"], self.answer(host, self.full_name)
        facts = {"ansible_nodename": own, "ansible_hostname": own.partition(".")[0], "ansible_fqdn": full}
        variable = "openshift_kubelet_name_override" if self.run.release >= (3, 10) else "openshift_hostname"
        name = self.variables.with_defaults(facts).of(host, variable)
        return None if name is None else str(name)

    def take_survey(self, sources: Sources) -> None:
        began, survey = time.monotonic(), self.run.survey
        try:
            if not self.skip_reason():
                survey.seen[self.name] = self.survey(sources)
        except Exception as error:
            survey.failures[self.name] = explain(error, CONTROLLER)
        survey.durations[self.name] = time.monotonic() - began

    def hosts_to_visit(self) -> Sequence[str]:
        """Whatever fails here or in `questions_for` fails again in `results`, which reports it."""
        try:
            return () if self.skip_reason() else self.hosts()
        except Exception:
            return ()

    def questions_for(self, host: str) -> list[Question]:
        try:
            return list(self.questions(host)) if host in self.hosts_to_visit() else []
        except Exception:
            return []

    def results(self) -> list[Result]:
        try:
            reason = self.skip_reason()
            if reason:
                return [skipped(self.name, reason)]
            hosts = self.reports_on()
        except Exception as error:
            return [Result(self.name, [explain(error, CONTROLLER)])]
        return [self._timed(Result.of(self.name, partial(self.judge, host), host)) for host in hosts]

    def _timed(self, result: Result) -> Result:
        trip = self.run.visit_to(result.host)
        observing = self.run.survey.durations.get(self.name, 0) + (trip.duration_s if trip else 0)
        return replace(result, duration_s=result.duration_s + observing)


class HostCheck(Check):
    """A check that a task can also run on its own host."""

    visits_hosts = True
    options: ClassVar[Options]

    @classmethod
    def plan_for(cls, host: str, options: Mapping[str, Any]) -> Plan:
        """The smallest scale-up in which `host` has the part that this check looks at."""
        raise NotImplementedError

    def option(self, name: str) -> Any:
        return (self.run.options or {}).get(name)


class NewNodeCheck(HostCheck):
    """A check of each host that is to become a node."""

    reads_cluster = True

    @classmethod
    def plan_for(cls, host: str, options: Mapping[str, Any]) -> Plan:
        return Plan.of({"new_workers": [host]})

    def skip_reason(self) -> str | None:
        return super().skip_reason() or (None if self.reports_on() else "There is no new host to look at.")

    def hosts(self) -> Sequence[str]:
        return self.reports_on()

    def reports_on(self) -> Sequence[str]:
        return self.plan.new_nodes


def skipped(check: str, reason: str) -> Result:
    return Result(check, [SKIPPED.about("scale-up", reason=reason)])


def declared_codes(*modules: ModuleType) -> list[Code]:
    codes = (value for module in modules for value in vars(module).values() if isinstance(value, Code))
    return list(dict.fromkeys(codes))
