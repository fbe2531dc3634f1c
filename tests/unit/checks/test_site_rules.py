"""site_rules on plain data."""

import json
import subprocess
import sys

import pytest
import yaml

from tests.lab import manifests, plain_cluster, tools, wire
from tests.lab.in_process import as_task
from tests.unit.checks.runs import task

VALUE = "hunter2"
ROUTERS = {"kind": "pods", "namespace": "ingress", "labels": {"app": "router"}}
FREEZE = {"kind": "cm", "name": "freeze", "namespace": "site"}
SECRET = {"kind": "secret", "name": "login", "namespace": "site", "field": "data.password"}


@pytest.fixture
def cluster():
    cluster = plain_cluster.healthy(None)
    cluster.set_condition("ClusterOperator", "console", "Degraded", True, message="Route is down")
    cluster.apply(
        *(manifests.pod(f"router-{n}", "ingress", labels={"app": "router"}, ready=n < 2) for n in range(3)),
        manifests.pod("job", "site", env={"PASSWORD": VALUE}),
        manifests.config_map("freeze", "site", {"state": "on", "until.txt": "4.10", "url": f"http://me:{VALUE}@x"}),
        manifests.secret("login", "site", {"password": VALUE}),
        manifests.daemon_set("agent", "site", 5, available=4),
    )
    return cluster


def told(cluster, *rules):
    return task("site_rules", cluster, rules=list(rules))


@pytest.mark.parametrize(
    ("rule", "holds", "breaks", "code"),
    [
        ({"kind": "clusteroperator", "condition": "Available"}, {"name": "dns"}, {"name": "storage"}, "no_match"),
        ({"kind": "clusteroperator", "condition": "Degraded=False"}, {"name": "dns"}, {}, "not_met"),
        (
            {"kind": "clusteroperator", "name": "dns"},
            {"condition": "degraded = false"},
            {"condition": "X=False"},
            "not_met",
        ),
        ({**ROUTERS, "condition": "Ready"}, {"at_least": 2}, {"at_least": "3"}, "not_met"),
        (ROUTERS, {"at_least": 3}, {"at_least": 4}, "not_met"),
        (ROUTERS, {"at_most": 3}, {"at_most": 2}, "not_met"),
        ({**ROUTERS, "at_most": 0}, {"labels": "app=other"}, {}, "not_met"),
        ({**ROUTERS, "condition": "Ready=False"}, {"at_most": 1}, {"at_most": 0}, "not_met"),
        ({**ROUTERS, "at_most": 5}, {"at_least": 3}, {"at_least": 4}, "not_met"),
        ({"kind": "no", "field": "status.capacity.memory"}, {"at_least": "16Gi"}, {"at_least": "32Gi"}, "not_met"),
        ({"kind": "no", "field": "status.capacity.memory"}, {"at_most": "1.5Ti"}, {"at_most": "500M"}, "not_met"),
        (ROUTERS, {"labels": "app in (router, x),!old"}, {"labels": "app!=router"}, "no_match"),
        ({**ROUTERS, "name": "router-0"}, {}, {"labels": {"app": "x"}}, "no_match"),
        ({**FREEZE, "absent": True}, {"name": "thaw"}, {}, "present"),
        ({"kind": "cm", "absent": "yes"}, {"name": "thaw"}, {"name": "freeze"}, "present"),
        ({**FREEZE, "absent": True, "field": "data.state"}, {"equals": "off"}, {"equals": "on"}, "present"),
        ({**FREEZE, "field": "data.until.txt"}, {"equals": "4.10"}, {"equals": "4.1"}, "not_met"),
        (FREEZE, {"field": "{.data['until.txt']}"}, {"field": "data.since"}, "not_met"),
        (
            {"kind": "ds", "namespace": "site", "field": "status.numberReady"},
            {"at_least": 4},
            {"at_least": 5},
            "not_met",
        ),
        ({"kind": "ds", "namespace": "site", "field": "status.numberReady"}, {"equals": 4}, {"equals": 0}, "not_met"),
        ({"kind": "no", "field": "status.capacity.memory"}, {"at_least": 2**34}, {"at_least": 2**35}, "not_met"),
        ({"kind": "machineconfigpool", "field": "spec.paused"}, {"equals": False}, {"equals": "True"}, "not_met"),
        (
            {"kind": "no", "namespace": "x"},
            {"field": "status.addresses[1].type"},
            {"field": "status.addresses[2]"},
            "not_met",
        ),
        (SECRET, {"equals": VALUE}, {"equals": "other"}, "not_met"),
    ],
)
def test_a_rule_both_ways(cluster, rule, holds, breaks, code):
    assert told(cluster, {**rule, **holds}).verdicts == ["pass ok"]
    assert told(cluster, {**rule, **breaks}).verdicts == [f"fail {code}"]


def test_a_description_leads_the_finding_and_does_not_change_the_rules_id(cluster):
    plain, described = (
        told(cluster, {**FREEZE, "absent": True}),
        told(cluster, {**FREEZE, "absent": True, "description": "No {{ freeze }}"}),
    )

    assert described.summary == f"No {{{{ freeze }}}}. {plain.summary}"
    assert described.evidence["rule"] == plain.evidence["rule"]


def test_an_unknown_kind_suggests_the_nearest_and_hides_no_other_rule(cluster):
    result = told(cluster, {"kind": "ClusterOperater", "absent": True, "severity": "warn"}, {**FREEZE, "absent": True})

    assert result.verdicts == ["fail present", "error unknown_kind"]
    assert result.findings[1].remedy == "Did you mean clusteroperator?"


def test_no_secret_value_is_collected_or_shown(cluster):
    result = told(
        cluster,
        {**SECRET, "equals": f"{VALUE}-not"},
        {**SECRET, "equals": VALUE, "absent": True},
        {**SECRET, "field": "data", "equals": "x"},
        {**FREEZE, "field": "data.url", "equals": "x"},
        {"kind": "pod", "namespace": "site", "field": "spec.containers[0].env[0].value", "equals": "x"},
    )

    assert len(result.findings) == 5
    assert [form for form in (VALUE, wire.b64(VALUE)) if form in result.text + repr(result.seen)] == []


@pytest.mark.parametrize(
    ("rules", "words"),
    [
        (None, "There are no rules"),
        ("rules.yml", "use -e @FILE"),
        ("# Ours\n---\nkind: pod\n---\nkind: node\n", "several YAML documents"),
        ([{"kind": "pod", "conditon": "Ready"}], "rule 1: there is no key 'conditon'. Did you mean condition?"),
        ([{"kind": "pod"}, {"name": "a"}], "rule 2: it has no kind"),
        ([{"kind": "co/storage"}], "name goes into name"),
        ([{"kind": "pod", "name": ""}], "name is empty"),
        ([{"kind": "pod", "name": "router-*", "absent": True}], "use labels"),
        ([{"kind": "pod", "namespace": ".."}], "one exact name"),
        ([{"kind": "pod", "labels": "app: router"}], "is not a label selector"),
        ([{"kind": "pod", "labels": {"version": 4.10}}], "Put it in quotes"),
        ([{"kind": "pod", "condition": "Ready=Maybe"}], "true, false, unknown"),
        ([{"kind": "pod", "condition": {"Ready": True}}], "one piece of text"),
        ([{"kind": "pod", "field": "status.conditions[?(@.type=='Ready')]"}], "use the key condition"),
        ([{"kind": "pod", "equals": VALUE}], "equals has no field"),
        ([{"kind": "pod", "field": "a", "equals": 4.10}], "YAML reads 4.10 as 4.1"),
        ([{"kind": "pod", "field": "a", f"equals:{VALUE}": None}], "a colon and a space"),
        ([{"kind": "pod", "at_least": 0}], "1 or more"),
        ([{"kind": "pod", "at_least": "32Gi"}], "a whole number"),
        ([{"kind": "pod", "at_least": 3, "at_most": 2}], "more than at_most"),
        ([{"kind": "node", "field": "status.capacity.memory", "at_least": "32GB"}], "such as 32Gi"),
        ([{"kind": "pod", "at_least": 2, "absent": True}], "contradict"),
        ([{"kind": "pod", "severity": "high"}], "fail, warn"),
        ([{"kind": "pod"}] * 201, "at most 200"),
        ("[" * 200 + "a", "cannot be read as JSON or YAML"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_bad_rule_is_named_before_the_cluster_is_asked(rules, words):
    result = as_task("site_rules", {"rules": rules})

    assert result.codes == ["bad_input"]
    assert words in f"{result.summary} {result.remedy}"
    assert VALUE not in result.text


def test_rules_as_text_give_the_same_result(cluster):
    rules = [{**FREEZE, "absent": True}]
    saved_on_windows = "\ufeff---\r\n" + yaml.safe_dump({"preflight_rules": rules}).replace("\n", "\r\n")

    for form in (rules[0], json.dumps(rules), yaml.safe_dump(rules), saved_on_windows):
        assert task("site_rules", cluster, rules=form).codes == ["present"]


def test_the_library_and_the_archive_formats_load_only_when_needed():
    code = (
        "import sys, ansible_collections.scaleup.preflight.plugins.plugin_utils.gate.decision;"
        "print([name for name in sys.modules if name in ('openshift', 'kubernetes') or '.kube.capture' in name])"
    )

    assert subprocess.check_output([sys.executable, "-c", code], cwd=tools.REPO / "collections", text=True) == "[]\n"


def test_forbidding_a_misspelt_condition_is_no_pass(cluster):
    def forbidding(condition):
        return told(cluster, {"kind": "clusteroperator", "name": "dns", "condition": condition, "absent": True})

    assert (forbidding("Degarded").verdicts, forbidding("Degarded").remedy) == (
        ["error bad_input"],
        "Did you mean Degraded?",
    )
    assert forbidding("Degraded").codes == forbidding("Disabled").codes == ["ok"]
