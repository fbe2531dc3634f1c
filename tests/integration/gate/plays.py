"""Playbooks that put the gate in front of a stand-in for scaleup.yml."""

from tests.lab.tools import REPO

RAN = "THE SCALE-UP RAN"

SCALEUP = f"""
- hosts: new_workers
  gather_facts: false
  tags: scaleup
  tasks:
    - debug:
        msg: {RAN} on {{{{ inventory_hostname }}}}
"""
PLAYBOOK = f"- import_playbook: {REPO / 'playbooks/preflight.yml'}\n"


def role(hosts, **keywords):
    lines = [f"hosts: {hosts}", "gather_facts: false", *(f"{key}: {value}" for key, value in keywords.items())]
    return "- " + "\n  ".join([*lines, "roles: [scaleup.preflight.preflight]"]) + "\n"
