"""A healthy installation of each release, on which both the gate and the playbook can run."""

import contextlib
import functools
import platform
import shutil
from pathlib import Path

import yaml

from tests.compare import rendered
from tests.compare.pulls import Pulls
from tests.compare.services import Services
from tests.lab import config_server, etcd_ca, manifests, openshift, pki, repositories
from tests.lab.heketi import Heketi
from tests.lab.host import TOOLS
from tests.lab.operator import command_in
from tests.lab.sites import Site3, Site4

STAND_INS = Path(__file__).with_name("stand_ins")
INSTALLED_3 = "v3.11.188"
_DOES_NOTHING = "#!/bin/sh\necho stand-in\n"


class Scene(contextlib.ExitStack):
    """`groups` and `variables` go to the site's inventory, and `lines` after it.

    `for_gate` is given to the gate with -e, and `arguments` to both commands.
    """

    repositories = None

    def __init__(self, cluster, hosts, copy, is_3x):
        super().__init__()
        self.cluster, self.hosts, self.upstream, self.arguments = cluster, hosts, copy.root, []
        self.groups, self.variables, self.lines, self.for_gate, self.environment = {}, {}, [], {}, {}
        self.callback(hosts.reset)
        self.services = self.enter_context(Services(cluster, hosts, is_3x))

    def inventory(self):
        """A variable that is None is left out."""
        text = self.site.inventory(self.variables, self.line, **self.groups)
        unset = [f"{name}=None" for name, value in self.variables.items() if value is None]
        for host in self.hosts:
            self.equip(host)
        return "\n".join([*(line for line in text.splitlines() if line not in unset), *self.lines, ""])

    def renames(self, host, name):
        """/proc/sys is read-only here, and the hostname command refuses an invalid name."""
        host.run("python3", "-c", "import socket, sys; socket.sethostname(sys.argv[1])", name)

    def host_variable(self, host, setting):
        self.lines += [f"[settings_of_{host.replace('-', '_')}]", f"{host} {setting}"]


class Scene4(Scene):
    """4.18, and one new RHEL 8.10 worker."""

    playbook = "playbooks/scaleup.yml"

    def __init__(self, cluster, hosts, copy):
        super().__init__(cluster, hosts, copy, is_3x=False)
        self.ansible, self.line = "2.16", {"python": "3.6"}
        cluster.reset(keep=openshift.KINDS_4)
        openshift.openshift4(cluster)
        self.pulls, server = Pulls(self), functools.partial(rendered.ConfigServer, cluster)
        self.site = self.enter_context(Site4(cluster, hosts, ["worker-2"], server))
        self.worker, self.master = self.site.workers[0], self.site.master
        self.pulls.equip(self.worker)

    def uses_real_dnf(self):
        """The base repository holds what upstream's own lists name."""
        self.repositories = self.enter_context(repositories.Repositories())
        # Only this Python has dnf's library.
        self.line = {"ansible_python_interpreter": "/usr/bin/python3"}
        repositories.set_up(self.worker)
        self.offers_base()
        self.offers_openshift()

    def offers_base(self, without=None):
        lists = yaml.safe_load((self.upstream / "roles/openshift_node/defaults/main.yml").read_text())
        names = [
            *lists["openshift_node_packages"],
            *lists["openshift_node_support_packages_base"],
            *lists["openshift_node_support_packages_by_os_major_version"]["8"],
            *lists["openshift_node_support_packages_by_arch"][platform.machine()],
        ]
        self.offers("base", *(f"{name} 1" for name in names if "{{" not in name and name != without))

    def offers_openshift(self, release="4.18.3", crio="1.34.1"):
        """cri-o has to suit the lab's API server."""
        self.offers("ocp", f"openshift-clients {release}", f"openshift-kubelet {release}", f"cri-o {crio}")

    def offers(self, name, *packages, **settings):
        self.repositories.enable(self.worker, name, repositories.build(*packages), **settings)

    def api_is_answered_by(self, **certificate):
        """Another server takes the API's port at api-int."""
        self.site.api_relay.stop()
        return self.enter_context(config_server.ConfigServer(self.master, "::", self.cluster.port, **certificate))

    def equip(self, host):
        for program in ("podman", "update-ca-trust"):
            shutil.copy(STAND_INS / program, host.path("/usr/local/bin"))
        if not self.repositories:
            host.write("/usr/local/bin/dnf", _DOES_NOTHING, 0o755)
        self.pulls.equip(host)


class Scene3(Scene):
    """OKD 3.11, and one new node. Each master costs the playbook seconds, so most states have only one."""

    def __init__(self, cluster, hosts, copy, masters=1):
        super().__init__(cluster, hosts, copy, is_3x=True)
        self.ansible, self.playbook, names = "2.9", "playbooks/openshift-node/scaleup.yml", openshift.MASTERS[:masters]
        self.line = {"ansible_python_interpreter": f"{TOOLS}/playbook-python-2.7/bin/python"}
        cluster.reset(keep=openshift.KINDS_3)
        openshift.openshift3(cluster, masters=names)
        self.site = Site3(cluster, hosts, names)
        self.master, self.node = self.site.masters[0], hosts["node-2"]
        for product in ("origin", "atomic-openshift"):
            for master in self.site.masters:
                master.write(f"/etc/sysconfig/{product}-master-controllers", f"IMAGE_VERSION={INSTALLED_3}\n")
        # The enterprise type would ask for SELinux, which the lab has only as a stand-in.
        self.variables.update(openshift_deployment_type="origin", openshift_skip_deprecation_check=True)

    def adds_master(self):
        self.playbook, self.groups["new_masters"] = "playbooks/openshift-master/scaleup.yml", ["master-3"]
        # The tasks that would write it are cut.
        self.hosts["master-3"].write("/etc/origin/master/master-config.yaml", "kind: MasterConfig\n")

    def adds_member(self, host="etcd-3"):
        self.playbook, self.groups["new_etcd"] = "playbooks/openshift-etcd/scaleup.yml", [host]

    def has_stand_alone_member(self):
        member, etcd = self.hosts["etcd-1"], self.site.etcd
        etcd_ca.issue_member(self.site.ca_dir, member.root, member.name, member.address)
        etcd.members.append(member)
        etcd.start()
        self.groups["etcd"] = [host.name for host in etcd.members]

    def adds_registry_storage(self, key, cli_key=None):
        """node-2 joins node-0 in glusterfs_registry."""
        openshift.heketi(self.cluster, "registry", "default", key, cli_key, secret=None, gluster_nodes=["node-0"])
        self.enter_context(Heketi(key, self.master, "::", 8080))
        self.master.write("/etc/heketi-pod.env", f"HEKETI_CLI_KEY={cli_key or ''}\n")
        labels = {"glusterfs": "registry-pod"}
        self.services.follows_node.append(manifests.pod("glusterfs-registry-node-2", "default", "node-2", labels))
        self.groups["glusterfs_registry"], self.variables["glusterfs_devices"] = ["node-0", "node-2"], ["/dev/sdb"]
        # There is no block device inside the containment, and no heketi that would use one.
        self.for_gate["preflight_waive"] = [{"code": "cluster_health.gluster_device_missing", "reason": "the lab"}]

    def chains_the_ca(self):
        """Returns the remedy, which runs the printed command."""
        ca = self.master.path("/etc/origin/master/ca.crt")
        ca.write_text(ca.read_text() + pki.Authority("root").cert)
        return self.runs_on_master

    def runs_on_master(self, finding):
        self.equip(self.master)
        self.master.run("sh", "-ec", command_in(finding.remedy))

    def equip(self, host):
        for program in ("oc", "oc-sign", "heketi-cli"):
            shutil.copy(STAND_INS / program, host.path("/usr/local/bin"))
        host.write("/usr/local/bin/etcdctl", f'#!/bin/sh\nexec {TOOLS}/etcd-3.2/bin/etcdctl "$@"\n', 0o755)
        host.write("/usr/local/bin/master-exec", '#!/bin/sh\nshift 2\nexec "$@"\n', 0o755)
        for program in ("update-ca-trust", "journalctl", "master-logs"):
            host.write(f"/usr/local/bin/{program}", _DOES_NOTHING, 0o755)
        # The etcd role's handler restarts a member that has just been started.
        systemctl = host.path("/usr/local/bin/systemctl")
        systemctl.write_text(systemctl.read_text().replace("is-active)", "restart) ;; is-active)"))
        host.write("/usr/local/bin/rpm", "#!/bin/sh\nexit 1\n", 0o755)
        host.path("/etc/origin/node").mkdir(parents=True, exist_ok=True)
        host.write("/etc/pki/tls/openssl.cnf", Path("/etc/ssl/openssl.cnf").read_text())
        for file, line in {"/etc/passwd": "etcd:x:997:997::/:/bin/false\n", "/etc/group": "etcd:x:997:\n"}.items():
            host.write(file, host.path(file).read_text().replace(line, "") + line)
