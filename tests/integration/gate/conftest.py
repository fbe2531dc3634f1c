import shutil

import pytest

from tests.lab import config_server, processes
from tests.lab.ansible import Controller
from tests.lab.tools import REPO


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


@pytest.fixture(scope="session")
def clone(tmp_path_factory):
    """A repository of the files as they are now, committed or not."""
    folder = tmp_path_factory.mktemp("clone")
    git = ["git", "-c", "safe.directory=*", "-c", "user.name=lab", "-c", "user.email=lab@lab.test"]
    for name in processes.run(*git, "ls-files", "-co", "--exclude-standard", cwd=REPO).stdout.splitlines():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if (REPO / name).is_symlink() or (REPO / name).exists():
            shutil.copy(REPO / name, folder / name, follow_symlinks=False)
    for command in (["init", "--quiet"], ["add", "--all"], ["commit", "--quiet", "--message", "All"]):
        processes.run(*git, *command, cwd=folder)
    return folder


@pytest.fixture(scope="session")
def tarball(clone, tmp_path_factory):
    builder = Controller(tmp_path_factory.mktemp("builder"))
    assert builder.run("ansible-galaxy", "collection", "build", clone, "--output-path", builder.dir).rc == 0
    return next(builder.dir.glob("scaleup-preflight-*.tar.gz"))
