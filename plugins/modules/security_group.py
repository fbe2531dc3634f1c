#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE)
"""Follow a packet through a cloud's security groups."""

from __future__ import annotations

DOCUMENTATION = r"""
module: security_group
short_description: Find the cloud rule that blocks traffic from new workers to the cluster
version_added: "1.0.0"
author: The scaleup.preflight maintainers (!UNKNOWN)
description:
  - Traces a packet from each source to the target through the configuration of OpenStack or AWS. This covers security
    groups, NAT, network ACLs, virtual IPs and load balancers.
  - Shows the path hop by hop. If the packet is dropped, it gives the command for the narrowest rule that admits it.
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
    description: The cloud provider. By default C(preflight_cloud_provider).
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
      - The address that the sources connect to, or a CIDR of machines that may not exist yet.
      - By default C(preflight_cloud_target).
      - A name is resolved on the controller, which may get a different answer than the workers.
    type: str
  port:
    description: The port that the sources connect to. The default is the port of the machine config server.
    type: int
    default: 22623
  protocol:
    description: The protocol. UDP is checked in one direction only.
    type: str
    choices: [tcp, udp]
    default: tcp
  cloud:
    description:
      - For OpenStack, the name of an entry in C(clouds.yaml), or such an entry as a dictionary.
      - By default C(preflight_cloud), else the C(OS_*) variables.
    type: raw
  profile:
    description: For AWS, the profile. Defaults to C(preflight_cloud_profile), or else boto3's own default.
    type: str
  region:
    description: The region. Defaults to C(preflight_cloud_region), or else the region in the cloud's own settings.
    type: str
  network:
    description:
      - The name or ID of the cluster's Neutron network, or the ID of its VPC. By default C(preflight_cloud_network).
      - Needed only when the sources and the target all exist in several networks.
    type: str
  machine_groups:
    description:
      - Names or IDs of the security groups that the new machines will have.
      - By default C(preflight_machine_groups). If none are given, the check assumes that the machines allow all
        egress, and warns about traffic that depends on their groups.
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
status: {description: "The worst status found: skip, pass, warn, error or fail.", returned: always, type: str}
msg: {description: The summary of the worst finding., returned: always, type: str}
duration_s: {description: Seconds that the check took., returned: always, type: float}
findings:
  description:
    - The findings, worst first. Each has a stable C(code), a C(status), a C(subject), a C(summary), a C(remedy) and
      C(evidence).
    - The evidence of a flow has its C(source), C(target), C(protocol), C(port) and C(path). Each hop of the path has
      a C(kind), a C(name), an C(address), a C(verdict) and a C(detail). A dropped flow also has C(blocked_at) and
      C(commands). A flow through NAT also has C(arrives_from).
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
