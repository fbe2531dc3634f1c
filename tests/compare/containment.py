"""Keeps the playbooks from this machine. They run as root, and lab hosts share its kernel and most of its files."""

import ctypes
import os
import struct
import sys
import tempfile
from pathlib import Path

from tests.lab import tools
from tests.lab.processes import run

_INSIDE = "PREFLIGHT_COMPARE_IS_CONTAINED"
_NAMESPACES = ("unshare", "--net", "--mount", "--pid", "--uts", "--ipc", "--fork", "--kill-child", "--mount-proc")
_NEVER_NEEDED = ("setpriv", "--inh-caps=-all", "--bounding-set=-sys_boot,-sys_time,-sys_module,-sys_rawio")
_MOUNT_SETATTR, _AT_FDCWD, _AT_RECURSIVE, _READ_ONLY = 442, -100, 0x8000, 1
# The lab covers /run later.
_COVERED = Path("/tmp")

# The lab itself needs mounts and networks. Whatever runs a playbook's task is started through this, and has neither.
CONFINED = (
    "sh",
    "-ec",
    """
    for path in /proc/sys /proc/irq /proc/bus /proc/fs; do [ ! -e $path ] || mount -n --bind -o ro $path $path; done
    [ ! -e /proc/sysrq-trigger ] || mount -n --bind /dev/null /proc/sysrq-trigger
    mount -n -o remount,bind,ro /sys
    exec setpriv --inh-caps=-all --bounding-set=-sys_admin,-net_admin,-mknod "$@"
    """,
    "sh",
)
_PROOF = f"""
for path in /usr /sys/kernel '{tools.REPO}' /proc/sys/kernel/hostname /proc/sys/net/ipv4/ip_forward; do
    [ ! -w "$path" ] || {{ echo "$path can be written"; exit 1; }}
done
! setpriv --dump | grep -E 'sys_admin|net_admin|mknod|sys_boot|sys_module'
"""


def enter(*needed):
    """Go on with no network, every mount read-only, and a /tmp and /dev of our own. `needed` folders stay in sight."""
    if os.environ.get(_INSIDE) != "1" or os.getpid() != 1:
        command = [*_NAMESPACES, *_NEVER_NEEDED, *sys.orig_argv]
        os.execvpe(command[0], command, {**os.environ, _INSIDE: "1", "PYTHONDONTWRITEBYTECODE": "1"})
    _mount("--make-rprivate", "/")
    attributes = ctypes.create_string_buffer(struct.pack("QQQQ", _READ_ONLY, 0, 0, 0))
    if ctypes.CDLL(None, use_errno=True).syscall(_MOUNT_SETATTR, _AT_FDCWD, b"/", _AT_RECURSIVE, attributes, 32):
        sys.exit(f"Cannot make the mounts read-only, which needs Linux 5.12: {os.strerror(ctypes.get_errno())}.")
    # Writable, for the lab's own networks.
    _mount("-t", "proc", "proc", "/proc")
    _replace_dev()
    replace_tmp(*needed)


def prove(controller, inventory):
    """Before any playbook runs: neither the controller nor a host can write to this machine."""
    done = controller.run("ansible", "all:localhost", "-i", inventory, "-m", "raw", "-a", _PROOF)
    if done.rc or done.output.count("rc=0") < 2:
        sys.exit(f"The containment does not hold, so no playbook was run:\n{done.output}")


def _replace_dev():
    staging = Path("/mnt")
    _mount("-t", "tmpfs", "-o", "mode=755", "dev", staging)
    for folder in ("pts", "shm"):
        (staging / folder).mkdir()
        (staging / folder).chmod(0o1777)
    for device in ("null", "zero", "random", "urandom", "tty", "full"):
        (staging / device).touch()
        _mount("--bind", f"/dev/{device}", staging / device)
    # A confined kubelet binds /dev/null over this plain file.
    (staging / "kmsg").touch()
    _mount("-t", "devpts", "-o", "newinstance,ptmxmode=666,gid=5", "devpts", staging / "pts")
    (staging / "ptmx").symlink_to("pts/ptmx")
    (staging / "fd").symlink_to("/proc/self/fd")
    _mount("--move", staging, "/dev")


def replace_tmp(*in_sight):
    """In this mount namespace, with an empty one."""
    staging, needed = Path("/mnt"), [path.resolve() for path in (tools.REPO, tools.LAB, Path(sys.prefix), *in_sight)]
    _mount("-t", "tmpfs", "-o", "mode=1777", "tmp", staging)
    for folder in sorted(path for path in set(needed) if _COVERED in path.parents):
        target = staging / folder.relative_to(_COVERED)
        # One inside another is there already. A bind mount inherits being read-only.
        if not target.exists():
            target.mkdir(parents=True)
            _mount("--rbind", folder, target)
    _mount("--move", staging, _COVERED)
    tempfile.tempdir = os.environ["TMPDIR"] = str(_COVERED)
    os.chdir(tools.REPO)


def _mount(*arguments):
    run("mount", "--no-mtab", *arguments)
