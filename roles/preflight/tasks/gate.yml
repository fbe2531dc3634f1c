---
# Every task runs once, so a large inventory costs no process for each host. The gate logs in to hosts by itself.
- name: Run the checks
  scaleup.preflight.gate:
    previous_run: "{{ preflight_result.run | default('') }}"
  register: preflight_result
  delegate_to: localhost
  run_once: true  # noqa: run-once[task] (under the free strategy the work is still done once: see once.py)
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
