"""Find the objects that each of a site's rules is about."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Sequence

from ...core.findings import CONTROLLER, Finding, Observed, Stop, bad_input, observe
from ...core.text import few, suggestion
from ...playbooks.scaleup import ScaleupKind
from ...runner.contract import TIMEOUT_OPTION, Check
from ...runner.request import Request
from ...runner.sources import Sources
from ...sources.kube.cluster import Cluster
from ...sources.kube.discovery import Discovery, Served
from ...sources.kube.errors import not_collected
from ...sources.kube.fields import WITH_CONDITIONS
from ...sources.kube.kinds import Kind
from ...sources.kube.labels import Selector
from ...sources.kube.masks import is_masked, masked
from ...sources.kube.objects import Object
from ...sources.kube.options import CLUSTER_OPTIONS
from ...sources.kube.transport import Forbidden
from . import judge
from .judge import CODES, UNKNOWN_KIND, Seen, Tally
from .matching import demand, names_are_secret, rule_id, shortfall
from .rules import Rule, parse_rules

_GRANT = (
    "The collection's ClusterRole does not cover the kinds in site rules. Give that user a role with this "
    "permission, or use an administrator's kubeconfig."
)


def unneeded(request: Request) -> str | None:
    return None if request.asks_for("site_rules") or _rules(request) else "preflight_rules is not set."


def inputs(request: Request) -> Sequence[Rule]:
    rules = _rules(request)
    if not rules:
        raise bad_input("There are no rules to check.", "Set preflight_rules, or give a task the option rules.")
    return rules


def _rules(request: Request) -> list[Rule]:
    return request.parsed("rules", "preflight_rules", parse_rules)


async def collect(rules: Sequence[Rule], sources: Sources) -> dict[str, list[tuple[str, Observed[Seen]]]]:
    discovery = Discovery(sources.cluster)
    return {CONTROLLER: [(rule_id(rule), observe(partial(_look, rule, sources.cluster, discovery))) for rule in rules]}


def _look(rule: Rule, cluster: Cluster, discovery: Discovery) -> Seen:
    served = discovery.resolve(rule.kind)
    if not served:
        raise Stop(_unknown(rule, cluster, discovery))
    kind = served.kind
    # As with oc, the namespace is ignored for a cluster-scoped kind.
    rule = rule if served.namespaced else replace(rule, namespace="")
    try:
        tally, complaints = _count(rule, served, cluster)
    except Forbidden as refusal:
        raise Stop(replace(refusal.finding, subject=rule.subject, remedy=_GRANT)) from None
    everywhere = served.namespaced and not rule.namespace
    return Seen(replace(rule, equals=None), kind.describe(), everywhere, demand(rule, kind), tally, complaints)


def _count(rule: Rule, served: Served, cluster: Cluster) -> tuple[Tally, list[Finding]]:
    kind = replace(served.kind, shape=WITH_CONDITIONS) if rule.condition else served.kind
    selector = Selector.parse(rule.labels)
    everywhere = served.namespaced and not rule.namespace

    def add(tally: Tally, item: Object) -> None:
        name = item["metadata"]["name"]
        if rule.name in ("", name) and selector.selects(item):
            name = f"{item['metadata'].get('namespace')}/{name}" if everywhere else name
            tally.add("one" if names_are_secret(kind) else name, shortfall(rule, kind, item, cluster.is_must_gather))

    # A get needs permission for only that one name.
    if rule.name and not everywhere:
        tally, item = Tally(), cluster.get(kind, rule.name, rule.namespace)
        if item:
            add(tally, item)
        elif cluster.is_must_gather and _has_masked_names(kind, rule.namespace, cluster):
            raise Stop(masked(f"The rule about {rule.subject}", rule.subject))
        return tally, []
    listing = cluster.fold(kind, Tally, add, rule.namespace, rule.labels)
    if not listing.exists:
        raise Stop(cluster.transport.bad_reply(f"it has no list of {kind.describe()}").finding)
    return listing.value, listing.complaints()


def _has_masked_names(kind: Kind, namespace: str, cluster: Cluster) -> bool:
    return any(cluster.list(kind, lambda item: is_masked(item["metadata"]["name"]), namespace).value)


def _unknown(rule: Rule, cluster: Cluster, discovery: Discovery) -> Finding:
    hint = suggestion(rule.kind, set(discovery.names(qualified="." in rule.kind)))
    if not cluster.transport.knows_every_kind:
        why = "the must-gather has no kind of that name, and does not say which kinds the cluster has."
        how = "Write the kind in full, not by its short name, or run against the live cluster."
        return not_collected(f"The rule about {rule.subject}", why, how, rule.subject).finding
    doubt = f", unless it is in {few(sorted(discovery.silent_groups))}, which did not answer" * bool(
        discovery.silent_groups
    )
    fix = hint if hint.startswith("Did") else "Correct the rule's kind. Run: oc api-resources"
    return UNKNOWN_KIND.about(rule.subject, kind=rule.kind, doubt=doubt, fix=fix)


CHECK = Check(
    name="site_rules",
    runs_for=tuple(ScaleupKind),
    codes=CODES,
    options={"rules": {"type": "raw"}, **CLUSTER_OPTIONS, **TIMEOUT_OPTION},
    unneeded=unneeded,
    inputs=inputs,
    collect=collect,
    judge=judge.judge,
    is_module=True,
)
