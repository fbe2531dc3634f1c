"""The collection runs from a bare clone, a tarball, a git URL and ansible-runner."""

import json
import re
import shutil
import sys
import tarfile
import time
from concurrent.futures import ThreadPoolExecutor

import ansible_runner
import yaml

from tests.lab import joins, machines, processes, tools
from tests.lab.tools import LAB, REPO

MACHINE = {"preflight_scaleup": "machine"}


def without_the_checkout(controller):
    controller.env = {name: value for name, value in controller.env.items() if "COLLECTIONS" not in name}
    return controller


def test_a_bare_clone_needs_no_setting(clone, kube4, any_ansible):
    run = without_the_checkout(any_ansible).play(
        clone / "preflight.yml", "", preflight_kubeconfig=kube4.kubeconfig(), **MACHINE
    )

    assert (run.rc, run.result("control_plane").status) == (0, "pass")
    assert run.report.versions.collection == yaml.safe_load((REPO / "galaxy.yml").read_text())["version"]


def stand_in_for_the_machine_api(cluster, name):
    """Wait until the MachineSet has been scaled up, and then add a Machine whose node has joined."""

    def scaled():
        found = cluster.get("MachineSet", name, machines.NAMESPACE)
        return found if found["spec"]["replicas"] == 2 else time.sleep(0.5)

    deadline = time.monotonic() + 300
    while not (machine_set := scaled()):
        assert time.monotonic() < deadline, "the MachineSet was never scaled"
    machine = machines.machine("worker-2", machine_set, "Running", 0, nodeRef={"kind": "Node", "name": "worker-2"})
    serving = joins.request(cluster, "serving", "worker-2", state="Issued", serving=True)
    cluster.apply(machine, joins.node(cluster, "worker-2", age=0), serving)
    return machine_set["spec"]["replicas"]


def test_the_readmes_installation_and_the_tutorial_work_as_printed_in_an_empty_venv(clone, kube4, tmp_path):
    block = re.search(r"```sh\n(.*?)```", (REPO / "README.md").read_text(), re.DOTALL)[1]
    tutorial = (REPO / "docs/tutorial.md").read_text().replace("prod-worker-a", machines.SET)
    install, *commands = re.findall(r"```sh\n(.*?)```", tutorial, re.DOTALL)
    (tmp_path / "add-machines.yml").write_text(re.search(r"```yaml\n(.*?)```", tutorial, re.DOTALL)[1])
    machines.install(kube4)
    checkout, programs = shutil.copytree(clone, tmp_path / "clone", symlinks=True), tmp_path / "bin"
    programs.mkdir()
    (programs / "python3").symlink_to(sys._base_executable)
    newcomer = {
        **processes.environment(tmp_path, tmp_path),
        "PATH": f"{programs}:{tools.prefix('oc')}/bin:{processes.SYSTEM_PATH}",
        "KUBECONFIG": str(kube4.kubeconfig()),
        "PIP_NO_INDEX": "1",
        "PIP_NO_COMPILE": "0",
        "PIP_FIND_LINKS": str(LAB / "wheels"),
    }
    # This rule needs the libraries openshift and kubernetes, which nothing else imports.
    rule = {"kind": "node", "field": "status.capacity.memory", "at_least": 1024}
    (tmp_path / "settings.json").write_text(json.dumps({"preflight_rules": [rule], **MACHINE}))
    script = "".join([install, "cd ..\n", *commands, "ansible-playbook scaleup.preflight.preflight -e @settings.json"])

    with ThreadPoolExecutor(1) as background:
        replicas = background.submit(stand_in_for_the_machine_api, kube4, machines.SET)
        done = processes.run("sh", "-ec", script, env=newcomer, cwd=checkout, timeout=300)

    assert install == block
    assert (done.stdout.count("Preflight PASSED"), replicas.result(), "JOINED: 1 of 1" in done.stdout) == (3, 2, True)
    assert {"preflight.html", "watch.html"} <= {path.name for path in (tmp_path / "reports").iterdir()}


def test_the_tarball_holds_the_product_and_nothing_else(tarball):
    with tarfile.open(tarball) as archive:
        names = archive.getnames()

    assert {"meta/execution-environment.yml", "requirements.txt", "docs/clusterrole.yml"} <= set(names)
    assert not {name.partition("/")[0] for name in names} & {"tests", "collections", ".ci", "Makefile"}


def test_the_tarball_installs_and_runs(tarball, kube4, any_ansible):
    controller = without_the_checkout(any_ansible)
    old = controller.release == "2.9"
    assert (
        controller.run("ansible-galaxy", "collection", "install", tarball, "--no-deps" if old else "--offline").rc == 0
    )
    by_path = "~/.ansible/collections/ansible_collections/scaleup/preflight/playbooks/preflight.yml"
    gate = by_path.replace("~", str(controller.home)) if old else "scaleup.preflight.preflight"

    run = controller.play(f"- import_playbook: {gate}\n", "", preflight_kubeconfig=kube4.kubeconfig(), **MACHINE)

    assert (run.rc, run.result("csr_backlog").status) == (0, "pass")
    assert (run.report_dir / "preflight.html").exists()
    assert run.report.versions.collection in tarball.name


def test_a_git_url_installs_and_runs(clone, kube4, ansible):
    controller = without_the_checkout(ansible)
    assert controller.run("ansible-galaxy", "collection", "install", f"git+file://{clone}", "--offline").rc == 0

    result = controller.module("control_plane", {"kubeconfig": kube4.kubeconfig()})

    assert result.status == "pass"


def test_ansible_runner_gets_the_summary_and_the_verdict(kube4, ansible):
    kube4.delete("Pod", "etcd-master-1", "openshift-etcd")

    job = ansible_runner.run(
        private_data_dir=str(ansible.dir),
        playbook=str(REPO / "playbooks/preflight.yml"),
        inventory="[workers]\nworker-0",
        extravars={"preflight_kubeconfig": str(kube4.kubeconfig()), **MACHINE},
        envvars=ansible.env,
        quiet=True,
        timeout=120,
    )

    stats = next(event for event in job.events if event["event"] == "playbook_on_stats")["event_data"]["artifact_data"]
    assert job.status == "failed"
    assert (stats["preflight_verdict"], stats["preflight_blocking_codes"]) == ("blocked", ["control_plane.pod_missing"])
    assert stats["preflight_counts"]["fail"] == 1
    assert any("Preflight BLOCKED" in event.get("stdout", "") for event in job.events)


def test_ansible_doc_shows_every_module_on_every_release(any_ansible):
    names = [f"scaleup.preflight.{path.stem}" for path in sorted((REPO / "plugins/modules").glob("[a-z]*.py"))]

    run = any_ansible.run("ansible-doc", "--json", *names)

    shown, _ = json.JSONDecoder().raw_decode(run.output, run.output.index("{\n"))
    assert sorted(shown) == names
    assert all(page["examples"] and page["doc"]["description"] for page in shown.values())
