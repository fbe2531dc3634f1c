"""The gate judges the cluster and the hosts that were meant, or it refuses."""

import json
import shutil

import pytest

from tests.integration.gate.plays import role
from tests.lab.ansible import Controller
from tests.lab.tools import REPO

MACHINES = {"preflight_scaleup": "machine", "preflight_only": "control_plane"}
WATCH = REPO / "playbooks/watch.yml"
ON_THE_CONTROLLER = '{ansible_connection: local, ansible_python_interpreter: "{{ ansible_playbook_python }}"}'


@pytest.fixture
def kubeconfigs(kube4, tmp_path):
    """Those of `up` and `same` lead to one cluster, and that of `down` to a closed port."""
    for name, server in {"up": None, "same": None, "down": "https://127.0.0.1:1"}.items():
        (tmp_path / f"{name}.kubeconfig").write_text(json.dumps(kube4.config(server=server)))
    return tmp_path


def clusters(folder, *names):
    return "\n".join(["[clusters]", *(f"{name} preflight_kubeconfig={folder}/{name}.kubeconfig" for name in names)])


def test_an_inventory_of_several_clusters_is_refused_and_its_remedy_works(kubeconfigs, any_ansible):
    inventory = clusters(kubeconfigs, "up", "down", "same")

    together = any_ansible.preflight(inventory, **MACHINES)
    alone = any_ansible.preflight(inventory, "--limit", "down", **MACHINES)

    assert (together.rc, together.blocking_codes) == (2, ["gate.bad_input"])
    assert "Run once for each cluster, with --limit" in together.finding("gate.bad_input").remedy
    assert alone.blocking_codes == ["control_plane.api_unreachable"]
    assert "preflight_waive" not in alone.output


def test_a_template_names_several_clusters_too_and_the_watch_refuses_as_well(kubeconfigs, ansible):
    template = f"{kubeconfigs}/{{{{ inventory_hostname }}}}.kubeconfig"

    of_play = ansible.play(role("all", vars=f'{{preflight_kubeconfig: "{template}"}}'), "up\ndown", **MACHINES)
    of_workers = ansible.preflight(f"[new_workers]\nup\ndown\n[all:vars]\nopenshift_kubeconfig_path={template}")
    watch = ansible.play(WATCH, clusters(kubeconfigs, "up", "down"), preflight_nodes="worker-0")

    assert of_play.blocking_codes == of_workers.blocking_codes == ["gate.bad_input"]
    assert (watch.rc, "more than one cluster" in watch.output) == (2, True)


def test_hosts_that_name_one_cluster_pass_and_a_play_for_each_cluster_judges_its_own(kubeconfigs, ansible):
    one = ansible.preflight(clusters(kubeconfigs, "up", "same"), **MACHINES)
    each = ansible.play(role("up") + role("down"), clusters(kubeconfigs, "up", "down"), **MACHINES)

    assert (one.rc, one.report.passed) == (0, ["control_plane"])
    assert (each.output.count("Preflight PASSED"), each.blocking_codes) == (1, ["control_plane.api_unreachable"])


@pytest.mark.parametrize("group", ["workers", "new_workers"])
def test_the_limit_chooses_the_cluster_also_in_a_group_that_the_playbook_knows(kubeconfigs, ansible, group):
    inventory = clusters(kubeconfigs, "up", "down").replace("clusters", group)

    run = ansible.preflight(
        inventory, "--limit", "down", **{**MACHINES, "preflight_scaleup": "auto" if "new" in group else "machine"}
    )

    assert run.blocking_codes == ["control_plane.api_unreachable"]


@pytest.mark.parametrize("other", ["localhost ansible_connection=local", "[workers]\nworker-0"])
def test_another_hosts_kubeconfig_does_not_replace_the_new_hosts_cluster(kubeconfigs, ansible, other):
    inventory = (
        f"{other} preflight_kubeconfig={kubeconfigs}/up.kubeconfig\n"
        f"[new_workers]\nworker-9 openshift_kubeconfig_path={kubeconfigs}/down.kubeconfig"
    )

    run = ansible.preflight(inventory, preflight_only="control_plane")

    assert run.blocking_codes == ["control_plane.api_unreachable"]


def test_an_environment_that_gives_each_host_its_own_cluster_is_refused(kubeconfigs, any_ansible):
    play = role("all", environment=f'{{KUBECONFIG: "{kubeconfigs}/{{{{ inventory_hostname }}}}.kubeconfig"}}')

    two, one = (any_ansible.play(play, inventory, **MACHINES) for inventory in ("up\ndown", "up\nsame"))

    assert (two.blocking_codes, one.rc) == (["gate.bad_input"], 0)
    assert "Nothing was checked" not in two.output


def test_a_waived_missing_kubeconfig_passes_and_the_first_line_says_so(ansible):
    waiver = {"code": "control_plane.kubeconfig_missing", "reason": "WHY"}

    run = ansible.preflight("", preflight_waive=[waiver], **MACHINES)

    assert (run.rc, "Preflight PASSED: the cluster could not be read, and that is waived." in run.output) == (0, True)
    assert "the cluster could not be read" in (run.report_dir / "preflight.html").read_text().partition("</h1>")[0]


@pytest.mark.parametrize(
    ("play", "option"),
    [
        (WATCH, "preflight_nodes=worker-0, worker-9"),
        (REPO / "preflight.yml", "preflight_require=control_plane, image_pull"),
        (REPO / "preflight.yml", "preflight_require=control_plane image_pull preflight_strict=no"),
    ],
)
def test_a_value_that_ansible_cuts_at_a_space_is_refused(kube4, ansible, play, option):
    run = ansible.play(play, "", "-e", option, preflight_kubeconfig=kube4.kubeconfig(), **MACHINES)

    assert (run.rc, f"The value of {option.partition('=')[0]} has a space" in run.output) == (2, True)


def test_an_unknown_variable_draws_a_note_and_a_quoted_list_is_whole(kube4, ansible):
    settings = {
        "preflight_kubeconfig": kube4.kubeconfig(),
        "preflight_colour": "blue",
        "preflight_wait": 60,
        **MACHINES,
    }

    run = ansible.preflight("", "-e", "preflight_skip='packages, image_pull' other=a b", **settings)

    assert (run.rc, run.report.policy.skip) == (0, ["packages", "image_pull"])
    assert [note.partition(". ")[0] for note in run.report.notes] == [
        "The gate has no such variable, and ignores it: preflight_colour"
    ]


@pytest.fixture
def cut_off(small_site, kube4):
    """An inventory in which only worker-3 cannot reach the config server. The controller can."""
    small_site.cut_off(small_site.workers[1])
    return small_site.inventory({"openshift_kubeconfig_path": kube4.kubeconfig()}, {"python": None})


def statuses(run):
    return {result.host: result.status for result in run.report.results if result.check == "mcs_endpoint"}


REAL_HOSTS = {"worker-2": "pass", "worker-3": "fail"}


@pytest.mark.parametrize(
    ("keywords", "options"),
    [({"vars": ON_THE_CONTROLLER}, ()), ({}, ("-c", "local"))],
    ids=["the play's variables", "-c local"],
)
def test_a_local_play_still_visits_the_real_hosts(cut_off, any_ansible, keywords, options):
    assert statuses(any_ansible.play(role("localhost", **keywords), cut_off, *options)) == REAL_HOSTS


def test_the_controller_never_answers_under_a_hosts_name(cut_off, small_site, ansible):
    gate = ansible.preflight(cut_off, "-e", "ansible_connection=local")
    task = ansible.module("mcs_endpoint", {"url": small_site.server.url}, "worker-3", cut_off, ["-c", "local"])

    assert gate.blocking_codes == [task.findings[0].code] == ["mcs_endpoint.bad_input"]
    assert "the controller would be checked in its place" in task.msg


def test_a_local_connection_that_a_task_has_set_is_refused_and_the_inventorys_is_named(cut_off, any_ansible):
    tasks = [{"set_fact": {"ansible_connection": "local"}}, {"import_role": {"name": "scaleup.preflight.preflight"}}]
    play = json.dumps([{"hosts": "new_workers", "gather_facts": False, "tasks": tasks}])

    by_task = any_ansible.play(play, cut_off)
    by_inventory = any_ansible.preflight(f"{cut_off}\n[all:vars]\nansible_connection=local\n")

    assert (by_task.blocking_codes, "preflight_waive" in by_task.output) == (["mcs_endpoint.bad_input"], False)
    assert [note for note in by_inventory.report.notes if "controller was checked in place" in note] != []


@pytest.mark.parametrize("release", [None, "2.16", "newest"])
def test_a_task_timeout_does_not_keep_hosts_from_being_visited(cut_off, tmp_path_factory, release):
    controller = Controller(tmp_path_factory.mktemp("controller"), release)
    controller.env["ANSIBLE_TASK_TIMEOUT"] = "3600"

    assert statuses(controller.play(role("all", timeout=3600), cut_off)) == REAL_HOSTS


def test_the_clients_credentials_stay_on_the_controller_and_the_rest_reaches_hosts(cut_off, kube4, any_ansible):
    names = ("OS_PASSWORD", "AWS_SECRET_ACCESS_KEY", "VMWARE_PASSWORD", "K8S_AUTH_PASSWORD")
    environment = {**{name: f"hush-{name}" for name in names}, "SITE_NOTE": "for-the-hosts"}
    environment["K8S_AUTH_KUBECONFIG"] = str(kube4.kubeconfig())
    tasks = [
        {"scaleup.preflight.control_plane": {}, "async": 60, "poll": 1, "delegate_to": "localhost", "run_once": True},
        {"import_role": {"name": "scaleup.preflight.preflight"}},
    ]
    play = [{"hosts": "new_workers", "gather_facts": False, "environment": environment, "tasks": tasks}]

    run = any_ansible.play(json.dumps(play), cut_off, "-vvv")

    commands = "".join(
        line for line in run.output.splitlines() if "EXEC" in line and "async_status" not in line.lower()
    )
    assert statuses(run) == REAL_HOSTS
    assert ("SITE_NOTE=for-the-hosts" in commands, "hush-" in run.output) == (True, False)


@pytest.mark.parametrize(
    ("file", "line", "bug", "cause"),
    [
        ("ssh.py", "    probe = ProbeCommand(", "    1 / 0\n", "ZeroDivisionError at ssh.py"),
        ("workers.py", "        task.connection = ", "        {}[0]\n", "KeyError at workers.py"),
        ("workers.py", "        task.connection = ", "        os._exit(7)\n", "exit with the status 7"),
        ("workers.py", "        task.connection = ", "        type(task).post_validate = None\n", "TypeError at"),
    ],
)
def test_a_bug_in_a_worker_is_a_crash_with_its_cause(cut_off, ansible, tmp_path, file, line, bug, cause):
    faulty = tmp_path / "ansible_collections/scaleup/preflight"
    shutil.copytree(REPO / "collections/ansible_collections/scaleup/preflight", faulty)
    source = faulty / "plugins/plugin_utils/adapters" / file
    source.write_text(source.read_text().replace(line, bug + line, 1))
    ansible.env["ANSIBLE_COLLECTIONS_PATH"] = str(tmp_path)

    run = ansible.play(role("all"), cut_off)

    assert run.blocking_codes == ["mcs_endpoint.crashed"]
    assert cause in run.finding("mcs_endpoint.crashed").summary
