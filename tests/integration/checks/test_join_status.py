"""join_status on real servers, with the real signer. These tests play the kubelet: ../joins has a real one."""

import contextlib
import json
import threading
import time

import jsonschema
import pytest
import yaml

from ansible_collections.scaleup.preflight.plugins.module_utils.checks.join_status import check
from tests.integration.kube.tasks import PATIENT, ask
from tests.lab import joins, logs, machines, oc, openshift, processes, tools
from tests.lab.api_front import JSON, Front
from tests.lab.joins import machine, node, request
from tests.lab.kube import may_read
from tests.lab.kube_signer import approve, signer
from tests.lab.operator import with_oc

NEW = "worker-7"
WATCH = tools.REPO / "playbooks/watch.yml"


@pytest.fixture(autouse=True)
def _no_kubelet_answers():
    oc.refuse_kubelets()


@pytest.fixture(params=["kube3", "kube4"])
def kube(request):
    return request.getfixturevalue(request.param)


def told(cluster, **options):
    return ask("join_status", cluster.config(), **(options or {"nodes": [NEW]}))


def where(cluster, **options):
    result = told(cluster, **options)
    return result.evidence["stage"], result.codes[0]


def test_a_join_from_nothing_to_the_end_with_the_real_signer(kube):
    assert where(kube) == ("client request", "no_request")

    kube.apply(request(kube, "first", NEW, age=240))
    pending = told(kube)
    assert pending.summary.startswith(
        "The join has not passed the client request stage for 4 minutes: the CSR first for worker-7, filed by system:"
    )
    assert pending.evidence["requester"].endswith(":node-bootstrapper")
    assert pending.remedy.endswith("oc adm certificate approve first")

    approve(kube, "first") if kube.version == "1.17" else oc.follow(kube, pending.remedy)
    assert where(kube) == ("client request", "not_issued")

    with signer(kube) as signed:
        signed("first")
        assert where(kube) == ("node", "not_registered")

        kube.apply(node(kube, NEW, age=200))
        assert where(kube) == ("serving request", "no_request")

        kube.apply(request(kube, "second", NEW, serving=True))
        assert where(kube) == ("serving request", "request_pending"), "Ready is not the end"

        approve(kube, "second")
        signed("second")

    kube.set_condition("Node", NEW, "Ready", False, message="no CNI configuration file")
    assert where(kube) == ("Ready", "not_ready")
    assert "no CNI configuration file" in told(kube).summary

    kube.apply(node(kube, NEW, metadata={"annotations": None}))
    assert where(kube) == ("config", "config_pending")

    kube.apply(node(kube, NEW))
    assert (told(kube).verdicts, told(kube).evidence["node"]) == (["pass ok"], NEW)
    assert {event["verb"] for event in kube.audit("admin") if "preflight" in event["userAgent"]} <= {"get", "list"}


def test_requests_do_not_grow_with_the_nodes(kube4):
    kube4.apply(node(kube4, "many"))
    kube4.clone("Node", "many", 200)

    def requests(count):
        kube4.clear_audit()
        assert told(kube4, nodes=[f"many-{number:05}" for number in range(count)]).codes == ["ok"] * count
        return len(kube4.audit("admin"))

    assert requests(200) == requests(1)


def test_the_first_cluster_role_is_enough_and_so_is_less(kube4):
    released = yaml.safe_load((tools.REPO / "tests/integration/kube/released_clusterrole.yml").read_text())["rules"]
    config = ("clusterversions.config.openshift.io", "infrastructures.config.openshift.io")
    least = may_read("nodes", "certificatesigningrequests.certificates.k8s.io", *config)

    def codes(rules):
        return ask("join_status", kube4.config("reader", rules), nodes=["worker-0"], wait=3600).codes

    assert [codes(released), codes(least), codes(least[:1] + least[2:])] == [["ok"], ["ok"], ["api_forbidden"]]


def test_it_rides_out_an_outage_but_not_a_long_one(kube4, monkeypatch):
    def outage(refusals):
        """After one whole look the server fails, and meanwhile the node joins."""
        state = {"looked": False, "left": refusals}

        def fault(request, reply):
            if state["looked"] and state["left"]:
                state["left"] -= 1
                if not state["left"]:
                    kube4.apply(node(kube4, NEW))
                return 502, JSON, b"{}"
            state["looked"] = state["looked"] or "certificatesigningrequests" in request.path
            return reply

        with Front(kube4) as front:
            front.fault = fault
            return ask("join_status", kube4.config(token=True, server=front.url), nodes=[NEW], wait=600, interval=0.05)

    with monkeypatch.context() as patch:
        patch.setattr(check, "LONGEST_OUTAGE_S", 0.3)
        assert outage(10**6).verdicts == ["fail no_request", "error api_error"]

    joined = outage(3)
    assert joined.codes == ["ok"]
    first, *_, last = (span["stage"] for span in joined.evidence["timeline"])
    assert (first, last) == ("client request", "joined")


def test_the_playbook_shows_each_change_as_it_happens_and_ends_with_a_timeline(kube4, ansible):
    def shown(text):
        logs = ansible.dir.glob("*-output")
        return any(text in log.read_text() for log in logs)

    def join():
        for awaited, step in [
            ("no kubelet has filed", [request(kube4, "first", NEW)]),
            ("the CSR first", [request(kube4, "second", NEW, serving=True), node(kube4, NEW, age=0)]),
            ("the CSR second", [request(kube4, "second", NEW, serving=True, state="Issued")]),
        ]:
            processes.wait_for(lambda awaited=awaited: shown(awaited) or time.sleep(0.1), awaited)
            kube4.apply(*step)

    kubelet = threading.Thread(target=join)
    kubelet.start()
    settings = {
        "preflight_nodes": NEW,
        "preflight_interval": 0.2,
        "preflight_wait": "90s",
        "preflight_timeout": PATIENT,
    }
    run = ansible.play(WATCH, "", preflight_kubeconfig=kube4.kubeconfig(), **settings)
    kubelet.join()

    timeline = run.output.partition("JOINED: 1 of 1")[2].partition("ok:")[0].splitlines()
    assert run.rc == 0
    assert [line[12:29].strip() for line in timeline if line[2:3].isdigit()] == [
        "client request",
        "serving request",
        "Ready",
        "config",
        "joined",
    ]
    assert (run.output.count("the CSR first"), "Fix:" in run.output) == (1, False)


def test_on_3x_the_playbook_needs_only_the_inventory_and_asks_a_host_for_its_name(site3, ansible):
    cluster = site3.cluster
    inventory = site3.inventory(new_nodes=["node-2"])
    site3.hosts["node-2"].set_hostname("ip-10-77-16-12")
    cluster.apply(request(cluster, "node-csr-x", "ip-10-77-16-12"))

    run = ansible.play(WATCH, inventory, preflight_wait=0)

    assert run.rc == 2
    assert "NOT JOINED: 0 of 1 joined" in run.output
    assert "oc adm certificate approve node-csr-x" in run.output


def test_the_module_and_the_playbook_on_every_ansible(kube4, any_ansible):
    kube4.apply(machine("a", "Failed", errorMessage="{{ 6 * 7 }} \x1b[2J"))
    joins.machine_set(kube4, 1)
    kubeconfig = kube4.kubeconfig()

    result = any_ansible.module("join_status", {"kubeconfig": kubeconfig, "nodes": "worker-0,a", "timeout": PATIENT})
    run = any_ansible.play(WATCH, "", preflight_kubeconfig=kubeconfig, preflight_machine_set="lab-worker-a")

    assert (result.failed, result.changed) == (True, False)
    assert [found.code for found in result.findings if "stage" in found.evidence] == [
        "join_status.machine_failed",
        "join_status.ok",
    ]
    assert run.rc == 2
    assert "failed permanently ({{ 6 * 7 }} \\x1b[2J)" in " ".join(run.output.split())


def test_the_printed_command_deletes_a_failed_machine(kube4):
    kube4.apply(machine(NEW, "Failed", errorMessage="No such image"))

    oc.follow(kube4, told(kube4).remedy)

    assert kube4.list("Machine") == []


def rules_of(name):
    return yaml.safe_load((tools.REPO / "docs" / name).read_text())["rules"]


def test_the_optional_role_lets_it_read_the_logs_through_the_api_server(kube4, hosts, tmp_path):
    own = machines.install(kube4)
    addresses = [{"type": "InternalIP", "address": "10.77.16.99"}]
    kube4.apply(machines.machine("a", own, "Provisioned", 2400, addresses=addresses))
    served = logs.of_config_servers(logs.fetch(2000, "10.77.16.99"))
    for name in openshift.MASTERS:
        kube4.patch("Node", name, {"status": {"daemonEndpoints": {"kubeletEndpoint": {"Port": 10250}}}})

    config = kube4.config("preflight", rules_of("clusterrole.yml"), token=True)

    def ignition():
        of_set = ask("machine_set", config, name=machines.SET)
        return [told.evidence["ignition"] for told in (ask("join_status", config, nodes=["a"]), of_set)]

    with contextlib.ExitStack() as stack:
        oc.admit_kubelets()
        kubelets = [stack.enter_context(logs.LogKubelet(hosts[name], kube4, served)) for name in openshift.MASTERS]
        assert ignition() == ["unknown"] * 2
        guide = (tools.REPO / "docs/cluster-access.md").read_text().partition("### Logs")[2]
        with_oc(f"cd {tools.REPO}\n{guide.split('```')[1][2:]}", kube4.kubeconfig(), tmp_path)
        processes.wait_for(lambda: ignition() == ["fetched"] * 2, "the logs to be readable")
    assert all("limitBytes=" in request.path for kubelet in kubelets for request in kubelet.requests)
    assert ignition() == ["unknown"] * 2


def test_the_playbook_follows_a_nodes_config_and_keeps_the_gates_reports(kube4, ansible, tmp_path):
    (tmp_path / "nodes-config.yaml").write_text(machines.NODES_CONFIG)
    (tmp_path / "preflight.json").write_text("the gate's")
    kube4.apply(node(kube4, "worker-3"))
    settings = {"preflight_nodes_config": tmp_path, "preflight_report_dir": tmp_path, "preflight_wait": 0}

    run = ansible.play(WATCH, "", preflight_kubeconfig=kube4.kubeconfig(), preflight_timeout=PATIENT, **settings)

    report = json.loads((tmp_path / "watch.json").read_text())
    jsonschema.validate(report, json.loads((tools.REPO / "docs/preflight.schema.json").read_text()))
    assert (run.rc, report["verdict"], (tmp_path / "preflight.json").read_text()) == (2, "blocked", "the gate's")
    assert all("NOT JOINED: 1 of 2 joined" in text for text in (run.output, (tmp_path / "watch.html").read_text()))
    assert "Joined as worker-3." in (tmp_path / "watch.html").read_text()
    assert "join_status.no_request" in (tmp_path / "watch.xml").read_text()
