"""The documentation says what the code does."""

import re

import pytest
import yaml

from tests import generate
from tests.lab.tools import REPO

PAGES = [REPO / "README.md", *sorted((REPO / "docs").rglob("*.md"))]
STATS = ("preflight_verdict", "preflight_counts", "preflight_blocking_codes")
CHECKS = {check.name: check for check in generate.modules()}


def argument_spec(name):
    check = CHECKS[name]
    return generate.plugin("module_utils.runner.module").module_options(check) if check.is_module else check.options


def test_the_cluster_role_the_action_group_the_entry_points_and_the_reference_are_up_to_date():
    stale = [path.name for path, text in generate.files().items() if not path.exists() or path.read_text() != text]

    assert stale == [], "run: make generate"
    assert all("| --- |" in text for path, text in generate.files().items() if path.suffix == ".md")


@pytest.mark.parametrize("name", CHECKS)
def test_a_modules_documentation_matches_its_argument_spec(name):
    def essentials(options):
        keys = ("type", "default", "elements", "aliases", "required")
        return {n: [o.get(key) for key in keys] + sorted(o.get("choices", [])) for n, o in options.items()}

    page = generate.documentation(name)
    documented = dict(page.get("options") or {})
    for fragment in page["extends_documentation_fragment"]:
        documented.update(generate.fragment(fragment))

    assert essentials(documented) == essentials(argument_spec(name))


@pytest.mark.parametrize("name", CHECKS)
def test_a_modules_examples_use_only_its_options(name):
    tasks = yaml.safe_load(generate.plugin(f"modules.{name}").EXAMPLES)

    assert {option for task in tasks for option in task[f"scaleup.preflight.{name}"] or {}} <= set(argument_spec(name))


def test_every_variable_that_the_role_reads_is_documented():
    source = "".join(path.read_text() for path in (REPO / "plugins").rglob("*.py"))

    elsewhere = "".join((REPO / "docs" / page).read_text() for page in ("role.md", "fleet.md", "checks/join_status.md"))

    assert set(re.findall(r'"(preflight_\w+)"', source)) <= {
        *generate.role_options(),
        *STATS,
        *re.findall(r"\w+", elsewhere),
    }


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_finding_codes_on_a_page_exist(page):
    text = page.read_text()
    codes = {f"{check.name}.{code.name}" for check in CHECKS.values() for code in check.all_codes}
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", text)
    named = re.findall(rf"(?<![\w/.])(?:{'|'.join(CHECKS)})\.(?!md\b|py\b|yml\b)[a-z_]+\b(?!\*)", text)

    assert [link for link in links if not (page.parent / link).exists()] == []
    assert set(named) <= codes
