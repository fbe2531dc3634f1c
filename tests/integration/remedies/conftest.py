import pytest

from tests.lab.operator import Operator


@pytest.fixture
def operator3(site3, ansible):
    return Operator(site3, ansible)


@pytest.fixture
def operator4(site4, ansible):
    return Operator(site4, ansible)
