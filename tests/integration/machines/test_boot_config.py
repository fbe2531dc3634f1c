"""boot_config's permissions and remedies, on a real API server."""

import json

import pytest

from tests.integration.machines.runs import RULES, role, task
from tests.lab import machines, pki
from tests.lab.machines import SET, USER_KEY, pointer, user_data
from tests.lab.operator import command_in, with_oc

OTHER_CA = pki.Authority("root-ca")
ALL = ["cluster_health", "machine_set", "boot_config"]


@pytest.fixture
def of_file(cluster, tmp_path):
    def told(content, **options):
        path = tmp_path / "worker.ign"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        result = task("boot_config", cluster, ignition_file=str(path), **options)
        assert USER_KEY not in repr(result.seen) + result.text
        return result

    return told


def faults(results):
    return [f"{f.status} {f.code}" for told in results for f in told.findings if f.status not in ("pass", "skip")]


def test_a_secret_that_the_cluster_role_does_not_name_is_an_error_whose_remedy_works(cluster):
    cluster.apply(machines.machine_set(userDataSecret={"name": "own"}), user_data("own", pointer(cluster)))
    added = {"apiGroups": [""], "resources": ["secrets"], "verbs": ["get"], "resourceNames": ["own"]}

    assert task("boot_config", cluster, RULES, machine_set=SET).verdicts == ["error not_tested"]
    assert task("boot_config", cluster, [*RULES, added], machine_set=SET).codes == ["ok"]


@pytest.mark.applies(
    "boot_config.not_ignition",
    "boot_config.no_source",
    "boot_config.wrong_address",
    "boot_config.wrong_path",
    "boot_config.file_untrusting",
)
def test_the_printed_command_extracts_a_pointer_config_that_passes(cluster, of_file, tmp_path):
    faulty = {
        "not_ignition": "variant: openshift",
        "no_source": json.dumps({"ignition": {"version": "3.2.0"}}),
        "wrong_address": pointer(cluster, source="https://api-int.stage.test:22623/config/worker"),
        "wrong_path": pointer(cluster, source=f"{cluster.internal_url.rpartition(':')[0]}:22623/worker"),
        "file_untrusting": pointer(cluster, OTHER_CA),
    }
    told = [of_file(content) for content in faulty.values()]
    (command,) = {command_in(one.remedy) for one in told}

    with_oc(command, cluster.kubeconfig(), tmp_path)

    assert [one.codes[0] for one in told] == list(faulty)
    assert of_file((tmp_path / "userData").read_text()).codes == ["ok"]


@pytest.mark.parametrize("fault", [{"ca": OTHER_CA}, {"source": "https://api-int.stage.test:22623/config/worker"}])
def test_the_printed_command_mends_a_sets_secret_on_a_cluster_that_never_rotated_its_ca(cluster, tmp_path, fault):
    cluster.apply(user_data("worker-user-data", pointer(cluster, **fault)))

    (remedy,) = {told.remedy for told in role(ALL, cluster, machine_set=SET) if told.blocks}
    with_oc(command_in(remedy), cluster.kubeconfig(), tmp_path)

    assert faults(role(ALL, cluster, machine_set=SET)) == []
    with_oc("oc replace --force -f user-data.backup.*", cluster.kubeconfig(), tmp_path)
    assert {told.remedy for told in role(ALL, cluster, machine_set=SET) if told.blocks} == {remedy}
