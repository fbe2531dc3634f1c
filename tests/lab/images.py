"""Three tiny images, and the objects in which a 4.x cluster says where they come from."""

import hashlib
import json

from tests.lab import manifests
from tests.lab.kube_kinds import custom
from tests.lab.manifests import manifest

KINDS = (
    custom("machineconfiguration.openshift.io/v1", "ControllerConfig"),
    custom("config.openshift.io/v1", "Image"),
    custom("config.openshift.io/v1", "ImageDigestMirrorSet"),
    custom("operator.openshift.io/v1alpha1", "ImageContentSourcePolicy", plural="imagecontentsourcepolicies"),
)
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


def pull_secret(auths):
    data = {".dockerconfigjson": json.dumps({"auths": auths})}
    return manifests.secret("pull-secret", "openshift-config", data, "kubernetes.io/dockerconfigjson")
