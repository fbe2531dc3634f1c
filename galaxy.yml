---
namespace: scaleup
name: preflight
version: 1.0.0
readme: README.md
description: Read-only checks that tell in seconds whether an openshift-ansible scale-up can finish
authors:
  - The scaleup.preflight maintainers
license:
  - GPL-3.0-or-later
tags: [infrastructure, cloud, openshift, kubernetes, preflight]
dependencies: {}
repository: ""
build_ignore:
  - .*
  - "*.tar.gz"
  - Makefile
  - collections
  - dist
  - preflight-report
  - pyproject.toml
  - tests
