"""The host's names, addresses and system facts."""

import binascii
import glob
import os
import re
import socket
import stat
import sys

from .files import read_secret, read_settings
from .support import output_of, together

MYPY = False
if MYPY:
    from typing import Any, Dict, List, Optional


def identity():
    # type: () -> Dict[str, Any]
    four = re.findall(r"\|-- (\S+)\n\s+/32 host LOCAL", _text("/proc/net/fib_trie"))
    six = [
        socket.inet_ntop(socket.AF_INET6, binascii.unhexlify(line[:32].encode("ascii")))
        for line in _text("/proc/net/if_inet6").splitlines()
    ]
    return {"hostname": _hostname(), "addresses": sorted(set(four + six))}


def pythons():
    # type: () -> Dict[str, Any]
    """Return the version of this Python, and of those that Ansible's discovery would prefer to it."""
    folders = os.environ.get("PATH", "").split(os.pathsep)
    found = [n for n in range(7, 20) if any(os.access("%s/python3.%d" % (f, n), os.X_OK) for f in folders)]
    return {"own": sys.version_info[:2], "others": [[3, minor] for minor in found]}


def full_name(seconds):
    # type: (float) -> str
    """Return what `hostname -f` prints."""

    def look_up():
        # type: () -> Optional[str]
        try:
            return socket.getaddrinfo(socket.gethostname(), None, 0, socket.SOCK_STREAM, 0, socket.AI_CANONNAME)[0][3]
        except (EnvironmentError, UnicodeError):
            return None

    return together([look_up], seconds)[0] or _hostname()


def _hostname():
    # type: () -> str
    """Return the host name. Non-ASCII bytes become question marks, because they could break the JSON."""
    return re.sub("[^ -~]", "?", socket.gethostname())


def make_up(seconds):
    # type: (float) -> Dict[str, Any]
    memory = re.search(r"MemTotal:\s+(\d+) kB", _text("/proc/meminfo"))
    disk, interface = os.statvfs("/var"), _default_interface()
    return {
        "os": read_settings("/etc/os-release", ["ID", "ID_LIKE", "VERSION_ID"]),
        "machine": os.uname()[4],
        "fips": _text("/proc/sys/crypto/fips_enabled").strip() == "1",
        "memory": int(memory.group(1)) * 1024 if memory else None,
        "var_free": disk.f_bavail * disk.f_frsize,
        "network_manager": output_of(["systemctl", "is-active", "NetworkManager"], seconds) or None,
        "selinux": (output_of(["getenforce"], seconds) or _selinux()).lower(),
        "selinux_policy": read_settings("/etc/selinux/config", ["SELINUXTYPE"]).get("SELINUXTYPE"),
        "interface": interface,
        "is_unmanaged": _is_unmanaged(interface["name"], seconds) if interface else False,
        "kernel": _text("/proc/sys/kernel/osrelease").strip(),
        "firewalld": output_of(["systemctl", "is-enabled", "firewalld"], seconds) == "enabled",
        "swap_units": sorted(set(map(os.path.basename, glob.glob("/etc/systemd/system/*.wants/*.swap")))),
        "is_root": os.geteuid() == 0,
    }


def block_device(path, seconds):
    # type: (str, float) -> Dict[str, Any]
    """Return whether the path is a block device, and its signature: empty if it is blank, None if it cannot be read."""
    try:
        if not stat.S_ISBLK(os.stat(path).st_mode):
            return {"exists": False}
    except OSError:
        return {"exists": False}
    if not os.access(path, os.R_OK):
        return {"exists": True, "holds": None}
    found = output_of(["blkid", "-p", "-o", "value", "-s", "TYPE", "-s", "PTTYPE", "--", path], seconds)
    return {"exists": True, "holds": found}


def _is_unmanaged(interface, seconds):
    # type: (str, float) -> bool
    states = (output_of(["nmcli", "-t", "-f", "DEVICE,STATE", "device"], seconds) or "").split()
    script = read_settings("/etc/sysconfig/network-scripts/ifcfg-" + interface, ["NM_CONTROLLED"])
    return interface + ":unmanaged" in states or script.get("NM_CONTROLLED", "").lower() in ("no", "n", "false")


def _selinux():
    # type: () -> str
    return {"1": "enforcing", "0": "permissive"}.get(_text("/sys/fs/selinux/enforce").strip(), "disabled")


def _default_interface():
    # type: () -> Optional[Dict[str, Any]]
    four = [line.split() for line in _text("/proc/net/route").splitlines()[1:]]
    six = [line.split() for line in _text("/proc/net/ipv6_route").splitlines()]
    routes = sorted((int(route[6]), route[0]) for route in four if route[1] == route[7] == "00000000")
    routes += sorted((int(route[5], 16), route[9]) for route in six if route[1] == "00" and route[9] != "lo")
    mtu = _text("/sys/class/net/%s/mtu" % routes[0][1]).strip() if routes else ""
    return {"name": routes[0][1], "mtu": int(mtu)} if mtu else None


def _text(path):
    # type: (str) -> str
    return str(read_secret(path).get("text", "").encode("ascii", "replace").decode("ascii"))
