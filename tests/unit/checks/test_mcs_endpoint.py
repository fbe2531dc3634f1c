"""The probe against servers on loopback, and what the judge tells the operator about each answer."""

import base64
import itertools
import socket
import threading
from contextlib import ExitStack

import pytest

from ansible_collections.scaleup.preflight.plugins.module_utils.checks.common.reachability import Attempt, Tried
from ansible_collections.scaleup.preflight.plugins.module_utils.checks.mcs_endpoint import judge as mcs_endpoint
from ansible_collections.scaleup.preflight.plugins.module_utils.core.clock import utc_now
from ansible_collections.scaleup.preflight.plugins.plugin_utils.probe import network
from tests.lab import config_server, pki
from tests.lab.config_server import ConfigServer
from tests.lab.proxy import Proxy
from tests.lab.serving import HttpListener, Listener

pytestmark = pytest.mark.filterwarnings("ignore:ssl.:DeprecationWarning")

URL = "https://api-int.lab.test:22623/config/worker"
ANSWERED = Attempt("10.0.0.5", "answered", "10.0.0.21", status=200)
NO_IPV6 = Attempt("fd00::5", "no_route", detail="Network is unreachable")


@pytest.fixture
def server():
    with ConfigServer() as server:
        yield server


@pytest.fixture
def proxy(monkeypatch):
    with Proxy() as proxy:
        monkeypatch.setenv("https_proxy", proxy.url)
        yield proxy


def told(tried, internal=None):
    return list(mcs_endpoint.judge("worker-4", mcs_endpoint.Seen(tried, 6443, internal), utc_now()))


def probe(url, timeout=30):
    return told(Tried.of(url, timeout, network.head(url, timeout, {"use_proxy": True, "tries": 3})))


def standing(findings):
    return [(finding.name, finding.status.value) for finding in findings]


def test_a_healthy_server_is_asked_three_times_and_only_for_headers(server):
    (finding,) = probe(f"{server.url}/config/worker")
    assert (finding.name, finding.evidence["source"]) == ("ok", "127.0.0.1")
    assert [request.method for request in server.requests] == ["HEAD"] * 3


def test_a_server_that_sends_its_body_anyway_is_not_quoted(server):
    def respond(request, handler):
        handler.wfile.write(
            f"HTTP/1.1 200 OK\r\nX-Token: {config_server.SECRET}\r\n\r\n{config_server.SECRET}".encode()
        )

    server.respond = respond
    answer = network.head(f"{server.url}/config/worker", 30, {})
    assert answer["attempts"][0]["status"] == 200
    assert config_server.SECRET not in repr(answer)


def test_a_misspelt_pool_is_named(server):
    (finding,) = probe(f"{server.url}/config/wroker")
    assert finding.name == "unknown_pool"
    assert finding.remedy.endswith("oc get machineconfigpool wroker")


def test_one_bad_server_of_three_behind_a_balancer_is_found(server):
    statuses = itertools.cycle([200, 200, 503])
    server.answer = lambda request: (next(statuses), {}, b"")
    (finding,) = probe(f"{server.url}/config/worker")
    assert (finding.name, finding.evidence["http_status"]) == ("bad_status", 503)


def test_a_redirect_is_reported_and_not_followed(server):
    server.status, server.headers = 302, {"Location": f"{server.url}/elsewhere"}
    assert standing(probe(f"{server.url}/config/worker")) == [("bad_status", "fail")]
    assert [request.path for request in server.requests] == ["/config/worker"]


def test_an_expired_certificate_only_warns_because_the_playbook_does_not_verify():
    with ConfigServer(days=pki.EXPIRED) as server:
        assert standing(probe(f"{server.url}/config/worker")) == [("bad_certificate", "warn")]


def test_a_server_that_accepts_and_stalls(server):
    server.stall = True
    (finding,) = probe(f"{server.url}/config/worker", timeout=1)
    assert finding.name == "no_reply"
    assert "accepted the connection, but gave no HTTP answer: nothing came in 1 s" in finding.summary


def test_a_server_that_trickles_its_headers_is_not_waited_for(server):
    def respond(request, handler):
        while not server.stopped.wait(0.05):
            handler.wfile.write(b"H")

    server.respond = respond
    assert standing(probe(f"{server.url}/config/worker", timeout=1)) == [("no_reply", "fail")]


def test_a_balancer_without_backends_hangs_up_in_the_handshake():
    with Listener() as balancer:
        balancer.serve = lambda connection, peer: None
        assert standing(probe(f"https://{balancer.netloc}/config/worker")) == [("tls_failed", "fail")]


def test_another_protocol_on_the_port():
    with Listener() as sshd:
        sshd.serve = lambda connection, peer: (connection.recv(4096), connection.sendall(b"SSH-2.0\r\n"))
        (finding,) = probe(f"http://{sshd.netloc}/config/worker")
    assert finding.summary.endswith("gave no HTTP answer: the answer is not HTTP.")


def test_a_closed_port_mentions_an_earlier_join_unless_the_address_is_the_hosts_own(server):
    server.stop()
    (own,) = probe(f"{server.url}/config/worker")
    (other,) = told(Tried(URL, 5, [Attempt("10.0.0.5", "refused", "10.0.0.21")]))
    assert (own.name, other.name) == ("refused", "refused")
    assert "is this host itself" in own.summary
    assert "has joined a cluster before" in other.remedy


def test_dns_that_hangs_is_not_a_missing_record(monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_: released.wait() and [])
    with ExitStack() as stack:
        stack.callback(released.set)
        assert standing(probe(URL, timeout=0.2)) == [("dns_timeout", "error")]


def test_the_proxy_gets_its_login_and_the_operator_does_not(server, proxy, monkeypatch):
    monkeypatch.setenv("https_proxy", f"http://me:p%40ss@{proxy.netloc}")
    (finding,) = probe(f"{server.url}/config/worker")
    assert finding.summary.endswith(f"answers through the proxy {proxy.netloc}.")
    assert proxy.requests[0].headers["Proxy-Authorization"] == f"Basic {base64.b64encode(b'me:p@ss').decode()}"
    assert "Proxy-Authorization" not in server.requests[0].headers


def test_a_proxy_that_refuses_the_port_blocks_until_no_proxy_has_the_name(server, proxy, monkeypatch):
    proxy.status = 403
    (finding,) = probe(f"{server.url}/config/worker")
    monkeypatch.setenv("no_proxy", f"example.test,{server.address}")

    assert (finding.name, finding.evidence["detail"]) == ("proxy_failed", "HTTP 403")
    assert standing(probe(f"{server.url}/config/worker")) == [("ok", "pass")]


@pytest.mark.parametrize("setting", ["http://me:hunter2@127.0.0.1:port", "http://me:hunter2@[::1"])
def test_a_broken_proxy_setting_is_named_without_its_password(server, monkeypatch, setting):
    monkeypatch.setenv("https_proxy", setting)
    (finding,) = probe(f"{server.url}/config/worker")
    assert "the proxy in https_proxy" in finding.summary
    assert "hunter2" not in repr(finding)


def test_plain_http_goes_to_the_proxy_without_a_tunnel(monkeypatch):
    with HttpListener() as proxy:
        proxy.answer = lambda request: (200, {}, b"")
        monkeypatch.setenv("http_proxy", proxy.url)
        assert standing(probe("http://api-int.lab.test:22624/config/worker")) == [("ok", "pass")]
    assert proxy.requests[0][:2] == ("HEAD", "http://api-int.lab.test:22624/config/worker")


@pytest.mark.parametrize(
    ("attempts", "proxy", "expected"),
    [
        ([NO_IPV6, ANSWERED], None, [("no_route", "warn")]),
        ([NO_IPV6], None, [("no_route", "fail")]),
        ([NO_IPV6, ANSWERED], "proxy:3128", [("ok", "pass")]),
        ([NO_IPV6], "proxy:3128", [("proxy_failed", "fail")]),
        ([Attempt("10.0.0.6", "no_route", "10.0.0.21"), ANSWERED], None, [("no_route", "fail")]),
    ],
)
def test_an_ipv6_address_does_not_block_a_host_that_has_only_ipv4(attempts, proxy, expected):
    assert standing(told(Tried(URL, 5, attempts, proxy=proxy))) == expected


def test_a_timeout_says_whether_the_api_port_answers():
    (filtered,) = told(Tried(URL, 5, [Attempt("10.0.0.5", "timeout", "10.0.0.21", side_port_answers=True)]))
    (dead,) = told(Tried(URL, 5, [Attempt("10.0.0.5", "timeout", "10.0.0.21")]))
    assert "but port 6443 did: a security group" in filtered.summary
    assert "and neither did port 6443: the address is wrong or down" in dead.summary
    assert (filtered.evidence["api_answers"], dead.evidence["api_answers"]) == (True, False)


def test_a_name_that_is_not_api_int_is_mentioned_only_when_it_fails():
    internal = "https://internal.lab.test:6443"
    failed = told(Tried(URL, 5, problem="Name or service not known"), internal)
    assert standing(failed) == [("no_dns", "fail"), ("not_api_int", "warn")]
    assert failed[1].remedy == "Set openshift_node_bootstrap_server=https://internal.lab.test:22623."
    assert standing(told(Tried(URL, 5, [ANSWERED]), internal)) == [("ok", "pass")]
