"""A stand-in for OpenShift's etcd operator. It publishes what a real etcd cluster says, and changes no member."""

import shutil
from urllib.parse import urlsplit

from tests.lab import etcd_ca, masters, processes, tools
from tests.lab.etcd import CLIENT_PORT, EtcdCluster
from tests.lab.operator import command_in

# The lab runs no pods. So `oc exec` runs the real etcdctl against that pod's member, and the backup script is a
# snapshot of that node's member. Every other command goes to the real oc.
_OC = """#!/bin/sh
case "$1 $*" in
  "exec exec -n openshift-etcd etcd-"*" -c etcdctl -- etcdctl "*) node=${{4#etcd-}}; shift 8 ;;
  "debug debug node/"*" -- chroot /host /usr/local/bin/cluster-backup.sh "*)
    node=${{2#node/}}; set -- snapshot save backup.db ;;
  *) exec {oc} "$@" ;;
esac
. "{folder}/$node.env"
exec {etcdctl} "$@"
"""


class EtcdOperator:
    def __init__(self, cluster, hosts, folder, names):
        self.cluster, self.hosts, self.folder = cluster, hosts, folder
        self._ca = hosts[names[0]].path("/etc/etcd/ca")
        etcd_ca.write_ca(self._ca)
        self.etcd = EtcdCluster([self.certified(name) for name in names], "3.4").start()
        programs = {"oc": tools.prefix("oc") / "bin/oc", "etcdctl": tools.prefix("kube-1.34") / "bin/etcdctl"}
        (folder / "oc").write_text(_OC.format(folder=folder, **programs))
        (folder / "oc").chmod(0o755)
        self.publish()

    def certified(self, name):
        """Return the host, with its certificates and the settings of its pod's etcdctl."""
        host = self.hosts[name]
        etcd_ca.issue_member(self._ca, host.root, name, host.address)
        files = {"CACERT": "ca.crt", "CERT": "peer.crt", "KEY": "peer.key"}
        settings = {key: host.path(f"/etc/etcd/{file}") for key, file in files.items()}
        settings["ENDPOINTS"] = f"https://{host.address}:{CLIENT_PORT}"
        (self.folder / f"{name}.env").write_text("".join(f"export ETCDCTL_{k}={v}\n" for k, v in settings.items()))
        return host

    def members(self):
        def member(entry):
            name, is_learner = entry.get("name", ""), entry.get("isLearner", False)
            is_healthy = bool(name) and self.etcd.answers(self.hosts[name], is_learner)
            return masters.Member(
                name, urlsplit(entry["peerURLs"][0]).hostname, f"{entry['ID']:x}", is_healthy, is_learner
            )

        return [member(entry) for entry in self.etcd.member_list()]

    def publish(self):
        masters.report(self.cluster, self.members())

    def names(self):
        return sorted(entry.get("name", "") for entry in self.etcd.member_list())

    def follow(self, remedy):
        """Run a remedy's command as it is printed."""
        shutil.rmtree(self.folder / ".kube", ignore_errors=True)
        env = {"PATH": f"{self.folder}:{processes.SYSTEM_PATH}", "HOME": str(self.folder)}
        env["KUBECONFIG"] = str(self.cluster.kubeconfig())
        processes.run("sh", "-ec", command_in(remedy), env=env, cwd=self.folder)
