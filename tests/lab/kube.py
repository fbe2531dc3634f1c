"""A real API server whose objects a test can put into any state."""

import json
import time
import uuid

from tests.lab import kube_kinds, wire
from tests.lab.kube_server import ApiServer
from tests.lab.processes import wait_for

_CRD = "CustomResourceDefinition"
_COPY_FOR_S = 60
_SET_BY_SERVER = {"metadata": {"resourceVersion": None, "selfLink": None, "managedFields": None}}


class Editing:
    """What a cluster with `get` and `patch` can also do."""

    def set_condition(self, kind, name, condition, status, namespace=None, **fields):
        old = self.get(kind, name, namespace)["status"].get("conditions", ())
        new = {"type": condition, "status": str(status), "lastTransitionTime": wire.ago(600), **fields}
        conditions = [*(other for other in old if other["type"] != condition), new]
        self.patch(kind, name, {"status": {"conditions": conditions}}, namespace)


class Cluster(Editing, ApiServer):
    """`with Cluster("1.34") as cluster:`. Kinds are given by name, such as "Node"."""

    def __enter__(self):
        super().__enter__()
        self.kinds = kube_kinds.discover(self)
        self._initial_keys = self.store.keys()
        self._namespaces = set()
        self._filled = {}
        return self

    def reset(self, keep=()):
        """Back to an empty, running cluster. The custom kinds in `keep` stay defined, which saves time."""
        if not self.is_running:
            self.start()
        for kind in [kind for kind in self.kinds.values() if kind.custom and kind not in keep]:
            self.undefine(kind.name)
        # Deleting the APIService that the server made for a custom kind would make discovery flicker.
        definitions = {self.kinds[_CRD].key(kind.definition_name) for kind in keep}
        services = {self.kinds["APIService"].key(".".join(reversed(kind.api_version.split("/")))) for kind in keep}
        self.store.delete_all_but(self._initial_keys | definitions | services)
        self._namespaces.clear()
        self.clear_audit()

    def refill(self, kinds, fill):
        """Reset the cluster, and give it the objects that `fill(cluster)` makes.

        For a short while they are copied from the last time, which is far quicker. After that their times are too old.
        """
        self.reset(keep=kinds)
        self.define(*kinds)
        made_at, objects = self._filled.get(fill, (-_COPY_FOR_S, {}))
        if time.monotonic() - made_at < _COPY_FOR_S:
            self.store.put(objects)
            return
        before = self.store.keys()
        fill(self)
        added = (key for key in self.store.keys() - before if "/apiregistration.k8s.io/" not in key)
        self._filled[fill] = time.monotonic(), {key: self.store.get(key) for key in added}

    def apply(self, *objects):
        """Create or replace objects. They keep what the API would discard: status, timestamps, a CSR's requester."""
        for obj in objects:
            kind, wanted = self.kinds[obj["kind"]], wire.merged(obj, _SET_BY_SERVER)
            wanted["apiVersion"] = kind.api_version
            namespace = wanted["metadata"].get("namespace")
            key = kind.key(wanted["metadata"]["name"], namespace)
            if namespace:
                self._ensure_namespace(namespace)
            if not self._create(kind, wanted, namespace):
                self.store.delete(key)
                self._create(kind, wanted, namespace)
            self.store.put({key: wire.merged(self.store.get(key), wanted)})

    def get(self, kind, name, namespace=None):
        return self.request("GET", self.kinds[kind].path(name, namespace))

    def list(self, kind, namespace=None):
        return self.request("GET", self.kinds[kind].path(None, namespace))["items"]

    def patch(self, kind, name, changes, namespace=None):
        """Merge `changes` into any part of an object, unvalidated. None deletes a field."""
        key = self.kinds[kind].key(name, namespace)
        self.store.put({key: wire.merged(self.store.get(key), changes)})

    def delete(self, kind, name, namespace=None):
        """At once: there is no kubelet or controller to finish a graceful deletion."""
        self.store.delete(self.kinds[kind].key(name, namespace))

    def clone(self, kind, name, count, namespace=None):
        """Add copies named NAME-00000 and up."""
        key = self.kinds[kind].key
        original = self.store.get(key(name, namespace))
        copies = ({"name": f"{name}-{number:05}", "uid": str(uuid.uuid4())} for number in range(count))
        self.store.put({key(copy["name"], namespace): wire.merged(original, {"metadata": copy}) for copy in copies})

    def define(self, *kinds):
        """Serve kinds made by kube_kinds.custom()."""
        new = [kind for kind in kinds if kind.name not in self.kinds]
        for kind in new:
            self.request("POST", self.kinds[_CRD].path(), kind.definition())
        for kind in new:
            wait_for(lambda kind=kind: self._is_served(kind), f"{kind.name} to be served")
            # The server delays every create by two seconds while a kind is newly established.
            self.set_condition(_CRD, kind.definition_name, "Established", True, reason="InitialNamesAccepted")
            self.kinds[kind.name] = kind

    def undefine(self, name):
        """Stop serving a custom kind, as on a release that lacks it."""
        kind = self.kinds.pop(name)
        self.delete(_CRD, kind.definition_name)
        wait_for(lambda: not self._is_served(kind), f"{name} to be withdrawn")

    def token(self, name, namespace="default"):
        """A token of the service account, whose user name is system:serviceaccount:NAMESPACE:NAME."""
        accounts = self.kinds["ServiceAccount"]
        self._ensure_namespace(namespace)
        self._create(accounts, {"metadata": {"name": name}}, namespace)
        granted = self.request(
            "POST", f"{accounts.path(name, namespace)}/token", {"spec": {"expirationSeconds": 86400}}
        )
        return granted["status"]["token"]

    def grant(self, user, rules):
        """Give a user these ClusterRole rules, in place of any granted before."""
        metadata = {"name": f"lab:{user}"}
        # The authoriser learns of changes a moment later; a rule that is new each time shows when it has.
        marker = f"/{uuid.uuid4()}"
        self.apply(
            {
                "kind": "ClusterRole",
                "metadata": metadata,
                "rules": [*rules, {"nonResourceURLs": [marker], "verbs": ["get"]}],
            },
            {
                "kind": "ClusterRoleBinding",
                "metadata": metadata,
                "roleRef": {"kind": "ClusterRole", **metadata},
                "subjects": [{"kind": "User", "name": user}],
            },
        )
        review = {"spec": {"user": user, "nonResourceAttributes": {"path": marker, "verb": "get"}}}
        reviews = self.kinds["SubjectAccessReview"].path()
        wait_for(lambda: self.request("POST", reviews, review)["status"]["allowed"], f"the rights of {user}")

    def config(self, user="admin", rules=None, token=False, server=None, **certificate):
        """A kubeconfig as a dict: a cluster admin's, or with `rules` that of a user who has only those rights."""
        if token:
            credentials = {"token": self.token(user)}
            everything = [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}]
            self.grant(f"system:serviceaccount:default:{user}", everything if rules is None else rules)
        else:
            pair = self.ca.issue(user, ["system:masters"] if rules is None else [], **certificate)
            credentials = {"client-certificate-data": wire.b64(pair.cert), "client-key-data": wire.b64(pair.key)}
            if rules is not None:
                self.grant(user, rules)
        cluster = {"server": server or self.url, "certificate-authority-data": wire.b64(self.ca.cert)}
        return {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "lab",
            "clusters": [{"name": "lab", "cluster": cluster}],
            "users": [{"name": user, "user": credentials}],
            "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": user}}],
        }

    def kubeconfig(self, *args, **options):
        """The path of a new file that holds config(...)."""
        return self._file(f"{uuid.uuid4().hex[:8]}.kubeconfig", json.dumps(self.config(*args, **options)))

    def _create(self, kind, obj, namespace=None):
        """False if it already exists."""
        try:
            self.request("POST", kind.path(None, namespace), obj)
        except wire.ApiError as error:
            if error.status != 409:
                raise
            return False
        return True

    def _ensure_namespace(self, name):
        if name not in self._namespaces:
            self._create(self.kinds["Namespace"], {"metadata": {"name": name}})
            self._namespaces.add(name)

    def _is_served(self, kind):
        try:
            resources = self.request("GET", f"/apis/{kind.api_version}")["resources"]
        except wire.ApiError as error:
            if error.status != 404:
                raise
            return False
        return any(resource["kind"] == kind.name for resource in resources)


def may_read(*resources):
    """Rules to get and list the resources, each written "nodes" or "leases.coordination.k8s.io"."""
    parts = (resource.partition(".") for resource in resources)
    return [{"apiGroups": [group], "resources": [plural], "verbs": ["get", "list"]} for plural, _, group in parts]
