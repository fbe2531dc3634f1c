"""The watch follows a 4.x master until it votes and the old member has gone."""

import pytest

from ansible_collections.scaleup.preflight.plugins.module_utils.playbooks.inventory import Inventory
from tests.lab import addresses, manifests, masters
from tests.lab.in_process import as_task
from tests.lab.machines import NAMESPACE
from tests.lab.masters import ETCD, member, members
from tests.lab.openshift import MASTERS
from tests.unit.checks.master_runs import healthy
from tests.unit.checks.runs import task
from tests.unit.checks.watching import waiting

NEW, STAYING = "master-3", ("master-0", "master-2")


def boot(cluster, name=NEW, has_machine=True, **node):
    cluster.apply(masters.node(name, **node), *([masters.machine(name, age=600)] if has_machine else []))


def issue_certificates(cluster, name=NEW):
    kinds = ("peer", "serving", "serving-metrics")
    cluster.apply(*(manifests.secret(f"etcd-{kind}-{name}", ETCD, {"tls.key": "hush"}) for kind in kinds))


def vote(cluster, *others, name=NEW):
    masters.start_pods(cluster, name)
    masters.report(cluster, members(*others, name))


def remove(cluster, name, *left):
    masters.report(cluster, members(*left))
    cluster.objects.pop(("Machine", NAMESPACE, f"lab-{name}"), None)
    masters.forget_node(cluster, name)


def look(cluster, **options):
    return task("join_status", cluster, **(options or {"nodes": [NEW]}))


def stage(told):
    return told.codes[0], told.evidence["stage"]


def test_a_replacement_is_found_and_followed_through_every_stage(monkeypatch):
    cluster = healthy()
    steps = [
        lambda: masters.delete_machine(cluster, "master-1"),
        lambda: cluster.apply(masters.machine(NEW, age=5, phase="Provisioned")),
        lambda: boot(cluster),
        lambda: issue_certificates(cluster),
        lambda: masters.start_pods(cluster, NEW, is_etcd_ready=False),
        lambda: masters.report(cluster, [*members(), member(NEW, is_learner=True)]),
        lambda: vote(cluster, *MASTERS),
        lambda: masters.report(cluster, members(*STAYING, NEW)),
        lambda: remove(cluster, "master-1", *STAYING, NEW),
    ]

    told, seconds = waiting(monkeypatch, cluster, *steps, replace="master-1")

    assert (told.said, seconds) == ([("ok", "pass", "lab-master-3")], 5 * len(steps))
    assert told.summary.endswith("3 voting members, and is healthy. The old member master-1 has gone.")
    stages = [entry["stage"] for entry in told.evidence["timeline"]]
    assert stages[-6:] == ["certificates", "revision", "etcd member", "etcd voter", "old member", "joined"]
    assert "hush" not in told.text


def test_a_ready_master_whose_etcd_crash_loops_has_not_joined():
    cluster = healthy()
    boot(cluster)
    masters.start_pods(cluster, NEW, is_etcd_ready=False)

    told = look(cluster)

    assert stage(told) == ("etcd_pending", "etcd member")
    assert "CrashLoopBackOff" in told.summary
    vote(cluster, *MASTERS)
    assert look(cluster).verdicts == ["pass ok"]


def test_a_missing_signer_is_named_as_the_cause():
    cluster = healthy(version="4.14.1")
    cluster.delete("Secret", "etcd-signer", "openshift-config")
    boot(cluster)

    told = look(cluster)

    assert stage(told) == ("etcd_pending", "certificates")
    assert "etcd_ca.missing" in told.text


def test_without_the_secrets_it_says_that_the_certificates_were_not_read():
    cluster = healthy()
    cluster.forbidden.add("secrets")
    boot(cluster)

    told = look(cluster)

    assert (stage(told), "could not be read" in told.remedy) == (("etcd_pending", "revision"), True)


def test_a_dead_member_that_keeps_the_new_one_out_is_named_with_its_removal():
    cluster = healthy(None)
    masters.lose(cluster, "master-1")
    boot(cluster, has_machine=False)
    masters.start_pods(cluster, NEW, is_etcd_ready=False)

    told = look(cluster, scaleup="control_plane")

    assert (told.said[0], told.evidence["overdue"]) == (("etcd_pending", "fail", NEW), True)
    assert f"member remove {member('master-1').id}" in told.remedy


def test_a_node_without_a_machine_is_passed_over():
    cluster = healthy("copy")
    boot(cluster, has_machine=False)
    masters.start_pods(cluster, NEW, is_etcd_ready=False)

    assert "none lists its address 10.77.0.13" in look(cluster).summary


@pytest.mark.parametrize("name", ["master-1", NEW])
def test_the_old_members_vote_is_not_that_of_a_new_host_with_its_address(name, monkeypatch):
    cluster, address = healthy(None), addresses.of("master-1")
    masters.lose(cluster, "master-1")
    masters.forget_node(cluster, "master-1")
    boot(cluster, name, False, address=address)
    masters.start_pods(cluster, name, is_etcd_ready=False)
    before = look(cluster, nodes=[name])

    def succeed():
        masters.start_pods(cluster, name)
        masters.report(cluster, [*members(*STAYING), member("successor", address=address)._replace(name=name)])

    assert "still that of the old member" in before.summary
    assert ("member remove" in before.remedy, "oc delete" in before.remedy) == (True, False)
    assert waiting(monkeypatch, cluster, succeed, replace="master-1")[0].said == [("ok", "pass", name)]


def test_the_replaced_master_is_not_its_own_successor():
    assert stage(look(healthy(), nodes=["master-1"], replace="master-1")) == ("wrong_node", "node")


def test_a_host_that_keeps_its_node_has_joined_once_it_has_a_new_member(monkeypatch):
    cluster = healthy(None)
    steps = [
        lambda: masters.report(cluster, members(*STAYING)),
        lambda: masters.report(cluster, [*members(*STAYING), member("master-1", id="ab" * 8)]),
    ]
    masters.start_pods(cluster, "master-1", is_etcd_ready=False)
    steps.append(lambda: masters.start_pods(cluster, "master-1"))

    told, seconds = waiting(monkeypatch, cluster, *steps, replace="master-1")

    assert (told.said, seconds) == ([("ok", "pass", "master-1")], 15)


def test_a_host_that_boots_as_a_worker_has_not_joined_the_control_plane():
    cluster = healthy(None)
    boot(cluster, has_machine=False, role="worker")

    assert look(cluster).status == "pass"
    assert stage(look(cluster, nodes=[NEW], scaleup="control_plane")) == ("wrong_node", "node")


def test_an_earlier_replacement_is_not_taken_for_this_one():
    cluster = healthy()
    boot(cluster)
    vote(cluster, *MASTERS)
    remove(cluster, "master-1", *STAYING, NEW)
    assert look(cluster, replace="master-1").status == "pass"

    assert look(cluster, replace="master-2").codes[0] == "old_member_remains"
    remove(cluster, "master-2", "master-0", NEW)
    assert look(cluster, replace="master-2").said[0] == ("no_machine", "fail", "new master")


def test_the_masters_of_a_cluster_that_was_installed_today_are_not_new():
    cluster = healthy(None)
    for name in MASTERS:
        boot(cluster, name, False, age=7200)

    assert look(cluster, scaleup="control_plane").codes[0] == "no_machine"


@pytest.mark.parametrize(
    ("way", "replace", "said"),
    [
        (None, "master-1", "You must remove it"),
        ("copy", "master-1", "has not been deleted"),
        (None, "mastr-1", "4 voters"),
    ],
)
def test_an_old_member_that_nothing_will_remove_is_overdue_at_once(way, replace, said):
    cluster = healthy(way)
    boot(cluster, has_machine=bool(way))
    vote(cluster, *MASTERS)

    told = look(cluster, replace=replace)

    assert (told.codes[0], told.evidence["overdue"], said in told.summary) == ("old_member_remains", True, True)


def test_a_voter_needs_its_health_and_its_other_pods():
    cluster = healthy()
    boot(cluster)
    vote(cluster, *MASTERS)
    cluster.delete("Pod", f"kube-apiserver-{NEW}", "openshift-kube-apiserver")
    without_api_server = look(cluster)
    masters.start_pods(cluster, NEW, is_etcd_ready=False)

    assert stage(without_api_server) == ("config_pending", "static pods")
    assert stage(look(cluster)) == ("etcd_pending", "etcd voter")


@pytest.mark.parametrize("version", ["4.7.1", "4.21.1"])
def test_a_list_that_is_made_from_the_nodes_proves_no_vote(version):
    cluster = healthy(None, version=version)
    boot(cluster, has_machine=False)
    masters.start_pods(cluster, NEW)
    cluster.apply(manifests.config_map("etcd-endpoints", ETCD, {name: addresses.of(name) for name in (*MASTERS, NEW)}))

    assert look(cluster).verdicts[0] == "error etcd_pending"


def test_members_that_may_not_be_read_are_an_error_for_a_master_alone():
    cluster = healthy()
    cluster.forbidden.add("etcds")

    assert look(cluster, nodes=["master-0"]).verdicts == ["error api_forbidden"]
    assert look(cluster, nodes=["worker-0"]).verdicts == ["pass ok"]


def test_a_must_gather_shows_the_stage(tmp_path):
    cluster = healthy(None)
    boot(cluster, has_machine=False)
    masters.start_pods(cluster, NEW, is_etcd_ready=False)
    options = {"scaleup": "control_plane", "must_gather": str(cluster.must_gather(tmp_path))}

    assert stage(as_task("join_status", options, Inventory({}))) == ("etcd_pending", "etcd member")


def test_a_lost_masters_machine_is_not_simply_to_be_deleted():
    cluster = healthy()
    cluster.patch("Machine", "lab-master-1", {"status": {"phase": "Failed"}}, NAMESPACE)

    assert look(cluster, nodes=["master-1"]).remedy.endswith("preflight_replace=lab-master-1")
