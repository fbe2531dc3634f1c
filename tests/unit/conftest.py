import pytest


@pytest.fixture
def cluster():
    """OpenShift 4.18 on AWS with one healthy MachineSet, as plain data."""
    # The collection can be imported only after pytest-ansible has installed Ansible's loader.
    from tests.lab import plain_cluster

    return plain_cluster.healthy()
