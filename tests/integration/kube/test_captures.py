"""Captures that the real `oc adm inspect` makes of the lab give the live verdicts, or say what they lack."""

import re
import shlex
import shutil
import socket
from datetime import timedelta
from unittest import mock

import pytest

from ansible_collections.scaleup.preflight.plugins.module_utils.playbooks.inventory import Inventory
from tests.integration.kube.tasks import PATIENT, ask
from tests.lab import joins, machines, manifests, oc, openshift, pki, processes, tools, wire
from tests.lab.in_process import BY_NAME, as_role, as_task
from tests.lab.operator import with_oc

CLUSTER_ONLY = ["control_plane", "csr_backlog", "cluster_health", "site_rules"]
PULL_SECRET = "hush-pull-secret"
RULES = [
    {"kind": "clusteroperator", "name": "dns", "condition": "Available"},
    {"kind": "cm", "name": "freeze", "namespace": "kube-system", "absent": True},
    {"kind": "pods", "namespace": "openshift-etcd", "labels": "app in (etcd)", "condition": "Ready", "at_least": 3},
]
WORKERS = {"new_workers": ["worker-2"]}


def furnished(server):
    files = [{"path": "/var/lib/kubelet/config.json", "contents": {"source": f"data:,{PULL_SECRET}"}}]
    server.patch("MachineConfig", "rendered-worker-2a854b4a", {"spec": {"config": {"storage": {"files": files}}}})
    server.apply(manifests.csr("issued", state="Issued"))
    return server


@pytest.fixture(scope="module")
def healthy(_server4, tmp_path_factory):
    """Its pending request is a minute old."""
    _server4.reset(keep=openshift.KINDS_4)
    openshift.openshift4(_server4)
    furnished(_server4).apply(manifests.csr("young", age=60), manifests.csr("approved", state="Approved"))
    return oc.must_gather(_server4, tmp_path_factory.mktemp("must-gather"))


@pytest.fixture
def copy(healthy, tmp_path):
    return shutil.copytree(healthy / oc.IMAGE_FOLDER, tmp_path / "inspect.local.1")


def judged(names, groups=WORKERS, **settings):
    settings = {"preflight_rules": RULES, "preflight_timeout": PATIENT, **settings}
    groups = {**groups, "all": [host for hosts in groups.values() for host in hosts]}
    told = as_role(names, Inventory(groups, settings), visitor=lambda *_: pytest.fail("a host was visited"))
    return dict(zip(names, told))


def offline(path, names=CLUSTER_ONLY, groups=WORKERS, **settings):
    with mock.patch.object(socket, "getaddrinfo") as looks_up, mock.patch.object(socket.socket, "connect") as dials:
        told = judged(names, groups, preflight_must_gather=str(path), **settings)
    assert (looks_up.mock_calls, dials.mock_calls) == ([], [])
    return told


def said(told):
    return {name: one.said for name, one in told.items()}


def test_a_broken_clusters_capture_gives_the_live_findings(kube4, tmp_path):
    cluster = furnished(kube4)
    cluster.delete("Pod", "etcd-master-1", "openshift-etcd")
    cluster.set_condition("ClusterOperator", "network", "Available", False, message="It is down:\n- and out")
    cluster.apply(
        manifests.csr("unsigned", state="Approved", age=600),
        manifests.lease("master-2", age=900),
        manifests.config_map("freeze", "kube-system", {"why": "audit"}),
        manifests.config_map("root-ca", "kube-system", {"ca.crt": pki.Authority(days=(-30, -1)).cert}),
        joins.machine("stuck", "Failed"),
    )
    settings = {"preflight_scaleup": "machine", "openshift_node_machineconfigpool": "gpu"}
    capture = oc.must_gather(cluster, tmp_path)

    inventory = Inventory({}, {"preflight_rules": RULES, "preflight_kubeconfig": cluster.config(), **settings})
    live = dict(zip(CLUSTER_ONLY, as_role(CLUSTER_ONLY, inventory)))

    captured = said(offline(capture, groups={}, **settings))

    # The user data is masked.
    assert captured["cluster_health"].pop() == ("not_tested", "skip", "cluster")
    assert captured == said(live)
    assert {code for told in live.values() for code in told.codes} >= {
        *("pod_missing", "node_silent", "not_issued", "operator_unavailable", "pool_missing"),
        *("config_server_ca_expired", "present", "not_met"),
    }
    followed = {"nodes": ["stuck", "worker-0"]}
    assert (
        as_task("join_status", {"must_gather": str(capture), "wait": 3600, **followed}).said
        == ask("join_status", cluster.config(), **followed).said
    )


@pytest.mark.parametrize("packing", [None, "-cf", "-czf", "-cJf"])
def test_a_healthy_capture_passes_as_a_folder_and_in_each_archive(healthy, tmp_path, packing):
    if packing:
        processes.run("tar", packing, tmp_path / "renamed.bin", "-C", healthy.parent, healthy.name)

    told = offline(tmp_path / "renamed.bin" if packing else healthy)

    assert {name: one.codes for name, one in told.items()} == {name: ["ok"] for name in CLUSTER_ONLY}
    assert list(tmp_path.iterdir()) == ([tmp_path / "renamed.bin"] if packing else [])


@pytest.mark.parametrize("groups", [WORKERS, {}], ids=["workers", "machines"])
def test_no_check_dials_logs_in_or_blocks_on_a_healthy_capture(healthy, groups):
    settings = {"preflight_cloud_provider": "aws", "openshift_kubeconfig_path": "/elsewhere/kubeconfig"}

    told = offline(healthy, list(BY_NAME), groups, preflight_scaleup="auto" if groups else "machine", **settings)

    assert [one for one in told.values() if one.blocks] == []
    assert all(
        told[name].verdicts == ["skip not_tested"] for name in ("mcs_endpoint", "api_endpoint", "security_group")
    )


def test_a_masked_secret_is_not_tested_but_its_existence_is_judged(healthy):
    secret = {"kind": "secret", "name": "worker-user-data", "namespace": "openshift-machine-api"}
    rules = [secret, {**secret, "field": "data.disableTemplating", "equals": "true\n", "absent": True}]

    told = offline(healthy, groups={}, preflight_scaleup="machine", preflight_rules=rules)

    for name in ("cluster_health", "site_rules"):
        assert told[name].verdicts == ["pass ok", "skip not_tested"]
        assert told[name].findings[1].summary.endswith("worker-user-data holds: a capture masks it.")


def test_it_is_judged_at_its_own_time(copy):
    assert offline(copy)["csr_backlog"].evidence["oldest_age_s"] in range(55, 120)
    later = wire.ago(-timedelta(hours=12).total_seconds()).replace("T", " ").rstrip("Z")

    (copy / "timestamp").write_text(f"{later}.123456789 +0900 JST m=+0.03\n2099-01-01 00:00:00 +0000 UTC m=+9\n")
    assert "for up to 3 hours" in offline(copy)["csr_backlog"].text

    (copy / "timestamp").unlink()
    assert offline(copy)["csr_backlog"].codes == ["ok"]


@pytest.mark.parametrize(
    ("gone", "check", "codes"),
    [
        ("cluster-scoped-resources/certificates.k8s.io", "csr_backlog", ["not_tested"]),
        ("cluster-scoped-resources/core", "control_plane", ["not_tested"]),
        ("namespaces/openshift-etcd", "control_plane", ["not_tested"]),
        ("namespaces/openshift-etcd/core", "control_plane", ["not_tested"]),
        ("namespaces/kube-node-lease", "control_plane", ["ok", "not_tested"]),
        ("cluster-scoped-resources/machineconfiguration.openshift.io", "cluster_health", ["ok", "not_tested"]),
        ("namespaces/kube-system", "site_rules", ["ok", "not_tested"]),
    ],
)
def test_what_was_not_collected_is_not_none(copy, gone, check, codes):
    shutil.rmtree(copy / gone)

    assert offline(copy)[check].codes == codes
    assert not as_task(check, {"must_gather": str(copy), **({"rules": RULES} if check == "site_rules" else {})}).blocks


def test_the_remedy_collects_what_was_lacking(kube4, tmp_path):
    cluster = furnished(kube4)
    oc.inspect(cluster, tmp_path, "nodes,clusteroperators")
    remedy = offline(tmp_path)["csr_backlog"].remedy

    oc.follow(cluster, remedy.replace("FOLDER", shlex.quote(str(tmp_path))))

    assert offline(tmp_path)["csr_backlog"].codes == ["ok"]


def test_an_older_capture_does_not_know_its_clusters_kinds(copy):
    rules = [{"kind": "ClusterOperator", "name": "dns"}, {"kind": "proxy"}, {"kind": "clusteroperater"}]
    assert offline(copy, preflight_rules=rules)["site_rules"].verdicts == ["error unknown_kind"]

    for path in copy.glob("aggregated-discovery-*"):
        path.unlink()

    told = offline(copy, preflight_rules=rules)["site_rules"]
    assert (told.verdicts, told.evidence["held"]) == (["pass ok", "skip not_tested"], 2)


def test_a_tasks_own_cluster_wins_over_the_variable_but_the_environments_does_not(healthy, monkeypatch):
    inventory = Inventory({}, {"preflight_must_gather": str(healthy)})
    monkeypatch.setenv("K8S_AUTH_KUBECONFIG", "/nowhere")

    assert as_task("csr_backlog", {}, inventory).codes == ["ok"]
    assert as_task("csr_backlog", {"kubeconfig": "/nowhere"}, inventory).codes == ["kubeconfig_missing"]


def test_a_support_engineer_needs_only_the_archive(healthy, any_ansible):
    processes.run("tar", "-czf", any_ansible.dir / "case.tar.gz", "-C", healthy, ".")
    rule = {"kind": "machineconfig", "field": "spec.config.storage.files[0].contents.source", "equals": "x"}

    run = any_ansible.preflight(
        "", "-vvv", preflight_must_gather="case.tar.gz", preflight_rules=[{**rule, "severity": "warn"}]
    )
    task = any_ansible.module("control_plane", {"must_gather": "case.tar.gz"})

    assert (run.rc, task.status) == (0, "pass")
    assert {"control_plane", "csr_backlog", "cluster_health"} <= set(run.report.passed)
    assert (run.report.cluster.version, run.report.cluster.captured[:10] <= run.report.time) == ("4.18.3", True)
    everything = [run.output, *(path.read_text() for path in run.report_dir.iterdir())]
    assert all("From a capture of" in text or "captured" in text for text in everything)
    assert PULL_SECRET not in "".join(everything)


def test_a_capture_that_tells_nothing_is_no_pass(copy, ansible):
    shutil.rmtree(copy / "cluster-scoped-resources")

    run = ansible.preflight("", preflight_must_gather=copy, preflight_require="control_plane")

    assert (run.rc, run.blocking_codes) == (2, ["control_plane.not_tested"])
    assert ansible.preflight("", preflight_must_gather=copy).blocking_codes == ["gate.not_tested"]


def test_the_guides_small_capture_shows_what_it_says(kube4, tmp_path):
    commands = re.findall(r"(?m)^oc adm inspect .*", (tools.REPO / "docs/must-gather.md").read_text())
    failed = machines.machine("failed", machines.install(kube4), "Failed", age=3600, errorMessage="No such image")
    furnished(kube4).apply(failed)
    oc.refuse_kubelets()
    for command in commands:
        with_oc(f"bash -c {shlex.quote(command)} || true", kube4.kubeconfig(), tmp_path)

    of_workers = offline(tmp_path / "capture", ["control_plane", "csr_backlog", "cluster_health"])
    of_set = offline(tmp_path / "capture", ["machine_set"], {}, preflight_machine_set=machines.SET)

    assert [told.codes for told in of_workers.values()] == [["ok"]] * 3
    assert of_set["machine_set"].verdicts[0] == "fail machine_failed"
