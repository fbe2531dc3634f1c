"""An address that the cluster's Infrastructure does not have is wrong only if nothing supports it."""

import pytest

from tests.lab import machines, manifests, openshift, pki
from tests.lab.machines import NAMESPACE, SET, pointer, user_data
from tests.lab.manifests import DAY
from tests.lab.wire import ago, merged
from tests.unit.checks.runs import faults, role, task

HOUR = 3600
ADDRESS = "10.77.0.40"
ALL = ["cluster_health", "machine_set", "boot_config"]


def leading_to(cluster, address, **options):
    return pointer(cluster, source=f"https://{address}:22623/config/worker", **options)


def test_a_healthy_aro_cluster_passes_and_another_address_on_it_does_not(cluster):
    machines.as_aro(cluster, ADDRESS)
    healthy = role(ALL, cluster, machine_set=SET)
    cluster.apply(user_data("worker-user-data", leading_to(cluster, "10.77.0.41")))

    assert (faults(healthy), ADDRESS in healthy[-1].summary) == ([], True)
    assert faults(role(ALL, cluster, machine_set=SET)) == ["fail boot_config.wrong_address"]


@pytest.mark.parametrize("fault", [{"address": "10.77.0.41"}, {"address": ADDRESS, "ca": pki.Authority("root-ca")}])
def test_no_remedy_on_aro_replaces_the_user_data_with_the_managed_one(cluster, fault):
    machines.as_aro(cluster, ADDRESS)
    cluster.apply(user_data("worker-user-data", leading_to(cluster, **fault)))

    remedies = [told.remedy for told in role(ALL, cluster, machine_set=SET) if told.blocks]

    assert remedies
    assert [remedy for remedy in remedies if "worker-user-data-managed" in remedy] == []


def test_on_aro_the_managed_secret_has_a_name_that_a_new_machine_cannot_resolve(cluster):
    machines.as_aro(cluster, ADDRESS)
    cluster.apply(machines.machine_set("Azure", userDataSecret={"name": "worker-user-data-managed"}))

    told = task("boot_config", cluster, machine_set=SET)

    assert (told.verdicts, "name the secret worker-user-data in" in told.remedy) == (["fail wrong_address"], True)


@pytest.mark.parametrize("is_aro", [True, False])
def test_oc_is_not_offered_for_a_certificate_that_must_have_the_load_balancers_address(cluster, is_aro):
    if is_aro:
        machines.as_aro(cluster, ADDRESS)
    expired = pki.Authority("root-ca", pki.EXPIRED)
    cluster.apply(manifests.config_map("root-ca", "kube-system", {"ca.crt": expired.cert}))

    told = task("boot_config", cluster, machine_set=SET)

    assert (told.codes, "oc adm ocp-certificates" in told.remedy) == (["config_server_ca_expired"], not is_aro)


def test_aro_does_not_block_for_a_user_who_may_not_read_its_record(cluster):
    machines.as_aro(cluster, ADDRESS)
    cluster.forbidden.add("clusters")

    (told,) = role(["boot_config"], cluster, machine_set=SET)

    assert told.verdicts == ["skip not_tested"]


def edited(cluster, age, address=ADDRESS):
    """Store user data that was last written this long ago."""
    write = {"manager": "oc", "time": ago(age), "fieldsV1": {"f:data": {"f:userData": {}}}}
    secret = user_data("worker-user-data", leading_to(cluster, address))
    cluster.apply(merged(secret, {"metadata": {"managedFields": [write]}}))


def created(cluster, age, owner=None, **status):
    cluster.delete("Machine", "worker-0", NAMESPACE)
    cluster.apply(machines.machine("worker-0", owner or machines.machine_set(), "Running", age, **status))


JOINED = {"nodeRef": {"kind": "Node", "name": "worker-0"}}


@pytest.mark.parametrize(
    ("secret_age", "machine_age", "status", "verdict"),
    [
        (90 * DAY, HOUR, JOINED, "pass ok"),
        (90 * DAY, 60 * DAY, JOINED, "warn wrong_address"),
        (HOUR, DAY, JOINED, "fail wrong_address"),
        (90 * DAY, HOUR, {}, "fail wrong_address"),
    ],
    ids=["a recent join", "an old join", "edited since the join", "a Machine that never joined"],
)
def test_a_join_supports_the_address_that_it_used(cluster, secret_age, machine_age, status, verdict):
    edited(cluster, secret_age)
    created(cluster, machine_age, **status)

    assert task("boot_config", cluster, machine_set=SET).verdicts == [verdict]


def test_a_join_with_another_secret_supports_nothing(cluster):
    edited(cluster, 90 * DAY)
    created(cluster, HOUR, machines.machine_set(userDataSecret={"name": "other"}), **JOINED)

    assert task("boot_config", cluster, machine_set=SET).verdicts == ["fail wrong_address"]


def test_a_saved_file_may_have_the_address_with_which_machines_join(cluster, tmp_path):
    def of_file(address):
        (tmp_path / "worker.ign").write_text(leading_to(cluster, address))
        return task("boot_config", cluster, ignition_file=str(tmp_path / "worker.ign")).verdicts

    edited(cluster, 90 * DAY)
    created(cluster, HOUR, **JOINED)

    assert (of_file(ADDRESS), of_file("10.77.0.41")) == (["pass ok"], ["fail wrong_address"])


def test_a_supported_address_does_not_excuse_a_missing_pool(cluster):
    edited(cluster, 90 * DAY)
    created(cluster, HOUR, **JOINED)
    cluster.delete("MachineConfigPool", "worker")
    cluster.apply(*openshift.pool("infra"))

    assert task("boot_config", cluster, machine_set=SET).verdicts == ["fail pool_missing"]
