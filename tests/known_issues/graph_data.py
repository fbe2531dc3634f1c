"""Find where the table of known_issues and the update graph's data differ."""

import re
from collections import defaultdict
from pathlib import Path

import yaml

from ansible_collections.scaleup.preflight.plugins.module_utils.checks.known_issues.table import ISSUES, NEWEST
from ansible_collections.scaleup.preflight.plugins.module_utils.core.versions import dotted, parse_version

LEFT_OUT = Path(__file__).with_name("left_out.yml")


def problems_with(checkout):
    risks = defaultdict(list)
    for edge in map(_load, sorted((checkout / "blocked-edges").glob("*.yaml"))):
        risks[edge.get("name")].append(edge)
    released = _releases(_load(checkout / "internal-channels/fast.yaml")["versions"])
    in_table = [issue for issue in ISSUES if issue.in_graph_data]
    sorted_names = {
        None,
        *(issue.name for issue in in_table),
        *(name for names in _load(LEFT_OUT).values() for name in names),
    }
    return [
        *(
            f"{issue.name}: {problem}."
            for issue in in_table
            for problem in _compare(issue, risks[issue.name], released)
        ),
        *_newer_releases(released),
        *(_unsorted(name, risks[name]) for name in sorted(set(risks) - sorted_names)),
    ]


def _load(path):
    return yaml.load(path.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))


def _releases(versions):
    """Pre-releases are left out, as in the table."""
    return {parse_version(version) for version in versions if re.fullmatch(r"\d+\.\d+\.\d+(\+\w+)?", str(version))}


def _listed(versions):
    return ", ".join(map(dotted, sorted(versions))) or "none"


def _compare(issue, edges, released):
    if not edges:
        yield "the graph data has no such risk"
        return
    theirs = _releases(edge["to"] for edge in edges)
    ours = {(4, minor, patch) for minor, (first, last, _) in issue.releases.items() for patch in range(first, last + 1)}
    if theirs - ours:
        yield f"the table lacks {_listed(theirs - ours)}"
    # A range also spans the numbers that were never released.
    if spare := (ours & released) - theirs:
        yield f"the graph data does not list {_listed(spare)}"
    fixes = _releases(edge.get("fixedIn") for edge in edges)
    our_fixes = {(4, minor, patches.fixed) for minor, patches in issue.releases.items() if patches.fixed}
    if fixes != our_fixes:
        yield f"the fixes are {_listed(fixes)}, but the table has {_listed(our_fixes)}"
    if issue.reference not in {edge.get("url") for edge in edges}:
        yield f"its reference is now {edges[-1].get('url')}"


def _newer_releases(released):
    newest = {version[:2]: version for version in sorted(released) if version[:2] >= (4, min(NEWEST))}
    for (major, minor), version in newest.items():
        known = NEWEST.get(minor) if major == 4 else None
        if known != version[2]:
            ours = "none" if known is None else known
            yield f"The newest {major}.{minor} is {dotted(version)}, but the table has {ours}."


def _unsorted(name, edges):
    last = max(edges, key=lambda edge: parse_version(edge["to"]) or ())
    return f"Not sorted yet: {name}, up to {last['to']}. See {last.get('url')}"
