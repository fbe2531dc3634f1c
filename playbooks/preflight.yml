---
# The play targets all hosts, so that no --limit can skip it.
# localhost comes first, so the recap shows a failure there if no other host is at fault.
- name: Preflight
  hosts: localhost:all
  strategy: linear
  gather_facts: false
  max_fail_percentage: 0
  tags: always
  tasks:
    # Import the tasks, not the role. After a role, Ansible runs a step that gathers every host's variables.
    - name: Run the role's tasks
      ansible.builtin.import_tasks: ../roles/preflight/tasks/gate.yml
