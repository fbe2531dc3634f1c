---
# On all hosts, so that no --limit can miss it.
- name: Preflight
  hosts: all:localhost
  strategy: linear
  gather_facts: false
  any_errors_fatal: true
  tags: always
  roles: [scaleup.preflight.preflight]
