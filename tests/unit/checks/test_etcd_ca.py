"""Which host the playbook signs on, and whether the members would trust what it signs."""

import shutil

import pytest

from tests.lab import etcd_ca, pki
from tests.unit.checks.folder_hosts import MASTERS, FolderHosts, address

MASTER = {"new_masters": ["m4"], "new_nodes": ["m4"]}
MEMBER = {"new_etcd": ["m4"]}
NODE = {"new_nodes": ["n5"]}
MIGRATION = {"scaleup": "etcd_migrate"}
REORDERED = ["m2", "m1", "m3"]
CA = "etc/etcd/ca"


@pytest.fixture(scope="module")
def _installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    etcd_ca.write_ca(folder / "m1" / CA)
    for host in MASTERS:
        etcd_ca.issue_member(folder / "m1" / CA, folder / host, host, address(host))
    return folder


@pytest.fixture
def site(_installed, tmp_path):
    """Three members. m1 holds the CA, and the others an empty folder."""
    shutil.copytree(_installed, tmp_path / "site")
    config = tmp_path / "site/m1" / CA / "openssl.cnf"
    config.write_text(config.read_text().replace(str(_installed), str(tmp_path / "site")))
    return FolderHosts(tmp_path / "site")


def replace_ca(site, days=(-1, 1825), old_tail="", told=MASTERS):
    """As redeploy-ca.yml does: a new CA on top of the old one, and the members' certificates as they were."""
    new = pki.Authority("etcd-signer@2", days)
    bundle = new.cert + (site["m1"] / CA / "ca.crt").read_text() + old_tail
    (site["m1"] / CA / "ca.key").write_text(new.key)
    for path in (site["m1"] / CA / "ca.crt", *(site[host] / "etc/etcd/ca.crt" for host in told)):
        path.write_text(bundle)


@pytest.mark.parametrize("run", [MASTER, MEMBER, MIGRATION])
def test_empty_ca_folders_on_the_other_members_are_healthy(site, run):
    told = site.ask("etcd_ca", **run)

    assert (told.hosts, told.verdicts) == (["m1"], ["pass ok"])
    assert told.only.evidence["members"] == MASTERS


def test_the_key_never_leaves_its_host(site):
    key = (site["m1"] / CA / "ca.key").read_text()
    for name in ("ca.crt", "openssl.cnf", "serial"):
        path = site["m1"] / CA / name
        path.write_text(path.read_text() + key)

    assert site.ask("etcd_ca", **MASTER).blocks
    assert key.splitlines()[5] not in str(site.sent)


def test_a_reordered_group_names_the_host_that_holds_the_ca(site):
    finding = site.ask("etcd_ca", etcd=REORDERED, **MASTER).only

    assert (finding.code, finding.subject) == ("etcd_ca.wrong_host", "m2")
    assert "etcd_ca_host=m1" in finding.remedy


INVENTORY, EXTRA = {"variables": {"etcd_ca_host": "m1"}}, {"extra": {"etcd_ca_host": "m1"}}


@pytest.mark.parametrize(
    ("release", "playbook", "run", "chosen"),
    [
        ("3.11", None, MASTER, "m2"),
        ("3.10", None, MEMBER, "m2"),
        ("3.11", None, {**MASTER, **INVENTORY}, "m1"),
        ("3.9", None, MASTER, "m1"),
        ("3.9", None, {**MEMBER, "variables": {"etcd_ca_host": "m3"}}, "m3"),
        ("3.7", "3.7.45", MEMBER, "m1"),
        ("3.7", "3.7.44", MEMBER, "m2"),
        ("3.7", "3.7.44", {**MEMBER, **INVENTORY}, "m2"),
        ("3.7", "3.7.44", {**MEMBER, **EXTRA}, "m1"),
        ("3.7", None, {**MIGRATION, **INVENTORY}, "m2"),
        ("3.7", None, {**MIGRATION, **EXTRA}, "m1"),
        ("3.6", "3.6.173.0.115", MEMBER, "m1"),
        ("3.6", "3.6.173.0.96", MEMBER, "m2"),
        ("3.6", None, {**MASTER, **INVENTORY}, "m2"),
        ("3.6", None, {**MASTER, **EXTRA}, "m1"),
        ("3.6", None, {**NODE, "variables": {"openshift_use_flannel": "true"}}, "m2"),
    ],
)
def test_the_ca_host_is_the_one_that_this_playbook_takes(site, release, playbook, run, chosen):
    told = site.ask("etcd_ca", release=release, playbook=playbook, etcd=REORDERED, **run)

    assert (told.hosts, told.verdicts) == ([chosen], ["pass ok" if chosen == "m1" else "fail wrong_host"])


def test_the_playbooks_search_does_not_follow_etcd_conf_dir(site):
    for host in MASTERS:
        (site[host] / "etc/etcd").rename(site[host] / "etc/moved")

    told = site.ask("etcd_ca", release="3.9", etcd=REORDERED, variables={"etcd_conf_dir": "/etc/moved"}, **MASTER)

    assert (told.hosts, told.verdicts) == (["m2"], ["fail wrong_host"])


@pytest.mark.parametrize(
    ("release", "run", "mints"),
    [
        ("3.11", MEMBER, True),
        ("3.11", {**MEMBER, "new_masters": ["m6"]}, True),
        ("3.7", MASTER, True),
        ("3.11", MASTER, False),
        ("3.6", MEMBER, False),
    ],
)
def test_a_lost_ca_blocks_and_says_when_the_playbook_would_mint_another(site, release, run, mints):
    shutil.rmtree(site["m1"] / CA)

    finding = site.ask("etcd_ca", release=release, **run).only

    assert (finding.code, finding.status) == ("etcd_ca.missing", "fail")
    assert ("silently create" in finding.summary) == mints


def test_a_ca_that_an_earlier_run_minted_can_sign_but_is_found_out(site):
    etcd_ca.write_ca(site["m2"] / CA)
    assert etcd_ca.can_sign(site["m2"] / CA)

    beside_the_real_one = site.ask("etcd_ca", etcd=REORDERED, **MEMBER).only
    shutil.rmtree(site["m1"] / CA)
    alone = site.ask("etcd_ca", etcd=REORDERED, **MEMBER).only

    assert "contains another CA. m1 has the CA that signed the members" in beside_the_real_one.summary
    assert (alone.code, alone.evidence["members"]) == ("etcd_ca.foreign_ca", REORDERED)


def test_a_redeployed_ca_with_an_expired_tail_is_healthy(site):
    replace_ca(site, old_tail=pki.Authority("etcd-signer@0", pki.EXPIRED).cert)

    assert etcd_ca.can_sign(site["m1"] / CA)
    assert site.ask("etcd_ca", **MEMBER).verdicts == ["pass ok"]


def test_a_redeployment_that_missed_a_member_names_it(site):
    replace_ca(site, told=["m1", "m2"])

    finding = site.ask("etcd_ca", **MEMBER).only

    assert (finding.code, finding.evidence["members"]) == ("etcd_ca.not_trusted", ["m3"])


@pytest.mark.parametrize(
    ("days", "verdict"),
    [
        (pki.EXPIRED, "fail expired"),
        ((1, 900), "fail not_yet_valid"),
        ((-9, 20), "warn expiring"),
        ((0, 40), "pass ok"),
    ],
)
def test_the_signers_dates(site, days, verdict):
    replace_ca(site, days)

    assert site.ask("etcd_ca", **MASTER).verdicts == [verdict]


@pytest.mark.parametrize("name", ["ca", "ca/ca.crt", "ca/ca.key", "ca/serial", "ca/index.txt.attr"])
def test_denied_is_not_absent(site, name):
    site.denied.add(f"/etc/etcd/{name}")

    told = site.ask("etcd_ca", **MEMBER)

    assert told.verdicts == ["error permission_denied"]
    assert "become" in told.only.remedy


def test_a_member_that_cannot_be_asked_is_no_pass(site):
    site.unreachable.add("m3")

    assert site.ask("etcd_ca", **MASTER).verdicts == ["error host_unreachable"]


@pytest.mark.parametrize(("blank", "verdict"), [(["m3"], "warn unverified"), (MASTERS, "error unverified")])
def test_members_without_certificates(site, blank, verdict):
    for host in blank:
        for name in ("server.crt", "peer.crt"):
            (site[host] / "etc/etcd" / name).unlink()

    assert site.ask("etcd_ca", **MASTER).verdicts == [verdict]


@pytest.mark.parametrize(
    ("run", "where"),
    [
        ({**MASTER, "variables": {"etcd_ca_host": "m1.example.com"}}, "the inventory"),
        ({**MEMBER, "etcd": ["m2", "m3"], **INVENTORY}, "[etcd]"),
        ({**MASTER, "etcd": ["m4", *MASTERS]}, "the cluster yet"),
        ({**MEMBER, "etcd": ["m4", *MASTERS]}, "the cluster yet"),
    ],
)
def test_a_ca_host_that_the_playbook_cannot_use(site, run, where):
    finding = site.ask("etcd_ca", **run).only

    assert (finding.code, finding.evidence["where"]) == ("etcd_ca.ca_host_not_a_member", where)


def test_a_master_scaleup_may_sign_on_a_host_outside_the_group(site):
    assert site.ask("etcd_ca", etcd=["m2", "m3"], **MASTER, **INVENTORY).verdicts == ["pass ok"]


@pytest.mark.parametrize(
    ("release", "variables", "signs"),
    [
        ("3.11", {}, False),
        ("3.11", {"openshift_use_flannel": True}, False),
        ("3.9", {}, False),
        ("3.9", {"openshift_use_calico": True}, True),
        ("3.9", {"openshift_use_flannel": False}, False),
        ("3.9", {"openshift_use_flannel": "false"}, True),
        ("3.7", {"openshift_use_kuryr": "yes"}, True),
        ("3.6", {"openshift_use_flannel": "true"}, True),
        ("3.6", {"openshift_use_flannel": "false", "openshift_use_calico": True}, False),
    ],
)
def test_a_lost_ca_blocks_only_the_node_runs_that_sign(site, release, variables, signs):
    shutil.rmtree(site["m1"] / CA)

    told = site.ask("etcd_ca", release=release, variables=variables, **NODE)

    assert told.verdicts == ["fail missing" if signs else "skip skipped"]


def test_embedded_etcd_has_no_ca(site):
    assert "embedded" in site.ask("etcd_ca", release="3.6", etcd=[], **MASTER).only.summary


@pytest.mark.parametrize(
    ("release", "run", "repairs"),
    [
        ("3.10", MEMBER, True),
        ("3.10", {**MEMBER, **NODE}, True),
        ("3.11", MEMBER, False),
        ("3.7", MASTER, True),
        ("3.11", MASTER, False),
        ("3.10", {**MEMBER, "new_masters": ["m6"]}, False),
        ("3.6", MEMBER, False),
        ("3.7", MIGRATION, False),
    ],
)
def test_what_a_play_makes_anew_only_warns(site, release, run, repairs):
    shutil.rmtree(site["m1"] / CA / "certs")
    shutil.rmtree(site["m1"] / CA / "fragments")
    for name in ("openssl.cnf", "index.txt", "serial"):
        (site["m1"] / CA / name).unlink()

    told = site.ask("etcd_ca", release=release, **run)

    assert told.verdicts == 4 * ["warn file_missing" if repairs else "fail file_missing"]
    assert ("will recreate it" in told.text) == repairs


def test_a_serial_that_would_start_again_beside_a_filled_index_is_no_repair(site):
    (site["m1"] / CA / "serial").unlink()

    finding = site.ask("etcd_ca", **MEMBER).only

    assert finding.status == "fail"
    assert "next free serial number, 07," in finding.remedy


def test_a_damaged_fragment_matters_only_to_a_play_that_rebuilds_the_configuration(site):
    (site["m1"] / CA / "fragments/openssl.cnf").write_text("")

    assert site.ask("etcd_ca", **MASTER).verdicts == ["pass ok"]
    assert site.ask("etcd_ca", **MEMBER).verdicts == ["fail file_unusable"]


def test_a_serial_is_followed_through_every_signature_of_the_run(site):
    index = site["m1"] / CA / "index.txt"
    index.write_text(index.read_text().replace("\t06\t", "\t08\t"))

    assert site.ask("etcd_ca", **MASTER).verdicts == ["pass ok"]
    assert site.ask("etcd_ca", **MEMBER).only.remedy == "On m1, run: echo 09 > /etc/etcd/ca/serial"


def test_a_configuration_that_points_elsewhere_is_no_pass(site):
    config = site["m1"] / CA / "openssl.cnf"
    config.write_text(config.read_text().replace("/ca/serial", "/old/serial"))

    assert site.ask("etcd_ca", **MASTER).verdicts == ["error paths_elsewhere"]


def test_a_relative_folder_is_bad_input(site):
    assert "etcd_ca_dir is 'ca'" in site.ask("etcd_ca", variables={"etcd_ca_dir": "ca"}, **MASTER).only.summary


@pytest.mark.parametrize(
    ("kept_as", "full_name", "variables", "kept_for", "verdict"),
    [
        ("m4", "m4", {}, "m9", "fail stale_certificate"),
        ("m4", "m4", {}, "m4", "pass ok"),
        ("m4.example.com", "M4.example.com", {}, "m9", "fail stale_certificate"),
        ("m4", "m4.example.com", {}, "m9", "pass ok"),
        ("m4", "m4.localdomain", {}, "m9", "fail stale_certificate"),
        ("other", "m4", {"openshift_hostname": "other"}, "m9", "fail stale_certificate"),
    ],
)
def test_a_certificate_kept_under_the_new_members_name(site, kept_as, full_name, variables, kept_for, verdict):
    etcd_ca.issue_member(site["m1"] / CA, site["gone"], kept_as, address(kept_for))
    site.full_names["m4"] = full_name

    assert site.ask("etcd_ca", release="3.9", variables=variables, **MEMBER).verdicts == [verdict]


@pytest.mark.parametrize(("run", "holder"), [({}, "m1"), ({"etcd": REORDERED, **MASTER, **INVENTORY}, "m1")])
def test_a_task_on_another_member_names_the_ca_host(site, run, holder):
    told = site.task("etcd_ca", "m2", **run)

    assert told.verdicts == ["skip skipped"]
    assert f"Only the CA host has the etcd CA. In this inventory that is {holder}" in told.summary


def test_a_task_on_a_ca_host_without_the_ca_blocks_and_says_where_to_look_first(site):
    told = site.task("etcd_ca", "m2", etcd=REORDERED)

    assert told.verdicts == ["fail missing"]
    assert told.remedy.startswith("Only one member has it, so check m1, m3 first.")


@pytest.mark.parametrize(
    ("options", "variables", "folder"),
    [
        ({}, {}, "/etc/etcd/ca"),
        ({}, {"etcd_conf_dir": "/etc/etcd2"}, "/etc/etcd2/ca"),
        ({}, {"etcd_conf_dir": "/etc/etcd2", "etcd_ca_dir": "/srv/ca"}, "/srv/ca"),
        ({"ca_dir": "/opt/ca"}, {"etcd_ca_dir": "/srv/ca"}, "/opt/ca"),
        ({"conf_dir": "/opt"}, {}, "/etc/etcd/ca"),
    ],
)
def test_an_option_wins_then_the_variable_then_the_default(site, options, variables, folder):
    assert site.task("etcd_ca", "m1", options, variables=variables).evidence["folder"] == folder


def test_a_task_without_a_scaleup_counts_on_no_repair(site):
    (site["m1"] / CA / "openssl.cnf").unlink()

    assert site.task("etcd_ca", "m1", release="3.7").verdicts == ["fail file_missing"]
