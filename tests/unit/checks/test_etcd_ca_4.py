"""etcd's signers on OpenShift 4."""

import pickle

import pytest

from ansible_collections.scaleup.preflight.plugins.module_utils.playbooks.inventory import Inventory
from tests.lab import manifests, masters, pki
from tests.lab.in_process import as_role
from tests.lab.masters import ETCD, signer, signer_secret
from tests.lab.wire import b64
from tests.unit.checks.master_runs import check, healthy
from tests.unit.checks.runs import problems

CONFIG = "openshift-config"
OTHER = pki.Authority("etcd-signer")


def etcd_ca(cluster):
    return check("etcd_ca", cluster)


def trust(cluster, *authorities):
    data = {"server-ca-bundle.crt": "".join(one.cert for one in authorities)}
    cluster.patch("ConfigMap", "etcd-all-bundles", {"data": data}, ETCD)


@pytest.mark.parametrize(("version", "namespace"), [("4.6.1", CONFIG), ("4.16.1", CONFIG), ("4.17.1", ETCD)])
@pytest.mark.parametrize("name", ["etcd-signer", "etcd-metric-signer"])
def test_the_signers_that_this_release_uses_must_exist(version, namespace, name):
    cluster = healthy(version=version)
    # A secret of this name in the other namespace signs nothing.
    cluster.apply(signer_secret(name, ETCD if namespace == CONFIG else CONFIG, OTHER.cert, OTHER.key))
    before = etcd_ca(cluster)
    cluster.delete("Secret", name, namespace)

    told = etcd_ca(cluster)

    assert (before.verdicts, before.evidence["namespace"]) == (["pass ok"], namespace)
    assert told.said == [("missing", "fail", name)]
    assert ("Nothing on this release creates it again" in told.summary) == (namespace == CONFIG)


@pytest.mark.parametrize(
    ("days", "verdict"), [(pki.EXPIRED, "fail expired"), ((-1, 9), "warn expiring"), ((2, 900), "fail not_yet_valid")]
)
def test_the_signer_must_be_in_date(days, verdict):
    cluster, ca = healthy(), pki.Authority("etcd-signer", days)
    cluster.apply(signer_secret("etcd-signer", ETCD, ca.cert, ca.key))
    trust(cluster, signer("etcd-signer"), ca)

    assert etcd_ca(cluster).verdicts == [verdict]


def test_a_signer_of_the_same_name_is_trusted_only_once_the_pods_bundle_has_it():
    cluster = healthy()
    cluster.apply(
        signer_secret("etcd-signer", ETCD, OTHER.cert, OTHER.key),
        manifests.config_map("etcd-ca-bundle", ETCD, {"ca-bundle.crt": OTHER.cert}),
    )
    before = etcd_ca(cluster)
    trust(cluster, signer("etcd-signer"), OTHER)

    assert (before.verdicts, etcd_ca(cluster).verdicts) == (["fail not_trusted"], ["pass ok"])


def test_an_untrusted_metrics_signer_only_warns():
    cluster = healthy(version="4.14.1")
    cluster.apply(signer_secret("etcd-metric-signer", CONFIG, OTHER.cert, OTHER.key))

    assert etcd_ca(cluster).verdicts == ["warn not_trusted"]


@pytest.mark.parametrize(
    ("data", "code"),
    [
        ({"tls.crt": b64("text")}, "file_unusable"),
        ({"tls.key": None}, "file_unusable"),
        ({"tls.key": b64(OTHER.key[:200])}, "file_unusable"),
        ({"tls.key": b64(OTHER.key)}, "key_mismatch"),
    ],
    ids=["certificate", "no key", "cut key", "other key"],
)
def test_a_damaged_secret_blocks_and_no_key_is_kept(data, code):
    cluster = healthy()
    cluster.patch("Secret", "etcd-signer", {"data": data}, ETCD)

    told = etcd_ca(cluster)

    assert told.verdicts == [f"fail {code}"]
    kept = pickle.dumps(told.seen) + told.text.encode()
    keys = (OTHER.key, signer("etcd-signer").key, signer("etcd-metric-signer").key)
    assert not any(part.encode() in kept for key in keys for part in (key.splitlines()[2], b64(key)[:120]))


@pytest.mark.parametrize(("rotated_at", "said"), [("7", ["warn rotation_in_progress"]), ("6", []), ("soon", [])])
def test_a_rotation_is_named_until_every_master_has_a_later_revision(rotated_at, said):
    cluster = healthy()
    noted = {"openshift.io/ceo-bundle-rollout-revision": rotated_at}
    cluster.patch("ConfigMap", "etcd-all-bundles", {"metadata": {"annotations": noted}}, ETCD)

    assert problems(etcd_ca(cluster)) == said


def test_without_the_optional_role_the_signers_are_not_tested_and_there_is_no_pass():
    cluster = healthy()
    cluster.forbidden.add("secrets")

    told = etcd_ca(cluster)

    assert set(told.verdicts) == {"skip not_tested"}
    assert "clusterrole-optional.yml in openshift-etcd" in told.remedy
    trust(cluster, pki.Authority("etcd-signer", pki.EXPIRED))
    assert problems(etcd_ca(cluster)) == ["fail expired"]


@pytest.mark.parametrize(
    ("message", "said"), [('secrets "etcd-signer" not found', ["fail signing_fails"]), (masters.SHORT_OF_MEMBERS, [])]
)
def test_the_operators_own_error_blocks_unless_it_only_waits_for_a_member(message, said):
    cluster = healthy(version="4.16.1")
    cluster.forbidden.add("secrets")
    cluster.set_condition("Etcd", "cluster", "EtcdCertSignerControllerDegraded", True, message=message)

    assert problems(etcd_ca(cluster)) == said


def test_without_a_bundle_it_cannot_tell():
    cluster = healthy(version="4.14.1")
    cluster.delete("ConfigMap", "etcd-ca-bundle", ETCD)

    assert etcd_ca(cluster).verdicts == ["error unverified"]


def test_a_must_gather_shows_all_but_the_key(tmp_path):
    def from_must_gather(name):
        settings = {
            "preflight_scaleup": "control_plane",
            "preflight_must_gather": str(cluster.must_gather(tmp_path / name)),
        }
        return as_role(["etcd_ca"], Inventory({}, settings))[0]

    cluster = healthy(version="4.14.1")
    for name in ("etcd-signer", "etcd-metric-signer"):
        cluster.patch("Secret", name, {"data": {"tls.key": b64("1679 bytes long")}}, CONFIG)
    masked = from_must_gather("whole")
    cluster.delete("Secret", "etcd-signer", CONFIG)

    assert masked.verdicts == ["pass ok", "skip not_tested"]
    assert problems(from_must_gather("damaged")) == ["fail missing"]
