"""The gate inside a pod. A mount namespace with a real token stands in for the pod, and no image is built."""

import shutil
import sys
from pathlib import Path

import pytest
import yaml

from tests.lab import machines, processes, tools, wire
from tests.lab.addresses import LOOPBACK
from tests.lab.operator import with_oc

FOLDER = tools.REPO / "docs/in-cluster"
MANIFESTS = {item["kind"]: item for item in yaml.safe_load_all((FOLDER / "cronjob.yml").read_text())}
POD = MANIFESTS["CronJob"]["spec"]["jobTemplate"]["spec"]["template"]["spec"]
MOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")


@pytest.fixture
def pod(kube4, ansible, tmp_path):
    """A controller with what the kubelet gives the CronJob's pod. The lab has its own /run."""
    machines.install(kube4)
    manifests = f"sed s,IMAGE,registry.lab.test/preflight, {FOLDER}/cronjob.yml"
    # With --warnings-as-errors, a pod template that breaks the restricted profile is refused.
    commands = f"oc apply -f {tools.REPO}/docs/clusterrole.yml; {manifests} | oc apply --warnings-as-errors -f -"
    with_oc(commands, kube4.kubeconfig(), tmp_path)
    MOUNT.mkdir(parents=True)
    (MOUNT / "token").write_text(kube4.token(POD["serviceAccountName"], "preflight"))
    (MOUNT / "ca.crt").write_text(kube4.ca.cert)
    ansible.env.update(KUBERNETES_SERVICE_HOST=LOOPBACK, KUBERNETES_SERVICE_PORT=str(kube4.port))
    yield ansible
    shutil.rmtree(MOUNT.parent)


@pytest.mark.root
def test_the_cronjobs_pod_is_admitted_and_its_command_checks_the_cluster(pod, kube4, tmp_path):
    def admit(spec):
        body = {"metadata": {"name": "nightly"}, "spec": spec}
        return kube4.request("POST", "/api/v1/namespaces/preflight/pods?dryRun=All", body)

    (tmp_path / "inventory.yml").write_text(MANIFESTS["ConfigMap"]["data"]["inventory.yml"])
    command = [word.replace("/etc/preflight", str(tmp_path)) for word in POD["containers"][0]["args"]]

    run = pod.run(*command)

    assert (run.rc, "read with its service account" in " ".join(run.output.split())) == (0, True)
    assert (MOUNT / "token").read_text() not in run.output
    assert admit(POD)["kind"] == "Pod"
    with pytest.raises(wire.ApiError, match="PodSecurity"):
        admit({**POD, "securityContext": {}})


@pytest.mark.root
def test_the_service_account_is_only_for_machines_and_never_replaces_a_missing_kubeconfig(pod):
    rhel = pod.preflight("[new_workers]\nworker-2", preflight_only="control_plane")
    named = pod.preflight(
        "", preflight_scaleup="machine", preflight_kubeconfig="absent", preflight_only="control_plane"
    )
    (MOUNT / "token").unlink()
    no_token = pod.preflight("", preflight_scaleup="machine", preflight_only="control_plane")

    assert [run.blocking_codes for run in (rhel, named, no_token)] == [["control_plane.kubeconfig_missing"]] * 3
    assert "automountServiceAccountToken" in no_token.output


def test_ansible_builder_accepts_the_image_definition_and_lets_the_user_choose_the_base(tmp_path):
    shutil.copy(FOLDER / "execution-environment.yml", tmp_path)
    (tmp_path / "scaleup-preflight.tar.gz").write_bytes(b"archive")

    processes.run(
        Path(sys.executable).with_name("ansible-builder"), "create", "--output-filename=Containerfile", cwd=tmp_path
    )

    (wanted,) = yaml.safe_load((tmp_path / "context/_build/requirements.yml").read_text())["collections"]
    assert (tmp_path / "context/_build" / wanted["name"]).read_bytes() == b"archive"
    assert "FROM $EE_BASE_IMAGE" in (tmp_path / "context/Containerfile").read_text()
