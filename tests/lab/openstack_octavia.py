"""An imitation of Octavia's API, with one load balancer that has one listener."""

import json
from urllib.parse import urlsplit

from tests.lab.serving import HttpListener


def documents(vip_port_id, members, provider="amphora", allowed_cidrs=None):
    """The balancer, its listener on port 22623, and a member for each address."""
    up = {"admin_state_up": True}
    return (
        {"id": "lb-1", "name": "api-lb", "vip_port_id": vip_port_id, "provider": provider, **up},
        {
            "id": "listener-1",
            "protocol": "TCP",
            "protocol_port": 22623,
            "default_pool_id": "pool-1",
            "allowed_cidrs": allowed_cidrs,
            **up,
        },
        [
            {"id": a, "address": a, "protocol_port": 22623, "operating_status": "ONLINE", "weight": 1, **up}
            for a in members
        ],
    )


class Octavia(HttpListener):
    def __init__(self, *args, **kwargs):
        super().__init__()
        self.balancer, self.listener, self.members = documents(*args, **kwargs)

    def answer(self, request):
        version = {"id": "v2.0", "status": "CURRENT", "links": [{"rel": "self", "href": f"{self.url}/v2"}]}
        body = {
            "/": {"versions": [version]},
            "/v2/lbaas/loadbalancers": {"loadbalancers": [self.balancer]},
            "/v2/lbaas/listeners": {"listeners": [self.listener]},
            "/v2/lbaas/pools/pool-1/members": {"members": self.members},
        }.get(urlsplit(request.path).path)
        return 200 if body else 404, {"Content-Type": "application/json"}, json.dumps(body).encode()
