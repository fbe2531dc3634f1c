---
# The play targets all hosts, so that no --limit or job slice can skip it. Its tasks run once, on the controller.
- name: Check whether each cluster can grow
  hosts: localhost:all
  strategy: linear
  gather_facts: false
  any_errors_fatal: true
  tags: always
  tasks:
    - name: Check the clusters
      scaleup.preflight.fleet_gate:
      register: preflight_result
      delegate_to: localhost
      run_once: true  # noqa: run-once[task] (the strategy is linear)

    - name: Pass the verdict on to the workflow
      ansible.builtin.set_stats:
        data: "{{ preflight_result.stats }}"
        aggregate: false
      delegate_to: localhost
      run_once: true  # noqa: run-once[task]

    - name: Stop unless every cluster passed
      ansible.builtin.fail:
        msg: "{{ preflight_result.message }}"
      when: preflight_result.verdict != "pass"
      delegate_to: localhost
      run_once: true  # noqa: run-once[task]
