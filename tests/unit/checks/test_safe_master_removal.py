"""No advice removes a healthy master or the successor, or removes anything while a second member is down."""

import pytest

from tests.lab import addresses, manifests, masters, pki
from tests.lab.machines import NAMESPACE
from tests.lab.masters import ETCD, REVISION, member, members
from tests.lab.openshift import MASTERS
from tests.lab.wire import ago
from tests.unit.checks.master_runs import blocking, check, gate, healthy
from tests.unit.checks.runs import role
from tests.unit.checks.test_join_of_a_master import NEW, STAYING, boot, issue_certificates, look, remove, vote

FIVE = (*MASTERS, "master-3", "master-4")


def removes(told):
    return "member remove" in told.text or "oc delete" in told.text


def replaced(way="set"):
    cluster = healthy(way)
    boot(cluster, has_machine=bool(way))
    vote(cluster, *MASTERS)
    remove(cluster, "master-1", *STAYING, NEW)
    return cluster


@pytest.mark.parametrize("may_read_members", [True, False])
def test_nothing_is_removed_while_a_second_etcd_crash_loops_unreported(may_read_members):
    cluster = healthy(None)
    masters.lose(cluster, "master-1")
    cluster.forbidden.update([] if may_read_members else ["etcds"])
    before = role(["control_plane"], cluster, scaleup="machine")[0]
    masters.start_pods(cluster, "master-0", is_etcd_ready=False)

    told = [role(["control_plane"], cluster, scaleup="machine")[0], check("etcd_health", cluster, replace="master-1")]

    assert (removes(before), [(one.blocks, removes(one)) for one in told]) == (True, [(True, False)] * 2)


def test_a_member_that_restarts_in_a_roll_out_is_waited_for():
    cluster = healthy(None)
    boot(cluster, has_machine=False)
    issue_certificates(cluster)
    masters.report(cluster, members(sick=["master-0"]))

    told = look(cluster, nodes=[NEW], replace="master-1")

    assert (removes(told), "may only be restarting" in told.remedy) == (False, True)


def test_a_new_machine_with_the_dead_members_address_is_not_deleted():
    cluster = healthy("copy")
    masters.lose(cluster, "master-1")
    cluster.delete("Machine", "lab-master-1", NAMESPACE)
    masters.forget_node(cluster, "master-1")
    cluster.set_condition("Etcd", "cluster", "EtcdMembersDegraded", True, lastTransitionTime=ago(3600))
    new = masters.machine(NEW, age=60, phase="Provisioned")
    new["status"]["addresses"] = [{"type": "InternalIP", "address": addresses.of("master-1")}]
    cluster.apply(new)

    told = check("etcd_health", cluster, replace="master-1")

    assert (told.blocks, "member remove" in told.remedy, "lab-master-3" in told.remedy) == (True, True, False)


@pytest.mark.parametrize(("revisions", "blocks"), [({}, False), ({"master-1": REVISION - 1}, True), ({NEW: 0}, True)])
def test_the_operator_removes_no_member_while_a_roll_out_cannot_finish(revisions, blocks):
    cluster = healthy(version="4.14.1")
    masters.report(cluster, members(sick=["master-1"]))
    masters.set_revisions(cluster, {**dict.fromkeys(MASTERS, REVISION), **revisions})

    assert check("etcd_health", cluster, replace="master-1").blocks is blocks


def test_an_unstarted_learner_does_not_cost_the_quorum():
    cluster = healthy()
    masters.lose_node(cluster, "master-1")
    masters.report(cluster, [*members(sick=["master-1"]), member(NEW, is_learner=True, is_healthy=False)])

    assert "no_leader" not in check("etcd_health", cluster, replace="master-1").codes


def test_a_master_that_is_still_booting_is_no_leftover():
    cluster = healthy()
    boot(cluster, age=30)
    cluster.set_condition("Node", NEW, "Ready", False)

    assert not removes(check("etcd_health", cluster))


def test_a_slip_in_the_name_after_a_replacement_removes_nothing():
    cluster = replaced()

    of_gate, of_watch = (
        check("etcd_health", cluster, replace="master-1"),
        look(cluster, nodes=[NEW], replace="master-2"),
    )

    assert (of_gate.codes, "Did you mean" in of_gate.text) == (["bad_input"], False)
    assert (of_watch.codes[0], removes(of_watch)) == ("old_member_remains", False)
    assert "No member is called mastr-1." in look(cluster, nodes=[NEW], replace="mastr-1").summary


def test_a_young_master_that_is_being_replaced_is_not_its_own_successor():
    cluster = healthy()
    cluster.apply(masters.node("master-1", age=1500))
    untouched = look(cluster, replace="lab-master-1")
    boot(cluster)
    vote(cluster, *MASTERS)

    assert (untouched.blocks, look(cluster, nodes=[NEW], replace="master-1").codes[0]) == (True, "old_member_remains")


def test_joined_needs_a_quorum_and_names_what_is_left_to_do():
    cluster = replaced()
    masters.set_guard(cluster, is_off=True)
    joined = look(cluster)
    masters.lose(cluster, *STAYING, among=(*STAYING, NEW))

    assert (joined.codes, "the quorum guard is still off" in joined.summary) == (["ok"], True)
    assert (look(cluster).blocks, "no quorum" in look(cluster).summary) == (True, True)


def test_a_rerun_after_the_successor_votes_counts_no_further_master():
    cluster = healthy(None)
    boot(cluster, has_machine=False)
    vote(cluster, *MASTERS)

    assert [one for one in gate(cluster, replace="master-1") if "etcd_health" in one] == [
        "warn etcd_health.removal_needed"
    ]


def test_a_cluster_that_has_grown_to_five_can_replace_a_master():
    cluster = healthy(None, names=FIVE)
    cluster.patch("Etcd", "cluster", {"spec": {"observedConfig": {"controlPlane": {"replicas": 3}}}})
    others = [name for name in FIVE if name != "master-1"]
    remove(cluster, "master-1", *others)
    cluster.apply(masters.openshift.operator("etcd"))
    halfway = blocking(cluster, replace="master-1")
    boot(cluster, "master-5", has_machine=False)
    vote(cluster, *others, name="master-5")

    assert (halfway, look(cluster, nodes=["master-5"], replace="master-1").codes) == ([], ["ok"])


@pytest.mark.parametrize(("current", "code"), [(REVISION - 1, "rotation_in_progress"), (REVISION, "ok")])
def test_a_rotation_on_4_16_is_named_until_it_has_rolled_out(current, code):
    cluster = healthy(version="4.16.5")
    old, new = pki.Authority("etcd-signer", (-900, 400)), pki.Authority("etcd-signer", (-1, 1800))
    cluster.apply(
        masters.signer_secret("etcd-signer", "openshift-config", new.cert, new.key),
        manifests.config_map("etcd-ca-bundle", ETCD, {"ca-bundle.crt": old.cert + new.cert}),
    )
    masters.set_revisions(cluster, dict.fromkeys(MASTERS, current))

    assert check("etcd_ca", cluster).codes == [code]
