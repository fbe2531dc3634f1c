"""`skopeo copy`, given the served files, judges seeded combinations of mirrors, policy, trust and logins."""

import contextlib
import json
import random

import pytest

from ansible_collections.scaleup.preflight.plugins.module_utils.playbooks.inventory import Inventory
from tests.lab import addresses, images, plain_cluster
from tests.lab.images import DROP_IN, NODE_BUNDLE, NODE_LOGINS, POLICY, REGISTRIES_CONF, policy, registries_conf
from tests.lab.in_process import as_role
from tests.lab.probing import Visitor
from tests.lab.registry import LOGIN, Registry, site_ca
from tests.lab.wire import b64

COMBINATIONS = 30
ACCEPT = "insecureAcceptAnything"
HOLDINGS = {"source": {"ocp/parts": ["pause"]}, "full": {"copy/parts": ["pause"]}, "empty": {}}


@pytest.fixture
def registries(hosts):
    """The names, with ports, of three real registries and of one that is down."""
    with contextlib.ExitStack() as stack:
        served = {role: stack.enter_context(Registry(f"{role}.lab.test", holds)) for role, holds in HOLDINGS.items()}
        served["dead"] = Registry("dead.lab.test")
        for registry in served.values():
            hosts.resolve(registry.name, addresses.CONTROLLER)
        yield {role: registry.netloc for role, registry in served.items()}


def mirrors(rng, origin, registries):
    """Return tables for registries.conf: mirrors for the image, and perhaps a blocked mirror."""
    tables = []
    for scope, path in rng.sample(
        [("/ocp", "/copy"), ("/ocp/parts", "/copy/parts"), ("/oc", "/copy")], rng.randint(0, 2)
    ):
        table = registries_conf(origin + scope, blocked=rng.random() < 0.2)
        for role in rng.sample(["full", "empty", "dead"], rng.choice([0, 1, 2, 3, 3])):
            serves = rng.choice(["all", "digest-only", "digest-only", "digest-only", "tag-only"])
            table += f'[[registry.mirror]]\nlocation = "{registries[role]}{path}"\npull-from-mirror = "{serves}"\n'
        tables.append(table)
    if rng.random() < 0.2:
        tables.append(
            registries_conf(rng.choice([registries["full"], registries["empty"], "*.lab.test"]), blocked=True)
        )
    return "".join(tables)


def rules(rng, origin, registries):
    scopes = [origin, f"{origin}/ocp", f"{origin}/ocp/parts", registries["full"], "*.lab.test", "other.lab.test"]
    chosen = {scope: rng.choice([ACCEPT, ACCEPT, "reject"]) for scope in rng.sample(scopes, rng.randint(0, 3))}
    return policy(rng.choice([ACCEPT, ACCEPT, ACCEPT, "reject"]), chosen)


def trust(rng, registries):
    if rng.random() < 0.7:
        return {NODE_BUNDLE: site_ca().cert}
    folder = rng.choice(["containers", "docker"])
    trusted = rng.sample(sorted(registries.values()), 3)
    return {NODE_BUNDLE: "", **{f"/etc/{folder}/certs.d/{name}/ca.crt": site_ca().cert for name in trusted}}


def logins(rng, registries):
    auths = {"other.lab.test": {"auth": rng.choice([LOGIN, b64("user:pw").rstrip("=")])}}
    for name in registries.values():
        keys = rng.sample([name, name, f"https://{name}", f"{name}/ocp", f"{name}/copy/parts"], 2)
        auths.update({key: {"auth": rng.choice([LOGIN] * 8 + [b64("user:revoked"), LOGIN + "="])} for key in keys})
    return json.dumps({"auths": auths})


def combination(rng, origin, registries):
    return {
        REGISTRIES_CONF: mirrors(rng, origin, registries),
        DROP_IN: mirrors(rng, origin, registries) if rng.random() < 0.3 else "",
        POLICY: rules(rng, origin, registries),
        NODE_LOGINS: logins(rng, registries),
        **trust(rng, registries),
    }


def gate(hosts, files, image):
    """The cluster's own objects have no mirror, CA or login, so only the served files can lead to a pass."""
    cluster = plain_cluster.healthy(None)
    named = dict.fromkeys(("machineConfigOperator", "infraImageKey"), image)
    cluster.patch("ControllerConfig", "machine-config-controller", {"spec": {"images": named}})
    cluster.patch("ClusterVersion", "version", {"status": {"desired": {"image": image}}})
    cluster.apply(images.pull_secret({}))
    images.serve(cluster, files)
    settings = {"scaleup": "machine", "probe_host": "worker-2", "thorough": True, "timeout": 20}
    inventory = Inventory({"all": ["worker-2"]}, {f"preflight_{name}": value for name, value in settings.items()})
    return as_role(["image_pull"], inventory, Visitor(hosts), cluster.client())[0]


def skopeo_copies(node, files, image):
    for path, text in files.items():
        node.write(path, text)
    # SSL_CERT_FILE stands in for update-ca-trust.
    command = ["skopeo", "copy", f"--authfile={NODE_LOGINS}", f"docker://{image}", "dir:/tmp/pulled"]
    run = node.run(*command, env={"SSL_CERT_FILE": NODE_BUNDLE}, check=False)
    for path in files:
        node.path(path).unlink()
        # Even an empty folder under /etc/containers would hide a later one under /etc/docker.
        if "/certs.d/" in path:
            node.path(path).parent.rmdir()
    return run.returncode == 0, run.stderr


@pytest.mark.parametrize("seed", [1, 2])
def test_the_gate_passes_exactly_where_skopeo_copies_the_image(hosts, registries, seed):
    rng, disagreements, pulled = random.Random(seed), [], 0
    for _ in range(COMBINATIONS):
        origin = registries[rng.choice(["source", "source", "dead"])]
        image, files = images.reference("pause", origin), combination(rng, origin, registries)

        told, (copies, complaint) = gate(hosts, files, image), skopeo_copies(hosts["worker-3"], files, image)

        pulled += copies
        if told.verdicts[0].split()[0] != ("pass" if copies else "fail"):
            disagreements.append((told.text, complaint, {**files, NODE_BUNDLE: bool(files[NODE_BUNDLE])}))

    assert disagreements == []
    assert COMBINATIONS / 10 < pulled < COMBINATIONS * 9 / 10
