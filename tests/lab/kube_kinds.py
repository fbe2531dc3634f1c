"""Where each kind of object lives: its URL in the API, and its key in etcd."""

from typing import NamedTuple

_KEY_PREFIXES = {
    "Node": "minions",
    "Service": "services/specs",
    "Endpoints": "services/endpoints",
    "APIService": "apiregistration.k8s.io/apiservices",
    "CustomResourceDefinition": "apiextensions.k8s.io/customresourcedefinitions",
}


class Kind(NamedTuple):
    name: str
    api_version: str
    plural: str
    namespaced: bool = False
    custom: bool = False

    @property
    def group(self):
        return self.api_version.rpartition("/")[0]

    @property
    def definition_name(self):
        return f"{self.plural}.{self.group}"

    def path(self, name=None, namespace=None):
        scope = f"namespaces/{namespace}" if namespace else None
        return _joined(_root(self.api_version), scope, self.plural, name)

    def key(self, name, namespace=None):
        prefix = f"{self.group}/{self.plural}" if self.custom else _KEY_PREFIXES.get(self.name, self.plural)
        return _joined("/registry", prefix, namespace, name)

    def definition(self):
        """A CRD without a schema: it stands in for an OpenShift kind, but validates and defaults nothing."""
        anything = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
        version = {"name": self.api_version.rpartition("/")[2], "served": True, "storage": True, "schema": anything}
        if self.name == "MachineSet":
            scale = {"specReplicasPath": ".spec.replicas", "statusReplicasPath": ".status.replicas"}
            version["subresources"] = {"scale": scale}
        return {
            "metadata": {"name": self.definition_name},
            "spec": {
                "group": self.group,
                "scope": "Namespaced" if self.namespaced else "Cluster",
                "names": {"kind": self.name, "plural": self.plural},
                "versions": [version],
            },
        }


def custom(api_version, name, namespaced=False, plural=None):
    return Kind(name, api_version, plural or f"{name.lower()}s", namespaced, custom=True)


def discover(server):
    """The server's kinds by name, each in its preferred version."""
    groups = server.request("GET", "/apis")["groups"]
    kinds = {}
    for api_version in ["v1", *(group["preferredVersion"]["groupVersion"] for group in groups)]:
        for resource in server.request("GET", _root(api_version))["resources"]:
            if "/" not in resource["name"]:
                kind = Kind(resource["kind"], api_version, resource["name"], resource["namespaced"])
                kinds.setdefault(kind.name, kind)
    return kinds


def _root(api_version):
    return "/api/v1" if api_version == "v1" else f"/apis/{api_version}"


def _joined(*parts):
    return "/".join(part for part in parts if part)
