"""Where an image is looked for, by the rules of containers/image."""

import pytest

from ansible_collections.scaleup.preflight.plugins.module_utils.sources.registry.references import (
    MirrorRule,
    Reference,
    places,
)

DIGEST = "@sha256:" + "0" * 64
IMAGE = Reference.parse(f"quay.test/ocp/release{DIGEST}")


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ({"quay.test": ["m.test:5000/all"]}, ["m.test:5000/all/ocp/release"]),
        ({"*.test": ["m.test"]}, ["m.test/ocp/release"]),
        ({"quay.test/ocp": ["a.test/x"], "quay.test/ocp/release": ["b.test/y", "c.test/z"]}, ["b.test/y", "c.test/z"]),
        ({"quay.test/ocp/rel": ["m.test/x"]}, []),
        ({"quay.test/ocp": ["a.test/x"], "quay.test/ocp/release": []}, ["a.test/x/release"]),
    ],
)
def test_the_mirrors_of_the_longest_prefix_come_before_the_source(rules, expected):
    found = places(IMAGE, [MirrorRule(*rule) for rule in rules.items()])

    assert [str(place) for place in found] == [name + DIGEST for name in (*expected, IMAGE.name)]


def test_a_blocked_source_is_left_out_and_a_tag_takes_no_digest_mirror():
    rules, tagged = [MirrorRule("quay.test", ["m.test"])], Reference.parse("quay.test/ocp/release:4.18")

    assert [place.registry for place in places(IMAGE, rules, blocked=["quay.test"])] == ["m.test"]
    assert places(tagged, rules) == [tagged]


@pytest.mark.parametrize(
    "text", [None, "ocp/release", "quay.test", "quay.test:99999/a", "u:p@quay.test/a", "q.t/a\r\nX"]
)
def test_what_is_no_full_name_never_reaches_a_request(text):
    assert Reference.parse(text) is None
