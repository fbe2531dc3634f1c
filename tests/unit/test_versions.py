"""Versions as inventories, RPMs and clusters spell them."""

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from ansible_collections.scaleup.preflight.plugins.module_utils.core.versions import dotted, parse_version, with_patch

numbers = st.integers(0, 999)
versions = st.lists(numbers, min_size=2, max_size=4).map(tuple).filter(lambda version: version != (3, 1))
suffixes = st.sampled_from(["", "-1.git.0.el7", "-ec.3", "+d4cacc0", "-0.okd-2024-03-10", ".x", "\n"])


@given(versions, st.sampled_from(["", "v", " v"]), suffixes)
def test_decorations_do_not_change_a_version(version, prefix, suffix):
    assert parse_version(prefix + dotted(version) + suffix) == version


@given(st.text("v0123456789.-\u0663 ") | st.floats() | st.none() | st.lists(numbers))
def test_anything_else_is_a_version_of_two_numbers_or_none(value):
    version = parse_version(value)
    assert version is None or (len(version) >= 2 and parse_version(".".join(map(str, version))) == version)


@given(numbers, numbers, numbers)
def test_a_bare_release_is_after_its_patches_and_before_the_next_release(major, minor, patch):
    assume((major, minor) != (3, 1))
    newest = with_patch(parse_version(f"{major}.{minor}"))
    assert with_patch((major, minor, patch)) == (major, minor, patch) < newest < (major, minor + 1)
    assert dotted(newest) == f"{major}.{minor} (newest)"


@pytest.mark.parametrize(
    ("value", "version"),
    [(3.10, (3, 10)), (3.9, (3, 9)), ("4.10", (4, 10)), (4, None), ("latest", None), ("4." + "1" * 5000, None)],
    ids=lambda value: str(value)[:10],
)
def test_what_yaml_makes_of_a_release(value, version):
    assert parse_version(value) == version
