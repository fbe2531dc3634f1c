"""image_pull on plain data. The tests in integration/ hold its verdicts to real registries and skopeo."""

import base64
import gzip
import json

import pytest

from ansible_collections.scaleup.preflight.plugins.module_utils.playbooks.inventory import Inventory
from ansible_collections.scaleup.preflight.plugins.module_utils.sources.registry import manifests as registries
from ansible_collections.scaleup.preflight.plugins.module_utils.sources.registry.manifests import Manifest, Outcome
from tests.lab import images, machines, manifests, pki, plain_cluster
from tests.lab.images import DROP_IN, NODE_BUNDLE, NODE_LOGINS, POLICY, REGISTRIES_CONF, policy, registries_conf
from tests.lab.in_process import as_role, as_task
from tests.lab.manifests import manifest
from tests.lab.wire import b64
from tests.unit.checks.runs import answering

SOURCE, MIRROR = "registry.lab.test", "mirror.lab.test"
CA = pki.Authority("site-ca")
SERVED = CA.issue("registry", names=[SOURCE, MIRROR]).cert
PASSES, SHALLOW = ["pass ok"], ["pass ok", "skip not_tested"]
IN_MIRROR = images.reference("pause", MIRROR)
DOWN = {"https": {"outcome": "refused"}}
HAS_IT, LACKS_IT = Manifest(Outcome.PRESENT), Manifest(Outcome.ABSENT)


def serving(certificate=SERVED, **https):
    return {"https": {"outcome": "answered", "status": 401, "certificate": certificate, **https}}


class Site:
    """One new worker. `replies` is how it fares with each registry, and `manifests` what the controller is told."""

    def __init__(self):
        self.cluster = plain_cluster.healthy(None)
        self.replies, self.manifests = {SOURCE: serving(), MIRROR: serving()}, {}
        self.contacted, self.stored, self.revoked = [], [], []
        self.own_settings = {"mirror": {}, "client_certificate": [], "proxy": [], "policy": ""}
        self.trust(CA.cert)
        self.cluster.apply(images.pull_secret({SOURCE: {"auth": b64("user:hush")}}))
        answers = {
            "registries.greet": self._connect,
            "registries.own_settings": lambda: self.own_settings,
            "registries.stored": lambda _: self.stored,
            "system.identity": lambda: {"hostname": "bastion", "addresses": []},
        }
        self.visitor = answering(answers)

    def _connect(self, targets, authorities, *_):
        def reply(registry):
            is_trusted = any(pem.strip() == CA.cert.strip() and scope in ("", registry) for scope, pem in authorities)
            found = self.replies[registry]
            return {**found, "https": {"trusted": is_trusted, **found["https"]}}

        self.contacted += [target["registry"] for target in targets]
        return [reply(target["registry"]) for target in targets]

    def trust(self, bundle):
        self.cluster.apply(manifests.config_map("user-ca-bundle", "openshift-config", {"ca-bundle.crt": bundle}))

    def mirror(self, **rule):
        rule = {"source": f"{SOURCE}/ocp", "mirrors": [f"{MIRROR}/copy"], **rule}
        self.cluster.apply(manifest("ImageDigestMirrorSet", "lab", spec={"imageDigestMirrors": [rule]}))

    def deliver(self, path, text):
        source = f"data:;base64,{base64.b64encode(gzip.compress(text.encode())).decode()}"
        files = [{"path": path, "contents": {"source": source, "compression": "gzip"}}]
        name = self.cluster.get("MachineConfigPool", "worker")["status"]["configuration"]["name"]
        self.cluster.patch("MachineConfig", name, {"spec": {"config": {"storage": {"files": files}}}})

    def gate(self, thorough=False, group="new_workers", **settings):
        inventory = Inventory({group: ["worker-2"]}, {"preflight_thorough": thorough, **settings})
        client = self.cluster.client() if group == "new_workers" else None
        return as_role(["image_pull"], inventory, self.visitor, client)[0]

    def machines(self, thorough=False):
        return self.gate(thorough, preflight_scaleup="machine", preflight_probe_host="worker-2")

    def restrict(self, **sources):
        self.cluster.patch("Image", "cluster", {"spec": {"registrySources": sources}})


@pytest.fixture
def site(monkeypatch):
    site = Site()

    def manifest_of(client, image, login):
        if login and login.basic in site.revoked:
            return Manifest(Outcome.REFUSED, "it answers HTTP 401", had_login=True)
        return site.manifests.get(image.registry, HAS_IT)

    monkeypatch.setattr(registries.RegistryClient, "manifest", manifest_of)
    return site


@pytest.mark.parametrize(
    ("reply", "verdict", "words"),
    [
        (serving(), "pass ok", SOURCE),
        (serving(status=200), "pass ok", SOURCE),
        (DOWN, "fail unreachable", "the connection was refused"),
        ({"https": {"outcome": "no_dns"}}, "fail unreachable", f"Add {SOURCE} to the DNS"),
        ({"https": {"outcome": "dns_timeout"}}, "error no_answer", "DNS gave no answer"),
        ({"https": {"outcome": "tls"}}, "fail untrusted", "TLS handshake failed"),
        ({"https": {"outcome": "tls"}, "http": {"status": 200}}, "fail untrusted", "only plain HTTP"),
        (serving(status=503), "fail unreachable", "HTTP 503"),
        (serving(status=429), "error no_answer", "Too Many Requests"),
        (serving(status=302), "skip not_tested", "a redirect"),
        (serving(trusted=False), "fail untrusted", "user-ca-bundle"),
        (serving(CA.issue("old", names=["old.lab.test"]).cert), "fail untrusted", "is for old.lab.test"),
        (serving(CA.issue("old", names=[SOURCE], days=pki.EXPIRED).cert, trusted=False), "fail untrusted", "Renew"),
    ],
)
def test_what_the_host_meets_on_the_way_to_the_registry(site, reply, verdict, words):
    site.replies[SOURCE] = reply

    told = site.gate()

    assert (told.verdicts[0], words in told.text) == (verdict, True)


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        (HAS_IT, "pass ok"),
        (LACKS_IT, "fail not_mirrored"),
        (Manifest(Outcome.REFUSED, "it answers HTTP 401", had_login=True), "fail refused"),
        (Manifest(Outcome.UNANSWERED, "the controller does not"), "error no_answer"),
        (Manifest(Outcome.WITHHELD, "it redirects"), "skip not_tested"),
    ],
)
def test_only_a_thorough_run_asks_for_manifests(site, answer, verdict):
    site.manifests[SOURCE] = answer

    assert (set(site.gate(thorough=True).verdicts), site.gate().verdicts) == ({verdict}, SHALLOW)


def test_one_source_that_works_is_enough_and_no_further_one_is_contacted(site):
    site.mirror()
    site.replies[SOURCE] = DOWN
    disconnected, contacted = site.gate(), list(site.contacted)
    site.replies.update({SOURCE: serving(), MIRROR: DOWN})
    fallback = site.gate()
    site.mirror(mirrorSourcePolicy="NeverContactSource")

    assert (disconnected.verdicts, contacted, fallback.verdicts) == (SHALLOW, [MIRROR], SHALLOW)
    assert site.gate().verdicts == ["fail unreachable"]


def test_a_mirror_without_the_images_blocks_only_if_the_source_is_down(site):
    site.mirror()
    site.manifests[MIRROR] = LACKS_IT
    connected = site.gate(thorough=True)
    site.replies[SOURCE] = DOWN

    assert (connected.verdicts, set(site.gate(thorough=True).verdicts)) == (PASSES, {"fail not_mirrored"})


@pytest.mark.parametrize("verifies", [False, True])
def test_only_pause_needs_trust_unless_the_playbook_is_told_to_verify(site, verifies):
    site.trust("")

    told = site.gate(openshift_node_tls_verify=verifies)

    assert told.verdicts == ["fail untrusted"]
    assert (told.evidence["images"][-1], len(told.evidence["images"])) == ("the pause image", 3 if verifies else 1)


@pytest.mark.parametrize("way", ["proxy's bundle", "MachineConfig", "insecure"])
def test_each_way_of_making_nodes_accept_the_registry_counts(site, way):
    site.trust("")
    if way == "MachineConfig":
        site.deliver("/etc/pki/ca-trust/source/anchors/site.crt", CA.cert)
    elif way == "insecure":
        site.cluster.patch("Image", "cluster", {"spec": {"registrySources": {"insecureRegistries": ["*.lab.test"]}}})
    else:
        spec = {"additionalTrustBundle": b64(CA.cert)}
        site.cluster.patch("ControllerConfig", "machine-config-controller", {"spec": spec})

    assert site.gate(thorough=True).verdicts == PASSES


@pytest.mark.parametrize("place", ["host", "forbidden mirror sets"])
def test_a_mirror_that_is_not_known_keeps_a_dead_source_from_blocking(site, place):
    site.replies[SOURCE] = DOWN
    if place == "host":
        site.own_settings["mirror"] = {DROP_IN: [SOURCE]}
    else:
        site.cluster.forbidden.add("imagedigestmirrorsets")

    as_asked = as_task("image_pull", {}, host="worker-2", visitor=site.visitor, cluster=site.cluster.client())

    assert (site.gate().verdicts, as_asked.verdicts) == (["skip not_tested"], ["error not_tested"])


@pytest.mark.parametrize("url", ["https://10.77.0.1:1", "http://user:12/proxy-password@10.77.0.1:1", "http://["])
def test_a_proxy_that_cannot_be_tried_is_not_tested_and_not_shown(site, url):
    site.cluster.patch("Proxy", "cluster", {"status": {"httpsProxy": url}})

    told = site.gate()

    assert (told.verdicts, site.contacted) == (["skip not_tested"], [])
    assert "proxy-password" not in f"{told.seen} {told}"


@pytest.mark.parametrize(("login", "verdict"), [("", "fail unreachable"), ("user:hush@", "skip not_tested")])
def test_a_proxys_refusal_proves_nothing_if_its_password_was_withheld(site, login, verdict):
    site.cluster.patch("Proxy", "cluster", {"status": {"httpsProxy": f"http://{login}proxy.lab.test:3128"}})
    site.replies[SOURCE] = {"https": {"outcome": "proxy_refused", "detail": "HTTP 407"}}

    assert site.gate().verdicts == [verdict]


def test_a_pull_secret_that_is_absent_or_damaged_blocks(site):
    site.cluster.patch("Secret", "pull-secret", {"data": {".dockerconfigjson": b64("hush")}}, "openshift-config")
    damaged = site.gate(thorough=True)
    site.cluster.delete("Secret", "pull-secret", "openshift-config")

    assert (damaged.verdicts, site.gate(thorough=True).verdicts) == (["fail bad_pull_secret"],) * 2
    assert "hush" not in damaged.text


def test_a_machine_boots_without_the_release_image(site):
    site.replies[SOURCE] = DOWN

    told = site.gate(preflight_scaleup="machine", preflight_probe_host="worker-2")

    assert [(f.status, f.evidence["images"][0]) for f in told.findings] == [
        ("fail", "the machine-config operator's image"),
        ("warn", "the release image"),
    ]


@pytest.mark.parametrize("place", ["image config", "its copy"])
def test_a_ca_that_is_only_in_additional_trusted_ca_comes_too_late(site, place):
    site.trust("")
    if place == "image config":
        site.cluster.apply(manifests.config_map("registry-cas", "openshift-config", {SOURCE: CA.cert}))
        site.cluster.patch("Image", "cluster", {"spec": {"additionalTrustedCA": {"name": "registry-cas"}}})
    else:
        copy = {"imageRegistryBundleUserData": [{"file": SOURCE, "data": b64(CA.cert)}]}
        site.cluster.patch("ControllerConfig", "machine-config-controller", {"spec": copy})

    told = site.machines()

    assert (told.verdicts[0], "only after it has joined" in told.summary) == ("fail untrusted", True)


MIRRORED = {REGISTRIES_CONF: registries_conf(f"{SOURCE}/ocp", f"{MIRROR}/copy")}
UNMIRRORED = {REGISTRIES_CONF: 'unqualified-search-registries = ["registry.lab.test"]\n'}


@pytest.mark.parametrize(("updated", "verdict"), [(0, "fail unreachable"), (1, "pass ok")])
def test_a_new_mirror_is_served_once_one_node_of_the_pool_has_it(site, updated, verdict):
    site.mirror()
    site.replies[SOURCE] = DOWN
    images.serve(site.cluster, UNMIRRORED)
    site.cluster.apply(manifest("MachineConfig", "rendered-new", spec={}))
    images.serve(site.cluster, MIRRORED, "rendered-new")
    paused = {"paused": True, "configuration": {"name": "rendered-new"}}
    site.cluster.patch("MachineConfigPool", "worker", {"spec": paused, "status": {"updatedMachineCount": updated}})

    told = site.machines()

    assert told.verdicts[0] == verdict
    assert (f"The cluster has the mirror {MIRROR}. The pool worker is paused" in told.text) is told.blocks


def test_a_revoked_login_in_the_served_config_blocks_and_is_used_only_by_who_may_read_the_pull_secret(site):
    old = b64("user:revoked")
    site.revoked = [old]
    images.serve(site.cluster, {NODE_LOGINS: json.dumps({"auths": {SOURCE: {"auth": old}}})})

    shallow, thorough = site.machines(), site.machines(thorough=True)
    site.cluster.forbidden.add("secrets")
    limited = site.machines(thorough=True)

    assert (shallow.blocks, thorough.verdicts[0], limited.verdicts) == (False, "fail refused", SHALLOW)
    assert "The cluster has a newer login" in thorough.summary
    assert old not in f"{thorough.seen} {thorough}"


@pytest.mark.parametrize(("registry", "verdict"), [("other.lab.test", "fail unreachable"), (SOURCE, "skip not_tested")])
@pytest.mark.parametrize("doubt", ["drop-in on the host", "host's client certificate", "served client certificate"])
def test_a_doubt_excuses_only_its_own_registry(site, doubt, registry, verdict):
    site.replies[SOURCE] = {"https": {"outcome": "closed"}}
    certificate = f"/etc/containers/certs.d/{registry}/client.cert"
    if doubt == "drop-in on the host":
        site.own_settings["mirror"] = {DROP_IN: [registry]}
    elif doubt == "host's client certificate":
        site.own_settings["client_certificate"] = [certificate]
    else:
        images.serve(site.cluster, {certificate: CA.cert, certificate.replace(".cert", ".key"): ""})

    assert set(site.gate().verdicts) == {verdict}


@pytest.mark.parametrize("path", [REGISTRIES_CONF, DROP_IN])
def test_a_served_mirror_for_tags_or_for_another_registry_does_not_excuse_a_dead_source(site, path):
    site.replies[SOURCE] = DOWN
    for_tags = registries_conf(SOURCE, MIRROR) + 'pull-from-mirror = "tag-only"\n'
    images.serve(site.cluster, {path: for_tags + registries_conf("other.lab.test", MIRROR)})

    assert site.machines().verdicts[0] == "fail unreachable"


@pytest.mark.parametrize(
    ("sources", "verdict"),
    [
        ({"blockedRegistries": [MIRROR]}, "fail blocked"),
        ({"blockedRegistries": [SOURCE, "other.lab.test"]}, "pass ok"),
        ({"allowedRegistries": ["other.lab.test"]}, "fail blocked"),
        ({"allowedRegistries": [SOURCE, MIRROR]}, "pass ok"),
    ],
)
def test_the_clusters_objects_stand_in_for_a_config_that_lacks_the_files(site, sources, verdict):
    site.mirror()
    site.replies[SOURCE] = DOWN
    site.restrict(**sources)

    assert site.machines().verdicts[0] == verdict


@pytest.mark.parametrize(
    ("files", "verdict"),
    [
        ({POLICY: policy("reject")}, "fail blocked"),
        ({REGISTRIES_CONF: registries_conf(SOURCE, blocked=True)}, "fail blocked"),
        ({DROP_IN: "[[registry]"}, "fail bad_config"),
        ({POLICY: policy(scopes={"other.lab.test": "rejekt"})}, "fail bad_config"),
        ({POLICY: policy().replace("{", '{"comment": "", ', 1)}, "fail bad_config"),
        ({f"/etc/containers/certs.d/{SOURCE}/ca.cert": CA.cert}, "fail bad_config"),
        ({POLICY: policy("reject", {SOURCE: "insecureAcceptAnything"}), **MIRRORED}, "skip not_tested"),
    ],
)
def test_a_served_config_that_rules_the_pull_out_blocks_without_a_probe_host(site, files, verdict):
    images.serve(site.cluster, files)

    assert site.gate(preflight_scaleup="machine").verdicts[0] == verdict


def test_a_node_image_needs_the_release_image(site, tmp_path):
    site.cluster.patch(
        "ClusterVersion", "version", {"status": {"desired": {"image": images.reference("release", MIRROR)}}}
    )
    site.replies[MIRROR] = DOWN

    told = site.gate(preflight_nodes_config=str(tmp_path), preflight_probe_host="worker-2", preflight_machine_count=1)

    assert (site.machines().verdicts[0], told.verdicts[0]) == ("warn unreachable", "fail unreachable")


@pytest.mark.parametrize(
    ("spec", "verdict"),
    [
        ({"osImageURL": images.reference("pause")}, "pass ok"),
        ({"osImageURL": IN_MIRROR}, "fail unreachable"),
        (
            {"osImageURL": images.reference("pause", "image-registry.images.svc:5000")},
            "fail unreachable",
        ),
        ({"baseOSExtensionsContainerImage": IN_MIRROR}, "pass ok"),
        (
            {"baseOSExtensionsContainerImage": IN_MIRROR, "extensions": ["a"]},
            "fail unreachable",
        ),
    ],
)
def test_a_machine_needs_the_images_of_its_operating_system(site, spec, verdict):
    site.replies[MIRROR] = DOWN
    name = site.cluster.get("MachineConfigPool", "worker")["status"]["configuration"]["name"]
    site.cluster.patch("MachineConfig", name, {"spec": spec})

    assert site.machines().verdicts[0] == verdict


@pytest.mark.parametrize(
    ("path", "reply", "verdict"),
    [
        ("/etc/pki/ca-trust/source/anchors/site.crt", serving(trusted=False), "skip not_tested"),
        ("/etc/pki/ca-trust/source/anchors/site.crt", DOWN, "fail unreachable"),
        ("/etc/containers/certs.d/other.lab.test/ca.crt", serving(trusted=False), "fail untrusted"),
        ("/etc/containers/storage.conf", DOWN, "fail unreachable"),
        (DROP_IN, DOWN, "skip not_tested"),
        (DROP_IN.replace("site", "other"), DOWN, "fail unreachable"),
    ],
)
def test_a_file_in_the_pointer_config_excuses_only_what_it_could_mend(site, path, reply, verdict):
    text = registries_conf("other.lab.test" if "other" in path else SOURCE, MIRROR)
    file = {"path": path, "contents": {"source": f"data:;base64,{b64(text)}"}}
    config = {**json.loads(machines.pointer(site.cluster)), "storage": {"files": [file]}}
    site.cluster.apply(machines.user_data("worker-user-data", json.dumps(config)))
    site.replies[SOURCE] = reply

    assert site.machines().verdicts[0] == verdict


def test_a_space_in_the_served_no_proxy_does_not_lose_the_list(site):
    images.serve(
        site.cluster, {"/etc/mco/proxy.env": f"HTTPS_PROXY=https://proxy.lab.test\nNO_PROXY= a.test, {SOURCE}\n"}
    )

    assert site.machines().verdicts == SHALLOW


def test_a_required_signature_is_not_tested(site):
    images.serve(site.cluster, {POLICY: policy(scopes={SOURCE: "sigstoreSigned"})})

    told = site.machines(thorough=True)

    assert (told.verdicts, "The signature of" in told.text) == (SHALLOW, True)


def test_the_served_bundle_counts_and_not_the_config_map(site):
    images.serve(site.cluster, {NODE_BUNDLE: pki.Authority("former-ca").cert})

    told = site.machines()

    assert (told.verdicts[0], "a new CA in user-ca-bundle" in told.summary) == ("fail untrusted", True)


def test_a_drop_in_makes_the_playbook_lose_the_mirrors_and_a_machine_keeps_them(site):
    site.replies[SOURCE] = DOWN
    images.serve(site.cluster, {**MIRRORED, DROP_IN: UNMIRRORED[REGISTRIES_CONF]})

    told = site.gate()

    assert (told.verdicts[0], f"scaleup.yml copies only {DROP_IN}" in told.summary) == ("fail unreachable", True)
    assert site.machines().verdicts == SHALLOW


def test_the_hosts_own_policy_binds_the_playbook(site):
    site.own_settings["policy"] = policy("reject")

    assert (site.gate().verdicts[0], site.machines().verdicts) == ("fail blocked", SHALLOW)


def test_on_3x_stored_images_need_no_registry_unless_a_login_is_tried(site):
    settings = {"group": "new_nodes", "oreg_url": SOURCE + "/ose-${component}:${version}"}
    site.replies[SOURCE] = DOWN
    empty = site.gate(**settings)
    site.stored = [f"{SOURCE}/ose-{component}:v3.11" for component in ("node", "pod")]

    assert (empty.verdicts, site.gate(**settings).verdicts) == (["fail unreachable"], ["warn unreachable"])
    assert site.gate(**settings, oreg_auth_user="user").verdicts == ["fail unreachable"]


@pytest.mark.parametrize(
    ("settings", "verdict"),
    [
        ({"openshift_release": "3.9"}, "skip skipped"),
        ({"openshift_release": "3.9", "containerized": True}, "skip not_tested"),
        ({"openshift_deployment_type": None}, "skip not_tested"),
        ({"oreg_url": "openshift3/ose-${component}:${version}"}, "skip not_tested"),
        ({"oreg_url": "https://user:secret@registry.lab.test/ose-${component}"}, "skip not_tested"),
        ({"preflight_thorough": "very"}, "error bad_input"),
    ],
)
def test_on_3x_what_names_no_registry_is_not_guessed(settings, verdict):
    settings = {"openshift_deployment_type": "origin", **settings}

    (told,) = as_role(["image_pull"], Inventory({"new_nodes": ["node-2"]}, settings))

    assert told.verdicts == [verdict]
    assert "secret" not in told.text
