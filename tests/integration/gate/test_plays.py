"""The role's verdict does not depend on the play that it is in."""

import re
import threading

from tests.integration.gate.plays import role
from tests.lab import addresses
from tests.lab.serving import Listener
from tests.lab.tools import REPO


def outline(run):
    return [(result.check, result.host, [finding.code for finding in result.findings]) for result in run.report.results]


def test_all_localhost_and_the_new_hosts_give_the_same_verdict(site3, any_ansible):
    reordered = ["master-1", "master-0", "master-2"]
    inventory = site3.inventory(new_masters=["master-3"], etcd=reordered)
    # As inventories have them: settings that localhost does not see, and settings that must not apply to it.
    inventory += "[OSEv3:vars]\npreflight_skip=cluster_health\n[all:vars]\nansible_become=true\n"
    plays = [role("all"), role("localhost", connection="local"), role("new_masters")]

    runs = [any_ansible.play(play, inventory) for play in plays]

    assert runs[0].blocking_codes == ["etcd_ca.wrong_host"]
    assert runs[0].result("cluster_health").status == "skip"
    assert outline(runs[0]) == outline(runs[1]) == outline(runs[2])
    assert [run.rc for run in runs] == [2, 2, 2]


def test_each_host_is_visited_once_for_all_checks(site4, ansible):
    run = ansible.preflight(site4.inventory(), "-vvv")

    commands = [line for line in run.output.splitlines() if "SSH: EXEC" in line]
    assert run.rc == 0
    assert sorted(line.split()[0] for line in commands) == [f"<{worker.address}>" for worker in site4.workers]


def test_requests_to_the_api_do_not_grow_with_the_new_hosts(site4, ansible):
    def requests(workers):
        site4.cluster.clear_audit()
        assert ansible.preflight(site4.inventory(new_workers=workers)).rc == 0
        return sorted(event["requestURI"] for event in site4.cluster.audit("admin"))

    for_one = requests(["worker-2"])

    assert requests([f"worker-{number}" for number in range(2, 8)]) == for_one
    assert len(for_one) == len(set(for_one)) > 10, "nothing is fetched twice"


def test_new_hosts_in_the_play_are_probed_side_by_side(small_site, ansible):
    """The server answers nobody until both workers wait for it."""
    server, answer = small_site.server, small_site.server.answer

    def once_both_are_here(request):
        while len({seen.peer for seen in server.requests}) < 2 and not server.stopped.wait(0.02):
            pass
        return answer(request)

    server.answer = once_both_are_here

    assert ansible.play(role("new_workers"), small_site.inventory(), preflight_timeout=20).rc == 0


def test_variables_can_be_given_to_the_role(small_site, ansible):
    playbook = """
- hosts: localhost
  gather_facts: false
  roles:
    - role: scaleup.preflight.preflight
      vars: {openshift_node_machineconfigpool: infra}
"""
    run = ansible.play(playbook, small_site.inventory())

    assert run.finding("mcs_endpoint.unknown_pool").evidence.pool == "infra"


def test_the_new_hosts_settings_count_whichever_host_runs_the_role(site4, any_ansible):
    inventory = site4.inventory({"openshift_kubeconfig_path": "/of/another/cluster"})
    inventory += f"[new_workers:vars]\nopenshift_kubeconfig_path={site4.kubeconfig}\n"

    run = any_ansible.play(role("localhost"), inventory)

    assert (run.rc, run.blocking_codes) == (0, [])


def test_a_playbook_that_would_find_no_kubeconfig_draws_a_warning(site4, ansible):
    inventory = site4.hosts.inventory(new_workers=["worker-2"])

    run = ansible.preflight(inventory, preflight_kubeconfig=site4.kubeconfig)

    assert run.rc == 0
    assert run.finding("mcs_endpoint.playbook_has_no_kubeconfig").status == "warn"


def test_each_host_is_logged_in_to_with_its_own_variables(site3, any_ansible):
    """Under delegate_to, inventory_hostname would be that of the host that happens to run the task."""
    inventory = re.sub(r"ansible_host=\S+", "ansible_host='{{ inventory_hostname }}'", site3.inventory())

    run = any_ansible.play(role("masters"), inventory)

    assert (run.rc, run.finding("node_identity.ok").evidence.name) == (0, "node-2")


def test_existing_hosts_are_visited_side_by_side(site3, any_ansible):
    """No login completes until all three masters have begun theirs."""
    begun = threading.Barrier(3)

    class Gathering(Listener):
        def serve(self, connection, peer):
            if peer[0] not in seen:
                seen.add(peer[0])
                begun.wait(60)

    seen = set()
    with Gathering(address=addresses.CONTROLLER) as gathering:
        for master in site3.masters:
            master.write("/root/.bashrc", f"cat </dev/tcp/{gathering.address}/{gathering.port}\n")
        run = any_ansible.play(role("localhost"), site3.inventory(new_masters=["master-3"]))

    assert (run.rc, len(seen)) == (0, 3)


def test_the_role_starts_no_task_for_the_hosts_that_it_does_not_need(small_site, any_ansible):
    inventory = small_site.inventory() + "[workers]\nold-[001:200]\n"

    run = any_ansible.play(role("all"), inventory)

    assert run.rc == 0
    assert len(set(re.findall(r"^(?:ok|skipping): \[([\w-]+)", run.output, re.MULTILINE))) == 1


def test_a_template_that_only_new_hosts_can_render_drops_no_other_host(small_site, any_ansible):
    inventory = "[workers]\nold-0\n" + small_site.inventory() + "[new_workers:vars]\npatience=7\n"
    small_site.cut_off(small_site.workers[1])

    run = any_ansible.play(role("all", vars="{preflight_timeout: '{{ patience }}'}"), inventory)

    assert run.blocking_codes == ["mcs_endpoint.refused"]


def test_a_password_beside_an_undefined_template_is_not_shown(site4, any_ansible):
    cloud = "{preflight_cloud: {auth: {password: hunter2, auth_url: '{{ nowhere }}'}}}"
    settings = {"preflight_cloud_provider": "openstack", "preflight_only": "security_group"}

    run = any_ansible.play(role("all", vars=cloud), site4.inventory(settings), "-vvv")

    assert "uses nowhere, which is undefined" in run.finding("security_group.bad_input").summary
    assert "hunter2" not in run.output


def test_stats_are_left_out_only_beside_upstreams_closing_summary(small_site, any_ansible):
    any_ansible.env["ANSIBLE_SHOW_CUSTOM_STATS"] = "true"
    alone = any_ansible.play(role("all"), small_site.inventory())
    callback = any_ansible.dir / "callback_plugins/installer_checkpoint.py"
    callback.parent.mkdir()
    callback.write_text(
        "from ansible.plugins.callback import CallbackBase\n"
        "class CallbackModule(CallbackBase):\n"
        "    CALLBACK_VERSION, CALLBACK_TYPE, CALLBACK_NAME = 2.0, 'aggregate', 'installer_checkpoint'\n"
    )

    beside = any_ansible.play(role("all"), small_site.inventory())

    assert ("preflight_verdict" in alone.output, "preflight_verdict" in beside.output) == (True, False)
    assert (beside.rc, "No stats are set" in beside.output) == (0, True)


def test_an_inventory_that_ansible_could_not_parse_is_the_cause(any_ansible):
    inventory = any_ansible.dir / f"a-name-that-is-wrapped-{'-' * 80}"
    inventory.write_text("[new_workers\nworker-2\n")

    run = any_ansible.preflight(inventory)

    assert f"could not read the inventory {inventory}." in run.finding("gate.bad_input").summary


def test_a_quote_in_the_interpreters_path_and_a_report_dir_that_is_no_folder_are_named(small_site, ansible):
    quoted = ansible.preflight(small_site.inventory(), ansible_python_interpreter="/opt/o'brien/python")
    flagged = ansible.run("ansible-playbook", REPO / "preflight.yml", "-e", '{"preflight_report_dir": true}')

    assert "has an unmatched quote" in quoted.result("mcs_endpoint", "worker-2").msg
    assert "which is no folder" in flagged.output
    assert not list(ansible.dir.glob("True"))
