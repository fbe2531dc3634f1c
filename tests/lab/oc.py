"""The real oc, against the lab's API server."""

import shutil

from tests.lab import isolation, processes, tools
from tests.lab.operator import with_oc

IMAGE_FOLDER = "quay-io-openshift-release-dev-ocp-v4-0-art-dev-sha256-" + "5e" * 32
NAMESPACES = (
    *("kube-system", "openshift-machine-api", "openshift-machine-config-operator", "openshift-etcd"),
    *("openshift-kube-apiserver", "openshift-kube-controller-manager", "openshift-kube-scheduler"),
    "openshift-cluster-machine-approver",
)


def oc(cluster, *words, check=True):
    program, home = tools.prefix("oc") / "bin/oc", cluster.dir / "oc-home"
    # What oc remembers of an earlier test's kinds would be wrong.
    shutil.rmtree(home, ignore_errors=True)
    return processes.run(program, f"--kubeconfig={cluster.kubeconfig()}", *words, check=check, env={"HOME": str(home)})


def follow(cluster, remedy):
    """Run the command that ends a remedy, as printed. Returns what it printed."""
    home = cluster.dir / "oc-home"
    shutil.rmtree(home, ignore_errors=True)
    home.mkdir()
    return with_oc(f"oc {remedy.rpartition('un: oc ')[2]}", cluster.kubeconfig(), home)


def refuse_kubelets():
    """The server asks each pod's kubelet for its logs, and would wait for the machines that the lab never booted."""
    if isolation.is_active():
        rule = "type filter hook output priority 0; tcp dport 10250 reject with tcp reset;"
        processes.run("nft", "-f", "-", stdin=f"table inet kubelets {{ chain absent {{ {rule} }}; }}")


def admit_kubelets():
    processes.run("nft", "-f", "-", stdin="table inet kubelets; delete table inet kubelets")


def inspect(cluster, folder, *words):
    # It fails over the pods' logs, since the lab has no kubelet, and writes the rest all the same.
    refuse_kubelets()
    done = oc(cluster, "adm", "inspect", f"--dest-dir={folder}", *words, check=False)
    assert "Wrote inspect data" in done.stdout, done.stderr
    return folder


def must_gather(cluster, folder):
    """A stand-in for must-gather, which needs a pod: inspect, run as its script runs it, into an image's folder."""
    inner = folder / IMAGE_FOLDER
    kinds = "clusterversions,clusteroperators,certificatesigningrequests,nodes,machineconfigpools,machineconfigs"
    inspect(cluster, inner, kinds)
    # On a busy machine, one call for all would outlast a command's time limit.
    for start in range(0, len(NAMESPACES), 3):
        inspect(cluster, inner, *(f"ns/{name}" for name in NAMESPACES[start : start + 3]))
    inspect(cluster, inner, "leases,machines", "--all-namespaces")
    (folder / "timestamp").write_text("2031-01-01 09:00:00.5 +0900 JST m=+0.1\n")
    return folder
