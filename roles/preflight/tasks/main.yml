---
- name: Plan, and read the cluster
  ansible.builtin.import_tasks: survey.yml

- name: Look at the new hosts
  ansible.builtin.import_tasks: visit.yml

- name: Decide
  ansible.builtin.import_tasks: decide.yml
