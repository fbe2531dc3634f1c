"""`make docs`: fill the reference part of each page from the source."""

import importlib
import re
import string
import sys

import yaml

from tests.lab.tools import REPO

PACKAGE = "ansible_collections.scaleup.preflight.plugins"
REFERENCE = re.compile(r"(?<=<!-- reference -->\n).*?(?=<!-- /reference -->)", re.DOTALL)


def plugin(name):
    return importlib.import_module(f"{PACKAGE}.{name}")


def checks():
    return plugin("plugin_utils.checks.registry").CHECKS


def documentation(module):
    return yaml.safe_load(plugin(f"modules.{module}").DOCUMENTATION)


def fragment(name):
    """The options of a fragment that is named as in extends_documentation_fragment."""
    file, _, part = name.replace("scaleup.preflight.", "").partition(".")
    text = getattr(plugin(f"doc_fragments.{file}").ModuleDocFragment, part.upper() or "DOCUMENTATION")
    return yaml.safe_load(text)["options"]


def role_options():
    specs = yaml.safe_load((REPO / "roles/preflight/meta/argument_specs.yml").read_text())
    return specs["argument_specs"]["main"]["options"]


def pages():
    """Each page that has a reference part, and its text as it should be."""
    declared = plugin("plugin_utils.checks.base").declared_codes
    shared = declared(plugin("module_utils.findings"), plugin("plugin_utils.visit"))
    shared.append(plugin("module_utils.hostfiles").DENIED)
    parts = {f"checks/{check.name}.md": _check_reference(check) for check in checks()}
    parts["results.md"] = _codes_table("CHECK", shared)
    parts["role.md"] = _table(["Variable", "Meaning"], [[f"`{n}`", _about(o)] for n, o in role_options().items()])
    parts["cluster-access.md"] = "\n".join(
        [
            "## Options\n",
            _options_table(fragment("cluster")),
            "## Finding codes\n",
            _codes_table("CHECK", declared(plugin("module_utils.kube.errors"))),
        ]
    )
    paths = {REPO / "docs" / name: part for name, part in parts.items()}
    return {path: REFERENCE.sub(lambda _, part=part: part, path.read_text()) for path, part in paths.items()}


def _check_reference(check):
    doc = documentation(check.name)
    fragments = doc["extends_documentation_fragment"]
    options = {**doc.get("options", {}), **(fragment("common.timeout") if "timeout" in str(fragments) else {})}
    cluster = ["It also takes the [cluster options](../cluster-access.md#options).\n"]
    others = "the [shared codes](../results.md#shared-codes)"
    others += " and the [cluster's](../cluster-access.md#finding-codes)" if check.reads_cluster else ""
    return "\n".join(
        [
            "## Options\n",
            _options_table(options),
            *(cluster if "scaleup.preflight.cluster" in fragments else []),
            "## Finding codes\n",
            _codes_table(check.name, check.own_codes()),
            f"It can also give {others}.\n",
        ]
    )


def _options_table(options):
    def default(option):
        value = option.get("default")
        return "required" if option.get("required") else "" if value in (None, []) else f"`{value}`"

    rows = [[f"`{name}`", default(option), _about(option)] for name, option in options.items()]
    return _table(["Option", "Default", "Meaning"], rows)


def _about(option):
    text = option["description"]
    text = text if isinstance(text, str) else " ".join(text)
    choices = f" One of {', '.join(f'`{choice}`' for choice in option['choices'])}." if "choices" in option else ""
    return re.sub(r"\b[CIM]\(([^)]*)\)", r"`\1`", text) + choices


def _codes_table(check, codes):
    def status(code):
        return f"{code.status.value}. {code.note}" if code.note else code.status.value

    rows = [[f"`{check}.{code.name}`", status(code), _sample(code.summary), _sample(code.remedy)] for code in codes]
    return _table(["Code", "Status", "Says", "Fix"], rows)


def _sample(template):
    """A message with its blanks named."""
    return "".join(
        re.sub(r"([*<\[])", r"\\\1", text) + (f"‹{name}›" if name else "")  # noqa: RUF001
        for text, name, _, _ in string.Formatter().parse(template)
    )


def _table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |\n" for line in lines)


if __name__ == "__main__":
    sys.path.insert(0, str(REPO / "collections"))
    for page, text in pages().items():
        page.write_text(text)
