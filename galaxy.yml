---
namespace: scaleup
name: preflight
version: 1.2.0
readme: README.md
description: Read-only checks that tell in seconds whether a new node can join an OpenShift cluster
authors:
  - The scaleup.preflight maintainers
license:
  - GPL-3.0-or-later
tags: [infrastructure, cloud, openshift, kubernetes, preflight]
dependencies: {}
# A reserved name: docs/publishing.md says what a publisher replaces.
repository: https://git.example/scaleup/preflight
build_ignore:
  - .*
  - "*.tar.gz"
  - Makefile
  - collections
  - dist
  - image
  - preflight-report
  - pyproject.toml
  - tests
