"""Connect to image registries as a container runtime does first: GET /v2/, without a credential."""

import functools
import glob
import re
import ssl
import sys
import threading

from .network import PARTIAL_CHAIN, connect, exchange, resolve, tunnel
from .support import together

if sys.version_info[0] >= 3:
    from urllib.parse import urlsplit
else:
    from urlparse import urlsplit

MYPY = False
if MYPY:
    from typing import Any, Dict, List, Optional

GREETINGS = (200, 401)

# The CA bundles that Go reads on RHEL and on Debian, and the directories where an administrator adds CAs.
_BUNDLES = ("/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/certs/ca-certificates.crt")
_ADDED = ("/etc/pki/ca-trust/source/anchors/*", "/usr/local/share/ca-certificates/*")
_PER_REGISTRY = ("/etc/containers/certs.d/", "/etc/docker/certs.d/")
_OWN_SETTINGS = {
    "mirror": (
        r"registry\.mirror|insecure\s*=\s*true",
        ["/etc/containers/registries.conf", "/etc/containers/registries.conf.d/*.conf"],
    ),
    "client_certificate": ("BEGIN CERTIFICATE", [folder + "*/*.cert" for folder in _PER_REGISTRY]),
    "proxy": (
        r"https_proxy=['\"]?\w",
        ["/etc/sysconfig/docker", "/etc/sysconfig/crio*"]
        + ["/etc/systemd/system/%s.service.d/*.conf" % runtime for runtime in ("docker", "crio")],
    ),
}
_IMAGE_LISTS = ("/var/lib/docker/image/*/repositories.json", "/var/lib/containers/storage/*-images/images.json")


def greet(targets, authorities, own_trust, seconds):
    # type: (List[Dict[str, Any]], List[List[str]], bool, float) -> List[Dict[str, Any]]
    """Connect to each target over `https`, and return the results. If that fails and the target allows it, try `http`.

    `authorities` are pairs of a registry ("" for all) and a certificate. Without `own_trust`, this host stands in
    for another, so the CAs that were added to it do not count.
    """
    answers = [{} for _ in targets]  # type: List[Dict[str, Any]]
    jobs = []
    for target, answer in zip(targets, answers):
        given = [pem for registry, pem in authorities if registry in ("", target["registry"])]
        context = _trusting(given + _authorities(target["registry"], own_trust))
        ended = threading.Event()
        jobs.append(functools.partial(_over_https, target, context, answer, ended, seconds))
        if "http" in target["proxies"]:
            jobs.append(functools.partial(_over_http, target, answer, ended, seconds))
    together(jobs, 2 * seconds + 0.3)
    return [dict(answer) for answer in answers]


def own_settings():
    # type: () -> Dict[str, Any]
    """Return the host's image policy, and the files that set its own mirrors, client certificates or proxy."""
    found = {
        kind: [path for path in _paths(patterns) if re.search(r"(?im)^[^#\n]*(%s)" % sign, _read(path))]
        for kind, (sign, patterns) in _OWN_SETTINGS.items()
    }  # type: Dict[str, Any]
    scope = r"""(?m)^[^#\n]*\b(?:prefix|location)\s*=\s*["']([^"']+?)/*["']"""
    found["mirror"] = {path: re.findall(scope, _read(path))[:1000] for path in found["mirror"]}
    found["policy"] = _read("/etc/containers/policy.json")[: 1 << 18]
    return found


def stored(images):
    # type: (List[str]) -> List[str]
    """Return the images that are already on the host."""
    lists = "".join(map(_read, _paths(_IMAGE_LISTS)))
    return [image for image in images if '"%s"' % image in lists]


def _over_https(target, context, answer, ended, seconds):
    # type: (Dict[str, Any], ssl.SSLContext, Dict[str, Any], threading.Event, float) -> None
    answer["https"] = _try("https", target, context, seconds)
    ended.set()


def _over_http(target, answer, ended, seconds):
    # type: (Dict[str, Any], Dict[str, Any], threading.Event, float) -> None
    # If HTTPS is slow, start HTTP early, so that both timeouts fit in one visit.
    ended.wait(seconds / 2.0)
    if answer.get("https", {}).get("status") not in GREETINGS:
        answer["http"] = _try("http", target, None, seconds)


def _try(scheme, target, context, seconds):
    # type: (str, Dict[str, Any], Optional[ssl.SSLContext], float) -> Dict[str, Any]
    """Return the attempt that got furthest. As in Go, one working address is enough."""
    url = urlsplit("%s://%s" % (scheme, target["server"]))
    proxy = urlsplit(target["proxies"][scheme]) if target["proxies"][scheme] else None
    hop = proxy or url
    found = resolve(hop.hostname or "", seconds)
    if not found["addresses"]:
        return {"outcome": "dns_timeout" if found.get("silent") else "no_dns", "detail": found["problem"]}
    port = hop.port or (443 if hop.scheme == "https" else 80)
    attempts = [{"address": address, "outcome": "timeout"} for address in found["addresses"]]  # type: List[Any]
    greeted = threading.Event()

    def attempt(index):
        # type: (int) -> None
        if not greeted.wait(index * seconds / 32.0):
            _request(attempts[index], port, url, proxy, context, seconds)
            if attempts[index].get("trusted") is False:
                _request(attempts[index], port, url, proxy, ssl.SSLContext(ssl.PROTOCOL_SSLv23), seconds)
            if attempts[index].get("status") in GREETINGS:
                greeted.set()

    def attempt_all():
        # type: () -> None
        together([functools.partial(attempt, index) for index in range(len(attempts))], seconds)
        greeted.set()

    together([attempt_all], 0)
    greeted.wait(seconds)
    return dict(max(attempts, key=lambda one: (one.get("status") in GREETINGS, "status" in one, "source" in one)))


def _request(attempt, port, url, proxy, context, seconds):
    # type: (Dict[str, Any], int, Any, Any, Optional[ssl.SSLContext], float) -> None
    plain = connect(attempt, port, seconds)
    if plain is None:
        return
    stream, failure = plain, "closed"
    try:
        attempt["outcome"] = "stalled"
        if context:
            if proxy and not tunnel(attempt, plain, url, proxy):
                return
            failure = "tls"
            secure = context.wrap_socket(plain, server_hostname=url.hostname)
            attempt["certificate"] = ssl.DER_cert_to_PEM_cert(secure.getpeercert(True) or b"")
            attempt.setdefault("trusted", True)
            stream, failure = secure, "closed"
        path = url.geturl() + "/v2/" if proxy and not context else "/v2/"
        status, _ = exchange(stream, "GET " + path, {"Host": url.netloc, "Connection": "close"})
        attempt.update(outcome="answered", status=status)
    except (EnvironmentError, ValueError) as error:
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            attempt["trusted"] = False
        elif "timed out" not in str(error):
            attempt.update(outcome=failure, detail=str(getattr(error, "reason", None) or error)[:200])
    finally:
        stream.close()
        plain.close()


def _trusting(certificates):
    # type: (List[str]) -> ssl.SSLContext
    """Return a context that trusts these CAs. The controller checks the name, because runtimes differ on that."""
    context = ssl.SSLContext(ssl.PROTOCOL_SSLv23)
    context.verify_mode = ssl.CERT_REQUIRED
    context.verify_flags |= PARTIAL_CHAIN
    for pem in certificates:
        try:
            context.load_verify_locations(cadata=pem)
        except (EnvironmentError, ValueError):
            pass
    return context


def _authorities(registry, own_trust):
    # type: (str, bool) -> List[str]
    system = _certificates(_paths(_BUNDLES)[:1])
    if own_trust:
        folders = [folder + registry.replace("[", "[[]") + "/*.crt" for folder in _PER_REGISTRY]
        return system + _certificates(_paths(folders))
    added = {"".join(pem.split()) for pem in _certificates(_paths(_ADDED))}
    return [pem for pem in system if "".join(pem.split()) not in added]


def _certificates(paths):
    # type: (List[str]) -> List[str]
    return re.findall(r"-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----", "".join(map(_read, paths)))


def _paths(patterns):
    # type: (Any) -> List[str]
    return [path for pattern in patterns for path in sorted(glob.glob(pattern))]


def _read(path):
    # type: (str) -> str
    try:
        with open(path, "rb") as file:
            return file.read(16 << 20).decode("ascii", "ignore")
    except EnvironmentError:
        return ""
