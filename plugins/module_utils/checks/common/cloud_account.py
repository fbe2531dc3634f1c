"""The options and variables that choose a cloud account."""

from __future__ import annotations

from typing import Mapping

from ...core.findings import bad_input
from ...core.text import suggestion
from ...runner.contract import Spec
from ...runner.request import Request
from ...sources.cloud.account import PROVIDERS, Account

ACCOUNT_OPTIONS: Spec = {
    "provider": {"type": "str", "choices": list(PROVIDERS)},
    "cloud": {"type": "raw"},
    "profile": {"type": "str"},
    "region": {"type": "str"},
}


def account_of(request: Request) -> Account | None:
    """Return the account that the request names, or None if it names no provider."""
    provider = request.value("provider", "preflight_cloud_provider")
    cloud = request.value("cloud", "preflight_cloud")
    if not provider:
        return None
    if str(provider) not in PROVIDERS:
        raise bad_input(f"{provider} is not a known cloud provider.", suggestion(str(provider), PROVIDERS))
    # Settings that were pasted as text must not be quoted back as a name, because they contain the password.
    is_name = isinstance(cloud, str) and not set(cloud) & set("{\n")
    if not (cloud is None or isinstance(cloud, Mapping) or is_name):
        fix = "Give a dictionary. For OpenStack, the name of an entry in clouds.yaml also works."
        raise bad_input("cloud is neither a name nor a dictionary.", fix)
    profile, region = (request.value(name, f"preflight_cloud_{name}") for name in ("profile", "region"))
    return Account(provider, cloud or None, profile, region)
