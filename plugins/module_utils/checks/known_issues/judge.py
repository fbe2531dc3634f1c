"""Judge whether this release is known to break new nodes on this platform."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Iterable, Iterator, Sequence

from ...core.findings import FAIL, PASS, Codes, Finding, or_else, untestable
from ...core.text import duration
from ...core.versions import NEWEST_PATCH, dotted
from ..common.boot_image import BootImage
from .table import AS_OF, ISSUES, NEWEST, Issue, Patches

CODES = Codes()
OK = CODES.add("ok", PASS, "No defect of {version} that was known on {as_of} stops this scale-up.")
AFFECTED = CODES.add(
    "affected",
    FAIL,
    "OpenShift {version} has the known defect {issue}. {effect}{conditions}{since} See {reference}",
    "{fix}",
    note="Fails only if the defect breaks every new node, and the cluster is known to meet all its conditions. "
    "Otherwise it warns.",
)


@dataclass(frozen=True)
class Situation:
    """The conditions that an issue can depend on. None means that the cluster does not show whether one is met."""

    is_rhel: bool
    is_hosted: bool
    is_aro: bool | None
    uses_machine_api: bool | None
    has_no_zone: bool | None
    is_accelerated: bool | None
    is_aro_or_from_before_4_9: bool | None
    is_from_before_4_12_54: bool | None
    is_from_before_4_13: bool | None


_CONDITION_TEXTS = {
    "is_aro": "this is Azure Red Hat OpenShift",
    "uses_machine_api": "the machines come from a MachineSet",
    "has_no_zone": "the region has no zones",
    "is_accelerated": "the machines have accelerated networking",
    "is_aro_or_from_before_4_9": "this is Azure Red Hat OpenShift, or it was installed before 4.9",
    "is_from_before_4_12_54": "the cluster was installed before 4.12.54",
    "is_from_before_4_13": "the cluster was installed before 4.13",
}


@dataclass(frozen=True)
class Seen:
    version: str
    platform: str
    situation: Situation
    images: Sequence[BootImage]
    """The images that the new machines may boot."""
    last_join: datetime | None
    """When a node like the new ones last joined, if that was on this version."""
    now: datetime
    doubts: Sequence[Finding] = ()


def judge(host: str, seen: Seen, now: datetime) -> Iterable[Finding]:
    numbers = re.fullmatch(r"4\.([0-9]{1,3})\.([0-9]{1,4})(?:\+\w+|-multi)?", seen.version)
    if not numbers or int(numbers[1]) not in NEWEST:
        return [_uncovered(seen.version, f"it covers only OpenShift releases from 4.{min(NEWEST)} to 4.{max(NEWEST)}")]
    minor, patch = map(int, numbers.groups())
    found = [*seen.doubts, *(finding for issue in ISSUES for finding in _affected(issue, minor, patch, seen))]
    if patch > NEWEST[minor]:
        return [*found, _uncovered(seen.version, f"its newest 4.{minor} is 4.{minor}.{NEWEST[minor]}")]
    return or_else(found, lambda: OK.about("cluster", version=seen.version, as_of=str(AS_OF)))


def _uncovered(version: str, why: str) -> Finding:
    return untestable(
        f"Whether {version} is known to break new nodes",
        f"the table of known defects is from {AS_OF}, and {why}.",
        "Read the known issues in the release notes. A newer version of this collection may cover it.",
    )


def _affected(issue: Issue, minor: int, patch: int, seen: Seen) -> Iterator[Finding]:
    patches = issue.releases.get(minor)
    met = {name: getattr(seen.situation, name) for name in issue.needs}
    if not patches or not patches.first <= patch <= patches.last or False in met.values():
        return
    if issue.platforms and seen.platform not in issue.platforms:
        return
    image = next(
        (one for one in seen.images if issue.images and issue.images[0] <= one.release <= issue.images[1]), None
    )
    # A boot image either works with this release or does not, so one successful join rules the issue out.
    if issue.images and (not image or seen.last_join):
        return
    doubts = [
        *(_CONDITION_TEXTS[name] for name, is_met in met.items() if is_met is None),
        *filter(None, [issue.only_if]),
    ]
    conditions = f" It applies only if {', and '.join(doubts)}." if doubts else ""
    conditions += f" The boot image is from {dotted(image.release)} ({image.basis})." if image else ""
    fixed_in = f"4.{minor}.{patches.fixed}" if patches.fixed else None
    yield AFFECTED.about(
        issue.name,
        version=seen.version,
        issue=issue.name,
        effect=issue.effect,
        conditions=conditions,
        since=f" A node has joined on this version, {duration(seen.now - seen.last_join)} ago."
        if seen.last_join
        else "",
        reference=issue.reference,
        fixed_in=fixed_in,
        fix=_fix(minor, patches, bool(image)),
    ).only_warning(not issue.is_certain or bool(doubts or seen.last_join))


def _fix(minor: int, patches: Patches, is_of_image: bool) -> str:
    of_image = "Boot this release's own image. If you already do, set preflight_boot_image_version."
    if patches.last == NEWEST_PATCH:
        return f"No release had the fix on {AS_OF}. {of_image}"
    upgrade = (
        f"upgrade to 4.{minor}.{patches.fixed} or later, which has the fix"
        if patches.fixed
        else f"upgrade: no fix is named, but releases after 4.{minor}.{patches.last} are not listed as affected"
    )
    return f"{f'{of_image} Or' if is_of_image else 'First'} {upgrade}. Run: oc adm upgrade"
