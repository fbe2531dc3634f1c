"""Apply the waivers to a run's findings."""

from __future__ import annotations

from collections import Counter
from datetime import datetime
from typing import Any, Collection, Dict, Iterator, Sequence

from ...module_utils.core.findings import WARN, Status
from .overlaps import Fault, fault_of
from .policy import GATE, Policy, Waiver

Json = Dict[str, Any]

# The reason in the waiver that a blocked run offers.
PLACEHOLDER = "WHY"


class Waiving:
    """Applies waivers to the findings that they can cover. `hosts` are the inventory's hosts."""

    def __init__(self, results: Sequence[Json], policy: Policy, hosts: Collection[str]) -> None:
        self._policy, self._hosts = policy, hosts
        self._findings = [
            (result, finding, fault_of(finding))
            for result in results
            for finding in result["findings"]
            if Status(finding["status"]).rank >= WARN.rank and result["check"] != GATE
        ]
        self._reported = {(result["check"], fault.key) for result, _, fault in self._findings if fault}

    def mark_shared_causes(self) -> None:
        """Give the same `cause` to the findings with which several checks report one fault."""
        checks = Counter(key for _, key in self._reported)
        for _, finding, fault in self._findings:
            if fault and checks[fault.key] > 1:
                finding["cause"] = fault.key

    def apply(self, now: datetime) -> Iterator[str]:
        """Mark the findings that each waiver covers, and yield a note for a waiver that needs attention."""
        for waiver in self._policy.waivers:
            name = f"The waiver of {waiver.target}" + "".join(
                f" for {one}" for one in (waiver.host, waiver.rule) if one
            )
            if waiver.has_expired(now):
                yield f"{name} expired after {waiver.to_dict()['expires']} and no longer applies."
                continue
            covered = [entry[1] for entry in self._findings if self._covers(waiver, *entry)]
            for finding in covered:
                finding.setdefault("waiver", waiver.to_dict())
            if not covered:
                yield f"{name} matched nothing."
            elif waiver.reason == PLACEHOLDER:
                yield f"{name} has the placeholder {PLACEHOLDER} for its reason. Replace it with your real reason."

    def _covers(self, waiver: Waiver, result: Json, finding: Json, fault: Fault | None) -> bool:
        subject = finding["subject"]
        # A check on one host may find a fault on another. A waiver for the first host does not cover that.
        places = [subject, subject if subject in self._hosts else result["host"], *([fault.name] if fault else [])]
        if waiver.host not in (None, *places) or waiver.rule not in (None, finding["evidence"].get("rule")):
            return False
        if waiver.target in (result["check"], finding["code"]):
            return True
        return fault is not None and (waiver.target in fault.twins or self._covers_repeat(waiver.target, fault))

    def _covers_repeat(self, target: str, fault: Fault) -> bool:
        """Whether the waiver of one check, or of its code, covers another check's repeat of the fault.

        It does not if the check ran without seeing the fault: waiving "could not tell" must not hide a proven fault.
        It does if the check was left out, because running one more check must never lift a block.
        """
        check = target.partition(".")[0]
        is_original = any(target in (code, code.partition(".")[0]) for code in fault.originals)
        return is_original and (bool(self._policy.left_out(check)) or (check, fault.key) in self._reported)
