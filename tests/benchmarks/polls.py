"""What the watch's polls transfer, in a small and in a large cluster."""

import statistics

import yaml

from tests.benchmarks.measure import held
from tests.lab import joins, machines, manifests, openshift
from tests.lab.api_front import Front
from tests.lab.kube_signer import CSR
from tests.lab.tools import REPO
from tests.lab.wire import merged

# The first ClusterRole cannot list MachineSets.
ROLES = {
    "tests/integration/kube/released_clusterrole.yml": {"preflight_nodes": "new"},
    "docs/clusterrole.yml": {"preflight_machine_set": machines.SET, "preflight_machine_count": 1},
}


def polls(site, ansible, rounds):
    for role, following in ROLES.items():
        print(f"The watch's polls with {role}, in bytes:")
        few, many = (_transfers(site.cluster, ansible, role, following, existing) for existing in (20, 2000))
        for existing, (first, *later) in {20: few, 2000: many}.items():
            print(
                f"  {existing} nodes. First: {first:,}; median: {statistics.median(later):,.0f}; most: {max(later):,}"
            )
        yield held("the median later poll", statistics.median(many[1:]) / statistics.median(few[1:]), 2)
        yield held("the largest later poll", max(many[1:]) / max(few[1:]), 2)


def _fill(cluster, existing):
    """Every node has a Machine of another MachineSet, and one CSR of the network's, as on 4.14 and later."""
    cluster.reset(keep=openshift.KINDS_4)
    openshift.openshift4(cluster)
    own = machines.install(cluster)
    cluster.apply(
        merged(own, {"spec": {"replicas": 2}}),
        openshift.node4("old"),
        machines.machine("old", machines.machine_set(name="others"), "Running", nodeRef={"name": "old"}),
        manifests.csr("old", state="Issued", signer="kubernetes.io/kube-apiserver-client"),
    )
    for kind, namespace in (("Node", None), ("Machine", machines.NAMESPACE), (CSR, None)):
        cluster.clone(kind, "old", existing - 6, namespace)
    return own


def _join(cluster, own):
    """Return the objects that appear or change, for each step of a join."""

    def machine(phase, **status):
        return machines.machine("new", own, phase, 5, addresses=[{"type": "InternalDNS", "address": "new"}], **status)

    return [
        [machine("Provisioned")],
        [joins.request(cluster, "client", "new")],
        [joins.request(cluster, "client", "new", state="Issued")],
        [joins.node(cluster, "new", age=0), machine("Running", nodeRef={"name": "new"})],
        [joins.request(cluster, "serving", "new", serving=True)],
        [joins.request(cluster, "serving", "new", serving=True, state="Issued")],
    ]


def _transfers(cluster, ansible, role, following, existing):
    """Return the bytes of each poll's replies. A poll ends with the CSRs, and the join moves on at every second one."""
    steps, sizes, paths = _join(cluster, _fill(cluster, existing)), [0], [""]

    def measure(request, reply):
        if "signingrequests" in paths[-1] and "signingrequests" not in request.path:
            sizes.append(0)
            cluster.apply(*(steps.pop(0) if steps and len(sizes) % 2 else ()))
        paths.append(request.path)
        sizes[-1] += len(reply[2])
        return reply

    with Front(cluster) as front:
        front.fault = measure
        kubeconfig = cluster.kubeconfig("watcher", yaml.safe_load((REPO / role).read_text())["rules"], True, front.url)
        settings = {"preflight_kubeconfig": kubeconfig, "preflight_interval": 0.1, "preflight_timeout": 30}
        run = ansible.play(REPO / "playbooks/watch.yml", "", **settings, **following)
    if run.rc:
        raise SystemExit(f"The watch failed: {run!r}")
    return sizes
