"""Each check reports all that it sees. The gate then prints a shared fault once, and one waiver covers it."""

import json
import random
import shlex

import pytest

from ansible_collections.scaleup.preflight.plugins.module_utils.core.clock import utc_now
from ansible_collections.scaleup.preflight.plugins.module_utils.playbooks.inventory import Inventory
from ansible_collections.scaleup.preflight.plugins.module_utils.runner.request import Request, scaleup_of
from ansible_collections.scaleup.preflight.plugins.module_utils.runner.run import run
from ansible_collections.scaleup.preflight.plugins.module_utils.runner.sources import Sources
from ansible_collections.scaleup.preflight.plugins.module_utils.sources.hosts.errors import UNREACHABLE
from ansible_collections.scaleup.preflight.plugins.module_utils.sources.hosts.questions import Hosts, Visit
from ansible_collections.scaleup.preflight.plugins.plugin_utils.gate.overlaps import OVERLAPS
from ansible_collections.scaleup.preflight.plugins.plugin_utils.gate.policy import parse_policy
from ansible_collections.scaleup.preflight.plugins.plugin_utils.gate.registry import CHECKS, NAMES, full_codes
from ansible_collections.scaleup.preflight.plugins.plugin_utils.report.model import blocking_codes, build_report
from ansible_collections.scaleup.preflight.plugins.plugin_utils.report.scope import Scope
from ansible_collections.scaleup.preflight.plugins.plugin_utils.report.terminal import summary
from ansible_collections.scaleup.preflight.plugins.plugin_utils.report.waiver_hint import waiver_option
from tests.lab import machines, manifests, pki, plain_cluster
from tests.lab.in_process import as_role
from tests.lab.machines import NAMESPACE, SET, pointer, user_data

OTHER_CA = pki.Authority("root-ca")
EXPIRED_CA = pki.Authority("root-ca", days=pki.EXPIRED)
CODES = full_codes()
ABOUT_MACHINES = ("control_plane", "csr_backlog", "cluster_health", "machine_set", "boot_config", "site_rules")


def unreachable(questions, _):
    return (Visit(host, failure=UNREACHABLE.about(host, problem="it is down")) for host in questions)


def gate(cluster, only=(), waive=(), strict=False, groups=None, require=(), **variables):
    """Return the report. No host answers."""
    waivers = [
        one if isinstance(one, dict) else {"code" if "." in one else "check": one, "reason": "test"} for one in waive
    ]
    policy = parse_policy(
        only=list(only), skip=None, waive=waivers, strict=strict, timeout=None, require=list(require), codes=CODES
    )
    groups = {**(groups or {}), "all": [host for hosts in (groups or {}).values() for host in hosts]}
    inventory = Inventory(groups, {f"preflight_{name}": value for name, value in variables.items()})
    scaleup = scaleup_of(inventory)
    request = Request(inventory, scaleup, scaleup.is_3x, required=policy.require)
    sources = Sources(request, Hosts(unreachable))
    sources.cluster = cluster.client()
    results = run([check for check in CHECKS if not policy.left_out(check.name)], request, sources)
    scope = Scope(scaleup.name, hosts=scaleup.new_hosts, cluster_failures=sources.cluster.failures())
    return build_report(results, policy, scope, utc_now(), 0, groups["all"])


def stale_user_data(cluster):
    cluster.apply(user_data("worker-user-data", pointer(cluster, OTHER_CA)))


def absent_pool(cluster):
    cluster.apply(user_data("worker-user-data", pointer(cluster, pool="gpu")))


def expired_ca(cluster):
    cluster.apply(manifests.config_map("root-ca", "kube-system", {"ca.crt": EXPIRED_CA.cert}))


def absent_secret(cluster):
    cluster.apply(machines.machine_set(userDataSecret={"name": "gone"}))


def absent_set(cluster):
    cluster.objects.pop(("MachineSet", NAMESPACE, SET), None)


def absent_credentials(cluster):
    cluster.delete("Secret", "cloud-credentials", NAMESPACE)


def sick_master(cluster):
    cluster.set_condition("Node", "master-1", "Ready", False)


def forbidding(plural):
    return lambda cluster: cluster.forbidden.add(plural)


SHARED = {
    stale_user_data: ["boot_config.user_data_untrusting", "cluster_health.user_data_untrusting"],
    absent_pool: ["boot_config.pool_missing", "cluster_health.pool_missing"],
    expired_ca: ["boot_config.config_server_ca_expired", "cluster_health.config_server_ca_expired"],
    absent_secret: ["boot_config.secret_missing", "cluster_health.secret_missing", "machine_set.secret_missing"],
    absent_set: ["boot_config.set_missing", "cluster_health.set_missing", "machine_set.set_missing"],
}
FORBIDDEN = ("nodes", "secrets", "machinesets", "machineconfigpools", "clusteroperators", "configmaps")
FAULTS = [*SHARED, absent_credentials, sick_master, *map(forbidding, FORBIDDEN)]
WAIVABLE = [*(code for codes in SHARED.values() for code in codes), *ABOUT_MACHINES]
WAIVABLE += [f"{check}.{name}" for check in ABOUT_MACHINES for name in ("api_forbidden", "not_tested")]


def blocking(report):
    findings = (finding for result in report["results"] for finding in result["findings"])
    return {(finding["code"], finding["subject"], finding["summary"]) for finding in findings if finding["blocks"]}


@pytest.mark.parametrize("seed", range(8))
def test_running_more_checks_never_turns_a_block_into_a_pass(seed, tmp_path):
    chance, blocked = random.Random(seed), 0
    (tmp_path / "worker.ign").write_text(pointer(plain_cluster.healthy(), pool="gpu"))
    for _ in range(25):
        cluster = plain_cluster.healthy()
        for plant in chance.sample(FAULTS, chance.randint(1, 3)):
            plant(cluster)
        named = chance.choice([{"machine_set": SET}] * 3 + [{"ignition_file": str(tmp_path / "worker.ign")}, {}])
        state = {"waive": chance.sample(WAIVABLE, chance.randint(0, 5)), "strict": chance.random() < 0.2, **named}
        few = chance.sample(ABOUT_MACHINES, chance.randint(1, 3))
        more = [*few, *chance.sample(NAMES, chance.randint(1, len(NAMES)))]

        with_few, with_more = (blocking(gate(cluster, only, scaleup="machine", **state)) for only in (few, more))

        assert with_few <= with_more, (few, more, state)
        blocked += bool(with_few)
    assert blocked >= 5, "most states should block, or the property says little"


@pytest.mark.parametrize("plant", SHARED, ids=lambda plant: plant.__name__)
def test_a_shared_fault_is_printed_once_and_either_code_waives_it(cluster, plant):
    plant(cluster)
    codes, report = SHARED[plant], gate(cluster, machine_set=SET)

    assert blocking_codes(report) == codes
    (heading,) = (line for line in summary(report).splitlines() if line.startswith("FAIL"))
    assert all(code in heading for code in codes)
    for code in codes:
        waived = gate(cluster, waive=[code], machine_set=SET)
        assert (waived["verdict"], waived["notes"]) == ("pass", [])


def test_a_stale_ca_blocks_although_the_check_that_used_to_report_it_could_not_run(cluster):
    stale_user_data(cluster)
    cluster.forbidden.add("nodes")
    could_not_tell = ["control_plane", "csr_backlog"]

    for waiver in ("cluster_health.api_forbidden", "cluster_health"):
        report = gate(cluster, waive=[*could_not_tell, waiver], machine_set=SET)
        assert blocking_codes(report) == ["boot_config.user_data_untrusting"]


def test_a_file_for_an_absent_pool_blocks_on_a_must_gather_without_nodes(cluster, tmp_path):
    (tmp_path / "worker.ign").write_text(pointer(cluster, pool="gpu"))
    for node in cluster.list("Node"):
        cluster.delete("Node", node["metadata"]["name"])
    settings = {
        "preflight_must_gather": str(cluster.must_gather(tmp_path / "must-gather")),
        "preflight_ignition_file": str(tmp_path / "worker.ign"),
    }

    health, config = as_role(["cluster_health", "boot_config"], Inventory({}, settings))

    assert (health.verdicts, config.verdicts) == (["skip not_tested"], ["fail pool_missing"])


def test_a_stored_waiver_of_a_whole_check_covers_what_it_did_and_no_more(cluster):
    stale_user_data(cluster)

    assert gate(cluster, waive=["cluster_health"], machine_set=SET)["verdict"] == "pass"
    assert blocking_codes(gate(cluster, waive=["boot_config"], machine_set=SET)) == [
        "cluster_health.user_data_untrusting"
    ]


def test_a_waiver_of_the_user_data_does_not_cover_the_credentials(cluster):
    absent_credentials(cluster)

    report = gate(cluster, waive=["boot_config.secret_missing"], machine_set=SET)

    assert blocking_codes(report) == ["machine_set.secret_missing"]


def test_a_stored_waiver_for_an_unreadable_secret_still_applies(cluster):
    cluster.forbidden.add("secrets")
    waivers = ["boot_config.not_tested", "machine_set.not_tested"]

    assert "cluster_health.not_tested" in blocking_codes(gate(cluster, machine_set=SET))
    assert gate(cluster, waive=waivers, machine_set=SET)["verdict"] == "pass"


GROUPS_3 = {"masters": ["master-0"], "etcd": ["master-0"], "nodes": ["master-0"], "new_nodes": ["node-2"]}


def test_playbook_needs_alone_reports_a_dead_master_and_a_dead_new_host():
    cluster, only = plain_cluster.healthy("3.11"), ["playbook_needs"]
    stored = ["node_identity.host_unreachable", "node_requirements.host_unreachable"]

    assert blocking_codes(gate(cluster, only, groups=GROUPS_3)) == [
        "playbook_needs.host_unreachable",
        "playbook_needs.no_login",
    ]
    assert blocking_codes(gate(cluster, only, stored, groups=GROUPS_3)) == []
    assert blocking_codes(gate(cluster, only, stored, groups={**GROUPS_3, "lb": ["lb-0"]})) == [
        "playbook_needs.no_login"
    ]


def test_every_code_in_the_table_of_overlaps_exists():
    listed = {code for overlap in OVERLAPS for code in (*overlap.originals, *overlap.repeats)}

    assert listed <= {code for codes in CODES.values() for code in codes}


def pasted(report):
    return json.loads(shlex.split(waiver_option(report))[1])["preflight_waive"]


def test_the_hint_for_one_site_rule_waives_that_rule_alone(cluster):
    console = {"kind": "clusteroperator", "name": "console"}
    rules = [{**console, "condition": "Degraded"}, {**console, "condition": "Progressing"}]
    hint = pasted(gate(cluster, scaleup="machine", rules=rules[:1]))

    assert gate(cluster, waive=hint, scaleup="machine", rules=[{**rules[0], "remedy": "Ask us."}])["verdict"] == "pass"
    ((_, _, text),) = blocking(gate(cluster, waive=hint, scaleup="machine", rules=rules))
    assert text.startswith("The site requires Progressing=True")


def test_the_hint_for_one_master_does_not_waive_the_next(cluster):
    sick_master(cluster)
    hint = pasted(gate(cluster, ["control_plane"], scaleup="machine"))
    cluster.set_condition("Node", "master-2", "Ready", False)

    assert [subject for _, subject, _ in blocking(gate(cluster, ["control_plane"], hint, scaleup="machine"))] == [
        "master-2"
    ]


def test_no_hint_is_offered_if_nothing_may_be_read_and_a_stored_waiver_says_so_in_the_first_line(cluster):
    cluster.forbidden.add("pods")
    one_kind = gate(cluster, ["control_plane"], scaleup="machine")
    cluster.forbidden.update(kind.plural for kind in cluster.kinds.values())
    everything = gate(cluster, ["control_plane"], scaleup="machine")

    waived = gate(cluster, ["control_plane"], pasted(one_kind), scaleup="machine")

    assert waiver_option(everything) is None
    assert summary(waived).startswith("Preflight PASSED: the cluster could not be read, and that is waived.")


def test_a_waiver_for_a_dead_master_does_not_cover_a_host_that_its_check_never_visits():
    groups = {**GROUPS_3, "etcd": ["etcd-0"]}
    stored = ["node_identity.host_unreachable", "etcd_health.host_unreachable"]

    report = gate(plain_cluster.healthy("3.11"), ["playbook_needs", "etcd_health"], stored, groups=groups)

    assert [(code, host) for code, host, _ in blocking(report)] == [("playbook_needs.no_login", "etcd-0")]
