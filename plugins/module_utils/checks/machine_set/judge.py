"""Will this MachineSet's next Machine come up?"""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import Iterable, Iterator, Sequence

from ...core.findings import FAIL, PASS, WARN, Codes, Finding, Observed, if_known, or_else
from ...core.text import counted, few
from ...core.versions import Version, dotted
from ...playbooks.rhcos import OLDEST_BOOT_IMAGE, is_too_old
from ...sources.cloud.launch import Launch
from ...sources.kube.cluster import Listing
from ...sources.kube.machines import NAMESPACE, Machine, MachineSet, SecretName
from ...sources.kube.objects import Object, dig
from ..common.boot_image import BootImage
from ..common.machine_sets import SECRET_MISSING
from . import bare_metal, cloud, origin, record
from .stalls import Stall

_SETS = f"machinesets.machine.openshift.io -n {NAMESPACE}"

CODES = Codes()
OK = CODES.add("ok", PASS, "Nothing in {looked_at} stands in the way of {machines} of {sets}.")
CONTROLLERS_DOWN = CODES.add(
    "controllers_down",
    FAIL,
    "The Deployment machine-api-controllers {problem}, so nothing would make a Machine or its instance.",
    "On the platforms None and External it never runs. Elsewhere, run: oc describe clusteroperator machine-api",
)
PAUSED = CODES.add(
    "paused",
    FAIL,
    "The machine API does not act on {name}: {why}.",
    f"If Cluster API owns it, scale its twin in openshift-cluster-api. Run: oc describe {_SETS} {{name!q}}",
)
SELECTOR = CODES.add(
    "selector_mismatch",
    FAIL,
    "The selector of {name} does not match its template's labels, so the controller makes no Machine.",
    f"Give spec.template.metadata.labels all that spec.selector asks for. Run: oc edit {_SETS} {{name!q}}",
)
INCOMPLETE = CODES.add(
    "incomplete_spec",
    FAIL,
    "The providerSpec of {name} has no {lacks}, so the provider would refuse its machines.",
    f"Add that as the cluster's other sets have it, and check the indentation. Run: oc edit {_SETS} {{name!q}}",
)
APPROVER_OFF = CODES.add(
    "approver_disabled",
    WARN,
    "The config map machine-approver-config disables nodeClientCert, so no new machine's first request is approved.",
    "Approve each with oc adm certificate approve, or take that setting out.",
)
NO_USER_DATA = CODES.add(
    "no_user_data",
    FAIL,
    "{name} names no user-data secret, so its machines would boot without Ignition.",
    f"Name one in the providerSpec, as the cluster's other sets do. Run: oc edit {_SETS} {{name!q}}",
    note="Warns when a Machine like it has joined.",
)
OLD_IMAGE = CODES.add(
    "old_boot_image",
    WARN,
    "The boot image of {name} is that of {image} ({basis}), on a cluster of {release}. An upgrade does not change "
    "it, and one older than {oldest} can fail on its first boot.",
    "Turn on boot image management, or give the set this release's image. If it has a newer one already, set "
    "preflight_boot_image_version. For the images, run: oc extract -n openshift-machine-config-operator "
    "configmap/coreos-bootimages --keys=stream --to=-",
)


@dataclass(frozen=True)
class Secret:
    name: SecretName
    purpose: str
    problem: str


@dataclass(frozen=True)
class SetSeen:
    machine_set: MachineSet
    machines: Sequence[Machine]
    secrets: Sequence[Observed[Secret]]
    image: Observed[BootImage] | None
    hosts: Observed[Listing[list[bare_metal.Host]]] | None
    launch: Observed[Launch] | None = None
    stall: Stall = field(default_factory=Stall)


@dataclass(frozen=True)
class Seen:
    """`controllers` is their Deployment. `doubts` are what could not be read on the way."""

    sets: Sequence[SetSeen]
    count: int
    is_named: bool
    release: Version
    infrastructure: Object
    controllers: Observed[Object | None]
    provisioning: Observed[bare_metal.Provisioning] | None
    is_approver_off: Observed[bool]
    now: datetime
    doubts: Sequence[Finding] = field(default_factory=list)
    is_must_gather: bool = False


def judge(host: str, seen: Seen, now: datetime) -> Iterable[Finding]:
    def problems() -> Iterator[Finding]:
        yield from seen.doubts
        yield from if_known(seen.controllers, _controllers)
        yield from if_known(seen.provisioning, bare_metal.provisioning) if seen.provisioning else ()
        yield from if_known(seen.is_approver_off, lambda is_off: [APPROVER_OFF.about("cluster")] if is_off else [])
        for one in seen.sets:
            yield from _set(one, seen)

    def healthy() -> Finding:
        names = [one.machine_set.name for one in seen.sets]
        places = [one.launch.place for one in seen.sets if isinstance(one.launch, Launch)]
        return OK.about(
            names[0] if seen.is_named else "cluster",
            looked_at=" or in ".join(["the cluster", *places]),
            machines=counted(seen.count, "more machine"),
            sets=few(names),
        )

    # Nobody has said that a faulty set is the one to be scaled. A server's silence still blocks.
    return or_else((found.only_warning(not seen.is_named and found.status is FAIL) for found in problems()), healthy)


def _controllers(deployment: Object | None) -> Iterator[Finding]:
    if not dig(deployment, "status", "availableReplicas"):
        yield CONTROLLERS_DOWN.about("cluster", problem="has no available pod" if deployment else "does not exist")


def _set(one: SetSeen, seen: Seen) -> Iterator[Finding]:
    machine_set, name = one.machine_set, one.machine_set.name
    if machine_set.paused:
        yield PAUSED.about(name, name=name, why=machine_set.paused)
    if not machine_set.selects_own_machines:
        yield SELECTOR.about(name, name=name)
    has_joined = bool(record.proven_since(machine_set, one.machines))
    contradictions = origin.contradictions(machine_set, seen.infrastructure, seen.is_must_gather)
    yield from (found.only_warning(has_joined) for found in contradictions)
    lacks = _lacking(machine_set)
    if lacks:
        yield INCOMPLETE.about(name, name=name, lacks=lacks)
    # A provider that is not known may name its user data otherwise.
    if machine_set.platform and not machine_set.user_data:
        yield NO_USER_DATA.about(name, name=name).only_warning(has_joined)
    for secret in one.secrets:
        yield from if_known(secret, partial(_secret, name))
    yield from record.failures(machine_set, one.machines)
    yield from record.stuck(machine_set, one.machines, one.stall, seen.now)
    if one.image:
        yield from if_known(one.image, partial(_image, name, seen.release))
    if one.hosts is not None:
        waiting = sum(m.phase in ("", "Provisioning") and not m.has_host for m in one.machines)
        yield from if_known(one.hosts, lambda hosts: hosts.complaints())
        if isinstance(one.hosts, Listing):
            yield from bare_metal.hosts(machine_set, one.hosts.value, seen.count, waiting)
    if one.launch:
        yield from if_known(one.launch, partial(cloud.launch, name, seen.count))


def _lacking(machine_set: MachineSet) -> str | None:
    provider = machine_set.provider
    if machine_set.platform != "BareMetal":
        return None if provider else "value"
    has_image = dig(provider, "image", "url") and dig(provider, "image", "checksum")
    installs = has_image or dig(provider, "customDeploy", "method")
    return None if installs else "customDeploy.method, and no image with a url and a checksum"


def _secret(name: str, secret: Secret) -> Iterator[Finding]:
    if secret.problem:
        place = {"secret": secret.name.name, "namespace": secret.name.namespace}
        yield SECRET_MISSING.about(name, purpose=secret.purpose, owner=name, problem=secret.problem, **place)


def _image(name: str, release: Version, image: BootImage) -> Iterator[Finding]:
    if is_too_old(image.release, release):
        versions = {"image": dotted(image.release), "release": dotted(release), "oldest": dotted(OLDEST_BOOT_IMAGE)}
        yield OLD_IMAGE.about(name, name=name, basis=image.basis, **versions)
