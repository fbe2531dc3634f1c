"""Real, empty RPMs in real repositories, served on the machine network, and hosts that use them."""

import functools
import shutil
import tempfile
from pathlib import Path

from tests.lab import addresses, tools
from tests.lab.host import TOOLS
from tests.lab.processes import run
from tests.lab.serving import HttpListener

# As RHEL ships them.
_DNF_CONF = "[main]\ngpgcheck=0\ninstallonly_limit=3\nbest=True\nskip_if_unavailable=False\n"
_YUM_CONF = "[main]\ncachedir=/var/cache/yum\nlogfile=/var/log/yum.log\n"
_MODULE = """\
document: modulemd
version: 2
data:
  name: container-tools
  stream: rhel8
  version: 1
  context: lab
  arch: noarch
  summary: s
  description: d
  license: {{module: [MIT]}}
  artifacts: {{rpms: [{artifacts}]}}
---
document: modulemd-defaults
version: 1
data: {{module: container-tools, stream: rhel8}}
"""


@functools.lru_cache(maxsize=None)
def build(*packages, modular=False):
    """A repository's folder. Each package is "NAME VERSION", followed by any lines of a spec file after semicolons.

    With `modular`, they form the default stream of container-tools.
    """
    top = Path(tempfile.mkdtemp())
    spec = "Name: lab\nVersion: 1\nRelease: 1\nSummary: s\nLicense: MIT\nBuildArch: noarch\n%description\n"
    artifacts = []
    for package in packages:
        head, *lines = package.split(";")
        name, version = head.split()
        spec += "\n".join([f"%package -n {name}", f"Version: {version}", "Summary: s", *map(str.strip, lines)])
        spec += f"\n%description -n {name}\n%files -n {name}\n"
        artifacts.append(f"'{name}-0:{version}-1.noarch'")
    (top / "lab.spec").write_text(spec)
    folders = (f"--define={name} {top}" for name in ("_topdir", "_dbpath", "_tmppath"))
    run("rpmbuild", "--quiet", "-bb", *folders, top / "lab.spec", env={"HOME": top})
    if modular:
        (top / "RPMS/modules.yaml").write_text(_MODULE.format(artifacts=", ".join(artifacts)))
    run("createrepo_c", "--no-database", top / "RPMS")
    return top / "RPMS"


class Repositories(HttpListener):
    """`statuses` makes a repository answer every request with an HTTP status."""

    def __init__(self):
        super().__init__(address=addresses.CONTROLLER)
        self.folders, self.statuses = {}, {}

    def answer(self, request):
        name, _, path = request.path.lstrip("/").partition("/")
        file = self.folders[name] / path.partition("?")[0]
        if name in self.statuses or not file.is_file():
            return self.statuses.get(name, 404), {}, b""
        return 200, {}, file.read_bytes()

    def enable(self, host, name, folder, url=None, **settings):
        self.folders[name] = folder
        lines = [f"{key}={value}" for key, value in {"baseurl": f"{url or self.url}/{name}", **settings}.items()]
        host.write(f"/etc/yum.repos.d/{name}.repo", "\n".join([f"[{name}]", f"name={name}", *lines, ""]))


def set_up(host):
    """Give a host RHEL's settings for rpm and dnf, and the stand-in for yum."""
    host.write("/etc/rpm/macros", "%_dbpath /var/lib/rpm\n")
    host.write("/etc/dnf/dnf.conf", _DNF_CONF)
    host.write("/etc/yum.conf", _YUM_CONF)
    shutil.copytree(Path(__file__).with_name("yum_stand_in"), host.path("/usr/local/lib/yum"))
    python = f"{TOOLS}/{tools.prefix('python-2.7').name}/bin/python"
    host.write("/usr/local/bin/python2", f'#!/bin/sh\nPYTHONPATH=/usr/local/lib/yum exec {python} "$@"\n', 0o755)
    host.run("rpm", "--initdb")
