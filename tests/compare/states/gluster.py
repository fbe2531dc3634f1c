"""OpenShift 3.11: the last step of a node's scale-up, which tells heketi of it."""

import re

from tests.compare.state import States
from tests.lab import manifests

STATES = state = States("3.11")

HEKETI = "Verify heketi service"
KEY = "the-servers-key"
POD = "heketi-registry-1-x7k2p"
PREFIX = "openshift_storage_glusterfs_registry_"


def _leave_installers_heketi(scene, key):
    config = scene.cluster.get("DeploymentConfig", "heketi-registry", "default")
    config["spec"]["template"]["spec"]["containers"][0]["env"] = [{"name": "HEKETI_ADMIN_KEY", **key}]
    name = "deploy-heketi-registry"
    scene.cluster.apply(manifests.manifest("DeploymentConfig", name, "default", spec=config["spec"]))
    return lambda _: scene.cluster.delete("DeploymentConfig", name, "default")


@state("heketi_secret.no_key", stops_at=HEKETI)
def heketi_is_called_without_a_key(scene):
    scene.adds_registry_storage(KEY)
    return lambda finding: scene.variables.update({re.search(r"Set (\w+)", finding.remedy)[1]: KEY})


@state("heketi_secret.wrong_key", stops_at=HEKETI)
def stale_heketi_key_in_the_inventory(scene):
    scene.adds_registry_storage(KEY, cli_key=KEY)
    scene.variables[f"{PREFIX}heketi_admin_key"] = "an-older-key"
    return lambda _: scene.variables.update({f"{PREFIX}heketi_admin_key": KEY})


@state()
def heketi_pod_has_its_own_key(scene):
    scene.adds_registry_storage(KEY, cli_key=KEY)


@state("heketi_secret.stale_deployment_key", stops_at=HEKETI)
def installers_heketi_has_an_older_key(scene):
    scene.adds_registry_storage(KEY, cli_key=KEY)
    return _leave_installers_heketi(scene, {"value": "an-older-key"})


@state("heketi_secret.deployment_without_key", stops_at="Set heketi admin key")
def installers_heketi_takes_its_key_from_a_secret(scene):
    scene.adds_registry_storage(KEY, cli_key=KEY)
    _leave_installers_heketi(scene, {"valueFrom": {"secretKeyRef": {"name": "heketi", "key": "key"}}})


@state("heketi_secret.pod_missing", stops_at="Place heketi topology on heketi Pod")
def no_heketi_pod(scene):
    scene.adds_registry_storage(KEY, cli_key=KEY)
    scene.cluster.delete("Pod", POD, "default")


@state("heketi_secret.no_url", stops_at=HEKETI)
def external_heketi_is_given_as_a_url(scene):
    scene.adds_registry_storage(KEY)
    external = {"heketi_is_native": False, "heketi_admin_key": KEY, "heketi_url": "http://master-0:8080"}
    scene.variables.update({PREFIX + name: value for name, value in external.items()})
    return lambda finding: scene.variables.update({re.search(r"Set (\w+)", finding.remedy)[1]: "master-0"})


@state("cluster_health.gluster_pods", stops_at="Wait for GlusterFS pods")
def old_gluster_pod_is_not_ready(scene):
    scene.adds_registry_storage(KEY, cli_key=KEY)
    scene.cluster.set_condition("Pod", "glusterfs-registry-node-0", "Ready", False, "default")


@state("cluster_health.gluster_devices_unset", stops_at="Generate topology file")
def no_gluster_devices(scene):
    scene.adds_registry_storage(KEY, cli_key=KEY)
    scene.variables["glusterfs_devices"] = None
    return lambda finding: scene.variables.update([re.search(r"(glusterfs_devices)='(.*)'", finding.remedy).groups()])
