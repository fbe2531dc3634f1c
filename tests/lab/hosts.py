"""The machine network: a bridge in this process's own namespace, and the hosts on it."""

from pathlib import Path

from tests.lab import addresses, host_files, internet, isolation
from tests.lab.host import BRIDGE, Host
from tests.lab.processes import run

DEFAULT_RELEASE = "8.10"
_KEYS = isolation.SCRATCH / "ssh"
_SSH_CONFIG = f"""\
IdentityFile {_KEYS}/user
IdentitiesOnly yes
GlobalKnownHostsFile {_KEYS}/known_hosts
CheckHostIP no
# The default key exchange costs each connection a tenth of a second.
KexAlgorithms curve25519-sha256
"""


class Hosts:
    """`hosts["master-0"]` boots that host on first use. One instance for each process; it needs root."""

    def __init__(self, wrapper=()):
        isolation.enter()
        self._hosts, self._wrapper = {}, wrapper
        self._ssh_files = _set_up_ssh()
        _build_bridge()
        internet.start()
        self.reset()

    def __getitem__(self, name):
        if name not in self._hosts:
            host = Host(name)
            host.boot({**self._ssh_files, **internet.trust(), **host_files.release(self.release)}, self._wrapper)
            self._hosts[name] = host
            self.resolve(name, host.address)
        return self._hosts[name]

    def __iter__(self):
        return iter(list(self._hosts.values()))

    def reset(self):
        """Destroy every host. Booting anew is quick, and leaves nothing of one test for the next."""
        while self._hosts:
            self._hosts.popitem()[1].destroy()
        self.release = DEFAULT_RELEASE
        self._names = {name: [addresses.CONTROLLER] for name in (addresses.API, addresses.API_INT)}
        self._names.update(internet.NAMES)
        isolation.set_names(self._names)

    def resolve(self, name, *found):
        """Make `name` resolve to these addresses on the controller and every host; with none, make it unknown."""
        self._names[name] = found
        isolation.set_names(self._names)
        for host in self:
            host.learn_names(self._names)

    def resolve_on_controller(self, name, *found):
        """The same for the controller alone, until the next host boots or resolve() is called."""
        isolation.set_names({**self._names, name: found})

    def inventory(self, variables=None, line=None, **groups):
        """INI text for groups of host names. `line` holds options for every Host.inventory_line()."""
        sections = {
            group: [self[name].inventory_line(**line or {}) for name in members] for group, members in groups.items()
        }
        sections["all:vars"] = [f"{key}={value}" for key, value in (variables or {}).items()]
        return "".join("\n".join([f"[{section}]", *lines, "\n"]) for section, lines in sections.items())


def _set_up_ssh():
    """Let this process's ssh log in to any host without options. Returns the files that each host needs for it."""
    _KEYS.mkdir()
    for name in ("user", "host"):
        run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "lab", "-f", _KEYS / name)
    (_KEYS / "known_hosts").write_text(f"* {(_KEYS / 'host.pub').read_text()}")
    isolation.replace_file("/etc/ssh/ssh_config", _SSH_CONFIG)
    return {
        "/etc/ssh/host_key": (_KEYS / "host").read_text(),
        "/etc/ssh/authorized_keys": (_KEYS / "user.pub").read_text(),
    }


def _build_bridge():
    commands = f"""\
        link add {BRIDGE} address {addresses.mac(addresses.CONTROLLER)} type bridge mcast_snooping 0
        address add {addresses.CONTROLLER}/16 dev {BRIDGE}
        address add {addresses.CONTROLLER6}/64 dev {BRIDGE} nodad
        link set {BRIDGE} up
    """
    run("ip", "-batch", "-", stdin=commands)
    # Replies to a floating IP are routed back out of the bridge they came in on.
    settings = {"ip_forward": "1", "conf/all/send_redirects": "0", f"conf/{BRIDGE}/send_redirects": "0"}
    for name, value in settings.items():
        Path("/proc/sys/net/ipv4", name).write_text(value)
