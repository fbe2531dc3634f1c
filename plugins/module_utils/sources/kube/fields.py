"""The fields that the checks read from each kind of object, with their types. shapes.py explains the notation."""

from __future__ import annotations

from .shapes import BASE64, CIDR, SCALAR, TIME, URL, Shape

STRINGS: Shape = {"*": str}
METADATA: Shape = {
    "name!": str,
    "labels": STRINGS,
    "annotations": STRINGS,
    "creationTimestamp": TIME,
    "deletionTimestamp": TIME,
    "ownerReferences": [{"kind!": str, "name!": str}],
}
CONDITIONS: Shape = [
    {"type!": str, "status": str, "reason": str, "message": str, "lastTransitionTime": TIME, "lastUpdateTime": TIME}
]
ANY_OBJECT: Shape = {"metadata!": {"name!": str}}
WITH_CONDITIONS: Shape = {**ANY_OBJECT, "status": {"conditions": CONDITIONS}}

_DATED: Shape = {**METADATA, "creationTimestamp!": TIME}
_ADDRESSES: Shape = [{"type!": str, "address!": str}]
_NAMED: Shape = {"name": str, "namespace": str}
_SELECTOR: Shape = {"matchLabels": STRINGS, "matchExpressions": [{"key!": str, "operator!": str, "values": [str]}]}
_CONTAINERS: Shape = [
    {"env": [{"name!": str, "value": str, "valueFrom": {"secretKeyRef": {"name!": str, "key!": str}}}]}
]
_CONTAINER_STATES: Shape = [
    {
        "name": str,
        "ready": bool,
        "restartCount": int,
        "state": {"*": {"reason": str, "message": str, "startedAt": TIME}},
    }
]

NODE: Shape = {
    "metadata!": METADATA,
    "spec": {"providerID": str, "unschedulable": bool, "taints": [{"key!": str}]},
    "status": {
        "addresses": _ADDRESSES,
        "conditions": CONDITIONS,
        "nodeInfo": {"architecture": str, "kubeletVersion": str, "operatingSystem": str},
    },
}
POD: Shape = {
    "metadata!": METADATA,
    "spec!": {"nodeName": str, "containers": _CONTAINERS},
    "status": {
        "phase": str,
        "conditions": CONDITIONS,
        "containerStatuses": _CONTAINER_STATES,
        "initContainerStatuses": _CONTAINER_STATES,
    },
}
CSR: Shape = {
    "metadata!": {"name!": str, "creationTimestamp!": TIME},
    "spec!": {"request!": str, "signerName": str, "username": str, "usages": [str]},
    "status": {"conditions": CONDITIONS, "certificate": str},
}
SECRET: Shape = {"metadata": {"managedFields": [{"time": TIME, "fieldsV1": {}}]}, "data": {"*": BASE64}}
CONFIG_MAP: Shape = {"metadata": {"annotations": STRINGS}, "data": STRINGS}
LEASE: Shape = {"spec": {"renewTime": TIME}}
DEPLOYMENT: Shape = {"status": {"availableReplicas": int}}
DAEMON_SET: Shape = {"status": {"numberAvailable": int, "desiredNumberScheduled": int}}
DEPLOYMENT_CONFIG: Shape = {"spec": {"template": {"spec": {"containers": _CONTAINERS}}}}

CLUSTER_VERSION: Shape = {
    "status": {
        "conditions": CONDITIONS,
        "desired": {"version": str, "image": str, "architecture": str},
        "history": [{"version": str, "state": str, "completionTime": TIME}],
    }
}
_PLATFORM_STATUS: Shape = {
    **dict.fromkeys(("region", "resourceGroupName", "projectID", "dnsRecordsType"), str),
    **dict.fromkeys(("apiServerInternalIP", "ingressIP"), CIDR),
    "apiServerInternalIPs": [CIDR],
    "ingressIPs": [CIDR],
    "cloudLoadBalancerConfig": {"clusterHosted": {"apiIntLoadBalancerIPs": [CIDR]}},
}
_PLATFORMS = ("aws", "azure", "baremetal", "gcp", "nutanix", "openstack", "ovirt", "vsphere")
_VSPHERE_DOMAIN: Shape = {
    **dict.fromkeys(("name", "region", "zone", "server"), str),
    "topology": {
        **dict.fromkeys(("datacenter", "computeCluster", "datastore", "resourcePool", "folder", "template"), str),
        "networks": [str],
    },
}
INFRASTRUCTURE: Shape = {
    "spec": {"platformSpec": {"vsphere": {"vcenters": [{"server": str}], "failureDomains": [_VSPHERE_DOMAIN]}}},
    "status": {
        **dict.fromkeys(("infrastructureName", "platform", "controlPlaneTopology"), str),
        **dict.fromkeys(("apiServerURL", "apiServerInternalURI"), URL),
        "platformStatus": {"type": str, **dict.fromkeys(_PLATFORMS, _PLATFORM_STATUS)},
    },
}
NETWORK: Shape = {
    "status": {
        "networkType": str,
        "clusterNetworkMTU": int,
        "clusterNetwork": [{"cidr!": CIDR, "hostPrefix": int}],
        "serviceNetwork": [CIDR],
    }
}
ARO_CLUSTER: Shape = {"spec": {"apiIntIP": CIDR, "gatewayDomains": [str]}}
PROXY: Shape = {"status": dict.fromkeys(("httpProxy", "httpsProxy", "noProxy"), str)}
IMAGE_CONFIG: Shape = {
    "spec": {
        "additionalTrustedCA": _NAMED,
        "registrySources": {f"{kind}Registries": [str] for kind in ("insecure", "blocked", "allowed")},
    }
}
_MIRRORS: Shape = [{"source!": str, "mirrors": [str], "mirrorSourcePolicy": str}]
MIRROR_SET: Shape = {"spec": {"imageDigestMirrors": _MIRRORS, "repositoryDigestMirrors": _MIRRORS}}

POOL: Shape = {
    "spec": {"paused": bool, "configuration": _NAMED},
    "status": {"conditions": CONDITIONS, "configuration": _NAMED, "machineCount": int, "updatedMachineCount": int},
}
MACHINE_CONFIG: Shape = {
    "metadata": {"annotations": STRINGS},
    "spec": {
        "fips": bool,
        "osImageURL": str,
        "baseOSExtensionsContainerImage": str,
        "config": {
            "storage": {"files": [{"path!": str, "contents": {"source": str, "compression": str}}]},
            "systemd": {"units": [{"name": str, "contents": str}]},
        },
    },
}
CONTROLLER_CONFIG: Shape = {
    "spec": {
        "images": STRINGS,
        "additionalTrustBundle": str,
        "imageRegistryBundleUserData": [{"file!": str, "data!": str}],
    }
}
_BOOT_IMAGES: Shape = {
    "machineManagers": [{"selection": {"mode": str, "partial": {"machineResourceSelector": _SELECTOR}}}]
}
_BOOT_IMAGE_RECORD: Shape = {"rhcosVersion": str, "ocpVersion": str}
MACHINE_CONFIGURATION: Shape = {
    "spec": {"managedBootImages": _BOOT_IMAGES},
    "status": {
        "conditions": CONDITIONS,
        "managedBootImagesStatus": _BOOT_IMAGES,
        "bootImageSkewEnforcementStatus": {"mode": str, "manual": _BOOT_IMAGE_RECORD, "automatic": _BOOT_IMAGE_RECORD},
    },
}

ETCD: Shape = {
    "spec": {"managementState": str, "observedConfig": {"controlPlane": {"replicas": int}}},
    "status": {
        "conditions": CONDITIONS,
        "latestAvailableRevision": int,
        "nodeStatuses": [
            {"nodeName!": str, "currentRevision": int, "targetRevision": int, "lastFailedRevisionErrors": [str]}
        ],
    },
}

MACHINE: Shape = {
    "metadata!": _DATED,
    "spec": {"providerID": str, "providerSpec": {"value": {}}, "lifecycleHooks": {"preDrain": [{"name!": str}]}},
    "status": {
        "phase": str,
        "errorMessage": str,
        "lastUpdated": TIME,
        "addresses": _ADDRESSES,
        "nodeRef": _NAMED,
        "conditions": CONDITIONS,
        "providerStatus": {"conditions": [{"status": str, "reason": str, "message": str, "lastTransitionTime": TIME}]},
    },
}
MACHINE_SET: Shape = {
    "metadata!": {**METADATA, "generation": int},
    "spec": {
        "replicas": int,
        "selector": _SELECTOR,
        "template": {
            "metadata": {"labels": STRINGS},
            "spec": {"metadata": {"labels": STRINGS}, "providerSpec": {"value": {"kind": str}}},
        },
    },
    "status": {"authoritativeAPI": str, "conditions": CONDITIONS, "observedGeneration": int},
}
_DOMAIN_NAMES: Shape = [{"name!": str}]
_AWS_DOMAIN: Shape = {"placement": {"availabilityZone": str}, "subnet": {}}
CONTROL_PLANE_MACHINE_SET: Shape = {
    "metadata!": METADATA,
    "spec": {
        "state": str,
        "replicas": int,
        "template": {
            "machines_v1beta1_machine_openshift_io": {
                "metadata": {"labels": STRINGS},
                "spec": {"providerSpec": {"value": {"kind": str}}},
                "failureDomains": {
                    "aws": [_AWS_DOMAIN],
                    "azure": [{"zone": str, "subnet": str}],
                    "gcp": [{"zone": str}],
                    "openstack": [{"availabilityZone": str, "rootVolume": STRINGS}],
                    **dict.fromkeys(("vsphere", "nutanix"), _DOMAIN_NAMES),
                },
            }
        },
    },
    "status": {"conditions": CONDITIONS},
}
MACHINE_HEALTH_CHECK: Shape = {"metadata!": METADATA, "spec": {"selector": _SELECTOR, "nodeStartupTimeout": SCALAR}}
MACHINE_AUTOSCALER: Shape = {"metadata!": METADATA, "spec": {"maxReplicas": int, "scaleTargetRef": {"name": str}}}
BARE_METAL_HOST: Shape = {
    "metadata!": METADATA,
    "spec": {"consumerRef": _NAMED, "externallyProvisioned": bool},
    "status": {"errorType": str, "errorMessage": str, "provisioning": {"state": str}},
}

# The API server does not validate a providerSpec, so mistakes in these fields are common. The OpenStack and bare-metal
# providers read it as YAML, and accept a number in place of a string.
ANY_PROVIDER: Shape = dict.fromkeys(("userDataSecret", "credentialsSecret"), _NAMED)
_AWS_REFERENCE: Shape = {"id": str, "filters": [{"name!": str, "values": [str]}]}
_OPENSTACK_REFERENCE: Shape = {"uuid": SCALAR, "name": SCALAR, "filter": {}}
PROVIDERS: Shape = {
    "AWS": {
        **dict.fromkeys(("ami", "subnet", "iamInstanceProfile"), _AWS_REFERENCE),
        "securityGroups": [_AWS_REFERENCE],
        **dict.fromkeys(("instanceType", "keyName", "placementGroupName"), str),
        "blockDevices": [{"ebs": {"kmsKey": {"id": str, "arn": str}}}],
        "placement": {"region": str, "availabilityZone": str},
    },
    "Azure": {**dict.fromkeys(("resourceGroup", "location", "vmSize", "subnet", "vnet", "zone"), str), "image": {}},
    "BareMetal": {
        "userData": _NAMED,
        "hostSelector": {
            "matchLabels": {"*": SCALAR},
            "matchExpressions": [{"key!": str, "operator!": str, "values": [SCALAR]}],
        },
        "customDeploy": {"method": str},
        "image": {"url": str, "checksum": str},
    },
    "GCP": {
        **dict.fromkeys(("region", "zone", "projectID", "machineType"), str),
        "disks": [{"boot": bool, "image": str}],
    },
    "OpenStack": {
        **dict.fromkeys(("flavor", "image", "availabilityZone", "primarySubnet"), SCALAR),
        "cloudsSecret": _NAMED,
        "networks": [{**_OPENSTACK_REFERENCE, "subnets": [_OPENSTACK_REFERENCE]}],
        "securityGroups": [_OPENSTACK_REFERENCE],
        "ports": [{}],
        "rootVolume": {"sourceUUID": SCALAR, "diskSize": int},
    },
    "VSphere": {
        **dict.fromkeys(("template", "cloneMode", "snapshot"), str),
        **dict.fromkeys(("numCPUs", "memoryMiB", "diskGiB"), int),
        "dataDisks": [{"sizeGiB": int}],
        "network": {"devices": [{"networkName": str}]},
        "workspace": dict.fromkeys(("server", "datacenter", "folder", "datastore", "resourcePool"), str),
    },
}
