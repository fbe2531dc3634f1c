"""site_rules on real servers, through the real dynamic client."""

import pytest

from tests.integration.kube.tasks import PATIENT, ask
from tests.lab import manifests, oc, openshift
from tests.lab.api_front import JSON, Front
from tests.lab.kube import may_read

VALUE = "hunter2"
ROUTERS = {"kind": "pods", "namespace": "ingress", "labels": {"app": "router"}}
FREEZE = {"kind": "cm", "name": "freeze", "namespace": "site"}
SECRET = {"kind": "secret", "name": "login", "namespace": "site", "field": "data.password"}


@pytest.fixture(scope="module")
def cluster(_server4):
    _server4.reset(keep=openshift.KINDS_4)
    openshift.openshift4(_server4)
    _server4.set_condition("ClusterOperator", "console", "Degraded", True, message="Route is down")
    _server4.apply(
        *(manifests.pod(f"router-{n}", "ingress", labels={"app": "router"}, ready=n < 2) for n in range(3)),
        manifests.pod("job", "site", env={"PASSWORD": VALUE}),
        manifests.config_map("freeze", "site", {"state": "on", "until.txt": "4.10", "url": f"http://me:{VALUE}@x"}),
        manifests.secret("login", "site", {"password": VALUE}),
        manifests.daemon_set("agent", "site", 5, available=4),
    )
    return _server4


def told(cluster, *rules):
    return ask("site_rules", cluster.config(), rules=list(rules))


def test_each_broken_rule_says_what_differs_and_how_to_look(cluster):
    result = told(
        cluster,
        {"kind": "clusteroperators", "condition": "Degraded=False"},
        {**ROUTERS, "condition": "Ready", "at_least": 3},
        {**FREEZE, "absent": True, "severity": "warn", "remedy": "Ask {whoever} froze it."},
        {"kind": "nodes"},
    )

    assert result.said == [
        ("not_met", "fail", "clusteroperators"),
        ("not_met", "fail", "ingress/pods"),
        ("present", "warn", "site/cm/freeze"),
    ]
    assert [finding.summary for finding in result.findings] == [
        "The site requires Degraded=False of clusteroperators.config.openshift.io, but console has Degraded=True "
        "(Route is down).",
        "The site requires at least 3 pods labelled app=router in ingress with Ready=True, but the cluster has 2: "
        "router-2 has Ready=False.",
        "The site forbids configmaps freeze in site, but there is freeze.",
    ]
    assert result.findings[2].remedy == "Ask {whoever} froze it."
    assert "router-2" in oc.follow(cluster, result.findings[1].remedy)


def test_a_kind_is_resolved_as_oc_resolves_it(cluster):
    for written in (
        "DaemonSet",
        "ds",
        "ds.apps",
        "DaemonSet.v1.apps",
        "proxy",
        "network.config",
        "ev",
        "csr",
        "Endpoints",
    ):
        asked = oc.oc(cluster, "get", written, "none", "-n", "site", check=False).stderr

        summary = told(cluster, {"kind": written, "name": "none", "namespace": "site"}).summary

        assert f'{summary.split()[2]} "none" not found' in asked, written


def test_3x_resolves_kinds_too(kube3):
    assert told(kube3, {"kind": "ClusterNetwork", "name": "default"}, {"kind": "no", "condition": "Ready"}).codes == [
        "ok"
    ]


def test_a_group_that_is_down_hides_only_its_own_kinds(cluster):
    with Front(cluster) as front:
        front.fault = lambda request, reply: (503, JSON, b"{}") if request.path == "/apis/apps/v1" else reply
        rules = [{"kind": "clusteroperator"}, {"kind": "ds", "absent": True}]

        result = ask("site_rules", cluster.config(token=True, server=front.url), rules=rules)

    assert result.only.summary == "The cluster serves no kind called ds, unless it is in apps, which did not answer."


def test_a_missing_right_is_no_absence_and_the_named_one_is_enough(cluster):
    rules = [{**FREEZE, "name": "thaw", "absent": True}]
    refused = ask("site_rules", cluster.config("reader", may_read("nodes")), rules=rules)
    right = {"apiGroups": [""], "resources": ["configmaps"], "verbs": ["get"], "resourceNames": ["thaw"]}

    assert refused.verdicts == ["error api_forbidden"]
    assert "may not get configmaps thaw in namespace site" in refused.summary
    assert "does not cover the kinds in site rules" in refused.remedy
    assert ask("site_rules", cluster.config("reader", [right]), rules=rules).codes == ["ok"]


def test_it_only_reads_and_asks_for_no_group_twice(cluster):
    cluster.clear_audit()

    told(cluster, *({"kind": "clusteroperators.config.openshift.io", "name": name} for name in ("dns", "etcd")))

    assert [event["requestURI"].rpartition("/")[2] for event in cluster.audit("admin")] == ["apis", "v1", "dns", "etcd"]
    assert {event["verb"] for event in cluster.audit("admin")} == {"get"}


def test_rules_join_the_gates_summary_waivers_and_reports(cluster, any_ansible):
    rules = [
        {**FREEZE, "absent": True},
        {**SECRET, "equals": VALUE, "absent": True},
        {"kind": "no", "condition": "Ready"},
    ]
    waiver = {"code": "site_rules.present", "host": "site/cm/freeze", "reason": "Agreed"}
    settings = {
        "preflight_kubeconfig": cluster.kubeconfig(),
        "preflight_scaleup": "machine",
        "preflight_timeout": PATIENT,
    }

    run = any_ansible.preflight("", "-vvv", preflight_rules=rules, preflight_waive=[waiver], **settings)
    task = any_ansible.module(
        "site_rules", {"rules": rules, "kubeconfig": cluster.kubeconfig(), "timeout": PATIENT}, options=["-vvv"]
    )

    assert (run.rc, run.blocking_codes) == (2, ["site_rules.present"])
    assert [(found.subject, found.blocks) for found in run.result("site_rules").findings] == [
        ("site/cm/freeze", False),
        ("site/secret/login", True),
    ]
    assert [found.subject for found in task.findings] == ["site/cm/freeze", "site/secret/login"]
    assert VALUE not in run.output + task.run.output + "".join(path.read_text() for path in run.report_dir.iterdir())
