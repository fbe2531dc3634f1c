"""Answer API discovery requests from a must-gather."""

from __future__ import annotations

import re
from typing import Any

from ..objects import dig
from .contents import Contents
from .layout import DISCOVERY, Place


class Catalogue:
    """The kinds that the cluster served. A recent oc saves that list. Otherwise only collected kinds are known."""

    def __init__(self, contents: Contents) -> None:
        self._groups: dict[str, dict[str, list[dict[str, Any]]]] = {}
        saved = [contents.layout.notes[name] for name in DISCOVERY if name in contents.layout.notes]
        self.is_whole = len(saved) == len(DISCOVERY)
        try:
            for member in saved:
                for group in contents.document(member)["items"]:
                    self._add_group(group)
        except (AttributeError, KeyError, TypeError):
            self.is_whole = False
        for place in sorted(contents.layout.places, key=lambda place: place[:2]):
            if not self._lists(place):
                self._add_collected(place)

    def lacks(self, place: Place) -> bool:
        """Whether the cluster is known not to have had this kind."""
        return self.is_whole and not self._lists(place)

    def groups(self) -> dict[str, Any]:
        def entry(name: str) -> dict[str, Any]:
            versions = [{"version": version} for version in self._groups[name]]
            return {"name": name, "versions": versions, "preferredVersion": versions[0]}

        return {"kind": "APIGroupList", "groups": [entry(name) for name in self._groups if name]}

    def resources(self, group: str, version: str) -> dict[str, Any]:
        return {"kind": "APIResourceList", "resources": self._groups.get(group, {}).get(version, [])}

    def _lists(self, place: Place) -> bool:
        versions = self._groups.get(place.group, {}).values()
        return any(resource["name"] == place.plural for resources in versions for resource in resources)

    def _add_group(self, group: Any) -> None:
        for version in group["versions"]:
            # The server could not ask an aggregated API.
            self.is_whole = self.is_whole and version.get("freshness") != "Stale"
            self._groups.setdefault(dig(group, "metadata", "name") or "", {})[version["version"]] = [
                {
                    "name": resource["resource"],
                    "kind": dig(resource, "responseKind", "kind") or "",
                    "singularName": resource.get("singularResource"),
                    "shortNames": resource.get("shortNames"),
                    "namespaced": resource.get("scope") == "Namespaced",
                }
                for resource in version.get("resources") or ()
            ]

    def _add_collected(self, place: Place) -> None:
        singular = re.sub(r"(?<=ss)es$|s$", "", re.sub(r"ies$", "y", place.plural))
        entry = {"name": place.plural, "kind": singular, "singularName": singular, "namespaced": bool(place.namespace)}
        self._groups.setdefault(place.group, {}).setdefault("v1", []).append(entry)
