"""A cluster as plain data, for unit tests. It has the methods of kube.Cluster that change objects, and no server."""

import json
import re
import ssl
from urllib.parse import parse_qsl, unquote

import yaml

from ansible_collections.scaleup.preflight.plugins.module_utils.core.clock import utc_now
from ansible_collections.scaleup.preflight.plugins.module_utils.sources.kube import cluster, errors, transport
from ansible_collections.scaleup.preflight.plugins.module_utils.sources.kube.credentials import Credentials
from ansible_collections.scaleup.preflight.plugins.module_utils.sources.kube.labels import Selector
from tests.lab import addresses, machines, openshift, wire
from tests.lab.kube import Editing
from tests.lab.kube_kinds import Kind

_BUILT_IN = (
    Kind("Node", "v1", "nodes"),
    *(Kind(name, "v1", f"{name.lower()}s", True) for name in ("Pod", "Secret", "ConfigMap")),
    *(Kind(name, "apps/v1", f"{name.lower()}s", True) for name in ("DaemonSet", "Deployment")),
    Kind("Lease", "coordination.k8s.io/v1", "leases", True),
    Kind("CertificateSigningRequest", "certificates.k8s.io/v1", "certificatesigningrequests"),
    Kind("APIService", "apiregistration.k8s.io/v1", "apiservices"),
)
_SHORT_NAMES = {"Node": ["no"], "ConfigMap": ["cm"], "DaemonSet": ["ds"]}
_PATH = re.compile(r"/apis?/((?:[^/]+/)?v\d\w*)(?:(?:/namespaces/([^/]+))?/([^/]+)(?:/([^/]+))?)?")


class PlainCluster(Editing):
    public_url, internal_url = f"https://{addresses.API}:6443", f"https://{addresses.API_INT}:6443"

    def __init__(self, version="1.34"):
        self.version, self.kinds = version, {kind.name: kind for kind in _BUILT_IN}
        self.objects = {}
        # The plurals that the user may not read.
        self.forbidden = set()
        self.logs = {}
        # Called with the path and the query before each request.
        self.on_request = lambda path, query: None

    def copy(self):
        """Objects are replaced and never changed, so the copies can share them."""
        other = PlainCluster(self.version)
        other.kinds, other.objects = dict(self.kinds), dict(self.objects)
        return other

    def define(self, *kinds):
        self.kinds.update({kind.name: kind for kind in kinds})

    def undefine(self, name):
        del self.kinds[name]

    def apply(self, *objects):
        for item in objects:
            metadata = item["metadata"]
            self.objects[item["kind"], metadata.get("namespace"), metadata["name"]] = item

    def get(self, kind, name, namespace=None):
        return self.objects[kind, namespace, name]

    def list(self, kind, namespace=None):
        keys = sorted((key for key in self.objects if key[0] == kind and namespace in (None, key[1])), key=str)
        return [self.objects[key] for key in keys]

    def patch(self, kind, name, changes, namespace=None):
        self.objects[kind, namespace, name] = wire.merged(self.get(kind, name, namespace), changes)

    def delete(self, kind, name, namespace=None):
        del self.objects[kind, namespace, name]

    def clone(self, kind, name, count, namespace=None):
        original = self.get(kind, name, namespace)
        self.apply(*(wire.merged(original, {"metadata": {"name": f"{name}-{n:05}"}}) for n in range(count)))

    def client(self):
        """The product's own client, with these objects in place of a server."""
        client = cluster.Cluster({}, 5)
        client.credentials = Credentials(
            self.public_url, ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), "", None, False, None, None, ""
        )
        client.transport = _Transport(self)
        return client

    def must_gather(self, folder, mask=lambda text: text):
        """Write the objects as must-gather lays them out. `mask` changes each file's path and text."""
        files = {"timestamp": f"{utc_now():%Y-%m-%d %H:%M:%S} +0000 UTC m=+0.1\n"}
        for (name, namespace, own_name), item in self.objects.items():
            kind = self.kinds[name]
            scope = f"namespaces/{namespace}" if namespace else "cluster-scoped-resources"
            place = f"{scope}/{kind.group or 'core'}/{kind.plural}"
            if namespace and kind.group in ("", "apps"):
                files[f"{place}.yaml"] = {"apiVersion": "v1", "items": self.list(name, namespace), "kind": "List"}
            else:
                files[f"{place}/{own_name}.yaml"] = item
        for (namespace, pod, container), text in self.logs.items():
            files[f"namespaces/{namespace}/pods/{pod}/{container}/{container}/logs/current.log"] = text
        for name, content in files.items():
            path = folder / mask(name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(mask(content if isinstance(content, str) else _as_yaml(content)))
        return folder

    def answer(self, path, query):
        if path == "/apis":
            versions = dict.fromkeys(kind.api_version for kind in self.kinds.values() if kind.group)
            return {"kind": "APIGroupList", "groups": [_group(*version.split("/")) for version in versions]}
        found = _PATH.fullmatch(path)
        version, namespace, plural, name = (part and unquote(part) for part in found.groups()) if found else [None] * 4
        served = [kind for kind in self.kinds.values() if kind.api_version == version]
        if served and not plural:
            return {"kind": "APIResourceList", "resources": [_resource(kind) for kind in served]}
        kind = next((kind for kind in served if kind.plural == plural), None)
        if not kind or name:
            return kind and self.objects.get((kind.name, namespace, name))
        labels = Selector.parse(query.get("labelSelector", ""))
        fields = [term.split("=", 1) for term in query.get("fieldSelector", "").split(",") if term]
        items = [item for item in self.list(kind.name, namespace) if labels.selects(item)]
        items = [item for item in items if all(_field(item, path) == value for path, value in fields)]
        if query.get("limit") == 1 and len(items) > 1:
            return {"items": items[:1], "metadata": {"continue": "more", "remainingItemCount": len(items) - 1}}
        return {"items": items}


class _Transport(transport.Transport):
    def __init__(self, source):
        self.server, self.slowest_s, self._source = source.public_url, 0.0, source

    @property
    def now(self):
        return utc_now()

    def get(self, path, verb, resource, query=None):
        path, _, written = path.partition("?")
        query = {**dict(parse_qsl(written)), **(query or {})}
        self._admit(path, query, verb, resource)
        return json.loads(json.dumps(self._source.answer(path, query)))

    def log(self, namespace, pod, container, most_lines, most_bytes):
        self._admit(f"/api/v1/namespaces/{namespace}/pods/{pod}/log", {}, "get", "pods/log")
        if (namespace, pod, container) not in self._source.logs:
            raise self.bad_reply("the kubelet does not answer")
        return "\n".join(self._source.logs[namespace, pod, container].splitlines()[-most_lines:])[:most_bytes]

    def _admit(self, path, query, verb, resource):
        self._source.on_request(path, query)
        if self._source.forbidden & set(path.split("/")[3:]):
            raise transport.Forbidden(errors.FORBIDDEN.about("cluster", verb=verb, resource=resource))


def _as_yaml(content):
    return yaml.dump(json.loads(json.dumps(content)), Dumper=getattr(yaml, "CSafeDumper", yaml.SafeDumper))


def _field(item, path):
    for key in path.split("."):
        item = item.get(key) or {}
    return item or ""


def _group(name, version):
    return {"name": name, "versions": [{"version": version}], "preferredVersion": {"version": version}}


def _resource(kind):
    names = {"name": kind.plural, "kind": kind.name, "singularName": kind.name.lower()}
    return {**names, "namespaced": kind.namespaced, "shortNames": _SHORT_NAMES.get(kind.name)}


_healthy = {}


def healthy(platform="AWS"):
    """OpenShift 4.18 with one MachineSet. With the platform None it has none, and with "3.11" it is that release."""
    if platform not in _healthy:
        made = _healthy[platform] = PlainCluster("1.17" if platform == "3.11" else "1.34")
        (openshift.openshift3 if platform == "3.11" else openshift.openshift4)(made)
        if platform not in (None, "3.11"):
            machines.install(made, platform)
    return _healthy[platform].copy()
