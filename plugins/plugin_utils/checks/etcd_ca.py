"""The etcd_ca check's part in a run: when a CA is needed, and on which host the playbook looks for it."""

from __future__ import annotations

import posixpath
from typing import Any, ClassVar, Iterable, Iterator, Mapping, Sequence

from ...module_utils import hostfiles
from ...module_utils.clock import utc_now
from ...module_utils.findings import Finding, Stop, combined
from ...module_utils.inventory import ETCD, ETCD_MIGRATE, MASTER, NODE, Plan
from ...module_utils.judges import etcd_ca
from ...module_utils.judges.etcd_ca import CaFolder, Member, Need
from ...module_utils.versions import Version
from ..questions import Question, ask
from .base import HostCheck, Options
from .leftovers import Leftovers

# The networks for which a node gets a client certificate of etcd's.
_SIGNING_NETWORKS: Mapping[Version, Sequence[str]] = {
    (3, 6): ("flannel",),
    (3, 7): ("flannel", "calico", "contiv", "kuryr"),
    (3, 9): ("flannel", "calico", "contiv", "kuryr"),
}


class EtcdCa(HostCheck):
    name = "etcd_ca"
    runs_for = (NODE, MASTER, ETCD, ETCD_MIGRATE)
    judges = (etcd_ca, hostfiles)
    options: ClassVar[Options] = {
        "ca_dir": {"type": "str", "default": "/etc/etcd/ca"},
        "conf_dir": {"type": "str"},
    }

    @classmethod
    def plan_for(cls, host: str, options: Mapping[str, Any]) -> Plan:
        return Plan.of({"etcd": [host]}, "master")

    def skip_reason(self) -> str | None:
        reason = super().skip_reason()
        if reason:
            return reason
        if not self.plan["etcd"]:
            return "The group etcd is empty, so etcd is embedded and has no CA of its own."
        return None if self._signs_for() or self.plan.kinds != (NODE,) else "This node scale-up signs nothing for etcd."

    def hosts(self) -> Sequence[str]:
        named = [host for host in self._named_hosts() if host and self.variables.knows(host)]
        return list(dict.fromkeys([*self._members(), *named, *self._leftovers(None).new_hosts]))

    def questions(self, host: str) -> Iterator[Question]:
        leftovers = self._leftovers(host)
        if host in leftovers.new_hosts:
            yield from leftovers.of_new_host
        if host in self._members() or host in self._named_hosts():
            yield from (
                *self._ca_files(host),
                *self._member_files(host),
                self._generated(host),
                *leftovers.of_ca_host(),
            )

    def reports_on(self) -> Sequence[str]:
        return list(dict.fromkeys(named or self._unnamed_choice() for named in self._named_hosts()))

    def judge(self, host: str) -> Iterable[Finding]:
        plan = self.plan
        if host not in plan["etcd"] and (plan.does(ETCD) or not self.variables.knows(host)):
            return [etcd_ca.NOT_A_MEMBER.about(host, host=host, where="[etcd]" if plan.does(ETCD) else "the inventory")]
        if host not in self.hosts():
            # It is itself new, and first in [etcd] through a child group.
            return [etcd_ca.NOT_A_MEMBER.about(host, host=host, where="the cluster yet")]
        ca = self._ca(host)
        unknown, others, members = [], [], []
        for member in self._members():
            try:
                trusted, *own = (self.file(member, question) for question in self._member_files(member))
                hostfiles.require_access(member, trusted, *own)
                members.append(Member(member, trusted, own))
                others += [self._ca(member)] if member != host else []
            except Stop as stop:
                unknown.append(stop.finding)
        besides = [*unknown, *self._leftovers(host).judge(host)]
        found = etcd_ca.judge(ca, others, members, self._need(), utc_now())
        return combined(besides, found)

    def _members(self) -> list[str]:
        """A new host that is in [etcd] by mistake is the inventory check's to report."""
        new = {*self.plan["new_masters"], *self.plan["new_etcd"]}
        return [host for host in self.plan["etcd"] if host not in new]

    def _signs_for(self) -> list[str]:
        plan = self.plan
        networks = _SIGNING_NETWORKS.get(self.run.release, ()) if plan.all_new_nodes else ()
        nodes = [h for h in plan.new_nodes if any(self.variables.flag(h, f"openshift_use_{n}") for n in networks)]
        return [*(plan["new_masters"] if plan.does(MASTER) else ()), *self._new_members(), *nodes]

    def _new_members(self) -> Sequence[str]:
        return self.plan["new_etcd"] if self.plan.does(ETCD) else ()

    def _named_hosts(self) -> list[str | None]:
        """etcd_ca_host as each host that gets a certificate sees it. None leaves the choice to the playbook."""
        if self.run.options is not None:
            return [self.plan["etcd"][0]]
        # These plays set etcd[0] in a way that only -e outranks.
        pinned = (self.plan.does(MASTER) and self.run.release == (3, 6)) or (
            self.plan.does(ETCD_MIGRATE) and self.run.release <= (3, 7)
        )
        if (pinned or self._predates_discovery()) and not self.variables.is_extra("etcd_ca_host"):
            return [self.plan["etcd"][0]]
        return [self.variables.of(host, "etcd_ca_host") for host in self._signs_for() or self.plan["etcd"][:1]]

    def _predates_discovery(self) -> bool:
        return self.run.playbook < (3, 6, 173, 0, 115) or (3, 7) <= self.run.playbook < (3, 7, 45)

    def _unnamed_choice(self) -> str:
        """From late 3.6 to 3.9 the playbook searches for the folders. 3.10 dropped that."""
        if self.run.release < (3, 10):
            for host in self._members():
                folders = (self.file(host, question) for question in (self._ca_files(host)[0], self._generated(host)))
                if all(folder.state in ("folder", "denied") for folder in folders):
                    return host
        return self.plan["etcd"][0]

    def _need(self) -> Need:
        plan, members = self.plan, len(self._new_members())
        if self.run.options is not None:
            return Need(members_expected=False)
        return Need(
            signatures=max(len(self._signs_for()) + members, 1),
            signs_a_name_twice=plan.does(ETCD, ETCD_MIGRATE),
            sets_up=plan.kinds == (ETCD,) and self.run.release >= (3, 7),
        )

    def _conf_dir(self, host: str | None) -> str:
        if self.run.options is not None:
            return posixpath.normpath(self.option("conf_dir") or posixpath.join(self.option("ca_dir"), ".."))
        return posixpath.normpath(str(self.variables.of(host, "etcd_conf_dir")))

    def _ca_files(self, host: str) -> list[Question]:
        """In the order of CaFolder's fields."""
        named = self.option("ca_dir") or self.variables.of(host, "etcd_ca_dir")
        folder = posixpath.normpath(str(named or f"{self._conf_dir(host)}/ca"))
        return [
            ask("files.inspect", folder),
            ask("files.read_certificates", f"{folder}/ca.crt"),
            ask("files.check_key", f"{folder}/ca.key", f"{folder}/ca.crt"),
            *(
                ask("files.read_text", f"{folder}/{n}")
                for n in ("openssl.cnf", "serial", "index.txt", "index.txt.attr")
            ),
            ask("files.inspect", f"{folder}/certs"),
        ]

    def _ca(self, host: str) -> CaFolder:
        return CaFolder(host, *(self.file(host, question) for question in self._ca_files(host)))

    def _member_files(self, host: str) -> list[Question]:
        folder = self._conf_dir(host)
        return [ask("files.read_certificates", f"{folder}/{name}") for name in ("ca.crt", "server.crt", "peer.crt")]

    def _generated(self, host: str) -> Question:
        return ask("files.inspect", f"{self._conf_dir(host)}/generated_certs")

    def _leftovers(self, ca_host: str | None) -> Leftovers:
        return Leftovers(self, self._new_members(), f"{self._conf_dir(ca_host)}/generated_certs/etcd-{{}}/peer.crt")
