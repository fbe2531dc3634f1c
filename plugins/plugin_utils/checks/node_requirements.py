"""The node_requirements check's part in a run."""

from __future__ import annotations

from itertools import chain
from typing import ClassVar, Iterable, Sequence

from ...module_utils.findings import SKIP, Finding, bad_input
from ...module_utils.inventory import ETCD, MASTER, NODE, WORKER, to_list
from ...module_utils.judges import node_requirements
from ...module_utils.judges.node_requirements import Host, Setting, Wanted
from ...module_utils.kube.options import CLUSTER_OPTIONS
from ...module_utils.readers.node_requirements import observe
from ...module_utils.versions import Version, dotted, parse_version, with_patch
from ..questions import Question, ask
from ..run import Sources
from .base import NewNodeCheck, Options

_NODE_GROUP = "openshift_node_group_name"


class NodeRequirements(NewNodeCheck):
    name = "node_requirements"
    runs_for = (NODE, MASTER, ETCD, WORKER)
    judges = (node_requirements,)
    options: ClassVar[Options] = {
        **CLUSTER_OPTIONS,
        "release": {"type": "raw"},
        "role": {"type": "str", "default": "node", "choices": ["node", "master", "etcd"]},
    }

    def survey(self, sources: Sources) -> dict[str | None, Wanted]:
        """By 3.x node group, since each has its own MTU."""
        groups = {self._node_group(host) for host in self.plan.new_nodes}
        return {group: Wanted() if self.option("release") else observe(sources.cluster, group) for group in groups}

    def reports_on(self) -> Sequence[str]:
        return self.plan.new_hosts

    def questions(self, host: str) -> list[Question]:
        return [ask("system.make_up", self.run.timeout)]

    def judge(self, host: str) -> Iterable[Finding]:
        seen = Host(**self.answer(host, *self.questions(host)))
        wanted = self.seen[self._node_group(host)] if host in self.plan.new_nodes else Wanted()
        release, variables = self._release(), self.variables
        disabled = to_list(variables.of(host, "openshift_disable_check"))
        enterprise = variables.of(host, "openshift_deployment_type") == "openshift-enterprise"
        enterprise_docker = enterprise and not variables.flag(host, "openshift_use_crio")
        playbook = self.run.playbook if self.run.options is None else with_patch(release)
        setting = Setting(release, playbook, self._role(host), disabled, enterprise_docker)
        found = list(
            chain(
                node_requirements.on_its_own(host, seen, setting),
                node_requirements.against_cluster(host, seen, release, wanted),
            )
        )
        if not seen.is_root and self.run.options is None:
            found.append(node_requirements.NOT_ROOT.about(host))
        if all(finding.status is SKIP for finding in found):
            facts = {"os": seen.os_name, "architecture": seen.architecture, "release": dotted(release)}
            found.append(node_requirements.OK.about(host, **facts))
        return found

    def _release(self) -> Version:
        if self.run.options is None:
            return self.run.release
        named = self.option("release")
        if isinstance(named, float) and named == 4.1:
            raise bad_input("release is the number 4.1, which may mean 4.10.", "Put it in quotes.")
        release = parse_version(named) if named else self.run.survey.release
        if not release or release[0] not in (3, 4):
            problem = (
                f"{named} is no release of OpenShift 3 or 4." if named else "The cluster shows no OpenShift release."
            )
            raise bad_input(problem, "Give the option release, such as '4.18'.")
        return release[:2]

    def _role(self, host: str) -> str:
        if self.plan.does(MASTER) and host in self.plan["new_masters"]:
            return "master"
        return str(self.option("role") or ("node" if host in self.plan.new_nodes else "etcd"))

    def _node_group(self, host: str) -> str | None:
        group = self.variables.of(host, _NODE_GROUP) if self.run.release < (4,) else None
        return str(group) if group else None
