"""Where must-gather and `oc adm inspect` put each kind of object."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from ....core.text import few
from .members import Member, Members

TIMESTAMP = "timestamp"
DISCOVERY = ("aggregated-discovery-api.yaml", "aggregated-discovery-apis.yaml")

# macOS adds a ._NAME beside each file that it packs.
_WORD = r"[^/.][^/]*"
_OBJECTS = re.compile(
    rf"(?P<root>(?:[^/]+/)*?)(?:"
    rf"namespaces/(?P<itself>{_WORD})/(?P=itself)"
    rf"|(?:cluster-scoped-resources|namespaces/(?P<namespace>{_WORD}))/(?P<group>{_WORD})/(?P<plural>{_WORD}?)"
    rf"(?:/(?P<name>{_WORD}))?"
    rf")\.yaml"
)
# Only the logs that explain a join are listed.
_LOG = re.compile(
    r"(?P<root>(?:[^/]+/)*?)namespaces/(?P<namespace>[^/]+)/pods/(?P<pod>[^/]+)"
    r"/(?P<container>machine-config-server|machine-approver-controller)/(?P=container)/logs/current\.log"
)
# The paths that the built-in checks read. An archive's first pass keeps these files.
_LIKELY = re.compile(
    r"(?:^|/)(?:cluster-scoped-resources/(?:core/nodes|certificates\.k8s\.io/|apiregistration|metal3\.io/"
    r"|(?:config|machineconfiguration|operator)\.openshift\.io/)"
    r"|namespaces/(?:kube-system|kube-node-lease|openshift-(?:config|node|etcd|machine-api|machine-config-operator"
    r"|cluster-machine-approver|kube-apiserver|kube-controller-manager|kube-scheduler))/(?!core/events))"
)


class Place(NamedTuple):
    group: str
    plural: str
    namespace: str | None = None


@dataclass
class Files:
    """The files of one kind: a list in one file, one file for each object, or both."""

    whole: Member | None = None
    by_name: dict[str, Member] = field(default_factory=dict)


@dataclass
class Layout:
    places: dict[Place, Files] = field(default_factory=lambda: defaultdict(Files))
    notes: dict[str, Member] = field(default_factory=dict)
    """The files beside the objects, such as the timestamp."""
    logs: dict[tuple[str, ...], Member] = field(default_factory=dict)
    """By namespace, pod and container."""

    @classmethod
    def of(cls, members: Members) -> Layout:
        """Find the root folder and index it. must-gather has a folder for each image, and inspect has none."""
        roots: dict[str, Layout] = defaultdict(cls)
        for member in members.named(_is_wanted, _is_likely):
            found = _OBJECTS.fullmatch(member.name)
            if found:
                roots[found["root"]]._add(found, member)
            elif log := _LOG.fullmatch(member.name):
                roots[log["root"]].logs[log.group("namespace", "pod", "container")] = member
            else:
                name = member.name.rpartition("/")[2]
                roots[member.name[: -len(name)]].notes[name] = member
        return roots[_main_root(roots, members)]

    def _add(self, found: re.Match[str], member: Member) -> None:
        group, plural, namespace, name = found.group("group", "plural", "namespace", "name")
        if found["itself"]:
            group, plural, name = "core", "namespaces", found["itself"]
        elif group == "pods":
            group, plural = "core", "pods"
        files = self.places[Place("" if group == "core" else group, plural, namespace)]
        if name:
            files.by_name[name] = member
        else:
            files.whole = member


def _is_wanted(name: str) -> bool:
    if name.endswith("/logs/current.log"):
        return bool(_LOG.fullmatch(name))
    return name.rpartition("/")[2] in (TIMESTAMP, *DISCOVERY) or bool(
        name.endswith(".yaml") and _OBJECTS.fullmatch(name)
    )


def _is_likely(name: str) -> bool:
    return name.rpartition("/")[2] in (TIMESTAMP, *DISCOVERY) or bool(_LIKELY.search(name))


def _main_root(roots: dict[str, Layout], members: Members) -> str:
    filled = [root for root, layout in roots.items() if layout.places]
    if not filled:
        raise members.unreadable(
            "it has no objects under cluster-scoped-resources/ or namespaces/, so neither must-gather nor oc adm "
            "inspect made it. Insights archives and nested archives are not supported"
        )
    # A plug-in's image adds a folder for its own product, and some scripts inspect into a folder of their own.
    candidates = [root for root in filled if Place("config.openshift.io", "clusterversions") in roots[root].places]
    candidates = candidates or filled
    top = min(candidates, key=len)
    run = top if all(root.startswith(top) for root in candidates) else _parent(top)
    if len(candidates) > 1 and not (run in roots and all(root.startswith(run) for root in candidates)):
        raise members.unreadable(f"it has several must-gathers ({few(sorted(candidates), 3)}), so name one of them")
    return max(sorted(candidates), key=lambda root: len(roots[root].places))


def _parent(root: str) -> str:
    return root[: root.rstrip("/").rfind("/") + 1]
