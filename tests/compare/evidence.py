"""Writes into docs/comparison.md what each finding code rests on."""

import re
import sys

from tests import generate
from tests.compare import states_3, states_4
from tests.lab.tools import REPO

PAGE = REPO / "docs/comparison.md"

# Codes whose fault `make test` plants in a real server, program or network, which then fails as the code says.
REAL_PART = {
    "etcd_ca": "file_missing file_unusable key_mismatch serial_in_use",
    "etcd_health": "no_answer no_leader member_unhealthy member_unstarted quorum_at_risk",
    "api_endpoint": "no_dns timeout certificate_out_of_date certificate_wrong_name certificate_untrusted",
    "mcs_endpoint": "dns_timeout",
}


def section():
    states = [*states_4.STATES, *states_3.STATES]
    played = {code for state in states for code in (*state.blocks, state.warns) if code}
    rows = [
        "| Check | Shown against the real playbook | Shown against a real part | Read from source |",
        "|---" * 4 + "|",
    ]
    for check in generate.checks():
        columns = [], [], []
        for code in check.codes:
            if code.status.value not in ("pass", "skip"):
                is_real = code.name in REAL_PART.get(check.name, "").split()
                columns[0 if f"{check.name}.{code.name}" in played else 1 if is_real else 2].append(f"`{code.name}`")
        rows.append(f"| [{check.name}](checks/{check.name}.md) | {' | '.join(map(', '.join, columns))} |")
    return "\n".join(rows)


def page():
    pattern = r"(?s)(?<=<!-- evidence -->\n).*(?=<!-- /evidence -->)"
    return re.sub(pattern, lambda _: f"{section()}\n", PAGE.read_text())


if __name__ == "__main__":
    sys.path.insert(0, str(REPO / "collections"))
    PAGE.write_text(page())
