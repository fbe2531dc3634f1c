"""security_group in the role, against moto."""

import json

from tests.integration.gate.plays import role
from tests.lab import openshift
from tests.lab.aws_cloud import Vpc

OVERLAY = "--protocol udp --port 6081 --cidr 10.0.0.0/16"


def test_masters_that_cannot_reach_the_new_kubelets_block_until_they_are_admitted(kube4, aws, vpc, ansible):
    # These addresses are only compared with rules: a machine run dials no node.
    for name, address in zip(openshift.MASTERS, Vpc.MASTERS):
        kube4.patch("Node", name, {"status": {"addresses": [{"type": "InternalIP", "address": address}]}})
    vpc.admit("master", 6443, vpc.groups["node"])
    for group in ("master", "node"):
        aws.run(f"aws ec2 authorize-security-group-ingress --group-id {vpc.groups[group]} {OVERLAY}")

    def gate():
        return ansible.play(
            role("localhost", environment=json.dumps(aws.environment)),
            "",
            preflight_scaleup="machine",
            preflight_kubeconfig=kube4.kubeconfig(),
            preflight_only="security_group",
            preflight_timeout=30,
            preflight_cloud_provider="aws",
            preflight_cloud_target=Vpc.MASTERS[0],
            preflight_machine_addresses="10.0.2.0/24",
            preflight_machine_groups="node",
        )

    kube4.patch("Infrastructure", "cluster", {"status": {"apiServerInternalURI": "https://api-int.lab.test:6443"}})
    blocked = gate()
    vpc.admit("node", 10250, vpc.groups["master"])

    assert blocked.blocking_codes == ["security_group.blocked"]
    assert blocked.finding("security_group.blocked").evidence.port == 10250
    assert gate().rc == 0
