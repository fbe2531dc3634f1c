"""A sick proxy or balancer is never mistaken for an empty or a healthy cluster, and is asked only once."""

import itertools
import json
import socket

import pytest

from ansible_collections.scaleup.preflight.plugins.module_utils.sources.kube import transport
from ansible_collections.scaleup.preflight.plugins.module_utils.sources.kube.cluster import Cluster
from tests.integration.kube.tasks import PATIENT, ask, ask_all
from tests.lab.addresses import LOOPBACK
from tests.lab.api_front import JSON, Front

HTML = {"Content-Type": "text/html"}
TEXT = {"Content-Type": "text/plain"}
BUSY = b"Too many requests, please try again later.\n"


def verdicts(front, timeout=PATIENT):
    return ask_all(Cluster({"kubeconfig": front.config}, timeout))


def only_for(word, fault):
    return lambda request, reply: fault(reply) if word in request.path else reply


def test_a_sound_front_changes_nothing(front):
    assert [result.codes for result in verdicts(front)] == [["ok"]] * 3


@pytest.mark.parametrize(
    ("fault", "sentence"),
    [
        (lambda body: (200, HTML, b"<html>Sign in</html>"), "HTTP 200 with a web page"),
        (lambda body: (404, HTML, b"<html>Not here</html>"), "HTTP 404 with a web page"),
        (lambda body: (401, HTML, b"<html>Who are you?</html>"), "HTTP 401 with a web page"),
        (lambda body: (403, TEXT, b"Denied by policy"), "something other than an API server"),
        (lambda body: (200, JSON, body[:-10]), "cut short"),
        (lambda body: (200, JSON, b"[" * 100_000), "cut short"),
        (lambda body: (200, {**JSON, "Content-Length": len(body)}, body[:-10]), "the connection broke"),
        (lambda body: (200, JSON, itertools.repeat(b" " * (1 << 20))), "larger than 64 MiB"),
    ],
    ids=["login page", "404 page", "401 page", "denied", "truncated", "nested", "broken off", "endless"],
)
def test_a_reply_that_is_not_the_apis(front, fault, sentence):
    front.fault = lambda request, reply: fault(reply[2])

    results = verdicts(front)

    assert [result.codes for result in results] == [["api_bad_reply"]] * 3
    assert sentence in results[0].summary
    assert len(front.requests) == 1


@pytest.mark.parametrize("reply", [(404, TEXT, b"default backend - 404"), (200, JSON, b'{"status": "ok"}')])
def test_another_service_at_that_address_is_no_empty_cluster(front, reply):
    front.fault = lambda *_: reply

    assert [result.status for result in verdicts(front)] == ["error"] * 3


def test_a_404_for_pods_is_not_a_missing_pod(front):
    front.fault = only_for("openshift-etcd/pods", lambda _: (404, TEXT, b"default backend - 404"))

    assert ask("control_plane", front.config).codes == ["api_bad_reply"]


def test_credentials_do_not_follow_a_redirect(front, steady4):
    with Front(steady4) as elsewhere:
        front.fault = lambda request, _: (307, {"Location": elsewhere.url + request.path}, b"")

        result = ask("csr_backlog", front.config)

    assert "a redirect" in result.summary
    assert elsewhere.requests == []


def test_a_trickle_is_a_timeout(front):
    def drops():
        while not front.stopped.wait(0.1):
            yield b" "

    front.fault = lambda *_: (200, JSON, drops())

    assert [result.codes for result in verdicts(front, timeout=1)] == [["api_timeout"]] * 3
    assert len(front.requests) <= 1


def test_a_passing_429_is_waited_out(front):
    refusals = [(429, {**TEXT, "Retry-After": wait}, BUSY) for wait in ("1", "0")]
    front.fault = lambda request, reply: refusals.pop() if refusals else reply

    assert ask("control_plane", front.config).codes == ["ok"]
    assert len({request.path for request in front.requests[:3]}) == 1


def test_a_429_that_asks_for_more_than_the_limit_is_not_waited_for(front):
    front.fault = lambda *_: (429, {**TEXT, "Retry-After": "3600"}, BUSY)

    assert [result.codes for result in verdicts(front)] == [["api_throttled"]] * 3
    assert len(front.requests) == 1


def test_a_lasting_429(front):
    front.fault = lambda *_: (429, {**TEXT, "Retry-After": "soon"}, BUSY)

    assert ask("csr_backlog", front.config, timeout=2).codes == ["api_throttled"]


def test_a_balancer_without_backends_is_asked_once(front):
    front.fault = lambda *_: (502, TEXT, b"Bad Gateway")

    assert [result.codes for result in verdicts(front)] == [["api_error"]] * 3
    assert len(front.requests) == 1


@pytest.mark.parametrize("status", [410, 500, 503])
def test_one_failing_resource_hides_no_other(front, status):
    front.fault = only_for("signingrequests", lambda _: (status, JSON, b'{"message": "illegal base64 data"}'))

    requests, plane, health = verdicts(front)

    assert f"HTTP {status} for certificatesigningrequests.certificates.k8s.io: illegal base64" in requests.summary
    assert (plane.codes, health.codes) == (["ok"], ["ok"])


def test_a_list_that_never_ends(front):
    page = json.dumps({"items": [], "metadata": {"continue": "again"}}).encode()
    front.fault = lambda *_: (200, JSON, page)

    assert "does not end" in ask("csr_backlog", front.config).summary


def test_slow_pages_that_each_bring_a_new_token_end_within_the_limit_for_all_replies(front, monkeypatch):
    monkeypatch.setattr(transport, "MOST_WAITS", 0.1)
    tokens = itertools.count(1)

    def page(*_):
        front.stopped.wait(0.2)
        return 200, JSON, json.dumps({"items": [], "metadata": {"continue": str(next(tokens))}}).encode()

    front.fault = page

    assert "took more than 1 s in all" in ask("csr_backlog", front.config, timeout=10).summary
    assert len(front.requests) <= 6


def test_a_list_that_would_fill_the_memory(front):
    tokens, nodes = itertools.count(1), [{"metadata": {"name": "node"}}] * 30_000

    def page(_):
        return 200, JSON, json.dumps({"items": nodes, "metadata": {"continue": str(next(tokens))}}).encode()

    front.fault = only_for("/nodes", page)

    assert "more than 100,000 nodes" in ask("control_plane", front.config).summary


def test_an_error_that_echoes_the_token_does_not_show_it(front):
    front.fault = lambda request, _: (500, JSON, json.dumps({"message": request.headers["Authorization"]}).encode())

    result = ask("csr_backlog", front.config)

    assert "Bearer ********" in result.summary
    assert front.config["users"][0]["user"]["token"][-20:] not in result.text


def test_a_list_that_always_expires_gives_no_count(front):
    page = json.dumps({"items": [], "metadata": {"continue": "next"}}).encode()
    front.fault = lambda request, _: (410, JSON, b"{}") if "continue" in request.path else (200, JSON, page)

    assert "expired each time" in ask("csr_backlog", front.config).summary


def test_a_port_that_does_not_speak_tls(front):
    front.tls = None

    result = ask("csr_backlog", front.config)

    assert (result.codes, "TLS handshake failed" in result.summary) == (["api_unreachable"], True)


@pytest.mark.root
def test_a_name_server_that_hangs_is_blamed_and_not_the_api(steady4):
    with socket.socket(type=socket.SOCK_DGRAM) as silent:
        silent.bind((LOOPBACK, 53))

        results = ask_all(Cluster({"kubeconfig": steady4.config(server="https://slow.lab.test:6443")}, 1))

    assert [result.codes for result in results] == [["api_unreachable"]] * 3
    assert "the look-up of its name did not finish" in results[0].summary
