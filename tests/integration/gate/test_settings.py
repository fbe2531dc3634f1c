"""The role's variables, its reports, and text that must stay text."""

import json

import jsonschema
import pytest
from junitparser import JUnitXml

from tests.lab import manifests
from tests.lab.tools import REPO

HOSTILE = "{{ 6 * 7 }} {% raw %} <script>alert(1)</script> \x1b[31m\x07 $(touch pwned)"
GROUPS_ONLY = "[masters]\nm\n[nodes]\nm\n[new_nodes]\nm\n[all:vars]\npreflight_only=inventory\n"


def test_a_waiver_lets_the_run_pass_until_it_expires(any_ansible):
    def waived_until(day):
        path = any_ansible.dir / "waivers.yml"
        path.write_text(f"preflight_waive:\n- {{code: inventory.old_and_new, reason: CHG-1042, expires: {day}}}\n")
        return any_ansible.preflight(GROUPS_ONLY, "-e", f"@{path}")

    valid, expired = waived_until("2999-01-01"), waived_until("2001-01-01")

    assert (valid.rc, valid.finding("inventory.old_and_new").waiver.reason) == (0, "CHG-1042")
    assert "CHG-1042" in valid.output
    assert expired.rc != 0
    assert "expired after 2001-01-01" in expired.output


def test_strict_makes_a_warning_block(ansible):
    inventory = "[new_workers]\nworker-2\n[nodes]\nnode-0\n[all:vars]\npreflight_only=inventory\n"

    assert ansible.preflight(inventory).rc == 0
    assert ansible.preflight(inventory, "-e", "preflight_strict=yes").rc != 0


@pytest.mark.parametrize(
    ("setting", "told"),
    [
        ("preflight_skip=csr_backlg", "Did you mean csr_backlog?"),
        ("preflight_scaleup=workers", "Did you mean worker?"),
        ("preflight_timeout={{vault_timeout}}", "Define vault_timeout."),
        ("preflight_timeout=soon", "preflight_timeout"),
        ("preflight_require=mcs_endpont", "Did you mean"),
        ("preflight_openshift_ansible_version=latest", "Write it like '3.11.146'"),
        ("preflight_timeout={{not_defined}}", "preflight_timeout uses not_defined, which is undefined"),
        ('{"preflight_waive": [{"code": "etcd_ca.wrong_hots", "reason": "x"}]}', "Did you mean etcd_ca.wrong_host?"),
    ],
)
def test_a_bad_setting_blocks_and_is_named(ansible, setting, told):
    run = ansible.preflight(GROUPS_ONLY, "-e", setting)

    assert (run.rc, run.blocking_codes) == (2, ["gate.bad_input"])
    assert told in " ".join(run.output.split())


def test_an_unwritable_report_folder_blocks_and_the_summary_is_still_printed(ansible):
    (ansible.dir / "file").touch()

    run = ansible.preflight(GROUPS_ONLY, preflight_report_dir=ansible.dir / "file/reports")

    assert run.rc != 0
    assert "file/reports" in run.output
    assert "inventory.old_and_new" in run.output


def test_a_malformed_object_is_an_error_of_its_readers_and_the_others_still_run(site4, ansible):
    site4.cluster.patch("Network", "cluster", {"status": {"clusterNetwork": [{"cidr": "bogus", "hostPrefix": 23}]}})

    run = ansible.preflight(site4.inventory())

    assert run.blocking_codes == ["cluster_health.malformed_object", "node_requirements.malformed_object"]
    assert [run.result(name).status for name in ("control_plane", "csr_backlog", "mcs_endpoint")] == ["pass"] * 3
    assert "Traceback" not in run.output


def test_hostile_text_stays_text_everywhere(site4, any_ansible):
    status = manifests.pod_status(["etcd"], ready=False, message=HOSTILE)
    site4.cluster.patch("Pod", "etcd-master-1", {"status": status}, "openshift-etcd")
    site4.workers[0].set_hostname("<b>{{7*7}}\x1b[2J$(id)")

    run = any_ansible.preflight(site4.inventory(), "-v")

    assert run.blocking_codes == ["control_plane.pod_not_ready", "node_identity.invalid_name"]
    page = (run.report_dir / "preflight.html").read_text()
    junit = JUnitXml.fromfile(str(run.report_dir / "preflight.xml"))
    failures = " ".join(
        f"{problem.message} {problem.text}" for suite in junit for case in suite for problem in case.result
    )
    for shown in (" ".join(run.output.split()), page, failures):
        assert "{{ 6 * 7 }}" in shown
        assert "{{7*7}}" in shown
        assert "\x1b" not in shown
    assert "<script>" not in page
    assert junit.failures == 2
    jsonschema.validate(run.report, json.loads((REPO / "docs/preflight.schema.json").read_text()))


def test_the_cluster_options_can_be_set_once_for_all_modules(site4, ansible):
    playbook = f"""
- hosts: localhost
  gather_facts: false
  module_defaults:
    group/scaleup.preflight.cluster:
      kubeconfig: {site4.kubeconfig}
  tasks:
    - scaleup.preflight.csr_backlog:
    - scaleup.preflight.control_plane:
    - scaleup.preflight.node_identity:
      delegate_to: worker-2
"""
    run = ansible.play(playbook, site4.inventory({"openshift_kubeconfig_path": "/not/used"}))

    assert run.rc == 0
    assert "ok=3" in run.output


def test_a_waiver_for_the_ca_host_does_not_reach_another_member(site3, ansible):
    inventory = site3.inventory(new_masters=["master-3"])
    site3.masters[1].block(22, "reject", outsiders_only=False)

    def waived_for(host):
        waiver = {"check": "etcd_ca", "host": host, "reason": "CHG-1042"}
        return ansible.preflight(inventory, preflight_only="etcd_ca", preflight_waive=[waiver])

    assert waived_for("master-0").blocking_codes == ["etcd_ca.host_unreachable"]
    assert waived_for("master-1").rc == 0


def test_one_hosts_setting_is_not_taken_for_all(ansible):
    run = ansible.preflight("[new_workers]\nworker-2 preflight_skip=mcs_endpoint\nworker-3\n")

    assert "differs between worker-2 and worker-3" in run.finding("gate.bad_input").summary


def test_a_misspelt_variable_is_mentioned_with_the_nearest_name(ansible):
    run = ansible.preflight(GROUPS_ONLY, preflight_stict=True)

    assert run.report.notes[0] == "The variable preflight_stict has no effect. Did you mean preflight_strict?"


def test_what_one_check_reports_for_another_can_be_waived_as_the_summary_suggests(site4, ansible):
    config = site4.cluster.config(server=site4.cluster.public_url)
    config["clusters"].insert(0, {"name": "first", "cluster": {"server": "https://api.stage.test:6443"}})
    (ansible.dir / "kubeconfig").write_text(json.dumps(config))
    inventory = site4.inventory({"openshift_kubeconfig_path": ansible.dir / "kubeconfig"})
    waiver = {"code": "security_group.wrong_cluster", "reason": "CHG-1042"}

    run = ansible.preflight(inventory, preflight_cloud_provider="openstack", preflight_waive=[waiver])

    assert run.finding("security_group.wrong_cluster").waiver.reason == "CHG-1042"


def test_a_pass_for_machines_says_what_it_covers_and_can_be_held_to_more(kube4, ansible):
    kube4.patch("Infrastructure", "cluster", {"status": {"platformStatus": {"type": "AWS"}}})
    settings = {
        "preflight_scaleup": "machine",
        "preflight_machine_count": 3,
        "preflight_kubeconfig": kube4.kubeconfig(),
    }

    passed, required = (
        ansible.preflight("", **settings),
        ansible.preflight("", preflight_require="mcs_endpoint", **settings),
    )

    assert (passed.rc, passed.report.cluster.version, passed.report.cluster.api) == (0, "4.18.3", kube4.url)
    assert {"api_endpoint", "mcs_endpoint", "security_group"} <= set(passed.report.not_tested)
    assert "OpenShift 4.18.3 on AWS. For 3 new machines." in " ".join(passed.output.split())
    assert "mcs_endpoint, image_pull   Whether machines reach the API, port 22623" in passed.output
    assert (required.rc, required.blocking_codes) == (2, ["mcs_endpoint.not_tested"])


def test_a_3x_master_scale_up_on_4x_points_to_control_plane_and_to_nothing_else(kube4, ansible):
    run = ansible.preflight("", preflight_scaleup="master", preflight_kubeconfig=kube4.kubeconfig())

    assert run.codes == ["gate.bad_input"]
    assert "preflight_scaleup=control_plane" in run.finding("gate.bad_input").remedy
