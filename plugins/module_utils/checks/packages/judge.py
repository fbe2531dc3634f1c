"""Decide whether a new host can install the playbook's packages."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Iterable, Iterator, Mapping, Sequence

from ...core.findings import ERROR, FAIL, PASS, WARN, Codes, Finding, or_else
from ...core.text import few
from ...core.versions import dotted
from ...playbooks.packages import Installation

_ADDS_REPOS_NOTE = "Warns on 3.x where the playbook adds repositories first."
_ENABLE = "Enable the repositories of OpenShift {release}"

CODES = Codes()
OK = CODES.add("ok", PASS, "{manager} finds all {count} packages for OpenShift {release}, in {repositories}.{limit}")
REPOSITORY_UNREACHABLE = CODES.add(
    "repository_unreachable",
    FAIL,
    "{manager} cannot read the repository {repository}: {problem}.",
    "Correct its URL, or this host's network access to it. If it is not needed, set enabled=0 for it in "
    "/etc/yum.repos.d.",
    note="Also reported if repo_gpgcheck is on and the metadata has no signature. "
    f"Warns for a repository with skip_if_unavailable. {_ADDS_REPOS_NOTE}",
)
_UNSIGNED = REPOSITORY_UNREACHABLE.reworded(
    REPOSITORY_UNREACHABLE.summary,
    "Have the repository's owner sign its metadata. If only its packages are signed, set repo_gpgcheck=0 for it in "
    "/etc/yum.repos.d.",
)
_NO_SIGNATURE = "repo_gpgcheck is on, but repodata/repomd.xml.asc cannot be downloaded"
REPOSITORY_REFUSED = CODES.add(
    "repository_refused",
    FAIL,
    "This host is not entitled to the repository {repository}: {problem}.",
    "Attach a subscription that covers it and run subscription-manager refresh, or correct the repository's "
    "credentials.",
    note=f"Warns for a repository with skip_if_unavailable. {_ADDS_REPOS_NOTE}",
)
MISSING = CODES.add(
    "missing",
    FAIL,
    "No enabled repository offers {packages}. Enabled: {repositories}.",
    f"{_ENABLE} and of RHEL. On 4.x, also enable Fast Datapath. Red Hat's repository IDs contain "
    "rhocp-{release} or ose-{release}, and fast-datapath. Remove any exclude or module that hides these packages.",
    note=_ADDS_REPOS_NOTE,
)
WRONG_RELEASE = CODES.add(
    "wrong_release",
    FAIL,
    "The playbook installs {packages}, but the repositories offer only {offered}.",
    f"{_ENABLE} instead of those of another release. On 3.x, also check openshift_pkg_version.",
    note=_ADDS_REPOS_NOTE,
)
CRIO_TOO_OLD = CODES.add(
    "crio_too_old",
    FAIL,
    "The playbook picks the last cri-o that {manager} lists, {version}. It then stops, because that is older than "
    "Kubernetes {kubernetes}.",
    f"{_ENABLE}, and disable those of older releases.",
)
LATER_RELEASE = CODES.add(
    "later_release",
    WARN,
    "The playbook would leave {packages} on this host, which is for a later release than {release}.",
    "Disable the later release's repository, and remove any package that came from it.",
)
CONFLICT = CODES.add(
    "conflict",
    FAIL,
    "{manager} cannot install the packages together: {problem}.",
    "Enable the repository that provides the missing dependency, or remove the conflicting package.",
    note=_ADDS_REPOS_NOTE,
)
TIMED_OUT = CODES.add(
    "timeout",
    ERROR,
    "{manager} was still {doing} after {time_limit:g} s.",
    "Check this host's network access to its repositories. If they are only slow, raise preflight_packages_timeout.",
)
QUERY_FAILED = CODES.add(
    "query_failed",
    ERROR,
    "{manager} could not be queried: {problem}.",
    "{fix}",
)


@dataclass(frozen=True)
class Repository:
    name: str
    problem: str
    optional: bool
    is_unsigned: bool = False
    """Whether the host requires signed metadata, but the repository has no signature."""

    @property
    def fault(self) -> str:
        return _NO_SIGNATURE if self.is_unsigned else self.problem.rstrip(".")


@dataclass(frozen=True)
class Package:
    """One package spec and what was found for it.

    If the spec asks for a version, `installed` and `offered` list the versions of the package `name`.
    """

    spec: str
    name: str
    found: bool
    installed: Sequence[str]
    offered: Sequence[str]


@dataclass(frozen=True)
class Seen:
    """The package manager's answer. `conflict` is None if dependencies were not resolved."""

    manager: str
    wanted: Installation
    repositories: Sequence[Repository]
    packages: Sequence[Package]
    crio: Sequence[str]
    conflict: str | None


def judge(host: str, seen: Seen, now: datetime) -> Iterable[Finding]:
    names = [repository.name for repository in seen.repositories if not repository.fault]
    common = {"manager": seen.manager, "release": dotted(seen.wanted.release), "repositories": names or "none"}

    def problems() -> Iterator[Finding]:
        dead = [repository for repository in seen.repositories if repository.fault]
        for repository in dead:
            is_refusal = re.search(r"(Status code:|Error) 40[13]\b", repository.problem)
            code = REPOSITORY_REFUSED if is_refusal else _UNSIGNED if repository.is_unsigned else REPOSITORY_UNREACHABLE
            finding = code.about(host, repository=repository.name, problem=repository.fault, **common)
            yield finding.only_warning(repository.optional)
        # If a required repository is unreadable, its packages are unknown, so none can be called missing.
        if all(repository.optional for repository in dead):
            yield from _packages(host, seen, common)

    def healthy() -> Finding:
        limit = " Their dependencies were not resolved." if seen.conflict is None else ""
        return OK.about(host, count=len(seen.packages), limit=limit, **common)

    return or_else((finding.only_warning(seen.wanted.adds_repositories) for finding in problems()), healthy)


def _packages(host: str, seen: Seen, common: Mapping[str, object]) -> Iterator[Finding]:
    wanted, lacking = seen.wanted, [package for package in seen.packages if not package.found]
    missing = [package.spec for package in lacking if not package.offered]
    # The playbook picks cri-o from the repositories, even if it is already installed.
    missing += ["cri-o"] if wanted.kubernetes and not seen.crio and "cri-o" not in missing else []
    if missing:
        yield MISSING.about(host, packages=missing, **common)
    others = [package for package in lacking if package.offered]
    if others:
        offered = few(dict.fromkeys(version for package in others for version in package.offered))
        yield WRONG_RELEASE.about(host, packages=[package.spec for package in others], offered=offered, **common)
    age = wanted.age_of_crio(seen.crio[-1]) if wanted.kubernetes and seen.crio else 0
    if age < 0:
        yield CRIO_TOO_OLD.about(host, version=seen.crio[-1], kubernetes=dotted(wanted.kubernetes or ()), **common)
    # Ansible silently keeps a newer package instead of downgrading it.
    later = [f"cri-o {seen.crio[-1]}"] if age > 0 else []
    for package in (package for package in seen.packages if dotted(wanted.release) in package.spec):
        later += [f"{package.name} {version}" for version in package.installed if wanted.is_of_later_release(version)]
    if later:
        yield LATER_RELEASE.about(host, packages=later, **common)
    if seen.conflict and not lacking:
        yield CONFLICT.about(host, problem=seen.conflict.rstrip("."), **common)
