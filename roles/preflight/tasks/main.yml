---
# The variables are documented under the entry point `gate`. Under `main`, Ansible would render each of them on every
# host, which costs a process each. A host where that fails would be dropped, with an error that quotes the inventory.
- name: Run the gate
  ansible.builtin.import_tasks: gate.yml
