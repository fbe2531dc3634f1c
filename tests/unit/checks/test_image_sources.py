"""Where an image is looked for, by the rules of containers/image."""

import pytest

from ansible_collections.scaleup.preflight.plugins.module_utils.sources.registry.references import Reference
from ansible_collections.scaleup.preflight.plugins.module_utils.sources.registry.registries_conf import (
    BadConfig,
    Registries,
)
from tests.lab.images import DROP_IN, REGISTRIES_CONF, registries_conf

DIGEST = "@sha256:" + "0" * 64
IMAGE = Reference.parse(f"quay.test/ocp/release{DIGEST}")


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ({"quay.test": ["m.test:5000/all"]}, ["m.test:5000/all/ocp/release"]),
        ({"*.test": ["m.test"]}, ["m.test/ocp/release"]),
        ({"quay.test/ocp": ["a.test/x"], "quay.test/ocp/release": ["b.test/y", "c.test/z"]}, ["b.test/y", "c.test/z"]),
        ({"quay.test/ocp/rel": ["m.test/x"]}, []),
        ({"quay.test/ocp": ["a.test/x"], "quay.test/ocp/release": []}, []),
    ],
)
def test_the_mirrors_of_the_longest_prefix_come_before_the_source(rules, expected):
    text = "".join(registries_conf(source, *mirrors) for source, mirrors in rules.items())

    found = Registries.parse({REGISTRIES_CONF: text}).places(IMAGE)

    assert [str(place.reference) for place in found] == [name + DIGEST for name in (*expected, IMAGE.name)]


def test_a_tag_takes_no_digest_mirror():
    rules = Registries.parse({REGISTRIES_CONF: registries_conf("quay.test", "m.test", mirror_by_digest_only=True)})
    tagged = Reference.parse("quay.test/ocp/release:4.18")

    assert [place.reference for place in rules.places(tagged)] == [tagged]


@pytest.mark.parametrize("text", ["[[registry]", "[[registry]]\n", 'registry = "a"', "a = " + "[" * 5000])
def test_a_file_that_the_runtime_refuses_is_named(text):
    with pytest.raises(BadConfig, match=DROP_IN):
        Registries.parse({DROP_IN: text})


@pytest.mark.parametrize(
    "text", [None, "ocp/release", "quay.test", "quay.test:99999/a", "u:p@quay.test/a", "q.t/a\r\nX"]
)
def test_what_is_no_full_name_never_reaches_a_request(text):
    assert Reference.parse(text) is None
