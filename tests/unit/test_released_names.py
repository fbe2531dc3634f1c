"""What has been released keeps working. Every public name is in released.yml, and none is ever taken out."""

from pathlib import Path

import pytest
import yaml

from tests import generate
from tests.lab.tools import REPO
from tests.unit.test_documentation import CHECKS, argument_spec

RELEASED = yaml.safe_load(Path(__file__).with_name("released.yml").read_text())
POLICY = generate.plugin("plugin_utils.gate.policy")
SHARED = {
    "codes": [
        *generate.plugin("module_utils.core.findings").CODES,
        *generate.plugin("module_utils.sources.hosts.errors").CODES,
    ],
    "cluster_codes": generate.plugin("module_utils.sources.kube.errors").CODES,
}
CLUSTER_OPTIONS = generate.plugin("module_utils.sources.kube.options").CLUSTER_OPTIONS


def spellings(spec):
    return {spelling for name, option in spec.items() for spelling in (name, *option.get("aliases", ()))}


def fields_in(schema, path=""):
    for name, inner in schema.get("properties", {}).items():
        yield f"{path}{name}"
        yield from fields_in(inner, f"{path}{name}.")
    for name, inner in schema.get("$defs", {}).items():
        yield from fields_in(inner, f"{name}.")


def public_names():
    settings = generate.plugin("plugin_utils.gate.settings")
    playbooks = sorted((REPO / "playbooks").glob("*.yml"))
    return {
        "playbooks": {path.stem for path in playbooks},
        "variables": {*generate.role_options(), *settings.WATCH_VARIABLES, *settings.FLEET_VARIABLES},
        "waiver_keys": set(POLICY._WAIVER_KEYS),
        "rule_keys": set(generate.plugin("module_utils.checks.site_rules.rules").KEYS),
        "report_fields": set(fields_in(yaml.safe_load((REPO / "docs/preflight.schema.json").read_text()))),
        "cluster_options": spellings(CLUSTER_OPTIONS),
        **{name: {code.name for code in codes} for name, codes in SHARED.items()},
    }


@pytest.mark.parametrize("kind", public_names())
def test_the_public_names_are_exactly_the_released_ones(kind):
    assert public_names()[kind] == set(RELEASED[kind])


def test_every_module_is_released():
    assert set(CHECKS) == set(RELEASED["checks"])


@pytest.mark.parametrize("name", RELEASED["checks"])
def test_a_modules_options_and_codes_are_exactly_the_released_ones(name):
    released = RELEASED["checks"][name]
    shared = released.get("shares", ())
    options = {*released["options"], *(RELEASED["cluster_options"] if "cluster_options" in shared else ())}
    codes = {*released["codes"], *RELEASED["codes"], *(RELEASED["cluster_codes"] if "cluster_codes" in shared else ())}

    assert spellings(argument_spec(name)) - {"inventory_values"} == options
    assert {code.name for code in CHECKS[name].all_codes} == codes


@pytest.mark.parametrize("name", CHECKS)
def test_a_code_has_one_meaning(name):
    names = [code.name for code in CHECKS[name].all_codes]

    assert len(names) == len(set(names))
