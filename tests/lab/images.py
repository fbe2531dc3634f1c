"""Three tiny images, and the objects in which a 4.x cluster says where they come from."""

import hashlib
import json
from urllib.parse import quote

from tests.lab import manifests
from tests.lab.kube_kinds import custom
from tests.lab.manifests import manifest

KINDS = (
    custom("machineconfiguration.openshift.io/v1", "ControllerConfig"),
    custom("config.openshift.io/v1", "Image"),
    custom("config.openshift.io/v1", "ImageDigestMirrorSet"),
    custom("operator.openshift.io/v1alpha1", "ImageContentSourcePolicy", plural="imagecontentsourcepolicies"),
)
REGISTRIES_CONF, POLICY = "/etc/containers/registries.conf", "/etc/containers/policy.json"
DROP_IN, NODE_LOGINS = "/etc/containers/registries.conf.d/50-site.conf", "/var/lib/kubelet/config.json"
NODE_BUNDLE = "/etc/pki/ca-trust/source/anchors/openshift-config-user-ca-bundle.crt"
REPOSITORIES = {"release": "release", "operator": "parts", "pause": "parts"}


def digest(data):
    return f"sha256:{hashlib.sha256(data).hexdigest()}"


def config_of(name):
    config = {"architecture": "amd64", "os": "linux", "author": name, "rootfs": {"type": "layers", "diff_ids": []}}
    return json.dumps(config).encode()


def manifest_of(name):
    config = config_of(name)
    entry = {"mediaType": "application/vnd.oci.image.config.v1+json", "digest": digest(config), "size": len(config)}
    kind = "application/vnd.oci.image.manifest.v1+json"
    return json.dumps({"schemaVersion": 2, "mediaType": kind, "config": entry, "layers": []}).encode()


def reference(name, registry="registry.lab.test"):
    return f"{registry}/ocp/{REPOSITORIES[name]}@{digest(manifest_of(name))}"


RELEASE = reference("release")


def objects(registry="registry.lab.test"):
    named = {"machineConfigOperator": reference("operator", registry), "infraImageKey": reference("pause", registry)}
    return (
        manifest("ControllerConfig", "machine-config-controller", spec={"images": named}),
        manifest("Image", "cluster", spec={}),
    )


def serve(cluster, files, config=None):
    """Put files, given by path, into a rendered MachineConfig. By default it is the one that the workers have."""
    config = config or cluster.get("MachineConfigPool", "worker")["status"]["configuration"]["name"]
    entries = [
        {"path": path, "mode": 420, "contents": {"source": f"data:,{quote(text)}"}} for path, text in files.items()
    ]
    cluster.patch("MachineConfig", config, {"spec": {"config": {"storage": {"files": entries}}}})


def registries_conf(location, *mirrors, **settings):
    """Return one [[registry]] table."""
    lines = ["[[registry]]", f'{"prefix" if "*" in location else "location"} = "{location}"']
    lines += [f"{key.replace('_', '-')} = {json.dumps(value)}" for key, value in settings.items()]
    lines += [f'[[registry.mirror]]\nlocation = "{mirror}"' for mirror in mirrors]
    return "\n".join([*lines, ""])


def policy(default="insecureAcceptAnything", scopes=None):
    """Return a policy.json. `scopes` has the type of requirement for each."""
    docker = {scope: [{"type": kind}] for scope, kind in (scopes or {}).items()}
    return json.dumps({"default": [{"type": default}], "transports": {"docker": docker}})


def pull_secret(auths):
    data = {".dockerconfigjson": json.dumps({"auths": auths})}
    return manifests.secret("pull-secret", "openshift-config", data, "kubernetes.io/dockerconfigjson")
