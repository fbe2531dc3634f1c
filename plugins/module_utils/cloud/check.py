"""The security_group check: read the cloud once, then judge every flow."""

from __future__ import annotations

import re
import socket
from typing import Any, Iterator, Mapping, Sequence

from ..findings import Finding, Stop, bad_input
from ..text import suggestion
from ..waiting import Overdue, within
from . import aws_api, openstack_api
from .codes import UNRESOLVED_NAME
from .judge import CONFIG_SERVER_PORT, judge_flows
from .model import PROTOCOLS, Flow
from .ranges import Cidr

__all__ = ["Flow", "check_flows", "check_task", "resolve"]

PROVIDERS = ("openstack", "aws")

# A remedy admits the range that it is asked about, and must never open a port to the world.
_SHORTEST_PREFIX = {4: 8, 6: 32}
_HOST_NAME = re.compile(r"([\w-]+\.)*[\w-]*[a-z][\w-]*\.?", re.ASCII | re.IGNORECASE)


def check_flows(
    provider: str,
    flows: Sequence[Flow],
    *,
    cloud: str | Mapping[str, Any] | None = None,
    profile: str | None = None,
    region: str | None = None,
    network: str | None = None,
    machine_groups: Sequence[str] = (),
    timeout: float,
) -> Iterator[Finding]:
    """The findings for all the flows. Raises Stop for bad input and for a cloud that cannot be read."""
    if provider not in PROVIDERS:
        raise bad_input(f"{provider} is not a known cloud provider.", suggestion(provider, PROVIDERS))
    if not flows:
        raise bad_input("There is no source to check.", "Give at least one address or CIDR.")
    for flow in flows:
        _validate(flow)
    targets = {Cidr.parse(flow.target) for flow in flows}
    if provider == "aws":
        model = aws_api.read(targets, profile, region, timeout)
    else:
        model = openstack_api.read(targets, _checked_cloud(cloud), region, timeout)
    yield from judge_flows(model, flows, network, machine_groups)


def check_task(params: Mapping[str, Any]) -> Iterator[Finding]:
    """The findings for the module's options."""
    targets = resolve(params["target"].strip(), params["timeout"])
    protocol, port = params["protocol"], params["port"]
    purpose = "config server" if (protocol, port) == ("tcp", CONFIG_SERVER_PORT) else ""
    flows = []
    for source in dict.fromkeys(str(source).strip() for source in params["sources"]):
        reachable = [target for target in targets if _parse(target).version == _parse(source).version]
        flows += [Flow(source, target, protocol, port, source, purpose) for target in reachable or targets]
    settings = {name: params[name] for name in ("cloud", "profile", "region", "network", "machine_groups", "timeout")}
    return check_flows(params["provider"], flows, **settings)


def resolve(target: str, timeout: float) -> list[str]:
    if len(target) > 254 or not _HOST_NAME.fullmatch(target):
        return [target]
    try:
        answers = within(timeout, lambda: socket.getaddrinfo(target, None, type=socket.SOCK_STREAM))
    except (OSError, UnicodeError, Overdue):
        raise Stop(UNRESOLVED_NAME.about(target, name=target, timeout=timeout)) from None
    return sorted({str(answer[4][0]) for answer in answers})


def _validate(flow: Flow) -> None:
    if _parse(flow.source).version != _parse(flow.target).version:
        raise bad_input(
            f"{flow.source} and {flow.target} are of different address families.", "Give two of one family."
        )
    if flow.protocol not in PROTOCOLS:
        raise bad_input(f"{flow.protocol} is not a protocol that can be checked.", suggestion(flow.protocol, PROTOCOLS))
    if not 0 < flow.port < 65536:
        raise bad_input(f"{flow.port} is not a port.", "Give a number from 1 to 65535.")


def _parse(end: str) -> Cidr:
    try:
        cidr = Cidr.parse(end)
    except ValueError:
        fix = "Write it like 10.0.0.9 or 10.0.0.0/24, without a scheme or a port."
        raise bad_input(f"'{end}' is neither an address nor a CIDR.", fix) from None
    if cidr.length < _SHORTEST_PREFIX[cidr.version]:
        raise bad_input(f"{end} is wider than any network of machines.", "Give the machines' subnet.")
    return cidr


def _checked_cloud(cloud: object) -> str | Mapping[str, Any] | None:
    # Settings pasted as text are not quoted back as a name: they hold the password.
    if cloud is None or isinstance(cloud, Mapping) or (isinstance(cloud, str) and not set(cloud) & set("{\n")):
        return cloud or None
    raise bad_input(
        "cloud is neither a name nor a dictionary.", "Give the name of an entry in clouds.yaml, or the entry."
    )
