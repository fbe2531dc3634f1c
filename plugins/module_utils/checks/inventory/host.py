"""One host's variables, and the findings for variables that the playbook refuses."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Mapping, Sequence

from ...core.findings import FAIL, Codes, Finding, Observed, known
from ...core.values import to_bool
from .outlines import Outline

CODES = Codes()
REFUSED = CODES.add(
    "variable_refused",
    FAIL,
    "{variable} is {value}, and the playbook refuses that: {why}.",
    "{fix}",
    note="Warns if the file that openshift_master_ca_certificate names is not on this controller.",
)
REMOVED = CODES.add(
    "variable_removed",
    FAIL,
    "{playbook} refuses variables that it no longer reads: {variables}.",
    "Remove them from the inventory, including from the existing masters.",
)
UNSET = CODES.add(
    "variable_unset",
    FAIL,
    "{variable} is not set, and the playbook refuses to run without it{when}.",
    "{fix}",
    note="Warns if the scale-up may get the variable with -e. That applies to passwords and cloud secrets, and to "
    "every variable if openshift_deployment_type is also unset.",
)
UNKNOWN_NODE_GROUP = CODES.add(
    "unknown_node_group",
    FAIL,
    "openshift_node_group_name is {name}, which is not in openshift_node_groups.",
    "{suggestion}",
)

TYPE = "openshift_deployment_type"
UNSUPPORTED = "openshift_enable_unsupported_configurations"
_ELSEWHERE = " If the scale-up gets it with -e, pass it to the gate too."


@dataclass(frozen=True)
class Host:
    name: str
    values: Mapping[str, Observed[Any]]
    defined: Sequence[str]
    names_registry_with_login: bool
    outlines: Mapping[str, Observed[Outline | None]]
    """Summaries of the variables whose values may be secret and are not kept."""

    def __getitem__(self, variable: str) -> Any:
        return known(self.values.get(variable))

    def outline(self, variable: str) -> Outline | None:
        return known(self.outlines.get(variable))

    def flag(self, variable: str, default: bool = False) -> bool:
        return default if self[variable] is None else to_bool(self[variable])

    @property
    def deployment_type(self) -> Any:
        return self[TYPE] or self["deployment_type"]

    def refuses(self, variable: str, why: str, fix: str, shown: str = "") -> Finding:
        """Return the finding for a refused value. `shown` is printed in place of a secret or long value."""
        return REFUSED.about(self.name, variable=variable, value=shown or str(self[variable]), why=why, fix=fix)

    def lacks(self, variable: str, fix: str, when: str = "") -> Finding:
        found = UNSET.about(self.name, variable=variable, when=when, fix=fix)
        # If even the deployment type is missing, the variables are probably in a file passed only to the scale-up.
        return found if self.has_variables else replace(found, remedy=found.remedy + _ELSEWHERE).only_warning()

    @property
    def has_variables(self) -> bool:
        return TYPE in self.values or "deployment_type" in self.values
