"""The etcd_ca check's part in a run: when a CA is needed, and on which host the playbook looks for it."""

from __future__ import annotations

import posixpath
from typing import Any, ClassVar, Iterable, Iterator, Mapping, Sequence

from ...module_utils import hostfiles
from ...module_utils.clock import utc_now
from ...module_utils.findings import Finding, Stop, combined
from ...module_utils.hostfiles import absolute
from ...module_utils.inventory import ETCD, ETCD_MIGRATE, MASTER, NODE, Plan
from ...module_utils.judges import etcd_ca
from ...module_utils.judges.etcd_ca import CaFolder, Member, Need
from ..questions import Question, ask
from .base import HostCheck, Options
from .leftovers import Leftovers

# From 3.7 to 3.9, a node on one of these networks gets a client certificate of etcd's.
_SIGNING_NETWORKS = ("flannel", "calico", "contiv", "kuryr")
# The playbook's search for the CA host ignores etcd_conf_dir.
_SIGNS_OF_A_CA = (ask("files.inspect", "/etc/etcd/ca"), ask("files.inspect", "/etc/etcd/generated_certs"))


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
        return list(dict.fromkeys([*self._candidates(), *self._leftovers(None).new_hosts]))

    def questions(self, host: str) -> Iterator[Question]:
        leftovers = self._leftovers(host)
        if host in leftovers.new_hosts:
            yield from leftovers.of_new_host
        if host in self._candidates():
            yield from (*self._ca_files(host), *self._member_files(host), *_SIGNS_OF_A_CA, *leftovers.of_ca_host())

    def reports_on(self) -> Sequence[str]:
        return list(dict.fromkeys(named or self._unnamed_choice() for named in self._named_hosts()))

    def judge(self, host: str) -> Iterable[Finding]:
        plan = self.plan
        if host not in plan["etcd"] and (plan.does(ETCD) or not self.variables.knows(host)):
            return [etcd_ca.NOT_A_MEMBER.about(host, host=host, where="[etcd]" if plan.does(ETCD) else "the inventory")]
        if host not in self._candidates():
            # It is itself new, and first in [etcd] through a child group.
            return [etcd_ca.NOT_A_MEMBER.about(host, host=host, where="the cluster yet")]
        ca = self._ca(host)
        unknown, others, members = [], [], []
        for member in self.plan.etcd_members:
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

    def _candidates(self) -> list[str]:
        named = [host for host in self._named_hosts() if host and self.variables.knows(host)]
        return [*self.plan.etcd_members, *named]

    def _signs_for(self) -> list[str]:
        return [*self._clients(), *self._new_members()]

    def _clients(self) -> list[str]:
        masters = self.plan["new_masters"] if self.plan.does(MASTER) else ()
        return [*masters, *filter(self._network_signs, self.plan.new_nodes)]

    def _network_signs(self, node: str) -> bool:
        if self.run.release <= (3, 6):
            return self.variables.flag(node, "openshift_use_flannel")
        # Upstream tests these without `| bool`, so the INI file's lower-case `false`, a string, counts as true.
        uses = (self.variables.of(node, f"openshift_use_{network}") for network in _SIGNING_NETWORKS)
        return self.run.release < (3, 10) and any(uses)

    def _new_members(self) -> Sequence[str]:
        return self.plan["new_etcd"] if self.plan.does(ETCD) else ()

    def _named_hosts(self) -> list[str | None]:
        """etcd_ca_host as each host that gets a certificate sees it. None leaves the choice to the playbook."""
        first = self.plan["etcd"][0]
        if self.run.options is not None:
            return [first]
        named = []
        for host in self._signs_for() or [first]:
            pinned = self._pins_first_member(host) and not self.variables.is_extra("etcd_ca_host")
            named.append(first if pinned else self.variables.of(host, "etcd_ca_host"))
        return [str(host) if host else None for host in named]

    def _pins_first_member(self, host: str) -> bool:
        """Whether the play that signs for `host` sets etcd[0] in a way that only -e outranks."""
        release, playbook = self.run.release, self.run.playbook
        if playbook < (3, 6, 173, 0, 115) or (3, 7) <= playbook < (3, 7, 45):
            return True
        if self.plan.does(ETCD_MIGRATE):
            return release <= (3, 7)
        return release <= (3, 6) and self.plan.does(MASTER, NODE) and host not in self._new_members()

    def _unnamed_choice(self) -> str:
        """From late 3.6 to 3.9 the playbook searches for the folders. 3.10 dropped that."""
        if self.run.release < (3, 10):
            for host in self.plan.etcd_members:
                if not any(self.file(host, question).absent for question in _SIGNS_OF_A_CA):
                    return host
        return self.plan["etcd"][0]

    def _need(self) -> Need:
        if self.run.options is not None:
            return Need(members_expected=False)
        plan, release = self.plan, self.run.release
        by_etcd_play = plan.does(ETCD) and release >= (3, 7)
        by_master_play = plan.does(MASTER) and (3, 7) <= release < (3, 9)
        return Need(
            signatures=max(len(self._clients()) + 2 * len(self._new_members()), 1),
            signs_a_name_twice=plan.does(ETCD, ETCD_MIGRATE),
            sets_up=by_etcd_play or by_master_play,
            repairs=by_master_play or (by_etcd_play and not plan.does(MASTER) and not self._clients()),
        )

    def _conf_dir(self, host: str | None) -> str:
        if self.run.options is None:
            return absolute(self.variables.of(host, "etcd_conf_dir"), "etcd_conf_dir")
        above = posixpath.dirname(absolute(self.option("ca_dir"), "ca_dir"))
        return absolute(self.option("conf_dir") or above, "conf_dir")

    def _ca_dir(self, host: str) -> str:
        if self.run.options is not None:
            return absolute(self.option("ca_dir"), "ca_dir")
        return absolute(self.variables.of(host, "etcd_ca_dir") or f"{self._conf_dir(host)}/ca", "etcd_ca_dir")

    def _ca_files(self, host: str) -> list[Question]:
        """In the order of CaFolder's fields."""
        folder = self._ca_dir(host)
        return [
            ask("files.inspect", folder),
            ask("files.read_certificates", f"{folder}/ca.crt"),
            ask("files.check_key", f"{folder}/ca.key", f"{folder}/ca.crt"),
            *(
                ask("files.read_text", f"{folder}/{n}")
                for n in ("openssl.cnf", "serial", "index.txt", "index.txt.attr")
            ),
            ask("files.inspect", f"{folder}/certs"),
            ask("files.read_text", f"{folder}/fragments/openssl.cnf"),
        ]

    def _ca(self, host: str) -> CaFolder:
        return CaFolder(host, *(self.file(host, question) for question in self._ca_files(host)))

    def _member_files(self, host: str) -> list[Question]:
        folder = self._conf_dir(host)
        return [ask("files.read_certificates", f"{folder}/{name}") for name in ("ca.crt", "server.crt", "peer.crt")]

    def _leftovers(self, ca_host: str | None) -> Leftovers:
        folder = self.variables.of(ca_host, "etcd_generated_certs_dir", f"{self._conf_dir(ca_host)}/generated_certs")
        return Leftovers(self, self._new_members(), f"{folder}/etcd-{{}}/peer.crt")
