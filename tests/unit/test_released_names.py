"""What has been released keeps working: names may be added to released.yml, never taken out."""

from pathlib import Path

import pytest
import yaml

from tests import generate
from tests.unit.test_documentation import CHECKS, argument_spec

RELEASED = yaml.safe_load(Path(__file__).with_name("released.yml").read_text())


@pytest.mark.parametrize("name", RELEASED["checks"])
def test_a_released_check_keeps_its_options_and_codes(name):
    released = RELEASED["checks"][name]

    assert set(released["options"]) <= set(argument_spec(name))
    assert set(released["codes"]) <= {code.name for code in CHECKS[name].all_codes}


def test_the_role_keeps_its_variables():
    assert set(RELEASED["variables"]) <= set(generate.role_options())


@pytest.mark.parametrize("name", CHECKS)
def test_a_code_has_one_meaning(name):
    names = [code.name for code in CHECKS[name].all_codes]

    assert len(names) == len(set(names))
