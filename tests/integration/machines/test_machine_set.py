"""machine_set's permissions and remedies, on a real API server."""

import pytest

from tests.integration.machines.runs import RELEASED_RULES, RULES, problems, role, task
from tests.lab import machines
from tests.lab.machines import SET
from tests.lab.operator import command_in, with_oc

HOUR = 3600
NO_IMAGE = "error launching instance: The image id '[ami-0a1b]' does not exist"


def told(cluster, **options):
    return task("machine_set", cluster, **{"name": SET, **options})


def failed(name="new", owner=None, age=HOUR, **status):
    status = {"errorReason": "InvalidConfiguration", "errorMessage": NO_IMAGE, **status}
    return machines.machine(name, owner or machines.machine_set(), "Failed", age, **status)


@pytest.mark.applies("machine_set.machine_failed")
def test_a_machine_that_failed_on_the_present_spec_blocks_until_the_remedy_is_followed(cluster, tmp_path):
    # Go writes these out when it stores the Machine.
    rewritten = machines.machine_set(metadata={"creationTimestamp": ""}, deviceIndex=0)
    cluster.apply(failed(owner=rewritten))
    blocked = told(cluster)
    with_oc(command_in(blocked.remedy), cluster.kubeconfig(), tmp_path)

    assert (problems(blocked), NO_IMAGE in blocked.summary) == (["fail machine_failed"], True)
    assert problems(told(cluster)) == []


def test_the_first_cluster_role_still_passes_and_the_present_one_lacks_only_the_credentials(cluster):
    checks = ["machine_set", "boot_config", "nodes_config", "cluster_health"]

    released = role(checks, cluster, RELEASED_RULES, scaleup="machine")
    asked_for = told(cluster, rules=RELEASED_RULES)
    present = role(checks, cluster, RULES, machine_set=SET)

    assert [one.codes for one in released] == [["not_tested"], ["ok"], ["skipped"], ["ok"]]
    assert asked_for.verdicts == ["error api_forbidden"]
    assert [problems(one) for one in present] == [[]] * 4
    assert [f.subject for f in present[0].findings if f.status == "skip"] == ["cloud-credentials", SET]
