"""The fleet's logic on plain data: which MachineSets are judged, and how the reports are summed up."""

import re

import pytest
import yaml
from junitparser import Error, Failure, JUnitXml

from ansible_collections.scaleup.preflight.plugins.module_utils.core.clock import utc_now
from ansible_collections.scaleup.preflight.plugins.module_utils.playbooks.inventory import Inventory
from ansible_collections.scaleup.preflight.plugins.module_utils.runner.request import Request, scaleup_of
from ansible_collections.scaleup.preflight.plugins.module_utils.runner.sources import Sources
from ansible_collections.scaleup.preflight.plugins.module_utils.sources.hosts.questions import Hosts
from ansible_collections.scaleup.preflight.plugins.plugin_utils.fleet import files, machine_sets, metrics, table
from ansible_collections.scaleup.preflight.plugins.plugin_utils.fleet.members import Member, folder_names
from ansible_collections.scaleup.preflight.plugins.plugin_utils.fleet.overview import build_overview
from ansible_collections.scaleup.preflight.plugins.plugin_utils.gate.policy import Policy, Waiver
from ansible_collections.scaleup.preflight.plugins.plugin_utils.gate.registry import CHECKS
from ansible_collections.scaleup.preflight.plugins.plugin_utils.report import terminal
from ansible_collections.scaleup.preflight.plugins.plugin_utils.report.model import blocking_codes, build_report
from ansible_collections.scaleup.preflight.plugins.plugin_utils.report.scope import Scope
from tests.lab import machines, plain_cluster, wire
from tests.lab.kube_kinds import custom
from tests.lab.machines import NAMESPACE, SET
from tests.lab.manifests import manifest
from tests.lab.tools import REPO

BROKEN = {"userDataSecret": {"name": "absent"}}


def report_of(cluster, policy=None, only=(), **settings):
    settings = {f"preflight_{name}": value for name, value in {"scaleup": "machine", **settings}.items()}
    inventory = Inventory({"all": []}, settings)
    request, scope = Request(inventory, scaleup_of(inventory), False), Scope("machine", machines=1)
    sources = Sources(request, Hosts())
    sources.cluster = cluster.client()
    request = Request(inventory, request.scaleup, False, cluster_release=sources.release)
    checks = [check for check in CHECKS if check.name in only or not only]
    results = machine_sets.run_for_each(checks, request, sources, scope)
    return build_report(results, policy or Policy(), scope, utc_now(), 1.0, ())


def another_set(replicas, name="lab-worker-b", **provider):
    return wire.merged(machines.machine_set(name=name, **provider), {"spec": {"replicas": replicas}})


@pytest.mark.parametrize("use", ["replicas", "autoscaler", "annotation", "none"])
def test_a_machine_set_is_judged_if_it_has_replicas_or_an_autoscaler(cluster, use):
    cluster.apply(another_set(int(use == "replicas"), **BROKEN))
    if use == "autoscaler":
        cluster.define(custom("autoscaling.openshift.io/v1beta1", "MachineAutoscaler", namespaced=True))
        spec = {"scaleTargetRef": {"name": "lab-worker-b"}, "maxReplicas": 3}
        cluster.apply(manifest("MachineAutoscaler", "b", NAMESPACE, spec=spec))
    elif use == "annotation":
        noted = {"machine.openshift.io/cluster-api-autoscaler-node-group-max-size": "3"}
        cluster.patch("MachineSet", "lab-worker-b", {"metadata": {"annotations": noted}}, NAMESPACE)

    report = report_of(cluster)

    assert report["scope"]["machine_sets"] == [SET, "lab-worker-b"][: 1 if use == "none" else 2]
    assert ("machine_set.secret_missing" in blocking_codes(report)) is (use != "none")


def test_a_fault_of_the_whole_cluster_blocks_and_is_reported_once(cluster):
    cluster.apply(another_set(2), machines.controllers(available=0))

    report = report_of(cluster)

    blocking = [found["code"] for result in report["results"] for found in result["findings"] if found["blocks"]]
    assert blocking == ["machine_set.controllers_down"]
    assert [result["check"] for result in report["results"]] == [check.name for check in CHECKS]


def test_more_machine_sets_cost_no_more_lists_of_nodes_or_csrs(cluster):
    paths = []
    cluster.apply(*(another_set(1, f"lab-worker-{zone}") for zone in "bcd"))
    cluster.on_request = lambda path, _: paths.append(path.rpartition("/")[2])

    assert report_of(cluster)["verdict"] == "pass"
    assert [paths.count(kind) for kind in ("nodes", "certificatesigningrequests", "machines")] == [1, 1, 1]


def test_a_named_machine_set_is_the_only_one(cluster):
    cluster.apply(another_set(1, **BROKEN))

    assert report_of(cluster, machine_set=SET)["verdict"] == "pass"


@pytest.mark.parametrize("only", [(), ("control_plane", "boot_config")])
def test_machine_sets_that_cannot_be_listed_are_no_pass(cluster, only):
    cluster.forbidden.add("machinesets")

    assert [code.partition(".")[2] for code in blocking_codes(report_of(cluster, only=only))] == ["api_forbidden"]


def test_a_cluster_without_machine_sets_passes_and_says_so():
    report = report_of(plain_cluster.healthy(None))

    assert (report["verdict"], report["notes"]) == ("pass", [machine_sets.NONE_IN_USE])
    assert "TO DO Approve both CSRs" in terminal.summary(report)


@pytest.fixture
def reports():
    healthy, blocked, unread = (plain_cluster.healthy() for _ in range(3))
    blocked.apply(machines.controllers(available=0))
    unread.forbidden.add("nodes")
    waiver = Policy(waivers=(Waiver("machine_set.controllers_down", "planned"),))
    named = {
        "a": report_of(healthy),
        "b": report_of(unread),
        "c": report_of(blocked, waiver),
        "d<i>": report_of(blocked),
    }
    return {Member(name, folder, False): named[name] for name, folder in folder_names(list(named)).items()}


def test_the_summary_ends_with_one_table_that_has_the_worst_first(reports):
    lines = table.summary(build_overview(reports, utc_now(), 2.0), reports, None, verbose=False).splitlines()

    assert lines[-6:] == [
        "Fleet BLOCKED: 1 blocked, 1 could not tell, 2 passed (2.0 s)",
        "RESULT          CLUSTER  VERSION  MACHINESETS  WHY",
        "BLOCKED         d<i>     -        1            machine_set.controllers_down",
        "COULD NOT TELL  b        -        1            api_forbidden",
        "PASS            c        -        1            waived: machine_set.controllers_down",
        "PASS            a        -        1",
    ]
    assert any("oc describe clusteroperator machine-api" in line for line in lines)


def test_junit_and_the_page_tell_blocked_from_could_not_tell(reports):
    overview = build_overview(reports, utc_now(), 2.0)

    (suite,) = JUnitXml.fromstring(files.render_junit(overview).encode())
    page = files.render_page(overview)

    assert {case.name: list(map(type, case.result)) for case in suite} == {
        "d<i>": [Failure],
        "b": [Error],
        "c": [],
        "a": [],
    }
    assert ("<i>" in page, page.index(">BLOCKED<") < page.index(">COULD NOT TELL<")) == (False, True)


def test_the_overviews_fields_and_metrics_are_the_released_ones(reports):
    released = yaml.safe_load((REPO / "tests/unit/released.yml").read_text())
    overview = build_overview(reports, utc_now(), 2.0)
    cluster = overview["clusters"][0]

    fields = {*overview, *(f"cluster.{key}" for key in cluster), *(f"cause.{key}" for key in cluster["causes"][0])}

    assert fields == set(released["fleet_fields"])
    assert set(re.findall(r"(?m)^preflight_\w+", metrics.render(overview))) == set(released["fleet_metrics"])


def test_a_pass_names_what_was_left_out():
    reports = {
        Member("a", "a", False): report_of(plain_cluster.healthy(), Policy(skip=("machine_set",))),
        Member("b", "b", False): report_of(plain_cluster.healthy(None)),
    }

    first, second = table.summary(build_overview(reports, utc_now(), 0), reports, None, False).splitlines()[-2:]

    assert (first.endswith("left out: machine_set"), second.endswith("no MachineSet in use")) == (True, True)


def test_no_cluster_is_no_pass():
    assert build_overview({}, utc_now(), 0)["verdict"] == "blocked"


def test_each_cluster_gets_a_folder_of_its_own_inside_the_report_folder():
    names = [
        "prod",
        "Prod",
        "..",
        "../x",
        "default/api-a:6443/kube:admin",
        "a/b",
        "a_b",
        "fleet.json",
        "n" * 300,
        "dev",
    ]

    folders = folder_names(names)

    assert len({folder.lower() for folder in folders.values()} - {"fleet.json"}) == len(names)
    assert [one for one in folders.values() if "/" in one or one.startswith(".") or len(one) > 110] == []
    assert folders["dev"] == "dev"


@pytest.mark.parametrize("platform", ["AWS", "Azure", "GCP", "OpenStack", "VSphere", "BareMetal"])
def test_a_healthy_machine_set_is_read_in_few_round_trips_and_nothing_spare_is_read(platform):
    cluster, alone, clients = plain_cluster.healthy(platform), [], []
    make_client = cluster.client

    def client():
        clients.append(make_client())
        request = clients[0]._request

        def counted(path, verb, resource, query=None):
            alone.extend([] if (path, *(query or {}).items()) in clients[0]._ahead else [path])
            return request(path, verb, resource, query)

        clients[0]._request = counted
        return clients[0]

    cluster.client = client

    assert report_of(cluster, machine_set=SET)["verdict"] == "pass"
    assert (alone[4:], clients[0]._ahead) == ([], {})


@pytest.mark.parametrize("platform", ["AWS", "Azure", "GCP", "OpenStack", "VSphere", "BareMetal"])
def test_a_healthy_machine_sets_summary_is_short_and_gives_each_piece_of_advice_once(platform):
    cluster = plain_cluster.healthy(platform)
    cluster.forbidden.add("cloud-credentials")
    report = report_of(cluster, machine_set=SET)
    api = "https://api.production-eu-west.example.com:6443"
    report["cluster"] = {"name": "production-eu-west", "api": api, "version": "4.18.23", "platform": platform}
    report["scope"]["machine_set"] = "production-eu-west-x7k2p-worker-eu-west-1a"

    summary = terminal.summary(report)

    # One more line says where the reports are.
    assert len(summary.splitlines()) < 14, summary
    assert (summary.count("preflight_probe_host"), summary.count("preflight_cloud_provider") < 2) == (1, True)
    assert ("SKIP" in summary, "SKIP" in terminal.summary(report, verbose=True)) == (False, True)
