---
- name: Run the gate from this folder
  ansible.builtin.import_playbook: playbooks/preflight.yml
