---
- name: Look at the other hosts that the scale-up needs  # noqa: ignore-errors (what is missing at the end blocks)
  scaleup.preflight.gate_visit:
    run: "{{ preflight_run.id }}"
  loop: "{{ query('scaleup.preflight.unvisited', preflight_run.id) }}"
  loop_control:
    loop_var: preflight_host
  delegate_to: "{{ preflight_host }}"
  connection: "{{ preflight_run.connection }}"
  run_once: true  # noqa: run-once[task] (under the free strategy each step is still done once: see ledger.py)
  ignore_errors: true
  ignore_unreachable: true
  tags: always

- name: Judge and report
  scaleup.preflight.gate_verdict:
    run: "{{ preflight_run.id }}"
  register: preflight_result
  delegate_to: localhost
  run_once: true  # noqa: run-once[task]
  ignore_errors: false
  tags: always

- name: Pass the verdict on to the workflow
  ansible.builtin.set_stats:
    data: "{{ preflight_result.stats }}"
    aggregate: false
  delegate_to: localhost
  run_once: true  # noqa: run-once[task]
  tags: always

# A run-once task that fails takes every host of the play with it, and that ends the playbook.
- name: Stop if the scale-up is blocked
  ansible.builtin.fail:
    msg: Preflight blocked the scale-up. The causes and their fixes are in the summary above.
  when: preflight_result.verdict != "pass"
  delegate_to: localhost
  run_once: true  # noqa: run-once[task]
  ignore_errors: false
  tags: always
