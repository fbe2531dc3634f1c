"""What the checks of one run share, in the role or ad hoc."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Callable, Mapping

from ..module_utils.findings import Finding, Stop, bad_input
from ..module_utils.inventory import Plan, to_list
from ..module_utils.kube.cluster import Cluster
from ..module_utils.kube.kubeconfig import Kubeconfig
from ..module_utils.versions import Version, parse_version, with_patch
from .variables import Variables
from .visit import NOT_VISITED, Visit

LAST_3X = (3, 11)
LAST_WITH_RHEL = (4, 18)


@dataclass
class Survey:
    """What was learnt from the cluster: by check, what it saw or why it could not. It holds no secret."""

    release: Version | None = None
    seen: dict[str, Any] = field(default_factory=dict)
    failures: dict[str, Finding] = field(default_factory=dict)
    durations: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Sources:
    """What only the survey may touch, because it holds credentials."""

    cluster: Cluster
    bootstrap_kubeconfig: Callable[[], Kubeconfig] | None = None


@dataclass
class Run:
    plan: Plan
    variables: Variables
    timeout: float
    visit_to: Callable[[str], Visit | None]
    survey: Survey = field(default_factory=Survey)
    installed_playbook: Version | None = None
    # A task's arguments. In the role there are none.
    options: Mapping[str, Any] | None = None

    def setting(self, name: str) -> Any:
        return self.variables.setting(name, self.plan.witnesses)

    def number(self, name: str, least: int = 0) -> int | None:
        value = self.setting(name)
        if value is not None and not (str(value).isascii() and str(value).isdigit() and int(value) >= least):
            raise bad_input(f"{name} is {value}.", f"Give a whole number, {least} or more.")
        return None if value is None else int(value)

    @property
    def machine_addresses(self) -> list[str]:
        return to_list(self.setting("preflight_machine_addresses"))

    @property
    def machine_count(self) -> int:
        return self.number("preflight_machine_count", least=1) or len(self.machine_addresses) or 1

    @property
    def expected_release(self) -> Version:
        """Going by the inventory alone."""
        if not self.plan.is_3x:
            return (self.installed_playbook or LAST_WITH_RHEL)[:2]
        named = self.setting("openshift_release")
        release = parse_version(named) if named else LAST_3X
        if not release or release[0] != 3:
            raise bad_input(f"openshift_release is {named}, which is no 3.x release.", "Write it like '3.11'.")
        return release[:2]

    @property
    def release(self) -> Version:
        shown = self.survey.release
        if shown and (self.options is not None or (shown < (4,)) == self.plan.is_3x):
            return shown
        return self.expected_release

    @property
    def playbook(self) -> Version:
        """The version of openshift-ansible that will run."""
        return with_patch(self.installed_playbook or self.release)

    def visit(self, host: str) -> Visit:
        visit = self.visit_to(host)
        if visit is None:
            raise Stop(NOT_VISITED.about(host))
        return visit
