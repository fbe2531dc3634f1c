"""The etcd_health check's part in a run."""

from __future__ import annotations

from typing import Any, ClassVar, Iterable, Mapping, Sequence

from ...module_utils import hostfiles
from ...module_utils.findings import Finding, Stop, combined
from ...module_utils.inventory import ETCD, ETCD_MIGRATE, MASTER, Plan, to_list
from ...module_utils.judges import etcd_health
from ...module_utils.judges.etcd_health import Listed, Member
from ...module_utils.judges.reachability import checked_url
from ..questions import Question, ask
from .base import CONTROLLER, IDENTITY, HostCheck, Options


class EtcdHealth(HostCheck):
    name = "etcd_health"
    runs_for = (MASTER, ETCD, ETCD_MIGRATE)
    judges = (etcd_health,)
    options: ClassVar[Options] = {
        "conf_dir": {"type": "str", "default": "/etc/etcd"},
        "url": {"type": "str"},
        "members": {"type": "list", "elements": "str", "default": []},
        "adding": {"type": "bool", "default": True},
    }

    @classmethod
    def plan_for(cls, host: str, options: Mapping[str, Any]) -> Plan:
        return Plan.of({"etcd": [host]}, "etcd" if options["adding"] else "master")

    def skip_reason(self) -> str | None:
        return super().skip_reason() or (None if self.hosts() else "The group etcd has no existing member.")

    def hosts(self) -> Sequence[str]:
        return self.plan.etcd_members

    def questions(self, host: str) -> list[Question]:
        if self.run.options is None:
            folder = hostfiles.absolute(self.variables.of(host, "etcd_conf_dir"), "etcd_conf_dir")
        else:
            folder = hostfiles.absolute(self.option("conf_dir"), "conf_dir")
        url = self.option("url") and checked_url(self.option("url"), "url")
        return [ask("etcd.survey", folder, url, self.run.timeout), IDENTITY]

    def reports_on(self) -> Sequence[str]:
        return [CONTROLLER]

    def judge(self, host: str) -> Iterable[Finding]:
        unknown, silent, views = [], [], []
        listed = {member: Listed(member, self.variables.aliases(member), asked=False) for member in self.plan["etcd"]}
        for member in self.hosts():
            survey, _ = self.questions(member)
            try:
                etcd, identity = self.answer(member, survey), self.answer(member, IDENTITY)
            except Stop as stop:
                unknown.append(stop.finding)
                continue
            names = [*listed[member].names, etcd["name"], identity["hostname"], *identity["addresses"]]
            listed[member] = Listed(member, [name for name in names if name and name not in ("127.0.0.1", "::1")])
            if etcd.get("denied"):
                unknown.append(hostfiles.DENIED.about(member, path=survey.first_argument))
            elif "members" in etcd:
                views.append([Member(**entry) for entry in etcd["members"]])
            else:
                silent.append(etcd_health.NO_ANSWER.about(member, url=etcd["url"], problem=etcd["problem"]))
        if not views:
            return [*unknown, *silent]
        if self.run.options is not None:
            listed = {name: Listed(name, [name]) for name in to_list(self.option("members"))}
        members, plan = etcd_health.best_view(views), self.plan
        return combined(
            unknown, etcd_health.judge(members, [*listed.values()], plan.does(ETCD), plan.does(ETCD_MIGRATE))
        )
