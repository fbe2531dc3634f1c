"""Does what the gate prints, and nothing else."""

import re
import sys

from tests.lab import processes, tools
from tests.lab.host import TOOLS

_EDITOR = """#!{python}
import pathlib, sys, yaml
sys.path.insert(0, {repo!r})
from tests.lab.wire import merged
file = pathlib.Path(sys.argv[1])
file.write_text(yaml.safe_dump(merged(yaml.safe_load(file.read_text()), {changes!r})))
"""


def command_in(remedy):
    return re.search(r"\b[Rr]un: (.+)", remedy)[1]


def with_oc(command, kubeconfig, folder):
    """Run a shell command in `folder`, with the real oc. Returns what it printed."""
    env = {
        "PATH": f"{tools.prefix('oc')}/bin:{processes.SYSTEM_PATH}",
        "KUBECONFIG": str(kubeconfig),
        "HOME": str(folder),
    }
    return processes.run("sh", "-ec", command, env=env, cwd=folder).stdout


def edited_with_oc(remedy, changes, kubeconfig, folder):
    """Run the remedy's `oc edit`, with an editor that merges `changes` into the object."""
    editor = folder / "editor"
    editor.write_text(_EDITOR.format(python=sys.executable, repo=str(tools.REPO), changes=changes))
    editor.chmod(0o755)
    with_oc(f"KUBE_EDITOR={editor} {command_in(remedy)}", kubeconfig, folder)


class Operator:
    """`groups` and `variables` are the inventory as it is edited."""

    def __init__(self, site, ansible):
        self.site, self.ansible, self.groups, self.variables = site, ansible, {}, {}
        self.kubeconfig, self.last = site.cluster.kubeconfig(), None

    def gate(self, only=None, **settings):
        """The codes that block."""
        inventory = self.site.inventory(self.variables, **self.groups)
        self.last = self.ansible.preflight(inventory, preflight_only=only, **settings)
        assert (self.last.rc == 0) == (not self.last.blocking_codes)
        return self.last.blocking_codes

    def told(self, code):
        return next(finding for finding in self.last.findings if finding.code == code)

    def command(self, code):
        return command_in(self.told(code).remedy)

    def run(self, code, command=None):
        """The remedy's command, on the host that it names or else on the controller. Returns what it printed."""
        command = command or self.command(code)
        place = re.search(r"\b[Oo]n ([\w.-]+), [^:]*run: ", self.told(code).remedy)
        if place:
            path = f"{TOOLS}/{tools.prefix('etcd-3.2').name}/bin:{processes.SYSTEM_PATH}"
            return self.site.hosts[place[1]].run("env", f"PATH={path}", "sh", "-ec", command).stdout
        return with_oc(command, self.kubeconfig, self.ansible.home)

    def set(self, code):
        """The remedy's first NAME=VALUE."""
        name, value = re.search(r"\b([a-z_]+)=(\S+?)[.,]?(?:\s|$)", self.told(code).remedy).groups()
        self.variables[name] = value

    def delist(self, code):
        """Take the finding's host out of the groups that its remedy names."""
        finding = self.told(code)
        for group in re.findall(r"\[(\w+)\]", finding.remedy):
            self.groups[group] = [host for host in self.groups[group] if host != finding.subject]
