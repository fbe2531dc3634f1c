---
- name: Plan the checks
  scaleup.preflight.gate_plan:
    previous_run: "{{ preflight_run.id | default('') }}"
  register: preflight_run
  delegate_to: localhost
  run_once: true  # noqa: run-once[task] (under the free strategy each step is still done once: see ledger.py)
  ignore_errors: false
  tags: always

# It runs on the controller. On 3.x its connection leads to the first master, whose kubeconfig it may need.
- name: Read the cluster  # noqa: ignore-errors (what is missing at the end blocks)
  scaleup.preflight.gate_survey:
    run: "{{ preflight_run.id }}"
  delegate_to: "{{ preflight_run.kubeconfig_host }}"
  connection: "{{ preflight_run.connection }}"
  run_once: true  # noqa: run-once[task]
  ignore_errors: true
  ignore_unreachable: true
  tags: always
