"""What the first master has to hold, by release and kind of scale-up."""

import os
import shutil
from types import SimpleNamespace

import pytest

from tests.lab import pki
from tests.lab.master_files import write_master_files
from tests.unit.checks.folder_hosts import MASTERS, FolderHosts, address

MASTER = {"new_masters": ["m4"], "new_nodes": ["m4"]}
NODE = {"new_nodes": ["n5"]}
MEMBER = {"new_etcd": ["e4"]}
REORDERED = ["m2", "m1", "m3"]
CA = pki.Authority("openshift-signer")
URL = "https://master.invalid:8443"


@pytest.fixture
def site(tmp_path):
    hosts = FolderHosts(tmp_path)
    cluster = SimpleNamespace(ca=CA, internal_url=URL, public_url=URL, token=lambda *_: "bootstrap-token")
    for host in MASTERS:
        write_master_files(hosts[host], cluster, first=host == "m1")
    return hosts


@pytest.fixture
def folder(site):
    return site["m1"] / "etc/origin/master"


def reissue(folder, name, days):
    pair = CA.issue(name, days=days)
    (folder / f"{name}.crt").write_text(pair.cert)
    (folder / f"{name}.key").write_text(pair.key)


@pytest.mark.parametrize("release", ["3.6", "3.9", "3.11"])
@pytest.mark.parametrize("run", [MASTER, NODE])
def test_a_healthy_first_master_passes_and_keeps_its_secrets(site, folder, release, run):
    told = site.ask("master_ca", release=release, **run)

    assert (told.hosts, told.verdicts) == (["m1"], ["pass ok"])
    assert "bootstrap-token" not in str(site.sent)
    assert not [key for key in folder.glob("*.key") if key.read_text().splitlines()[2] in str(site.sent)]


@pytest.mark.parametrize(
    ("release", "run", "verdict"),
    [("3.11", MASTER, "fail wrong_host"), ("3.9", NODE, "fail wrong_host"), ("3.11", NODE, "pass ok")],
)
def test_reordered_masters_block_the_runs_that_sign(site, release, run, verdict):
    told = site.ask("master_ca", release=release, masters=REORDERED, **run)

    assert told.verdicts == [verdict]
    assert ("Put m1 first in [masters]" in told.text) == told.blocks


@pytest.mark.parametrize(("release", "verdicts"), [("3.10", ["fail ca_host_not_first"]), ("3.9", ["fail wrong_host"])])
def test_openshift_ca_host_is_no_way_round_reordered_masters(site, release, verdicts):
    told = site.ask("master_ca", release=release, masters=REORDERED, variables={"openshift_ca_host": "m1"}, **MASTER)

    assert told.verdicts == verdicts


def test_openshift_ca_host_may_name_the_first_master(site):
    assert site.ask("master_ca", variables={"openshift_ca_host": "m1"}, **MASTER).verdicts == ["pass ok"]


@pytest.mark.parametrize("run", [MASTER, NODE, MEMBER])
def test_every_playbook_from_3_11_144_wants_one_certificate_in_ca_crt(site, folder, run):
    def ask(version):
        return site.ask("master_ca", variables={"preflight_openshift_ansible_version": version}, **run)

    assert ask("3.11.144").verdicts == ["pass ok"]
    (folder / "ca.crt").write_text(CA.cert + pki.Authority("root").cert)
    assert (ask("3.11.143").blocks, ask("3.11.144").verdicts) == (False, ["fail several_certificates"])
    (folder / "ca.crt").write_text("")
    assert ask("3.11.144").verdicts == ["fail file_unusable"]


def test_an_etcd_run_takes_nothing_else_from_the_first_master(site, folder):
    shutil.rmtree(folder)

    assert site.ask("master_ca", **MEMBER).verdicts == ["pass ok"]


def test_an_unknown_openshift_ca_host_is_bad_input(site):
    assert site.ask("master_ca", variables={"openshift_ca_host": "m9"}, **MASTER).verdicts == ["error bad_input"]


def test_the_holder_is_named_only_for_what_it_was_seen_to_hold(site):
    (site["m2"] / "etc/origin/master/admin.key").unlink()

    told = site.ask("master_ca", masters=REORDERED, **MASTER)

    assert [finding.evidence["files"] for finding in told.findings] == [["ca.serial.txt"], ["admin.key"]]


@pytest.mark.parametrize(
    ("name", "release", "run", "verdict"),
    [
        ("ca.serial.txt", "3.11", MASTER, "fail file_missing"),
        ("ca.serial.txt", "3.11", NODE, "pass ok"),
        ("ca.crt", "3.9", NODE, "fail file_missing"),
        ("service-signer.key", "3.11", MASTER, "fail file_missing"),
        ("service-signer.key", "3.6", MASTER, "fail file_missing"),
        ("service-signer.key", "3.9", NODE, "pass ok"),
        ("front-proxy-ca.key", "3.10", MASTER, "fail file_missing"),
        ("front-proxy-ca.key", "3.9", MASTER, "pass ok"),
        ("aggregator-front-proxy.crt", "3.11", MASTER, "warn file_missing"),
        ("client-ca-bundle.crt", "3.7", MASTER, "warn file_missing"),
        ("client-ca-bundle.crt", "3.6", MASTER, "pass ok"),
        ("bootstrap.kubeconfig", "3.10", NODE, "fail bootstrap_kubeconfig_missing"),
        ("bootstrap.kubeconfig", "3.11", MASTER, "fail bootstrap_kubeconfig_missing"),
        ("bootstrap.kubeconfig", "3.9", NODE, "pass ok"),
    ],
)
def test_a_missing_file_blocks_only_the_run_that_needs_it(site, folder, name, release, run, verdict):
    (folder / name).unlink()

    told = site.ask("master_ca", release=release, **run)

    assert told.verdicts == [verdict]
    assert (name in told.text) == (verdict != "pass ok")


def test_the_playbook_writes_the_serial_of_a_ca_that_the_inventory_brings(site):
    variables = {"openshift_master_ca_certificate": {"certfile": "ca.crt", "keyfile": "ca.key"}}

    assert site.ask("master_ca", masters=REORDERED, variables=variables, **MASTER).verdicts == ["warn file_missing"]


@pytest.mark.parametrize(
    ("name", "text", "verdict"),
    [
        ("ca.key", CA.issue("other").key, "fail key_mismatch"),
        ("master.kubelet-client.key", CA.key, "fail key_mismatch"),
        ("ca.key", "junk", "fail file_unusable"),
        ("ca.crt", "junk", "fail file_unusable"),
        ("ca.serial.txt", "", "fail file_unusable"),
        ("ca.serial.txt", "1F3", "pass ok"),
        ("admin.kubeconfig", "", "fail file_unusable"),
        ("bootstrap.kubeconfig", "", "fail bootstrap_kubeconfig_missing"),
        ("ca-bundle.crt", pki.Authority("old", pki.EXPIRED).cert + CA.cert, "pass ok"),
    ],
    ids=lambda value: value if len(value) < 40 and "\n" not in value else "PEM",
)
def test_a_damaged_file_is_named_once(site, folder, name, text, verdict):
    (folder / name).write_text(text)

    assert site.ask("master_ca", **MASTER).verdicts == [verdict]


@pytest.mark.parametrize(
    ("name", "days", "verdict"),
    [
        ("master.kubelet-client", pki.EXPIRED, "fail expired"),
        ("master.kubelet-client", (2, 700), "fail expired"),
        ("master.kubelet-client", (-700, 10), "warn expiring"),
        ("master.kubelet-client", (-700, 40), "pass ok"),
        ("aggregator-front-proxy", pki.EXPIRED, "warn expired"),
    ],
)
def test_dates(site, folder, name, days, verdict):
    reissue(folder, name, days)

    assert site.ask("master_ca", **MASTER).verdicts == [verdict]


def test_what_could_not_be_read_is_no_pass_and_not_absent(site, folder):
    os.truncate(folder / "ca-bundle.crt", 1 << 30)
    assert site.ask("master_ca", **MASTER).verdicts == ["error file_too_large"]

    site.denied.add("/etc/origin/master/ca.key")
    assert site.ask("master_ca", **MASTER).verdicts == ["error permission_denied"]


def test_the_other_masters_are_needed_only_for_the_hint(site):
    site.unreachable.add("m2")
    shutil.rmtree(site["m3"])

    assert site.ask("master_ca", **MASTER).verdicts == ["pass ok"]


@pytest.mark.parametrize(
    ("release", "run", "kept", "kept_for", "verdict"),
    [
        ("3.11", MASTER, "master-m4/master.server.crt", "m9", "fail stale_certificate"),
        ("3.11", MASTER, "master-m4/master.server.crt", "m4", "pass ok"),
        ("3.9", NODE, "node-n5/server.crt", "n9", "fail stale_certificate"),
        ("3.11", NODE, "node-n5/server.crt", "n9", "pass ok"),
    ],
)
def test_a_certificate_kept_under_a_reused_name(site, release, run, kept, kept_for, verdict):
    path = site["m1"] / "etc/origin/generated-configs" / kept
    path.parent.mkdir(parents=True)
    path.write_text(CA.issue("kept", names=["127.0.0.1", address(kept_for)]).cert)

    told = site.ask("master_ca", release=release, **run)

    assert told.verdicts == [verdict]
    assert (f"-T /etc/origin/generated-configs/{path.parent.name} " in told.text) == told.blocks


@pytest.mark.parametrize(
    ("host", "masters", "verdict"),
    [("m2", MASTERS, "skip skipped"), ("m2", REORDERED, "fail file_missing"), ("m1", REORDERED, "pass ok")],
)
def test_a_task_asks_the_serial_file_of_the_ca_host_only(site, host, masters, verdict):
    told = site.task("master_ca", host, masters=masters)

    assert told.verdicts == [verdict]
    assert ("In this inventory that is m1" in told.summary) == (told.status == "skip")
