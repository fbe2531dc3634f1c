"""Certificates that a CA host still keeps for earlier hosts of the new hosts' names."""

from __future__ import annotations

from typing import Iterator, Sequence

from ...module_utils.findings import Finding, Stop
from ...module_utils.hostfiles import Leftover, stale_certificates
from ..questions import Question, ask
from .base import IDENTITY, Check


class Leftovers:
    """`path` has {} where the playbook puts a new host's name."""

    def __init__(self, check: Check, new_hosts: Sequence[str], path: str) -> None:
        self._check, self._path = check, path
        self.new_hosts = check.plan.within_limit(new_hosts)
        self.of_new_host = [IDENTITY, check.full_name]

    def of_ca_host(self) -> list[Question]:
        questions = []
        for host in self.new_hosts:
            try:
                questions += self._files(host)
            except Stop:
                continue  # judge() reports the host that could not be asked
        return questions

    def judge(self, ca_host: str) -> Iterator[Finding]:
        for host in self.new_hosts:
            try:
                addresses = self._check.answer(host, IDENTITY)["addresses"]
                files = [self._check.file(ca_host, question) for question in self._files(host)]
                yield from stale_certificates(ca_host, [Leftover(host, addresses, file) for file in files])
            except Stop as stop:
                yield stop.finding

    def _files(self, host: str) -> list[Question]:
        identity, full_name = (self._check.answer(host, question) for question in self.of_new_host)
        own = next((name for name in (full_name, identity["hostname"]) if _is_taken(name)), full_name)
        name = self._check.named_by_inventory(host) or own.lower()
        return [ask("files.read_certificates", self._path.replace("{}", name))]


def _is_taken(name: str) -> bool:
    """The names that openshift_facts accepts for a host."""
    return 0 < len(name) <= 63 and not name.startswith("localhost") and not name.endswith("localdomain")
