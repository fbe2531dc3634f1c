"""Machines as a real host sees them from their network, and the whole gate as an operator runs it."""

import itertools

import pytest

from tests.integration.machines.runs import PATIENT, from_probe_host
from tests.lab import addresses, machines, manifests, openshift, pki
from tests.lab.machines import NODES_CONFIG, SET, USER_KEY, pointer, user_data
from tests.lab.sites import Site4


@pytest.fixture
def site(cluster, hosts):
    machines.install(cluster, "BareMetal")
    with Site4(cluster, hosts) as site:
        yield site


@pytest.fixture
def probed(site):
    def run(host="bastion", timeout=PATIENT):
        return from_probe_host(
            ["api_endpoint", "mcs_endpoint"], site, machine_set=SET, probe_host=host, timeout=timeout
        )

    return run


def verdicts(results):
    return [verdict for told in results for verdict in told.verdicts]


def test_a_healthy_cluster_passes_by_head_alone_and_an_address_without_a_name_warns(site, ansible):
    site.hosts["bastion"].write("/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files\n")
    site.hosts.resolve("worker-7.lab.test", "10.77.16.17")

    run = ansible.preflight(
        site.hosts.inventory(probes=["bastion"]),
        preflight_kubeconfig=site.kubeconfig,
        preflight_machine_set=SET,
        preflight_machine_count=1,
        preflight_machine_addresses="10.77.16.17,10.77.16.18",
        preflight_probe_host="bastion",
    )

    assert (run.rc, run.report.scope.machine_set) == (0, SET)
    assert {"machine_set", "boot_config", "api_endpoint"} <= set(run.report.passed)
    assert run.finding("mcs_endpoint.no_reverse_name").evidence.addresses == ["10.77.16.18"]
    assert {request.method for request in site.config_server.requests} == {"HEAD"}
    assert f"For 1 new machine of {SET}." in run.output


def test_a_dropped_port_blocks_from_a_probe_host_and_is_not_tested_without_one(site, probed):
    site.master.block(22623, outsiders_only=False)

    _, dropped = probed(timeout=4)

    assert (dropped.verdicts, "Ignition would retry for ever" in dropped.summary) == (["fail timeout"], True)
    assert verdicts(probed(None)) == ["skip not_tested"] * 2


def test_api_int_must_be_in_the_machines_dns_unless_they_call_a_virtual_ip(site, probed):
    site.hosts["bastion"].resolve(addresses.API_INT)
    by_name = probed()
    machines.set_platform(site.cluster, "BareMetal", baremetal={"apiServerInternalIPs": [site.master.address]})
    source = f"https://{site.master.address}:22623/config/worker"
    site.cluster.apply(user_data("worker-user-data-managed", pointer(site.cluster, source=source)))
    site.config_server.present(openshift.root_ca().issue("server", names=[site.master.address]))

    assert (verdicts(by_name), verdicts(probed())) == (["fail no_dns"] * 2, ["pass ok"] * 2)


def test_a_pool_that_does_not_exist_is_reported_by_every_check_that_sees_it(site):
    site.cluster.apply(user_data("worker-user-data-managed", pointer(site.cluster, pool="gpu")))

    together = from_probe_host(["cluster_health", "boot_config", "mcs_endpoint"], site, machine_set=SET)
    (alone,) = from_probe_host(["mcs_endpoint"], site, machine_set=SET)

    assert [told.codes for told in together if told.blocks] == [["pool_missing"], ["pool_missing"], ["unknown_pool"]]
    assert (alone.codes, "pointer config" in alone.remedy) == (["unknown_pool"], True)


def test_one_bad_server_of_three_blocks(site, probed, monkeypatch):
    answers = itertools.cycle([200, 200, 500])
    monkeypatch.setattr(site.config_server, "answer", lambda _: (next(answers), {}, b""))

    _, told = probed()

    assert (told.verdicts, "A server behind the load balancer is failing" in told.summary) == (
        ["fail bad_status"],
        True,
    )


def test_after_a_rotation_the_server_must_present_what_ignition_accepts(site, probed):
    renewed = pki.Authority("machine-config-server-ca")
    bundle = {"ca-bundle.crt": openshift.root_ca().cert + renewed.cert}
    site.cluster.apply(
        manifests.config_map("machine-config-server-ca", openshift.MCO, bundle),
        user_data("worker-user-data-managed", pointer(site.cluster, renewed)),
    )

    def presenting(pair):
        site.config_server.present(pair)
        return probed()[1].verdicts

    assert presenting(openshift.root_ca().issue("server", names=[addresses.API_INT])) == ["fail certificate_untrusted"]
    assert presenting(renewed.issue(addresses.API_INT)) == ["fail certificate_wrong_name"]
    assert presenting(renewed.issue("server", names=[addresses.API_INT], days=pki.EXPIRED)) == [
        "fail certificate_out_of_date"
    ]
    assert presenting(renewed.issue("server", names=[addresses.API_INT])) == ["pass ok"]


def test_a_stale_pointer_config_explains_the_untrusted_certificate_only_if_that_is_the_clusters_own(site, probed):
    site.cluster.apply(user_data("worker-user-data-managed", pointer(site.cluster, pki.Authority("earlier-ca"))))
    of_the_cluster = probed()[1]
    site.config_server.present(pki.Authority("balancer").issue("server", names=[addresses.API_INT]))
    of_a_balancer = probed()[1]

    assert of_the_cluster.codes == of_a_balancer.codes == ["certificate_untrusted"]
    assert (of_the_cluster.evidence["ca_is_stale"], of_a_balancer.evidence["ca_is_stale"]) == (True, False)


def test_a_node_or_an_unknown_name_is_refused_as_the_probe_host(probed):
    assert verdicts(probed("worker-1")) == ["error probe_host_is_node"] * 2
    assert probed("bastoin")[1].remedy.startswith("Did you mean bastion?")


def test_every_controller_runs_the_role_and_the_modules_and_shows_no_secret(cluster, any_ansible, tmp_path):
    machines.install(cluster, "VSphere")
    (tmp_path / "worker.ign").write_text(pointer(cluster, pki.Authority("earlier-ca")))
    (tmp_path / "nodes-config.yaml").write_text(f"sshKey: {USER_KEY}\n{NODES_CONFIG}")
    playbook = """
    - hosts: localhost
      gather_facts: false
      tasks:
        - {scaleup.preflight.machine_set: {}, register: of_set}
        - {scaleup.preflight.nodes_config: {}, register: of_hosts}
        - {scaleup.preflight.boot_config: {}, register: of_configs, ignore_errors: true}
        - assert: {that: "[of_set.status, of_hosts.status, of_configs.status] == ['pass', 'pass', 'fail']"}
        - import_role: {name: scaleup.preflight.preflight}
    """
    named = {"preflight_ignition_file": tmp_path / "worker.ign", "preflight_nodes_config": tmp_path}

    run = any_ansible.play(
        playbook, "", "-vvv", preflight_kubeconfig=cluster.kubeconfig(), preflight_machine_set=SET, **named
    )

    shown = run.output + "".join(path.read_text() for path in run.report_dir.iterdir())
    assert run.blocking_codes == ["boot_config.file_untrusting"]
    assert [secret for secret in (USER_KEY, "providers-own-key", "BEGIN CERTIFICATE") if secret in shown] == []
