"""etcd's members on OpenShift 4, as the etcd operator publishes them."""

import random
import shlex

import pytest

from ansible_collections.scaleup.preflight.plugins.module_utils.playbooks.inventory import Inventory
from tests.lab import addresses, machines, manifests, masters, plain_cluster
from tests.lab.in_process import as_role, as_task
from tests.lab.machines import NAMESPACE
from tests.lab.masters import ETCD, member, members
from tests.lab.openshift import MASTERS
from tests.unit.checks.master_runs import check, finding, healthy, in_order
from tests.unit.checks.runs import problems, task
from tests.unit.test_independence import unreachable

FIVE = (*MASTERS, "master-3", "master-4")
REMOVAL = f"etcdctl member remove {member('master-1').id}"


def etcd_health(cluster, **variables):
    return check("etcd_health", cluster, **variables)


def with_a_dead_master(*way, **more):
    cluster = healthy(*way, **more)
    masters.lose(cluster, "master-1")
    return cluster


def without_a_master(*way, updates_endpoints=True, **more):
    cluster = with_a_dead_master(*way, **more)
    masters.report(cluster, members("master-0", "master-2"), updates_endpoints)
    cluster.objects.pop(("Machine", NAMESPACE, "lab-master-1"), None)
    masters.forget_node(cluster, "master-1")
    return cluster


def test_a_healthy_replacement_names_the_voters_each_step_and_who_removes_the_old_member():
    told = etcd_health(healthy(), replace="master-1")

    assert told.verdicts == ["pass ok", "skip not_tested"]
    assert told.evidence["voters"] == list(MASTERS)
    assert "will remove the member master-1 once the new one votes and the Machine lab-master-1 is" in told.summary
    assert "3 of 3 now, 4 of 4 once the new member votes, 3 of 3 without master-1" in told.summary
    assert "recent etcd backup" in told.findings[1].summary


@pytest.mark.parametrize("name", ["lab-master-1", "node/master-1", "Master-1", "master-1.lab.test", "10.77.0.11"])
def test_the_replaced_master_can_be_named_in_any_way(name):
    assert "without master-1" in etcd_health(healthy(), replace=name).summary


@pytest.mark.parametrize(
    ("name", "said"),
    [("mastr-1", "members are master-0, master-1"), ("worker-0", "not a control-plane node"), ("a b", "not one name")],
)
def test_a_name_that_is_no_masters_is_bad_input(name, said):
    told = etcd_health(healthy(), replace=name)

    assert (told.verdicts, said in told.text) == (["error bad_input"], True)


@pytest.mark.parametrize(("way", "version"), [(None, "4.18.3"), ("copy", "4.10.3")])
def test_a_person_removes_a_healthy_member_only_after_its_successor_votes(way, version):
    told = etcd_health(healthy(way, version=version), replace="master-1")

    assert problems(told) == ["warn removal_needed"]
    assert told.remedy.startswith("Add the new master first. Once it votes, back etcd up")
    assert masters.GUARD not in told.remedy


@pytest.mark.parametrize("way", ["set", "copy"])
def test_a_dead_member_that_the_operator_will_remove_only_warns(way):
    told = etcd_health(with_a_dead_master(way), replace="master-1")

    assert problems(told) == ["warn member_unhealthy"]
    assert "once the Machine lab-master-1 is deleted" in told.summary
    assert "2 of 3 now, 2 of 2 without master-1, 3 of 3 once the new member votes" in told.summary
    assert in_order(told.remedy, "cluster-backup.sh", "oc get machines", "oc delete machines")
    assert ("member remove" in told.remedy, "from the copy" in told.remedy) == (False, way == "copy")


def test_a_dead_member_blocks_until_it_is_named_or_its_machine_is_deleted():
    cluster = with_a_dead_master()
    unnamed = etcd_health(cluster)
    masters.delete_machine(cluster, "master-1")

    assert (problems(unnamed), "preflight_replace=master-1" in unnamed.remedy) == (["fail member_unhealthy"], True)
    assert problems(etcd_health(cluster)) == ["warn member_unhealthy"]


def behind(cluster):
    masters.set_revisions(cluster, {"master-0": 8, "master-1": 7, "master-2": 8}, latest=8)


def removal_fails(cluster):
    masters.delete_machine(cluster, "master-1")
    cluster.set_condition("Etcd", "cluster", "ClusterMemberRemovalControllerDegraded", True, message="no leader")


@pytest.mark.parametrize(
    ("way", "version", "change", "why"),
    [
        (None, "4.18.3", None, "no control-plane Machine is Running"),
        ("copy", "4.10.3", None, "removes no member before 4.11"),
        ("copy", "4.11.3", None, "removes no unhealthy member before 4.12"),
        ("set", "4.16.3", behind, "until revision 8 has reached master-1"),
        ("set", "4.19.3", behind, "until revision 8 has reached master-1"),
        ("set", "4.18.3", lambda c: masters.delete_machine(c, "master-1", 3600), "has been Deleting for 60 minutes"),
        ("set", "4.18.3", lambda c: c.delete("Machine", "lab-master-1", NAMESPACE), "its Node has no Machine"),
        ("set", "4.18.3", removal_fails, "fails to remove members (no leader)"),
    ],
)
def test_a_dead_member_that_a_person_must_remove_blocks_with_the_commands(way, version, change, why):
    cluster = with_a_dead_master(way, version=version)
    if change:
        change(cluster)

    told = etcd_health(cluster, replace="master-1")

    assert problems(told) == ["fail member_unhealthy"]
    assert why in told.summary
    assert in_order(told.remedy, "node/master-0", "cluster-backup.sh --force", "etcd-master-0", REMOVAL, masters.GUARD)


def test_4_18_alone_removes_a_member_during_a_roll_out():
    cluster = with_a_dead_master()
    behind(cluster)

    assert not etcd_health(cluster, replace="master-1").blocks


@pytest.mark.parametrize(("way", "status"), [("copy", "warn"), (None, "fail")])
def test_a_member_whose_node_and_machine_are_gone_is_left_to_an_operator_that_follows_machines(way, status):
    cluster = with_a_dead_master(way)
    cluster.objects.pop(("Machine", NAMESPACE, "lab-master-1"), None)
    masters.forget_node(cluster, "master-1")

    told = etcd_health(cluster)

    assert told.said[0] == ("member_unhealthy", status, "master-1")
    assert REMOVAL in told.remedy
    assert "oc delete" not in told.remedy


def test_before_4_8_the_command_looks_the_id_up_by_the_address():
    cluster = with_a_dead_master(None, version="4.7.3")
    cluster.delete("ConfigMap", "etcd-endpoints", ETCD)

    remedy = etcd_health(cluster, replace="master-1").remedy

    assert "member list | grep -F -e //10.77.0.11:2380, | cut -d, -f1" in remedy
    assert masters.GUARD not in remedy


def test_a_node_that_is_down_counts_before_the_operator_has_noticed():
    cluster = healthy(None)
    masters.lose_node(cluster, "master-1")

    assert "its Node is not Ready" in etcd_health(cluster, replace="master-1").summary


@pytest.mark.parametrize("replace", [None, "master-1"])
def test_an_addition_to_two_members_passes_and_names_the_quorum_guard(replace):
    cluster = without_a_master(None)
    guarded = etcd_health(cluster, replace=replace)
    masters.set_guard(cluster, is_off=True)

    assert problems(guarded) == ["warn quorum_guard"]
    assert problems(etcd_health(cluster, replace=replace)) == []


def test_an_address_that_the_quorum_guard_keeps_in_the_list_is_no_member():
    told = etcd_health(without_a_master(None, version="4.14.3", updates_endpoints=False))

    assert problems(told) == ["warn quorum_guard", "warn leftover"]
    assert addresses.of("master-1") in finding(told, "leftover").summary


def test_a_dead_node_without_a_member_is_a_leftover():
    cluster = with_a_dead_master(None)
    masters.report(cluster, members("master-0", "master-2"))

    leftover = finding(etcd_health(cluster), "leftover")

    assert (leftover.status, "member remove" in leftover.remedy) == ("warn", False)
    assert in_order(leftover.remedy, "cluster-backup.sh", "oc delete node master-1", "etcd-peer-master-1")


@pytest.mark.parametrize("value", [True, "true", "1"])
def test_a_guard_that_was_left_off_warns(value):
    cluster = healthy()
    masters.set_guard(cluster, value)

    told = etcd_health(cluster, replace="master-1")

    assert (problems(told), told.remedy.endswith("null}}}'")) == (["warn quorum_guard"], True)


@pytest.mark.parametrize(
    ("names", "dead", "replace", "code"),
    [
        (MASTERS, ["master-1", "master-2"], "master-1", "no_leader"),
        (FIVE, ["master-1", "master-2"], "master-1", "quorum_at_risk"),
        (MASTERS, ["master-2"], "master-1", "quorum_at_risk"),
    ],
)
def test_a_second_sick_master_blocks_and_no_removal_is_advised(names, dead, replace, code):
    cluster = healthy(names=names)
    masters.lose(cluster, *dead, among=names)

    told = etcd_health(cluster, replace=replace)

    assert told.verdicts == [f"fail {code}"]
    assert "disaster recovery" in told.remedy
    assert "oc " not in told.remedy


def test_a_healthy_learner_does_not_make_up_a_quorum():
    cluster = without_a_master(None)
    cluster.apply(masters.node("master-3"))
    masters.start_pods(cluster, "master-3")
    masters.report(cluster, [*members("master-0", "master-2", sick=["master-2"]), member("master-3", is_learner=True)])

    assert etcd_health(cluster).verdicts == ["fail no_leader"]


def test_a_member_that_fails_on_a_ready_node_is_repaired_unless_it_is_named():
    cluster = healthy(None)
    masters.report(cluster, members(sick=["master-1"]))

    assert etcd_health(cluster).remedy.endswith("oc logs -n openshift-etcd etcd-master-1 -c etcd")
    assert REMOVAL in etcd_health(cluster, replace="master-1").remedy


def test_a_learner_that_never_started_blocks_and_is_removed_by_its_address():
    cluster = healthy()
    masters.report(cluster, [*members(), member("master-3", is_healthy=False, is_learner=True)._replace(name="")])

    told = etcd_health(cluster, replace="master-1")

    assert told.said[0] == ("member_unstarted", "fail", "10.77.0.13")
    assert "//10.77.0.13:2380," in told.remedy


def test_a_healthy_learner_shows_that_another_master_is_joining():
    cluster = healthy(None)
    cluster.apply(masters.node("master-3"))
    masters.start_pods(cluster, "master-3")
    masters.report(cluster, [*members(), member("master-3", is_learner=True)])

    assert ("member_unstarted", "warn", "master-3") in etcd_health(cluster, replace="master-1").said


@pytest.mark.parametrize("name", ["master-1", "master-3"])
def test_a_reinstalled_host_keeps_its_node_and_loses_only_the_old_member(name):
    cluster = with_a_dead_master("copy")
    masters.forget_node(cluster, "master-1")
    cluster.apply(masters.node(name, address=addresses.of("master-1")))
    masters.start_pods(cluster, name, is_etcd_ready=False)

    told = etcd_health(cluster, replace="master-1")

    assert problems(told) == ["fail member_unhealthy"]
    assert (REMOVAL in told.remedy, "oc delete" in told.remedy) == (True, False)


def test_a_successor_with_the_replaced_masters_name_is_no_leftover():
    cluster = without_a_master(None)
    cluster.apply(masters.node("master-1"))

    assert "leftover" not in etcd_health(cluster, replace="master-1").codes


def test_a_new_host_needs_an_address_that_no_member_has():
    cluster, taken = healthy(), addresses.of("master-1")

    assert problems(etcd_health(cluster, replace="master-1", machine_addresses="10.77.0.13")) == []
    assert REMOVAL in etcd_health(cluster, replace="master-1", machine_addresses=taken).remedy
    assert problems(etcd_health(cluster, replace="master-2", machine_addresses=taken)) == ["fail already_a_member"]


@pytest.mark.parametrize(("way", "blocks"), [("copy", True), (None, False)])
def test_a_node_needs_a_machine_only_where_the_other_masters_have_them(way, blocks):
    cluster = without_a_master(way)
    cluster.apply(masters.node("master-3"))

    assert ("fail will_not_add" in etcd_health(cluster).verdicts) == blocks
    cluster.apply(masters.machine("master-3", age=600))
    assert not etcd_health(cluster).blocks


@pytest.mark.parametrize(
    ("way", "platform", "said"),
    [("copy", "AWS", ["fail will_not_add"]), ("copy", "BareMetal", ["warn will_not_add"]), (None, "AWS", [])],
)
def test_a_host_that_is_booted_by_hand_gets_no_machine(way, platform, said):
    cluster = without_a_master(way, platform)
    masters.set_guard(cluster, is_off=True)

    assert problems(etcd_health(cluster, ignition_file="master.ign")) == said


@pytest.mark.parametrize(("node", "verdict"), [("master-0", "fail will_not_add"), ("master-1", "warn will_not_add")])
def test_an_operator_that_does_not_run_blocks_unless_it_was_on_the_dead_master(node, verdict):
    cluster = with_a_dead_master()
    cluster.apply(manifests.pod("etcd-operator", f"{ETCD}-operator", node, {"app": "etcd-operator"}, ready=False))

    assert verdict in etcd_health(cluster, replace="master-1").verdicts


def test_a_healthy_master_is_not_replaced_while_a_dead_one_is():
    cluster = with_a_dead_master()
    masters.delete_machine(cluster, "master-1")

    assert etcd_health(cluster, replace="master-2").verdicts == ["fail quorum_at_risk"]


def test_a_sick_learner_that_is_named_goes_with_its_machine():
    cluster = healthy("copy")
    cluster.apply(masters.node("master-3"), masters.machine("master-3"))
    masters.report(cluster, [*members(), member("master-3", is_healthy=False, is_learner=True)])

    assert "TCP 2379 and 2380" in etcd_health(cluster).remedy
    assert in_order(etcd_health(cluster, replace="master-3").remedy, "cluster-backup.sh", "oc delete machines")


def test_an_unmanaged_operator_adds_nothing():
    cluster = healthy()
    cluster.patch("Etcd", "cluster", {"spec": {"managementState": "Unmanaged"}})

    assert problems(etcd_health(cluster, replace="master-1")) == ["fail will_not_add"]


@pytest.mark.parametrize(("seconds", "is_stuck"), [(60, False), (3600, True)])
def test_a_hook_that_outlives_its_member_is_stuck(seconds, is_stuck):
    cluster = with_a_dead_master()
    masters.report(cluster, members("master-0", "master-2"))
    masters.delete_machine(cluster, "master-1", seconds)

    assert ("warn deletion_stuck" in etcd_health(cluster).verdicts) == is_stuck


def test_a_healthy_masters_machine_rightly_waits_for_its_successor():
    cluster = healthy("copy")
    masters.delete_machine(cluster, "master-1", 86400)
    waiting = etcd_health(cluster)
    cluster.apply(masters.node("master-3"), masters.machine("master-3"))
    masters.report(cluster, members(*MASTERS, "master-3"))

    assert problems(waiting) == []
    assert REMOVAL in finding(etcd_health(cluster), "deletion_stuck").remedy


@pytest.mark.parametrize(
    ("platform", "version", "count", "warns"),
    [
        ("AWS", "4.18.3", 1, True),
        ("BareMetal", "4.16.3", 1, True),
        ("BareMetal", "4.18.3", 2, False),
        ("BareMetal", "4.18.3", 3, True),
    ],
)
def test_a_size_that_the_platform_does_not_support_warns(platform, version, count, warns):
    told = etcd_health(healthy("copy", platform, version=version), machine_count=count)

    assert problems(told) == ["warn unsupported"] * warns


@pytest.mark.parametrize(("version", "warns"), [("4.10.3", True), ("4.11.3", False)])
def test_a_second_member_interrupts_the_quorum_only_without_learners(version, warns):
    cluster = healthy(None, version=version)
    for name in MASTERS[1:]:
        masters.forget_node(cluster, name)
    masters.report(cluster, members("master-0"))

    assert ("single_member" in etcd_health(cluster, machine_count=2).codes) == warns


def of_topology(topology, names):
    cluster = healthy(None, names=names)
    for name in set(MASTERS) - set(names):
        masters.forget_node(cluster, name)
    cluster.patch("Infrastructure", "cluster", {"status": {"controlPlaneTopology": topology}})
    return cluster


@pytest.mark.parametrize(
    ("topology", "size", "replace", "verdict", "said"),
    [
        ("External", 3, None, "fail unsupported", "management cluster"),
        ("SingleReplica", 1, None, "warn unsupported", "only workers"),
        ("SingleReplica", 1, "master-0", "fail unsupported", "cannot be replaced"),
        ("DualReplica", 2, None, "fail unsupported", "ignores a third master"),
        ("DualReplica", 2, "master-1", "skip not_tested", "Pacemaker owns"),
    ],
)
def test_each_topology_says_what_it_supports(topology, size, replace, verdict, said):
    told = etcd_health(of_topology(topology, MASTERS[:size]), replace=replace)

    assert (told.verdicts[0], said in told.summary) == (verdict, True)


def test_an_arbiter_votes_but_takes_no_backup():
    cluster = of_topology("HighlyAvailableArbiter", MASTERS)
    cluster.apply(masters.node("master-0", manifests.DAY, role="arbiter"))
    grown = etcd_health(cluster)
    masters.lose(cluster, "master-1")

    told = etcd_health(cluster, replace="master-1")

    assert "two masters and one arbiter" in grown.summary
    assert in_order(told.remedy, "oc debug node/master-2", REMOVAL)
    assert "arbiter cluster" in told.text


UNREADABLE = {
    "no object": lambda c: c.delete("Etcd", "cluster"),
    "no addresses": lambda c: c.delete("ConfigMap", "etcd-endpoints", ETCD),
    "no count": lambda c: c.set_condition("Etcd", "cluster", "EtcdMembersAvailable", True, message="fine"),
    "an old report": lambda c: c.set_condition("Etcd", "cluster", "EtcdMembersControllerDegraded", True),
    "a list of nodes": lambda c: masters.report(c, [one._replace(id=one.name) for one in members()]),
    "reports that disagree": lambda c: masters.report(c, members("master-0", "master-2"), updates_endpoints=False),
    "no operator": lambda c: masters.install(c, version="4.3.9"),
    "no permission": lambda c: c.forbidden.add("etcds"),
}


@pytest.mark.parametrize("case", UNREADABLE)
def test_membership_that_cannot_be_read_is_an_error(case):
    cluster = healthy()
    UNREADABLE[case](cluster)

    assert etcd_health(cluster, replace="master-1").verdicts in (["error no_answer"], ["error api_forbidden"])


@pytest.mark.parametrize("way", ["set", None])
def test_a_must_gather_gives_the_live_answer_and_is_an_error_without_the_members(way, tmp_path):
    def from_must_gather(name):
        settings = {"preflight_replace": "master-1", "preflight_must_gather": str(cluster.must_gather(tmp_path / name))}
        return as_role(["etcd_health"], Inventory({}, settings))[0]

    cluster = with_a_dead_master(way)
    live, whole = etcd_health(cluster, replace="master-1"), from_must_gather("whole")
    cluster.delete("Etcd", "cluster")

    assert whole.findings == live.findings
    assert from_must_gather("part").verdicts == ["error no_answer"]


def test_a_healthy_member_whose_node_is_missing_from_a_must_gather_is_not_to_be_removed(tmp_path):
    folder = healthy(None).must_gather(tmp_path)
    (folder / "cluster-scoped-resources/core/nodes/master-2.yaml").unlink()

    (told,) = as_role(
        ["etcd_health"], Inventory({}, {"preflight_replace": "master-1", "preflight_must_gather": str(folder)})
    )

    assert told.verdicts == ["error no_answer"]


def test_a_task_reads_the_cluster_only_if_it_is_about_4x():
    cluster, kubeconfig = healthy(), {"kubeconfig": "/nowhere"}
    of_3x = Inventory({"etcd": ["master-0"]})

    def on_a_host(options, inventory=None):
        return as_task("etcd_health", options, inventory, "master-0", unreachable).codes

    assert task("etcd_health", cluster, replace="master-1").status == "pass"
    assert task("etcd_health", cluster, **kubeconfig).codes[0] == "unsupported"
    assert on_a_host({**kubeconfig, "conf_dir": "/etc/etcd"}) == ["host_unreachable"]
    assert on_a_host(kubeconfig, of_3x) == ["host_unreachable"]
    assert task("etcd_health", plain_cluster.healthy("3.11"), scaleup="control_plane").codes == ["bad_input"]


def test_a_members_name_stays_text_and_a_long_one_leaves_the_command_whole():
    cluster, name = healthy(None), "x" * 200
    masters.forget_node(cluster, "master-1")
    cluster.apply(masters.node(name, manifests.DAY, addresses.of("master-1")))
    cluster.set_condition("Node", name, "Ready", "Unknown")
    long = etcd_health(cluster, replace=name).remedy
    cluster.delete("Node", name)
    masters.report(
        cluster,
        [
            *members("master-0", "master-2"),
            member("master-1", id="k", is_healthy=False)._replace(name="$(id)", address="';id;'"),
        ],
    )

    assert long.endswith(f"oc delete node {name}")
    assert shlex.quote("//';id;':2380,") in etcd_health(cluster).remedy


@pytest.mark.parametrize("seed", range(4))
def test_no_state_passes_with_two_sick_members_or_is_told_to_remove_the_wrong_one(seed):
    chance = random.Random(seed)
    for _ in range(25):
        names = chance.choice([MASTERS, FIVE])
        cluster = healthy(chance.choice(["set", None]), version=f"4.{chance.randint(8, 20)}.1", names=names)
        dead = chance.sample(names, chance.randint(0, 3))
        masters.lose(cluster, *dead, among=names)
        for name in dead:
            if chance.random() < 0.4:
                masters.forget_node(cluster, name)
            if chance.random() < 0.4:
                cluster.objects.pop(("Machine", machines.NAMESPACE, f"lab-{name}"), None)
        replaced = chance.choice([None, *names])

        told = etcd_health(cluster, replace=replaced)

        removed = {name for name in names if f"member remove {member(name).id}" in told.text}
        assert not {"crashed", "no_answer", "bad_input"} & set(told.codes), (dead, replaced, told)
        assert removed <= ({*dead} if len(dead) == 1 else set() if dead else {replaced}), (dead, replaced, told)
        assert told.blocks or len(dead) < 2
