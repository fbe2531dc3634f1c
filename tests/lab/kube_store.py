"""The API server's etcd, written directly: the only way to backdate an object, and by far the quickest to make many."""

import http.client
import json

from tests.lab import wire
from tests.lab.addresses import LOOPBACK

MAX_OPERATIONS = 1024
_FIRST_KEY, _PAST_LAST_KEY = "/registry/", "/registry0"


class Store:
    def __init__(self, port):
        self.port = port

    def call(self, verb, **body):
        """etcd's JSON gateway: range, put, deleterange, txn or compaction. Keys and values are in base64."""
        return wire.call(http.client.HTTPConnection(LOOPBACK, self.port, timeout=60), "POST", f"/v3/kv/{verb}", body)

    def keys(self):
        found = self.call("range", key=wire.b64(_FIRST_KEY), range_end=wire.b64(_PAST_LAST_KEY), keys_only=True)
        return {wire.from_b64(entry["key"]) for entry in found.get("kvs", ())}

    def get(self, key):
        found = self.call("range", key=wire.b64(key))
        if "kvs" not in found:
            raise KeyError(key)
        return json.loads(wire.from_b64(found["kvs"][0]["value"]))

    def put(self, objects):
        self._commit(
            [{"requestPut": {"key": wire.b64(key), "value": wire.b64(json.dumps(obj))}} for key, obj in objects.items()]
        )

    def delete(self, key):
        if "deleted" not in self.call("deleterange", key=wire.b64(key)):
            raise KeyError(key)

    def delete_all_but(self, keys):
        kept = sorted(keys)
        gaps = zip([_FIRST_KEY, *(key + "\0" for key in kept)], [*kept, _PAST_LAST_KEY])
        self._commit([{"requestDeleteRange": {"key": wire.b64(a), "range_end": wire.b64(b)}} for a, b in gaps])

    def compact(self):
        """Forget history, so that continue tokens from before the last write expire."""
        self.call("compaction", revision=self.call("range", key=wire.b64("/"))["header"]["revision"], physical=True)

    def _commit(self, operations):
        for start in range(0, len(operations), MAX_OPERATIONS):
            self.call("txn", success=operations[start : start + MAX_OPERATIONS])
