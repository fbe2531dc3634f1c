"""Find certificates that a CA host still has for earlier hosts with the same names as the new hosts."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Iterator, Sequence

from ...core.findings import FAIL, Codes, Finding, Observed, for_each, split
from ...core.hostnames import as_address
from ...playbooks.releases import Playbook
from ...runner.sources import Sources
from ...sources.hosts.errors import DENIED
from ...sources.hosts.files import File
from ...sources.hosts.questions import Ask, Hosts, Question, question
from .node_names import named_by_inventory, naming_questions

CODES = Codes()
STALE_CERTIFICATE = CODES.add(
    "stale_certificate",
    FAIL,
    "{path} was made for an earlier host of this name, at {addresses}. The playbook reuses an existing certificate, "
    "so {new_host} would get one that is not valid for its address.",
    "Keep a copy of it under another name, and remove its archive. On {ca_host}, run: "
    "mv --backup=numbered -T {folder!q} {folder!q}.old && rm -f {folder!q}.tgz",
)


@dataclass(frozen=True)
class Recipient:
    """A new host, and the `name` under which the playbook stores its certificates."""

    host: str
    name: str
    addresses: Sequence[str]

    def certificate(self, path: str) -> Question:
        """Return the question that reads this host's certificate. `path` has {} where the playbook puts the name."""
        return question("files.read_certificates", path.replace("{}", self.name))


@dataclass(frozen=True)
class Kept:
    recipient: Recipient
    file: File


async def find_recipients(new_hosts: Sequence[str], playbook: Playbook, sources: Sources) -> list[Observed[Recipient]]:
    def recipient(host: str) -> Recipient:
        identity, full_name = (sources.hosts.answer(host, one) for one in asked)
        own = next((name for name in (full_name, identity["hostname"]) if _is_acceptable(name)), full_name)
        return Recipient(host, named_by_inventory(host, playbook, sources) or own.lower(), identity["addresses"])

    asked = naming_questions(sources.timeout)
    await Ask(dict.fromkeys(new_hosts, asked))
    return list(for_each(new_hosts, recipient).values())


def kept_questions(recipients: Sequence[Observed[Recipient]], path: str) -> list[Question]:
    return [recipient.certificate(path) for recipient in split(recipients)[0]]


def kept_on(ca_host: str, recipients: Sequence[Observed[Recipient]], path: str, hosts: Hosts) -> list[Observed[Kept]]:
    found, unknown = split(recipients)
    return [*unknown, *(Kept(recipient, hosts.file(ca_host, recipient.certificate(path))) for recipient in found)]


def judge_kept(ca_host: str, seen: Sequence[Observed[Kept]]) -> Iterator[Finding]:
    found, unknown = split(seen)
    yield from unknown
    for kept in found:
        host, path = kept.recipient.host, kept.file.path
        if kept.file.state == "denied":
            yield DENIED.about(ca_host, path=path)
        own = [address for address in kept.recipient.addresses if not _is_loopback(address)]
        for certificate in kept.file.certificates[:1]:
            named = [name for name in certificate.names if as_address(name) and not _is_loopback(name)]
            if named and not any(map(certificate.covers, own)):
                where = {"path": path, "folder": path.rpartition("/")[0], "ca_host": ca_host}
                yield STALE_CERTIFICATE.about(host, new_host=host, addresses=named, **where)


def _is_acceptable(name: str) -> bool:
    """Whether openshift_facts accepts this as a host's name."""
    return 0 < len(name) <= 63 and not name.startswith("localhost") and not name.endswith("localdomain")


def _is_loopback(name: str) -> bool:
    address = as_address(name)
    return bool(address and address.is_loopback)
