"""The URL that scaleup.yml derives, with its own Jinja expression as the oracle."""

import re
from urllib.parse import urlsplit

import jinja2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.scaleup.preflight.plugins.module_utils.checks.common.bootstrap_url import (
    has_port,
    same_cluster,
)
from ansible_collections.scaleup.preflight.plugins.module_utils.core.findings import Stop
from ansible_collections.scaleup.preflight.plugins.module_utils.core.urls import checked_url
from ansible_collections.scaleup.preflight.plugins.module_utils.playbooks.releases import Playbook

JINJA = jinja2.Environment()
JINJA.filters["regex_replace"] = lambda value, pattern, replacement: re.sub(pattern, replacement, value)


def upstream(rewrite):
    return JINJA.from_string("{{ server.split(':')[0:-1] | join(':') " + rewrite + " }}:{{ port }}")


ORACLES = {
    **dict.fromkeys(range(1, 4), upstream("")),
    **dict.fromkeys(range(4, 13), upstream("| regex_replace('://api', '://api-int')")),
    **dict.fromkeys(range(13, 19), upstream("| regex_replace('://api-int|://api', '://api-int')")),
}

labels = st.sampled_from(["api", "api-int", "apigw", "API", "my-api", "prod", "test"])
names = st.lists(labels, min_size=1, max_size=4).map(".".join)
addresses = st.ip_addresses().map(lambda address: f"[{address}]" if address.version == 6 else str(address))
ports = st.integers(1, 65535)
servers = st.builds(
    "https://{}{}{}".format,
    names | addresses,
    st.just("") | ports.map(":{}".format),
    st.sampled_from(["", "/", "/k8s/api"]),
)


@pytest.mark.parametrize("minor", [3, 4, 12, 13, 18])
@given(server=servers | st.text(":/api-nt.[]1"), port=ports)
def test_derivation_is_upstreams_for_any_server(minor, server, port):
    assert Playbook.of((4, minor, 0)).bootstrap_server(server, port) == ORACLES[minor].render(server=server, port=port)


@given(servers)
def test_a_missing_port_is_seen_whatever_else_has_colons(server):
    assert has_port(server) == (urlsplit(server).port is not None)


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("https://api.prod.test:6443", "https://api-int.prod.test:6443/", True),
        ("https://API.prod.test.:443", "https://api.prod.test", True),
        ("https://[fd00::1]:6443", "https://[fd00::1]", True),
        ("https://[fd00::1]:6443", "https://[fd00::2]:6443", False),
        ("https://api.prod.test:6443", "https://api.stage.test:6443", False),
        ("https://[broken", "https://api.prod.test:6443", False),
    ],
)
def test_two_spellings_of_one_cluster_are_not_two_clusters(one, other, same):
    assert same_cluster(one, other) is same


@pytest.mark.parametrize(
    "url",
    ["https:22623/config/worker", "ftp://a/", "https://a:99999/", "https://a/x y", "https://a/\r\nX: 1", "https://[a/"],
)
def test_an_unusable_url_is_bad_input(url):
    with pytest.raises(Stop, match="url is not a usable URL"):
        checked_url(url, "url")


def test_a_url_with_a_password_is_refused_without_being_quoted():
    with pytest.raises(Stop) as stop:
        checked_url("https://me:hunter2@api-int.test:22623/config/worker", "url")
    assert "hunter2" not in repr(stop.value.finding)
