"""Moves this process into network and mount namespaces of its own.

From there nothing can dial out, fixed addresses cannot collide with another run's, and the lab's files vanish with the
process however it ends.
"""

import contextlib
import ctypes
import functools
import os
import re
from pathlib import Path

from tests.lab import addresses, names
from tests.lab.processes import run

SCRATCH = Path("/run/lab")
HOME = SCRATCH / "home"
_REPLACEMENTS = SCRATCH / "replacements"
_CLONE_NEWNS, _CLONE_NEWNET = 0x00020000, 0x40000000
_entered = False


@functools.lru_cache(maxsize=None)
def obstacle():
    """Why this process cannot be isolated, or None."""
    if os.geteuid() != 0:
        return "needs root, for network namespaces"
    trial = run("unshare", "--net", "--mount", "true", check=False)
    return f"needs network namespaces, which are refused here ({trial.stderr.strip()})" if trial.returncode else None


def is_active():
    return _entered


def enter():
    """Isolate the calling thread, and every thread and process that it starts from now on."""
    global _entered
    if _entered:
        return
    _system_call("unshare", _CLONE_NEWNS | _CLONE_NEWNET)
    run("mount", "--make-rprivate", "/")
    # Covering all of /run also hides the sockets through which the machine's daemons would resolve names for us.
    run("mount", "-t", "tmpfs", "-o", "size=100g,mode=755", "lab", "/run")
    run("ip", "link", "set", "lo", "up")
    _entered = True
    HOME.mkdir(parents=True)
    _REPLACEMENTS.mkdir()
    for path, text in names.RESOLVER_FILES.items():
        replace_file(path, text)
    set_names({})
    # ssh and Ansible look root's home up here, whatever HOME says.
    replace_file("/etc/passwd", re.sub(r"(?m)^(root(:[^:]*){4}):[^:]*", rf"\1:{HOME}", Path("/etc/passwd").read_text()))


def set_names(known):
    """Decide what resolves on the controller. The API's names are loopback unless `known` says otherwise."""
    api = {name: [addresses.LOOPBACK] for name in (addresses.API, addresses.API_INT)}
    replace_file("/etc/hosts", names.hosts_file({**api, **known}))


def replace_file(path, text):
    """Show this process and its children other contents for one of the machine's files."""
    if not _entered:
        raise RuntimeError(f"Outside the lab's namespaces, replacing {path} would change the machine.")
    replacement, target = _REPLACEMENTS / path.replace("/", "-"), Path(path).resolve()
    is_new = not replacement.exists()
    replacement.write_text(text)
    # With systemd, resolv.conf is a link into /run, which is empty by now.
    if Path("/run") in target.parents:
        target.parent.mkdir(parents=True, exist_ok=True)
        target.touch()
    if is_new and target.exists():
        run("mount", "--bind", replacement, target)


@contextlib.contextmanager
def network_of(pid):
    """Put the calling thread in another process's network. Sockets opened meanwhile stay there."""
    with open("/proc/thread-self/ns/net") as ours, open(f"/proc/{pid}/ns/net") as theirs:
        _system_call("setns", theirs.fileno(), _CLONE_NEWNET)
        try:
            yield
        finally:
            _system_call("setns", ours.fileno(), _CLONE_NEWNET)


def _system_call(name, *arguments):
    # os.unshare and os.setns need Python 3.12.
    if getattr(ctypes.CDLL(None, use_errno=True), name)(*arguments) != 0:
        raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")
