"""etcd_ca over real ssh, on the hosts' old Pythons."""

import os
import shutil

import pytest

from tests.lab import etcd_ca, host_files, pki

NAMES = ["master-0", "master-1"]


@pytest.fixture
def ca_dir(hosts):
    folder = hosts["master-0"].path("/etc/etcd/ca")
    etcd_ca.write_ca(folder)
    for host in (hosts[name] for name in NAMES):
        etcd_ca.issue_member(folder, host.root, host.name, host.address)
    return folder


def ad_hoc(ansible, hosts, args=None, options=(), **line):
    inventory = hosts.inventory(line=line, etcd=NAMES)
    return ansible.module("etcd_ca", args, "master-0", inventory, options)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(("python", "user"), [("2.7", host_files.USER), ("3.6", "root")])
def test_a_healthy_ca_passes_in_check_mode_unchanged_and_keeps_its_key(hosts, ca_dir, ansible, python, user):
    before = contents(ca_dir)

    result = ad_hoc(ansible, hosts, options=["--check", "-vvv"], python=python, user=user)

    assert (result.status, result.changed, result.failed) == ("pass", False, False)
    assert contents(ca_dir) == before
    assert (ca_dir / "ca.key").read_text().splitlines()[5] not in result.run.output


@pytest.mark.parametrize("python", ["2.7", "3.6"])
def test_every_fault_in_the_folder_is_named_and_none_hangs(hosts, ca_dir, ansible, python):
    (ca_dir / "ca.key").write_text(pki.Authority().key)
    (ca_dir / "serial").unlink()
    os.mkfifo(ca_dir / "serial")
    (ca_dir / "certs").rename(ca_dir / "old")
    (ca_dir / "certs").symlink_to("certs")
    (ca_dir / "openssl.cnf").write_bytes(bytes(range(256)))
    os.truncate(ca_dir / "index.txt", 1 << 30)

    result = ad_hoc(ansible, hosts, python=python)

    assert result.failed
    assert {finding.evidence.path.rpartition("/")[2]: finding.code for finding in result.findings} == {
        "ca.key": "etcd_ca.key_mismatch",
        "serial": "etcd_ca.file_unusable",
        "certs": "etcd_ca.file_unusable",
        "openssl.cnf": "etcd_ca.file_unusable",
        "index.txt": "etcd_ca.file_too_large",
    }
    assert result.run.leftover_processes == []


def test_without_become_it_is_denied_and_not_absent(hosts, ca_dir, ansible):
    result = ad_hoc(ansible, hosts, user=host_files.USER, ansible_become=False)

    assert (result.failed, [finding.code for finding in result.findings]) == (True, ["etcd_ca.permission_denied"])


@pytest.mark.parametrize(
    ("args", "words"), [({"cadir": "/etc"}, "Did you mean ca_dir?"), ({"ca_dir": "~/ca"}, "not an absolute path")]
)
def test_bad_options(hosts, ansible, args, words):
    (finding,) = ad_hoc(ansible, hosts, args).findings

    assert finding.code == "etcd_ca.bad_input"
    assert words in finding.summary + finding.remedy


def test_a_minted_ca_is_found_out_and_the_remedy_works(site3, ansible):
    etcd_ca.write_ca(site3.masters[1].path("/etc/etcd/ca"))
    etcd_ca.issue_member(site3.ca_dir, site3.hosts["master-3"].path("/tmp/gone"), "master-3", "192.0.2.9")
    groups = {"etcd": ["master-1", "master-0", "master-2"], "new_etcd": ["master-3"]}
    named = site3.inventory({"etcd_ca_host": "master-0"}, **groups)

    reordered = ansible.preflight(site3.inventory(**groups), preflight_only="etcd_ca")
    reused_name = ansible.preflight(named, preflight_only="etcd_ca")
    shutil.rmtree(site3.ca_dir.parent / "generated_certs/etcd-master-3")
    repaired = ansible.preflight(named, preflight_only="etcd_ca")

    assert reordered.blocking_codes == ["etcd_ca.wrong_host"]
    assert "etcd_ca_host=master-0" in reordered.finding("etcd_ca.wrong_host").remedy
    assert reused_name.blocking_codes == ["etcd_ca.stale_certificate"]
    assert (repaired.rc, repaired.result("etcd_ca", "master-0").status) == (0, "pass")
