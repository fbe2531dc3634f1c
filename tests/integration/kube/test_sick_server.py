"""The real API server and its etcd, frozen, killed and compacted."""

from ansible_collections.scaleup.preflight.plugins.module_utils.core.findings import Stop
from ansible_collections.scaleup.preflight.plugins.module_utils.sources.kube.cluster import PAGE_SIZE, Cluster
from ansible_collections.scaleup.preflight.plugins.module_utils.sources.kube.kinds import Kind
from tests.integration.kube.tasks import PATIENT, ask_all
from tests.lab import manifests, processes
from tests.lab.api_front import Balancer

MAPS = Kind("v1", "configmaps")
COUNT = 2 * PAGE_SIZE + 1


def names_with_a_pause(server, between_pages):
    """List three pages, and call `between_pages` once, after the first."""
    server.apply(manifests.config_map("map", "many", {}))
    server.clone("ConfigMap", "map", COUNT - 1, "many")
    # The copies were written straight to etcd. The second page is read ahead, so the test needs the third.
    first_page = f"/api/v1/namespaces/many/configmaps?limit={COUNT - 1}"
    processes.wait_for(lambda: server.request("GET", first_page)["metadata"].get("continue"), "all the copies")
    todo = [between_pages]

    def digest(item):
        if todo:
            todo.pop()()
        return item["metadata"]["name"]

    return Cluster({"kubeconfig": server.config()}, PATIENT).list(MAPS, digest, "many").value


def test_a_frozen_server_costs_the_whole_gate_one_wait(site4, ansible):
    with Balancer(site4.cluster) as balancer:
        inventory = site4.inventory({"openshift_kubeconfig_path": site4.cluster.kubeconfig(server=balancer.url)})
        with site4.cluster.frozen("apiserver"):
            run = ansible.preflight(inventory, preflight_timeout=2)

    assert run.rc != 0
    assert {f"{check}.api_timeout" for check in ("csr_backlog", "control_plane", "cluster_health")} <= set(run.codes)
    assert balancer.connections == 1
    assert "Traceback" not in run.output
    assert (run.leftover_processes, list(ansible.tmp.iterdir())) == ([], [])


def test_dead_etcd_is_noticed_although_version_answers(kube4):
    cluster = Cluster({"kubeconfig": kube4.config()}, 2)
    kube4.kill("etcd")
    assert cluster.get_path("/version")["major"] == "1"
    kube4.clear_audit()

    results = ask_all(cluster)

    assert [result.codes for result in results] == [["api_timeout"]] * 3
    assert len(kube4.audit("admin")) == 1


def test_a_server_that_dies_between_pages_gives_no_partial_list(kube4):
    try:
        outcome = f"a list of {len(names_with_a_pause(kube4, kube4.kill))} of {COUNT}"
    except Stop as stop:
        outcome = stop.finding.name

    assert outcome in ("api_unreachable", "api_bad_reply")


def test_an_expired_list_starts_afresh_and_counts_nothing_twice(kube3):
    def expire():
        kube3.delete("ConfigMap", "map", "many")
        kube3.delete("ConfigMap", "map-00000", "many")
        kube3.store.compact()

    names = names_with_a_pause(kube3, expire)

    assert len(names) == len(set(names)) == COUNT - 2
