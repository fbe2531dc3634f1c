"""The master_ca check's part in a run."""

from __future__ import annotations

import contextlib
from typing import Any, ClassVar, Iterable, Iterator, Mapping, Sequence

from ...module_utils import hostfiles
from ...module_utils.clock import utc_now
from ...module_utils.findings import Finding, Stop, bad_input, combined
from ...module_utils.inventory import MASTER, NODE, Plan
from ...module_utils.judges import master_ca
from ...module_utils.judges.master_ca import BOOTSTRAP, SERIAL, SIGNING
from ..questions import Question, ask
from .base import HostCheck, Options
from .leftovers import Leftovers


class MasterCa(HostCheck):
    name = "master_ca"
    runs_for = (MASTER, NODE)
    judges = (master_ca, hostfiles)
    options: ClassVar[Options] = {
        "config_dir": {"type": "str", "default": "/etc/origin/master"},
        "scaleup": {"type": "str", "default": "master", "choices": ["master", "node"]},
    }

    @classmethod
    def plan_for(cls, host: str, options: Mapping[str, Any]) -> Plan:
        return Plan.of({"masters": [host]}, options["scaleup"])

    def skip_reason(self) -> str | None:
        return super().skip_reason() or (None if self.plan.first_master else "The group masters is empty.")

    def hosts(self) -> Sequence[str]:
        others = self._masters() if self._signing_files() else ()
        return list(dict.fromkeys([*self.reports_on(), *others, *self._leftovers().new_hosts]))

    def questions(self, host: str) -> Iterator[Question]:
        leftovers = self._leftovers()
        if host in leftovers.new_hosts:
            yield from leftovers.of_new_host
        may_hold_the_ca = host in self._masters() and self._signing_files()
        yield from map(self._question, (*self._needed_on(host), *(SIGNING if may_hold_the_ca else ())))
        if host == self._ca_host():
            yield from leftovers.of_ca_host()

    def reports_on(self) -> Sequence[str]:
        return [host for host in dict.fromkeys([self._ca_host(), self.plan["masters"][0]]) if self._needed_on(host)]

    def judge(self, host: str) -> Iterable[Finding]:
        files = {name: self.file(host, self._question(name)) for name in self._needed_on(host)}
        found = master_ca.judge(host, self._folder(), files, list(self._holders(host)), utc_now(), self._supplied())
        besides = list(self._leftovers().judge(host)) if host == self._ca_host() else []
        return combined(besides, found)

    def _masters(self) -> list[str]:
        return [host for host in self.plan["masters"] if host not in self.plan["new_masters"]]

    def _ca_host(self) -> str:
        overridable = self.run.options is None and self.plan["new_masters"] and self.run.release >= (3, 10)
        named = self.variables.of(self.plan["new_masters"][0], "openshift_ca_host") if overridable else None
        if named and not self.variables.knows(named):
            raise bad_input(f"openshift_ca_host is {named}, which is not in the inventory.", "Name a master.")
        return str(named or self.plan["masters"][0])

    def _signing_files(self) -> list[str]:
        return master_ca.signing_files(self.run.release, self.plan.does(MASTER))

    def _needed_on(self, host: str) -> list[str]:
        bootstraps = host == self.plan["masters"][0] and self.run.release >= (3, 10)
        return [*(self._signing_files() if host == self._ca_host() else ()), *([BOOTSTRAP] if bootstraps else ())]

    def _supplied(self) -> Sequence[str]:
        """A CA that the inventory brings is put in place by the master scale-up."""
        brought = any(self.variables.of(host, "openshift_master_ca_certificate") for host in self.plan["new_masters"])
        return SIGNING if brought and self.plan.does(MASTER) else ()

    def _holders(self, besides: str) -> Iterator[str]:
        for host in self._masters():
            # A master that cannot be asked only costs the hint.
            with contextlib.suppress(Stop):
                files = [self.file(host, self._question(name)) for name in SIGNING]
                if host != besides and not any(file.problem() or file.matches is False for file in files):
                    yield host

    def _folder(self) -> str:
        if self.run.options is None:
            return "/etc/origin/master"
        return hostfiles.absolute(self.option("config_dir"), "config_dir")

    def _question(self, name: str) -> Question:
        path, certificate = f"{self._folder()}/{name}", master_ca.certificate_of(name)
        if certificate:
            return ask("files.check_key", path, f"{self._folder()}/{certificate}")
        if name == SERIAL:
            return ask("files.read_text", path)
        return ask("files.read_certificates" if name.endswith(".crt") else "files.inspect_filled", path)

    def _leftovers(self) -> Leftovers:
        if self.plan.does(MASTER):
            return Leftovers(
                self, self.plan["new_masters"], "/etc/origin/generated-configs/master-{}/master.server.crt"
            )
        nodes = self.plan.new_nodes if self._signing_files() else ()
        return Leftovers(self, nodes, "/etc/origin/generated-configs/node-{}/server.crt")
