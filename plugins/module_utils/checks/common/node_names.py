"""Find the node name that a 3.x inventory gives a new host."""

from __future__ import annotations

from ...playbooks.releases import Playbook
from ...runner.sources import Sources
from ...sources.hosts.questions import IDENTITY, Question, question


def naming_questions(timeout: float) -> list[Question]:
    return [IDENTITY, question("system.full_name", timeout)]


def named_by_inventory(host: str, playbook: Playbook, sources: Sources) -> str | None:
    """Return the node name that the inventory sets for the host, or None.

    The name is often a template that needs facts. The answers to `naming_questions` supply them.
    """
    identity, full = (sources.hosts.answer(host, asked) for asked in naming_questions(sources.timeout))
    own = identity["hostname"]
    facts = {"ansible_nodename": own, "ansible_hostname": own.partition(".")[0], "ansible_fqdn": full}
    name = sources.inventory.with_defaults(facts).variable(host, playbook.node_name_variable)
    return None if name is None else str(name)
