"""Clouds that answer badly or not at all, and settings that cannot be used."""

import io
import json
import logging
import socket
import sys
import threading

import pytest

from ansible_collections.scaleup.preflight.plugins.module_utils.sources.cloud import calls
from tests.integration.cloud.tasks import check, names
from tests.lab.serving import HttpListener

SECRET = "secret-5a8e71"
JSON = {"Content-Type": "application/json"}


class Canned(HttpListener):
    def __init__(self, status=200, headers=None, body=""):
        super().__init__()
        self.reply = status, headers or {}, body.encode()

    def answer(self, request):
        return self.reply


class CannedNeutron(Canned):
    def answer(self, request):
        version = {"id": "v2.0", "status": "CURRENT", "links": [{"rel": "self", "href": f"{self.url}/v2.0"}]}
        return (200, JSON, json.dumps({"versions": [version]}).encode()) if request.path == "/" else self.reply


@pytest.fixture
def ask(monkeypatch):
    """The one finding about a cloud whose API is at `url`. It never holds the secret."""

    def finding_for(provider, url, **options):
        for name, value in {"ENDPOINT_URL": url, "ACCESS_KEY_ID": "lab", "SECRET_ACCESS_KEY": SECRET}.items():
            monkeypatch.setenv(f"AWS_{name}", value)
        login = {"auth_url": f"{url}/v3", "username": "u", "password": SECRET, "project_id": "p", "user_domain_id": "d"}
        settings = (
            {"region": "eu-west-1"} if provider == "aws" else {"cloud": {"auth_type": "v3password", "auth": login}}
        )
        (finding,) = check(provider, ["10.0.0.21"], "10.0.0.5", **{**settings, **options})
        assert finding.status.value == "error"
        assert SECRET not in repr(finding)
        return finding

    return finding_for


def without_login(url):
    return {"auth_type": "none", "network_endpoint_override": url}


@pytest.mark.parametrize("provider", ["openstack", "aws"])
def test_api_that_hangs_is_a_timeout(ask, provider):
    with Canned() as server:
        server.stall = True
        assert ask(provider, server.url, timeout=1).name == "timeout"


@pytest.mark.parametrize("provider", ["openstack", "aws"])
def test_api_that_is_down_is_said_to_be(ask, provider):
    with Canned() as server:
        url = server.url
    assert "no connection could be made" in ask(provider, url).summary


@pytest.mark.parametrize("provider", ["openstack", "aws"])
@pytest.mark.parametrize("body", [f"<html><p>Sign in, {SECRET}</html>", "<html/>", '{"token": {"cata', ""])
def test_proxys_page_is_not_taken_for_an_empty_cloud(ask, provider, body):
    with Canned(body=body) as server:
        assert "not what this API sends" in ask(provider, server.url).summary


@pytest.mark.parametrize("provider", ["openstack", "aws"])
def test_credentials_do_not_follow_a_redirect(ask, provider):
    with Canned() as elsewhere, Canned(307, {"Location": elsewhere.url}) as server:
        assert ask(provider, server.url).name == "cloud_error"
        assert server.requests
        assert not elsewhere.requests


@pytest.mark.parametrize(("status", "name"), [(401, "login_failed"), (403, "forbidden"), (503, "cloud_error")])
def test_neutrons_refusal_is_named(ask, status, name):
    with CannedNeutron(status, JSON, json.dumps({"NeutronError": {"message": SECRET}})) as server:
        assert ask("openstack", server.url, cloud=without_login(server.url)).name == name


def test_list_that_never_ends_is_given_up(ask, monkeypatch):
    monkeypatch.setattr(calls, "MOST_PAGES", 3)
    with CannedNeutron(200, JSON, json.dumps({"ports": [{"id": "a"}], "ports_links": [{"rel": "next"}]})) as server:
        assert "has not ended after 3 pages" in ask("openstack", server.url, cloud=without_login(server.url)).summary


@pytest.mark.parametrize(
    ("code", "told"),
    [("AuthFailure", "rejected the credentials"), ("UnauthorizedOperation", "ec2:DescribeNetworkInterfaces")],
)
def test_refusal_of_aws_is_named(ask, code, told):
    body = f"<Response><Errors><Error><Code>{code}</Code><Message>{SECRET}</Message></Error></Errors></Response>"
    with Canned(403, body=body) as server:
        assert told in ask("aws", server.url).summary


@pytest.mark.parametrize(
    ("provider", "options", "told"),
    [
        ("openstack", {"cloud": "absent"}, "has a cloud named absent"),
        ("openstack", {"cloud": None}, "they lack auth_url"),
        ("openstack", {"cloud": {"auth": {"password": SECRET}}}, "they lack auth_url"),
        ("openstack", {"cloud": f"auth:\n  password: {SECRET}"}, "neither a name nor a dictionary"),
        ("aws", {"profile": "absent"}, "the profile does not exist"),
        ("aws", {"region": None}, "they name no region"),
    ],
)
def test_unusable_settings_name_their_fault(ask, provider, options, told):
    with Canned() as server:
        finding = ask(provider, server.url, **options)
    assert told in finding.summary
    assert finding.name == ("bad_input" if "neither" in told else "unusable_settings")


def test_broken_clouds_yaml_is_not_quoted(ask, monkeypatch, tmp_path):
    (tmp_path / "clouds.yaml").write_text(f"clouds:\n  lab:\n    password: *{SECRET}\n")
    monkeypatch.setenv("OS_CLIENT_CONFIG_FILE", str(tmp_path / "clouds.yaml"))
    # Ansible writes its log file through the root logger.
    log = io.StringIO()
    monkeypatch.setattr(logging.root, "handlers", [logging.StreamHandler(log)])
    assert "valid YAML" in ask("openstack", "unused", cloud="lab").summary
    assert SECRET not in log.getvalue()


@pytest.mark.parametrize(
    ("provider", "module", "package"), [("openstack", "openstack", "openstacksdk"), ("aws", "boto3", "boto3")]
)
def test_missing_library_names_the_package(ask, monkeypatch, provider, module, package):
    monkeypatch.setitem(sys.modules, module, None)
    assert ask(provider, "unused").remedy.endswith(f"pip install {package}")


@pytest.mark.parametrize(
    ("sources", "target", "options", "told"),
    [
        ([], "10.0.0.5", {}, "no source"),
        (["worker-0"], "10.0.0.5", {}, "'worker-0' is neither an address nor a CIDR"),
        (["10.0.0.300"], "10.0.0.5", {}, "'10.0.0.300' is neither"),
        (["10.0.0.21"], "https://api-int:22623", {}, "'https://api-int:22623' is neither"),
        (["10.0.0.21"], "", {}, "no source or no target"),
        (["0.0.0.0/0"], "10.0.0.5", {}, "wider than any network of machines"),
        (["fd00::1"], "10.0.0.5", {}, "different address families"),
        (["10.0.0.21"], "10.0.0.5", {"port": 65536}, "65536 is not a port"),
        (["10.0.0.21"], "10.0.0.5", {"protocol": "icmp"}, "protocol cannot be icmp"),
    ],
)
def test_bad_input_is_refused_before_the_cloud_is_asked(sources, target, options, told):
    (finding,) = check("openstack", sources, target, **options)
    assert finding.name == "bad_input"
    assert told in finding.summary


def test_misspelt_provider_gets_the_nearest():
    (finding,) = check("openstak", ["10.0.0.21"], "10.0.0.5")
    assert (finding.name, finding.remedy) == ("bad_input", "Did you mean openstack?")


def test_name_is_resolved_and_each_source_calls_its_own_family(incident, monkeypatch):
    resolve = socket.getaddrinfo

    def with_api_int(name, *args, **kwargs):
        addresses = [incident.vip, "fd00::5"] if name == "api-int.lab.test" else [name]
        return [answer for address in addresses for answer in resolve(address, *args, **kwargs)]

    monkeypatch.setattr(socket, "getaddrinfo", with_api_int)
    (finding,) = check("openstack", [" 10.0.0.21 "], "api-int.lab.test", cloud=incident.cloud)
    assert (finding.name, finding.evidence["target"]) == ("admitted", incident.vip)


def test_name_look_up_that_hangs_is_given_up(monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: released.wait())
    assert names(check("openstack", ["10.0.0.21"], "api-int.lab.test", timeout=0.1)) == ["unresolved_name"]
    released.set()


def test_module_loads_on_every_release_of_ansible(any_ansible):
    result = any_ansible.module("security_group", {"provider": "aws", "sources": ["worker-0"], "target": "10.0.0.5"})
    assert [finding.code for finding in result.findings] == ["security_group.bad_input"]
