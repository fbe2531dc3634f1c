"""Query etcd from one of its members, with that member's certificates."""

import errno
import functools
import json
import re
import socket
import ssl
import sys

from .files import inspect, read_settings, tls_context
from .support import together

if sys.version_info[0] >= 3:
    from http.client import HTTPConnection, HTTPException, HTTPSConnection
    from urllib.parse import urlsplit
else:
    from httplib import HTTPConnection, HTTPException, HTTPSConnection
    from urlparse import urlsplit

MYPY = False
if MYPY:
    from typing import Any, Dict, List, Optional, Tuple

MOST_BYTES = 4 * 1024 * 1024

_FAILURES = (EnvironmentError, HTTPException)
_NONSENSE = (AttributeError, KeyError, TypeError, ValueError)


def survey(folder, url, seconds):
    # type: (str, Optional[str], float) -> Dict[str, Any]
    """Return the member list from this host's etcd, with each member's health."""
    settings = read_settings(folder + "/etcd.conf", ["ETCD_NAME", "ETCD_ADVERTISE_CLIENT_URLS"])
    url = (
        url or settings.get("ETCD_ADVERTISE_CLIENT_URLS", "").split(",")[0] or "https://%s:2379" % socket.gethostname()
    )
    found = {"name": settings.get("ETCD_NAME"), "url": url}  # type: Dict[str, Any]
    context = tls_context()
    refusal = None if url.startswith("http:") else _load_certificates(context, folder)
    if refusal:
        return dict(found, **refusal)
    found.update(together([functools.partial(_members, url, context, seconds)], seconds)[0] or _late(seconds))
    members = found.get("members", [])
    healths = together([functools.partial(_health, member, context, seconds) for member in members], seconds)
    for member, health in zip(members, healths):
        member.update(health or _late(seconds))
    return found


def _load_certificates(context, folder):
    # type: (ssl.SSLContext, str) -> Optional[Dict[str, Any]]
    """Load the member's certificates. Return the problem if they do not load."""
    paths = ["%s/%s" % (folder, name) for name in ("ca.crt", "peer.crt", "peer.key")]
    for path in paths:
        state = inspect(path)["state"]
        if state != "file":
            return {"denied": state == "denied", "problem": "%s is %s" % (path, state)}
    try:
        context.load_verify_locations(paths[0])
        context.load_cert_chain(paths[1], paths[2], password="")
    except EnvironmentError as error:
        return {"denied": error.errno == errno.EACCES, "problem": "its certificates do not load: %s" % error}
    return None


def _members(url, context, seconds):
    # type: (str, ssl.SSLContext, float) -> Dict[str, Any]
    try:
        status, body = _ask(url, "/v2/members", context, seconds)
        if status == 404:
            # etcd 3.4 turns v2 off, and its gateway takes reads as POST.
            listed = json.loads(_ask(url, "/v3/cluster/member/list", context, seconds, "{}")[1])["members"]
            members = [_member(entry, "%x" % int(entry["ID"])) for entry in listed]
        else:
            members = [_member(entry, entry["id"]) for entry in json.loads(body)["members"]]
    except _FAILURES as error:
        return {"problem": str(error)[:200]}
    except _NONSENSE:
        members = []
    return {"members": members} if members else {"problem": "what answers there is not etcd"}


def _member(entry, identifier):
    # type: (Dict[str, Any], str) -> Dict[str, Any]
    return {
        "id": identifier,
        "name": entry.get("name") or "",
        "peer_urls": entry.get("peerURLs") or [],
        "client_urls": entry.get("clientURLs") or [],
    }


def _health(member, context, seconds):
    # type: (Dict[str, Any], ssl.SSLContext, float) -> Dict[str, Any]
    if not member["client_urls"]:
        return {"problem": "never started"}
    url = member["client_urls"][0]
    try:
        # Check for a leader first, because /health is slow to fail without one.
        leader = re.search(r"(?m)^etcd_server_has_leader (\d)", _ask(url, "/metrics", context, seconds)[1])
        if leader and leader.group(1) == "0":
            return {"has_leader": False, "problem": "it has no leader"}
        status, body = _ask(url, "/health", context, seconds)
        healthy = status == 200 and str(json.loads(body)["health"]).lower() == "true"
    except _FAILURES as error:
        return {"problem": str(error)[:200]}
    except _NONSENSE:
        return {"problem": "what answers there is not etcd"}
    return {"has_leader": healthy or bool(leader), "problem": None if healthy else "it reports itself unhealthy"}


def _ask(url, path, context, seconds, body=None):
    # type: (str, str, ssl.SSLContext, float, Optional[str]) -> Tuple[int, str]
    target = urlsplit(url)
    connection = HTTPConnection(target.netloc, timeout=seconds)
    if target.scheme == "https":
        connection = HTTPSConnection(target.netloc, timeout=seconds, context=context)
    try:
        connection.request("POST" if body else "GET", path, body)
        reply = connection.getresponse()
        return reply.status, reply.read(MOST_BYTES).decode("utf-8", "replace")
    finally:
        connection.close()


def _late(seconds):
    # type: (float) -> Dict[str, Any]
    return {"problem": "no answer in %g s" % seconds}
