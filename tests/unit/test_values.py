"""One parser for each kind of value."""

import pytest

from ansible_collections.scaleup.preflight.plugins.module_utils.core.findings import Stop
from ansible_collections.scaleup.preflight.plugins.module_utils.core.values import to_bool, to_list, to_version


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
