"""Resolve names and try HTTPS endpoints from the host. The only request here is HEAD, and no body is ever read."""

import base64
import contextlib
import errno
import functools
import re
import socket
import ssl
import sys
import time

from .support import output_of, together

if sys.version_info[0] >= 3:
    from urllib.parse import unquote, urlsplit
    from urllib.request import getproxies, proxy_bypass
else:
    from urllib import getproxies, proxy_bypass, unquote

    from urlparse import urlsplit

MYPY = False
if MYPY:
    from typing import Any, Callable, Dict, List, Optional, Tuple

MOST_ADDRESSES = 16
MOST_HEADER_BYTES = 65536
PARTIAL_CHAIN = 0x80000

_NO_ROUTE = (errno.EHOSTUNREACH, errno.ENETUNREACH, errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT, errno.EACCES, errno.EPERM)


def resolve(name, seconds):
    # type: (str, float) -> Dict[str, Any]
    def look_up():
        # type: () -> Dict[str, Any]
        try:
            found = [str(entry[4][0]) for entry in socket.getaddrinfo(name, None, 0, socket.SOCK_STREAM)]
        except (EnvironmentError, UnicodeError) as error:
            return {"addresses": [], "problem": getattr(error, "strerror", None) or "it is not a valid name"}
        return {"addresses": sorted(set(found), key=found.index)[:MOST_ADDRESSES]}

    silence = {"addresses": [], "problem": "no answer from DNS in %g s" % seconds, "silent": True}
    return together([look_up], seconds)[0] or silence


def name_of(address, seconds):
    # type: (str, float) -> Dict[str, str]
    """Look up an address in reverse DNS. The name is empty if it has none, and missing if DNS does not answer."""

    def look_up():
        # type: () -> Dict[str, str]
        try:
            name = socket.getnameinfo((address, 0), socket.NI_NAMEREQD)[0]
        except socket.gaierror as error:
            return {"name": ""} if error.errno == socket.EAI_NONAME else {}
        return {"name": "" if name.startswith("localhost") else name}

    return together([look_up], seconds)[0] or {}


def origin_of(name, seconds):
    # type: (str, float) -> Dict[str, Any]
    with open("/etc/hosts", "rb") as file:
        words = [word for line in file.read(1 << 24).lower().splitlines() for word in line.split(b"#")[0].split()[1:]]
    is_listed = name.encode("utf-8") in words
    return {"only_in_hosts_file": is_listed and not output_of(["getent", "-s", "dns", "hosts", "--", name], seconds)}


def head_if_proxied(url, seconds):
    # type: (str, float) -> Dict[str, Any]
    """Try the URL through the proxy that oc would use in this login, if any.

    IP addresses are skipped, because oc supports CIDRs in no_proxy and Python does not.
    """
    target, proxies = urlsplit(url), getproxies()
    is_address = re.match(r"[0-9.]+$|.*:", target.hostname or "")
    if not proxies.get("https") or is_address or target.hostname == "localhost" or proxy_bypass(target.netloc):
        return {"attempts": []}
    return head(url, seconds, {"use_proxy": True})


def head(url, seconds, options):
    # type: (str, float, Dict[str, Any]) -> Dict[str, Any]
    """Try a URL on every address of its host.

    `options` may have `headers`, `use_proxy` (as in Ansible's uri module) and `ca`, which verifies the certificate.
    `tries` repeats the request, because a load balancer may hide one bad server. `side_port` is a second port that
    is only connected to. `else_at` lists the addresses to try if the name does not resolve.
    """
    target = urlsplit(url)
    proxy = getproxies().get(target.scheme) if options.get("use_proxy") and not proxy_bypass(target.netloc) else None
    try:
        hop = urlsplit(proxy if "://" in proxy else "http://" + proxy) if proxy else target
        port = hop.port or (443 if hop.scheme == "https" else 80)
    except ValueError:
        # The value is left out, because it may contain a password.
        return {"attempts": [], "proxy": "in %s_proxy" % target.scheme, "problem": "that is not a valid URL"}
    found = resolve(hop.hostname or "", seconds)
    if not found["addresses"] and options.get("else_at") and not proxy:
        found = {"addresses": options["else_at"]}
    found["proxy"] = "%s:%d" % (hop.hostname, port) if proxy else None
    attempts = [{"address": address, "outcome": "timeout"} for address in found.pop("addresses")]
    jobs = []  # type: List[Callable[[], None]]
    for attempt in attempts:
        jobs.append(functools.partial(_attempt, attempt, port, target, hop if proxy else None, seconds, options))
        if options.get("side_port") and not proxy:
            jobs.append(functools.partial(_side_port, attempt, options["side_port"], seconds))
    together(jobs, seconds + 0.1)
    found["attempts"] = [dict(attempt) for attempt in attempts]
    return found


def _attempt(attempt, port, target, proxy, seconds, options):
    # type: (Dict[str, Any], int, Any, Any, float, Dict[str, Any]) -> None
    began = time.time()
    _request(attempt, port, target, proxy, seconds, options)
    for _ in range(options.get("tries", 1) - 1):
        # Retry only if most of the time is left. Running out of time would look like a server that stalls.
        if attempt.get("status") != 200 or time.time() - began > seconds / 4.0:
            break
        attempt.pop("status")
        _request(attempt, port, target, proxy, seconds, options)
    if options.get("ca") and "certificate" in attempt:
        attempt["trusted"] = _trusted(attempt, port, target.hostname, seconds, options["ca"])


def _request(attempt, port, target, proxy, seconds, options):
    # type: (Dict[str, Any], int, Any, Any, float, Dict[str, Any]) -> None
    """Send one request. `outcome` is updated at each step, because the caller may stop waiting at any time."""
    plain = connect(attempt, port, seconds)
    if plain is None:
        return
    failure = "closed"
    try:
        attempt["outcome"] = "stalled"
        stream = plain
        path = (target.path or "/") + ("?" + target.query if target.query else "")
        headers = dict(options.get("headers") or {}, Host=target.netloc, Connection="close")
        if target.scheme == "https":
            if proxy and not tunnel(attempt, plain, target, proxy):
                return
            failure = "tls"
            secure = ssl.SSLContext(ssl.PROTOCOL_SSLv23).wrap_socket(plain, server_hostname=target.hostname)
            attempt["certificate"] = ssl.DER_cert_to_PEM_cert(secure.getpeercert(True) or b"")
            stream, failure = secure, "closed"
        elif proxy:
            path = "http://" + target.netloc + path
            headers.update(_login(proxy))
        status, reply = exchange(stream, "HEAD " + path, headers)
        stream.close()
        attempt.update(outcome="answered", status=status, date=reply.get("date"), clock=time.time())
    except (EnvironmentError, ValueError) as error:
        if "timed out" not in str(error):
            attempt.update(outcome=failure, detail=str(getattr(error, "reason", None) or error)[:200])
    finally:
        plain.close()


def connect(attempt, port, seconds):
    # type: (Dict[str, Any], int, float) -> Optional[socket.socket]
    attempt["outcome"] = "timeout"
    try:
        family, _, _, _, address = socket.getaddrinfo(attempt["address"], port, 0, socket.SOCK_STREAM)[0]
        # Connecting a datagram socket sends nothing, but chooses the source address.
        with contextlib.closing(socket.socket(family, socket.SOCK_DGRAM)) as router:
            router.connect(address)
            attempt["source"] = router.getsockname()[0]
        stream = socket.socket(family, socket.SOCK_STREAM)
        stream.settimeout(seconds)
        stream.connect(address)
    except EnvironmentError as error:
        if error.errno not in (None, errno.ETIMEDOUT):
            attempt.update(outcome="no_route" if error.errno in _NO_ROUTE else "refused", detail=error.strerror)
        return None
    return stream


def _side_port(attempt, port, seconds):
    # type: (Dict[str, Any], int, float) -> None
    stream = connect({"address": attempt["address"]}, port, seconds)
    if stream:
        attempt["side_port_answers"] = True
        stream.close()


def tunnel(attempt, stream, target, proxy):
    # type: (Dict[str, Any], socket.socket, Any, Any) -> bool
    authority = target.netloc if target.port else target.netloc + ":443"
    status, _ = exchange(stream, "CONNECT " + authority, dict(_login(proxy), Host=authority))
    if status != 200:
        attempt.update(outcome="proxy_refused", detail="HTTP %d" % status)
    return status == 200


def _login(proxy):
    # type: (Any) -> Dict[str, str]
    if not proxy.username:
        return {}
    login = "%s:%s" % (unquote(proxy.username), unquote(proxy.password or ""))
    # On Python 2 it is bytes already, and encoding those again fails beyond ASCII.
    encoded = login if isinstance(login, bytes) else login.encode("utf-8")
    return {"Proxy-Authorization": "Basic " + base64.b64encode(encoded).decode("ascii")}


def exchange(stream, request, headers):
    # type: (socket.socket, str, Dict[str, str]) -> Tuple[int, Dict[str, str]]
    lines = [request + " HTTP/1.1"] + ["%s: %s" % header for header in headers.items()] + ["", ""]
    stream.sendall("\r\n".join(lines).encode("utf-8"))
    received = b""
    while b"\r\n\r\n" not in received and len(received) < MOST_HEADER_BYTES:
        chunk = stream.recv(4096)
        if not chunk:
            break
        received += chunk
    reply = received.partition(b"\r\n\r\n")[0].decode("latin-1")
    status = re.match(r"HTTP/\S+ (\d{3})", reply)
    if not status:
        raise ValueError("the answer is not HTTP" if received else "closed without an answer")
    fields = (line.partition(":") for line in reply.split("\r\n")[1:])
    return int(status.group(1)), {name.lower(): value.strip() for name, _, value in fields}


def _trusted(attempt, port, name, seconds, ca):
    # type: (Dict[str, Any], int, str, float, str) -> Optional[bool]
    context = ssl.SSLContext(ssl.PROTOCOL_SSLv23)
    context.verify_mode = ssl.CERT_REQUIRED
    # Go trusts any certificate in the bundle, even one that is not a root.
    context.verify_flags |= PARTIAL_CHAIN
    stream = connect({"address": attempt["address"]}, port, seconds)
    if stream is None:
        return None
    try:
        context.load_verify_locations(cadata=ca)
        context.wrap_socket(stream, server_hostname=name).close()
    except EnvironmentError as error:
        return False if "CERTIFICATE_VERIFY_FAILED" in str(error) else None
    finally:
        stream.close()
    return True
