"""The two runs that docs/hosted-clusters.md gives for a hosted cluster."""

import re
import shlex

from tests.lab.kube_kinds import custom
from tests.lab.manifests import conditions, manifest
from tests.lab.tools import REPO

KINDS = [custom("hypershift.openshift.io/v1beta1", name, namespaced=True) for name in ("NodePool", "HostedCluster")]
GUIDE = (REPO / "docs/hosted-clusters.md").read_text().replace("\\\n", "")
ON_HOSTED, ON_MANAGEMENT = (shlex.split(line) for line in re.findall(r"ansible-playbook \S+ (.*)", GUIDE))


def run(ansible, cluster, words):
    ansible.cwd, ansible.env["KUBECONFIG"] = REPO, str(cluster.kubeconfig())
    return ansible.preflight("", *words, preflight_timeout=30)


def test_the_summary_says_that_the_cluster_is_hosted_and_what_it_cannot_show(kube4, ansible):
    kube4.patch("Infrastructure", "cluster", {"status": {"controlPlaneTopology": "External"}})

    done = run(ansible, kube4, ON_HOSTED)

    assert (done.rc, done.report.cluster.topology, "It is a hosted cluster." in done.output) == (0, "hosted", True)
    assert {"control_plane", "machine_set", "boot_config", "mcs_endpoint"} <= set(done.report.not_tested)
    assert done.output.count("nodepools.hypershift.openshift.io") == 1


def test_the_rules_judge_a_node_pool(kube4, any_ansible):
    def verdicts(**changes):
        status = {"conditions": conditions(**{"ValidReleaseImage": True, "ReachedIgnitionEndpoint": False, **changes})}
        kube4.apply(manifest("NodePool", "prod-workers", "clusters", spec={"clusterName": "prod"}, status=status))
        return outcome()

    def outcome():
        findings = run(any_ansible, kube4, ON_MANAGEMENT).findings
        return sorted({found.status for found in findings if found.code.startswith("site_rules.")})

    kube4.define(*KINDS)
    kube4.apply(manifest("HostedCluster", "prod", "clusters", status={"conditions": conditions(Available=True)}))

    assert outcome() == ["fail"]
    assert verdicts(ValidMachineConfig=True, UpdatingConfig=False) == ["pass"]
    assert verdicts(ValidMachineConfig=False, UpdatingConfig=True) == ["fail", "warn"]
