"""master_ca over real ssh, on the hosts' old Pythons."""

import pytest

from tests.lab.master_files import write_master_files


@pytest.fixture
def inventory(hosts, kube3):
    for name in ("master-0", "master-1"):
        write_master_files(hosts[name].root, kube3, first=name == "master-0")
    lines = [hosts["master-0"].inventory_line("2.7"), hosts["master-1"].inventory_line("3.6")]
    return "\n".join(["[masters]", *lines, ""])


def test_the_first_master_passes_in_check_mode_and_keeps_its_keys(hosts, inventory, ansible):
    result = ansible.module("master_ca", None, "master-0", inventory, ["--check", "-vvv"])

    assert (result.status, result.changed, result.failed) == ("pass", False, False)
    assert hosts["master-0"].path("/etc/origin/master/ca.key").read_text().splitlines()[5] not in result.run.output


def test_another_master_can_add_nodes_and_names_the_ca_host_for_masters(inventory, ansible):
    master = ansible.module("master_ca", None, "master-1", inventory)
    node = ansible.module("master_ca", {"scaleup": "node"}, "master-1", inventory)

    assert (master.status, master.findings[0].evidence.ca_hosts) == ("skip", ["master-0"])
    assert node.status == "pass"


def test_a_misspelt_kind_of_scaleup(inventory, ansible):
    result = ansible.module("master_ca", {"scaleup": "nodes"}, "master-0", inventory)

    assert (result.failed, result.findings[0].remedy) == (True, "Did you mean node?")
