"""Judge whether the machine API's provider can reach its platform. It records that on every Machine at each sync."""

from __future__ import annotations

from datetime import datetime, timedelta
from typing import Iterator, Sequence

from ...core.findings import FAIL, Codes, Finding
from ...sources.kube.machines import NAMESPACE, Complaint, Machine, MachineSet
from ...sources.kube.objects import dig
from .causes import is_login_error, is_permanent, is_under_way

LONG_OUTAGE = timedelta(minutes=15)
_LOGIN_FIELDS = (
    *("credentialsSecret.name", "cloudsSecret.name"),
    *("workspace.server", "workspace.datacenter", "placement.region", "resourceGroup", "projectID"),
)

CODES = Codes()
UNREACHABLE = CODES.add(
    "provider_unreachable",
    FAIL,
    "For {age}, the provider has not been able to reach its platform. That affects {count} of the {total} "
    "Machines that it looks up, such as {machine}. The provider says: {message}",
    "{fix} Run: oc -n " + NAMESPACE + " logs deployment/machine-api-controllers -c machine-controller --tail=50",
    note="Fails for a login or trust error, or if most Machines have had the error for 15 minutes. Otherwise "
    "it warns. It also only warns if a Machine has joined since.",
)


def lookups(machine_set: MachineSet, machines: Sequence[Machine], now: datetime) -> Iterator[Finding]:
    # The provider no longer looks up a Machine that has failed or is being drained, so its conditions are old.
    peers = [one for one in machines if one.phase not in ("Failed", "Deleting") and _shares_login(machine_set, one)]
    errors = {one.name: one.lookup_error for one in peers if one.lookup_error and _is_relevant(machine_set, one)}
    if not errors:
        return
    refused = [name for name, error in errors.items() if is_login_error(error.message)]
    lasting = sum(now - error.since >= LONG_OUTAGE for error in errors.values())
    has_joined = any(
        one.node and one.created > max(error.since for error in errors.values())
        for one in peers
        if not one.lookup_error
    )
    name = min(refused or errors, key=lambda name: errors[name].since)
    yield UNREACHABLE.about(
        "cluster",
        age=now - errors[name].since,
        count=len(errors),
        total=len(peers),
        machine=name,
        machines=list(errors),
        message=errors[name].message or "no reason given",
        fix=_fix(machine_set, errors[name]),
    ).only_warning(has_joined or (not refused and 2 * lasting <= len(peers)))


def _is_relevant(machine_set: MachineSet, machine: Machine) -> bool:
    """Whether the Machine's lookup error is relevant to this MachineSet.

    AWS also records an error while it waits for a new instance. GCP records one for a zone that does not exist.
    """
    message = machine.lookup_error.message if machine.lookup_error else ""
    is_about_its_spec = is_permanent(message) and not is_login_error(message)
    return not is_under_way(message) and (machine_set.would_make(machine) or not is_about_its_spec)


def _shares_login(machine_set: MachineSet, machine: Machine) -> bool:
    """Whether both use the same platform login. A cluster may have several vCenters or accounts."""
    spec = machine_set.spec_of(machine)
    return all(dig(spec, *path.split(".")) == dig(machine_set.spec, *path.split(".")) for path in _LOGIN_FIELDS)


def _fix(machine_set: MachineSet, error: Complaint) -> str:
    if "x509: " in error.message:
        return "Add the CA of the platform's API to the cluster's trusted bundle, or renew that API's certificate."
    if is_login_error(error.message) and machine_set.credentials:
        return (
            f"Renew the credentials behind the secret {machine_set.credentials.name}. The cloud credential operator "
            "usually copies them from a secret in kube-system, so correct that one."
        )
    return "Restore the masters' connection to the platform's API. The provider's log shows whether it works again."
