#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE)
"""Follow a packet through a cloud's security groups."""

from __future__ import annotations

DOCUMENTATION = r"""
module: security_group
short_description: Name the cloud rule that keeps new workers from the cluster
version_added: "1.0.0"
author: The scaleup.preflight maintainers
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
options:
  provider:
    description: The kind of cloud.
    type: str
    required: true
    choices: [openstack, aws]
  sources:
    description:
      - Addresses or CIDRs that the traffic comes from.
      - An address has to belong to a port or a network interface, as its private or its public address.
      - A CIDR stands for machines that may not exist yet. For one such machine, write C(10.0.0.9/32).
    type: list
    elements: str
    required: true
  target:
    description:
      - The address that the sources call, or a CIDR of machines that may not exist yet.
      - A name is resolved on the controller, which may get another answer than the workers do.
    type: str
    required: true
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
      - Without it, the C(OS_*) variables are used.
    type: raw
  profile:
    description: For AWS, the profile. Without it, boto3 looks for credentials in its usual places.
    type: str
  region:
    description: The region. Without it, that of the cloud's entry, the profile or the environment is used.
    type: str
  network:
    description:
      - The name or ID of the cluster's Neutron network, or the ID of its VPC.
      - Needed only when the sources and the target all exist in several networks.
    type: str
  machine_groups:
    description:
      - Names or IDs of the security groups that machines which do not exist yet will get.
      - Without it, they are assumed to let everything out, and traffic that depends on their groups is a warning.
    type: list
    elements: str
    default: []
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
check:
  description: The name of this check.
  returned: always
  type: str
  sample: security_group
status:
  description: The status of the worst finding, one of C(pass), C(warn), C(error) and C(fail).
  returned: always
  type: str
  sample: fail
msg:
  description: The summary of the worst finding.
  returned: always
  type: str
findings:
  description: What was found, the worst first.
  returned: always
  type: list
  elements: dict
  contains:
    code:
      description: The stable name of this kind of finding.
      type: str
      sample: security_group.blocked_after_nat
    status:
      description: One of C(pass), C(warn), C(error) and C(fail).
      type: str
    subject:
      description: The source, group or cloud that the finding is about.
      type: str
    summary:
      description: What happens to the traffic, and why.
      type: str
    remedy:
      description: What to do about it.
      type: str
    evidence:
      description:
        - For a flow, its C(source), C(target), C(protocol), C(port) and C(path). Each hop of the path has a C(kind),
          a C(name), an C(address), a C(verdict) and a C(detail).
        - For a flow that is dropped, also C(blocked_at) and C(commands); for a translated one, C(arrives_from).
      type: dict
duration_s:
  description: How long the check took, in seconds.
  returned: always
  type: float
"""

from ..module_utils.cloud.check import check_task
from ..module_utils.module import run_check
from ..module_utils.waiting import TIMEOUT_OPTION

OPTIONS = {
    "provider": {"type": "str", "required": True, "choices": ["openstack", "aws"]},
    "sources": {"type": "list", "elements": "str", "required": True},
    "target": {"type": "str", "required": True},
    "port": {"type": "int", "default": 22623},
    "protocol": {"type": "str", "choices": ["tcp", "udp"], "default": "tcp"},
    "cloud": {"type": "raw"},
    "profile": {"type": "str"},
    "region": {"type": "str"},
    "network": {"type": "str"},
    "machine_groups": {"type": "list", "elements": "str", "default": []},
    **TIMEOUT_OPTION,
}


def main() -> None:
    run_check("security_group", OPTIONS, check_task)


if __name__ == "__main__":
    main()
