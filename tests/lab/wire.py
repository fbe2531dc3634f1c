"""The encodings and the one HTTP call that Kubernetes and etcd need."""

import base64
import contextlib
import json
from datetime import datetime, timedelta, timezone


class ApiError(OSError):
    def __init__(self, status, body):
        super().__init__(f"HTTP {status}: {body}")
        self.status, self.body = status, body


def call(connection, method, path, body=None, headers=None):
    with contextlib.closing(connection):
        connection.request(method, path, None if body is None else json.dumps(body), headers or {})
        reply = connection.getresponse()
        text = reply.read().decode()
    answer = json.loads(text) if "json" in reply.getheader("Content-Type", "") else text
    if reply.status >= 400:
        raise ApiError(reply.status, answer)
    return answer


def b64(text):
    return base64.b64encode(text.encode()).decode()


def from_b64(text):
    return base64.b64decode(text).decode()


def ago(seconds):
    return (datetime.now(timezone.utc) - timedelta(seconds=seconds)).strftime("%Y-%m-%dT%H:%M:%SZ")


def merged(original, changes):
    """A JSON merge patch (RFC 7386): mappings merge, None deletes, anything else replaces."""
    if not isinstance(changes, dict):
        return changes
    result = dict(original) if isinstance(original, dict) else {}
    for key, value in changes.items():
        if value is None:
            result.pop(key, None)
        else:
            result[key] = merged(result.get(key), value)
    return result
