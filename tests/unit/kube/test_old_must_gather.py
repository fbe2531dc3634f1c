"""A must-gather cannot have a kind that its release did not have."""

import pytest

from ansible_collections.scaleup.preflight.plugins.module_utils.playbooks.inventory import Inventory
from tests.lab import machines, openshift
from tests.lab.in_process import as_role


@pytest.mark.parametrize(("release", "is_advised"), [("4.8.12", False), ("4.18.3", True)])
def test_only_kinds_that_the_release_has_are_to_be_collected(cluster, tmp_path, release, is_advised):
    cluster.apply(openshift.cluster_version(release), machines.machine_set(ami={"id": "ami-of-the-installation"}))
    settings = {"preflight_must_gather": str(cluster.must_gather(tmp_path)), "preflight_machine_set": machines.SET}

    (told,) = as_role(["machine_set"], Inventory({}, settings))

    assert ("machineconfigurations.operator.openshift.io" in told.text) is is_advised
