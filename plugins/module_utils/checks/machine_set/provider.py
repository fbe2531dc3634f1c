"""Can the machine API's provider reach its platform? It notes the answer on every Machine, at each sync."""

from __future__ import annotations

from datetime import datetime, timedelta
from typing import Iterator, Sequence

from ...core.findings import FAIL, Codes, Finding
from ...sources.kube.machines import NAMESPACE, Complaint, Machine, MachineSet
from ...sources.kube.objects import dig
from .causes import is_login_error

LONG_OUTAGE = timedelta(minutes=15)

CODES = Codes()
UNREACHABLE = CODES.add(
    "provider_unreachable",
    FAIL,
    "For {age}, the provider has failed to look up {count} of {total} Machines, such as {machine}. It could not create "
    "a new one either. It says: {message}",
    "{fix} Run: oc -n " + NAMESPACE + " logs deployment/machine-api-controllers -c machine-controller --tail=50",
    note="Fails for a login or trust error, or if most Machines have had the error for 15 minutes. Otherwise it warns.",
)


def lookups(machine_set: MachineSet, machines: Sequence[Machine], now: datetime) -> Iterator[Finding]:
    # The provider never looks at a Failed Machine again, so its conditions are old.
    peers = [one for one in machines if one.phase != "Failed" and _shares_login(machine_set, one)]
    errors = {one.name: one.lookup_error for one in peers if one.lookup_error}
    if not errors:
        return
    refused = [name for name, error in errors.items() if is_login_error(error.message)]
    lasting = sum(now - error.since >= LONG_OUTAGE for error in errors.values())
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
    ).only_warning(not refused and 2 * lasting <= len(peers))


def _shares_login(machine_set: MachineSet, machine: Machine) -> bool:
    """A cluster may have several vCenters, or several accounts."""
    spec = machine_set.spec_of(machine)
    paths = (("credentialsSecret", "name"), ("cloudsSecret", "name"), ("workspace", "server"))
    return all(dig(spec, *path) == dig(machine_set.spec, *path) for path in paths)


def _fix(machine_set: MachineSet, error: Complaint) -> str:
    if "x509: " in error.message:
        return "Add the CA of the platform's API to the cluster's trusted bundle, or renew that API's certificate."
    if is_login_error(error.message) and machine_set.credentials:
        return (
            f"Renew the credentials behind the secret {machine_set.credentials.name}. The cloud credential operator "
            "usually copies them from a secret in kube-system, so correct that one."
        )
    return "Restore the way from the masters to the platform's API. The provider's log shows whether it works again."
