"""OpenShift 3.11: playbooks/openshift-etcd/scaleup.yml."""

import re

from tests.compare.state import DAMAGE, States
from tests.lab import etcd_ca, pki

STATES = state = States("3.11")

MEMBER_ADD = "Add new etcd members to cluster"
ETCD_FACTS = "set etcd host and ip facts"
ETCD_HEALTH = "Verify cluster is healthy"
SANITY = "Run variable sanity checks"
REQUEST = "Create the server csr"
VERSION = {"openshift_version": "3.11", "openshift_image_tag": "v3.11"}
THREE = {"masters": 3}


def _replace_ca(scene, days=pki.VALID, is_trusted=True):
    """As redeploy-ca.yml does: a new CA on top of the old one."""
    new, folder = pki.Authority("etcd-signer@2", days), scene.site.ca_dir
    bundle = new.cert + (folder / "ca.crt").read_text()
    (folder / "ca.key").write_text(new.key)
    (folder / "ca.crt").write_text(bundle)
    if is_trusted:
        scene.master.write("/etc/etcd/ca.crt", bundle)
        scene.site.etcd.start()


@state(warns="etcd_health.single_member")
def healthy_member(scene):
    scene.adds_member()


@state("inventory.etcd_run_not_alone", stops_at="Check for etcd stand-alone hosts on atomic")
def etcd_run_while_new_nodes_is_filled(scene):
    scene.adds_member()
    scene.groups["new_nodes"] = ["node-2"]
    return lambda _: scene.groups.pop("new_nodes")


@state("inventory.etcd_run_skips_host", stops_at=SANITY, enough=ETCD_FACTS)
def new_member_is_a_plain_node(scene):
    scene.adds_member("node-1")
    return lambda _: scene.groups.update(nodes=["master-0", "node-0"])


@state(warns="inventory.old_and_new")
def in_etcd_and_new_etcd(scene):
    scene.adds_member()
    scene.groups["etcd"] = ["master-0", "etcd-3"]
    scene.variables.update(VERSION)


@state("etcd_ca.file_missing", stops_at=REQUEST, enough=ETCD_HEALTH)
def etcd_play_finds_no_openssl_cnf(scene):
    scene.adds_member()
    (scene.site.ca_dir / "openssl.cnf").unlink()
    return scene.runs_on_master


@state("inventory.variable_unset", stops_at="Set openshift_version for etcd", enough=ETCD_HEALTH)
def member_stands_alone(scene):
    scene.adds_member()
    scene.has_stand_alone_member()
    return lambda finding: scene.variables.update(re.findall(r"(\w+)=(\S*\d)", finding.remedy))


@state("etcd_ca.wrong_host", stops_at=REQUEST, enough=ETCD_HEALTH, scene=THREE)
def etcd_group_was_reordered(scene):
    scene.adds_member()
    scene.groups["etcd"] = ["master-1", "master-0", "master-2"]
    return lambda finding: scene.variables.update([re.search(r"(etcd_ca_host)=([\w-]+)", finding.remedy).groups()])


@state("etcd_health.member_unhealthy", "etcd_health.quorum_at_risk", stops_at=MEMBER_ADD, scene=THREE)
def etcd_member_is_dead(scene):
    scene.adds_member()
    scene.site.etcd.kill("master-2")


@state("etcd_health.member_unhealthy", "etcd_health.no_leader", stops_at=MEMBER_ADD, scene=THREE)
def etcd_has_no_quorum(scene):
    scene.adds_member()
    scene.site.etcd.kill("master-2")
    scene.site.etcd.kill("master-1")


@state("etcd_health.member_unstarted", stops_at=MEMBER_ADD, scene=THREE)
def earlier_try_left_its_member(scene):
    scene.adds_member()
    scene.site.etcd.add_unstarted(scene.hosts["etcd-3"])
    return scene.runs_on_master


@state("etcd_health.not_a_member", differs=DAMAGE)
def listed_host_is_no_member(scene):
    scene.adds_member()
    scene.groups["etcd"] = ["master-0", "etcd-1"]
    scene.variables.update(VERSION)


@state("etcd_health.already_a_member", stops_at=MEMBER_ADD, scene=THREE)
def member_was_left_in_new_etcd(scene):
    scene.adds_member("master-2")


@state("inventory.no_etcd", stops_at=SANITY)
def no_etcd_group(scene):
    scene.adds_member()
    scene.groups["etcd"], scene.for_gate["preflight_only"] = [], "inventory"


@state("inventory.new_master_in_new_etcd", stops_at="Check for etcd stand-alone hosts on atomic")
def new_master_is_the_new_member(scene):
    scene.adds_member("master-3")
    scene.groups["new_masters"], scene.for_gate["preflight_scaleup"] = ["master-3"], "etcd"


@state("inventory.new_node_in_new_etcd", stops_at="Check for etcd stand-alone hosts on atomic")
def new_node_is_the_new_member(scene):
    scene.adds_member("node-2")
    scene.groups["new_nodes"], scene.for_gate["preflight_scaleup"] = ["node-2"], "etcd"


@state("master_ca.several_certificates", stops_at="Validate ca.crt from cluster")
def chain_in_the_ca_before_an_etcd_run(scene):
    scene.adds_member()
    scene.chains_the_ca()


@state(warns="etcd_health.single_member")
def etcd_ca_was_redeployed(scene):
    scene.adds_member()
    _replace_ca(scene)


@state("etcd_ca.not_trusted", stops_at=ETCD_HEALTH)
def member_does_not_trust_the_new_ca(scene):
    scene.adds_member()
    _replace_ca(scene, is_trusted=False)


@state("etcd_ca.expired", stops_at=ETCD_HEALTH)
def etcd_ca_expired(scene):
    scene.adds_member()
    _replace_ca(scene, pki.EXPIRED)


@state("etcd_ca.not_yet_valid", stops_at=ETCD_HEALTH)
def etcd_ca_is_not_yet_valid(scene):
    scene.adds_member()
    _replace_ca(scene, (1, 900))


@state("etcd_ca.stale_certificate", differs=DAMAGE, enough=ETCD_HEALTH)
def certificate_of_an_earlier_member(scene):
    scene.adds_member()
    etcd_ca.issue_member(scene.site.ca_dir, scene.hosts["node-1"].root, "etcd-3", scene.hosts["node-1"].address)
    return scene.runs_on_master
