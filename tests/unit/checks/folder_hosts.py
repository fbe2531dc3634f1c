"""Hosts that are folders: the real probe answers a real check's questions, without Ansible or ssh."""

import json

from ansible_collections.scaleup.preflight.plugins.module_utils.playbooks.inventory import Inventory
from ansible_collections.scaleup.preflight.plugins.module_utils.sources.hosts.errors import UNREACHABLE
from ansible_collections.scaleup.preflight.plugins.module_utils.sources.hosts.questions import Visit
from ansible_collections.scaleup.preflight.plugins.plugin_utils.probe import files
from tests.lab.in_process import as_role, as_task

MASTERS = ["m1", "m2", "m3"]


def address(host):
    return f"192.0.2.{host[1:]}"


def inventory(release="3.11", playbook=None, scaleup=None, variables=None, extra=None, **groups):
    """The same variables for every host. `extra` are those of -e."""
    groups = {"masters": MASTERS, "etcd": MASTERS, **groups}
    settings = {"openshift_release": release, "preflight_openshift_ansible_version": playbook, "preflight_timeout": 2}
    settings.update(variables or {}, preflight_scaleup=scaleup, **extra or {})
    return Inventory(groups, settings, extra=extra or ())


class FolderHosts:
    """A test may add to `unreachable`, `denied` (paths), `full_names` and `etcd` (answers of etcd.survey)."""

    def __init__(self, folder):
        self.folder, self.unreachable, self.denied, self.full_names, self.etcd = folder, set(), set(), {}, {}
        self.sent = []

    def __getitem__(self, host):
        return self.folder / host

    def ask(self, check, **description):
        return as_role([check], inventory(**description), self._visit)[0]

    def task(self, check, host, options=None, **description):
        return as_task(check, options or {}, inventory(**description), host, self._visit)

    def _visit(self, questions, secret):
        for host, asked in questions.items():
            if host in self.unreachable:
                yield Visit(host, failure=UNREACHABLE.about(host, problem="no route"))
            else:
                answers = {question: {"value": self._answer(host, question)} for question in asked}
                self.sent += answers.values()
                yield Visit(host, answers)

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
