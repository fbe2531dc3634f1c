"""Can a new node get its images?"""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime
from typing import Iterable, Iterator, Mapping, Sequence

from ...core.findings import NOT_TESTED, PASS, Finding, combined, not_tested
from ...playbooks.releases import Playbook
from ...sources.registry.manifests import Manifest
from ...sources.registry.references import Reference
from .codes import OK, UNTRUSTED
from .faults import Fault, Greeting, in_the_registry, on_the_way
from .plan import Doubt, Image, Source


@dataclass(frozen=True)
class Seen:
    playbook: Playbook
    images: Sequence[Image]
    greetings: Mapping[str, Greeting] = field(default_factory=dict)
    manifests: Mapping[Reference, Manifest] = field(default_factory=dict)
    doubts: Sequence[Doubt] = ()
    trust_doubts: Sequence[Doubt] = ()
    remarks: Sequence[Finding] = ()
    thorough: bool = False
    is_asked_for: bool = False

    def fault(self, source: Source, now: datetime) -> Fault | None:
        found = on_the_way(source, self.greetings.get(source.registry), self.playbook, now)
        manifest = self.manifests.get(source.reference)
        return found or (in_the_registry(source, manifest, self.playbook) if manifest else None)

    def working(self, image: Image, now: datetime) -> Source | None:
        """One is enough: a runtime goes on to the next source, whatever was wrong with the last."""
        return next((source for source in image.sources if not self.fault(source, now)), None)


def judge(host: str, seen: Seen, now: datetime) -> Iterable[Finding]:
    found = {image.name: source for image in seen.images if (source := seen.working(image, now))}
    lacking = [image for image in seen.images if image.name not in found]
    problems = [one.required(seen.is_asked_for) for one in (*seen.remarks, *_problems(host, seen, lacking, now))]
    verdict = []
    if found:
        manifests = " The controller found their manifests there." if seen.manifests else ""
        registries = list(dict.fromkeys(source.registry for source in found.values()))
        sources = [str(source.reference) for source in found.values()]
        verdict.append(OK.about(host, images=list(found), registries=registries, manifests=manifests, sources=sources))
    if found and not seen.thorough:
        what = "Whether the registries accept the login and hold the images"
        verdict.append(not_tested(what, "that takes the cluster's credentials.", "Set preflight_thorough=true."))
    said = combined(problems, verdict)
    return said if any(finding.status is PASS for finding in said) else problems


def _problems(host: str, seen: Seen, lacking: Sequence[Image], now: datetime) -> Iterator[Finding]:
    """Images that fail alike share a finding."""
    alike: dict[tuple[tuple[tuple[str, Fault], ...], bool], list[Image]] = {}
    for image in lacking:
        faults = tuple((source.registry, fault) for source in image.sources if (fault := seen.fault(source, now)))
        alike.setdefault((faults, image.is_needed), []).append(image)
    for (faults, is_needed), images in alike.items():
        yield _finding(host, seen, images, faults).only_warning(not is_needed)


def _finding(host: str, seen: Seen, images: Sequence[Image], faults: Sequence[tuple[str, Fault]]) -> Finding:
    # A source that might work outweighs those that do not. Otherwise the first is the one that the site relies on.
    registry, fault = first = min(faults, key=lambda pair: pair[1].is_certain)
    names = [image.name for image in images]
    what = f"Whether new nodes can pull {', '.join(names)} from {registry}"
    if fault.code is NOT_TESTED:
        return not_tested(what, f"{fault.problem}.", fault.fix, host)
    doubts = [*seen.doubts, *(seen.trust_doubts if fault.code is UNTRUSTED else ())]
    if doubts:
        why = f"{fault.problem}, but nodes may have another way: {doubts[0].why}"
        return not_tested(what, why, doubts[0].how, host)
    others = "".join(f" Nor does {pair[0]} serve: {pair[1].problem}." for pair in faults if pair is not first)
    sources = [str(source.reference) for image in images for source in image.sources]
    evidence = {"problem": fault.problem, "fix": fault.fix, "others": others, "sources": sources}
    return fault.code.about(host, registry=registry, images=names, **evidence)
