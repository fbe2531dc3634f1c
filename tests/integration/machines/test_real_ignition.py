"""The real Ignition is the oracle: the gate blocks exactly where its fetch fails. It is 2.14, which reads spec 3.3."""

import json
from urllib.parse import quote

import pytest

from tests.integration.machines.runs import from_probe_host
from tests.lab import addresses, machines, openshift, pki
from tests.lab.machines import pointer
from tests.lab.sites import Site4
from tests.lab.wire import merged

IGNITION = "/usr/lib/dracut/modules.d/30ignition/ignition"
CA, OTHER_CA = openshift.root_ca(), pki.Authority("root-ca")
URL = f"https://{addresses.API_INT}:22623/config/worker"


def trusting(*sources):
    return {"security": {"tls": {"certificateAuthorities": [{"source": source} for source in sources]}}}


def leading_to(*sources):
    return {"config": {"merge": [{"source": source} for source in sources]}}


def plain(ca):
    return f"data:,{quote(ca.cert)}"


# Changes under `ignition`, and whether the machine gets its config.
CONFIGS = {
    "as extracted": ({}, True),
    "spec 3.0": ({"version": "3.0.0"}, True),
    "spec 2": ({"version": "2.2.0"}, False),
    "spec of two numbers": ({"version": "3.2"}, False),
    "spec of the future": ({"version": "3.9.0"}, False),
    "spec that was experimental": ({"version": "3.2.0-experimental"}, False),
    "replace": ({"config": {"merge": None, "replace": {"source": URL}}}, True),
    "append in spec 3": ({"config": {"merge": None, "append": [{"source": URL}]}}, False),
    "no scheme": (leading_to(URL.removeprefix("https://")), False),
    "misspelt scheme": (leading_to(URL.replace("https", "htps")), False),
    "name in capitals": (leading_to(URL.replace(addresses.API_INT, addresses.API_INT.upper())), True),
    "trailing slash": (leading_to(f"{URL}/"), True),
    "public name": (leading_to(URL.replace(addresses.API_INT, addresses.API)), False),
    "plain HTTP": (leading_to(URL.replace("https", "http")), False),
    "other path": (leading_to(URL.replace("/config", "")), False),
    "unknown pool": (leading_to(URL.replace("worker", "wroker")), False),
    "CA in percent encoding": (trusting(plain(CA)), True),
    "CA beside another": (trusting(plain(OTHER_CA), plain(CA)), True),
    "CA beside something that is no PEM": (trusting(plain(CA), "data:,text"), False),
    "other CA": (trusting(plain(OTHER_CA)), False),
    "no CA": ({"security": None}, False),
    "CA in damaged base64": (trusting("data:;base64,!!LS0t"), False),
}
CERTIFICATES = {
    "expired": CA.issue("server", names=[addresses.API_INT], days=pki.EXPIRED),
    "not yet valid": CA.issue("server", names=[addresses.API_INT], days=(1, 9)),
    "name only in the subject": CA.issue(addresses.API_INT),
    "of another CA": OTHER_CA.issue("server", names=[addresses.API_INT]),
}


@pytest.fixture
def site(cluster, hosts):
    machines.set_platform(cluster, "None")
    with Site4(cluster, hosts, workers=()) as site:
        yield site


def both(site, path, changes):
    """Whether the gate passes, and whether Ignition gets the node's files."""
    config, host = merged(json.loads(pointer(site.cluster)), {"ignition": changes}), site.hosts["bastion"]
    path.write_text(json.dumps(config))
    told = from_probe_host(["boot_config", "mcs_endpoint"], site, ignition_file=str(path), boot_image_version="4.12")
    # It would retry for ever.
    host.write("/root/worker.ign", json.dumps(merged(config, {"ignition": {"timeouts": {"httpTotal": 2}}})))
    cache = host.path("/run/ignition.json")
    cache.unlink(missing_ok=True)
    options = ["-platform=file", "-stage=fetch", "-root=/root", "-log-to-stdout"]
    print(host.run(IGNITION, *options, env={"IGNITION_CONFIG_FILE": "/root/worker.ign"}, check=False).stdout, told)
    return not any(one.blocks for one in told), cache.exists() and "/etc/kubernetes/kubeconfig" in cache.read_text()


def test_pointer_configs(site, tmp_path):
    found = {name: both(site, tmp_path / "worker.ign", changes) for name, (changes, _) in CONFIGS.items()}

    assert found == {name: (boots, boots) for name, (_, boots) in CONFIGS.items()}


def test_the_config_servers_certificate(site, tmp_path):
    found = {}
    for name, pair in CERTIFICATES.items():
        site.config_server.present(pair)
        found[name] = both(site, tmp_path / "worker.ign", {})

    assert found == dict.fromkeys(CERTIFICATES, (False, False))


def test_an_unexpected_address_passes_if_the_probe_host_gets_this_clusters_config_there(site, tmp_path):
    name, server = "balancer.lab.test", site.config_server
    site.hosts.resolve(name, site.master.address)
    changes, found = leading_to(URL.replace(addresses.API_INT, name)), []
    for issuer, names in ((CA, [name]), (CA, [addresses.API_INT]), (OTHER_CA, [name])):
        server.present(issuer.issue("server", names=names))
        found.append(both(site, tmp_path / "worker.ign", changes))

    assert found == [(True, True), (False, False), (False, False)]
