"""The real probe on the lab's hosts, without Ansible and ssh between: a visitor for in_process.py."""

from ansible_collections.scaleup.preflight.plugins.module_utils.sources.hosts.questions import Visit
from ansible_collections.scaleup.preflight.plugins.plugin_utils.adapters.probe_command import ProbeCommand
from tests.lab import tools
from tests.lab.host import TOOLS


class Visitor:
    """`sent` has each trip's host and questions."""

    def __init__(self, hosts, python="3.6"):
        self.hosts, self.python, self.sent = hosts, python, []

    def __call__(self, questions, secret):
        for host, asked in questions.items():
            self.sent.append((host, asked))
            probe = ProbeCommand(asked, 50)
            done = self.hosts[host].run("sh", "-c", self.command(probe))
            yield Visit(host, probe.answers(done.stdout))

    def command(self, probe):
        return probe.text(f"{TOOLS}/{tools.prefix(f'python-{self.python}').name}/bin/python")
