"""The machine API of each platform, in the shapes of upstream's API types. Tests write each status."""

import json

from tests.lab import manifests, openshift
from tests.lab.addresses import AWS_REGION
from tests.lab.kube_kinds import custom
from tests.lab.manifests import DAY, manifest
from tests.lab.wire import b64, merged

NAMESPACE = "openshift-machine-api"
CLUSTER_ID = "lab-x7k2p"
SET = "lab-worker-a"
VCENTER = "vc.lab.test"
AMI = "ami-0a1b2c3d4e5f60418"
USER_KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIGEta2V5LXRoYXQtbm8tcmVwb3J0LWlzLXRvLXNob3cu"
KINDS = (
    custom("machine.openshift.io/v1beta1", "MachineSet", namespaced=True),
    custom("machine.openshift.io/v1beta1", "MachineHealthCheck", namespaced=True),
    custom("autoscaling.openshift.io/v1beta1", "MachineAutoscaler", namespaced=True),
    custom("operator.openshift.io/v1", "MachineConfiguration"),
    custom("metal3.io/v1alpha1", "BareMetalHost", namespaced=True),
    custom("metal3.io/v1alpha1", "Provisioning"),
)

ARO = custom("aro.openshift.io/v1alpha1", "Cluster")
_SECRETS = {"userDataSecret": {"name": "worker-user-data"}, "credentialsSecret": {"name": "cloud-credentials"}}


def tagged(name):
    return {"filters": [{"name": "tag:Name", "values": [f"{CLUSTER_ID}-{name}"]}]}


PROVIDERS = {
    "AWS": {
        "kind": "AWSMachineProviderConfig",
        "ami": {"id": AMI},
        "instanceType": "m5.xlarge",
        "iamInstanceProfile": {"id": f"{CLUSTER_ID}-worker-profile"},
        "placement": {"region": AWS_REGION, "availabilityZone": f"{AWS_REGION}a"},
        "securityGroups": [tagged("node"), tagged("lb")],
        "subnet": tagged("workers"),
        **_SECRETS,
    },
    "Azure": {
        "kind": "AzureMachineProviderSpec",
        "location": "westeurope",
        "resourceGroup": f"{CLUSTER_ID}-rg",
        "vmSize": "Standard_D4s_v3",
        "zone": "1",
        "image": {"offer": "", "resourceID": f"/resourceGroups/{CLUSTER_ID}-rg/images/{CLUSTER_ID}-gen2"},
        "subnet": f"{CLUSTER_ID}-worker-subnet",
        **_SECRETS,
        "credentialsSecret": {"name": "cloud-credentials", "namespace": NAMESPACE},
    },
    "GCP": {
        "kind": "GCPMachineProviderSpec",
        "region": "europe-west1",
        "zone": "europe-west1-b",
        "projectID": "lab",
        "disks": [{"boot": True, "image": "projects/rhcos-cloud/global/images/rhcos-418-94-202501221327-0-gcp-x86-64"}],
        **_SECRETS,
    },
    "VSphere": {
        "kind": "VSphereMachineProviderSpec",
        "template": f"{CLUSTER_ID}-rhcos",
        "numCPUs": 4,
        "diskGiB": 120,
        "workspace": {"server": VCENTER},
        **_SECRETS,
    },
    "OpenStack": {
        "kind": "OpenstackProviderSpec",
        "cloudName": "openstack",
        "cloudsSecret": {"name": "cloud-credentials", "namespace": NAMESPACE},
        "flavor": "m1.xlarge",
        "image": f"{CLUSTER_ID}-rhcos",
        "availabilityZone": "nova",
        "networks": [{"filter": {}, "subnets": [{"filter": {"name": "nodes"}}]}],
        "securityGroups": [{"filter": {}, "name": "lab-worker"}],
        "userDataSecret": {"name": "worker-user-data"},
    },
    "BareMetal": {
        "customDeploy": {"method": "install_coreos"},
        "hostSelector": {},
        "image": {"checksum": "", "url": ""},
        "userData": {"name": "worker-user-data-managed"},
    },
    "Unheard": {"kind": "UnheardMachineProviderSpec", "size": "large"},
}
_STATUS = {"AWS": {"aws": {"region": AWS_REGION}}, "GCP": {"gcp": {"region": "europe-west1", "projectID": "lab"}}}
_STATUS["Azure"] = {"azure": {"resourceGroupName": f"{CLUSTER_ID}-rg"}}
_VCENTERS = {"vsphere": {"vcenters": [{"server": VCENTER}]}}


def credential_keys(vcenter=VCENTER):
    """The keys that every platform's provider reads, all in one secret."""
    of_azure = ("subscription_id", "client_id", "tenant_id", "resourcegroup", "region", "client_secret")
    return [
        "credentials",
        "clouds.yaml",
        "service_account.json",
        f"{vcenter}.username",
        f"{vcenter}.password",
        *(f"azure_{key}" for key in of_azure),
    ]


def install(cluster, platform="AWS", **provider):
    """Give an openshift4() cluster a healthy set with one running Machine. `provider` changes the providerSpec."""
    cluster.define(*KINDS)
    set_platform(cluster, platform, **_STATUS.get(platform, {}))
    the_set = machine_set(platform, **provider)
    server = provider.get("workspace", {}).get("server", VCENTER)
    if platform == "VSphere":
        cluster.patch(
            "Infrastructure", "cluster", {"spec": {"platformSpec": {"vsphere": {"vcenters": [{"server": server}]}}}}
        )
    cluster.apply(
        the_set,
        machine("worker-0", the_set, "Running", nodeRef={"kind": "Node", "name": "worker-0"}),
        controllers(),
        manifests.secret("cloud-credentials", NAMESPACE, dict.fromkeys(credential_keys(server), "a-key")),
        *for_node_images(cluster),
    )
    if platform == "BareMetal":
        provisioning = manifest("Provisioning", "provisioning-configuration", spec={"provisioningNetwork": "Disabled"})
        cluster.apply(
            provisioning,
            controllers(name="metal3"),
            host("spare-0"),
            host("worker-0", "provisioned", consumerRef={"name": "worker-0"}),
        )
    return the_set


def for_node_images(cluster):
    """What every cluster has from 4.10 on, also one without a machine API."""
    iso = {"artifacts": {"metal": {"formats": {"iso": {"disk": {"location": "https://images.invalid/live.iso"}}}}}}
    images = {"aws": {"regions": {AWS_REGION: {"image": AMI}}}}
    stream = json.dumps({"architectures": {"x86_64": {**iso, "images": images}, "aarch64": iso}})
    return (
        user_data("worker-user-data-managed", pointer(cluster)),
        manifests.config_map("coreos-bootimages", openshift.MCO, {"stream": stream}),
        manifest("MachineConfig", "99-worker-ssh", spec={}),
    )


def set_platform(cluster, platform, **status):
    changes = {"platform": platform, "platformStatus": {"type": platform, **status}}
    spec = {"platformSpec": {"type": platform, **(_VCENTERS if platform == "VSphere" else {})}}
    cluster.patch("Infrastructure", "cluster", {"spec": spec, "status": changes})


def as_aro(cluster, address):
    """Make it Azure Red Hat OpenShift, whose user data names the internal load balancer by its address."""
    install(cluster, "Azure")
    cluster.define(ARO)
    cluster.apply(
        {"apiVersion": ARO.api_version, **manifest(ARO.name, "cluster", spec={"apiIntIP": address})},
        openshift.operator("aro"),
        user_data("worker-user-data", pointer(cluster, source=f"https://{address}:22623/config/worker")),
    )


def installed_as(cluster, version):
    history = cluster.get("ClusterVersion", "version")["status"]["history"]
    cluster.patch(
        "ClusterVersion", "version", {"status": {"history": [history[0], {**history[0], "version": version}]}}
    )


def machine_set(platform="AWS", name=SET, labels=None, **provider):
    labels = {
        "machine.openshift.io/cluster-api-cluster": CLUSTER_ID,
        "machine.openshift.io/cluster-api-machineset": name,
        **(labels or {}),
    }
    value = merged(PROVIDERS[platform], provider)
    template = {"metadata": {"labels": labels}, "spec": {"metadata": {}, "providerSpec": {"value": value}}}
    spec = {"replicas": 1, "selector": {"matchLabels": labels}, "template": template}
    return manifest("MachineSet", name, NAMESPACE, spec=spec, status={"replicas": 1})


def machine(name, owner, phase, age=30 * DAY, **status):
    template = owner["spec"]["template"]
    reference = {
        "apiVersion": KINDS[0].api_version,
        "kind": "MachineSet",
        "name": owner["metadata"]["name"],
        "uid": "1",
    }
    status = {"phase": phase, **status}
    item = manifest(
        "Machine", name, NAMESPACE, template["metadata"]["labels"], age=age, spec=template["spec"], status=status
    )
    return merged(item, {"metadata": {"ownerReferences": [reference]}})


def controllers(available=1, name="machine-api-controllers"):
    spec = manifests.daemon_set(name, NAMESPACE, 1)["spec"]
    return manifest("Deployment", name, NAMESPACE, spec=spec, status={"replicas": 1, "availableReplicas": available})


def host(name, state="available", labels=None, annotations=None, error="", **spec):
    status = {"provisioning": {"state": state}, "errorMessage": error, "errorType": error and "power management error"}
    return manifest(
        "BareMetalHost", name, NAMESPACE, labels, annotations, spec={"online": False, **spec}, status=status
    )


def pointer(cluster, ca=None, source=None, pool="worker", version="3.2.0", key="merge"):
    """As JSON text, with a user's key added as people do."""
    source = source or f"{cluster.internal_url.rpartition(':')[0]}:22623/config/{pool}"
    authority = f"data:text/plain;charset=utf-8;base64,{b64((ca or openshift.root_ca()).cert)}"
    security = {"tls": {"certificateAuthorities": [{"source": authority}]}}
    ignition = {"version": version, "config": {key: [{"source": source}]}, "security": security}
    return json.dumps({"ignition": ignition, "passwd": {"users": [{"name": "core", "sshAuthorizedKeys": [USER_KEY]}]}})


def user_data(name, text):
    return manifests.secret(name, NAMESPACE, {"userData": text, "disableTemplating": "true\n"})


NODES_CONFIG = """\
hosts:
- hostname: worker-2
  rootDeviceHints:
    deviceName: /dev/disk/by-path/pci-0000:00:1f.2-ata-1
  interfaces:
  - name: eth0
    macAddress: 52:54:00:12:34:56
  networkConfig:
    interfaces:
    - name: eth0
      type: ethernet
      state: up
      ipv4:
        enabled: true
        dhcp: false
        address:
        - ip: 10.77.16.12
          prefix-length: 16
    dns-resolver:
      config:
        server: [10.77.0.1]
    routes:
      config:
      - destination: 0.0.0.0/0
        next-hop-address: 10.77.0.1
        next-hop-interface: eth0
- hostname: worker-3
  interfaces:
  - name: eno1
    macAddress: 52:54:00:ab:cd:ef
"""
