import pytest

from tests.lab import config_server


@pytest.fixture
def small_site(hosts):
    """Two workers and a config server, for tests of the gate that need one real check and no cluster."""

    class SmallSite:
        workers = (hosts["worker-2"], hosts["worker-3"])
        server = config_server.ConfigServer(hosts["master-0"], port=config_server.PORT)

        def inventory(self, variables=None, line=None, **groups):
            settings = {"preflight_only": "mcs_endpoint", "openshift_node_bootstrap_server": self.server.url}
            groups = {"new_workers": [worker.name for worker in self.workers], **groups}
            return hosts.inventory({**settings, **(variables or {})}, line, **groups)

        def cut_off(self, worker):
            worker.nft("table inet f { chain o { type filter hook output priority 0; tcp dport 22623 reject; }; }")

    with SmallSite.server:
        yield SmallSite()
