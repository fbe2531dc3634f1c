"""A lab host with a real kubelet, which is about to join the real API server."""

import contextlib
import json
import re

import pytest

from tests.integration.kube.tasks import PATIENT, ask
from tests.lab import kubelet, oc, openshift, processes, tools, wire
from tests.lab.kube_signer import CSR, signer
from tests.lab.operator import command_in
from tests.lab.run import Record

NEW = "worker-2"


class Joining(contextlib.ExitStack):
    """Plays the operator, who does only what the watch prints. It also stands in for the machine config daemon."""

    def __init__(self, cluster, hosts, ansible):
        super().__init__()
        self.cluster, self.hosts, self.ansible, self.host = cluster, hosts, ansible, hosts[NEW]
        oc.refuse_kubelets()
        kubelet.admit_bootstrapper(cluster)
        self.kubelet = kubelet.Kubelet(self.host, cluster)

    def start(self, controllers="csrsigning,csrapproving", flags=()):
        self.enter_context(signer(self.cluster, controllers, flags))
        self.kubelet.start()

    def play(self, **settings):
        """Run the playbook with the inventory. Unless told otherwise, it looks once."""
        inventory = self.hosts.inventory({"openshift_kubeconfig_path": self.cluster.kubeconfig()}, new_workers=[NEW])
        settings = {"preflight_wait": 0, "preflight_timeout": PATIENT, **settings}
        run = self.ansible.play(tools.REPO / "playbooks/watch.yml", inventory, **settings)
        stored = (run.report_dir / "watch.json").read_text()
        assert self.kubelet.token not in run.output + stored
        (result,) = json.loads(stored, object_hook=Record).results
        return run, result.findings

    def stall(self):
        """Return the new host's finding, which must be a failure."""
        run, self.findings = self.play()
        found = next(finding for finding in self.findings if "stage" in finding.evidence)
        assert (run.rc, found.subject, "NOT JOINED: 0 of 1 joined" in run.output) == (2, NEW, True)
        return found

    def fix(self, finding):
        """Run the remedy's command: on the host if it says so, and otherwise with oc."""
        if "On the host" in finding.remedy:
            self.host.run("sh", "-ec", re.sub(r"\bNAME\b", NEW, command_in(finding.remedy)))
        else:
            oc.follow(self.cluster, finding.remedy)

    def await_pending(self, count=1, kind="client"):
        """Return the names of the pending CSRs, once there are that many."""

        def pending():
            listed = [csr for csr in self.cluster.list(CSR) if not csr["status"]]
            names = [csr["metadata"]["name"] for csr in listed if kind in csr["spec"]["signerName"]]
            return len(names) >= count and names

        return processes.wait_for(pending, f"{count} pending {kind} CSRs", log=self.host.path("/var/log/kubelet.log"))

    def backdate(self, csr, seconds):
        self.cluster.patch(CSR, csr, {"metadata": {"creationTimestamp": wire.ago(seconds)}})

    def advance(self, until="ok", stage=None):
        """Approve each CSR that the module advises, until it gives this code."""
        config = self.cluster.config()

        def step():
            self.told = ask("join_status", config, nodes=[NEW])
            found = next(finding for finding in self.told.findings if "stage" in finding.evidence)
            if found.code == f"join_status.{until}" and stage in (None, found.evidence["stage"]):
                return True
            if found.code == "join_status.request_pending":
                self.fix(found)
            elif found.code == "join_status.config_pending":
                self.configure()
            return False

        try:
            processes.wait_for(step, until, log=self.host.path("/var/log/kubelet.log"), pause=0.3)
        except TimeoutError as error:
            raise AssertionError(f"{self.told}\n{error}") from None

    def configure(self):
        wanted = openshift.node4(NEW)["metadata"]
        changes = {"annotations": wanted["annotations"], "labels": {"node-role.kubernetes.io/worker": ""}}
        self.cluster.request("PATCH", self.cluster.kinds["Node"].path(NEW), {"metadata": changes})

    def see_it_join(self):
        self.advance()
        (joined,) = (finding for finding in self.told.findings if finding.code == "join_status.ok")
        node = self.cluster.get("Node", NEW)["status"]
        assert (joined.evidence["node"], node["nodeInfo"]["containerRuntimeVersion"][:10]) == (NEW, "containerd")
        assert {"type": "InternalIP", "address": self.host.address} in node["addresses"]
        assert not node.get("images")


@pytest.fixture
def joining(kube4, hosts, ansible):
    before = kubelet.machine_state()
    with Joining(kube4, hosts, ansible) as made:
        yield made
        # The next test must not find this kubelet writing to its cluster.
        made.kubelet.systemctl("stop")
    assert kubelet.machine_state() == before
