"""Writes into docs/comparison.md the totals of the recorded run, and what each finding code rests on."""

import re
import sys
import textwrap
from pathlib import Path
from typing import NamedTuple

from tests import generate
from tests.compare.state import THOROUGH, WITHOUT
from tests.compare.states import STATES
from tests.lab.tools import REPO

PAGE = REPO / "docs/comparison.md"
RECORD = Path(__file__).with_name("recorded_run.md")

# Codes whose fault `make test` plants in a real part.
REAL_PART = {
    "etcd_ca": "file_missing file_unusable key_mismatch serial_in_use",
    "etcd_health": "no_answer no_leader member_unhealthy member_unstarted quorum_at_risk",
    "api_endpoint": "no_dns timeout certificate_out_of_date certificate_wrong_name certificate_untrusted",
    "mcs_endpoint": "no_dns dns_timeout timeout refused no_route certificate_out_of_date certificate_wrong_name "
    "certificate_untrusted",
    "playbook_needs": "no_login",
    "csr_backlog": "not_issued",
    "image_pull": "unreachable untrusted refused not_mirrored",
}


class Recorded(NamedTuple):
    """A row of the table that `make compare` printed."""

    gate: str
    playbook: str
    verdict: str

    @property
    def gate_passes(self):
        return self.gate.startswith(("passes", f"{THOROUGH}, passes"))

    @property
    def playbook_fails(self):
        return self.playbook.startswith("stops at")


def rows():
    """Return the rows by the state's name. A later row replaces an earlier one."""
    found = re.findall(r"(?m)^\| ([^|]+) \| ([^|]+) \| (.+) \| (agree|differ|SURPRISE)[^|]* \|$", RECORD.read_text())
    return {name: Recorded(*row) for name, *row in found}


def recorded():
    """Return each state's verdict."""
    return {name: row.verdict for name, row in rows().items()}


def totals():
    every = rows()
    verdicts, remedied = [row.verdict for row in every.values()], len(every.keys() - STATES.keys())
    said = (
        f"The [recorded run](../tests/compare/{RECORD.name}) has {len(every)} states, {remedied} of them after a "
        f"remedy: {verdicts.count('agree')} agree, {verdicts.count('differ')} differ for a reason given below, "
        f"and {verdicts.count('SURPRISE')} surprise."
    )
    parts = textwrap.fill(said, 120), _outcomes(every.values()), _passes(every), _thorough(every), _blocks(every)
    return "\n\n".join(parts)


def _outcomes(every):
    table = ["| The playbook | States | The gate passed | The gate blocked |", "|---|---|---|---|"]
    outcomes = {
        "completes": "Ran to its end",
        "gets past": "Was ended after the task in question",
        "stops at": "Failed",
    }
    for start, outcome in outcomes.items():
        passes = [row.gate_passes for row in every if row.playbook.startswith(start)]
        table.append(f"| {outcome} | {len(passes)} | {passes.count(True)} | {passes.count(False)} |")
    return "\n".join(table)


def _passes(every):
    names = [name for name, row in every.items() if row.gate_passes and row.playbook_fails]
    warned = sum(bool(name in STATES and STATES[name].warns) for name in names)
    said = (
        f"In {len(names)} states the gate passed and the playbook failed. The gate warned of the cause in {warned} of "
        f"them, and missed it in {len(names) - warned}."
    )
    return f"### The gate passed, and the playbook failed\n\n{textwrap.fill(said, 120)}\n\n{_reasons(names)}"


def _thorough(every):
    names = [f"`{name}`" for name, row in every.items() if row.gate.endswith(f"{WITHOUT}, passes")]
    said = (
        f"In {len(names)} more states the gate blocked only with `preflight_thorough`. They were also run without it. "
        f"The gate then passed, although the playbook failed: {', '.join(names)}."
    )
    return f"### States that need preflight_thorough\n\n{textwrap.fill(said, 120)}"


def _blocks(every):
    names = [name for name, row in every.items() if not row.gate_passes and not row.playbook_fails]
    return f"### The gate blocked, and the playbook went on\n\n{_reasons(names)}"


def _reasons(names):
    reasons = {}
    for name in names:
        reasons.setdefault((name in STATES and STATES[name].differs) or "A surprise.", []).append(f"`{name}`")
    table = [f"| {', '.join(alike)} | {reason} |" for reason, alike in reasons.items()]
    return "\n".join(["| State | Why |", "|---|---|", *table])


def evidence():
    shown = [STATES[name] for name, verdict in recorded().items() if name in STATES and verdict != "SURPRISE"]
    played = {code for state in shown for code in (*state.blocks, state.warns)}
    table = ["| Check | Against the real playbook | Against a real part | Read from source |", "|---|---|---|---|"]
    for check in generate.checks():
        columns = [], [], []
        for code in check.codes:
            if code.status.value not in ("pass", "skip"):
                is_real = code.name in REAL_PART.get(check.name, "").split()
                columns[0 if f"{check.name}.{code.name}" in played else 1 if is_real else 2].append(f"`{code.name}`")
        table.append(f"| [{check.name}](checks/{check.name}.md) | {' | '.join(map(', '.join, columns))} |")
    return "\n".join(table)


def page():
    def filled(marker):
        text = {"totals": totals, "evidence": evidence}[marker[1]]()
        return f"<!-- {marker[1]} -->\n{text}\n<!-- /{marker[1]} -->"

    return re.sub(r"(?s)<!-- (\w+) -->.*?<!-- /\1 -->", filled, PAGE.read_text())


if __name__ == "__main__":
    sys.path.insert(0, str(REPO / "collections"))
    PAGE.write_text(page())
