"""OpenShift 3.11: playbooks/openshift-master/scaleup.yml."""

import shutil

from tests.compare.state import DAMAGE, States
from tests.lab import etcd_ca, manifests, pki

STATES = state = States("3.11")

CLIENT_CERTIFICATE = "Sign and create the client crt"
AGGREGATOR = "Generate the aggregator api-client config"
SIGNING = "Generate the loopback master client config"
SIGNED = "Unarchive the tarball on the master"
FOLDER = "/etc/origin/master"
TWO = {"masters": 2}


@state()
def healthy_master(scene):
    scene.adds_master()


@state("inventory.new_master_not_in_new_nodes", stops_at="Ensure there are new_masters and new_nodes")
def new_master_is_no_new_node(scene):
    scene.adds_master()
    scene.groups["new_nodes"] = ["node-2"]


@state("inventory.new_master_in_etcd", stops_at="Report control plane errors")
def new_master_in_etcd(scene):
    scene.adds_master()
    scene.lines += ["[etcd:children]", "new_masters"]
    return lambda _: scene.lines.clear()


@state(warns="inventory.old_and_new", enough=SIGNED)
def in_masters_and_new_masters(scene):
    scene.adds_master()
    scene.groups["masters"] = ["master-0", "master-3"]


@state("etcd_ca.file_missing", stops_at="Create the client csr", enough=CLIENT_CERTIFICATE)
def etcd_ca_without_openssl_cnf(scene):
    scene.adds_master()
    (scene.site.ca_dir / "openssl.cnf").unlink()
    return scene.runs_on_master


@state("etcd_ca.missing", stops_at="Create etcd client certificates for master hosts / fail")
def etcd_ca_folder_is_empty(scene):
    scene.adds_master()
    shutil.rmtree(scene.site.ca_dir)
    scene.site.ca_dir.mkdir()


@state("etcd_ca.key_mismatch", stops_at=CLIENT_CERTIFICATE)
def etcd_ca_has_another_key(scene):
    scene.adds_master()
    (scene.site.ca_dir / "ca.key").write_text(pki.Authority().key)


@state("etcd_ca.serial_in_use", stops_at=CLIENT_CERTIFICATE)
def etcd_ca_serial_was_reset(scene):
    scene.adds_master()
    (scene.site.ca_dir / "serial").write_text("01")
    return scene.runs_on_master


@state("etcd_ca.foreign_ca", differs=DAMAGE, enough=CLIENT_CERTIFICATE)
def etcd_ca_was_minted_anew(scene):
    scene.adds_master()
    shutil.rmtree(scene.site.ca_dir)
    etcd_ca.write_ca(scene.site.ca_dir)


@state("etcd_ca.file_unusable", stops_at=CLIENT_CERTIFICATE)
def etcd_ca_serial_is_no_number(scene):
    scene.adds_master()
    (scene.site.ca_dir / "serial").write_text("not a number\n")
    return scene.runs_on_master


@state("etcd_ca.ca_host_not_a_member", stops_at="Create etcd client certificates for master hosts")
def etcd_ca_host_is_misspelt(scene):
    scene.adds_master()
    scene.variables["etcd_ca_host"] = "master0"
    return lambda _: scene.variables.update(etcd_ca_host="master-0")


@state("master_ca.ca_host_not_first", stops_at="Test local loopback context", enough=SIGNED, scene=TWO)
def ca_host_is_not_the_first_master(scene):
    scene.adds_master()
    scene.groups["masters"], scene.variables["openshift_ca_host"] = ["master-1", "master-0"], "master-0"
    return lambda _: (scene.groups.pop("masters"), scene.variables.pop("openshift_ca_host"))


@state("master_ca.wrong_host", stops_at=SIGNING, scene=TWO)
def masters_were_reordered(scene):
    scene.adds_master()
    scene.groups["masters"] = ["master-1", "master-0"]


@state("master_ca.file_missing", stops_at=SIGNING, enough=SIGNED)
def master_ca_serial_is_lost(scene):
    scene.adds_master()
    scene.master.path(f"{FOLDER}/ca.serial.txt").unlink()
    return scene.runs_on_master


@state("master_ca.file_missing", stops_at="Create OpenShift certificates for master hosts / copy")
def service_signer_is_lost(scene):
    scene.adds_master()
    scene.master.path(f"{FOLDER}/service-signer.key").unlink()


@state(warns="master_ca.file_missing", enough=SIGNED)
def aggregators_files_are_made_anew(scene):
    scene.adds_master()
    scene.master.path(f"{FOLDER}/aggregator-front-proxy.kubeconfig").unlink()


@state("master_ca.key_mismatch", stops_at=SIGNING)
def master_ca_has_another_key(scene):
    scene.adds_master()
    scene.master.write(f"{FOLDER}/ca.key", pki.Authority().key)


@state("master_ca.expired", differs=DAMAGE, enough=SIGNED)
def kubelet_client_certificate_expired(scene):
    scene.adds_master()
    pair = scene.cluster.ca.issue("system:openshift-node-admin", days=pki.EXPIRED)
    scene.master.write(f"{FOLDER}/master.kubelet-client.crt", pair.cert)
    scene.master.write(f"{FOLDER}/master.kubelet-client.key", pair.key)


@state("master_ca.stale_certificate", differs=DAMAGE, enough=SIGNED)
def certificate_of_an_earlier_master(scene):
    scene.adds_master()
    pair = scene.cluster.ca.issue("master-3", names=["master-3", scene.hosts["node-1"].address])
    scene.master.write("/etc/origin/generated-configs/master-master-3/master.server.crt", pair.cert)


@state("cluster_health.api_service_unavailable", stops_at="Wait for /apis/metrics.k8s.io/v1beta1")
def metrics_api_is_down(scene):
    scene.adds_master()
    spec = {"group": "metrics.k8s.io", "version": "v1beta1", "groupPriorityMinimum": 1, "versionPriority": 1}
    spec["service"] = {"name": "metrics-server", "namespace": "openshift-metrics-server"}
    status = {"conditions": manifests.conditions(Available=False)}
    scene.cluster.apply(manifests.manifest("APIService", "v1beta1.metrics.k8s.io", spec=spec, status=status))


@state("cluster_health.sync_unavailable", stops_at="Wait for the sync daemonset")
def one_sync_pod_is_down(scene):
    scene.adds_master()
    scene.cluster.apply(manifests.daemon_set("sync", "openshift-node", 3, available=2))
