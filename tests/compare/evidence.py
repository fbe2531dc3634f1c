"""Writes into docs/comparison.md the totals of the recorded run, and what each finding code rests on."""

import re
import sys
import textwrap
from pathlib import Path

from tests import generate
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


def recorded():
    """For each row of the table that `make compare` printed, the state's name and the verdict."""
    return dict(re.findall(r"(?m)^\| ([^|]+) \|.*\| (agree|differ|SURPRISE)[^|]* \|$", RECORD.read_text()))


def totals():
    rows = recorded()
    verdicts, remedied = list(rows.values()), len(rows.keys() - STATES.keys())
    said = (
        f"The [recorded run](../tests/compare/{RECORD.name}) has {len(rows)} states, {remedied} of them after a "
        f"remedy: {verdicts.count('agree')} agree, {verdicts.count('differ')} differ as intended, "
        f"and {verdicts.count('SURPRISE')} surprise."
    )
    reasons = {}
    for name in (name for name, verdict in rows.items() if verdict == "differ"):
        reasons.setdefault(STATES[name].differs, []).append(f"`{name}`")
    table = [f"| {', '.join(names)} | {reason} |" for reason, names in reasons.items()]
    return "\n".join([textwrap.fill(said, 120), "", "| Differs | Why |", "|---|---|", *table])


def evidence():
    shown = [STATES[name] for name, verdict in recorded().items() if name in STATES and verdict != "SURPRISE"]
    played = {code for state in shown for code in (*state.blocks, state.warns)}
    rows = ["| Check | Against the real playbook | Against a real part | Read from source |", "|---|---|---|---|"]
    for check in generate.checks():
        columns = [], [], []
        for code in check.codes:
            if code.status.value not in ("pass", "skip"):
                is_real = code.name in REAL_PART.get(check.name, "").split()
                columns[0 if f"{check.name}.{code.name}" in played else 1 if is_real else 2].append(f"`{code.name}`")
        rows.append(f"| [{check.name}](checks/{check.name}.md) | {' | '.join(map(', '.join, columns))} |")
    return "\n".join(rows)


def page():
    def filled(marker):
        text = {"totals": totals, "evidence": evidence}[marker[1]]()
        return f"<!-- {marker[1]} -->\n{text}\n<!-- /{marker[1]} -->"

    return re.sub(r"(?s)<!-- (\w+) -->.*?<!-- /\1 -->", filled, PAGE.read_text())


if __name__ == "__main__":
    sys.path.insert(0, str(REPO / "collections"))
    PAGE.write_text(page())
