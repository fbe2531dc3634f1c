"""Judge whether this MachineSet's next Machine will come up."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial
from itertools import chain
from typing import Iterable, Iterator, Mapping, Sequence

from ...core.findings import FAIL, PASS, WARN, Codes, Finding, Observed, if_known, or_else
from ...core.text import counted, duration, few
from ...core.versions import Version, dotted
from ...playbooks.rhcos import OLDEST_BOOT_IMAGE, gets_default_security_group, is_too_old, needs_ami_id
from ...sources.cloud.launch import Launch
from ...sources.kube.cluster import Listing
from ...sources.kube.machines import NAMESPACE, Machine, MachineSet
from ...sources.kube.objects import Object, Pod, dig
from ..common.approver import judge_approver
from ..common.architecture import Architectures, architecture_of, judge_architecture
from ..common.boot_image import BootImage, current
from ..common.master_templates import Provisioning
from . import bare_metal, cloud, masters, novelty, origin, provider, undoing
from .record import Record
from .secrets import Secret, judge_secret
from .stalls import Stall

_SETS = f"machinesets.machine.openshift.io -n {NAMESPACE}"

CODES = Codes()
OK = CODES.add("ok", PASS, "Nothing in {looked_at} stands in the way of {machines} of {sets}. {proof}")
CONTROLLERS_DOWN = CODES.add(
    "controllers_down",
    FAIL,
    "The Deployment machine-api-controllers {problem}, so nothing would create a Machine or its instance.",
    "It does not run on the platforms None and External. On any other platform, find out why it is down. "
    "Run: oc describe clusteroperator machine-api",
)
NOT_CREATED = CODES.add(
    "machines_not_created",
    WARN,
    "{name} asks for {replicas}, but its controller has created only {existing}. An admission webhook or a resource "
    "quota may be refusing new Machines.",
    f"Read the event ReconcileError. Run: oc describe {_SETS} {{name!q}}",
    note="It does not block, because the controller may be replacing a Machine at that moment.",
)
PAUSED = CODES.add(
    "paused",
    FAIL,
    "The machine API does not act on {name}: {why}.",
    f"If Cluster API owns it, scale the corresponding MachineSet in openshift-cluster-api. Run: oc describe {_SETS} "
    f"{{name!q}}",
)
SELECTOR = CODES.add(
    "selector_mismatch",
    FAIL,
    "The selector of {name} does not match its template's labels, so the controller creates no Machine.",
    f"Make spec.template.metadata.labels match spec.selector. Run: oc edit {_SETS} {{name!q}}",
)
EMPTY_SELECTOR = SELECTOR.reworded(
    "The selector of {name} is empty, so the controller creates no Machine.",
    "A selector cannot be changed. Create the MachineSet again, with the template's labels in "
    "spec.selector.matchLabels. "
    f"For a copy to start from, run: oc get {_SETS} {{name!q}} -o yaml",
)
INCOMPLETE = CODES.add(
    "incomplete_spec",
    FAIL,
    "The providerSpec of {name} has no {lacks}, so the provider would refuse its machines.",
    f"Add that field as in the cluster's other MachineSets, and check the indentation. Run: oc edit {_SETS} {{name!q}}",
)
NO_AMI_ID = INCOMPLETE.reworded(
    "The providerSpec of {name} has no {lacks}, so the machine API's webhook would refuse its Machines.",
    f"Set ami.id to the ID of the AMI. Filters and an ARN are not enough. Run: oc edit {_SETS} {{name!q}}",
)
NO_WINDOWS_OPERATOR = CODES.add(
    "windows_operator_down",
    FAIL,
    "{name} creates Windows machines, but the Windows Machine Config Operator {problem}. Nothing else turns "
    "them into nodes.",
    "Install it from OperatorHub, or repair it. Run: oc get all -n openshift-windows-machine-config-operator",
)
APPROVER_OFF = CODES.add(
    "approver_disabled",
    WARN,
    "The ConfigMap machine-approver-config disables nodeClientCert, so no new machine's first CSR is approved.",
    "Approve each CSR with oc adm certificate approve, or remove that setting.",
)
NO_USER_DATA = CODES.add(
    "no_user_data",
    FAIL,
    "{name} names no user-data secret, so its machines would boot without Ignition.",
    f"Name one in the providerSpec, as the cluster's other MachineSets do. Run: oc edit {_SETS} {{name!q}}",
    note="Only warns if a Machine with the same providerSpec has joined.",
)
OLD_IMAGE = CODES.add(
    "old_boot_image",
    WARN,
    "The boot image of {name} is from {image} ({basis}), but the cluster runs {release}. An upgrade does not change "
    "the boot image, and an image older than {oldest} can fail on its first boot.",
    "Turn on boot image management, or give the MachineSet this release's image. If it has a newer one already, set "
    "preflight_boot_image_version. For the images, run: oc extract -n openshift-machine-config-operator "
    "configmap/coreos-bootimages --keys=stream --to=-",
)


@dataclass(frozen=True)
class SetSeen:
    record: Record
    secrets: Sequence[Observed[Secret]]
    image: Observed[BootImage] | None
    hosts: Observed[Listing[list[bare_metal.Host]]] | None
    launch: Observed[Launch] | None = None
    stall: Stall = field(default_factory=Stall)

    @property
    def machine_set(self) -> MachineSet:
        return self.record.machine_set


@dataclass(frozen=True)
class Seen:
    """What the check collected.

    `controllers` is the Deployment machine-api-controllers. `doubts` are findings about what could not be read.
    """

    sets: Sequence[SetSeen]
    count: int
    is_named: bool
    release: Version
    infrastructure: Object
    controllers: Observed[Object | None]
    provisioning: Observed[bare_metal.Provisioning] | None
    is_approver_off: Observed[bool]
    approver: Observed[Sequence[Pod]]
    windows_operator: Observed[Object | None]
    architectures: Architectures
    health_checks: Observed[Listing[list[undoing.HealthCheck]]]
    autoscaler_limits: Mapping[str, int]
    registered: Mapping[str, datetime]
    """When each Node was created."""
    upgraded: datetime | None
    now: datetime
    doubts: Sequence[Finding] = field(default_factory=list)
    is_must_gather: bool = False
    of_masters: Provisioning | None = None
    """In a control-plane scale-up, the source of the templates in `sets`."""
    unmanaged: Sequence[str] = ()
    """The control-plane Nodes that have no Machine."""
    replaced: str | None = None


def judge(host: str, seen: Seen, now: datetime) -> Iterable[Finding]:
    def problems() -> Iterator[Finding]:
        yield from seen.doubts
        yield from masters.judge_provisioning(seen.of_masters, seen.unmanaged, seen.replaced) if seen.of_masters else ()
        yield from if_known(seen.controllers, _controllers)
        yield from if_known(seen.provisioning, bare_metal.provisioning) if seen.provisioning else ()
        yield from if_known(seen.is_approver_off, lambda is_off: [APPROVER_OFF.about("cluster")] if is_off else [])
        yield from judge_approver(seen.approver)
        yield from if_known(seen.health_checks, lambda checks: (found.only_warning() for found in checks.complaints()))
        for one in seen.sets:
            for found in chain(_definition(one, seen), _history(one, seen), _dependencies(one, seen)):
                yield masters.adapted(found, seen.of_masters) if seen.of_masters else found

    def healthy() -> Finding:
        names = [one.machine_set.name for one in seen.sets]
        places = [one.launch.place for one in seen.sets if isinstance(one.launch, Launch)]
        proof = _proof(seen.sets[0].record, seen) if seen.is_named else {"proof": "The platform was not asked."}
        if seen.of_masters:
            proof["proof"] = f"{masters.way(seen.of_masters)} {proof['proof']}"
        return OK.about(
            names[0] if seen.is_named else "cluster",
            looked_at=" or in ".join(["the cluster", *dict.fromkeys(places)]),
            machines=counted(seen.count, "more machine"),
            sets=few(names),
            **proof,
        )

    # If no MachineSet is named, a faulty one may not be the one to scale, so failures only warn. Errors still block.
    return or_else((found.only_warning(not seen.is_named and found.status is FAIL) for found in problems()), healthy)


def _controllers(deployment: Object | None) -> Iterator[Finding]:
    if not dig(deployment, "status", "availableReplicas"):
        yield CONTROLLERS_DOWN.about("cluster", problem="has no available pod" if deployment else "does not exist")


def _proof(record: Record, seen: Seen) -> dict[str, object]:
    """Say when a Machine with this providerSpec last joined."""
    machine = record.proof
    if not machine:
        has_peers = novelty.peers(record.machine_set, record.others)
        role = "master" if record.machine_set.is_master else "worker"
        like = (
            f"{role.title()}s with the same image, network and identity have"
            if has_peers
            else f"There is no {role} to compare it with"
        )
        return {"proof": f"No Machine has joined with this providerSpec yet. {like}.", "last_joined": None}
    joined = seen.registered.get(machine.node, machine.created)
    older = ", before the last upgrade" if seen.upgraded and joined < seen.upgraded else ""
    text = f"A Machine with this providerSpec last joined {duration(seen.now - joined)} ago{older}: {machine.name}."
    return {"proof": text, "last_joined": joined}


def _definition(one: SetSeen, seen: Seen) -> Iterator[Finding]:
    """Judge the MachineSet's definition. Some failures only warn if a Machine with this providerSpec has joined."""
    machine_set, name, has_joined = one.machine_set, one.machine_set.name, bool(one.record.proof)
    if machine_set.paused:
        yield PAUSED.about(name, name=name, why=machine_set.paused)
    if not machine_set.selector.terms:
        yield EMPTY_SELECTOR.about(name, name=name)
    elif not machine_set.selector.matches(machine_set.machine_labels):
        yield SELECTOR.about(name, name=name)
    contradictions = origin.contradictions(machine_set, seen.infrastructure, seen.is_must_gather)
    yield from (found.only_warning(has_joined) for found in contradictions)
    if lacks := _lacking(machine_set):
        yield INCOMPLETE.about(name, name=name, lacks=lacks).only_warning(
            has_joined and gets_default_security_group(seen.release)
        )
    if machine_set.platform == "AWS" and needs_ami_id(seen.release) and not dig(machine_set.provider, "ami", "id"):
        yield NO_AMI_ID.about(name, name=name, lacks="ami.id")
    # An unknown provider may keep its user data in another field.
    if machine_set.platform and not machine_set.user_data:
        yield NO_USER_DATA.about(name, name=name).only_warning(has_joined)
    for secret in one.secrets:
        yield from if_known(secret, partial(judge_secret, name))
    if one.image:
        yield from if_known(one.image, partial(_image, name, seen.release))
    yield from judge_architecture(name, architecture_of(machine_set), seen.architectures)


def _history(one: SetSeen, seen: Seen) -> Iterator[Finding]:
    """Judge what the cluster's Machines have recorded."""
    record = one.record
    yield from provider.lookups(one.machine_set, [*record.alike, *record.others], seen.now)
    yield from record.findings(one.stall)
    name, replicas = one.machine_set.name, one.machine_set.replicas
    # The controller records a generation only after it has tried to create the Machines.
    if one.machine_set.is_reconciled and not (seen.of_masters or seen.doubts) and len(record.own) < replicas:
        yield NOT_CREATED.about(name, name=name, replicas=counted(replicas, "Machine"), existing=len(record.own))
    if not record.proof:
        yield from novelty.judge_untried_spec(one.machine_set, record.others, one.image == current(seen.release))


def _dependencies(one: SetSeen, seen: Seen) -> Iterator[Finding]:
    """Judge the hosts, the platform and the controllers that the new machines depend on."""
    machine_set, name, proof = one.machine_set, one.machine_set.name, one.record.proof
    if machine_set.is_windows:
        yield from if_known(seen.windows_operator, partial(_windows_operator, name))
    if one.hosts is not None:
        waiting = sum(machine.phase in ("", "Provisioning") and not machine.has_host for machine in one.record.own)
        yield from if_known(one.hosts, lambda hosts: hosts.complaints())
        copy = seen.of_masters and seen.of_masters.copied
        has_claimed = bool(copy and copy.has_host and not copy.node)
        if isinstance(one.hosts, Listing):
            yield from bare_metal.hosts(machine_set, one.hosts.value, seen.count - has_claimed, waiting)
    if one.launch:
        yield from if_known(one.launch, partial(cloud.launch, name, seen.count))
    if seen.is_named:
        yield from undoing.scaling(machine_set, seen.count, seen.autoscaler_limits)
    if isinstance(seen.health_checks, Listing):
        # A MachineHealthCheck's timer restarts whenever the Machine's status changes.
        registered = seen.registered.get(proof.node) if proof else None
        took = registered - (proof.provisioned or proof.created) if proof and registered else timedelta()
        # Ignore untypical times: the first workers wait for the installation, and a Node may have registered again.
        is_typical = timedelta(minutes=1) < took < timedelta(hours=1) and not _is_of_installation(proof, seen)
        yield from undoing.startup(machine_set, seen.health_checks.value, took if is_typical else None)


def _is_of_installation(machine: Machine | None, seen: Seen) -> bool:
    return bool(machine and machine.created - min(seen.registered.values()) < timedelta(hours=1))


def _windows_operator(name: str, deployment: Object | None) -> Iterator[Finding]:
    if not dig(deployment, "status", "availableReplicas"):
        yield NO_WINDOWS_OPERATOR.about(
            name, name=name, problem="has no available pod" if deployment else "is not installed"
        )


def _lacking(machine_set: MachineSet) -> str | None:
    provider = machine_set.provider
    if not provider:
        return "value"
    if machine_set.platform == "AWS" and not any(machine_set.spec.get("securityGroups", ())):
        return "securityGroups"
    if machine_set.platform == "VSphere" and "network" in provider and "network" not in machine_set.spec:
        return "network.devices"
    if machine_set.platform != "BareMetal":
        return None
    has_image = dig(provider, "image", "url") and dig(provider, "image", "checksum")
    installs = has_image or dig(provider, "customDeploy", "method")
    return None if installs else "customDeploy.method, and no image with a url and a checksum"


def _image(name: str, release: Version, image: BootImage) -> Iterator[Finding]:
    if is_too_old(image.release, release):
        versions = {"image": dotted(image.release), "release": dotted(release), "oldest": dotted(OLDEST_BOOT_IMAGE)}
        yield OLD_IMAGE.about(name, name=name, basis=image.basis, **versions)
