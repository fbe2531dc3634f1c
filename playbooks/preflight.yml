---
# The first and the last play are on all hosts, so that no --limit can miss them. Their tasks run once.
- name: Preflight, the cluster
  hosts: all:localhost
  strategy: linear
  gather_facts: false
  any_errors_fatal: true
  tags: always
  tasks:
    - name: Plan, and read the cluster
      ansible.builtin.import_role:
        name: scaleup.preflight.preflight
        tasks_from: survey

# Naming a group that the inventory lacks draws a warning. This pattern does not, because `ungrouped` always exists.
- name: Preflight, the new hosts
  hosts: ~(new_(masters|nodes|etcd|workers)|ungrouped)$
  strategy: linear
  gather_facts: false
  tags: always
  tasks:
    - name: Look at the new hosts
      ansible.builtin.import_role:
        name: scaleup.preflight.preflight
        tasks_from: visit

- name: Preflight, the verdict
  hosts: all:localhost
  strategy: linear
  gather_facts: false
  any_errors_fatal: true
  tags: always
  tasks:
    - name: Decide
      ansible.builtin.import_role:
        name: scaleup.preflight.preflight
        tasks_from: decide
