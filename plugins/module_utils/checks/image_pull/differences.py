"""Explain a failed pull by differences between the cluster's objects and the config that a new node gets."""

from __future__ import annotations

import contextlib
import shlex
from typing import Iterator

from ...core.certificates import pem_blocks
from ...core.findings import Finding, Stop
from ...core.text import few
from ...sources.registry.logins import login_for
from ...sources.registry.registries_conf import MAIN_FILE
from .codes import BLOCKED, REFUSED, UNTRUSTED
from .declared import Declared
from .node_files import USER_CA_BUNDLE, NodeFiles
from .plan import NODE, PLAYBOOK, Caveat, Image, Plan


def explanations(plan: Plan, served: NodeFiles, objects: Declared, pool: str) -> list[Caveat]:
    """Return the possible explanations of a fault. The first one that matches is shown."""
    found: list[Caveat] = []
    # If an explanation cannot be read, the fault is still reported.
    with contextlib.suppress(Stop):
        found += _lost_by_playbook(plan, served)
        found += _pending_changes(plan, served, objects, pool) if served.name else ()
        if objects.late_trust:
            why = "Its CA is in additionalTrustedCA, but a node gets those CAs only after it has joined."
            found.append(Caveat(why, "", objects.late_trust, [UNTRUSTED.name]))
    return found


def _lost_by_playbook(plan: Plan, served: NodeFiles) -> Iterator[Caveat]:
    if plan.keeps_own_registries:
        path = served.registries_paths[-1]
        why = f"scaleup.yml copies only {path} to the host, and not {MAIN_FILE} with its mirrors."
        how = (
            f"Copy {MAIN_FILE} from a node to the host beforehand. Or take that drop-in out of the pool's config. "
            "Setting containerRuntimeSearchRegistries also writes one."
        )
        if "mirror" in (served.text(MAIN_FILE) or ""):
            yield Caveat(why, how, profile=PLAYBOOK)


def _pending_changes(plan: Plan, served: NodeFiles, objects: Declared, pool: str) -> Iterator[Caveat]:
    def lag(what: str, scopes: list[str], *codes: str, profile: str = "") -> Caveat:
        state = "is paused on" if served.is_paused else "serves"
        why = f"The cluster has {what}. The pool {pool} {state} {served.name}, which lacks that."
        return Caveat(why, _roll_out(pool, served), scopes, codes, profile=profile)

    for image in plan.images:
        wanted = [place.reference for place in objects.registries.places(image.reference) if not place.blocked_by]
        is_barred = any(source.barred and source.barred.code == BLOCKED for source in image.sources)
        used = {source.reference for source in image.sources if not source.barred}
        new = [] if objects.policy.rejects(image.reference) else [one for one in wanted if one not in used]
        if new and not objects.refusals and (is_barred or image.reference not in new):
            what = "settings that allow this image" if is_barred else f"the mirror {few(one.registry for one in new)}"
            yield lag(what, [image.reference.name])
        yield from (lag("a newer login", [name], REFUSED.name, profile=NODE) for name in _renewed(image, plan, objects))
    bundle = served.text(USER_CA_BUNDLE)
    if bundle is not None and not _fingerprints(objects.trust_bundle) <= _fingerprints(bundle):
        yield lag("a new CA in user-ca-bundle", [], UNTRUSTED.name)


def _renewed(image: Image, plan: Plan, objects: Declared) -> Iterator[str]:
    """Yield the repositories whose login differs between the secret pull-secret and the rendered config."""
    old = plan.profiles[NODE].logins
    if old is not None and not isinstance(objects.logins, Finding):
        for source in image.sources:
            if login_for(source.reference, old) != login_for(source.reference, objects.logins):
                yield source.reference.name


def _fingerprints(bundle: str) -> set[str]:
    return {"".join(pem.split()) for pem in pem_blocks(bundle)}


def _roll_out(pool: str, served: NodeFiles) -> str:
    name = shlex.quote(pool)
    if served.is_newest:
        return (
            "The pool has no newer config. Either a MachineConfig of yours overrides that setting, or the "
            "machine-config operator has not rendered it yet. Run: oc get machineconfigs,clusteroperators"
        )
    if not served.is_paused:
        return f"Wait until one node of the pool runs its newest config. Run: oc get machineconfigpool {name}"
    return (
        "Resume the pool, which may reboot its nodes, and wait until one has updated. "
        f"""Run: oc patch machineconfigpool {name} --type=merge --patch '{{"spec":{{"paused":false}}}}'"""
    )
