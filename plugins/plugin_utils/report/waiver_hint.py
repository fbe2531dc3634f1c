"""Build the waiver option that a blocked run prints. It covers only the findings that block."""

from __future__ import annotations

import json
import re
import shlex
from typing import Iterator, Sequence

from ..gate.policy import GATE
from ..gate.waiving import PLACEHOLDER
from .model import Json

WAY_OUT = "To go ahead anyway, add this option with your reason for WHY. It replaces any other preflight_waive:"
MOST_WAIVED_BY_NAME = 3

_NEVER_OFFERED = (f"{GATE}.", "inventory.nothing_to_add")
_WHOLE_RUN = ("cluster", "controller", "input", "inventory", "kubeconfig", "localhost", "scale-up")
# Ansible renders the option as a template, so other text is left out of it.
_PLAIN_NAME = re.compile(r"[\w.:/@-]+", re.ASCII)


def waiver_option(report: Json) -> str | None:
    """Return the -e option, or None if waiving is not a way forward. It repeats the waivers that -e would replace."""
    blocking = [finding for result in report["results"] for finding in result["findings"] if finding["blocks"]]
    if "watch" in report or not blocking or not all(map(_is_worth_waiving, blocking)):
        return None
    new_hosts = report.get("scope", {}).get("hosts", ())
    waivers = list(report["policy"]["waivers"])
    for code in dict.fromkeys(finding["code"] for finding in blocking):
        findings = [finding for finding in blocking if finding["code"] == code]
        waivers += [{"code": code, **limit, "reason": PLACEHOLDER} for limit in _limits(findings, new_hosts)]
    return f"-e {shlex.quote(json.dumps({'preflight_waive': waivers}))}"


def _is_worth_waiving(finding: Json) -> bool:
    """Whether to offer a waiver. Waiving bad input or an unread cluster would pass something that was never checked."""
    code = finding["code"]
    return not (code.startswith(_NEVER_OFFERED) or code.endswith(".bad_input") or finding.get("cluster_unread"))


def _limits(findings: Sequence[Json], new_hosts: Sequence[str]) -> Iterator[Json]:
    """Yield the keys that limit each waiver to one site rule, or to one of a few hosts or objects."""
    rules = dict.fromkeys(finding["evidence"].get("rule") for finding in findings)
    subjects = dict.fromkeys(finding["subject"] for finding in findings)
    are_names = all(_PLAIN_NAME.fullmatch(subject) and subject not in _WHOLE_RUN for subject in subjects)
    if findings[0]["code"].startswith("site_rules.") and all(rules):
        yield from ({"rule": rule} for rule in rules)
    elif are_names and len(subjects) <= MOST_WAIVED_BY_NAME and set(subjects) != set(new_hosts):
        yield from ({"host": subject} for subject in subjects)
    else:
        yield {}
