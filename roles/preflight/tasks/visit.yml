---
- name: Look at the new hosts  # noqa: ignore-errors (what is missing at the end blocks)
  scaleup.preflight.gate_visit:
    run: "{{ preflight_run.id }}"
  when: inventory_hostname in preflight_run.new_hosts | default([])
  connection: "{{ preflight_run.connection }}"
  ignore_errors: true
  ignore_unreachable: true
  tags: always
