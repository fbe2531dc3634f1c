"""Hosts as sites have them, and hosts that cannot be looked at."""

import pytest

from tests.lab import host_files

OPENSHIFT_ANSIBLE_CFG = """
[defaults]
log_path = ~/openshift-ansible.log
forks = 20
remote_user = root
gathering = smart
fact_caching = jsonfile
fact_caching_connection = $HOME/ansible/facts
timeout = 30
[ssh_connection]
pipelining = True
ssh_args = -o ControlMaster=auto -o ControlPersist=600s
retries = 15
"""


@pytest.mark.parametrize("python", ["2.7", "3.6"])
def test_password_sudo_with_requiretty_behind_a_banner_and_a_jump_host(site3, any_ansible, python):
    (any_ansible.dir / "ansible.cfg").write_text(OPENSHIFT_ANSIBLE_CFG)
    jump = site3.hosts["node-9"]
    inventory = site3.inventory(line={"python": python, "user": host_files.USER, "via": jump}, new_masters=["master-3"])
    for host in [*site3.masters, site3.hosts["master-3"]]:
        host.make_noisy()

    run = any_ansible.preflight(inventory)

    assert (run.rc, run.blocking_codes) == (0, [])
    assert run.result("etcd_ca").status == "pass"


def test_each_way_in_which_a_login_fails_has_its_own_cause(small_site, hosts, any_ansible):
    (any_ansible.dir / "ansible.cfg").write_text(OPENSHIFT_ANSIBLE_CFG)
    refuses, drops, hangs, no_sudo, bad_password, no_python, wrong_python, bad_variable, fine = (
        hosts[f"worker-{number}"] for number in range(2, 11)
    )
    refuses.block(22, "reject", outsiders_only=False)
    drops.block(22, "drop", outsiders_only=False)
    hangs.write("/root/.bashrc", "sleep 600\n")
    no_sudo.write("/etc/sudoers", "root ALL=(ALL) ALL\n", 0o440)
    no_python.hide("/usr/bin/python3")
    lines = [
        *(host.inventory_line() for host in (refuses, drops, hangs)),
        no_sudo.inventory_line(user=host_files.USER),
        bad_password.inventory_line(user=host_files.USER, ansible_become_password="wrong"),
        no_python.inventory_line(python=None),
        wrong_python.inventory_line(ansible_python_interpreter="/usr/bin/python9"),
        bad_variable.inventory_line(ansible_host="{{ not_defined }}"),
        fine.inventory_line(python=None),
    ]
    inventory = small_site.inventory(new_workers=[]) + "[new_workers]\n" + "\n".join(lines)

    run = any_ansible.preflight(inventory)

    codes = {result.host: result.findings[0].code for result in run.report.results if result.check == "mcs_endpoint"}
    assert codes.pop(bad_variable.name) in ("mcs_endpoint.not_probed", "mcs_endpoint.host_unreachable")
    assert codes == {
        refuses.name: "mcs_endpoint.host_unreachable",
        drops.name: "mcs_endpoint.host_unreachable",
        hangs.name: "mcs_endpoint.host_unreachable",
        no_sudo.name: "mcs_endpoint.become_failed",
        bad_password.name: "mcs_endpoint.become_failed",
        no_python.name: "mcs_endpoint.no_python",
        wrong_python.name: "mcs_endpoint.no_python",
        fine.name: "mcs_endpoint.ok",
    }
    assert "Connection refused" in run.result("mcs_endpoint", refuses.name).msg
    assert "hung" in run.result("mcs_endpoint", hangs.name).msg
    assert run.rc != 0
    assert "Traceback" not in run.output
    assert run.leftover_processes == []


def test_ssh_is_tried_once_whatever_ansible_cfg_says(small_site, any_ansible):
    (any_ansible.dir / "ansible.cfg").write_text(OPENSHIFT_ANSIBLE_CFG)
    small_site.workers[0].block(22, "reject", outsiders_only=False)

    run = any_ansible.preflight(small_site.inventory(new_workers=["worker-2"]), "-vvv")

    assert run.blocking_codes == ["mcs_endpoint.host_unreachable"]
    assert run.output.count("SSH: EXEC") == 1


def test_a_dead_first_master_is_named_and_waited_for_once(site3, ansible):
    site3.masters[0].block(22, "reject", outsiders_only=False)

    run = ansible.preflight(site3.inventory(), "-vvv")

    assert {code.partition(".")[2] for code in run.blocking_codes} == {"host_unreachable", "no_login"}
    assert run.finding("control_plane.host_unreachable").subject == "master-0"
    assert "Connection refused" in run.finding("control_plane.host_unreachable").summary
    assert run.output.count(f"<{site3.masters[0].address}> SSH: EXEC") == 1


def test_nothing_on_any_host_is_written(site3, ansible):
    inventory = site3.inventory(new_masters=["master-3"])

    def files():
        folders = [host.path(top) for host in site3.hosts for top in ("/etc", "/root", "/tmp", "/home", "/var/tmp")]
        return {path: path.lstat().st_mtime_ns for folder in folders for path in [folder, *folder.rglob("*")]}

    before = files()
    run = ansible.preflight(inventory)

    assert run.rc == 0
    assert files() == before


def test_a_user_without_become_is_warned_on_4x(site4, ansible):
    run = ansible.preflight(site4.inventory(line={"user": host_files.USER, "ansible_become": False}))

    assert (run.rc, run.finding("node_requirements.not_root").status) == (0, "warn")


def test_a_user_without_become_is_told_to_use_it_on_3x(site3, ansible):
    run = ansible.preflight(site3.inventory(line={"user": host_files.USER, "ansible_become": False}))

    assert "ansible_become=true" in run.finding("control_plane.permission_denied").remedy
