"""A field of the wrong type is named, and never crashes a check."""

import random

import pytest

from ansible_collections.scaleup.preflight.plugins.module_utils.playbooks.inventory import Inventory
from ansible_collections.scaleup.preflight.plugins.module_utils.runner.request import Request, scaleup_of
from ansible_collections.scaleup.preflight.plugins.module_utils.runner.run import run
from ansible_collections.scaleup.preflight.plugins.module_utils.runner.sources import Sources
from ansible_collections.scaleup.preflight.plugins.module_utils.sources.hosts.errors import UNREACHABLE
from ansible_collections.scaleup.preflight.plugins.module_utils.sources.hosts.questions import Hosts, Visit
from tests.lab import machines, manifests, plain_cluster
from tests.lab.in_process import BY_NAME, JOIN_STATUS
from tests.lab.machines import NAMESPACE, NODES_CONFIG, SET
from tests.unit.checks.runs import task

WRONG_VALUES = (None, "", "text", 7, True, [], ["text"], [{}], {}, {"a": "b"}, {"a": [1]})
MUTATIONS_A_PLATFORM = 30


def furnished(platform):
    cluster = plain_cluster.healthy(platform)
    rule = {"source": "registry.lab.test/ocp", "mirrors": ["mirror.lab.test/copy"]}
    cluster.apply(
        manifests.csr("pending", "worker-0", serving=True),
        manifests.csr("issued", "worker-0", "Issued"),
        manifests.manifest("ImageDigestMirrorSet", "lab", spec={"imageDigestMirrors": [rule]}),
        machines.machine(
            "late", machines.machine_set(platform), "Provisioned", 7200, conditions=manifests.conditions(A=False)
        ),
    )
    return cluster


def fields(value, path=()):
    inner = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, item in inner:
        yield (*path, key)
        yield from fields(item, (*path, key))


def replaced(value, path, new):
    if not path:
        return new
    copy = value.copy()
    copy[path[0]] = replaced(value[path[0]], path[1:], new)
    return copy


def mutations(cluster):
    """Of each kind in each namespace, the objects of the first master and worker, and those of no node."""
    others = ("master-1", "master-2", "worker-1")
    for key, item in cluster.objects.items():
        if not key[2].endswith(others) and (key[0] != "ClusterOperator" or key[2] == "machine-config"):
            yield from ((key, path, value) for path in fields(item) for value in WRONG_VALUES)


def crashes(cluster, nodes_config):
    def unreachable(questions, _):
        return (Visit(host, failure=UNREACHABLE.about(host, problem="it is plain data")) for host in questions)

    rules = [
        {"kind": "clusteroperator", "name": "machine-config", "condition": "Available"},
        {"kind": "no", "labels": "a"},
    ]
    of_machines = {"preflight_machine_set": SET, "preflight_nodes_config": nodes_config, "preflight_rules": rules}
    runs = [
        (Inventory({"all": []}, {**of_machines, "preflight_probe_host": "localhost"}), BY_NAME.values()),
        (Inventory({"all": []}, of_machines), [JOIN_STATUS]),
        (Inventory({"new_workers": ["worker-2"]}), [BY_NAME[name] for name in ("node_requirements", "image_pull")]),
    ]
    client = cluster.client()
    for inventory, checks in runs:
        request = Request(inventory, scaleup_of(inventory), False, {"interval": 1})
        sources = Sources(request, Hosts(unreachable))
        sources.cluster = client
        for result in run(list(checks), request, sources):
            yield from (f"{result.check}: {f.summary}" for f in result.findings if f.name == "crashed")


@pytest.mark.parametrize("platform", machines.PROVIDERS)
def test_no_mutated_object_crashes_a_check(platform, tmp_path):
    (tmp_path / "nodes-config.yaml").write_text(NODES_CONFIG)
    cluster, chance = furnished(platform), random.Random(platform)
    possible = list(mutations(cluster))
    of_the_set = [mutation for mutation in possible if mutation[0][0] == "MachineSet"]
    crashed = {}
    for key, path, value in (
        one for some in (possible, of_the_set) for one in chance.sample(some, MUTATIONS_A_PLATFORM)
    ):
        mutated = cluster.copy()
        mutated.objects[key] = replaced(cluster.objects[key], path, value)
        crashed.update(dict.fromkeys(crashes(mutated, str(tmp_path)), (key, path, value)))

    assert crashed == {}


@pytest.mark.parametrize(
    ("platform", "change", "problem"),
    [
        ("AWS", {"ami": "ami-0a1b"}, "ami must be a mapping, but is a string"),
        ("AWS", {"subnet": ["subnet-1"]}, "subnet must be a mapping, but is a list"),
        ("AWS", {"securityGroups": [{"filters": [{"values": ["a"]}]}]}, "securityGroups[0].filters[0].name is missing"),
        ("VSphere", {"workspace": "vc.lab.test"}, "workspace must be a mapping, but is a string"),
        ("Azure", {"subnet": {"id": "a"}}, "subnet must be a string, but is a mapping"),
        (
            "OpenStack",
            {"rootVolume": {"diskSize": "100"}},
            "rootVolume.diskSize must be a whole number, but is a string",
        ),
    ],
)
def test_a_provider_spec_with_a_wrong_type_names_the_machine_set_and_the_field(platform, change, problem):
    cluster = plain_cluster.healthy(platform)
    cluster.apply(machines.machine_set(platform, **change))

    told = task("machine_set", cluster, name=SET)

    assert told.verdicts == ["error malformed_object"]
    assert told.summary.endswith(f"In {SET}, spec.template.spec.providerSpec.value.{problem}.")


def test_a_single_object_is_named_too_and_its_value_is_not_quoted(cluster):
    cluster.patch("Secret", "worker-user-data", {"data": {"userData": ["hush"]}}, NAMESPACE)
    cluster.patch("Network", "cluster", {"status": {"clusterNetwork": [{"cidr": "hush"}]}})

    told = task("cluster_health", cluster, scaleup="machine")

    assert [finding.summary.partition(" In ")[2] for finding in told.findings] == [
        "cluster, status.clusterNetwork[0].cidr is not an address or a CIDR.",
        "worker-user-data, data.userData must be a string, but is a list.",
    ]


def test_a_number_is_a_string_to_the_providers_that_read_yaml():
    on_openstack, on_metal = plain_cluster.healthy("OpenStack"), plain_cluster.healthy("BareMetal")
    on_openstack.apply(machines.machine_set("OpenStack", flavor=4, availabilityZone=1))
    on_metal.apply(machines.machine_set("BareMetal", hostSelector={"matchLabels": {"rack": 1}}))
    unlabelled = task("machine_set", on_metal, name=SET)
    on_metal.apply(machines.host("spare-0", labels={"rack": "1"}))

    assert [task("machine_set", one, name=SET).status for one in (on_openstack, on_metal)] == ["pass", "pass"]
    assert unlabelled.codes == ["too_few_hosts"]
