"""The key that each version of the playbook sends, against the key that heketi has."""

import base64
import pickle

import pytest

from ansible_collections.scaleup.preflight.plugins.module_utils.sources.kube.cluster import Listing
from ansible_collections.scaleup.preflight.plugins.module_utils.sources.kube.errors import FORBIDDEN
from ansible_collections.scaleup.preflight.plugins.module_utils.sources.kube.transport import Forbidden
from tests.lab.heketi import Heketi
from tests.lab.in_process import as_role, as_task
from tests.lab.serving import HttpListener
from tests.unit.checks.folder_hosts import inventory as described

KEY, STALE = "marker-of-the-server", "marker-of-another"
STORAGE = {"glusterfs": ["n1", "n5"]}
REGISTRY = {"glusterfs_registry": ["n2", "n5"]}
FROM_SECRET = {"valueFrom": {"secretKeyRef": {"name": "own", "key": "key"}}}


def pod_spec(key, cli_key=None):
    values = {"HEKETI_ADMIN_KEY": key, "HEKETI_CLI_KEY": cli_key}
    env = [{"name": n, **(v if isinstance(v, dict) else {"value": v})} for n, v in values.items() if v is not None]
    return {"containers": [{"env": env}]}


class StoredCluster:
    def __init__(self):
        self.objects, self.pods, self.forbidden = {}, [], ()

    def get(self, kind, name, namespace):
        if kind.plural in self.forbidden:
            raise Forbidden(FORBIDDEN.about("cluster", verb="get", resource=name))
        return self.objects.get((kind.plural, namespace, name))

    def list(self, kind, digest, namespace, labels):
        return Listing([digest(pod) for *where, pod in self.pods if where == [namespace, labels]], "pods")

    def secret(self, key, name="heketi-storage-admin-secret", namespace="glusterfs"):
        self.objects["secrets", namespace, name] = {"data": {"key": base64.b64encode(key.encode()).decode()}}

    def deployment(self, key, name="heketi-storage", namespace="glusterfs"):
        self.objects["deploymentconfigs", namespace, name] = {"spec": {"template": {"spec": pod_spec(key)}}}

    def pod(self, spec, name="heketi-storage", namespace="glusterfs", ready=True):
        status = {"conditions": [{"type": "Ready", "status": str(ready)}]}
        pod = {"metadata": {"name": f"{name}-{len(self.pods)}"}, "spec": spec, "status": status}
        self.pods.append((namespace, f"glusterfs={name}-pod", pod))

    def heketi(self, name="storage", namespace="glusterfs", key=KEY, cli_key=None, secret=KEY):
        self.pod(pod_spec(key, cli_key), f"heketi-{name}", namespace)
        self.deployment(key, f"heketi-{name}", namespace)
        if secret is not None:
            self.secret(secret, f"heketi-{name}-admin-secret", namespace)


@pytest.fixture
def cluster():
    return StoredCluster()


def discreet(told):
    assert b"marker" not in told.text.encode() + pickle.dumps(told.seen)
    return told


def in_role(cluster, groups=STORAGE, playbook="3.11.200", **variables):
    variables = {f"openshift_storage_glusterfs_{name}": value for name, value in variables.items() if value is not None}
    site = described(playbook=playbook, variables=variables, new_nodes=["n5"], **groups)
    return discreet(as_role(["heketi_secret"], site, cluster=cluster)[0])


def ad_hoc(cluster, key=None, url=None, **options):
    options = {"namespace": "glusterfs", "admin_key": key, "url": url, **options}
    return discreet(as_task("heketi_secret", options, cluster=cluster))


def external(server):
    return {"heketi_is_native": False, "heketi_url": server.address, "heketi_port": server.port}


@pytest.mark.parametrize("playbook", ["3.10.30", "3.10", "3.11.73", "3.11.147", "3.11"])
@pytest.mark.parametrize(
    ("inventory", "cli_key", "verdict"),
    [
        (KEY, None, "pass ok"),
        (None, KEY, "pass ok"),
        ("", KEY, "pass ok"),
        (None, None, "fail no_key"),
        ("", None, "fail no_key"),
        (STALE, KEY, "fail wrong_key"),
        (None, STALE, "fail wrong_key"),
    ],
)
def test_the_oldest_and_newest_playbooks_send_the_inventorys_key(cluster, playbook, inventory, cli_key, verdict):
    cluster.heketi(cli_key=cli_key)

    told = in_role(cluster, playbook=playbook, heketi_admin_key=inventory)

    assert told.verdicts == [verdict]
    assert ("Set openshift_storage_glusterfs_heketi_admin_key" in told.only.remedy) == told.blocks


@pytest.mark.parametrize("playbook", ["3.11.74", "3.11.146"])
@pytest.mark.parametrize(
    ("inventory", "deployed", "verdict"),
    [
        (None, KEY, "pass ok"),
        (STALE, KEY, "pass ok"),
        (KEY, STALE, "fail stale_deployment_key"),
        (KEY, FROM_SECRET, "fail deployment_without_key"),
    ],
)
def test_the_playbooks_between_send_the_deployment_configs_key(cluster, playbook, inventory, deployed, verdict):
    cluster.heketi()
    cluster.deployment(deployed)

    assert in_role(cluster, playbook=playbook, heketi_admin_key=inventory).verdicts == [verdict]


@pytest.mark.parametrize(("left", "verdict"), [(KEY, "pass ok"), (STALE, "fail stale_deployment_key")])
def test_a_deploy_heketi_that_the_installation_left_outranks_the_inventory(cluster, left, verdict):
    cluster.heketi()
    cluster.deployment(left, "deploy-heketi-storage")

    assert in_role(cluster, heketi_admin_key=KEY).verdicts == [verdict]


@pytest.mark.parametrize(("groups", "playbook"), [(STORAGE, "3.10.29"), ({"glusterfs": ["n1"]}, "3.11"), ({}, "3.11")])
def test_a_run_without_a_gluster_step_is_skipped(cluster, groups, playbook):
    assert in_role(cluster, groups, playbook).verdicts == ["skip skipped"]


@pytest.mark.parametrize(
    ("groups", "server", "own", "verdict"),
    [
        ({**STORAGE, **REGISTRY}, KEY, None, "pass ok"),
        ({**STORAGE, **REGISTRY}, STALE, None, "fail wrong_key"),
        ({**STORAGE, **REGISTRY}, STALE, STALE, "pass ok"),
        ({"glusterfs": ["n1"], **REGISTRY}, KEY, None, "fail no_key"),
    ],
)
def test_the_registry_inherits_the_storage_key_only_if_storage_grows_too(cluster, groups, server, own, verdict):
    cluster.heketi()
    cluster.heketi("registry", "default", key=server, secret=None)

    told = in_role(cluster, groups, heketi_admin_key=KEY, registry_heketi_admin_key=own)

    assert told.verdicts[0] == verdict
    assert ("Set openshift_storage_glusterfs_registry_heketi_admin_key" in told.text) == told.blocks


@pytest.mark.parametrize(("playbook", "verdict"), [("3.11.73", "pass ok"), ("3.11.147", "fail no_key")])
def test_the_oldest_playbooks_hand_the_storage_secret_on_to_the_registry(cluster, playbook, verdict):
    cluster.heketi(cli_key=KEY)
    cluster.heketi("registry", "default", secret=None)

    assert in_role(cluster, {**STORAGE, **REGISTRY}, playbook).verdicts == [verdict, "pass ok"]


@pytest.mark.parametrize(("secret", "code"), [(None, "missing"), ("", "empty"), (KEY + "\n", "mismatch")])
def test_a_bad_admin_secret_warns_in_the_role_and_fails_ad_hoc(cluster, secret, code):
    cluster.heketi(secret=secret)

    assert in_role(cluster, heketi_admin_key=KEY).verdicts == [f"warn secret_{code}"]
    assert ad_hoc(cluster).verdicts == [f"fail secret_{code}"]


@pytest.mark.parametrize(("storageclass", "verdict"), [(None, "pass ok"), ("true", "warn secret_missing")])
def test_a_registry_needs_a_secret_only_for_a_storage_class(cluster, storageclass, verdict):
    cluster.heketi("registry", "default", cli_key=KEY, secret=None)

    assert in_role(cluster, REGISTRY, registry_storageclass=storageclass).verdicts == [verdict]


def test_a_secret_that_may_not_be_read_does_not_hide_the_verdict_on_the_key(cluster):
    cluster.heketi()
    cluster.forbidden = ["secrets"]

    assert in_role(cluster).verdicts == ["fail no_key", "warn api_forbidden"]
    assert ad_hoc(cluster).verdicts == ["error api_forbidden"]


@pytest.mark.parametrize(("key", "verdict"), [(None, "pass ok"), (KEY, "pass ok"), (STALE, "fail wrong_key")])
def test_ad_hoc_compares_admin_key_if_given(cluster, key, verdict):
    cluster.heketi()

    assert ad_hoc(cluster, key).verdicts == [verdict]


def test_no_pod_fails_unless_the_playbook_loads_no_topology(cluster):
    cluster.heketi(cli_key=KEY)
    same_hosts = {**STORAGE, "glusterfs_registry": STORAGE["glusterfs"]}

    assert in_role(cluster, {**STORAGE, **REGISTRY}).verdicts == ["fail pod_missing", "pass ok"]
    assert in_role(cluster, same_hosts).verdicts == ["warn pod_missing", "pass ok"]


def test_the_installations_temporary_pod_will_do(cluster):
    cluster.pod(pod_spec(KEY, KEY), "deploy-heketi-storage")
    cluster.secret(KEY)

    assert in_role(cluster).verdicts == ["pass ok"]


@pytest.mark.parametrize(("ready", "verdict"), [((False, True), "fail pod_not_ready"), ((True, False), "pass ok")])
def test_the_first_listed_pod_is_the_one_that_counts(cluster, ready, verdict):
    cluster.secret(KEY)
    for state in ready:
        cluster.pod(pod_spec(KEY, KEY), ready=state)

    assert in_role(cluster).verdicts == [verdict]


@pytest.mark.parametrize(
    ("spec", "verdict"),
    [
        (pod_spec(None), "pass ok"),
        (pod_spec(FROM_SECRET), "fail wrong_key"),
        (pod_spec({"valueFrom": {"secretKeyRef": {"name": "gone", "key": "key"}}}), "error key_unknown"),
        (pod_spec({"valueFrom": {"configMapKeyRef": {"name": "own", "key": "key"}}}), "error key_unknown"),
        ({"containers": [{"envFrom": [{"secretRef": {"name": "own"}}]}]}, "error key_unknown"),
    ],
)
def test_a_key_that_cannot_be_seen_is_not_a_server_without_one(cluster, spec, verdict):
    cluster.pod(spec)
    cluster.secret(KEY)
    cluster.secret(KEY, "own")

    assert in_role(cluster, heketi_admin_key=STALE).verdicts == [verdict]


@pytest.mark.parametrize(
    ("variables", "namespace"),
    [
        ({"is_native": False}, "default"),
        ({"is_native": "false"}, "glusterfs"),
        ({"is_native": False, "heketi_is_native": "false"}, "glusterfs"),
        ({"is_native": False, "namespace": "storage"}, "storage"),
    ],
)
def test_the_namespace_follows_upstreams_reading_of_false(cluster, variables, namespace):
    finding = in_role(cluster, **variables).only

    assert (finding.code, finding.evidence["namespace"]) == ("heketi_secret.no_url", namespace)


@pytest.mark.parametrize(
    ("server", "key", "verdict"),
    [
        ({}, KEY, "pass ok"),
        ({"clock_offset": -100}, KEY, "pass ok"),
        ({"auth": False}, None, "pass ok"),
        ({}, STALE, "fail wrong_key"),
        ({}, None, "fail no_key"),
        ({"clock_offset": 3600}, KEY, "warn clock_skew"),
        ({"clock_offset": -3600}, KEY, "warn clock_skew"),
        ({"clock_offset": 3600}, STALE, "fail wrong_key"),
    ],
)
def test_an_external_heketi_tells_a_wrong_key_from_a_wrong_clock(cluster, server, key, verdict):
    cluster.secret(KEY)
    with Heketi(KEY, **server) as heketi:
        told = in_role(cluster, heketi_admin_key=key, **external(heketi))

    assert told.verdicts == [verdict]
    assert [(request.method, request.path) for request in heketi.requests] == [("GET", "/clusters")]
    assert heketi.requests[0].headers["Authorization"].split()[1] not in told.text


def test_an_external_heketi_out_of_reach_warns_in_the_role_only(cluster):
    with Heketi(KEY) as heketi:
        pass

    assert in_role(cluster, heketi_admin_key=KEY, **external(heketi)).verdicts == ["warn unreachable"]
    assert ad_hoc(cluster, KEY, heketi.url).verdicts == ["error unreachable"]


def test_an_external_heketi_that_stalls_is_given_up(cluster):
    with Heketi(KEY) as heketi:
        heketi.stall = True
        assert ad_hoc(cluster, KEY, heketi.url, timeout=0.3).verdicts == ["error unreachable"]


@pytest.mark.parametrize("status", [200, 302, 503])
def test_a_router_that_answers_in_heketis_place_is_no_pass(cluster, status):
    with HttpListener() as router:
        router.answer = lambda _: (status, {"Location": "/login"}, b"<html>")
        assert ad_hoc(cluster, KEY, router.url).verdicts == ["error unexpected_reply"]
    assert len(router.requests) == 1


@pytest.mark.parametrize(
    ("secret", "verdict"),
    [(KEY, "pass ok"), (None, "fail secret_missing"), ("", "fail secret_empty"), (STALE, "fail secret_mismatch")],
)
def test_ad_hoc_tries_the_secret_on_an_external_heketi(cluster, secret, verdict):
    if secret is not None:
        cluster.secret(secret)
    with Heketi(KEY) as heketi:
        assert ad_hoc(cluster, url=heketi.url).verdicts == [verdict]


@pytest.mark.parametrize(
    ("url", "port", "verdict"),
    [
        ("http://127.0.0.1", 1, "fail no_url"),
        ("127.0.0.1:1", 1, "fail no_url"),
        ("127.0.0.1", "http", "error bad_input"),
    ],
)
def test_an_address_that_the_playbook_cannot_use(cluster, url, port, verdict):
    assert in_role(cluster, is_native=False, heketi_url=url, heketi_port=port).verdicts == [verdict]


@pytest.mark.parametrize(
    ("version", "verdict"), [(None, "pass ok"), ("3.11.146", "pass ok"), ("3.11.200", "fail no_key")]
)
def test_a_task_that_is_told_the_playbooks_version_predicts_its_call(cluster, version, verdict):
    cluster.heketi("registry", "default")

    told = ad_hoc(cluster, name="registry", namespace=None, openshift_ansible_version=version)

    assert told.verdicts == [verdict]


def test_a_task_for_the_registry_knows_the_key_that_storage_leaves_over(cluster):
    cluster.heketi()
    cluster.heketi("registry", "default")
    key = {"openshift_storage_glusterfs_heketi_admin_key": KEY}

    def task(**groups):
        site = described(variables=key, new_nodes=["n5"], **groups)
        return as_task("heketi_secret", {"name": "registry"}, site, cluster=cluster).said

    assert task(**STORAGE, **REGISTRY) == [("ok", "pass", "heketi-registry")]
    assert task(**REGISTRY) == [("no_key", "fail", "heketi-registry")]
