---
# The variables are documented under the entry point `gate`. Under `main`, Ansible would render each of them on every
# host, which costs a process for each, drops a host that cannot, and quotes the inventory in its error.
- name: Run the gate
  ansible.builtin.import_tasks: gate.yml
