"""Print each figure beside its target."""

import argparse
import contextlib
import sys
import tempfile
from pathlib import Path

from tests.benchmarks import stock
from tests.benchmarks.capture import archives, capture
from tests.benchmarks.distance import distant, fleet
from tests.benchmarks.measure import Bench, held, medians
from tests.benchmarks.polls import polls
from tests.integration.gate.plays import role
from tests.lab import isolation, manifests, openshift
from tests.lab.hosts import Hosts
from tests.lab.kube import Cluster
from tests.lab.sites import Site3, Site4

FIRST_SIX = "inventory,etcd_ca,heketi_secret,csr_backlog,control_plane,mcs_endpoint"
# uri needs a newer Python than 3.6, and both sides get the same.
LINE = {"python": None, "ansible_python_interpreter": "/usr/bin/python3"}


def workers(count):
    return [f"worker-{number}" for number in range(2, 2 + count)]


def requests(site, ansible, rounds):
    cluster, kind = site.cluster, "CertificateSigningRequest"
    cluster.apply(manifests.csr("pending"), manifests.csr("issued", state="Issued", serving=True))

    def fill(total):
        for name in ("pending", "issued"):
            cluster.clone(kind, name, total // 2 - 1)

        def count():
            result = ansible.module("csr_backlog", {"kubeconfig": site.kubeconfig, "max_pending": total})
            assert result.findings[0].evidence.total == total, result
            return result.run

        return count

    ours, theirs = medians(rounds, fill(10_000), lambda: ansible.play(stock.list_requests(site.kubeconfig), ""))
    (larger,) = medians(rounds, fill(50_000))
    print(f"csr_backlog on 10,000 requests: {ours}; k8s_info: {theirs}; on 50,000: {larger}")
    yield held("time against k8s_info", ours.seconds / theirs.seconds, 0.35)
    yield held("MB", ours.megabytes, 100)
    yield held("memory at 50,000 against 10,000", larger.megabytes / ours.megabytes, 1.25)


def gate(site, ansible, rounds):
    inventory = site.inventory(line=LINE, new_workers=workers(3))
    six, every, theirs = medians(
        rounds,
        lambda: ansible.preflight(inventory, preflight_only=FIRST_SIX),
        lambda: ansible.preflight(inventory),
        lambda: ansible.play(stock.first_six_checks(site.kubeconfig), inventory),
    )
    print(f"3 new workers, the first six checks: {six}; every check: {every}; stock modules: {theirs}")
    yield held("the first six against stock modules", six.seconds / theirs.seconds, 0.6)
    yield held("every check against stock modules", every.seconds / theirs.seconds, 0.3)


def hosts(site, ansible, rounds):
    costs = {}
    for count in (10, 55, 100):
        inventory = ansible.dir / f"{count}-workers"
        inventory.write_text(site.inventory(line=LINE, new_workers=workers(count)))
        costs[count] = medians(
            rounds,
            lambda inventory=inventory: ansible.preflight(inventory),
            lambda inventory=inventory: ansible.run(
                "ansible", "new_workers", "-i", inventory, "-m", "raw", "-a", "true"
            ),
        )
        print(f"{count} new workers, every check: {costs[count][0]}; raw: {costs[count][1]}", flush=True)

    def each(side, few, many):
        return (costs[many][side].seconds - costs[few][side].seconds) / (many - few)

    print(f"  an added host costs {each(0, 10, 100) * 1000:.0f} ms; with raw, {each(1, 10, 100) * 1000:.0f} ms")
    yield held("an added host against raw", each(0, 10, 100) / each(1, 10, 100), 5)
    yield held("a host from 55 to 100 against one from 10 to 55", each(0, 55, 100) / each(0, 10, 55), 1.25)


def cluster(site, ansible, rounds):
    inventory = site.inventory(line=LINE, new_workers=workers(3))
    site.cluster.apply(openshift.node4("old"), manifests.pod("unrelated", "kube-system", "old"))
    site.cluster.clone("Node", "old", 1994)
    site.cluster.clone("Pod", "unrelated", 19_999, "kube-system")
    # A /14 has room for 512 nodes only.
    networks = [{"cidr": "10.128.0.0/11", "hostPrefix": 23}]
    site.cluster.patch("Network", "cluster", {"status": {"clusterNetwork": networks}})
    (cost,) = medians(rounds, lambda: ansible.preflight(inventory))
    site.cluster.clear_audit()
    size = (ansible.preflight(inventory).report_dir / "preflight.json").stat().st_size
    count = len(site.cluster.audit("admin"))
    print(f"2,000 nodes and 20,000 unrelated pods, every check: {cost}; {count} requests; a report of {size} bytes")
    return ()


def inventories(site, ansible, rounds):
    def among(existing):
        lines = (
            f"old-{number:04} ansible_host=10.77.{128 + number // 250}.{1 + number % 250}" for number in range(existing)
        )
        return "\n".join(["[workers]", *lines, site.inventory(line=LINE, new_workers=workers(3))])

    costs = {}
    for count in (0, 400, 2000, 4000):
        inventory = among(count)
        costs[count] = medians(
            rounds,
            lambda inventory=inventory: ansible.preflight(inventory),
            lambda inventory=inventory: ansible.play(stock.ONE_DEBUG, inventory),
        )
        print(f"3 new workers among {count}: {costs[count][0]}; one debug: {costs[count][1]}", flush=True)
    yield held("among 2,000 against one debug", costs[2000][0].seconds / costs[2000][1].seconds, 3)
    added = {count: cost.cpu - costs[0][0].cpu for count, (cost, _) in costs.items()}
    yield held("CPU for 4,000 existing hosts against 2,000, net of start-up", added[4000] / added[2000], 2.5)
    inventory = among(200)
    as_role, playbook = medians(
        rounds, lambda: ansible.play(role("all"), inventory), lambda: ansible.preflight(inventory)
    )
    print(f"among 200, the role: {as_role}; the playbook: {playbook}")
    yield held("the role against the playbook, by CPU", as_role.cpu / playbook.cpu, 2)


def dead(site, ansible, rounds):
    inventory = site.inventory(new_masters=["master-3"])

    def silent(*hosts):
        def run():
            for master in site.masters:
                master.unblock()
            for host in hosts:
                host.block(22, outsiders_only=False)
            return ansible.preflight(inventory)

        return run

    first, last, three = medians(
        rounds, silent(site.masters[0]), silent(site.masters[2]), silent(*site.masters), status=2
    )
    print(f"Masters that never answer. The first: {first}; the last: {last}; all three: {three}")
    yield held("three against one", three.seconds / min(first.seconds, last.seconds), 1.3)


BENCHMARKS = {
    work.__name__: work
    for work in (requests, gate, hosts, cluster, inventories, dead, capture, archives, polls, distant, fleet)
}


@contextlib.contextmanager
def site3(machines):
    with Cluster("1.17", port=8443) as server:
        openshift.openshift3(server)
        yield Site3(server, machines)


@contextlib.contextmanager
def site4(machines):
    with Cluster("1.34", port=6443) as server:
        openshift.openshift4(server)
        with Site4(server, machines) as site:
            yield site


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=BENCHMARKS, action="append")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    if isolation.obstacle():
        sys.exit(f"The benchmark {isolation.obstacle()}.")
    stock.install()
    machines, outcomes = Hosts(), []
    for name in arguments.only or BENCHMARKS:
        with tempfile.TemporaryDirectory() as folder, (site3 if name == "dead" else site4)(machines) as site:
            outcomes += BENCHMARKS[name](site, Bench(Path(folder)), arguments.rounds)
        machines.reset()
    sys.exit(0 if all(outcomes) else "A target was missed.")


if __name__ == "__main__":
    main()
