import pytest

from tests.lab import openshift
from tests.lab.api_front import Front


@pytest.fixture(scope="module")
def steady4(_server4):
    """A healthy 4.x cluster for a whole file of tests, none of which changes it."""
    _server4.refill(openshift.KINDS_4, openshift.openshift4)
    return _server4


@pytest.fixture
def front(steady4):
    with Front(steady4) as front:
        front.config = steady4.config("fronted", token=True, server=front.url)
        yield front
