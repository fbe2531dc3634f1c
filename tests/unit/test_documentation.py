"""The documentation says what the code does."""

import re

import pytest
import yaml

from tests import docs
from tests.lab.tools import REPO

PAGES = [REPO / "README.md", *sorted((REPO / "docs").rglob("*.md"))]
CHECKS = {check.name: check for check in docs.checks()}


def argument_spec(name):
    if name == "inventory":
        return docs.plugin("action.inventory").OPTIONS
    timeout = docs.plugin("module_utils.waiting").TIMEOUT_OPTION
    return getattr(docs.plugin(f"modules.{name}"), "OPTIONS", None) or {**CHECKS[name].options, **timeout}


def test_the_generated_reference_is_up_to_date():
    stale = [path.name for path, text in docs.pages().items() if path.read_text() != text or "| --- |" not in text]

    assert stale == [], "run: make docs"


@pytest.mark.parametrize("name", CHECKS)
def test_a_modules_documentation_matches_its_argument_spec(name):
    def essentials(options):
        keys = ("type", "default", "elements", "aliases", "required")
        return {n: [o.get(key) for key in keys] + sorted(o.get("choices", [])) for n, o in options.items()}

    page = docs.documentation(name)
    documented = dict(page.get("options") or {})
    for fragment in page["extends_documentation_fragment"]:
        documented.update(docs.fragment(fragment))

    assert essentials(documented) == essentials(argument_spec(name))


@pytest.mark.parametrize("name", CHECKS)
def test_a_modules_examples_use_only_its_options(name):
    tasks = yaml.safe_load(docs.plugin(f"modules.{name}").EXAMPLES)

    assert {option for task in tasks for option in task[f"scaleup.preflight.{name}"] or {}} <= set(argument_spec(name))


def test_the_action_group_holds_every_module_with_the_cluster_options():
    group = yaml.safe_load((REPO / "meta/runtime.yml").read_text())["action_groups"]["cluster"]

    assert sorted(group) == sorted(name for name in CHECKS if "kubeconfig" in argument_spec(name))


def test_every_variable_that_the_role_reads_is_documented():
    source = "".join(path.read_text() for path in (REPO / "plugins/plugin_utils").rglob("*.py"))

    assert set(re.findall(r'(?:setting|number)\("(preflight_\w+)"', source)) <= set(docs.role_options())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_finding_codes_on_a_page_exist(page):
    text = page.read_text()
    codes = {code for codes in docs.plugin("plugin_utils.checks.registry").full_codes().values() for code in codes}
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", text)
    named = re.findall(rf"(?<![\w/.])(?:{'|'.join(CHECKS)})\.(?!md\b|py\b|yml\b)[a-z_]+\b(?!\*)", text)

    assert [link for link in links if not (page.parent / link).exists()] == []
    assert set(named) <= codes
