"""The files that make a lab host look like a healthy RHEL machine, whatever this machine runs."""

import functools

from tests.lab import names
from tests.lab.processes import SYSTEM_PATH, run

USER = "cloud-user"
USER_ID = 1000
SUDO_PASSWORD = "lab-sudo-password"

# The machine's own copies would show through the overlay.
HIDDEN = ("/etc/etcd", "/etc/origin", "/etc/kubernetes", "/etc/debian_version", "/etc/profile.d")

_PASSWD = f"""\
root:x:0:0::/root:/bin/bash
sshd:x:74:74::/run/sshd:/bin/false
{USER}:x:{USER_ID}:{USER_ID}::/home/{USER}:/bin/bash
"""
_SUDOERS = f"""\
Defaults requiretty, !fqdn, !lecture, timestamp_timeout=0, secure_path="{SYSTEM_PATH}"
root ALL=(ALL) ALL
{USER} ALL=(ALL) ALL
"""
_SSHD_CONFIG = f"""\
HostKey /etc/ssh/host_key
AuthorizedKeysFile /etc/ssh/authorized_keys
PasswordAuthentication no
KbdInteractiveAuthentication no
StrictModes no
PidFile none
MaxStartups 200
Banner /etc/issue.net
SetEnv PATH={SYSTEM_PATH}
Subsystem sftp internal-sftp
"""


def base():
    return {
        **names.RESOLVER_FILES,
        "/etc/passwd": _PASSWD,
        "/etc/group": f"root:x:0:\ntty:x:5:\nsshd:x:74:\n{USER}:x:{USER_ID}:\n",
        "/etc/shadow": f"root:*:19000::::::\n{USER}:{_password_hash()}:19000::::::\n",
        "/etc/sudoers": _SUDOERS,
        "/etc/ssh/sshd_config": _SSHD_CONFIG,
        "/etc/environment": "",
        "/etc/bash.bashrc": "",
        "/etc/issue.net": "",
        "/run/units/NetworkManager": "",
        "/run/meminfo": meminfo(32),
        **selinux("enforcing"),
    }


def release(version):
    name = "Red Hat Enterprise Linux Server" if version.startswith("7") else "Red Hat Enterprise Linux"
    fields = {
        "NAME": name,
        "ID": "rhel",
        "ID_LIKE": "fedora",
        "VERSION_ID": version,
        "PRETTY_NAME": f"{name} {version}",
    }
    return {
        "/etc/os-release": "".join(f'{key}="{value}"\n' for key, value in fields.items()),
        "/etc/redhat-release": f"{name} release {version}\n",
    }


def selinux(mode):
    return {"/etc/selinux/config": f"SELINUX={mode}\nSELINUXTYPE=targeted\n"}


def meminfo(gib):
    kib = int(gib * 2**20)
    sizes = {"MemTotal": kib, "MemFree": kib // 2, "MemAvailable": kib // 2, "SwapTotal": 0, "SwapFree": 0}
    return "".join(f"{name + ':':<16}{size:>8} kB\n" for name, size in sizes.items())


@functools.lru_cache(maxsize=None)
def _password_hash():
    return run("openssl", "passwd", "-6", "-stdin", stdin=SUDO_PASSWORD).stdout.strip()
