"""One cluster for all the tests of a file, put back between them, which is far quicker than filling it anew."""

import pytest

from tests.lab import machines, openshift


@pytest.fixture(scope="module")
def _healthy(_server4):
    _server4.reset(keep=(*openshift.KINDS_4, *machines.KINDS))
    before = _server4.store.keys()
    openshift.openshift4(_server4)
    machines.install(_server4)
    keys = _server4.store.keys()
    return keys, {key: _server4.store.get(key) for key in keys - before if "apiextensions" not in key}


@pytest.fixture
def cluster(_server4, _healthy):
    """OpenShift 4.18 on AWS, with one healthy MachineSet."""
    keys, objects = _healthy
    _server4.store.delete_all_but(keys)
    _server4.store.put(objects)
    return _server4
