"""A 4.x master is replaced on a real etcd cluster with learners. The etcd operator is a stand-in."""

import pytest

from tests.integration.machines.runs import problems, role, task
from tests.lab import machines, manifests, masters, tools
from tests.lab.etcd_operator import EtcdOperator
from tests.lab.machines import NAMESPACE
from tests.lab.masters import ETCD
from tests.lab.openshift import MASTERS
from tests.lab.operator import command_in, with_oc

applies = pytest.mark.applies


def etcd_health(cluster, **variables):
    return role(["etcd_health"], cluster, scaleup="control_plane", **variables)[0]


def names_of(cluster, kind, namespace=None):
    return [item["metadata"]["name"] for item in cluster.list(kind, namespace)]


def test_a_dead_master_is_replaced_from_the_first_block_until_its_successor_votes(kube4, hosts, ansible, tmp_path):
    def gate():
        return ansible.preflight("", preflight_replace="master-1", preflight_kubeconfig=kube4.kubeconfig())

    def stage():
        return task("join_status", kube4, replace="master-1").evidence["stage"]

    masters.install(kube4, None)
    kube4.apply(manifests.secret("etcd-peer-master-1", ETCD, {"tls.key": "old"}))
    operator = EtcdOperator(kube4, hosts, tmp_path, MASTERS)
    etcd, new = operator.etcd, operator.certified("master-3")
    etcd.kill("master-1")
    masters.lose_node(kube4, "master-1")
    operator.publish()

    blocked = gate()
    assert blocked.blocking_codes == ["etcd_health.member_unhealthy"]
    assert etcd.takes_writes()
    assert "unhealthy cluster" in etcd.etcdctl(hosts["master-0"], *etcd.adding(new), check=False).stderr

    operator.follow(blocked.finding("etcd_health.member_unhealthy").remedy)
    assert (operator.names(), etcd.takes_writes()) == (["master-0", "master-2"], True)
    assert ("master-1" in names_of(kube4, "Node"), "etcd-peer-master-1" in names_of(kube4, "Secret", ETCD)) == (
        False,
        False,
    )
    assert sorted(file.name.partition(".")[0] for file in tmp_path.glob("*backup*")) == [
        "backup",
        "etcd-secrets",
        "node",
    ]
    masters.forget_node(kube4, "master-1")
    operator.publish()
    assert gate().rc == 0

    kube4.apply(masters.node("master-3"))
    masters.start_pods(kube4, "master-3", is_etcd_ready=False)
    assert stage() == "etcd member"
    etcd.add(new)
    operator.publish()
    assert (stage(), etcd.takes_writes()) == ("etcd voter", True)
    etcd.join(new)
    masters.start_pods(kube4, "master-3")
    operator.publish()
    assert stage() == "etcd voter"
    etcd.promote(new)
    operator.publish()
    settings = {"preflight_replace": "master-1", "preflight_wait": 0, "preflight_kubeconfig": kube4.kubeconfig()}
    watched = ansible.play(tools.REPO / "playbooks/watch.yml", "", **settings)
    assert (watched.rc, "JOINED: 1 of 1" in watched.output) == (0, True)

    guard = etcd_health(kube4, replace="master-2").findings[-2]
    assert guard.code == "etcd_health.quorum_guard"
    operator.follow(guard.remedy)
    assert "quorum_guard" not in etcd_health(kube4, replace="master-2").codes


def test_a_learner_that_never_starts_is_removed_and_one_that_runs_is_no_part_of_the_quorum(kube4, hosts, tmp_path):
    masters.install(kube4, None)
    masters.forget_node(kube4, "master-2")
    operator = EtcdOperator(kube4, hosts, tmp_path, MASTERS[:2])
    etcd, new = operator.etcd, operator.certified("master-3")
    etcd.add(new)
    operator.publish()

    unstarted = etcd_health(kube4)
    assert problems(unstarted) == ["fail member_unstarted"]
    operator.follow(unstarted.remedy)
    assert operator.names() == ["master-0", "master-1"]

    etcd.add(new)
    etcd.join(new)
    kube4.apply(masters.node("master-3"))
    masters.start_pods(kube4, "master-3")
    etcd.kill("master-1")
    operator.publish()
    assert (etcd_health(kube4).verdicts, etcd.takes_writes()) == (["fail no_leader"], False)


def test_a_second_member_stops_etcd_only_if_it_is_added_as_a_voter(kube4, hosts, tmp_path):
    def predicts_an_outage(version):
        masters.install(kube4, None, version=version, names=MASTERS[:1])
        operator.publish()
        return "single_member" in etcd_health(kube4).codes

    masters.install(kube4, None)
    for name in MASTERS[1:]:
        masters.forget_node(kube4, name)
    operator = EtcdOperator(kube4, hosts, tmp_path, MASTERS[:1])
    etcd, with_learners, without = operator.etcd, predicts_an_outage("4.11.1"), predicts_an_outage("4.10.1")

    etcd.add(hosts["master-1"])
    assert (with_learners, etcd.takes_writes()) == (False, True)
    etcd.add(hosts["master-2"], is_learner=False)
    assert (without, etcd.takes_writes()) == (True, False)


def test_the_commands_for_a_machine_delete_it_and_take_only_the_etcd_hook_off(kube4, tmp_path):
    def after_the_backup(remedy):
        with_oc(command_in(remedy).partition(" && ")[2], kube4.kubeconfig(), tmp_path)

    machines.install(kube4)
    masters.install(kube4, "copy")
    hooks = {"preDrain": [{"name": "Site"}, {"name": "EtcdQuorumOperator"}]}
    held = {"metadata": {"finalizers": ["machine.openshift.io/machine"]}, "spec": {"lifecycleHooks": hooks}}
    kube4.patch("Machine", "lab-master-1", held, NAMESPACE)
    masters.lose(kube4, "master-1")

    after_the_backup(etcd_health(kube4, replace="master-1").remedy)
    assert "because its Machine is being deleted" in etcd_health(kube4).summary

    masters.report(kube4, masters.members("master-0", "master-2"))
    masters.delete_machine(kube4, "master-1", 3600)
    after_the_backup(next(one.remedy for one in etcd_health(kube4).findings if one.code.endswith("deletion_stuck")))
    assert kube4.get("Machine", "lab-master-1", NAMESPACE)["spec"]["lifecycleHooks"] == {"preDrain": [{"name": "Site"}]}
    assert len(list(tmp_path.glob("machine.backup.*"))) == 2


@applies("etcd_health.will_not_add")
def test_a_node_without_the_master_label_gets_it(kube4, tmp_path):
    masters.install(kube4, None)
    kube4.apply(masters.node("master-3"))
    kube4.patch("Node", "master-3", {"metadata": {"labels": {"node-role.kubernetes.io/master": None}}})

    told = etcd_health(kube4, replace="master-1")
    with_oc(command_in(told.remedy), kube4.kubeconfig(), tmp_path)

    assert (told.verdicts[0], etcd_health(kube4, replace="master-1").blocks) == ("fail will_not_add", False)
