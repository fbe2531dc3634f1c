"""Will the pointer config that boots reach and trust the config server?"""

from __future__ import annotations

import shlex
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import Iterable, Iterator, Sequence

from ...core.findings import FAIL, WARN, Finding, Observed, if_known, not_tested, or_else, untestable
from ...core.hostnames import as_address
from ...core.text import few, inert
from ...core.urls import API_PORT, CONFIG_SERVER_PORT
from ...core.versions import Version, dotted
from ...playbooks.rhcos import OLDEST_BOOT_IMAGE, ignition_release, is_spec_2, is_too_old, newest_spec, reads_spec
from ...runner.request import CONTROL_PLANE_POOLS
from ...sources.kube.errors import FORBIDDEN
from ...sources.kube.masks import is_masked, masked
from ..common.boot import MANAGED, renewal
from ..common.boot_image import BootImage
from ..common.pointer_config import PLAIN_PORT, Pointer, Server
from ..common.server_ca import USER_DATA_STALE, ServerCa, judge_trust
from . import codes
from .support import Support

_WHERE_IT_LEADS = "Whether the pointer config leads to this cluster"


@dataclass(frozen=True)
class Config:
    """A pointer config and its context.

    `roles` are the MachineSet's node role labels, which can move a node to another pool.
    """

    pointer: Pointer
    image: Observed[BootImage] | None
    has_pool: Observed[bool]
    roles: Sequence[str] = ()
    support: Support | None = None
    """The evidence for an unexpected address."""
    has_booted: bool = False
    """Whether a machine with the same image has joined with it."""


@dataclass(frozen=True)
class Seen:
    """The pointer configs and the cluster's state. `hosts` are the config server's name and addresses."""

    configs: Sequence[Observed[Config]]
    hosts: Sequence[str]
    server_ca: Observed[ServerCa]
    release: Version
    wanted_pool: str | None
    is_named: bool
    now: datetime
    is_must_gather: bool = False
    is_okd: bool = False
    is_aro: bool = False


def judge(host: str, seen: Seen, now: datetime) -> Iterable[Finding]:
    def findings(config: Config) -> Iterator[Finding]:
        return (_with_adapted_remedy(config.pointer, seen, found) for found in _verdict(seen, config))

    for config in seen.configs:
        for found in if_known(config, findings):
            # If the user named no config, this is only the most likely one, so a failure becomes a warning.
            yield found.only_warning(not seen.is_named and found.status is FAIL)


def _with_adapted_remedy(pointer: Pointer, seen: Seen, found: Finding) -> Finding:
    """Adapt the remedy to where the pointer config is stored.

    The declared remedies assume a file, and a cluster whose managed secret can be used.
    """
    server_ca = ServerCa() if isinstance(seen.server_ca, Finding) else seen.server_ca
    if seen.wanted_pool in CONTROL_PLANE_POOLS:
        return _for_a_master(pointer, bool(server_ca.managed_hosts), found, seen.wanted_pool)
    if pointer.is_file:
        secret = MANAGED if server_ca.managed_hosts else "worker-user-data"
        return replace(found, remedy=found.remedy.replace(f"secret/{MANAGED}", f"secret/{secret}"))
    # An unknown address may belong to a load balancer that the cluster has no record of. Another cluster's API name is
    # certainly wrong.
    is_foreign = bool(
        server_ca.managed_hosts and pointer.server and pointer.server.host.startswith(("api.", "api-int."))
    )
    remedy = renewal(pointer.name, is_foreign or server_ca.can_replace(pointer))
    if seen.is_aro and pointer.name == MANAGED:
        remedy = "On ARO, name the secret worker-user-data in the MachineSet's userDataSecret."
    return replace(found, remedy=found.remedy.replace(codes.START_FROM_CLUSTER, inert(remedy)))


def _for_a_master(pointer: Pointer, has_managed: bool, found: Finding, pool: str | None) -> Finding:
    """Adapt the remedy for a master. The declared remedies name the workers' secret, which would boot a worker."""
    remedy = (
        found.remedy
        if pointer.is_file
        else found.remedy.replace(codes.START_FROM_CLUSTER, inert(renewal(pointer.name, False)))
    )
    own = f"{pool}-user-data{'-managed' if has_managed else ''}"
    return replace(found, remedy=remedy.replace(MANAGED, own))


def _verdict(seen: Seen, config: Config) -> Iterable[Finding]:
    pointer = config.pointer
    server, evidence = pointer.server, {"title": pointer.title, "spec": dotted(pointer.spec or (0,))}
    if pointer.problem:
        return [codes.NOT_IGNITION.about(pointer.name, title=pointer.title, problem=pointer.problem)]
    problems = [*_content(pointer), *_spec(config, seen), *_image_age(config, seen.release)]
    if not server:
        return problems if pointer.refusals else [*problems, _without_server(pointer)]
    problems += _server(pointer, server, config, seen)
    # Add no pass, because its text would claim to know where the pointer config leads.
    if any(problem.evidence.get("what") == _WHERE_IT_LEADS for problem in problems):
        return problems
    is_trust_known = all(problem.evidence.get("untestable") for problem in problems)
    evidence["trusting"] = ", whose CA it trusts" if server.scheme == "https" and is_trust_known else ""
    evidence["support"] = f" The address is right: {config.support.text}." if config.support else ""
    return or_else(problems, lambda: codes.OK.about(pointer.name, url=server.url, **evidence))


def _content(pointer: Pointer) -> Iterator[Finding]:
    """Judge the parts that people edit by hand."""
    name = pointer.name
    about = {
        "title": name if pointer.is_file else f"the secret {name}",
        "edit": f"Correct the file. To check it again, run: ignition-validate {shlex.quote(name)}"
        if pointer.is_file
        else renewal(name, can_replace=False),
    }
    if pointer.refusals:
        yield codes.REFUSED.about(name, problem="; ".join(pointer.refusals[:5]), refusals=pointer.refusals, **about)
    if pointer.unit_conflicts:
        yield codes.UNIT_CONFLICT.about(name, places=pointer.unit_conflicts, **about)
    if pointer.unknown_keys:
        yield codes.UNKNOWN_KEYS.about(name, keys=pointer.unknown_keys, **about)
    if pointer.unvalidated:
        why = "the gate validates only files, users and units of spec 3, and fetches nothing."
        yield untestable(f"Whether Ignition accepts {few(pointer.unvalidated)}", why, "Use ignition-validate.", name)


def _image_age(config: Config, release: Version) -> Iterator[Finding]:
    """Warn about an old boot image for a file, if the user stated its version. machine_set covers MachineSets."""
    image = config.image
    if (
        config.pointer.is_file
        and isinstance(image, BootImage)
        and image.is_certain
        and is_too_old(image.release, release)
    ):
        versions = {"image": dotted(image.release), "release": dotted(release), "oldest": dotted(OLDEST_BOOT_IMAGE)}
        yield codes.OLD_IMAGE.about(config.pointer.name, basis=image.basis, **versions)


def _without_server(pointer: Pointer) -> Finding:
    if pointer.is_full_config:
        return codes.FULL_CONFIG.about(pointer.name, title=pointer.title)
    if pointer.has_other_sources:
        how = "Set preflight_ignition_file to the config that it fetches."
        return not_tested(
            "Which config server it leads to", f"{pointer.name} fetches another config.", how, pointer.name
        )
    why = pointer.ignored_key and f": spec {dotted(pointer.spec)} ignores ignition.config.{pointer.ignored_key}"
    return codes.NO_SOURCE.about(pointer.name, title=pointer.title, why=why)


def _spec(config: Config, seen: Seen) -> Iterator[Finding]:
    pointer, image, release = config.pointer, config.image, ignition_release(seen.release, seen.is_okd)
    if config.has_booted:
        return
    own = {"title": pointer.title, "spec": dotted(pointer.spec), "newest": dotted(newest_spec(release))}
    is_newer = isinstance(image, BootImage) and image.release > release
    if pointer.is_experimental:
        yield codes.EXPERIMENTAL.about(pointer.name, **own).only_warning(not reads_spec(release, pointer.spec))
    elif not (is_spec_2(pointer.spec) or is_newer or reads_spec(release, pointer.spec)):
        yield codes.TOO_NEW.about(pointer.name, release=dotted(release), **own)
    elif isinstance(image, Finding):
        yield image
    elif image and not reads_spec(ignition_release(image.release, seen.is_okd), pointer.spec):
        versions = {"spec": dotted(pointer.spec), "image": dotted(image.release)}
        if pointer.is_file and not image.is_certain:
            why = "the image that the cluster was installed from cannot read spec {spec}, and yours is not known."
            how = "Set preflight_boot_image_version to the release of your ISO or template."
            yield not_tested("Whether the boot image reads the file", why.format(**versions), how, pointer.name)
            return
        fix = f"Use the pointer config of {MANAGED}." if is_spec_2(pointer.spec) else "Boot this release's image."
        found = codes.SPEC.about(pointer.name, title=pointer.title, basis=image.basis, fix=fix, **versions)
        yield found.only_warning(not image.is_certain)


def _address(config: Config, server: Server, seen: Seen) -> Finding | None:
    pointer, support = config.pointer, config.support
    name, *addresses = hosts = seen.hosts
    # Only masking of the same form matters: the addresses if the pointer config has an address, or else the name.
    is_hidden = seen.is_must_gather and is_masked(*(addresses if as_address(server.host) else [name]))
    is_elsewhere = server.host not in hosts and not is_hidden
    if server.has_usual_port and is_hidden and server.host not in hosts:
        return masked(_WHERE_IT_LEADS, pointer.name)
    if (server.has_usual_port and not is_elsewhere) or (support and support.is_proof):
        return None
    if support and support.is_unread:
        return not_tested(_WHERE_IT_LEADS, f"{support.text}.", FORBIDDEN.remedy, pointer.name)
    expected = " or ".join(Server("https", host, CONFIG_SERVER_PORT, None).address for host in hosts)
    evidence = {"title": pointer.title, "address": server.address, "expected": expected}
    if support:
        return codes.WORKED_BEFORE.about(pointer.name, support=support.text, **evidence)
    # The server's certificate has only its own names, so a relay under another name cannot use HTTPS.
    has_other_port = server.port not in (API_PORT, CONFIG_SERVER_PORT, PLAIN_PORT)
    may_be_relay = server.scheme == "http" if is_elsewhere else has_other_port
    return codes.WRONG_ADDRESS.about(pointer.name, **evidence).only_warning(may_be_relay)


def _server(pointer: Pointer, server: Server, config: Config, seen: Seen) -> Iterator[Finding]:
    name, title = pointer.name, pointer.title
    if wrong := _address(config, server, seen):
        yield wrong
        if wrong.status.blocks:
            return
    if not server.pool:
        yield codes.WRONG_PATH.about(name, title=title)
    elif config.has_pool is not True:
        yield config.has_pool or codes.POOL_MISSING.about(name, title=title, pool=server.pool)
    elif server.pool in CONTROL_PLANE_POOLS and seen.wanted_pool != server.pool:
        yield codes.OTHER_POOL.reworded(codes.OTHER_POOL.summary, "Ask for /config/{wanted} in it.", FAIL).about(
            name, title=title, pool=server.pool, wanted=seen.wanted_pool or "worker"
        )
    elif seen.wanted_pool in CONTROL_PLANE_POOLS and seen.wanted_pool != server.pool:
        yield codes.NOT_FOR_A_MASTER.about(name, title=title, pool=server.pool, wanted=seen.wanted_pool)
    elif seen.wanted_pool not in (None, server.pool, *config.roles):
        yield codes.OTHER_POOL.about(name, title=title, pool=server.pool, wanted=seen.wanted_pool)
    if server.scheme == "https":
        yield from if_known(seen.server_ca, partial(_trust, pointer, seen.now))


def _trust(pointer: Pointer, now: datetime, server_ca: ServerCa) -> Iterator[Finding]:
    bundle = server_ca.bundle
    if not bundle or pointer.authorities is None:
        why = f"{pointer.name} gets its CA from elsewhere." if bundle else "the cluster shows no CA for it."
        how = "Compare the CA that the machine gets with the one that port 22623 presents."
        yield not_tested("Whether Ignition trusts the config server", why, how, pointer.name)
        return
    for found in judge_trust(server_ca, [pointer], now):
        is_of_file = pointer.is_file and found.name == USER_DATA_STALE.name
        yield (
            codes.FILE_STALE.about(pointer.name, title=pointer.title).only_warning(found.status is WARN)
            if is_of_file
            else found
        )
