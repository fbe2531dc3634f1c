"""One ssh host: a real sshd with its own network, processes, host name and writable folders."""

import itertools
import shlex
import shutil
from pathlib import Path, PurePosixPath

from tests.lab import addresses, host_files, isolation, names, processes, tools
from tests.lab.name_server import NameServer
from tests.lab.processes import run

ROOTS = isolation.SCRATCH / "hosts"
BRIDGE = "machines"
TOOLS = "/opt/lab"
# /run comes last, because the others are mounted from beneath it.
PRIVATE = ("/etc", "/var", "/tmp", "/root", "/home", "/opt", "/usr/local", "/run")

_BOOT = f"""
read -r pid _ </proc/self/stat
echo "$pid" >"$ROOT/run/init.pid"
ip link set lo up
hostname "$NAME"
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount --bind "$ROOT/run/meminfo" /proc/meminfo
mount --bind -o ro "$LAB" "$ROOT{TOOLS}"
for folder in {" ".join(PRIVATE)}; do mount --no-mtab --rbind "$ROOT$folder" $folder; done
exec "$@" /usr/sbin/sshd -D -e
"""
_FAKE_FIPS = """
if [ ! -d /run/sys ]; then
    for folder in /proc/sys/*; do mkdir -p /run/sys/${folder##*/}; done
    mkdir -p /run/sys/crypto
    for folder in /proc/sys/*; do [ $folder = /proc/sys/crypto ] || mount --rbind $folder /run/sys/${folder##*/}; done
    mount --rbind /run/sys /proc/sys
fi
echo "$1" >/run/sys/crypto/fips_enabled
"""
_REFUSALS = {
    "drop": "drop",
    "reject": "reject with tcp reset",
    "prohibit": "reject with icmpx type admin-prohibited",
}
_link_numbers = itertools.count()


def path_on_host(path):
    """The name by which a host knows something from Host.path(). Any other path is its own name."""
    path = Path(path)
    return str(Path("/", *path.relative_to(ROOTS).parts[1:]) if ROOTS in path.parents else path)


class Host:
    def __init__(self, name):
        self.name, self.root = name, ROOTS / name
        self.address = addresses.of(name)
        self.address6 = addresses.ipv6(self.address)
        self._link = f"host{next(_link_numbers)}"
        self._shared_names, self._own_names, self._spawned = {}, {}, []
        self._name_server = None

    def __repr__(self):
        return f"<Host {self.name} at {self.address}>"

    def boot(self, files, wrapper=()):
        """`wrapper` is a command through which sshd, and so every login, is started."""
        self._lay_out({**host_files.base(), **files})
        log = self.root / "sshd.log"
        namespaces = [*processes.OWN_PROCESS_TREE, "--net", "--mount", "--uts"]
        env = {"ROOT": str(self.root), "NAME": self.name, "LAB": str(tools.LAB)}
        self._init = processes.spawn(*namespaces, "sh", "-ec", _BOOT, "sh", *wrapper, log=log, env=env, cwd="/")
        processes.wait_for(lambda: "listening" in log.read_text(), f"sshd on {self.name}", self._init, log)
        self._pid = int(self.path("/run/init.pid").read_text())
        self._plug_in()

    def destroy(self):
        # The kernel frees a namespace at leisure; unplugged, it cannot answer for the next host at this address.
        run("ip", "link", "set", self._link, "nomaster")
        if self._name_server:
            self._name_server.stop()
        for process in (*self._spawned, self._init):
            processes.kill(process)
        run("umount", "--lazy", self.path("/etc"), self.path("/var"))
        shutil.rmtree(self.root)

    def inventory_line(self, python="2.7", user="root", via=None, **variables):
        """`python` is "2.7", "3.6", or None to leave it to discovery. Any `user` but root becomes root by password."""
        settings = {"ansible_host": self.address, "ansible_user": user}
        if python:
            settings["ansible_python_interpreter"] = f"{TOOLS}/{tools.prefix(f'python-{python}').name}/bin/python"
        if user != "root":
            settings.update(ansible_become=True, ansible_become_password=host_files.SUDO_PASSWORD)
        if via:
            settings["ansible_ssh_common_args"] = f"-o ProxyJump=root@{via.address}"
        words = (f"{key}={shlex.quote(str(value))}" for key, value in {**settings, **variables}.items())
        return " ".join([self.name, *words])

    def path(self, path):
        """Where the test can read and write what the host sees at `path`."""
        path = PurePosixPath(path)
        if not any(PurePosixPath(folder) in (path, *path.parents) for folder in PRIVATE):
            raise ValueError(f"{path} is shared with this machine. A host has its own {', '.join(PRIVATE)}.")
        return self.root / path.relative_to("/")

    def write(self, path, text, mode=0o644):
        target = self.path(path)
        target.parent.mkdir(parents=True, exist_ok=True)
        # It may be a link that leads out of the host.
        if target.is_symlink():
            target.unlink()
        target.write_text(text)
        target.chmod(mode)

    def run(self, *argv, **options):
        """Run a command there as root; `options` are those of processes.run()."""
        return run(*self._enter(), *argv, **options)

    def spawn(self, *argv, env=None):
        """Start a command there. It logs to the host's /var/log/messages, and ends with the host at the latest."""
        log = self.path("/var/log/messages")
        self._spawned.append(processes.spawn(*self._enter(), *processes.DIE_WITH_PARENT, *argv, log=log, env=env))
        return self._spawned[-1]

    def network(self):
        """Within this block, the calling thread opens its sockets on the host."""
        return isolation.network_of(self._pid)

    def resolve(self, name, *found):
        """Make `name` resolve to these addresses on this host only; with none, make it unknown."""
        self._own_names[name] = found
        self.learn_names(self._shared_names)

    def learn_names(self, shared):
        self._shared_names = shared
        self.write("/etc/hosts", names.hosts_file({**shared, **self._own_names}))

    def serve_names(self):
        """Have DNS know what /etc/hosts does, but for the names in `not_in_dns`."""
        self.not_in_dns = set()

        def known():
            return {n: a for n, a in {**self._shared_names, **self._own_names}.items() if n not in self.not_in_dns}

        self._name_server = self._name_server or NameServer(self, known)

    def nft(self, rules):
        self.run("nft", "-f", "-", stdin=rules)

    def block(self, port, how="drop", outsiders_only=True):
        """Turn callers away: "drop" as a security group does, "reject" as a closed port, "prohibit" as firewalld."""
        inside = f"ip saddr {addresses.MACHINE_NETWORK} accept; ip6 saddr {addresses.MACHINE_NETWORK6} accept;"
        rules = f"{inside if outsiders_only else ''} tcp dport {port} {_REFUSALS[how]};"
        self.nft(f"table inet firewall {{ chain port{port} {{ type filter hook input priority 0; {rules} }}; }}")

    def unblock(self):
        self.nft("table inet firewall; delete table inet firewall")

    def use_floating_ip(self):
        """Others now see this host's IPv4 connections come from outside the machine network. Returns that address."""
        floating = addresses.floating(self.address)
        run("ip", "route", "replace", floating, "via", self.address)
        self.nft(f"""table ip floating {{
            chain leaving {{ type nat hook postrouting priority 100; oifname eth0 snat to {floating}; }}
            chain arriving {{ type nat hook prerouting priority -100; ip daddr {floating} dnat to {self.address}; }}
        }}""")
        return floating

    def release_floating_ip(self):
        self.nft("delete table ip floating")

    def set_hostname(self, name):
        # The hostname command refuses the invalid names that some tests need.
        self.run("tee", "/proc/sys/kernel/hostname", stdin=name)
        self.write("/etc/hostname", f"{name}\n")

    def set_release(self, version):
        self._write_all(host_files.release(version))

    def set_selinux(self, mode):
        self._write_all(host_files.selinux(mode))

    def set_service(self, name, active):
        unit = self.path(f"/run/units/{name}")
        unit.touch()
        if not active:
            unit.unlink()

    def set_memory(self, gib):
        self.write("/run/meminfo", host_files.meminfo(gib))

    def set_var_size(self, gib):
        run("mount", "-o", f"remount,size={int(gib * 1024)}m", self.path("/var"))

    def set_mtu(self, mtu):
        self.run("ip", "link", "set", "eth0", "mtu", mtu)

    def set_fips(self, enabled):
        self.run("sh", "-ec", _FAKE_FIPS, "sh", int(enabled))

    def make_noisy(self):
        """A login banner, and shells that print on both streams before every command."""
        self.write("/etc/issue.net", "Authorised use only. {Activity is logged.}\n")
        for home in ("/root", f"/home/{host_files.USER}"):
            self.write(f"{home}/.bashrc", "echo '{\"welcome\": true}'; echo 'You have new mail.' >&2\n")

    def hide(self, path):
        """Make one of the programs that the host shares with this machine, such as /usr/bin/python3, unusable there."""
        self.run("mount", "--bind", "/dev/null", path)

    def _enter(self):
        return ["nsenter", f"--target={self._pid}", "--net", "--mount", "--uts", "--pid"]

    def _write_all(self, files):
        for path, text in files.items():
            self.write(path, text)

    def _lay_out(self, files):
        changes, work = self.root / "etc-changes", self.root / "etc-work"
        for folder in (changes, work, *map(self.path, (*PRIVATE, TOOLS, "/run/sshd", f"/home/{host_files.USER}"))):
            folder.mkdir(parents=True, exist_ok=True)
        run(
            "mount", "-t", "overlay", "-o", f"lowerdir=/etc,upperdir={changes},workdir={work}", "etc", self.path("/etc")
        )
        run("mount", "-t", "tmpfs", "-o", "size=100g,mode=755", "var", self.path("/var"))
        for folder in ("/var/lib", "/var/log", "/var/tmp"):
            self.path(folder).mkdir()
        for path in map(self.path, host_files.HIDDEN):
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)
        shutil.copytree(Path(__file__).with_name("host_bin"), self.path("/usr/local/bin"))
        self._write_all({**files, "/etc/hostname": f"{self.name}\n"})
        modes = {"/tmp": 0o1777, "/var/tmp": 0o1777, "/root": 0o700, "/etc/sudoers": 0o440, "/etc/ssh/host_key": 0o600}
        for path, mode in modes.items():
            self.path(path).chmod(mode)
        shutil.chown(self.path(f"/home/{host_files.USER}"), host_files.USER_ID, host_files.USER_ID)

    def _plug_in(self):
        outside = f"""\
            link add {self._link} type veth peer name eth0 address {addresses.mac(self.address)} netns {self._pid}
            link set {self._link} master {BRIDGE} up
        """
        inside = f"""\
            address add {self.address}/16 dev eth0
            address add {self.address6}/64 dev eth0 nodad
            link set eth0 up
            route add default via {addresses.CONTROLLER}
        """
        run("ip", "-batch", "-", stdin=outside)
        self.run("ip", "-batch", "-", stdin=inside)
