---
galaxy_info:
  author: The scaleup.preflight maintainers
  description: Run the checks that a scale-up needs, and stop the playbook if one of them blocks
  license: GPL-3.0-or-later
  min_ansible_version: "2.9"
allow_duplicates: true
dependencies: []
