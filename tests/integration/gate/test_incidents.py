"""Each of the five incidents blocks with its cause and its fix, and the same site passes once it is repaired."""

from tests.lab import config_server, manifests, openshift

GLUSTER_KEY = "openshift_storage_glusterfs_registry_heketi_admin_key"


def test_a_healthy_4x_site_passes(site4, every_ansible):
    run = every_ansible.preflight(site4.inventory())

    assert (run.rc, run.report.verdict) == (0, "pass")
    # The 4.18 playbook runs on only one of the three.
    warned = int(every_ansible.release != "2.16")
    assert run.report.counts == {"fail": 0, "error": 0, "warn": warned, "waived": 0, "pass": 11 - warned, "skip": 10}
    assert "Preflight PASSED" in run.output
    assert "WARNING" not in run.output.replace("DEPRECATION WARNING", "")


def test_a_healthy_3x_site_passes_a_master_scaleup(site3, every_ansible):
    run = every_ansible.preflight(site3.inventory(new_masters=["master-3"]))

    assert (run.rc, run.blocking_codes) == (0, [])
    assert run.report.counts["pass"] == 11 + (every_ansible.release == "2.9")
    assert run.report.versions.openshift == "3.11"


def test_heketi_would_be_called_without_a_key(site3, every_ansible, blank_disk):
    openshift.heketi(site3.cluster, "registry", "default", key="s3cret", secret=None, gluster_nodes=["node-0"])
    groups = {"glusterfs_registry": ["node-0", "node-2"]}

    blocked = every_ansible.preflight(site3.inventory({"glusterfs_devices": [blank_disk]}, **groups))
    repaired = every_ansible.preflight(
        site3.inventory({"glusterfs_devices": [blank_disk], GLUSTER_KEY: "s3cret"}, **groups)
    )

    assert blocked.blocking_codes == ["heketi_secret.no_key"]
    assert blocked.rc != 0
    assert f"Set {GLUSTER_KEY}" in blocked.finding("heketi_secret.no_key").remedy
    assert "oc -n default rsh dc/heketi-registry printenv HEKETI_ADMIN_KEY" in blocked.output
    assert "Assumed openshift-ansible 3.11 (newest)" in blocked.output
    assert (repaired.rc, repaired.result("heketi_secret").status) == (0, "pass")
    assert "s3cret" not in blocked.output + repaired.output


def test_an_api_that_does_not_answer_is_not_an_empty_list_of_requests(site3, every_ansible):
    with site3.cluster.frozen("apiserver"):
        blocked = every_ansible.preflight(site3.inventory(), preflight_timeout=2)
    repaired = every_ansible.preflight(site3.inventory())

    assert blocked.rc != 0
    assert "csr_backlog.api_timeout" in blocked.blocking_codes
    assert blocked.output.count("did not answer in 2 s, so nothing is known") == 1
    assert (repaired.rc, repaired.finding("csr_backlog.ok").evidence.total) == (0, 0)


def test_a_backlog_of_requests(site3, every_ansible):
    cluster = site3.cluster
    cluster.apply(manifests.csr("csr", node="never-joined", age=7200, user=manifests.BOOTSTRAPPER_3))
    cluster.clone("CertificateSigningRequest", "csr", 105)

    blocked = every_ansible.preflight(site3.inventory())
    cluster.delete("CertificateSigningRequest", "csr")
    repaired = every_ansible.preflight(site3.inventory())

    assert blocked.blocking_codes == ["csr_backlog.too_many_pending"]
    assert "106 kubelet certificate requests are pending, above the limit of 105" in blocked.output
    assert (repaired.rc, repaired.result("csr_backlog").status) == (0, "warn")


def test_a_new_master_is_in_etcd_through_a_child_group(site3, every_ansible):
    inventory = site3.inventory(new_masters=["master-3"])

    blocked = every_ansible.preflight(inventory + "\n[etcd:children]\nnew_masters\n")
    repaired = every_ansible.preflight(inventory)

    assert blocked.blocking_codes == ["inventory.new_master_in_etcd"]
    assert blocked.finding("inventory.new_master_in_etcd").subject == "master-3"
    assert repaired.rc == 0


def test_the_etcd_ca_has_no_openssl_cnf_before_a_migration(site3, every_ansible):
    config = site3.ca_dir / "openssl.cnf"
    kept = config.read_text()
    inventory = site3.inventory(new_nodes=[])

    config.unlink()
    blocked = every_ansible.preflight(inventory, preflight_scaleup="etcd_migrate")
    config.write_text(kept)
    repaired = every_ansible.preflight(inventory, preflight_scaleup="etcd_migrate")

    assert blocked.blocking_codes == ["etcd_ca.file_missing"]
    assert "/etc/etcd/ca/openssl.cnf is missing" in blocked.output
    assert (repaired.rc, repaired.result("etcd_ca").status) == (0, "pass")


def test_the_config_server_port_is_closed_to_a_floating_ip(site4, every_ansible):
    site4.master.block(config_server.PORT, "drop")
    floating = site4.workers[0]
    floating.use_floating_ip()

    blocked = every_ansible.preflight(site4.inventory(), preflight_timeout=2)
    floating.release_floating_ip()
    repaired = every_ansible.preflight(site4.inventory())

    assert blocked.blocking_codes == ["mcs_endpoint.timeout"]
    finding = blocked.finding("mcs_endpoint.timeout")
    assert (finding.subject, finding.evidence.source) == (floating.name, floating.address)
    assert "but port 6443 did: a security group or firewall is dropping the packets" in finding.summary
    assert blocked.result("mcs_endpoint", site4.workers[1].name).status == "pass"
    assert repaired.rc == 0
    assert {request.method for request in site4.config_server.requests} == {"HEAD"}
