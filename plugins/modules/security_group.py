#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE)
"""Follow a packet through a cloud's security groups."""

from __future__ import annotations

DOCUMENTATION = r"""
module: security_group
short_description: Name the cloud rule that keeps new workers from the cluster
version_added: "1.0.0"
author: The scaleup.preflight maintainers (!UNKNOWN)
description:
  - Follows a packet from each source to the target through the configuration of OpenStack or AWS, that is
    security groups, address translation, network ACLs, virtual IPs and load balancers.
  - Shows the path hop by hop. Where the packet is dropped, gives the command for the narrowest rule that admits it.
  - Runs on the controller and sends nothing to the target, so it also works before a machine exists.
    M(scaleup.preflight.mcs_endpoint) tests the same path live.
requirements:
  - openstacksdk, for OpenStack
  - boto3, for AWS
extends_documentation_fragment:
  - scaleup.preflight.common
  - scaleup.preflight.common.timeout
  - scaleup.preflight.common.module
options:
  provider:
    description: The kind of cloud. By default C(preflight_cloud_provider).
    type: str
    choices: [openstack, aws]
  sources:
    description:
      - Addresses or CIDRs that the traffic comes from. By default C(preflight_machine_addresses).
      - An address has to belong to a port or a network interface, as its private or its public address.
      - A CIDR stands for machines that may not exist yet. For one such machine, write C(10.0.0.9/32).
    type: list
    elements: str
  target:
    description:
      - The address that the sources call, or a CIDR of machines that may not exist yet.
      - By default C(preflight_cloud_target).
      - A name is resolved on the controller, which may get another answer than the workers do.
    type: str
  port:
    description: The port that the sources call. The default is the machine config server's.
    type: int
    default: 22623
  protocol:
    description: The protocol. UDP is judged in one direction only.
    type: str
    choices: [tcp, udp]
    default: tcp
  cloud:
    description:
      - For OpenStack, the name of an entry in C(clouds.yaml), or such an entry as a dictionary.
      - By default C(preflight_cloud), else the C(OS_*) variables.
    type: raw
  profile:
    description: For AWS, the profile. By default C(preflight_cloud_profile), else boto3's usual places.
    type: str
  region:
    description: The region. By default C(preflight_cloud_region), else that of the cloud's own settings.
    type: str
  network:
    description:
      - The name or ID of the cluster's Neutron network, or the ID of its VPC. By default C(preflight_cloud_network).
      - Needed only when the sources and the target all exist in several networks.
    type: str
  machine_groups:
    description:
      - Names or IDs of the security groups that machines which do not exist yet will get.
      - By default C(preflight_machine_groups). Without any, they are assumed to let everything out, and traffic that
        depends on their groups is a warning.
    type: list
    elements: str
"""

EXAMPLES = r"""
- name: Check that two workers can reach the config server on OpenStack
  scaleup.preflight.security_group:
    provider: openstack
    cloud: production
    sources: [10.0.0.21, 10.0.0.22]
    target: api-int.prod.example.com
  delegate_to: localhost

- name: Check that a master will reach the kubelets of a new subnet on AWS
  scaleup.preflight.security_group:
    provider: aws
    region: eu-west-1
    sources: [10.0.1.10]
    target: 10.0.64.0/20
    port: 10250
    machine_groups: [prod-x7k2p-node]
  delegate_to: localhost
"""

RETURN = r"""
check: {description: The name of this check., returned: always, type: str}
status: {description: "That of the worst finding: skip, pass, warn, error or fail.", returned: always, type: str}
msg: {description: The summary of the worst finding., returned: always, type: str}
duration_s: {description: Seconds that the check took., returned: always, type: float}
findings:
  description:
    - The worst first. Each has a stable C(code), a C(status), a C(subject), a C(summary), a C(remedy) and C(evidence).
    - The evidence of a flow has its C(source), C(target), C(protocol), C(port) and C(path), whose hops have a C(kind),
      a C(name), an C(address), a C(verdict) and a C(detail). A dropped one also has C(blocked_at) and C(commands), and
      a translated one C(arrives_from).
  returned: always
  type: list
  elements: dict
"""

from ..module_utils.checks.security_group.check import CHECK
from ..module_utils.runner.module import run_module


def main() -> None:
    run_module(CHECK)


if __name__ == "__main__":
    main()
