"""Real TLS handshakes on loopback, and what the kubelet would make of each."""

import time
from dataclasses import replace

import pytest

from ansible_collections.scaleup.preflight.plugins.module_utils.checks.api_endpoint import judge as api_endpoint
from ansible_collections.scaleup.preflight.plugins.module_utils.checks.common.reachability import Attempt, Tried
from ansible_collections.scaleup.preflight.plugins.module_utils.core.clock import utc_now
from ansible_collections.scaleup.preflight.plugins.plugin_utils.probe import network
from tests.lab import pki
from tests.lab.config_server import ConfigServer

pytestmark = pytest.mark.filterwarnings("ignore:ssl.:DeprecationWarning")


@pytest.fixture
def server():
    with ConfigServer() as server:
        yield server


def probe(server, ca=None):
    ca = server.ca.cert if ca is None else ca
    return Tried.of(server.url, 30, network.head(f"{server.url}/healthz", 30, {"ca": ca}))


def told(tried, has_ca=True, ca_is_the_kubelets=True):
    (finding,) = api_endpoint.judge("node-2", api_endpoint.Seen(tried, has_ca, ca_is_the_kubelets), utc_now())
    return finding.name, finding.status.value, finding.summary


def changed(tried, **fields):
    return replace(tried, attempts=[replace(tried.attempts[0], **fields)])


@pytest.mark.parametrize(("status", "name"), [(200, "ok"), (401, "ok"), (403, "ok"), (503, "server_error")])
def test_an_anonymous_caller_may_be_turned_away(server, status, name):
    server.status = status
    assert told(probe(server))[0] == name
    assert "Authorization" not in server.requests[0].headers


@pytest.mark.parametrize("days", [pki.EXPIRED, (1, 30)])
def test_a_certificate_out_of_date(days):
    with ConfigServer(days=days) as server:
        assert told(probe(server))[:2] == ("certificate_out_of_date", "fail")


def test_dates_are_judged_by_the_hosts_clock_and_not_the_controllers(server):
    tried = changed(probe(server), clock=86400.0, date=None)
    assert told(tried)[2].startswith("By this host's clock it is 1970-01-02 00:00 UTC")


def test_a_certificate_for_another_name(server):
    server.present(server.ca.issue("router", names=["*.apps.lab.test"]))
    assert told(probe(server))[2].endswith("is for *.apps.lab.test, not for 127.0.0.1.")


def test_a_wildcard_covers_one_label(server):
    server.present(server.ca.issue("api", names=["*.lab.test"]))
    tried = probe(server)
    assert told(replace(tried, url="https://api.lab.test:6443"))[0] == "ok"
    assert told(replace(tried, url="https://api.prod.lab.test:6443"))[:2] == ("certificate_wrong_name", "fail")


def test_another_clusters_certificate_blocks_only_if_the_kubelets_ca_is_known(server):
    tried = probe(server, pki.Authority("other").cert)
    assert told(tried)[:2] == ("certificate_untrusted", "fail")
    assert told(tried, ca_is_the_kubelets=False)[:2] == ("certificate_untrusted", "warn")


def test_the_signer_may_be_anywhere_in_the_bundle(server):
    assert told(probe(server, pki.Authority("old", pki.EXPIRED).cert + server.ca.cert))[0] == "ok"


def test_without_a_ca_it_does_not_pass(server):
    assert told(probe(server, ""), has_ca=False)[:2] == ("no_ca", "warn")


def test_a_server_that_goes_away_before_it_is_verified(server):
    def answer(request):
        server.stop()
        return 200, {}, b""

    server.answer = answer
    assert told(probe(server))[:2] == ("certificate_unverified", "error")


@pytest.mark.parametrize(
    ("offset", "words"), [(-600, "10 minutes ahead of the API"), (3 * 3600, "3 hours behind the API"), (5, "answers")]
)
def test_the_skew_is_measured_against_the_servers_date(server, offset, words):
    server.now = lambda: time.time() + offset
    name, _, summary = told(probe(server))
    assert words in summary
    assert name == ("ok" if offset == 5 else "clock_skew")


@pytest.mark.parametrize(
    ("outcome", "name"),
    [
        ("timeout", "timeout"),
        ("refused", "refused"),
        ("no_route", "no_route"),
        ("tls", "tls_failed"),
        ("stalled", "no_reply"),
    ],
)
def test_an_api_out_of_reach_is_not_blamed_on_the_config_server(outcome, name):
    tried = Tried("https://api-int.lab.test:6443", 5, [Attempt("10.0.0.5", outcome, "10.0.0.21")])
    (finding,) = api_endpoint.judge("node-2", api_endpoint.Seen(tried), utc_now())
    assert (finding.name, finding.status.value) == (name, "fail")
    assert "6443" in finding.summary
    assert "joined" not in finding.remedy


def test_dns_that_hangs_leaves_the_question_open():
    assert told(Tried("https://api-int.lab.test:6443", 5, dns_silent=True))[:2] == ("dns_timeout", "error")
