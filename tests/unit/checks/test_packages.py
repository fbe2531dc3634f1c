"""packages on plain data. The tests in integration/ hold its verdicts to real dnf."""

import pytest

from ansible_collections.scaleup.preflight.plugins.module_utils.playbooks.inventory import Inventory
from tests.lab.in_process import as_role, as_task
from tests.lab.probing import Visitor
from tests.unit.checks.runs import answering

ENTERPRISE = {"openshift_deployment_type": "openshift-enterprise"}
BASE = {"name": "base", "problem": "", "optional": False}


def told(release="4.18", variables=None, lacking=None, installed=None, is_root=True, **report):
    """The host has every package but those in `lacking`, which gives the versions that are offered in their place."""

    def package(spec):
        offered, present = (next((v for k, v in (of or {}).items() if k in spec), None) for of in (lacking, installed))
        return {
            "spec": spec,
            "name": spec,
            "found": offered is None,
            "installed": present or [],
            "offered": offered or [],
        }

    def survey(manager, wanted, time_limit):
        healthy = {"state": "done", "repositories": [BASE], "crio": ["1.31.5"], "conflict": ""}
        return {**healthy, "packages": list(map(package, wanted["specs"])), **report}

    system = {"os": {"VERSION_ID": "7.9" if release == "3.11" else "8.10"}, "is_root": is_root, "machine": "x86_64"}
    visitor = answering({"system.make_up": lambda _: system, "packages.survey": survey})
    return as_task("packages", {"release": release}, Inventory({}, variables), "worker-2", visitor)


def extras(problem, optional=False, is_unsigned=False):
    return [BASE, {"name": "extras", "problem": problem, "optional": optional, "is_unsigned": is_unsigned}]


@pytest.mark.parametrize(
    ("host", "verdicts"),
    [
        ({}, ["pass ok"]),
        ({"repositories": extras("Status code: 404")}, ["fail repository_unreachable"]),
        ({"repositories": extras("Status code: 404", optional=True)}, ["warn repository_unreachable"]),
        ({"repositories": extras("Status code: 403")}, ["fail repository_refused"]),
        ({"repositories": extras("Status code: 404"), "lacking": {"openvswitch": []}}, ["fail repository_unreachable"]),
        ({"repositories": extras("")}, ["pass ok"]),
        ({"repositories": extras("", is_unsigned=True)}, ["fail repository_unreachable"]),
        ({"repositories": extras("", optional=True, is_unsigned=True)}, ["warn repository_unreachable"]),
        ({"lacking": {"openvswitch": []}}, ["fail missing"]),
        ({"crio": []}, ["fail missing"]),
        ({"lacking": {"kubelet": ["4.17.9"]}, "crio": ["1.30.7"]}, ["fail wrong_release", "fail crio_too_old"]),
        ({"crio": ["1.30.7", "1.31.5"]}, ["pass ok"]),
        ({"crio": ["1.31.5", "1.32.1"]}, ["warn later_release"]),
        ({"installed": {"kubelet": ["4.19.0"]}}, ["warn later_release"]),
        ({"installed": {"kubelet": ["4.17.0"]}}, ["pass ok"]),
        ({"conflict": "nothing provides libgone"}, ["fail conflict"]),
        ({"conflict": "nothing provides libgone", "lacking": {"openvswitch": []}}, ["fail missing"]),
        ({"state": "overdue"}, ["error timeout"]),
        ({"state": "failed", "problem": "no room"}, ["error query_failed"]),
        ({"state": "atomic"}, ["skip skipped"]),
        ({"is_root": False}, ["error query_failed"]),
    ],
)
def test_what_the_package_manager_reports(host, verdicts):
    assert told(**host).verdicts == verdicts


def test_a_pass_says_when_dependencies_were_not_resolved():
    assert [("not resolved" in told(conflict=conflict).summary) for conflict in ("", None)] == [False, True]


def test_an_inventorys_own_list_is_the_one_that_counts():
    variables = {"openshift_node_support_packages": ["tmux", "site-agent"]}

    result = told(variables=variables, lacking={"site-agent": [], "openvswitch": []})

    assert (result.verdicts, result.evidence["packages"]) == (["fail missing"], ["site-agent"])


@pytest.mark.parametrize(
    ("variables", "verdicts"),
    [
        ({}, ["pass ok"]),
        ({"openshift_pkg_version": "-3.11.146"}, ["fail wrong_release"]),
        ({"openshift_use_crio": True}, ["fail missing"]),
        ({"openshift_use_crio": True, "openshift_additional_repos": [{"id": "crio"}]}, ["warn missing"]),
        ({"openshift_deployment_type": None}, ["error bad_input"]),
    ],
)
def test_on_3x_the_inventory_chooses_the_packages(variables, verdicts):
    lacking = {"3.11.146": ["3.11.570"], "cri-o": []}

    assert told("3.11", {**ENTERPRISE, **variables}, lacking, crio=[]).verdicts == verdicts


@pytest.mark.parametrize(
    ("settings", "verdict"),
    [
        ({}, "skip not_tested"),
        ({"preflight_thorough": "very"}, "error bad_input"),
        ({"preflight_thorough": True, "preflight_packages_timeout": 0}, "error bad_input"),
        ({"preflight_thorough": True, "preflight_kubeconfig": "/absent"}, "error kubeconfig_missing"),
    ],
)
def test_no_host_is_asked_without_thorough_or_on_a_guess(settings, verdict):
    visitor = Visitor(None)

    (told,) = as_role(["packages"], Inventory({"new_workers": ["worker-2"]}, settings), visitor)

    assert (told.verdicts, visitor.sent) == ([verdict], [])
