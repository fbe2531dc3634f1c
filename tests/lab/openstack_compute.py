"""An imitation of the few read calls of Nova, Glance and Cinder that concern a MachineSet."""

import json
from urllib.parse import parse_qs, urlsplit

from tests.lab.serving import HttpListener

_VERSIONS = {"compute": "v2.1", "image": "v2", "block_storage": "v3"}


class Compute(HttpListener):
    """`overrides` go into the cloud's entry. A path that ends in `forbidden` is refused."""

    def __init__(self, image):
        super().__init__()
        self.images = [{"id": "image-1", "name": image, "status": "active"}]
        self.flavors = [{"id": "flavor-1", "name": "m1.xlarge", "vcpus": 8, "ram": 16384}]
        self.limits = {
            "maxTotalInstances": -1,
            "maxTotalCores": 64,
            "maxTotalRAMSize": 512000,
            "totalInstancesUsed": 5,
            "totalCoresUsed": 40,
            "totalRAMUsed": 81920,
            "maxTotalVolumes": 10,
            "maxTotalVolumeGigabytes": 1000,
            "totalVolumesUsed": 5,
            "totalGigabytesUsed": 800,
        }
        self.forbidden = None

    @property
    def overrides(self):
        return {f"{name}_endpoint_override": f"{self.url}/{name}/{version}" for name, version in _VERSIONS.items()}

    def answer(self, request):
        parts = urlsplit(request.path)
        service, _, rest = parts.path.strip("/").partition("/")
        version, path = _VERSIONS[service], rest.partition("/")[2]
        link = {"rel": "self", "href": f"{self.url}/{service}/{version}"}
        body = {
            "": {"versions": [{"id": version, "status": "CURRENT", "links": [link]}]},
            "images": {"images": [one for one in self.images if [one["name"]] == parse_qs(parts.query).get("name")]},
            "flavors/detail": {"flavors": self.flavors},
            "limits": {"limits": {"absolute": self.limits}},
            "os-availability-zone": {"availabilityZoneInfo": [{"zoneName": "nova", "zoneState": {"available": True}}]},
        }.get(path)
        status = 403 if path == self.forbidden else 200 if body else 404
        return status, {"Content-Type": "application/json"}, json.dumps(body).encode()
