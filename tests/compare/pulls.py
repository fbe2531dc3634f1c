"""Where the 4.18 scene's images come from: real registries, and the cluster's settings for them."""

import json
import shutil

from tests.compare import rendered
from tests.lab import addresses, images, internet, manifests, registry

SEARCH_REGISTRIES = 'unqualified-search-registries = ["registry.access.redhat.com"]\n'


def policy(*allowed):
    """The text of a policy.json. With `allowed`, it rejects every other registry."""
    accept = [{"type": "insecureAcceptAnything"}]
    scopes = {"docker": dict.fromkeys(allowed, accept)}
    return json.dumps({"default": [{"type": "reject"}] if allowed else accept, "transports": scopes})


class Pulls:
    """The release is in `source`, which hosts trust. Each method changes the objects and the rendered config alike."""

    def __init__(self, scene):
        self._scene, self._cluster, self._registries = scene, scene.cluster, []
        self.source = self._start("quay.example.test", internet.public_ca())
        self.release, self.operator, self.pause = (
            images.reference(name, self.source.netloc) for name in ("release", "operator", "pause")
        )
        self._cluster.apply(*images.objects(self.source.netloc))
        self._cluster.patch("ClusterVersion", "version", {"status": {"desired": {"image": self.release}}})
        self.registries_conf = SEARCH_REGISTRIES
        self.serves(rendered.REGISTRIES, self.registries_conf)
        self.serves(rendered.POLICY, policy())
        self.serves(rendered.CRIO, f'[crio.image]\npause_image = "{self.pause}"\n')
        self.logs_in()

    def serves(self, path, text, **options):
        rendered.put_file(self._cluster, path, text, **options)

    def logs_in(self, login=registry.LOGIN):
        auths = {one.netloc: {"auth": login} for one in self._registries}
        self._cluster.apply(images.pull_secret(auths))
        self.serves(rendered.PULL_SECRET, json.dumps({"auths": auths}), mode=0o600)

    def is_disconnected(self, holds=None, ca=None, is_rendered=True):
        """Only a mirror has the images. Returns that registry."""
        self.source.stop()
        mirror = self._start("mirror.example.test", ca or internet.public_ca(), holds)
        source, copy = f"{self.source.netloc}/ocp", f"{mirror.netloc}/ocp"
        rules = {"imageDigestMirrors": [{"source": source, "mirrors": [copy]}]}
        self._cluster.apply(manifests.manifest("ImageDigestMirrorSet", "release", spec=rules))
        self.registries_conf += (
            f'[[registry]]\nlocation = "{source}"\n'
            f'[[registry.mirror]]\nlocation = "{copy}"\npull-from-mirror = "digest-only"\n'
        )
        if is_rendered:
            self.serves(rendered.REGISTRIES, self.registries_conf)
        self.logs_in()
        return mirror

    def trusts(self, ca):
        self._cluster.apply(manifests.config_map("user-ca-bundle", "openshift-config", {"ca-bundle.crt": ca.cert}))
        self._cluster.patch("Proxy", "cluster", {"spec": {"trustedCA": {"name": "user-ca-bundle"}}})
        self.serves(rendered.USER_CA_BUNDLE, ca.cert)

    def uses_proxy(self, url, *exempt):
        no_proxy = ",".join([".cluster.local", ".svc", addresses.API_INT, addresses.MACHINE_NETWORK, *exempt])
        settings = {"httpProxy": url, "httpsProxy": url, "noProxy": no_proxy}
        self._cluster.patch("Proxy", "cluster", {"spec": settings, "status": settings})
        self.serves(rendered.PROXY, f"HTTP_PROXY={url}\nHTTPS_PROXY={url}\nNO_PROXY={no_proxy}\n")

    def allows_only(self, *registries):
        self._cluster.patch("Image", "cluster", {"spec": {"registrySources": {"allowedRegistries": registries}}})
        self.serves(rendered.POLICY, policy(*registries))

    def equip(self, host):
        """Replace this machine's settings for containers with those of a new RHEL host, once."""
        names_operator = "/var/lib/containers/machine-config-operator"
        if not host.path(names_operator).exists():
            shutil.rmtree(host.path("/etc/containers"), ignore_errors=True)
            host.write(rendered.REGISTRIES, SEARCH_REGISTRIES)
            host.write(rendered.POLICY, policy())
            host.path(rendered.ANCHORS).mkdir(parents=True, exist_ok=True)
            host.path(f"{rendered.REGISTRIES}.d").mkdir()
            host.write(names_operator, self.operator)

    def _start(self, name, ca, holds=None):
        self._scene.hosts.resolve(name, addresses.CONTROLLER)
        started = self._scene.enter_context(registry.Registry(name, holds, ca.issue(name, names=[name])))
        self._registries.append(started)
        return started
