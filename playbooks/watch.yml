---
# The play targets all hosts, so that no --limit can skip it. The task runs once, and logs in to the hosts itself.
- name: Watch the new nodes join
  hosts: all:localhost
  strategy: linear
  gather_facts: false
  any_errors_fatal: true
  tags: always
  tasks:
    - name: Follow each node from stage to stage
      scaleup.preflight.join_watch:
      delegate_to: localhost
      run_once: true  # noqa: run-once[task] (the strategy is linear)
