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
  when: preflight_result.sets_stats
  delegate_to: localhost
  run_once: true  # noqa: run-once[task]
  tags: always

# plugin_utils/gate/stopping.py says when this is the only way.
- name: End the playbook with an error if failing its hosts would not end it
  ansible.builtin.meta: end_play
  when: preflight_result.abort and preflight_has_blocked | mandatory("Preflight blocked the scale-up. See above.")
  tags: always

# Either way every host of the play fails, and that ends the playbook.
- name: Stop if the scale-up is blocked
  ansible.builtin.fail:
    msg: Preflight blocked the scale-up. The causes and their fixes are in the summary above.
  when:
    - preflight_result.verdict != "pass"
    - inventory_hostname in preflight_result.failing or not preflight_result.failing
  delegate_to: localhost
  run_once: "{{ not preflight_result.failing }}"  # noqa: run-once[task]
  any_errors_fatal: true
  ignore_errors: false
  tags: always
