"""Hosts that are folders: the real probe answers a real check's questions, without Ansible or ssh."""

import json

from ansible_collections.scaleup.preflight.plugins.module_utils.inventory import Plan, to_bool
from ansible_collections.scaleup.preflight.plugins.module_utils.versions import parse_version
from ansible_collections.scaleup.preflight.plugins.plugin_utils.probe import files
from ansible_collections.scaleup.preflight.plugins.plugin_utils.run import Run
from ansible_collections.scaleup.preflight.plugins.plugin_utils.variables import ROLE_DEFAULTS
from ansible_collections.scaleup.preflight.plugins.plugin_utils.visit import UNREACHABLE, Visit
from tests.lab.run import Record

MASTERS = ["m1", "m2", "m3"]


def address(host):
    return f"192.0.2.{host[1:]}"


class PlainVariables:
    """The same variables for every host. `extra` are those of -e."""

    def __init__(self, values, extra, hosts):
        self._values, self._extra, self._hosts = {**ROLE_DEFAULTS, **values, **extra}, extra, hosts

    def of(self, host, name, default=None):
        return self._values.get(name, default)

    def with_defaults(self, defaults):
        return PlainVariables({**defaults, **self._values}, self._extra, self._hosts)

    def setting(self, name, hosts):
        return self._values.get(name)

    def flag(self, host, name, default=False):
        return to_bool(self.of(host, name, default))

    def knows(self, host):
        return host in self._hosts

    def is_extra(self, name):
        return name in self._extra

    def aliases(self, host):
        return [host]


def make_run(visits, release="3.11", playbook=None, scaleup=None, variables=None, extra=None, **groups):
    groups = {"masters": MASTERS, "etcd": MASTERS, **groups}
    known = {host for members in groups.values() for host in members}
    values = PlainVariables({"openshift_release": release, **(variables or {})}, extra or {}, known)
    return Run(Plan.of(groups, scaleup), values, 2, visits.get, installed_playbook=parse_version(playbook))


class Told:
    """What a check told the operator."""

    def __init__(self, results):
        self.hosts = [result.host for result in results]
        self.findings = [Record(finding) for result in results for finding in result.to_dict()["findings"]]
        self.verdicts = [f"{finding.status} {finding.code.partition('.')[2]}" for finding in self.findings]
        self.blocks = any(result.status.blocks for result in results)
        self.text = json.dumps(self.findings)

    @property
    def only(self):
        (finding,) = self.findings
        return finding


class FolderHosts:
    """A test may add to `unreachable`, `denied` (paths), `full_names` and `etcd` (answers of etcd.survey)."""

    def __init__(self, folder):
        self.folder, self.unreachable, self.denied, self.full_names, self.etcd = folder, set(), set(), {}, {}
        self.sent = []

    def __getitem__(self, host):
        return self.folder / host

    def ask(self, kind, **description):
        visits = {}
        run = make_run(visits, **description)
        check = kind(run)
        for host in sorted(check.hosts_to_visit(), key=lambda host: host not in run.plan.new_hosts):
            answers = {question: {"value": self._answer(host, question)} for question in check.questions_for(host)}
            failure = UNREACHABLE.about(host, problem="no route") if host in self.unreachable else None
            visits[host] = Visit(host, answers, failure)
            self.sent += answers.values()
        return Told(check.results())

    def _answer(self, host, question):
        part, function = question.function.split(".")
        if part == "etcd":
            return self.etcd.get(host)
        if function == "identity":
            return {"hostname": host, "addresses": ["127.0.0.1", address(host)]}
        if function == "full_name":
            return self.full_names.get(host, host)
        if question.first_argument in self.denied:
            return {"state": "denied"}
        answer = getattr(files, function)(*(f"{self[host]}{path}" for path in json.loads(question.arguments)))
        return json.loads(json.dumps(answer).replace(str(self[host]), ""))
