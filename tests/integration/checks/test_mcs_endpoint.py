"""mcs_endpoint from real hosts, through real firewalls. Each host of a run has a fault of its own."""

import json
import socket

import pytest

from tests.lab import addresses, config_server, openshift, pki
from tests.lab.config_server import PORT, ConfigServer
from tests.lab.proxy import Proxy

ONLY = {"preflight_only": "mcs_endpoint"}
URL = f"https://{addresses.API_INT}:{PORT}/config/worker"
ROLE_WITH_A_PROXY = """
- hosts: new_workers
  gather_facts: false
  environment: {https_proxy: "{{ proxy }}", no_proxy: "{{ exempt | default('') }}"}
  roles: [scaleup.preflight.preflight]
"""


def codes(run, host):
    return [finding.code.partition(".")[2] for finding in run.result("mcs_endpoint", host).findings]


def inventory(site, variables, kubeconfig=None, python="2.7"):
    """`variables` has those of each new worker."""
    lines = [site.hosts[name].inventory_line(python, **own) for name, own in variables.items()]
    return "\n".join(
        ["[new_workers]", *lines, "[all:vars]", f"openshift_kubeconfig_path={kubeconfig or site.kubeconfig}"]
    )


def kubeconfig_that_starts_with(site, server, path):
    config = site.cluster.config(server=site.cluster.url)
    config["clusters"].insert(0, {"name": "first", "cluster": {"server": server}})
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(config))
    return path


@pytest.mark.parametrize("python", ["2.7", "3.6"])
def test_each_way_of_not_getting_there_is_told_apart(site4, ansible, python):
    hosts, master = site4.hosts, site4.master
    names = ["well", "ipv6", "dropped", "dropped6", "rejected", "prohibited", "nameless", "deaf", "stalled", "partly"]
    worker = {name: hosts[name] for name in names}
    second, dead = hosts["master-1"], hosts["master-2"]
    master.nft(f"""table inet lab {{ chain input {{ type filter hook input priority 0;
        ip saddr {worker["dropped"].use_floating_ip()} tcp dport {PORT} drop;
        ip6 saddr {worker["dropped6"].address6} tcp dport {PORT} drop;
        ip saddr {worker["rejected"].address} tcp dport {PORT} reject with tcp reset;
        ip saddr {worker["prohibited"].address} tcp dport {PORT} reject with icmpx type admin-prohibited;
    }}; }}""")
    dead.block(PORT, outsiders_only=False)
    worker["ipv6"].resolve(addresses.API_INT, master.address6)
    worker["dropped6"].resolve(addresses.API_INT, master.address6)
    worker["nameless"].resolve(addresses.API_INT)
    worker["deaf"].resolve(addresses.API_INT)
    worker["stalled"].resolve(addresses.API_INT, second.address)
    worker["partly"].resolve(addresses.API_INT, master.address, dead.address, master.address6)
    with worker["deaf"].network():
        silent_dns = site4.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        silent_dns.bind((addresses.LOOPBACK, 53))
    site4.enter_context(ConfigServer(second, port=PORT)).stall = True

    run = ansible.preflight(
        inventory(site4, {name: {} for name in names}, python=python), "-vv", preflight_timeout=3, **ONLY
    )

    assert {name: codes(run, name) for name in names} == {
        "well": ["ok"],
        "ipv6": ["ok"],
        "dropped": ["timeout"],
        "dropped6": ["timeout"],
        "rejected": ["refused"],
        "prohibited": ["no_route"],
        "nameless": ["no_dns"],
        "deaf": ["dns_timeout"],
        "stalled": ["no_reply"],
        "partly": ["timeout"],
    }
    dropped6, partly = (run.result("mcs_endpoint", name).findings[0] for name in ("dropped6", "partly"))
    assert (dropped6.evidence.source, dropped6.evidence.api_answers) == (worker["dropped6"].address6, True)
    assert (partly.evidence.address, partly.evidence.api_answers) == (dead.address, False)
    assert "did answer" in partly.summary
    assert "40 minutes" not in partly.summary
    assert {request.method for request in site4.config_server.requests} == {"HEAD"}
    assert config_server.SECRET not in run.output
    assert (run.rc != 0, run.leftover_processes) == (True, [])


def test_the_proxy_of_the_plays_environment_is_used_unless_the_name_is_exempt(site4, ansible):
    working, refusing = (site4.enter_context(Proxy(address=addresses.CONTROLLER)) for _ in range(2))
    refusing.status = 403
    workers = {
        "through": {"proxy": f"http://me:s%C3%A9same@{working.netloc}", "exempt": addresses.API},
        "refused": {"proxy": refusing.url},
        "exempt": {"proxy": refusing.url, "exempt": ".lab.test"},
    }

    run = ansible.play(ROLE_WITH_A_PROXY, inventory(site4, workers), **ONLY)

    assert [codes(run, name) for name in workers] == [["ok"], ["proxy_failed"], ["ok"]]
    assert set(working.targets) == {f"{addresses.API_INT}:{PORT}"}
    assert working.requests[0].headers["Proxy-Authorization"] == "Basic bWU6c8Opc2FtZQ=="
    assert [request.peer for request in refusing.requests] == [site4.hosts["refused"].address]
    assert "same@" not in run.output + json.dumps(run.report)


def test_the_hosts_own_proxy_concerns_the_playbooks_request_but_not_the_kubelet(site4, ansible):
    proxy = site4.enter_context(Proxy(address=addresses.CONTROLLER))
    proxy.status = 403
    site4.workers[0].write("/root/.bashrc", f"export HTTPS_PROXY={proxy.url}\n")

    run = ansible.preflight(site4.inventory(line={"python": "3.6"}), preflight_only="mcs_endpoint,api_endpoint")

    assert run.blocking_codes == ["mcs_endpoint.proxy_failed"]
    assert codes(run, "worker-3") == ["ok"]
    assert f"Add {addresses.API_INT} to no_proxy" in run.output


def test_overrides_are_honoured_per_host_also_when_they_build_on_the_roles_defaults(site4, any_ansible):
    site4.config_server.pools.append("infra")
    other = site4.enter_context(ConfigServer(site4.master, port=8443))
    from_kubeconfig = "{{ openshift_node_kubeconfig.clusters.0.cluster.server.split(':')[0:-1] | join(':') }}"
    site4.hosts["kubeconfig"].resolve(addresses.API, site4.master.address)
    workers = {
        "pool": {"openshift_node_machineconfigpool": "infra"},
        "typo": {"openshift_node_machineconfigpool": "infar"},
        "port": {"openshift_node_bootstrap_port": other.port},
        "server": {
            "openshift_node_bootstrap_server": f"https://{other.address}:{{{{ openshift_node_bootstrap_port }}}}"
        },
        "endpoint": {"openshift_node_bootstrap_endpoint": "{{ openshift_node_bootstrap_server }}/config/infra"},
        "kubeconfig": {"openshift_node_bootstrap_server": f"{from_kubeconfig}:{PORT}"},
        "broken": {"openshift_node_bootstrap_server": "{{ nowhere }}"},
    }

    run = any_ansible.preflight(inventory(site4, workers), **ONLY)

    found = {name: run.result("mcs_endpoint", name).findings[0] for name in workers}
    assert {name: (f.code.partition(".")[2], f.evidence.get("url")) for name, f in found.items()} == {
        "pool": ("ok", URL.replace("worker", "infra")),
        "typo": ("unknown_pool", URL.replace("worker", "infar")),
        "port": ("ok", URL.replace(str(PORT), "8443")),
        "server": ("ok", URL.replace(addresses.API_INT, other.address)),
        "endpoint": ("ok", URL.replace("worker", "infra")),
        "kubeconfig": ("ok", URL.replace(addresses.API_INT, addresses.API)),
        "broken": ("bad_input", None),
    }


@pytest.mark.parametrize(
    ("first", "playbook", "expected"),
    [
        ("https://api.stage.test:6443", "4.18", ["wrong_cluster"]),
        (f"https://{addresses.API}", "4.18", ["no_port"]),
        (f"https://{addresses.API_INT}:6443", "4.12", ["no_dns", "not_api_int"]),
        # The cluster in use goes by its address here, which does not make it another.
        (f"https://{addresses.API_INT}:6443", "4.13", ["ok"]),
    ],
)
def test_the_kubeconfigs_first_entry_misleads_only_hosts_without_an_override(site4, ansible, first, playbook, expected):
    kubeconfig = kubeconfig_that_starts_with(site4, first, ansible.dir / "kubeconfig")
    workers = {"worker-2": {}, "worker-3": {"openshift_node_bootstrap_endpoint": URL}}

    run = ansible.preflight(inventory(site4, workers, kubeconfig), preflight_openshift_ansible_version=playbook, **ONLY)

    assert [codes(run, name) for name in workers] == [expected, ["ok"]]


def test_it_warns_that_the_playbook_would_read_another_default_kubeconfig(site4, ansible):
    kubeconfig_that_starts_with(site4, "https://api.stage.test:6443", ansible.home / ".kube/config")
    ansible.env["KUBECONFIG"] = str(site4.kubeconfig)

    run = ansible.preflight(site4.hosts.inventory(new_workers=["worker-2"]), **ONLY)

    assert (run.rc, codes(run, "worker-2")) == (0, ["wrong_cluster"])


@pytest.mark.parametrize(
    ("release", "agent", "accept"),
    [
        ("4.5.41", "ansible-httpget", None),
        ("4.6.1", "Ignition/0.35.0", None),
        ("4.11.0", "Ignition/0.35.0", "application/vnd.coreos.ignition+json; version=3.2.0"),
    ],
)
def test_a_task_sends_the_headers_of_the_clusters_release(site4, ansible, release, agent, accept):
    site4.cluster.apply(openshift.cluster_version(release))

    result = ansible.module("mcs_endpoint", {"kubeconfig": site4.kubeconfig}, "worker-2", site4.inventory())

    assert (result.status, result.findings[0].evidence.url) == ("pass", URL)
    sent = {(r.method, r.headers["User-Agent"], r.headers["Accept"]) for r in site4.config_server.requests}
    assert sent == {("HEAD", agent, accept)}


def test_a_hosted_cluster_is_skipped_and_not_probed(site4, ansible):
    site4.cluster.patch("Infrastructure", "cluster", {"status": {"controlPlaneTopology": "External"}})

    run = ansible.preflight(site4.inventory(), preflight_only="mcs_endpoint,api_endpoint,node_requirements")

    assert (run.rc, site4.config_server.requests) == (0, [])
    assert "management cluster" in run.result("mcs_endpoint").msg


def test_a_task_with_a_url_needs_no_cluster_and_works_in_check_mode(site4, ansible):
    url = f"https://[{site4.master.address6}]:{PORT}/config/worker"

    result = ansible.module("mcs_endpoint", {"url": url}, "worker-2", site4.inventory(), ["--check"])

    assert (result.status, result.changed, result.failed) == ("pass", False, False)
    assert result.findings[0].evidence.source == site4.workers[0].address6


@pytest.mark.parametrize(
    ("options", "code"),
    [({}, "kubeconfig_missing"), ({"url": "api-int:22623"}, "bad_input"), ({"uri": URL}, "bad_input")],
)
def test_a_task_that_cannot_know_the_url_fails_and_says_why(ansible, options, code):
    result = ansible.module("mcs_endpoint", options)
    assert (result.failed, [finding.code for finding in result.findings]) == (True, [f"mcs_endpoint.{code}"])


def test_a_task_on_a_3x_cluster_is_skipped(kube3, ansible):
    result = ansible.module("mcs_endpoint", {"kubeconfig": kube3.kubeconfig()})
    assert (result.status, result.msg) == ("skip", "A 3.x cluster has no machine config server.")


def test_a_dual_stack_that_admits_only_ipv4_warns(site4, ansible):
    master, (dual, only_six) = site4.master, site4.workers
    dual.resolve(addresses.API_INT, master.address, master.address6)
    only_six.resolve(addresses.API_INT, master.address6)
    master.nft(f"table ip6 lab {{ chain input {{ type filter hook input priority 0; tcp dport {PORT} drop; }}; }}")

    run = ansible.preflight(site4.inventory(), preflight_timeout=2, **ONLY)

    assert [run.result("mcs_endpoint", host.name).status for host in (dual, only_six)] == ["warn", "fail"]


def test_each_failure_is_given_its_own_cause(site4, ansible):
    site4.config_server.pools.remove("worker")
    site4.hosts["on-prem"].resolve(addresses.API_INT)
    platform = {"type": "OpenStack", "openstack": {"apiServerInternalIPs": [site4.master.address]}}
    site4.cluster.patch("Infrastructure", "cluster", {"status": {"platformStatus": platform}})
    workers = {"tang": {}, "on-prem": {}, "tunnel": {"openshift_node_bootstrap_server": f"https://localhost:{PORT}"}}

    run = ansible.preflight(inventory(site4, workers), **ONLY)

    tang, on_prem, tunnel = (run.result("mcs_endpoint", name).findings[0] for name in workers)
    assert (tang.code, "which exists and has a config" in tang.summary) == ("mcs_endpoint.bad_status", True)
    assert on_prem.remedy == f"Set openshift_node_bootstrap_server=https://{site4.master.address}:{PORT}."
    assert "is this host itself" in tunnel.summary


def test_for_machines_the_certificate_is_verified_as_ignition_would(site4, ansible):
    def code_with(pair, scaleup="machine"):
        site4.config_server.present(pair)
        inventory = site4.hosts.inventory({"preflight_scaleup": scaleup}, helpers=["worker-2"])
        return ansible.module("mcs_endpoint", {"kubeconfig": site4.kubeconfig}, "worker-2", inventory).findings[0].code

    ca, names = site4.config_server.ca, [addresses.API_INT]
    foreign = pki.Authority().issue("server", names=names)

    assert code_with(ca.issue("server", names=names)) == code_with(foreign, "worker") == "mcs_endpoint.ok"
    assert code_with(foreign) == "mcs_endpoint.certificate_untrusted"
    assert code_with(ca.issue("server", names=["other.lab.test"])) == "mcs_endpoint.certificate_wrong_name"
    assert code_with(ca.issue("server", names=names, days=pki.EXPIRED)) == "mcs_endpoint.certificate_out_of_date"
