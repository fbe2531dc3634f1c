"""The clouds as fixtures."""

import os

import pytest

from tests.lab import processes
from tests.lab.aws_cloud import Aws, Vpc
from tests.lab.openstack_cloud import Installation, OpenStack


@pytest.fixture(scope="session")
def openstack(tmp_path_factory):
    python = "/usr/bin/python3"
    if (
        not os.path.exists(python)
        or processes.run(python, "-I", "-c", "import keystone, neutron", check=False).returncode
    ):
        pytest.skip("needs Debian's python3-neutron and python3-keystone, which only root can install")
    with OpenStack(tmp_path_factory.mktemp("openstack")) as cloud:
        yield cloud


@pytest.fixture
def project(openstack):
    return openstack.project()


@pytest.fixture(scope="session")
def incident(openstack):
    """Worker 10.0.0.21 has the floating IP 203.0.113.21, and 10.0.0.22 has none. Shared, so not to be changed."""
    installation = Installation(openstack.project())
    installation.worker("worker-0", "10.0.0.21", floating_ip="203.0.113.21")
    installation.worker("worker-1", "10.0.0.22")
    return installation


@pytest.fixture(scope="session")
def _moto(tmp_path_factory):
    with Aws(tmp_path_factory.mktemp("aws")) as cloud:
        yield cloud


@pytest.fixture
def aws(_moto, monkeypatch):
    _moto.reset()
    for name, value in _moto.environment.items():
        monkeypatch.setenv(name, value)
    return _moto


@pytest.fixture
def vpc(aws):
    return Vpc(aws)
