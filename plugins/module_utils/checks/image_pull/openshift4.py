"""Plan the image pulls of a 4.x node from the files that its pool serves.

A RHEL worker pulls twice. First, scaleup.yml runs podman with the files that it copied from the cluster. After the
reboot, CRI-O pulls with the served files.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import Iterator, Mapping

from ...core.certificates import pem_blocks
from ...core.findings import MISSING_LIBRARY, Finding, Stop, not_tested, untestable
from ...core.text import few
from ...sources.kube import aro
from ...sources.kube.cluster import Cluster
from ...sources.kube.objects import dig
from ...sources.registry.logins import Login, parse_auths
from ...sources.registry.policy import POLICY_FILE, Policy
from ...sources.registry.references import Reference
from ...sources.registry.registries_conf import MAIN_FILE, BadConfig, Registries, is_read
from ..common.pointer_config import PullSetting
from . import declared, differences, node_files
from .codes import BAD_CONFIG, BLOCKED, BY_HAND, UNREACHABLE, UNTRUSTED
from .declared import Declared
from .node_files import USER_CA_BUNDLE, NodeFiles
from .plan import EVERY_REGISTRY, NODE, PLAYBOOK, Caveat, Fault, Image, Plan, Profile, Source

READS = [*declared.READS, *node_files.READS, *aro.READS]

RELEASE, OPERATOR, PAUSE = "the release image", "the machine-config operator's image", "the pause image"
OS_IMAGE, EXTENSIONS = "the operating system's image", "the extensions image"

_FIND_SOURCE = "Correct the MachineConfig that writes this file. To list them, run: oc get machineconfigs"
_IMAGE_CONFIG = "Run: oc edit image.config.openshift.io/cluster"


@dataclass(frozen=True)
class NewNode:
    """The kind of node that will pull the images."""

    pool: str
    is_machine: bool
    playbook_verifies: bool = False
    own_files: tuple[PullSetting, ...] = ()
    """The CAs and the settings for registries that a machine's pointer config adds."""
    boots_node_image: bool = False

    @property
    def needs_release(self) -> bool:
        """Whether the release image is pulled. Only scaleup.yml and a node image pull it."""
        return not self.is_machine or self.boots_node_image


@dataclass(frozen=True)
class Rules:
    """Where a runtime looks for an image, and which images it accepts. With a `fault`, it pulls nothing."""

    registries: Registries
    policy: Policy
    fault: Fault | None = None
    is_guessed: bool = False
    """Whether the files could not be parsed, because a library is missing."""


def plan_for(cluster: Cluster, new_node: NewNode, thorough: bool) -> Plan:
    objects = Declared(cluster)
    served = objects.attempt(lambda: NodeFiles.read(cluster, new_node.pool)) or NodeFiles()
    named = _named_images(objects, served, new_node)
    remarks = list(_unnamed(named, objects))
    images = {name: image for name, image in named.items() if image}
    rules = {NODE: _node_rules(served, objects)}
    profiles = {NODE: Profile(served.proxies or objects.proxies, _authorities(served, objects))}
    if not new_node.is_machine:
        rules[PLAYBOOK] = _playbook_rules(served, rules[NODE])
        own_trust = _certificates([(EVERY_REGISTRY, objects.trust_bundle)]) if new_node.playbook_verifies else None
        profiles[PLAYBOOK] = Profile(objects.proxies, profiles[NODE].authorities if own_trust is None else own_trust)
    if thorough:
        remarks += _add_logins(profiles, served, objects)
    # Anything that is read after this point only explains a fault.
    doubts = [*map(_refused, objects.refusals), *_doubts(cluster, served, new_node, images)]

    def image_of(name: str, reference: Reference) -> Image:
        who = NODE if new_node.is_machine or name == PAUSE else PLAYBOOK
        # scaleup.yml does not verify TLS by default. CRI-O always does.
        sources = _sources(reference, rules[who], who, profiles[who], who == NODE or new_node.playbook_verifies)
        sources = [_unless_unpaired(source, served) for source in sources] if who == NODE else sources
        return Image(name, reference, sources, is_needed=name != RELEASE or new_node.needs_release)

    planned = [image_of(name, reference) for name, reference in images.items()]
    remarks += _signatures(planned, rules[NODE].policy)
    plan = Plan(
        planned, profiles, doubts, remarks=remarks, keeps_own_registries=_written_by_playbook(served) != MAIN_FILE
    )
    return replace(plan, explain=lambda: differences.explanations(plan, served, objects, new_node.pool))


def _named_images(objects: Declared, served: NodeFiles, new_node: NewNode) -> dict[str, Reference | None]:
    # scaleup.yml takes the operator's image from the current release.
    operator = served.operator_image if new_node.is_machine else None
    named = {
        OPERATOR: operator or dig(objects.controller, "images", "machineConfigOperator"),
        PAUSE: served.pause_image or dig(objects.controller, "images", "infraImageKey"),
    }
    # Early releases name only the pause image, which is in the same repository as the operator's image.
    if named[PAUSE] and not named[OPERATOR]:
        del named[OPERATOR]
    if new_node.is_machine:
        of_system = {OS_IMAGE: served.os_image, EXTENSIONS: served.extensions_image}
        named.update({name: text for name, text in of_system.items() if text})
    return {RELEASE: objects.release_image, **{name: Reference.parse(text) for name, text in named.items()}}


def _unnamed(named: Mapping[str, Reference | None], objects: Declared) -> Iterator[Finding]:
    if left_out := " and ".join(name for name, image in named.items() if not image):
        doubt = next(map(_refused, objects.refusals), Caveat("the cluster does not give its full name.", BY_HAND))
        yield not_tested(f"Whether new nodes can pull {left_out}", doubt.why, doubt.how)


def _refused(refusal: Finding) -> Caveat:
    return Caveat(refusal.summary[0].lower() + refusal.summary[1:], refusal.remedy)


def _node_rules(served: NodeFiles, objects: Declared) -> Rules:
    """Return the node's rules from the served files. If a file is missing, use the cluster's objects instead."""
    texts = {path: text for path in served.registries_paths if (text := served.text(path)) is not None}
    policy = served.text(POLICY_FILE)
    try:
        entries = {**({} if MAIN_FILE in texts else objects.registries.entries), **Registries.parse(texts).entries}
        return Rules(Registries(entries), objects.policy if policy is None else Policy.parse(policy))
    except BadConfig as error:
        return Rules(Registries(), Policy(), Fault(BAD_CONFIG, f"in {served.name}, {error}", _FIND_SOURCE))
    except Stop as stop:
        if stop.finding.name != MISSING_LIBRARY.name:
            raise
        objects.refusals.append(stop.finding)
        return Rules(objects.registries, objects.policy, is_guessed=True)


def _written_by_playbook(served: NodeFiles) -> str:
    """Return the one registries file that scaleup.yml copies: the last whose path starts with MAIN_FILE."""
    return served.registries_paths[-1] if MAIN_FILE in served.files else MAIN_FILE


def _playbook_rules(served: NodeFiles, of_node: Rules) -> Rules:
    """Return the rules for scaleup.yml's podman. The policy is empty here, because the probe reads the host's own."""
    path = _written_by_playbook(served)
    text, file = served.text(path) if MAIN_FILE in served.files else None, served.files.get(path, {})
    if text is not None and (problem := _copy_problem(file)):
        return Rules(Registries(), Policy(), Fault(BAD_CONFIG, f"in {served.name}, {path} {problem}", _FIND_SOURCE))
    if text is None or of_node.fault or of_node.is_guessed:
        return replace(of_node, policy=Policy())
    return Rules(Registries.parse({path: text}), Policy())


def _copy_problem(file: Mapping[str, object]) -> str:
    """Say why scaleup.yml cannot copy this file to the host."""
    mode = file.get("mode")
    if dig(file, "contents", "compression"):
        return "is compressed, and scaleup.yml does not unpack it"
    # scaleup.yml puts a zero before the decimal mode, and Ansible reads the result as octal.
    if not re.fullmatch("[0-7]+", str(mode)):
        return f"has {'no mode' if mode is None else f'the mode {mode}'}, and scaleup.yml needs one such as 420 (0644)"
    return ""


def _authorities(served: NodeFiles, objects: Declared) -> list[tuple[str, str]]:
    stand_in = [] if served.text(USER_CA_BUNDLE) is not None else [(EVERY_REGISTRY, objects.node_bundles)]
    return _certificates([*stand_in, *served.bundles])


def _certificates(bundles: list[tuple[str, str]]) -> list[tuple[str, str]]:
    return list(dict.fromkeys((name, pem) for name, text in bundles for pem in pem_blocks(text) if pem.isascii()))


def _add_logins(profiles: dict[str, Profile], served: NodeFiles, objects: Declared) -> list[Finding]:
    """Add the logins to the profiles, and return any finding about the pull secret.

    The copy in the rendered config is used only if the user has permission to get that secret.
    """
    current = objects.logins
    if isinstance(current, Finding) and current.is_not_tested:
        return [current]
    logins: dict[str, Mapping[str, Login] | None] = {PLAYBOOK: None if isinstance(current, Finding) else current}
    logins[NODE] = parse_auths(served.pull_secret or "") or logins[PLAYBOOK]
    profiles.update({who: replace(profile, logins=logins[who]) for who, profile in profiles.items()})
    is_spared = PLAYBOOK not in profiles and logins[NODE] is not None
    return [current.only_warning(is_spared)] if isinstance(current, Finding) else []


def _sources(image: Reference, rules: Rules, who: str, profile: Profile, verifies: bool) -> list[Source]:
    fault = rules.fault
    if not fault and rules.policy.rejects(image):
        fix = f"Add {image.name} to allowedRegistries, or take it out of blockedRegistries. {_IMAGE_CONFIG}"
        fault = Fault(BLOCKED, f"the node's {POLICY_FILE} rejects {image.name}, also from a mirror", fix)
    if not fault and image.host.endswith((".svc", ".svc.cluster.local")) and len(rules.registries.places(image)) == 1:
        fix = "Copy the image to a registry outside the cluster, and name that copy in the MachineConfig."
        fault = Fault(UNREACHABLE, "only a node that has already joined can reach the cluster's own registry", fix)
    if fault:
        return [Source(image, verifies, who, barred=fault)]
    places = list(rules.registries.places(image))
    if len(places) > 1 and places[-1].blocked_by:
        places.pop()  # A disconnected site blocks the image's own registry on purpose.
    sources = []
    for place in places:
        source = Source.of(place.reference, verifies and not place.is_insecure, profile, who)
        fix = f"Take {place.blocked_by} out of blockedRegistries. {_IMAGE_CONFIG}"
        barred = Fault(BLOCKED, f"the node's registries.conf blocks {place.blocked_by}", fix)
        sources.append(replace(source, barred=barred) if place.blocked_by else source)
    return sources or [
        Source(image, verifies, who, barred=Fault(BAD_CONFIG, "its location is not a valid image name", _FIND_SOURCE))
    ]


def _unless_unpaired(source: Source, served: NodeFiles) -> Source:
    path = served.unpaired.get(source.registry)
    if source.barred or not path:
        return source
    problem = f"{served.name} has {path}, but a .cert file needs a .key file beside it, and a CA must end in .crt"
    return replace(source, barred=Fault(BAD_CONFIG, problem, _FIND_SOURCE))


def _signatures(images: list[Image], policy: Policy) -> Iterator[Finding]:
    signed = [
        one.name for one in images if one.is_needed and one.profile == NODE and policy.wants_signature(one.reference)
    ]
    if signed:
        yield untestable(
            f"The signature of {few(signed)}", f"{POLICY_FILE} requires one, and none is verified.", BY_HAND
        )


def _doubts(
    cluster: Cluster, served: NodeFiles, new_node: NewNode, images: Mapping[str, Reference]
) -> Iterator[Caveat]:
    for path in served.unreadable_paths:
        yield Caveat(f"{served.name} fetches {path} from elsewhere.", BY_HAND)
    for registry, path in served.client_certificates:
        yield Caveat(f"nodes present the client certificate {path}.", BY_HAND, [registry], is_about_tls=True)
    if MAIN_FILE not in served.files and (tagged := [image.name for image in images.values() if not image.is_pinned]):
        yield Caveat("the image is named by a tag, and mirrors for tags are not read.", BY_HAND, tagged)
    # The served config replaces a file of the pointer config that has the same path.
    for file in (file for file in new_node.own_files if file.path not in served.files):
        yield from _own_file(file)
    if new_node.is_machine and (on_aro := aro.read_aro(cluster)) and on_aro.gateway_names:
        yield Caveat("ARO's nodes reach it through a gateway.", BY_HAND, on_aro.gateway_names)


def _own_file(file: PullSetting) -> Iterator[Caveat]:
    """Yield a caveat for the faults that a file in the pointer config could fix."""
    doubt = Caveat(f"the pointer config adds {file.path}.", BY_HAND, file.scopes or ())
    if is_read(file.path) and file.scopes != ():
        yield doubt
    elif file.scopes and file.path.endswith(".cert"):
        yield replace(doubt, is_about_tls=True)
    elif file.scopes or file.path.startswith("/etc/pki/"):
        yield replace(doubt, codes=[UNTRUSTED.name])
