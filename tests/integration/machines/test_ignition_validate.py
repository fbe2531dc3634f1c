"""The real ignition-validate judges seeded edits of a worker.ign. It is version 2.14, which reads spec 3.3."""

import copy
import json
import random
import subprocess

import pytest

from ansible_collections.scaleup.preflight.plugins.module_utils.checks.common.pointer_config import parse_pointer

EDITS_PER_SEED = 400
UNIT = "[Unit]\nDescription=Site\n[Service]\nExecStart=/bin/true\n[Install]\nWantedBy=multi-user.target\n"
HEALTHY = {
    "ignition": {"config": {"merge": [{"source": "https://api-int.lab.test:22623/config/worker"}]}},
    "storage": {
        "files": [
            {"path": "/etc/hostname", "mode": 420, "overwrite": True, "contents": {"source": "data:,worker-9"}},
            {"path": "/etc/site/a.conf", "user": {"name": "core"}, "append": [{"source": "data:;base64,YQ=="}]},
            {"path": "/opt/tool", "contents": {"source": "https://files.lab.test/tool", "verification": {}}},
        ],
        "directories": [{"path": "/etc/site", "mode": 493, "group": {"id": 0}}],
        "links": [{"path": "/etc/localtime", "target": "/usr/share/zoneinfo/UTC"}],
    },
    "passwd": {
        "users": [{"name": "core", "sshAuthorizedKeys": ["key-1", "key-2"], "groups": ["wheel"]}, {"name": "ops"}],
        "groups": [{"name": "ops", "gid": 2000}],
    },
    "systemd": {
        "units": [
            {"name": "site.service", "enabled": True, "contents": UNIT},
            {"name": "kubelet.service", "dropins": [{"name": "20-site.conf", "contents": "[Service]\nNice=1\n"}]},
        ]
    },
}
ANY_TYPE = [None, "", "0644", "true", 0, 1.5, 420.0, True, [], ["a"], [None], [{}], {}, {"a": 1}]
# What people write for a key, right or wrong.
VALUES = {
    "path": [
        *("/etc/motd", "etc/motd", "~/motd", "/etc/site/", "/etc//motd", "/etc/../motd", "/", "//etc", "/etc/a b"),
        *("/etc/hostname", "/etc/site", "/etc/localtime", "/etc/localtime/a", "/etc/hostname/a"),
    ],
    "mode": [0, 644, 755, 4095, 4096, -1, 2**63],
    "source": [
        *("data:,a%20b", "data:,a b", "data:,a\nb", "data:,100%", "data:,a#b", "data:,\u00e9", 'data:,"a"', "data:,"),
        *("data:text/plain;charset=utf-8;base64,YQ==", "data:;base64,YQ", "data:;base64,Y Q==", "data:;base64,"),
        *("data:;base64,YQ==\n", "data:text/plain,a", "data:plain,a", "data:base64,YQ==", "data:a", "DATA:,a"),
        *("http://files.lab.test/a", "HTTPS://files.lab.test/a", "http://files.lab.test:x/a", "http://a b/", "http://"),
        *("ftp://files.lab.test/a", "file:///etc/a", "/etc/a", "a", "s3://b/a", "gs://b/a", "tftp://files.lab.test/a"),
    ],
    "compression": ["gzip", "xz", "GZIP"],
    "hash": ["sha512-" + "0" * 128, "sha256-" + "0" * 64, "sha512-00", "md5-" + "0" * 32, "0" * 128],
    "httpHeaders": [[{"name": "A", "value": "b"}], [{"name": "A"}], [{"value": "b"}], [{"name": "A", "value": ""}]],
    "name": ["core", "ops", "site.service", "site", "site.timer", "site@.service", "site.Service", "a.conf", ".conf"],
    "contents": [
        *(UNIT.replace("\n", "\r\n"), UNIT.replace("\n", "\\n"), "[Unit", "[Unit]\nAfter\n", "[Unit] x\n", "A=b\n"),
        *("# a\n[Unit]\n; b\nA=b \\\n c\n", "[Service]\nExecStart=/bin/sh -c 'a\nb'\n", "[Unit]\nA=b", "[Unit]"),
        *({"source": "data:,a"}, {"inline": "a"}, {"verification": {"hash": "sha512-" + "0" * 128}}),
    ],
    "user": [{"id": 0}, {"name": "core", "id": 0}, {"name": "", "id": 0}, "core"],
    "target": ["/etc/site", "../site", "/etc/hostname"],
    "hard": [True, False],
    "overwrite": [True, False],
    "mask": [True],
    "shouldExist": [False],
    "uid": [1000, -1],
    "groups": [["wheel", "wheel"], "wheel"],
    "sshAuthorizedKeys": [["key-1", "key-1"], "key-1"],
    "passwordHash": ["$6$a$b"],
}


def containers(value):
    if isinstance(value, (dict, list)):
        yield value
        for item in value.values() if isinstance(value, dict) else value:
            yield from containers(item)


def edit(config, rng):
    """Make one change to a file, a user or a unit."""
    owner = rng.choice([one for part in ("storage", "passwd", "systemd") for one in containers(config[part])])
    if isinstance(owner, list):
        owner.append(copy.deepcopy(rng.choice([*owner * 10, *ANY_TYPE])))
        return
    key, how = rng.choice([*owner] * 10 + [*VALUES]), rng.random()
    if how < 0.1:
        owner.pop(key, None)
    elif how < 0.2:
        owner[rng.choice([key.upper(), key.capitalize(), key + "s"])] = owner.pop(key, None)
    else:
        owner[key] = copy.deepcopy(rng.choice(VALUES.get(key, ANY_TYPE) if how < 0.85 else ANY_TYPE))


@pytest.mark.parametrize("seed", [1, 2])
def test_the_gate_refuses_exactly_the_configs_that_ignition_validate_refuses(seed):
    rng, disagreements, refused = random.Random(seed), [], 0
    for _ in range(EDITS_PER_SEED):
        config = copy.deepcopy(HEALTHY)
        config["ignition"]["version"] = rng.choice(["3.0.0", "3.1.0", "3.2.0", "3.3.0"])
        for _ in range(rng.choice([1, 1, 2])):
            edit(config, rng)
        text = json.dumps(config).encode()

        judged = subprocess.run(["ignition-validate", "-"], input=text, capture_output=True, check=False, timeout=60)
        ours = parse_pointer("worker.ign", text, is_file=True)

        refused += judged.returncode != 0
        if bool(ours.problem or ours.refusals) != (judged.returncode != 0):
            disagreements.append((ours.refusals, judged.stdout + judged.stderr, text))

    assert disagreements == []
    assert EDITS_PER_SEED / 4 < refused < EDITS_PER_SEED * 3 / 4
