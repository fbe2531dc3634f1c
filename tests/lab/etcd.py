"""A real etcd cluster with mutual TLS, one member on each of some lab hosts."""

import json

from tests.lab import processes, tools
from tests.lab.host import TOOLS

CLIENT_PORT, PEER_PORT = 2379, 2380
_TOOLS = {"3.2": "etcd-3.2", "3.4": "kube-1.34"}


class EtcdCluster:
    """The hosts need their certificates first: see etcd_ca.issue_member(). Members end with their hosts."""

    def __init__(self, members, version="3.2"):
        self.members, self.version, self._processes = list(members), version, {}

    def start(self, version=None):
        """Form a new cluster, in place of any that is running, and wait until every member is healthy."""
        for host in self._running():
            self._stop(host)
        self.version = version or self.version
        for host in self.members:
            settings = self._settings(host)
            host.run("rm", "-rf", settings["ETCD_DATA_DIR"])
            host.write("/etc/etcd/etcd.conf", "".join(f"{key}={value}\n" for key, value in settings.items()))
            self._processes[host.name] = host.spawn(self._program("etcd"), env=settings)
        for host in self.members:
            self._retry(host, "endpoint", "health")
        return self

    def kill(self, name):
        """End a member, and wait until the others have a leader if they are enough to elect one."""
        self._stop(next(host for host in self.members if host.name == name))
        survivors = self._running()
        listed = [one.get("name") for one in self.member_list() if not one.get("isLearner")] if survivors else []
        if sum(host.name in listed for host in survivors) > len(listed) / 2:
            self._retry(survivors[0], "endpoint", "health")

    def add_unstarted(self, host):
        """Announce a member that never starts, as a failed scale-up leaves it."""
        self.add(host, is_learner=False)

    def add(self, host, is_learner=True):
        """Announce a member, as the etcd operator does. It starts with `join`."""
        # etcd refuses until its members have been connected for five seconds.
        self._retry(self._running()[0], *self.adding(host, is_learner))

    def adding(self, host, is_learner=True):
        """Return etcdctl's arguments for adding a member."""
        return ["member", "add", host.name, f"--peer-urls={_url(host, PEER_PORT)}", *["--learner"] * is_learner]

    def join(self, host):
        listed = (f"{one.get('name') or host.name}={one['peerURLs'][0]}" for one in self.member_list())
        known = {"ETCD_INITIAL_CLUSTER": ",".join(listed), "ETCD_INITIAL_CLUSTER_STATE": "existing"}
        self.members.append(host)
        self._processes[host.name] = host.spawn(self._program("etcd"), env={**self._settings(host), **known})
        processes.wait_for(lambda: self._named(host) and self.answers(host, is_learner=True), f"{host.name} to start")

    def promote(self, host):
        self._retry(self._running()[0], "member", "promote", f"{self._named(host)['ID']:x}")
        self._retry(host, "endpoint", "health")

    def answers(self, host, is_learner=False):
        """Whether the member serves a read. A learner serves only those that need no quorum."""
        read = ["--command-timeout=3s", "get", "health", f"--consistency={'s' if is_learner else 'l'}"]
        return host.name in self._processes and self.etcdctl(host, *read, check=False).returncode == 0

    def takes_writes(self):
        return (
            self.etcdctl(self._running()[0], "--command-timeout=3s", "put", "key", "value", check=False).returncode == 0
        )

    def _named(self, host):
        return next((one for one in self.member_list() if one.get("name") == host.name), None)

    def member_list(self):
        return json.loads(self.etcdctl(self._running()[0], "member", "list", "--write-out=json").stdout)["members"]

    def etcdctl(self, host, *args, check=True):
        tls = ["--cacert=/etc/etcd/ca.crt", "--cert=/etc/etcd/peer.crt", "--key=/etc/etcd/peer.key"]
        command = [self._program("etcdctl"), f"--endpoints={_url(host, CLIENT_PORT)}", *tls, *args]
        return host.run(*command, env={"ETCDCTL_API": "3"}, check=check)

    def _retry(self, host, *args):
        processes.wait_for(
            lambda: self.etcdctl(host, "--command-timeout=1s", *args, check=False).returncode == 0,
            f"etcdctl {' '.join(args)} on {host.name}",
            self._processes[host.name],
            host.path("/var/log/messages"),
        )

    def _running(self):
        return [host for host in self.members if host.name in self._processes]

    def _stop(self, host):
        processes.kill(self._processes.pop(host.name))
        # That was nsenter. etcd follows it a moment later.
        listeners = ["ss", "--no-header", "--listening", "--tcp", f"sport = {CLIENT_PORT} or sport = {PEER_PORT}"]
        processes.wait_for(lambda: not host.run(*listeners).stdout, f"etcd on {host.name} to end")

    def _program(self, name):
        return f"{TOOLS}/{tools.prefix(_TOOLS[self.version]).name}/bin/{name}"

    def _settings(self, host):
        return {
            "ETCD_NAME": host.name,
            "ETCD_DATA_DIR": "/var/lib/etcd/",
            "ETCD_LISTEN_PEER_URLS": _url(host, PEER_PORT),
            "ETCD_INITIAL_ADVERTISE_PEER_URLS": _url(host, PEER_PORT),
            "ETCD_LISTEN_CLIENT_URLS": _url(host, CLIENT_PORT),
            "ETCD_ADVERTISE_CLIENT_URLS": _url(host, CLIENT_PORT),
            "ETCD_INITIAL_CLUSTER": ",".join(f"{each.name}={_url(each, PEER_PORT)}" for each in self.members),
            "ETCD_INITIAL_CLUSTER_STATE": "new",
            "ETCD_INITIAL_CLUSTER_TOKEN": "etcd-cluster-1",
            "ETCD_TRUSTED_CA_FILE": "/etc/etcd/ca.crt",
            "ETCD_CLIENT_CERT_AUTH": "true",
            "ETCD_CERT_FILE": "/etc/etcd/server.crt",
            "ETCD_KEY_FILE": "/etc/etcd/server.key",
            "ETCD_PEER_TRUSTED_CA_FILE": "/etc/etcd/ca.crt",
            "ETCD_PEER_CLIENT_CERT_AUTH": "true",
            "ETCD_PEER_CERT_FILE": "/etc/etcd/peer.crt",
            "ETCD_PEER_KEY_FILE": "/etc/etcd/peer.key",
        }


def _url(host, port):
    return f"https://{host.address}:{port}"
