"""The cluster's checks as single tasks, on each controller and so with each version of the client libraries."""

import json

import pytest

from tests.lab import wire
from tests.lab.in_process import BY_NAME
from tests.lab.machines import NODES_CONFIG

# Any other spelling of the controller's Python makes Ansible pack the module and start it.
OTHER_PYTHON = {"ansible_python_interpreter": "/.{{ ansible_playbook_python }}"}


def secrets_of(config):
    user = config["users"][0]["user"]
    return [user["token"]] if "token" in user else [user["client-key-data"][40:100]]


@pytest.mark.parametrize("where", [[], ["-e", json.dumps(OTHER_PYTHON)]], ids=["in process", "as a module"])
def test_a_kubeconfig_as_a_dict_shows_no_key_at_any_verbosity(steady4, any_ansible, where):
    config = steady4.config()

    result = any_ansible.module("control_plane", {"kubeconfig": config}, options=["-vvvv", *where])

    assert (result.failed, result.changed, result.status) == (False, False, "pass")
    assert "master-0, master-1, master-2" in result.msg
    assert [secret for secret in secrets_of(config) if secret in result.run.output] == []
    assert list(any_ansible.tmp.iterdir()) == []


def test_the_environment_of_kubernetes_core_is_enough(steady4, any_ansible):
    (token,) = secrets_of(steady4.config("robot", token=True))
    any_ansible.env.update(
        K8S_AUTH_HOST=steady4.url, K8S_AUTH_API_KEY=token, K8S_AUTH_SSL_CA_CERT=str(steady4.dir / "ca.crt")
    )

    result = any_ansible.module("csr_backlog", {"max_pending": 7}, options=["-vvvv"])

    assert (result.failed, result.msg) == (False, "0 of 0 kubelet certificate requests are pending (limit 7).")
    assert token not in result.run.output


def test_a_failure_fails_the_task_in_check_mode_too(steady4, any_ansible):
    any_ansible.env["KUBECONFIG"] = str(steady4.kubeconfig())

    result = any_ansible.module("cluster_health", {"scaleup": "machine", "pool": "gpu"}, options=["--check"])

    assert (result.failed, result.changed) == (True, False)
    assert [finding.code for finding in result.findings] == ["cluster_health.pool_missing"]


def test_a_kubeconfig_in_base64_is_refused_without_being_shown(steady4, ansible):
    encoded = wire.b64(json.dumps(steady4.config()))

    result = ansible.module("csr_backlog", {"kubeconfig": encoded}, options=["-vvvv"])

    assert "perhaps in base64" in result.msg
    assert encoded[100:160] not in result.run.output


def test_a_plugin_that_hangs_leaves_no_process(steady4, any_ansible):
    config = steady4.config()
    config["users"][0]["user"] = {"exec": {"command": "sh", "args": ["-c", "sleep 600 & sleep 600"]}}

    result = any_ansible.module("csr_backlog", {"kubeconfig": config, "timeout": 0.5})

    assert (result.failed, result.msg) == (True, "The kubeconfig's credential plugin sh did not finish in 0.5 s.")
    assert result.run.leftover_processes == []


def test_an_option_wins_then_the_environment_of_kubernetes_core_then_the_inventory_then_the_default(steady4, ansible):
    def path_used(**options):
        return ansible.module("csr_backlog", options, inventory=inventory).findings[0].evidence.path

    ansible.env["KUBECONFIG"], inventory = "/default", ""
    used = [path_used()]
    inventory = "[new_workers]\nworker-2\n[new_workers:vars]\nopenshift_kubeconfig_path=/inventory\n"
    used.append(path_used())
    ansible.env["K8S_AUTH_KUBECONFIG"] = "/environment"
    used += [path_used(), path_used(kubeconfig="/option")]

    assert used == ["/default", "/inventory", "/environment", "/option"]


def test_the_inventorys_kubeconfig_shows_no_key_at_any_verbosity(steady4, any_ansible, tmp_path):
    config = steady4.config()
    (tmp_path / "hosts.json").write_text(json.dumps({"all": {"vars": {"preflight_kubeconfig": config}}}))

    result = any_ansible.module("control_plane", inventory=tmp_path / "hosts.json", options=["-vvvv"])

    assert result.status == "pass"
    assert [secret for secret in secrets_of(config) if secret in result.run.output] == []


def test_a_module_can_run_in_the_background(steady4, any_ansible):
    task = {"scaleup.preflight.csr_backlog": {}, "async": 60, "poll": 1, "register": "backlog"}
    tasks = [task, {"assert": {"that": "backlog.findings[0].evidence.max_pending == 7"}}]
    play = json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": tasks}])

    assert any_ansible.play(play, "", preflight_kubeconfig=steady4.kubeconfig(), preflight_max_pending=7).rc == 0


def test_each_module_answers_as_its_check_does_in_the_controllers_process(steady4, any_ansible):
    config = steady4.config()
    (any_ansible.dir / "beside-the-playbook").write_text(json.dumps(config))
    any_ansible.cwd, any_ansible.time_limit = any_ansible.home, 300
    (any_ansible.dir / "nodes-config.yaml").write_text(NODES_CONFIG)
    needs = {
        "join_status": {"nodes": ["worker-0"], "wait": 0},
        "nodes_config": {"path": "nodes-config.yaml"},
        "security_group": {"provider": "openstack", "cloud": "absent", "target": "127.0.0.1", "sources": ["127.0.0.2"]},
        "site_rules": {"rules": [{"kind": "co", "condition": "Available"}]},
    }
    tasks = []
    for name in ["join_status", *(name for name, check in BY_NAME.items() if check.is_module)]:
        given = {**({} if name == "security_group" else {"kubeconfig": "beside-the-playbook"}), **needs.get(name, {})}
        task = {f"scaleup.preflight.{name}": given, "ignore_errors": True}
        tasks += [
            {**task, "register": "here"},
            {**task, "register": "packed", "vars": OTHER_PYTHON},
            {
                "assert": {
                    "that": [
                        "here.msg == packed.msg | replace('/./', '/')",
                        "'kubeconfig_missing' not in here.findings[0].code",
                    ]
                }
            },
        ]
    play = json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": tasks}])

    run = any_ansible.play(play, "", "-vvv", preflight_kubeconfig=config)

    assert (run.rc, run.output.count("Using module file")) == (0, len(tasks) // 3)
    assert [secret for secret in secrets_of(config) if secret in run.output] == []


def test_a_module_runs_on_a_host_that_has_its_python_and_else_says_to_use_localhost(steady4, hosts, any_ansible):
    kubeconfig = steady4.config(server=steady4.public_url)
    inventory = hosts.inventory({"openshift_kubeconfig_path": "/only/on/the/controller"}, masters=["master-0"])
    hosts["master-0"].write("/root/.kube/config", json.dumps(kubeconfig))
    modern = ["-e", "ansible_python_interpreter=/usr/bin/python3"]

    old, new = (any_ansible.module("control_plane", None, "master-0", inventory, options) for options in ([], modern))

    assert (old.failed, old.findings[0].code) == (True, "control_plane.bad_input")
    assert "localhost" in old.findings[0].remedy
    assert new.status == "pass"
