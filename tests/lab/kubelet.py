"""A real kubelet and containerd on a lab host, confined so that they cannot change the machine. They run no pod."""

import json
from pathlib import Path

from tests.lab import addresses, manifests, openshift, processes, tools, wire
from tests.lab.host import TOOLS

BOOTSTRAP_KUBECONFIG = "/etc/kubernetes/kubeconfig"
CNI_CONFIG = "/etc/cni/net.d/lab.conflist"
_SOCKET = "/run/containerd/containerd.sock"

# A kubelet insists on these values. It is shown them in plain files, so it has no reason to write the machine's own.
SYSCTLS = {
    "vm/overcommit_memory": 1,
    "vm/panic_on_oom": 0,
    "kernel/panic": 10,
    "kernel/panic_on_oops": 1,
    "kernel/keys/root_maxkeys": 1000000,
    "kernel/keys/root_maxbytes": 25000000,
}
# Every remount says `bind`. Without that it would change the superblock, which the machine shares.
_CONFINE = f"""#!/bin/sh -e
mount --make-rprivate /
mount --bind /proc/sys /proc/sys
mount -o remount,bind,ro /proc/sys
for name in {" ".join(SYSCTLS)}; do mount --bind "/etc/sysctls/$name" "/proc/sys/$name"; done
mount --bind /dev/null /dev/kmsg
mount -t cgroup2 none /sys/fs/cgroup
for folder in /sys/fs/cgroup /sys /; do mount -o remount,bind,ro "$folder"; done
exec "$@"
"""
_UNIT = "#!/bin/sh\n{prepare}\nexec unshare --mount --cgroup /etc/confine {command}\n"
_DISABLED = [
    *(f"io.containerd.snapshotter.v1.{name}" for name in ("aufs", "btrfs", "zfs", "devmapper", "overlayfs")),
    *(f"io.containerd.internal.v1.{name}" for name in ("opt", "tracing")),
    "io.containerd.tracing.processor.v1.otlp",
]
_CONTAINERD = f"""version = 2
disabled_plugins = {json.dumps(_DISABLED)}
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "localhost/pause:none"
disable_apparmor = true
[plugins."io.containerd.grpc.v1.cri".containerd]
snapshotter = "native"
[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = "{TOOLS}/containerd/usr/lib/cni"
conf_dir = "/etc/cni/net.d"
"""
_CONFIG = {
    "apiVersion": "kubelet.config.k8s.io/v1beta1",
    "kind": "KubeletConfiguration",
    # With false, the kubelet writes sysctls of the whole machine.
    "protectKernelDefaults": True,
    "cgroupDriver": "cgroupfs",
    "cgroupsPerQOS": False,
    "enforceNodeAllocatable": [],
    "makeIPTablesUtilChains": False,
    "oomScoreAdj": 0,
    "failSwapOn": False,
    "rotateCertificates": True,
    "serverTLSBootstrap": True,
    "containerRuntimeEndpoint": f"unix://{_SOCKET}",
    # These only shorten the tests.
    "nodeStatusUpdateFrequency": "1s",
    "nodeLeaseDurationSeconds": 4,
}
_FLAGS = (
    f"--config=/etc/kubernetes/kubelet.conf --bootstrap-kubeconfig={BOOTSTRAP_KUBECONFIG} "
    "--kubeconfig=/var/lib/kubelet/kubeconfig --root-dir=/var/lib/kubelet --cert-dir=/var/lib/kubelet/pki "
    "--volume-plugin-dir=/etc/kubernetes/volumeplugins --node-ip=0.0.0.0 --v=2"
)
_NETWORK = {
    "cniVersion": "0.4.0",
    "name": "lab",
    "plugins": [{"type": "ptp", "ipam": {"type": "host-local", "subnet": "10.128.0.0/24"}}],
}
BINDING = "system-bootstrap-node-bootstrapper"


def admit_bootstrapper(cluster):
    """Bind the roles that OpenShift gives a joining node, and wait until the server knows of them."""
    bindings = {
        BINDING: ("system:node-bootstrapper", {"kind": "User", "name": manifests.BOOTSTRAPPER_4}),
        "system-bootstrap-node-renewal": (
            "system:certificates.k8s.io:certificatesigningrequests:selfnodeclient",
            {"kind": "Group", "name": "system:nodes"},
        ),
    }
    for name, (role, subject) in bindings.items():
        reference = {"kind": "ClusterRole", "name": role}
        cluster.apply(manifests.manifest("ClusterRoleBinding", name, roleRef=reference, subjects=[subject]))
    cluster.grant(manifests.BOOTSTRAPPER_4, [])


def machine_state():
    """Everything of the machine itself that an unconfined kubelet would change."""
    sysctls = {name: Path("/proc/sys", name).read_text() for name in SYSCTLS}
    cgroups = sorted(
        str(path) for pattern in ("kubepods*", "*/kubepods*") for path in Path("/sys/fs/cgroup").glob(pattern)
    )
    return sysctls, cgroups


class Kubelet:
    """Installs both on `host`. The host's stand-in for systemctl starts and stops them.

    `settings` are added to the kubelet's configuration. They cannot replace any of those that confine it.
    """

    def __init__(self, host, cluster, settings=None):
        self.host, self.cluster = host, cluster
        runtime = f"{TOOLS}/{tools.prefix('containerd').name}/usr"
        units = {
            # After SIGKILL, containerd leaves its socket behind.
            "containerd": (f"rm -f {_SOCKET}; PATH=$PATH:{runtime}/bin:{runtime}/sbin", f"{runtime}/bin/containerd"),
            "kubelet": ("", f"{TOOLS}/{tools.prefix('kube-1.34').name}/bin/kubelet {_FLAGS}"),
        }
        for name, (prepare, command) in units.items():
            host.write(f"/etc/units/{name}", _UNIT.format(prepare=prepare, command=command), 0o755)
        for name, value in SYSCTLS.items():
            host.write(f"/etc/sysctls/{name}", f"{value}\n")
        host.write("/etc/confine", _CONFINE, 0o755)
        host.write("/etc/containerd/config.toml", _CONTAINERD)
        host.write("/etc/kubernetes/kubelet.conf", json.dumps({**(settings or {}), **_CONFIG}))
        self.add_network()
        self.bootstrap_with()

    def add_network(self):
        self.host.write(CNI_CONFIG, json.dumps(_NETWORK))

    def bootstrap_with(self, ca=None, token=None, server=None):
        """Write the bootstrap kubeconfig. By default it is the one that the config server would send."""
        self.token = token or self.cluster.token("node-bootstrapper", openshift.MCO)
        cluster = {
            "server": server or f"https://{addresses.API_INT}:{self.cluster.port}",
            "certificate-authority-data": wire.b64((ca or self.cluster.ca).cert),
        }
        config = {
            "clusters": [{"name": "local", "cluster": cluster}],
            "users": [{"name": "kubelet", "user": {"token": self.token}}],
            "contexts": [{"name": "kubelet", "context": {"cluster": "local", "user": "kubelet"}}],
            "current-context": "kubelet",
        }
        self.host.write(BOOTSTRAP_KUBECONFIG, json.dumps({"apiVersion": "v1", "kind": "Config", **config}), 0o600)

    def systemctl(self, verb, unit="kubelet"):
        self.host.run("systemctl", verb, unit)

    def start_runtime(self):
        self.systemctl("start", "containerd")
        self.await_log("containerd successfully booted", "containerd")

    def start(self):
        self.start_runtime()
        self.systemctl("start")

    def log(self, unit="kubelet"):
        return self.host.path(f"/var/log/{unit}.log").read_text(errors="replace")

    def await_log(self, text, unit="kubelet"):
        log = self.host.path(f"/var/log/{unit}.log")
        processes.wait_for(lambda: text in self.log(unit), f"{unit} to log {text!r}", log=log)
