"""Choose and check the probe host, which tests the network on behalf of machines that do not exist yet."""

from __future__ import annotations

from ...core.findings import ERROR, Codes, Stop, not_tested
from ...runner.request import Request
from ...runner.sources import Sources, require_live
from ...sources.hosts.questions import IDENTITY
from ...sources.kube import basics

CODES = Codes()
IS_A_NODE = CODES.add(
    "probe_host_is_node",
    ERROR,
    "The probe host {host} is the cluster's node {node}. A node has its own DNS, trust and rules for port 22623, so it "
    "cannot show what a new machine can reach.",
    "Set preflight_probe_host to a host on the machines' network that is not in the cluster.",
)

# Ask these together with the check's own questions, so that they cost no further login.
QUESTIONS = (IDENTITY,)


def refuse_node(host: str, sources: Sources) -> None:
    """Raise Stop if the host has a node's name or address. The host must have been asked QUESTIONS."""
    identity = sources.hosts.answer(host, IDENTITY)
    # The inventory's name for the host is arbitrary, so it is not compared.
    names = {identity["hostname"], *identity["addresses"]} - {"localhost"}
    for node in basics.nodes(sources.cluster).value:
        if any(map(node.goes_by, names)):
            raise Stop(IS_A_NODE.about(host, host=host, node=node.name))


def named(request: Request, goal: str) -> str:
    """Return the probe host, or raise Stop if there is none. `goal` is what the machines must reach."""
    what = f"Whether machines reach {goal}"
    require_live(request, what)
    if not request.probe_host:
        how = "Set preflight_probe_host to a host on their network."
        raise Stop(not_tested(what, "no probe host is set.", how))
    return request.probe_host
