"""The state of the kubelet and the container runtime, and what the kubelet's journal says."""

import re

from .support import output_of

MYPY = False
if MYPY:
    from typing import Any, Dict, List, Optional

JOURNAL_LINES = 5000
LONGEST_LINE = 1000


def node(kubelets, others, patterns, credentials, seconds):
    # type: (List[str], List[str], List[str], str, float) -> Dict[str, Any]
    """Return each installed unit's state, and for each pattern the last line of the kubelet's journal that matches it.

    The lines are in the journal's order. They are None if it cannot be read. Credentials never leave the host.
    """
    states = {unit: _state(unit, seconds) for unit in kubelets + others}
    kubelet = next((unit for unit in kubelets if states[unit]), None)
    command = [
        "journalctl",
        "--unit=%s" % kubelet,
        "--lines=%d" % JOURNAL_LINES,
        "--output=cat",
        "--quiet",
        "--no-pager",
    ]
    journal = (output_of(command, seconds) or "").splitlines() if kubelet else []
    last = {}
    for pattern in map(re.compile, patterns):
        for number in range(len(journal) - 1, -1, -1):
            if pattern.search(journal[number]):
                last[number] = re.sub(credentials, "***", journal[number])[:LONGEST_LINE]
                break
    return {
        "units": {unit: state for unit, state in states.items() if state},
        "lines": [last[number] for number in sorted(last)] if journal else None,
    }


def _state(unit, seconds):
    # type: (str, float) -> Optional[str]
    """Return None for a unit that is not installed, and `unknown` if systemd does not answer."""
    shown = output_of(["systemctl", "show", "--property=LoadState,ActiveState", unit], seconds) or ""
    fields = dict(line.split("=", 1) for line in shown.splitlines() if "=" in line)
    return None if fields.get("LoadState") == "not-found" else fields.get("ActiveState", "unknown")
