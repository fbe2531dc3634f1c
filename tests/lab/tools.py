"""The programs that the lab runs, installed into .lab/ from conda-forge or from Debian packages.

`python -m tests.lab.tools [NAME...]` installs the named ones, or all that the tests need.
"""

from __future__ import annotations

import asyncio
import fcntl
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

REPO = Path(__file__).resolve().parents[2]
LAB = REPO / ".lab"
REQUIREMENTS = REPO / "requirements.txt"
_GO, _GO_LIBRARIES = Path("/usr/bin/go"), Path("/usr/share/gocode")


@dataclass(frozen=True)
class Tool:
    packages: tuple[str, ...]
    ansible: str | None = None
    libraries: tuple[str, ...] = ()
    on_request: bool = False
    is_debian: bool = False
    go_source: str | None = None

    @property
    def recipe(self):
        collection = [self.ansible, REQUIREMENTS.read_text()] if self.ansible else []
        source = [Path(__file__).with_name(self.go_source).read_text()] if self.go_source else []
        return "\n".join([*self.packages, *collection, *self.libraries, *source])


TOOLS = {
    "kube-1.34": Tool(("kubernetes-server=1.34", "etcd=3.4")),
    "kube-1.17": Tool(("kubernetes-server=1.17", "etcd=3.4")),
    # Unpacked and not installed, so that no service is added to a contributor's machine.
    "containerd": Tool(("containerd", "runc", "containernetworking-plugins"), is_debian=True),
    "promtool": Tool(("prometheus",), is_debian=True),
    "vcsim": Tool((), go_source="vcsim.go"),
    "oc": Tool(("openshift-cli=4.20",)),
    "etcd-3.2": Tool(("etcd=3.2",)),
    "python-2.7": Tool(("python=2.7",)),
    "python-3.6": Tool(("python=3.6",)),
    "ansible-2.9": Tool(("python=3.8", "pip"), ansible="ansible==2.9.27"),
    "ansible-2.16": Tool(("python=3.11", "pip"), ansible="ansible-core==2.16.*"),
    "ansible-newest": Tool(("python=3.13", "pip"), ansible="ansible-core"),
    # What openshift-ansible 3.11 needs on the controller and on hosts. Only `make compare` asks for these.
    "playbook-ansible-2.9": Tool(
        ("python=3.8", "pip"),
        libraries=("ansible==2.9.27", "jinja2<3.1", "netaddr", "pyOpenSSL", "six"),
        on_request=True,
    ),
    "playbook-python-2.7": Tool(("python=2.7", "pyyaml", "ipaddress"), on_request=True),
}


def prefix(name):
    """The folder that holds a tool's bin/."""
    if not is_installed(name):
        raise FileNotFoundError(f"{name} is missing or out of date: run `python -m tests.lab.tools {name}`")
    return LAB / name


def is_installed(name):
    receipt = _receipt(name)
    return receipt.exists() and receipt.read_text() == TOOLS[name].recipe


def install(name):
    LAB.mkdir(exist_ok=True)
    with open(LAB / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if is_installed(name):
            return
        print(f"Installing {name} into .lab/", file=sys.stderr)
        tool, target = TOOLS[name], LAB.resolve() / name
        # A conda environment cannot be moved into place, so the receipt, written last, is what marks it whole.
        shutil.rmtree(target, ignore_errors=True)
        if tool.is_debian:
            _unpack_debian(tool.packages, target)
        elif tool.go_source:
            _build(Path(__file__).with_name(tool.go_source), target)
        else:
            asyncio.run(_install_packages(tool.packages, target))
        wanted = [*([tool.ansible, "-r", REQUIREMENTS] if tool.ansible else []), *tool.libraries]
        if wanted:
            pip = [target / "bin/python", "-s", "-m", "pip", "install", "--quiet", "--root-user-action=ignore"]
            subprocess.run([*pip, *wanted], check=True)
            # The standard library arrives with stale bytecode, which `make compare` sees read-only.
            stdlib = next((target / "lib").glob("python3.*/os.py")).parent
            compile_all = [target / "bin/python", "-m", "compileall", "-qq", "-x", "site-packages|tests?/|idlelib"]
            subprocess.run([*compile_all, stdlib], check=False)
        _receipt(name).write_text(tool.recipe)


def _receipt(name):
    return LAB / name / "receipt"


def _unpack_debian(packages, target):
    target.mkdir()
    download = ["apt-get", "download", "--quiet", "--quiet", "-o", "APT::Sandbox::User=root", *packages]
    if subprocess.run(download, cwd=target, check=False).returncode:
        subprocess.run(["apt-get", "update", "--quiet"], check=True)
        subprocess.run(download, cwd=target, check=True)
    for package in target.glob("*.deb"):
        subprocess.run(["dpkg", "--extract", package, target], check=True)
        package.unlink()


def _build(source, target):
    """Build with Debian's Go and its libraries, and download nothing."""
    settings = {
        "GO111MODULE": "off",
        "GOPATH": str(_GO_LIBRARIES),
        "GOCACHE": str(LAB.resolve() / "cache/go"),
        "CGO_ENABLED": "0",
    }
    subprocess.run(
        [_GO, "build", "-o", target / "bin" / source.stem, source], env={**os.environ, **settings}, check=True
    )


def _is_usable(tool):
    """The tests that use a Debian package are left out where it cannot be installed."""
    if tool.go_source:
        return _GO.exists() and (_GO_LIBRARIES / "src/github.com/vmware/govmomi").exists()
    return not tool.is_debian or (os.geteuid() == 0 and shutil.which("apt-get"))


async def _install_packages(packages, target):
    # Imported late: most callers only look a tool up.
    import rattler

    records = await rattler.solve(["conda-forge"], packages, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, target_prefix=target, cache_dir=LAB / "cache", show_progress=False)


def main(names):
    unknown = sorted(set(names) - set(TOOLS))
    if unknown:
        sys.exit(f"Unknown: {', '.join(unknown)}. Choose from: {', '.join(TOOLS)}.")
    for name in names or [name for name, tool in TOOLS.items() if not tool.on_request and _is_usable(tool)]:
        install(name)


if __name__ == "__main__":
    main(sys.argv[1:])
