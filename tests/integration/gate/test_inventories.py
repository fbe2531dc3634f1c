"""Inventories as people write them give the plain one's result."""

import re

import pytest

from tests.lab import processes

INI = """\
[masters]
master-[0:2]
[new_masters]
master-3 ansible_host=127.0.0.1
[nodes:children]
masters
[new_nodes:children]
new_masters
[new_etcd]
[etcd:children]
masters
new_masters
[all:vars]
openshift_release=3.10
openshift_master_default_subdomain="apps.{{ not_defined }}"
"""
YAML = """\
all:
  vars: {openshift_release: 3.10, openshift_logging_kibana_hostname: "{{ not_defined }}"}
  children:
    masters: {hosts: {"master-[0:2]": }}
    new_masters: {hosts: {master-3: {ansible_host: 127.0.0.1}}}
    nodes: {children: {masters: }}
    new_nodes: {children: {new_masters: }}
    new_etcd:
    etcd: {children: {masters: , new_masters: }}
"""
FORMS = {
    "ini": {"hosts": INI},
    "crlf": {"hosts": INI.replace("\n", "\r\n")},
    "yaml": {"hosts.yml": YAML},
    "folder": {"1": INI.partition("[etcd:children]")[0], "2.yml": "etcd: {children: {masters: , new_masters: }}"},
}


@pytest.mark.parametrize("files", FORMS.values(), ids=FORMS)
def test_a_new_master_in_etcd_is_found_in_any_form(ansible, tmp_path, files):
    for name, text in files.items():
        (tmp_path / name).write_bytes(text.encode())

    run = ansible.preflight(tmp_path, preflight_only="inventory")

    assert [(finding.code, finding.subject) for finding in run.findings if finding.blocks] == [
        ("inventory.new_master_in_etcd", "master-3")
    ]


def test_no_inventory_at_all_says_to_give_one(ansible):
    run = ansible.preflight("")

    assert run.blocking_codes == ["inventory.nothing_to_add"]
    assert "with -i" in run.output


def test_the_module_works_ad_hoc(any_ansible):
    blocked = any_ansible.module("inventory", inventory=INI)
    passed = any_ansible.module("inventory", {"scaleup": "etcd_migrate"}, inventory=INI, options=["--check"])
    mistyped = any_ansible.module("inventory", {"scaleupp": "node"}, inventory=INI)

    assert (blocked.failed, blocked.status, blocked.changed) == (True, "fail", False)
    assert (passed.failed, passed.status) == (False, "pass")
    assert (mistyped.status, mistyped.findings[0].remedy) == ("error", "Did you mean scaleup?")


def test_vaulted_and_templated_variables_are_read_only_when_needed(small_site, any_ansible, tmp_path):
    password = tmp_path / "password"
    password.write_text("opensesame")
    encrypt = [any_ansible.bin / "ansible-vault", "encrypt_string", "--vault-password-file", password]
    vaulted = processes.run(*encrypt, "master", "--name", "site_pool", env=any_ansible.env).stdout
    folder = tmp_path / "inventory"
    (folder / "group_vars").mkdir(parents=True)
    (folder / "hosts").write_text(small_site.inventory({"unrelated": "{{ not_defined }}"}))
    (folder / "group_vars/new_workers.yml").write_text(
        f"openshift_node_machineconfigpool: '{{{{ site_pool }}}}'\n{vaulted}"
    )

    opened = any_ansible.preflight(folder, "--vault-password-file", password)
    locked = any_ansible.preflight(folder)
    not_needed = any_ansible.preflight(folder, preflight_only="inventory")

    assert (opened.rc, small_site.server.requests[0].path) == (0, "/config/master")
    assert "openshift_node_machineconfigpool of worker-2 is vaulted" in locked.finding("mcs_endpoint.bad_input").summary
    assert not_needed.rc == 0


def test_hosts_without_ansible_host_are_not_taken_for_the_first_master(site3, any_ansible):
    site3.cluster.patch("Node", "master-0", {"metadata": {"annotations": {"node.openshift.io/md5sum": None}}})

    run = any_ansible.preflight(re.sub(r" ansible_host=\S+", "", site3.inventory()))

    assert run.blocking_codes == ["cluster_health.node_not_synced"]


def test_a_nodes_name_may_be_a_template_over_its_facts(site3, any_ansible):
    named = {"openshift_cloudprovider_kind": "azure", "openshift_kubelet_name_override": "{{ ansible_hostname }}"}
    inventory = site3.inventory(named)
    site3.hosts["node-2"].set_hostname("node-2.internal.test")

    run = any_ansible.preflight(inventory, preflight_only="node_identity")

    assert run.finding("node_identity.ok").evidence.name == "node-2"


def test_an_inventory_with_a_syntax_error_does_not_pass_on_what_was_read(any_ansible):
    broken = "[new_workers]\nworker-2\nw3 ansible_host = 127.0.0.1\nworker-9\n"

    run = any_ansible.preflight(broken, preflight_only="inventory")

    assert run.rc != 0
    assert "read only a part of the inventory" in run.finding("gate.bad_input").summary


def test_waiving_a_misspelt_group_checks_nothing_and_is_no_pass(ansible):
    waiver = {"code": "inventory.nothing_to_add", "reason": "WHY"}

    run = ansible.preflight("[new_worker]\nworker-2\n", preflight_waive=[waiver])

    assert run.rc != 0
    assert "Is new_worker a misspelling?" in run.finding("inventory.nothing_to_add").summary


def test_a_new_node_with_a_masters_address_blocks(site3, ansible):
    typo = site3.masters[1].inventory_line().replace("master-1", "app03", 1)

    run = ansible.preflight(site3.inventory(new_nodes=[]) + f"[new_nodes]\n{typo}\n")

    assert run.blocking_codes == ["node_identity.existing_host"]
    assert "oc delete" not in run.output


@pytest.mark.parametrize(("closing", "codes"), [("}]", []), ("]", ["inventory.variable_refused"])])
def test_a_list_with_a_template_inside_is_a_list(any_ansible, closing, codes):
    providers = '[{"name": "ldap", "kind": "LDAP", "login": true, "bindPassword": "{{ password }}"' + closing
    groups = "[masters]\nm\n[etcd]\nm\n[nodes]\nm\n[new_nodes]\nn openshift_node_group_name=node-config-compute\n"
    variables = "openshift_release=3.11\nopenshift_deployment_type=origin\npassword=secret\n"

    run = any_ansible.preflight(
        f"{groups}[all:vars]\n{variables}openshift_master_identity_providers={providers}", preflight_only="inventory"
    )

    assert run.blocking_codes == codes
