"""OpenShift 4.18: the playbook's tasks from the Ignition fetch to the reboot, and the node's own first pull."""

from tests.compare import pulls, rendered
from tests.compare.state import TO_THE_END, States
from tests.lab import addresses, manifests, registry, wire
from tests.lab.proxy import Proxy

STATES = state = States("4.18")

WRITE = "Write /etc/containers/registries.conf"
RELEASE = "Pull release image"
OPERATOR = "Pull MCD image"
READY = "Wait for node to report ready"
DROP_IN = f"{rendered.REGISTRIES}.d/01-image-searchRegistries.conf"


def _proxy(scene):
    proxy = scene.enter_context(Proxy(address=addresses.CONTROLLER))
    scene.pulls.uses_proxy(proxy.url)
    return proxy


@state(thorough=True)
def disconnected_with_a_mirror(scene):
    scene.pulls.is_disconnected()


@state("image_pull.unreachable", stops_at=RELEASE, enough=TO_THE_END)
def search_registries_hide_the_mirrors(scene):
    scene.pulls.is_disconnected()
    scene.pulls.serves(DROP_IN, pulls.SEARCH_REGISTRIES)
    return lambda _: scene.worker.write(rendered.REGISTRIES, scene.pulls.registries_conf)


@state(enough=OPERATOR)
def search_registries_on_a_connected_cluster(scene):
    scene.pulls.serves(DROP_IN, pulls.SEARCH_REGISTRIES)


@state("image_pull.unreachable", stops_at=RELEASE)
def paused_pool_lacks_the_mirror(scene):
    scene.cluster.patch("MachineConfigPool", "worker", {"spec": {"paused": True}})
    scene.pulls.is_disconnected(is_rendered=False)


@state("image_pull.bad_config", stops_at=RELEASE)
def registries_conf_is_compressed(scene):
    scene.pulls.serves(rendered.REGISTRIES, pulls.SEARCH_REGISTRIES, is_compressed=True)


@state("image_pull.bad_config", stops_at=WRITE)
def drop_in_has_mode_0600(scene):
    scene.pulls.serves(DROP_IN, pulls.SEARCH_REGISTRIES, mode=0o600)


@state("image_pull.bad_pull_secret", stops_at="Get cluster pull-secret", thorough=True)
def pull_secret_was_deleted(scene):
    scene.cluster.delete("Secret", "pull-secret", "openshift-config")


@state("image_pull.refused", stops_at=RELEASE, thorough=True)
def registry_login_was_revoked(scene):
    scene.pulls.logs_in(wire.b64(f"{registry.USER}:revoked"))


@state("image_pull.not_mirrored", stops_at=OPERATOR, thorough=True)
def mirror_lacks_the_operators_image(scene):
    scene.pulls.is_disconnected({"ocp/release": ["release"], "ocp/parts": ["pause"]})


@state("image_pull.untrusted", stops_at=RELEASE, enough=TO_THE_END)
def playbook_verifies_an_unknown_ca(scene):
    scene.pulls.is_disconnected(ca=registry.site_ca())
    scene.variables["openshift_node_tls_verify"] = True
    return lambda _: scene.pulls.trusts(registry.site_ca())


@state("image_pull.untrusted", stops_at=READY, enough=TO_THE_END)
def ca_is_only_in_additional_trusted_ca(scene):
    mirror = scene.pulls.is_disconnected(ca=registry.site_ca())
    bundles = {mirror.netloc.replace(":", ".."): registry.site_ca().cert}
    scene.cluster.apply(manifests.config_map("registry-cas", "openshift-config", bundles))
    scene.cluster.patch("Image", "cluster", {"spec": {"additionalTrustedCA": {"name": "registry-cas"}}})
    return lambda _: scene.pulls.trusts(registry.site_ca())


@state()
def only_the_proxy_reaches_the_registry(scene):
    _proxy(scene)
    rule = f"type filter hook output priority 0; tcp dport {scene.pulls.source.port} reject;"
    scene.worker.nft(f"table inet f {{ chain o {{ {rule} }}; }}")


@state("image_pull.unreachable", stops_at=RELEASE)
def cluster_proxy_is_dead(scene):
    proxy = _proxy(scene)
    proxy.stop()
    return lambda _: scene.pulls.uses_proxy(proxy.url, scene.pulls.source.name)


@state(stops_at="Check for cluster http proxy", differs="A miss: the gate takes a missing Proxy object for no proxy.")
def proxy_object_was_deleted(scene):
    scene.cluster.delete("Proxy", "cluster")


@state("image_pull.blocked", stops_at=RELEASE)
def hosts_own_policy_rejects_the_release(scene):
    scene.worker.write(rendered.POLICY, pulls.policy("registry.redhat.io"))


@state("image_pull.blocked", stops_at=READY, enough=TO_THE_END)
def allowed_registries_omit_the_release(scene):
    scene.pulls.allows_only("registry.redhat.io")
    return lambda _: scene.pulls.allows_only("registry.redhat.io", f"{scene.pulls.source.netloc}/ocp/parts")
