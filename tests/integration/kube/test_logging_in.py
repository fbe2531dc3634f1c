"""Each way to name a cluster and to log in works on a real server, and each way to get it wrong has its sentence."""

import json
import socket
import sys
import tempfile
from pathlib import Path

import pytest
import yaml

from ansible_collections.scaleup.preflight.plugins.module_utils.sources.kube.cluster import Cluster
from tests.integration.kube.tasks import PATIENT, ask, ask_all
from tests.lab import addresses, pki, processes, tools, wire
from tests.lab.kube import may_read
from tests.lab.proxy import Proxy, SocksProxy

NOWHERE = "https://nowhere.lab.test:8443"


def told(config, **params):
    return ask("csr_backlog", config, **params)


def server(config):
    return config["clusters"][0]["cluster"]


def with_user(config, user):
    config["users"][0]["user"] = user
    return config


def closed_port():
    with socket.create_server((addresses.LOOPBACK, 0)) as listener:
        return f"https://{addresses.LOOPBACK}:{listener.getsockname()[1]}"


def plugin(status):
    return {"exec": {"command": sys.executable, "args": ["-c", f"print({json.dumps({'status': status})!r})"]}}


def test_a_client_certificate_works_and_leaves_no_key_on_disk(steady4, tmp_path, monkeypatch):
    config = steady4.config()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))

    assert [told(config).codes, told(config).codes] == [["ok"], ["ok"]]
    assert list(tmp_path.iterdir()) == []


def test_files_are_found_beside_the_kubeconfig_and_under_the_home_folder(steady4, tmp_path, monkeypatch):
    pair = steady4.ca.issue("admin", ["system:masters"])
    for name, text in {"ca.crt": steady4.ca.cert, "me.crt": pair.cert, "me.key": pair.key}.items():
        (tmp_path / name).write_text(text)
    config = with_user(steady4.config(), {"client-certificate": "me.crt", "client-key": "~/me.key"})
    config["clusters"][0]["cluster"] = {"server": steady4.url, "certificate-authority": "./ca.crt"}
    (tmp_path / "config").write_text(yaml.safe_dump(config))
    monkeypatch.setenv("HOME", str(tmp_path))

    assert told("~/config").codes == ["ok"]


@pytest.mark.parametrize("form", ["token", "file", "plugin", "oidc"])
def test_a_token_works_wherever_it_is_kept(steady4, tmp_path, form):
    config = steady4.config("robot", token=True)
    token = config["users"][0]["user"]["token"]
    (tmp_path / "token").write_text(f"{token}\n")
    users = {
        "token": {"token": token},
        "file": {"tokenFile": str(tmp_path / "token")},
        "plugin": plugin({"token": token}),
        "oidc": {"auth-provider": {"name": "oidc", "config": {"id-token": token, "refresh-token": "unused"}}},
    }

    assert told(with_user(config, users[form])).codes == ["ok"]


def test_a_plugin_may_print_a_certificate(steady4):
    pair = steady4.ca.issue("admin", ["system:masters"])
    user = plugin({"clientCertificateData": pair.cert, "clientKeyData": pair.key})

    assert told(with_user(steady4.config(), user)).codes == ["ok"]


def test_options_need_no_kubeconfig_and_win_over_the_environment(steady4, monkeypatch):
    token = steady4.config("robot", token=True)["users"][0]["user"]["token"]
    monkeypatch.setenv("K8S_AUTH_HOST", closed_port())
    monkeypatch.setenv("K8S_AUTH_API_KEY", token)

    assert told(None, ca_cert=str(steady4.dir / "ca.crt"), host=steady4.url).codes == ["ok"]
    assert told(None, ca_cert=str(steady4.dir / "ca.crt")).codes == ["api_unreachable"]


def test_a_certificate_option_replaces_the_kubeconfigs_token(steady4, tmp_path):
    stranger = pki.Authority().issue("admin")
    (tmp_path / "both.pem").write_text(stranger.cert + stranger.key)
    both = str(tmp_path / "both.pem")

    result = told(steady4.config("robot", token=True), client_cert=both, client_key=both)

    assert result.codes == ["api_unauthorized"]


@pytest.mark.parametrize(
    ("user", "sentence"),
    [
        ({"token": "sha256~revoked"}, "rejected the token: it has expired or was revoked"),
        ({}, "the kubeconfig holds no credentials"),
    ],
)
def test_a_login_that_the_server_does_not_know(steady4, user, sentence):
    result = told(with_user(steady4.config(), user))

    assert result.codes == ["api_unauthorized"]
    assert sentence in result.summary
    assert "sha256~" not in result.text


def test_a_certificate_from_another_cluster(steady4):
    pair = pki.Authority().issue("admin", ["system:masters"])
    user = {"client-certificate-data": wire.b64(pair.cert), "client-key-data": wire.b64(pair.key)}

    assert "this cluster's CA did not sign it" in told(with_user(steady4.config(), user)).summary


def test_an_expired_certificate_is_named_with_its_date(steady4):
    result = told(steady4.config(days=pki.EXPIRED))

    assert result.codes == ["client_certificate_expired"]
    assert "CN=admin" in result.summary


def test_a_wrong_ca_blocks_unless_verification_is_off(steady4):
    config = steady4.config()
    server(config)["certificate-authority-data"] = wire.b64(pki.Authority().cert)

    assert told(config).codes == ["api_untrusted"]
    assert told(config, validate_certs=False).codes == ["ok"]


def test_the_certificate_must_bear_the_servers_name(steady4):
    config = steady4.config()

    server(config)["tls-server-name"] = addresses.API_INT
    assert told(config).codes == ["ok"]
    server(config)["tls-server-name"] = "other.lab.test"
    assert "Hostname mismatch" in told(config).summary


def test_a_missing_right_is_named_and_stops_only_the_check_that_needs_it(steady4):
    rules = may_read("nodes", "certificatesigningrequests.certificates.k8s.io", "machines.machine.openshift.io")
    config = steady4.config("reader", rules + may_read("clusterversions.config.openshift.io"))

    requests, plane, health = ask_all(Cluster({"kubeconfig": config}, PATIENT))

    assert requests.codes == ["ok"]
    assert plane.summary == "The kubeconfig's user may not get infrastructures.config.openshift.io cluster."
    assert (health.codes, health.evidence["verb"]) == (["api_forbidden"], "get")


def test_a_kind_that_the_cluster_lacks_needs_no_right(kube3):
    config = kube3.config("reader", may_read("nodes", "certificatesigningrequests.certificates.k8s.io"))

    assert told(config).codes == ["ok"]


def test_a_closed_port(steady4):
    result = told(steady4.config(server=closed_port()))

    assert result.codes == ["api_unreachable"]
    assert "Connection refused" in result.summary


def with_second_address(config, address, **trust):
    config["clusters"].append({"name": "public", "cluster": {**server(config), "server": address, **trust}})
    config["contexts"].append({"name": "public", "context": {"cluster": "public", "user": "admin"}})
    return Cluster({"kubeconfig": config}, PATIENT, try_other_names=True)


@pytest.mark.root
def test_an_internal_name_that_does_not_resolve_gives_way_to_the_public_one(steady4):
    cluster = with_second_address(steady4.config(server=NOWHERE), steady4.url)

    assert [result.codes for result in ask_all(cluster)] == [["ok"]] * 3


@pytest.mark.root
def test_with_both_addresses_dead_it_names_both_and_what_to_set(steady4):
    public = closed_port()

    result = ask_all(with_second_address(steady4.config(server=NOWHERE), public))[0]

    assert f"{public} (tried because {NOWHERE} cannot be reached)" in result.summary
    assert "set preflight_kubeconfig" in result.remedy


def test_an_address_under_another_ca_is_another_cluster_and_is_not_tried(steady4):
    other = {"certificate-authority-data": wire.b64(pki.Authority().cert)}
    cluster = with_second_address(steady4.config(server=closed_port()), steady4.url, **other)

    assert "tried because" not in ask_all(cluster)[0].summary


@pytest.mark.root
def test_the_role_falls_back_within_the_first_masters_kubeconfig(site3, ansible):
    inventory = site3.inventory()
    site3.hosts.resolve_on_controller(addresses.API_INT)

    run = ansible.preflight(inventory, preflight_only="csr_backlog")

    assert (run.rc, run.result("csr_backlog").status) == (0, "pass")


@pytest.mark.parametrize("place", ["option", "kubeconfig", "environment"])
@pytest.mark.root
def test_a_proxy_is_used_wherever_it_is_named(steady4, monkeypatch, place):
    config = steady4.config(server=steady4.public_url)
    with Proxy() as proxy:
        url = f"http://me:p%40ss@{proxy.netloc}"
        if place == "kubeconfig":
            server(config)["proxy-url"] = url
        if place == "environment":
            monkeypatch.setenv("https_proxy", url)

        result = told(config, proxy=url if place == "option" else None)

    assert (result.codes, proxy.targets) == (["ok"], [f"{addresses.API}:{steady4.port}"])
    assert proxy.requests[0].headers["Proxy-Authorization"] == f"Basic {wire.b64('me:p@ss')}"


@pytest.mark.root
def test_no_proxy_exempts_the_api(steady4, monkeypatch):
    with Proxy() as proxy:
        monkeypatch.setenv("HTTPS_PROXY", proxy.url)
        monkeypatch.setenv("NO_PROXY", "example.com, .lab.test")

        assert (told(steady4.config(server=steady4.public_url)).codes, proxy.requests) == (["ok"], [])


def test_a_proxy_that_refuses_is_blamed_without_its_password(steady4):
    with Proxy() as proxy:
        proxy.status = 407
        result = told(steady4.config(), proxy=f"http://me:hunter2@{proxy.netloc}")

    assert result.codes == ["api_unreachable"]
    assert "through the proxy" in result.summary
    assert "407" in result.summary
    assert "hunter2" not in result.text


@pytest.mark.parametrize("proxy", ["ftp://me:hunter2@127.0.0.1", "http://me:hunter2/x@127.0.0.1:1", "http://"])
def test_a_proxy_that_is_no_url(steady4, proxy):
    result = told(steady4.config(), proxy=proxy)

    assert result.codes == ["bad_input"]
    assert "hunter2" not in result.text


def test_a_missing_library_names_the_interpreter_and_the_command(steady4, monkeypatch):
    monkeypatch.setitem(sys.modules, "urllib3", None)

    result = told(steady4.config())

    assert result.codes == ["missing_library"]
    assert result.remedy == f"Run: {Path(sys.executable)} -m pip install urllib3"


def test_a_socks_proxy_resolves_the_name(steady4):
    config = steady4.config(server=f"https://only-the-proxy-knows.invalid:{steady4.port}")
    with SocksProxy({"only-the-proxy-knows.invalid": addresses.LOOPBACK}) as proxy:
        server(config).update({"proxy-url": f"socks5://{proxy.netloc}", "tls-server-name": addresses.API})

        assert told(config).codes == ["ok"]


def test_a_token_file_wins_over_a_stale_token(steady4, tmp_path):
    config = steady4.config("robot", token=True)
    (tmp_path / "token").write_text(config["users"][0]["user"]["token"])

    assert told(with_user(config, {"token": "stale", "tokenFile": str(tmp_path / "token")})).codes == ["ok"]


def test_a_plugin_is_told_of_the_cluster_what_oc_tells_it(steady4, tmp_path):
    config, seen = steady4.config("robot", token=True), tmp_path / "seen"
    version = "client.authentication.k8s.io/v1beta1"
    answer = json.dumps({"apiVersion": version, "kind": "ExecCredential", "status": config["users"][0]["user"]})
    script = ["-c", 'printf %s "$KUBERNETES_EXEC_INFO" >"$0"; echo "$1"', str(seen), answer]
    with_user(config, {"exec": {"apiVersion": version, "command": "sh", "args": script, "provideClusterInfo": True}})
    config["clusters"][0]["cluster"] = {
        "server": steady4.url,
        "certificate-authority": str(steady4.dir / "ca.crt"),
        "extensions": [{"name": "client.authentication.k8s.io/exec", "extension": {"audience": "lab"}}],
    }
    path = tmp_path / "config"
    path.write_text(json.dumps(config))

    processes.run(tools.prefix("oc") / "bin/oc", "--kubeconfig", path, "get", "--raw", "/version")
    by_oc = json.loads(seen.read_text())
    seen.unlink()

    assert told(str(path)).codes == ["ok"]
    assert json.loads(seen.read_text())["spec"]["cluster"] == by_oc["spec"]["cluster"]


@pytest.mark.root
def test_a_full_temporary_folder_is_not_a_damaged_certificate(steady4, tmp_path, monkeypatch):
    config = steady4.config()
    processes.run("mount", "-t", "tmpfs", "-o", "size=4k", "full", tmp_path)
    (tmp_path / "ballast").write_bytes(bytes(4096))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))

    result = told(config)
    processes.run("umount", tmp_path)

    assert "No space left on device" in result.summary
