"""A must-gather that was masked, or that lacks files, is `not_tested`. It gives no false block and no false pass."""

import re

import pytest

from ansible_collections.scaleup.preflight.plugins.module_utils.playbooks.inventory import Inventory
from tests.lab import machines, openshift, plain_cluster
from tests.lab.in_process import BY_NAME, as_role, as_task
from tests.lab.machines import NODES_CONFIG, SET, pointer

ADDRESS = re.compile(r"\b\d{1,3}(?:\.\d{1,3}){3}\b")
# What must-gather-clean writes with each replacementType.
MASKS = {
    "Consistent": lambda text: ADDRESS.sub("x-ipv4-0000000001-x", text).replace("lab.test", "domain0000000001"),
    "Static": lambda text: ADDRESS.sub("xxx.xxx.xxx.xxx", text).replace("lab.test", "obfuscated.com"),
}


@pytest.fixture
def cluster():
    cluster = plain_cluster.healthy("VSphere")
    machines.set_platform(cluster, "VSphere", vsphere={"apiServerInternalIPs": ["10.77.0.5"]})
    return cluster


def gate(folder, **variables):
    settings = {f"preflight_{name}": value for name, value in {"must_gather": str(folder), **variables}.items()}
    return dict(
        zip(BY_NAME, as_role(list(BY_NAME), Inventory({"all": []}, {"preflight_scaleup": "machine", **settings})))
    )


def masked_questions(told):
    return [f.evidence["what"] for one in told.values() for f in one.findings if "are masked" in f.summary]


@pytest.mark.parametrize("mask", MASKS)
def test_what_is_masked_is_not_tested_and_the_same_must_gather_unmasked_passes(cluster, tmp_path, mask):
    (tmp_path / "worker.ign").write_text(pointer(cluster))
    (tmp_path / "nodes-config.yaml").write_text(NODES_CONFIG)
    rule = {"kind": "infrastructure", "name": "cluster", "field": "status.apiServerURL", "equals": cluster.public_url}
    named = {"machine_set": SET, "ignition_file": str(tmp_path / "worker.ign"), "nodes_config": str(tmp_path)}

    clear = gate(cluster.must_gather(tmp_path / "clear"), rules=[rule], **named)
    masked = gate(cluster.must_gather(tmp_path / "masked", MASKS[mask]), rules=[rule], **named)

    assert [one for one in (*clear.values(), *masked.values()) if one.status not in ("pass", "skip")] == []
    assert masked_questions(clear) == []
    assert set(masked_questions(masked)) == {
        "Whether a host subnet is free",
        "Whether the pointer config leads to this cluster",
        "Whether the hosts' names and addresses are free",
        "The rule about infrastructure/cluster",
    }
    assert (clear["boot_config"].status, masked["boot_config"].status) == ("pass", "skip")


def test_a_mask_does_not_excuse_a_fault_that_it_leaves_visible(cluster, tmp_path):
    (tmp_path / "worker.ign").write_text(pointer(cluster, source="https://api-int.lab.test:6443/config/worker"))

    told = gate(cluster.must_gather(tmp_path / "masked", MASKS["Static"]), ignition_file=str(tmp_path / "worker.ign"))

    assert told["boot_config"].verdicts == ["fail wrong_address"]


def without(cluster, folder, *patterns):
    cluster.must_gather(folder)
    for pattern in patterns:
        for path in list(folder.rglob(pattern)):
            path.unlink()
    return folder


def test_missing_masters_are_named_and_the_control_plane_does_not_pass(cluster, tmp_path):
    told = gate(without(cluster, tmp_path, "nodes/master-[12].yaml"))["control_plane"]

    assert set(told.verdicts) == {"skip not_tested"}
    assert "missing the files of 2 of them: master-1, master-2" in told.text


def test_masters_that_only_the_pool_counts_are_missing_too(cluster, tmp_path):
    for key in [key for key in cluster.objects if key[0] == "Pod" and key[2].endswith("master-2")]:
        del cluster.objects[key]

    assert gate(without(cluster, tmp_path, "nodes/master-2.yaml"))["control_plane"].verdicts == ["skip not_tested"]


def test_a_missing_worker_leaves_the_control_planes_pass_and_a_sick_master_still_blocks(cluster, tmp_path):
    of_worker = gate(without(cluster, tmp_path / "a", "nodes/worker-1.yaml"))
    cluster.set_condition("Node", "master-0", "Ready", False)
    of_master = gate(without(cluster, tmp_path / "b", "nodes/master-1.yaml"))

    assert of_worker["control_plane"].verdicts == ["pass ok", "skip not_tested"]
    assert of_master["control_plane"].verdicts == ["fail node_not_ready", "skip not_tested"]


@pytest.mark.parametrize(
    ("gone", "check"),
    [
        ("machineconfigpools/worker.yaml", "cluster_health"),
        ("machineconfigpools/worker.yaml", "boot_config"),
        ("machineconfigs/rendered-worker-*", "cluster_health"),
        (f"machinesets/{SET}.yaml", "machine_set"),
        ("machines/worker-0.yaml", "machine_set"),
    ],
)
def test_an_object_that_others_refer_to_is_missing_and_not_absent(cluster, tmp_path, gone, check):
    other = machines.machine_set("VSphere", name="other")
    cluster.apply(
        other, machines.machine("other-0", other, "Running", nodeRef={"name": "worker-1"}), *openshift.pool("infra")
    )
    whole = gate(cluster.must_gather(tmp_path / "whole"), machine_set=SET)[check]

    told = gate(without(cluster, tmp_path / "partial", gone), machine_set=SET)[check]

    assert not told.blocks
    assert {f.summary for f in told.findings if f.status == "skip"} - {f.summary for f in whole.findings}


def test_a_pool_or_a_machine_set_that_nothing_refers_to_is_absent(cluster, tmp_path):
    told = gate(cluster.must_gather(tmp_path), machine_set="other", machine_pool="gpu")

    assert (told["machine_set"].codes, "pool_missing" in told["cluster_health"].codes) == (["set_missing"], True)


def test_a_site_rules_count_is_not_tested_if_the_missing_objects_could_make_it_up(cluster, tmp_path):
    options = {
        "must_gather": str(without(cluster, tmp_path, "nodes/worker-1.yaml")),
        "rules": [{"kind": "nodes", "at_least": 5}],
    }

    assert as_task("site_rules", options).verdicts == ["skip not_tested"]


def test_only_a_must_gathers_own_mask_excuses_an_address(cluster, tmp_path):
    def verdicts(host, **where):
        (tmp_path / "worker.ign").write_text(pointer(cluster, source=f"https://{host}:22623/config/worker"))
        options = {"ignition_file": str(tmp_path / "worker.ign"), **where}
        return as_task("boot_config", options, cluster=None if where else cluster.client()).verdicts

    only_addresses = str(
        cluster.must_gather(tmp_path / "masked", lambda text: ADDRESS.sub("x-ipv4-0000000001-x", text))
    )

    assert verdicts("xxx.xxx.xxx.xxx") == ["fail wrong_address"]
    assert verdicts("api-int.other.test", must_gather=only_addresses) == ["fail wrong_address"]
    assert verdicts("10.77.0.5", must_gather=only_addresses) == ["skip not_tested"]


def test_a_deleted_node_is_no_missing_file_and_an_unquoted_time_is_a_string(cluster, tmp_path):
    cluster.delete("Node", "worker-0")
    cluster.patch("MachineConfigPool", "worker", {"status": {"machineCount": 1}})
    cluster.patch("Node", "worker-1", {"metadata": {"annotations": {"patched": "WHEN"}}})

    folder = cluster.must_gather(tmp_path, lambda text: text.replace("WHEN", "2024-05-01 10:00:00+00:00"))

    assert gate(folder)["control_plane"].verdicts == ["pass ok"]
