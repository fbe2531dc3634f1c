"""The lab as fixtures. Servers last for the session; what a test sees of them is new each time."""

import pytest

from tests.lab import isolation, openshift, processes
from tests.lab.ansible import RELEASES, Controller
from tests.lab.hosts import Hosts
from tests.lab.kube import Cluster
from tests.lab.sites import Site3, Site4


@pytest.fixture(scope="session")
def _server3():
    with Cluster("1.17", port=8443 if isolation.is_active() else None) as cluster:
        yield cluster


@pytest.fixture(scope="session")
def _server4():
    with Cluster("1.34", port=6443 if isolation.is_active() else None) as cluster:
        yield cluster


@pytest.fixture(scope="session")
def _machine_network():
    return Hosts()


@pytest.fixture
def kube3(_server3):
    """A healthy OpenShift 3.11 cluster."""
    _server3.refill(openshift.KINDS_3, openshift.openshift3)
    return _server3


@pytest.fixture
def kube4(_server4):
    """A healthy OpenShift 4.18 cluster."""
    _server4.refill(openshift.KINDS_4, openshift.openshift4)
    return _server4


@pytest.fixture
def hosts(_machine_network):
    yield _machine_network
    _machine_network.reset()


@pytest.fixture
def site3(kube3, hosts):
    return Site3(kube3, hosts)


@pytest.fixture
def site4(kube4, hosts):
    with Site4(kube4, hosts) as site:
        yield site


@pytest.fixture(scope="session")
def new_controller(tmp_path_factory):
    """A function that makes a Controller for a release of Ansible."""
    bytecode = tmp_path_factory.mktemp("bytecode")
    return lambda release=None: Controller(tmp_path_factory.mktemp("controller"), release).start_quickly(bytecode)


@pytest.fixture
def ansible(new_controller):
    """The Ansible that is installed beside pytest."""
    return new_controller()


@pytest.fixture(params=RELEASES)
def every_ansible(request, new_controller):
    """Each supported generation of Ansible in turn."""
    return new_controller(request.param)


@pytest.fixture(params=["2.9", "newest"])
def any_ansible(request, new_controller):
    """The oldest and the newest. The incidents and the ways of stopping also run on the one between."""
    return new_controller(request.param)


@pytest.fixture
def blank_disk(tmp_path):
    """A real block device, which every lab host sees."""
    image = tmp_path / "disk.img"
    image.write_bytes(bytes(4 << 20))
    device = processes.run("losetup", "--find", "--show", image).stdout.strip()
    with open(device, "rb"):
        # Detaching a device that is open takes effect when it is closed, also if this process is killed.
        processes.run("losetup", "--detach", device)
        yield device
