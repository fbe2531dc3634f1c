"""api_endpoint from real hosts to a real API server."""

import time

import pytest
import yaml

from tests.lab import addresses, pki
from tests.lab.config_server import ConfigServer

ONLY = {"preflight_only": "api_endpoint"}


def standing(run, host):
    return [(finding.code.partition(".")[2], finding.status) for finding in run.result("api_endpoint", host).findings]


def impostor(hosts, name, port, **options):
    """A server on the host `name`, to which api-int leads there."""
    hosts[name].resolve(addresses.API_INT, hosts[name].address)
    return ConfigServer(hosts[name], port=port, **options)


@pytest.mark.parametrize("python", ["2.7", "3.6"])
def test_each_host_is_told_what_its_kubelet_would_meet(site4, ansible, python):
    hosts, ca, port = site4.hosts, site4.cluster.ca, site4.cluster.port
    site4.enter_context(impostor(hosts, "expired", port, ca=ca, days=pki.EXPIRED))
    site4.enter_context(impostor(hosts, "stranger", port))
    site4.enter_context(impostor(hosts, "router", port)).present(ca.issue("router", names=["*.apps.lab.test"]))
    site4.enter_context(impostor(hosts, "early", port, ca=ca)).now = lambda: time.time() - 600
    hosts["nameless"].resolve(addresses.API_INT)
    hosts["ipv6"].resolve(addresses.API_INT, site4.master.address6)
    hosts["outside"].use_floating_ip()
    site4.master.block(port)
    expected = {
        "well": [("ok", "pass")],
        "ipv6": [("ok", "pass")],
        "expired": [("certificate_out_of_date", "fail")],
        "stranger": [("certificate_untrusted", "warn")],
        "router": [("certificate_wrong_name", "fail")],
        "early": [("clock_skew", "warn")],
        "nameless": [("no_dns", "fail")],
        "outside": [("timeout", "fail")],
    }

    run = ansible.preflight(site4.inventory(line={"python": python}, new_workers=expected), preflight_timeout=3, **ONLY)

    assert {name: standing(run, name) for name in expected} == expected


def test_where_nodes_serve_api_int_to_themselves_the_virtual_ip_is_tried_under_that_name(site4, ansible):
    def with_vip(address):
        platform = {"type": "BareMetal", "baremetal": {"apiServerInternalIP": address}}
        site4.cluster.patch("Infrastructure", "cluster", {"status": {"platformStatus": platform}})
        return standing(ansible.preflight(site4.inventory(new_workers=["worker-2"]), **ONLY), "worker-2")

    site4.workers[0].resolve(addresses.API_INT)

    assert with_vip(site4.master.address) == [("ok", "pass")]
    assert with_vip(site4.workers[1].address) == [("refused", "fail")]


def test_on_3x_the_address_and_the_ca_are_those_of_the_bootstrap_kubeconfig(site3, ansible):
    path = site3.masters[0].path("/etc/origin/master/bootstrap.kubeconfig")
    config = yaml.safe_load(path.read_text())
    config["clusters"][0]["cluster"]["server"] = f"https://{addresses.API}:{site3.cluster.port}"
    path.write_text(yaml.safe_dump(config))
    astray = site3.hosts["node-3"]
    astray.resolve(addresses.API, astray.address)

    with ConfigServer(astray, port=site3.cluster.port) as other_cluster:
        other_cluster.present(other_cluster.ca.issue("api", names=[addresses.API]))
        run = ansible.preflight(site3.inventory(new_nodes=["node-2", "node-3"]), "-vvv", **ONLY)

    assert standing(run, "node-2") == [("ok", "pass")]
    assert standing(run, "node-3") == [("certificate_untrusted", "fail")]
    assert config["users"][0]["user"]["token"] not in run.output


def test_a_task_takes_the_ca_from_a_kubeconfig_or_a_file_and_warns_without_one(site4, ansible):
    url, ca_cert = site4.cluster.internal_url, ansible.dir / "ca.crt"
    ca_cert.write_text(site4.cluster.ca.cert)
    variants = [{"kubeconfig": site4.kubeconfig}, {"url": url, "ca_cert": ca_cert}, {"url": url}]

    results = [ansible.module("api_endpoint", each, "worker-2", site4.inventory(), ["--check"]) for each in variants]

    assert [result.findings[0].code for result in results] == [f"api_endpoint.{c}" for c in ("ok", "ok", "no_ca")]
    assert {(r.changed, r.failed, r.findings[0].evidence.url) for r in results} == {(False, False, url)}


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, ".kube/config"),
        ({"url": "http://127.0.0.1:1"}, "not a usable URL"),
        ({"url": "https://127.0.0.1:1", "ca_cert": "absent.crt"}, "absent.crt holds no certificate"),
    ],
)
def test_a_task_with_bad_options_names_the_cause(ansible, options, words):
    result = ansible.module("api_endpoint", options)
    assert (result.failed, result.status) == (True, "error")
    assert words in result.msg
