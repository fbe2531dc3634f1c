---
# The CronJob's image, for ansible-builder 3. docs/in-cluster.md has the commands.
version: 3
images:
  base_image:
    # Replace this with --build-arg EE_BASE_IMAGE=NAME. The image needs dnf, and Python 3.9 or later.
    name: localhost/your-base-image:latest
dependencies:
  ansible_core:
    package_pip: ansible-core
  ansible_runner:
    package_pip: ansible-runner
  # ansible-builder also installs the Python libraries that the collection lists.
  galaxy:
    collections:
      - name: collection/scaleup-preflight.tar.gz
        type: file
additional_build_files:
  - src: scaleup-preflight.tar.gz
    dest: collection
