---
# The tasks run once, so Ansible does not start a process for each host. The gate logs in to the hosts itself.
# Ansible evaluates a run-once task's `when` only for the first host. If that host is skipped, the tasks run on all.
- name: See whether the first host runs the gate
  ansible.builtin.assert:
    that: true
    quiet: true
  register: preflight_first_host
  delegate_to: localhost
  run_once: true  # noqa: run-once[task]
  tags: always

- name: Run the checks
  scaleup.preflight.gate:
    previous_run: "{{ preflight_result.run | default('') }}"
  register: preflight_result
  delegate_to: localhost
  run_once: "{{ preflight_first_host is not skipped }}"  # noqa: run-once[task] (the work is done once: see once.py)
  ignore_errors: false
  tags: always

- name: Pass the verdict on to the workflow
  ansible.builtin.set_stats:
    data: "{{ preflight_result.stats }}"
    aggregate: false
  when: preflight_result.sets_stats
  delegate_to: localhost
  run_once: "{{ preflight_first_host is not skipped }}"  # noqa: run-once[task]
  tags: always

# An error in run_once ends the whole playbook. plugin_utils/gate/stopping.py explains when that is needed.
- name: Fail the hosts at fault
  ansible.builtin.fail: &blocked
    msg: "{{ preflight_result.message }}"
  when: inventory_hostname in preflight_result.failing
  delegate_to: localhost
  run_once: >-  # noqa: run-once[task]
    {{ preflight_has_blocked | mandatory(preflight_result.message)
       if preflight_result.abort | default(false)
       else preflight_first_host is not skipped and not preflight_result.failing }}
  any_errors_fatal: true
  ignore_errors: false
  tags: always

# Either task fails every host of the play, and that ends the playbook.
- name: Stop if the scale-up is blocked
  ansible.builtin.fail: *blocked
  when: preflight_result.verdict != "pass"
  delegate_to: localhost
  run_once: "{{ preflight_first_host is not skipped }}"  # noqa: run-once[task]
  any_errors_fatal: true
  ignore_errors: false
  tags: always
