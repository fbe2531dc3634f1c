"""Can a new node get its images?"""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Iterable, Iterator, Mapping, Sequence

from ...core.findings import NOT_TESTED, PASS, Finding, combined, not_tested
from ...playbooks.releases import Playbook
from ...sources.registry.manifests import Manifest
from .codes import MANIFESTS_QUESTION, OK
from .faults import RegistryPing, connection_fault, manifest_fault
from .plan import Caveat, Fault, Image, Source


@dataclass(frozen=True)
class Seen:
    playbook: Playbook
    images: Sequence[Image]
    pings: Mapping[Any, RegistryPing] = field(default_factory=dict)
    """The ping results, by `Source.route`."""
    manifests: Mapping[Source, Manifest] = field(default_factory=dict)
    doubts: Sequence[Caveat] = ()
    explanations: Sequence[Caveat] = ()
    remarks: Sequence[Finding] = ()
    thorough: bool = False
    is_asked_for: bool = False

    def fault(self, source: Source, now: datetime) -> Fault | None:
        found = connection_fault(source, self.pings.get(source.route), self.playbook, now)
        manifest = self.manifests.get(source)
        return found or (manifest_fault(source, manifest, self.playbook) if manifest else None)

    def tries(self, image: Image, now: datetime) -> Iterator[tuple[Source, Fault | None]]:
        """Yield each source that a runtime tries, with its fault.

        The runtime stops at the first source that answers with a manifest, even a wrong one.
        """
        for source in image.sources:
            fault = self.fault(source, now)
            yield source, fault
            if not fault or fault.is_final:
                return

    def working(self, image: Image, now: datetime) -> Source | None:
        return next((source for source, fault in self.tries(image, now) if not fault), None)


@dataclass(frozen=True)
class Failure:
    """Why an image cannot be pulled. Images with the same failure share a finding."""

    registry: str
    fault: Fault
    others: str
    is_needed: bool
    doubt: tuple[str, str] | None
    explanation: tuple[str, str] | None


def judge(host: str, seen: Seen, now: datetime) -> Iterable[Finding]:
    found = {image.name: source for image in seen.images if (source := seen.working(image, now))}
    lacking = [image for image in seen.images if image.name not in found]
    problems = [one.required(seen.is_asked_for) for one in (*seen.remarks, *_problems(host, seen, lacking, now))]
    verdict = []
    if found:
        has_manifests = all(source in seen.manifests for source in found.values())
        manifests = " The controller found their manifests there." if has_manifests else ""
        registries = list(dict.fromkeys(source.registry for source in found.values()))
        sources = [str(source.reference) for source in found.values()]
        verdict.append(OK.about(host, images=list(found), registries=registries, manifests=manifests, sources=sources))
    if found and not seen.thorough:
        why = "that requires the cluster's credentials."
        verdict.append(not_tested(MANIFESTS_QUESTION, why, "Set preflight_thorough=true."))
    said = combined(problems, verdict)
    return said if any(finding.status is PASS for finding in said) else problems


def _problems(host: str, seen: Seen, lacking: Sequence[Image], now: datetime) -> Iterator[Finding]:
    alike: dict[Failure, list[Image]] = {}
    for image in lacking:
        alike.setdefault(_failure(image, seen, now), []).append(image)
    return (_finding(host, failure, images).only_warning(not failure.is_needed) for failure, images in alike.items())


def _failure(image: Image, seen: Seen, now: datetime) -> Failure:
    def first_fitting(caveats: Sequence[Caveat]) -> tuple[str, str] | None:
        return next(((one.why, one.how) for one in caveats if any(one.fits(image, *pair) for pair in faults)), None)

    faults = [(source, fault) for source, fault in seen.tries(image, now) if fault]
    # Report a source that might work before those that certainly fail. Otherwise report the first source, which is the
    # one that the site relies on.
    source, fault = first = min(faults, key=lambda pair: (pair[1].is_certain, not pair[1].is_final))
    others = "".join(
        f" {pair[0].registry} does not work either: {pair[1].problem}." for pair in faults if pair is not first
    )
    doubt, explanation = first_fitting(seen.doubts), first_fitting(seen.explanations)
    return Failure(source.registry, fault, others, image.is_needed, doubt, explanation)


def _finding(host: str, failure: Failure, images: Sequence[Image]) -> Finding:
    names, fault = [image.name for image in images], failure.fault
    what = f"Whether new nodes can pull {', '.join(names)} from {failure.registry}"
    if fault.code == NOT_TESTED:
        return not_tested(what, f"{fault.problem}.", fault.fix, host)
    if failure.doubt:
        return not_tested(
            what, f"{fault.problem}, but nodes may have another way: {failure.doubt[0]}", failure.doubt[1], host
        )
    why, how = failure.explanation or ("", "")
    sources = [str(source.reference) for image in images for source in image.sources]
    evidence = {"problem": fault.problem, "fix": how or fault.fix, "others": f"{failure.others} {why}".rstrip()}
    return fault.code.about(host, registry=failure.registry, images=names, sources=sources, **evidence)
