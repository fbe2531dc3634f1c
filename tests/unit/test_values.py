"""One parser for each kind of value."""

import pytest

from ansible_collections.scaleup.preflight.plugins.module_utils.core.findings import Stop
from ansible_collections.scaleup.preflight.plugins.module_utils.core.values import (
    to_bool,
    to_list,
    to_version,
    to_words,
)


def test_booleans_are_read_as_the_playbook_reads_them():
    assert all(map(to_bool, [True, "true", "True", "yes", 1]))
    assert not any(map(to_bool, [False, "false", "False", "no", "", None]))


@pytest.mark.parametrize("written", [["a", "b"], "a, b", "['a','b']", '["a", "b"]', "- a\n- b", ["a,b"]])
def test_a_list_may_come_as_text(written):
    assert to_list(written, "names") == ["a", "b"]


@pytest.mark.parametrize("word", ["*", "fd00::/64", "10.0.0.1", "no", "1.10"])
def test_one_word_stays_that_word(word):
    assert to_list(word, "names") == [word]


@pytest.mark.parametrize("number", [4.10, 4.20])
def test_a_release_that_lost_its_zero_is_refused(number):
    with pytest.raises(Stop, match=f"may mean {number}0"):
        to_version(number, "release")


@pytest.mark.parametrize(("value", "version"), [("4.20", (4, 20)), ("4.2", (4, 2)), (4.18, (4, 18)), (3.10, (3, 10))])
def test_a_release_that_can_mean_only_one_thing_is_taken(value, version):
    assert to_version(value, "release") == version


@pytest.mark.parametrize("cut", ["control_plane,", "a,b,", ["a", ""]])
def test_a_list_that_ansible_cut_after_a_comma_is_refused(cut):
    with pytest.raises(Stop, match="preflight_require ends with a comma"):
        to_list(cut, "preflight_require")


def test_a_list_with_its_spaces_is_whole_and_upstreams_own_variables_may_end_with_a_comma():
    assert to_list("a, b,", "preflight_require") == to_words("a,b,", "openshift_no_proxy") == ["a", "b"]
