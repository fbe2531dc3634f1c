"""image_pull from real hosts to real registries. skopeo, which shares CRI-O's library, is the oracle."""

import contextlib
import json
from pathlib import Path

import pytest
import yaml

from ansible_collections.scaleup.preflight.plugins.module_utils.playbooks.inventory import Inventory
from tests.lab import addresses, images, internet, manifests, pki
from tests.lab.in_process import as_role
from tests.lab.manifests import manifest
from tests.lab.operator import command_in, with_oc
from tests.lab.probing import Visitor
from tests.lab.proxy import Proxy
from tests.lab.registry import LOGIN, PASSWORD, USER, Registry, TokenServer, site_ca
from tests.lab.serving import HttpListener
from tests.lab.wire import b64

RELEASED = yaml.safe_load((Path(__file__).parents[1] / "kube/released_clusterrole.yml").read_text())["rules"]
MIRRORED = {"copy/release": ["release"], "copy/parts": ["operator", "pause"]}
PATIENT = {"preflight_timeout": 20}
PASSES, SHALLOW = ["pass ok"], ["pass ok", "skip not_tested"]


class Site(contextlib.ExitStack):
    """One new host. Each change is made for the gate to read, and as the files and variables that skopeo takes."""

    def __init__(self, hosts):
        super().__init__()
        self.hosts, self.host, self.visitor = hosts, hosts["worker-2"], Visitor(hosts)
        self.auths, self.conf, self.env = {}, "", {}

    def registry(self, name, *arguments, **options):
        self.hosts.resolve(name, addresses.CONTROLLER)
        return self.enter_context(Registry(name, *arguments, **options))

    def proxy(self):
        return self.enter_context(Proxy(address=addresses.CONTROLLER))

    def skopeo_pulls(self, *references):
        self.host.write("/tmp/registries.conf", self.conf)
        self.host.write("/tmp/auth.json", json.dumps({"auths": self.auths}))
        options = ["--registries-conf=/tmp/registries.conf", "--insecure-policy", "copy", "--authfile=/tmp/auth.json"]
        commands = (["skopeo", *options, f"docker://{one}", "dir:/tmp/pulled"] for one in references)
        runs = (self.host.run(*command, check=False, env=self.env) for command in commands)
        return all(run.returncode == 0 for run in runs)


class Site4(Site):
    """Its images are in `source`, which is trusted and takes the pull secret."""

    def __init__(self, cluster, hosts):
        super().__init__(hosts)
        self.cluster = cluster
        self.trust(site_ca().cert)

    def pull_from(self, registry):
        self.source = registry
        self.cluster.apply(*images.objects(registry.netloc))
        release = images.reference("release", registry.netloc)
        self.cluster.patch("ClusterVersion", "version", {"status": {"desired": {"image": release}}})
        self.log_in(registry.netloc)
        return registry

    def log_in(self, key, auth=LOGIN):
        self.auths[key] = {"auth": auth}
        self.cluster.apply(images.pull_secret(self.auths))

    def trust(self, bundle):
        self.cluster.apply(manifests.config_map("user-ca-bundle", "openshift-config", {"ca-bundle.crt": bundle}))
        self.host.write("/tmp/trusted.crt", bundle)
        self.env["SSL_CERT_FILE"] = "/tmp/trusted.crt"

    def mirror(self, *registries, never_the_source=False, old_kind=False):
        rule = {"source": f"{self.source.netloc}/ocp", "mirrors": [f"{one.netloc}/copy" for one in registries]}
        rule.update({"mirrorSourcePolicy": "NeverContactSource"} if never_the_source else {})
        if old_kind:
            self.cluster.apply(manifest("ImageContentSourcePolicy", "lab", spec={"repositoryDigestMirrors": [rule]}))
        else:
            self.cluster.apply(manifest("ImageDigestMirrorSet", "lab", spec={"imageDigestMirrors": [rule]}))
        self.conf += f'[[registry]]\nlocation = "{rule["source"]}"\nblocked = {json.dumps(never_the_source)}\n'
        self.conf += "".join(f'[[registry.mirror]]\nlocation = "{mirror}"\n' for mirror in rule["mirrors"])
        for registry in registries:
            self.log_in(registry.netloc)

    def allow_insecure(self, scope):
        self.cluster.patch("Image", "cluster", {"spec": {"registrySources": {"insecureRegistries": [scope]}}})
        self.conf += f'[[registry]]\n{"prefix" if "*" in scope else "location"} = "{scope}"\ninsecure = true\n'

    def use_proxy(self, url, exempt=""):
        self.cluster.patch("Proxy", "cluster", {"status": {"httpsProxy": url, "noProxy": exempt}})
        self.env.update(HTTPS_PROXY=url, NO_PROXY=exempt)

    def gate(self, thorough=True, rules=None, **settings):
        kubeconfig = self.cluster.kubeconfig("limited", rules) if rules else self.cluster.kubeconfig()
        settings = {**PATIENT, **settings, "preflight_kubeconfig": str(kubeconfig), "preflight_thorough": thorough}
        return as_role(["image_pull"], Inventory({"new_workers": [self.host.name]}, settings), self.visitor)[0]

    def pulls(self):
        return self.skopeo_pulls(*(images.reference(name, self.source.netloc) for name in images.REPOSITORIES))


@pytest.fixture
def bare(kube4, hosts):
    with Site4(kube4, hosts) as site:
        yield site


@pytest.fixture
def site(bare):
    bare.pull_from(bare.registry("source.lab.test"))
    return bare


def a_healthy_source(site):
    """Nothing is changed."""


def a_name_that_the_host_cannot_resolve(site):
    site.host.resolve(site.source.name)


def a_registry_that_is_down(site):
    site.source.stop()


def a_dead_address_beside_a_live_one(site):
    site.host.resolve(site.source.name, site.host.address, addresses.CONTROLLER)


def an_authority_that_the_cluster_lacks(site):
    site.trust("")


def an_authority_that_only_the_host_has(site):
    site.trust("")
    site.host.write(f"/etc/docker/certs.d/{site.source.netloc}/ca.crt", site_ca().cert)


def an_authority_at_the_end_of_a_long_bundle(site):
    others = [site_ca().issue(f"other-{number}").cert for number in range(160)]
    site.trust("".join([*others, site_ca().cert]))


def a_certificate_for_another_name(site):
    site.pull_from(site.registry("renamed.lab.test", pair=site_ca().issue("old", names=["old.lab.test"])))


def an_expired_certificate(site):
    site.pull_from(site.registry("old.lab.test", pair=site_ca().issue("old", names=["old.lab.test"], days=pki.EXPIRED)))


def plain_http(site):
    site.pull_from(site.registry("plain.lab.test", pair=False))


def plain_http_that_the_cluster_allows(site):
    plain_http(site)
    site.allow_insecure("*.lab.test")


def a_wrong_password(site):
    site.log_in(site.source.netloc, b64(f"{USER}:wrong"))


def a_wrong_password_for_one_repository(site):
    site.log_in(f"{site.source.netloc}/ocp/parts", b64(f"{USER}:wrong"))


def a_damaged_login_for_another_registry(site):
    site.log_in("other.lab.test", b64("user:pw").rstrip("="))


def a_damaged_login(site):
    site.log_in(site.source.netloc, LOGIN + "=")


class SignInPage(HttpListener):
    name = "portal.lab.test"
    netloc = property(lambda self: f"{self.name}:{self.port}")

    def answer(self, request):
        return 200, {"Content-Type": "text/html"}, b"<html>Sign in</html>"


def a_sign_in_page_for_every_path(site):
    site.hosts.resolve(SignInPage.name, addresses.CONTROLLER)
    page = site.pull_from(site.enter_context(SignInPage(address=addresses.CONTROLLER)))
    page.tls = site_ca().issue("portal", names=[page.name]).server_context()


def a_login_whose_key_is_a_url(site):
    site.auths.clear()
    site.log_in(f"https://{site.source.netloc}/v1/")


def a_token_server(site):
    site.hosts.resolve("login.lab.test", addresses.CONTROLLER)
    site.tokens = site.enter_context(TokenServer("login.lab.test"))
    site.pull_from(site.registry("bearer.lab.test", login=site.tokens))


def a_token_server_that_refuses(site):
    a_token_server(site)
    a_wrong_password(site)


def a_disconnected_site(site):
    site.mirror(site.registry("mirror.lab.test", MIRRORED), old_kind=True)
    site.source.stop()


def a_mirror_without_this_release(site):
    site.mirror(site.registry("mirror.lab.test", {"copy/release": ["release"]}))
    site.source.stop()


def an_empty_mirror_before_a_live_source(site):
    site.mirror(site.registry("mirror.lab.test", {}))


def an_empty_mirror_and_a_source_that_may_not_be_contacted(site):
    site.mirror(site.registry("mirror.lab.test", {}), never_the_source=True)


def a_dead_mirror_before_a_full_one(site):
    dead = site.registry("dead.lab.test", {})
    site.mirror(dead, site.registry("mirror.lab.test", MIRRORED), never_the_source=True)
    dead.stop()


def a_source_that_only_the_proxy_resolves(site):
    site.use_proxy(site.proxy().url)
    site.host.resolve(site.source.name)


def a_proxy_that_refuses(site, exempt=""):
    proxy = site.proxy()
    proxy.status = 403
    site.use_proxy(proxy.url, exempt)


def a_proxy_that_is_passed_by(site):
    a_proxy_that_refuses(site, ".lab.test")


STATES = {
    a_healthy_source: PASSES,
    a_name_that_the_host_cannot_resolve: ["fail unreachable"],
    a_registry_that_is_down: ["fail unreachable"],
    a_dead_address_beside_a_live_one: PASSES,
    an_authority_that_the_cluster_lacks: ["fail untrusted", "skip not_tested"],
    an_authority_that_only_the_host_has: ["skip not_tested"],
    an_authority_at_the_end_of_a_long_bundle: PASSES,
    a_certificate_for_another_name: ["fail untrusted", "skip not_tested"],
    an_expired_certificate: ["fail untrusted", "skip not_tested"],
    plain_http: ["fail untrusted", "skip not_tested"],
    plain_http_that_the_cluster_allows: ["skip not_tested"],
    a_wrong_password: ["fail refused"],
    a_wrong_password_for_one_repository: ["fail refused"],
    a_damaged_login_for_another_registry: PASSES,
    a_damaged_login: ["fail refused"],
    a_sign_in_page_for_every_path: ["fail not_mirrored"] * 2,
    a_login_whose_key_is_a_url: PASSES,
    a_token_server: PASSES,
    a_token_server_that_refuses: ["fail refused"],
    a_disconnected_site: PASSES,
    a_mirror_without_this_release: ["fail not_mirrored"],
    an_empty_mirror_before_a_live_source: PASSES,
    an_empty_mirror_and_a_source_that_may_not_be_contacted: ["fail not_mirrored"] * 2,
    a_dead_mirror_before_a_full_one: PASSES,
    a_source_that_only_the_proxy_resolves: PASSES,
    a_proxy_that_refuses: ["fail unreachable"],
    a_proxy_that_is_passed_by: PASSES,
}


@pytest.mark.parametrize("plant", STATES, ids=lambda plant: plant.__name__)
def test_the_gate_blocks_exactly_where_skopeo_cannot_pull(site, plant):
    plant(site)

    told = site.gate()

    assert told.verdicts == STATES[plant]
    assert told.blocks is not site.pulls()


@pytest.mark.parametrize("python", ["2.7", "3.6"])
def test_by_default_a_host_gets_one_trip_and_only_the_first_mirror_is_greeted(site, python):
    mirror = site.registry("mirror.lab.test", {})
    site.mirror(mirror)
    site.visitor.python = python

    told = site.gate(thorough=False)

    assert told.verdicts == SHALLOW
    assert "preflight_thorough" in told.findings[1].remedy
    assert (len(site.visitor.sent), len(mirror.requests), site.source.requests) == (1, 1, [])
    assert '"GET /v2/ HTTP/1.1" 401' in mirror.requests[0]


def test_a_firewall_that_drops_the_packets_is_named_with_the_address(site):
    rule = f"type filter hook output priority 0; tcp dport {site.source.port} drop;"
    site.host.nft(f"table inet egress {{ chain out {{ {rule} }}; }}")

    told = site.gate(thorough=False, preflight_timeout=2)

    assert told.verdicts == ["fail unreachable"]
    assert f"at {addresses.CONTROLLER}, the connection timed out" in told.summary


def test_mirrors_that_were_written_by_hand_keep_a_dead_source_from_blocking(site):
    site.source.stop()
    own = f'[[registry]]\nlocation = "{site.source.netloc}"\n[[registry.mirror]]\nlocation = "elsewhere.lab.test"\n'

    site.host.write("/etc/containers/registries.conf.d/site.conf", own)
    on_the_host = site.gate()
    site.host.write("/etc/containers/registries.conf.d/site.conf", own.replace("[[", "# [["))
    commented_out = site.gate()

    assert (on_the_host.codes, commented_out.codes) == (["not_tested"], ["unreachable"])


def test_the_first_cluster_role_blocks_nothing_and_says_what_it_could_not_test(site):
    alive = site.gate(rules=RELEASED)
    site.source.stop()
    dead = site.gate(rules=RELEASED)

    assert alive.verdicts == ["pass ok", "skip not_tested", "skip not_tested"]
    assert "may not read the pull secret" in alive.text
    assert set(dead.verdicts) == {"skip not_tested"}
    assert "but nodes may have another way: the kubeconfig's user may not get" in dead.text


def test_a_proxys_password_goes_to_the_proxy_from_the_controller_and_never_to_a_host(site):
    proxy = site.proxy()
    site.use_proxy(proxy.url.replace("//", "//user:proxy-password@"))

    admitted = site.gate()
    logins = {request.peer: request.headers["Proxy-Authorization"] for request in proxy.requests}
    proxy.status = 407
    refused = site.gate()

    assert (admitted.verdicts, refused.verdicts) == (PASSES, ["skip not_tested"])
    assert logins == {site.host.address: None, addresses.CONTROLLER: f"Basic {b64('user:proxy-password')}"}
    assert "proxy-password" not in f"{site.visitor.sent} {admitted.seen} {refused.seen} {refused}"


@pytest.mark.parametrize("tls", ["none", "unknown"])
def test_no_login_goes_to_a_realm_without_verified_tls(site, tls):
    site.hosts.resolve("login.lab.test", addresses.CONTROLLER)
    tokens = site.enter_context(TokenServer("login.lab.test"))
    tokens.tls = None if tls == "none" else internet.public_ca().issue("l", names=[tokens.name]).server_context()
    site.pull_from(site.registry("bearer.lab.test", login=tokens))

    assert (site.gate().verdicts, tokens.requests) == (["skip not_tested"], [])


class Odd(HttpListener):
    """A registry that answers for a manifest with `status`, and echoes the login wherever it can."""

    name = "odd.lab.test"
    netloc = property(lambda self: f"{self.name}:{self.port}")

    def answer(self, request):
        said = request.headers["Authorization"] or ""
        headers = {"WWW-Authenticate": "Basic", "Location": f"https://{self.netloc}/elsewhere?{said}"}
        return (401 if request.path == "/v2/" else self.status), headers, said.encode()


@pytest.mark.parametrize(
    ("status", "verdict"), [(307, "skip not_tested"), (503, "error no_answer"), (403, "fail refused")]
)
def test_a_login_follows_no_redirect_and_a_registrys_words_are_not_repeated(bare, status, verdict):
    bare.hosts.resolve(Odd.name, addresses.CONTROLLER)
    odd = bare.pull_from(bare.enter_context(Odd(address=addresses.CONTROLLER)))
    odd.status, odd.tls = status, site_ca().issue("odd", names=[Odd.name]).server_context()

    told = bare.gate()

    assert told.verdicts == [verdict]
    assert {request.peer for request in odd.requests if request.headers["Authorization"]} == {addresses.CONTROLLER}
    assert not any("elsewhere" in request.path for request in odd.requests)
    assert LOGIN not in f"{told.seen} {told}"


def test_a_registry_that_only_the_controller_cannot_reach_is_no_pass_and_no_failure(site):
    site.hosts.resolve_on_controller(site.source.name)

    assert (site.gate().verdicts, site.gate(thorough=False).verdicts) == (["error no_answer"], SHALLOW)


@pytest.mark.applies("image_pull.bad_pull_secret", "image_pull.refused")
def test_the_printed_commands_restore_the_pull_secret(site, tmp_path):
    def code_that_is_repaired():
        told = site.gate()
        with_oc(command_in(told.remedy), site.cluster.kubeconfig(), tmp_path)
        assert site.gate().verdicts == PASSES
        return told.codes[0]

    (tmp_path / "FILE").write_text(json.dumps({"auths": site.auths}))
    site.cluster.delete("Secret", "pull-secret", "openshift-config")
    assert code_that_is_repaired() == "bad_pull_secret"

    site.log_in(site.source.netloc, b64("someone:mistyped"))
    assert code_that_is_repaired() == "refused"


def test_machines_are_tried_from_the_probe_host_without_the_authorities_that_were_added_to_it(site):
    machines = {"thorough": False, "preflight_scaleup": "machine"}
    nowhere, trusted = site.gate(**machines), site.gate(**machines, preflight_probe_host="worker-2")
    site.trust("")
    for path in (internet.SYSTEM_BUNDLE, "/etc/pki/ca-trust/source/anchors/site.crt"):
        site.host.write(path, site_ca().cert)

    untrusted = site.gate(**machines, preflight_probe_host="worker-2")

    assert (nowhere.verdicts, trusted.verdicts) == (["skip not_tested"], SHALLOW)
    assert "preflight_probe_host" in nowhere.remedy
    assert untrusted.verdicts == ["fail untrusted", "warn untrusted"]
    assert site.gate(thorough=False).verdicts == SHALLOW


def test_through_ansible_each_host_gets_its_verdict_and_no_secret_is_shown(site, any_ansible):
    a_token_server(site)
    site.use_proxy(site.proxy().url.replace("//", "//user:proxy-password@"), exempt=site.source.name)
    site.hosts["worker-3"].resolve(site.source.name)
    variables = {"openshift_kubeconfig_path": site.cluster.kubeconfig(), "preflight_thorough": "true"}
    inventory = site.hosts.inventory(variables, new_workers=["worker-2", "worker-3"])

    run = any_ansible.preflight(inventory, "-vvv", preflight_only="image_pull", preflight_timeout=20)

    assert [run.result("image_pull", host).status for host in ("worker-2", "worker-3")] == ["pass", "fail"]
    assert run.blocking_codes == ["image_pull.unreachable"]
    shown = run.output + "".join(path.read_text() for path in run.report_dir.iterdir())
    assert [secret for secret in (PASSWORD, LOGIN, "proxy-password", *site.tokens.granted) if secret in shown] == []


class Site3(Site):
    def __init__(self, hosts):
        super().__init__(hosts)
        self.visitor.python = "2.7"
        self.settings = {"openshift_deployment_type": "openshift-enterprise", "openshift_release": "3.11"}

    def pull_from(self, **options):
        holds = {f"ocp/ose-{component}:v3.11": ["pause"] for component in ("node", "pod")}
        self.source = self.registry("old.lab.test", holds, **options)
        self.settings["oreg_url"] = self.source.netloc + "/ocp/ose-${component}:${version}"

    def gate(self, **settings):
        inventory = Inventory({"new_nodes": [self.host.name]}, {**PATIENT, **self.settings, **settings})
        return as_role(["image_pull"], inventory, self.visitor)[0]


@pytest.fixture
def old(hosts):
    with Site3(hosts) as site:
        yield site


@pytest.mark.applies("image_pull.untrusted")
def test_on_3x_the_remedies_for_an_untrusted_registry_work(old):
    old.pull_from(login=None)
    image = f"{old.source.netloc}/ocp/ose-pod:v3.11"
    untrusted, pulled_before = old.gate(), old.skopeo_pulls(image)
    insecure = old.gate(openshift_docker_insecure_registries=[old.source.netloc])
    by_option = old.gate(openshift_docker_options=f"--log-level=warn --insecure-registry {old.source.netloc}")
    by_network = old.gate(openshift_docker_options="--insecure-registry=10.77.0.0/16")

    old.host.write(untrusted.remedy.split()[-1].rstrip("."), site_ca().cert)

    assert (untrusted.verdicts, pulled_before) == (["fail untrusted"], False)
    assert (insecure.verdicts, by_option.verdicts, by_network.codes) == (SHALLOW, SHALLOW, ["not_tested"])
    assert (old.gate().verdicts, old.skopeo_pulls(image)) == (SHALLOW, True)


def test_on_3x_the_inventorys_login_and_tag_are_tried(old, monkeypatch, tmp_path):
    old.pull_from()
    old.host.write(internet.SYSTEM_BUNDLE, site_ca().cert)
    (tmp_path / "ca.crt").write_text(site_ca().cert)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.crt"))
    old.settings["preflight_thorough"] = True
    login = {"oreg_auth_user": USER, "oreg_auth_password": PASSWORD}
    further = [{"host": old.source.netloc, "user": USER, "password": PASSWORD}]

    assert old.gate(**login).verdicts == PASSES
    assert old.gate(openshift_additional_registry_credentials=further).verdicts == PASSES
    assert old.gate(oreg_auth_user=USER, oreg_auth_password="wrong").verdicts == ["fail refused"]
    assert old.gate(**login, openshift_image_tag="v3.11.1").codes == ["not_mirrored"] * 2
    assert old.gate().verdicts == ["skip not_tested"]
    assert old.gate(openshift_additional_registry_credentials="[{}]").verdicts == ["error bad_input"]


def test_on_3x_a_certificate_with_only_a_common_name_is_good(old):
    old.pull_from(pair=site_ca().issue("old.lab.test"))
    old.host.write(internet.SYSTEM_BUNDLE, site_ca().cert)

    assert old.gate().verdicts == SHALLOW


def test_on_3x_a_host_that_holds_the_images_needs_no_registry_unless_a_login_is_tried(old):
    old.host.resolve("registry.redhat.io")
    empty = old.gate()
    held = {f"registry.redhat.io/openshift3/ose-{component}:v3.11": "sha256:0" for component in ("node", "pod")}
    old.host.write("/var/lib/docker/image/overlay2/repositories.json", json.dumps({"Repositories": {"ose": held}}))

    assert (empty.verdicts, old.gate().verdicts) == (["fail unreachable"], ["warn unreachable"])
    assert old.gate(oreg_auth_user=USER).verdicts == ["fail unreachable"]
    assert old.gate(oreg_auth_user=USER, oreg_test_login=False).verdicts == ["warn unreachable"]


def test_on_3x_the_proxy_is_the_inventorys_or_else_perhaps_the_hosts_own(old):
    old.host.resolve("registry.redhat.io")
    proxy = old.proxy()
    old.host.write("/etc/sysconfig/docker", f"HTTPS_PROXY='{proxy.url}'\n")

    assert old.gate(openshift_https_proxy=proxy.url).verdicts == SHALLOW
    assert proxy.targets == ["registry.redhat.io:443"]
    assert old.gate(openshift_http_proxy=proxy.url).verdicts == SHALLOW
    assert old.gate(openshift_https_proxy=proxy.url, openshift_no_proxy=".redhat.io").codes == ["unreachable"]
    assert old.gate(openshift_https_proxy=proxy.url, openshift_no_proxy="*.redhat.io").verdicts == SHALLOW
    assert old.gate().verdicts == ["skip not_tested"]
