"""What each release's RHCOS boot image supports, for machines that are added without a playbook."""

from __future__ import annotations

import re

from ..core.versions import Version

# The machine-config operator's OCPVersionBootImageSkewLimit, which is RHEL 9.2.
OLDEST_BOOT_IMAGE = (4, 13)
FIRST_NODE_IMAGE = (4, 17)

_FIRST_WITH_SPEC_3 = (4, 6)
# The first release whose boot image supports each Ignition spec. Where that is uncertain, the earlier one is listed.
_FIRST_READER: dict[Version, Version] = {
    (3, 2): (4, 7),
    (3, 3): (4, 9),
    (3, 4): (4, 13),
    (3, 5): (4, 18),
    (3, 6): (4, 20),
}
_FIRST_SPEC_WITH: dict[str, Version] = {
    **dict.fromkeys(("httpHeaders", "proxy", "sha256"), (3, 1)),
    **dict.fromkeys(("shouldExist", "gs", "luks"), (3, 2)),
    **dict.fromkeys(("kernelArguments", "required link target"), (3, 3)),
    "arn": (3, 4),
}
_FIRST_WITH_KIND: dict[str, Version] = {
    "imagecontentsourcepolicies.operator.openshift.io": (4, 2),
    "etcds.operator.openshift.io": (4, 4),
    "provisionings.metal3.io": (4, 4),
    "controlplanemachinesets.machine.openshift.io": (4, 12),
    "imagedigestmirrorsets.config.openshift.io": (4, 13),
    "machineconfigurations.operator.openshift.io": (4, 15),
}
_FIRST_ON_RHEL: dict[Version, Version] = {(0,): (4, 12), (9, 2): (4, 13), (9, 4): (4, 16), (9, 6): (4, 19)}


def is_too_old(image: Version, cluster: Version) -> bool:
    return image[:2] < min(OLDEST_BOOT_IMAGE, cluster[:2])


def lacks_kind(release: Version, resource: str) -> bool:
    """Whether the release is older than this kind, which is given as PLURAL.GROUP."""
    return release < _FIRST_WITH_KIND.get(resource, ())


def has_node_image(release: Version) -> bool:
    return release >= FIRST_NODE_IMAGE


def is_spec_2(spec: Version) -> bool:
    return spec < (3,)


def is_spec(spec: Version) -> bool:
    """Whether this can be an Ignition spec version. Ignition compares all three numbers, and the last is always 0."""
    return len(spec) == 3 and spec[0] in (2, 3) and spec[2] == 0


def reads_spec(image: Version, spec: Version) -> bool:
    if is_spec_2(spec):
        return image < _FIRST_WITH_SPEC_3
    return image >= max((first for known, first in _FIRST_READER.items() if known <= spec), default=_FIRST_WITH_SPEC_3)


def newest_spec(release: Version) -> Version:
    """Return the spec of the release's pointer config, which the config server serves without conversion."""
    specs = {(4, 1): (2, 2, 0), (4, 6): (3, 1, 0), (4, 7): (3, 2, 0), (4, 14): (3, 4, 0), (4, 19): (3, 5, 0)}
    return max((spec for since, spec in specs.items() if since <= release), default=(2, 2, 0))


def release_of_build(build: str) -> Version | None:
    """Return the release of an RHCOS build.

    Up to 4.18, a build is named like 412.86.202301. Later builds are named after their RHEL, like 9.6.20250523.
    """
    numbers = re.match(r"([0-9]{1,3})[.-]([0-9]{1,2})[.-][0-9]", build)
    if not numbers:
        return None
    if numbers[1].startswith("4") and len(numbers[1]) > 1:
        return (4, int(numbers[1][1:]))
    return max(first for rhel, first in _FIRST_ON_RHEL.items() if rhel <= (int(numbers[1]), int(numbers[2])))


def needs_ami_id(release: Version) -> bool:
    """Whether the machine API's webhook refuses an AWS Machine that names its AMI only by filters or an ARN."""
    return release >= (4, 10)


def gets_default_security_group(release: Version) -> bool:
    """Whether AWS gives a machine without security groups the VPC's default one. Later providers refuse it."""
    return release < (4, 11)


def ignition_release(release: Version, is_okd: bool) -> Version:
    """Return the OpenShift release whose Ignition this release has. OKD had spec 3 from its start."""
    return max(release, _FIRST_WITH_SPEC_3) if is_okd else release


def spec_has(spec: Version, feature: str) -> bool:
    """Whether a spec of version 3 has this key, URL scheme, hash function or rule."""
    return spec >= _FIRST_SPEC_WITH.get(feature, (3, 0))
