---
# On all hosts, so that no --limit can miss it. localhost is first, to take the blame that belongs to no host.
- name: Preflight
  hosts: localhost:all
  strategy: linear
  gather_facts: false
  max_fail_percentage: 0
  tags: always
  roles: [scaleup.preflight.preflight]
