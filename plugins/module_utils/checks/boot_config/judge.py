"""Will the pointer config that boots reach and trust the config server?"""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import Iterable, Iterator, Sequence

from ...core.findings import FAIL, PASS, WARN, Codes, Finding, Observed, if_known, not_tested, or_else
from ...core.hostnames import as_address
from ...core.text import inert
from ...core.urls import API_PORT, CONFIG_SERVER_PORT
from ...core.versions import Version, dotted
from ...playbooks.rhcos import is_spec_2, newest_spec, reads_spec
from ...sources.kube.masks import is_masked, masked
from ..common.boot import EXTRACT, MANAGED, MANAGED_SINCE, renewal
from ..common.boot_image import BootImage
from ..common.pointer_config import PLAIN_PORT, Pointer, Server
from ..common.server_ca import USER_DATA_STALE, ServerCa, judge_trust

_AFRESH = f"Start from the cluster's own, which this saves as userData, and add your changes. Run: {EXTRACT} --to=."
_WHERE_IT_LEADS = "Whether the pointer config leads to this cluster"

CODES = Codes()
OK = CODES.add("ok", PASS, "{title} has spec {spec} and leads to {url}{trusting}.")
NOT_IGNITION = CODES.add(
    "not_ignition",
    FAIL,
    "{title} is no Ignition config: {problem}.",
    f"It must be plain JSON in UTF-8, not Butane or base64. {_AFRESH}",
)
NO_SOURCE = CODES.add("no_source", FAIL, "{title} fetches no config, so the machine would not join{why}.", _AFRESH)
FULL_CONFIG = CODES.add(
    "full_config",
    WARN,
    "{title} is a saved copy of the whole config, not a pointer to it. It holds the cluster's credentials, and goes "
    "stale with the pool's next change.",
    _AFRESH,
)
WRONG_ADDRESS = CODES.add(
    "wrong_address",
    FAIL,
    "{title} leads to {address}, but this cluster's config server is {expected}.",
    _AFRESH,
    note="Warns where a relay of yours may lead there: by plain HTTP, or on a port that OpenShift does not use.",
)
WRONG_PATH = CODES.add(
    "wrong_path", FAIL, "{title} asks the config server for a path other than /config/POOL.", _AFRESH
)
POOL_MISSING = CODES.add(
    "pool_missing",
    FAIL,
    "{title} asks for the pool {pool}, which does not exist.",
    "Create the pool, or ask for another. Run: oc get machineconfigpool",
)
OTHER_POOL = CODES.add(
    "other_pool",
    WARN,
    "{title} boots into the pool {pool}, and the machines are meant for {wanted}.",
    "Ask for /config/{wanted} in it, or label the nodes once they have joined. If {pool} is meant, set "
    "preflight_machine_pool to it.",
    note="Fails for the pool master, whose config starts a control plane.",
)
FILE_STALE = CODES.add(
    "file_untrusting",
    FAIL,
    "{title} does not trust the config server's present CA, so Ignition would retry for ever. It names no CA, or is "
    "from before a rotation or from an earlier cluster of this name.",
    _AFRESH,
    note=USER_DATA_STALE.note,
)
SPEC = CODES.add(
    "spec_unreadable",
    FAIL,
    "{title} has spec {spec}, which Ignition on the boot image of {image} ({basis}) cannot read.",
    "{fix} If the image is of another release, set preflight_boot_image_version.",
    note="Warns when the image's release is only inferred, and for an experimental spec that may still be read.",
)
TOO_NEW = SPEC.reworded(
    "{title} has spec {spec}, which no boot image up to {release} reads.", "Set ignition.version to {newest}."
)
EXPERIMENTAL = TOO_NEW.reworded("{title} has an experimental spec, which Ignition refuses once {spec} is released.")
NO_MANAGED = CODES.add(
    "no_managed_secret",
    WARN,
    f"The secret {MANAGED} does not exist, so a node image would fetch its config by plain HTTP on port {PLAIN_PORT}.",
    "The machine-config operator should keep it. Run: oc describe clusteroperator machine-config",
)


@dataclass(frozen=True)
class Config:
    """`roles` are those that a set labels its nodes with, by which they move to another pool."""

    pointer: Pointer
    image: Observed[BootImage] | None
    has_pool: Observed[bool]
    roles: Sequence[str] = ()


@dataclass(frozen=True)
class Seen:
    """`hosts` are the config server's name and addresses."""

    configs: Sequence[Observed[Config]]
    hosts: Sequence[str]
    server_ca: Observed[ServerCa]
    release: Version
    wanted_pool: str | None
    is_named: bool
    now: datetime
    is_must_gather: bool = False


def judge(host: str, seen: Seen, now: datetime) -> Iterable[Finding]:
    def findings(config: Config) -> Iterator[Finding]:
        return (_for_its_place(config.pointer, seen.release, found) for found in _verdict(seen, config))

    for config in seen.configs:
        for found in if_known(config, findings):
            # If nothing is named, this is only the pointer config that is most likely to boot.
            yield found.only_warning(not seen.is_named and found.status is FAIL)


def _for_its_place(pointer: Pointer, release: Version, found: Finding) -> Finding:
    """Adapt the remedy. The declared remedies are for a file, on a release that has the managed secret."""
    if not pointer.is_file:
        return replace(found, remedy=found.remedy.replace(_AFRESH, inert(renewal(pointer.name))))
    if release < MANAGED_SINCE:
        return replace(found, remedy=found.remedy.replace(f"secret/{MANAGED}", "secret/worker-user-data"))
    return found


def _verdict(seen: Seen, config: Config) -> Iterable[Finding]:
    pointer = config.pointer
    server, evidence = pointer.server, {"title": pointer.title, "spec": dotted(pointer.spec or (0,))}
    if pointer.problem:
        return [NOT_IGNITION.about(pointer.name, title=pointer.title, problem=pointer.problem)]
    of_spec = list(_spec(config, seen.release))
    if not server:
        return [*of_spec, _without_server(pointer)]
    problems = [*of_spec, *_server(pointer, server, config, seen)]
    # A pass would say where the pointer config leads.
    if any(problem.evidence.get("what") == _WHERE_IT_LEADS for problem in problems):
        return problems
    trusting = ", whose CA it trusts" if server.scheme == "https" and not problems else ""
    return or_else(problems, lambda: OK.about(pointer.name, url=server.url, trusting=trusting, **evidence))


def _without_server(pointer: Pointer) -> Finding:
    if pointer.is_full_config:
        return FULL_CONFIG.about(pointer.name, title=pointer.title)
    if pointer.has_other_sources:
        how = "Give the config that it fetches as preflight_ignition_file."
        return not_tested(
            "Which config server it leads to", f"{pointer.name} fetches another config.", how, pointer.name
        )
    why = pointer.ignored_key and f": spec {dotted(pointer.spec)} ignores ignition.config.{pointer.ignored_key}"
    return NO_SOURCE.about(pointer.name, title=pointer.title, why=why)


def _spec(config: Config, release: Version) -> Iterator[Finding]:
    pointer, image = config.pointer, config.image
    own = {"title": pointer.title, "spec": dotted(pointer.spec), "newest": dotted(newest_spec(release))}
    is_newer = isinstance(image, BootImage) and image.release > release
    if pointer.is_experimental:
        yield EXPERIMENTAL.about(pointer.name, **own).only_warning(not reads_spec(release, pointer.spec))
    elif not (is_spec_2(pointer.spec) or is_newer or reads_spec(release, pointer.spec)):
        yield TOO_NEW.about(pointer.name, release=dotted(release), **own)
    elif isinstance(image, Finding):
        yield image
    elif image and not reads_spec(image.release, pointer.spec):
        versions = {"spec": dotted(pointer.spec), "image": dotted(image.release)}
        if pointer.is_file and not image.is_certain:
            why = "the image that the cluster was installed from cannot read spec {spec}, and yours is not known."
            how = "Set preflight_boot_image_version to the release of your ISO or template."
            yield not_tested("Whether the boot image reads the file", why.format(**versions), how, pointer.name)
            return
        fix = f"Use the pointer config of {MANAGED}." if is_spec_2(pointer.spec) else "Boot this release's image."
        found = SPEC.about(pointer.name, title=pointer.title, basis=image.basis, fix=fix, **versions)
        yield found.only_warning(not image.is_certain)


def _address(pointer: Pointer, server: Server, seen: Seen) -> Finding | None:
    name, *addresses = hosts = seen.hosts
    # A masked name says nothing about a pointer config that has an address, nor the other way round.
    is_hidden = seen.is_must_gather and is_masked(*(addresses if as_address(server.host) else [name]))
    is_elsewhere = server.host not in hosts and not is_hidden
    has_usual_port = server.port == (CONFIG_SERVER_PORT if server.scheme == "https" else PLAIN_PORT)
    if has_usual_port and is_hidden and server.host not in hosts:
        return masked(_WHERE_IT_LEADS, pointer.name)
    if has_usual_port and not is_elsewhere:
        return None
    expected = " or ".join(Server("https", host, CONFIG_SERVER_PORT, None).address for host in hosts)
    # The server's certificate has only its own names, so a relay under another name cannot use HTTPS.
    has_other_port = server.port not in (API_PORT, CONFIG_SERVER_PORT, PLAIN_PORT)
    may_be_relay = server.scheme == "http" if is_elsewhere else has_other_port
    found = WRONG_ADDRESS.about(pointer.name, title=pointer.title, address=server.address, expected=expected)
    return found.only_warning(may_be_relay)


def _server(pointer: Pointer, server: Server, config: Config, seen: Seen) -> Iterator[Finding]:
    name, title = pointer.name, pointer.title
    if wrong := _address(pointer, server, seen):
        yield wrong
        if wrong.status.blocks:
            return
    if not server.pool:
        yield WRONG_PATH.about(name, title=title)
    elif config.has_pool is not True:
        yield config.has_pool or POOL_MISSING.about(name, title=title, pool=server.pool)
    elif server.pool == "master" and seen.wanted_pool != "master":
        yield OTHER_POOL.reworded(OTHER_POOL.summary, "Ask for /config/{wanted} in it.", FAIL).about(
            name, title=title, pool=server.pool, wanted=seen.wanted_pool or "worker"
        )
    elif seen.wanted_pool not in (None, server.pool, *config.roles):
        yield OTHER_POOL.about(name, title=title, pool=server.pool, wanted=seen.wanted_pool)
    if server.scheme == "https":
        yield from if_known(seen.server_ca, partial(_trust, pointer, seen.now))


def _trust(pointer: Pointer, now: datetime, server_ca: ServerCa) -> Iterator[Finding]:
    bundle = server_ca.bundle
    if not bundle or pointer.authorities is None:
        why = f"{pointer.name} gets its CA from elsewhere." if bundle else "the cluster shows no CA for it."
        how = "Compare the CA that the machine gets with the one that port 22623 presents."
        yield not_tested("Whether Ignition trusts the config server", why, how, pointer.name)
        return
    for found in judge_trust(server_ca, {pointer.name: pointer.authorities}, now):
        is_of_file = pointer.is_file and found.name == USER_DATA_STALE.name
        yield (
            FILE_STALE.about(pointer.name, title=pointer.title).only_warning(found.status is WARN)
            if is_of_file
            else found
        )
