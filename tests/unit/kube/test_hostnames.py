import pytest

from ansible_collections.scaleup.preflight.plugins.module_utils.core.hostnames import bypasses_proxy, same_host
from ansible_collections.scaleup.preflight.plugins.module_utils.sources.kube.objects import Node


@pytest.mark.parametrize(
    ("host", "no_proxy", "direct"),
    [
        ("api.example.com", "example.com", True),
        ("api.example.com", "other, .EXAMPLE.com", True),
        ("api.example.com", "*.example.com", True),
        ("api.example.com", "api.example.com:6443", True),
        ("api.example.com", "*", True),
        ("api.example.com", "api.example.com:443", False),
        ("api.example.com", "ample.com", False),
        ("api.example.com", ",,.", False),
        ("example.com", ".example.com", False),
        ("192.0.2.7", "192.0.2.0/24", True),
        ("192.0.2.7", ".2.7,192.0.3.0/24", False),
        ("2001:db8::7", "[2001:db8::7]:6443", True),
        ("127.0.0.1", "", True),
    ],
)
def test_no_proxy_is_read_as_oc_reads_it(host, no_proxy, direct):
    assert bypasses_proxy(host, 6443, no_proxy) is direct


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("Worker-1", "worker-1.example.com", True),
        ("worker-1", "worker-10", False),
        ("worker-1.a.com", "worker-1.b.com", False),
        ("192", "192.0.2.7", False),
    ],
)
def test_a_short_name_is_the_same_host_as_its_long_one(one, other, same):
    assert same_host(one, other) is same_host(other, one) is same


def test_a_node_goes_by_its_address_unless_that_is_loopback():
    node = Node("master-0", addresses=("192.0.2.7", "127.0.0.1"))

    assert [node.goes_by(name) for name in ("192.0.2.7", "127.0.0.1")] == [True, False]
