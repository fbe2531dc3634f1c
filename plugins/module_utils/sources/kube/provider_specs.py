"""Compare providerSpecs, ignoring what Go, the machine API's webhook or a provider has added to them."""

from __future__ import annotations

import json
import re
from typing import Any, Mapping

DEFAULT_USER_DATA = "worker-user-data"
# The platforms whose webhook supplies both secrets' names.
DEFAULT_CREDENTIALS = {
    "AWS": "aws-cloud-credentials",
    "Azure": "azure-cloud-credentials",
    "GCP": "gcp-cloud-credentials",
    "Nutanix": "nutanix-credentials",
    "PowerVS": "powervs-credentials",
    "VSphere": "vsphere-cloud-credentials",
}

# These are pointers in Go. An empty one asks for a spot instance, or for no public address.
_MEANT_WHEN_EMPTY = ("spotMarketOptions", "spotVMOptions", "publicIp")
_ANY = ".*"
# For each field that may be left out, a pattern for the value that it then gets. ID stands for the cluster's id.
_DEFAULTS: Mapping[str, Mapping[str, str]] = {
    "AWS": {"instanceType": r"m[45]\.large|m6g\.large", "placement.region": _ANY},
    "Azure": {
        "vmSize": "Standard_D4p?s_V[35]",
        "vnet": "ID-vnet",
        "subnet": "ID-worker-subnet",
        "image.resourceID": "/resourceGroups/ID-rg/.*",
        "image.publisher": "azureopenshift",
        "image.offer": "aro4",
        "image.sku": r"aro_4\d+|4\d+-(arm|v2)",
        "image.version": _ANY,
        "image.type": "MarketplaceNoPlan",
        "osDisk.osType": "Linux",
        "osDisk.managedDisk.storageAccountType": "Premium_LRS",
        "managedIdentity": "ID-identity",
        # The provider takes these from its credentials, and writes them into the Machine.
        **dict.fromkeys(("location", "resourceGroup", "networkResourceGroup"), _ANY),
    },
    "GCP": {
        "machineType": "(n1|t2a)-standard-4",
        "networkInterfaces.network": "ID-network",
        "networkInterfaces.subnetwork": "ID-worker-subnet",
        "disks.type": "pd-standard",
        "disks.image": "projects/rhcos-cloud/.*",
        "disks.sizeGb": "128",
        **dict.fromkeys(("disks.boot", "disks.autoDelete"), "true"),
        "gpus.count": "1",
        "tags": "ID-worker",
        "projectID": _ANY,
    },
    "PowerVS": {"systemType": "s922", "processorType": "Shared", "processors": r"1|0\.5", "memoryGiB": "32"},
}


def normalized_spec(value: Any) -> Any:
    """Return a providerSpec without the empty fields that Go adds or drops when it writes one out."""
    if isinstance(value, dict):
        kept = {key: normalized_spec(item) for key, item in value.items() if key != "apiVersion"}
        return {key: item for key, item in kept.items() if item or (key in _MEANT_WHEN_EMPTY and item is not None)}
    return [normalized_spec(item) for item in value] if isinstance(value, list) else value


def without_defaults(stored: Any, written: Any, platform: str, cluster_id: str) -> Any:
    """Return the `stored` spec without each default value that stands where the `written` one has nothing."""
    patterns = dict(_DEFAULTS.get(platform, {}))
    if platform in DEFAULT_CREDENTIALS:
        patterns["userDataSecret.name"], patterns["credentialsSecret.name"] = (
            DEFAULT_USER_DATA,
            DEFAULT_CREDENTIALS[platform],
        )
        patterns["credentialsSecret.namespace"] = "openshift-machine-api"

    def stripped(value: Any, given: Any, path: str) -> Any:
        if isinstance(value, dict):
            fields = given if isinstance(given, dict) else {}
            return {key: stripped(item, fields.get(key), f"{path}.{key}".lstrip(".")) for key, item in value.items()}
        if isinstance(value, list):
            items = given if isinstance(given, list) else []
            kept = [stripped(item, next(iter(items[number:]), None), path) for number, item in enumerate(value)]
            return kept if items or any(map(normalized_spec, kept)) else None
        if given is not None or path not in patterns:
            return value
        text = value if isinstance(value, str) else json.dumps(value)
        return None if re.fullmatch(patterns[path].replace("ID", re.escape(cluster_id)), text) else value

    return stored if stored == written else normalized_spec(stripped(stored, written, ""))
