---
# On all hosts, so that no --limit can miss it. localhost is first, to take the blame that belongs to no host.
- name: Preflight
  hosts: localhost:all
  strategy: linear
  gather_facts: false
  max_fail_percentage: 0
  tags: always
  tasks:
    # As a role, they would end with a step of Ansible's own that gathers every host's variables.
    - name: Run the role's tasks
      ansible.builtin.import_tasks: ../roles/preflight/tasks/gate.yml
