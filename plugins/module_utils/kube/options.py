"""The options that say which cluster to read, named as in kubernetes.core."""

from __future__ import annotations

import os
from typing import Any, Mapping

from ..findings import bad_input

CLUSTER_OPTIONS: dict[str, dict[str, Any]] = {
    "kubeconfig": {"type": "raw"},
    "context": {"type": "str"},
    "host": {"type": "str"},
    "api_key": {"type": "str", "no_log": True},
    "ca_cert": {"type": "path", "aliases": ["ssl_ca_cert"]},
    "client_cert": {"type": "path", "aliases": ["cert_file"]},
    "client_key": {"type": "path", "aliases": ["key_file"], "no_log": False},
    "validate_certs": {"type": "bool", "aliases": ["verify_ssl"]},
    "proxy": {"type": "str", "no_log": True},
    "no_proxy": {"type": "str"},
}

_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def with_environment(params: Mapping[str, Any]) -> dict[str, Any]:
    """The cluster options, where those that were not given come from K8S_AUTH_*."""
    options = {}
    for name, spec in CLUSTER_OPTIONS.items():
        variables = [f"K8S_AUTH_{spelling.upper()}" for spelling in (name, *spec.get("aliases", ()))]
        variable = next((variable for variable in variables if os.environ.get(variable)), None)
        options[name] = params.get(name)
        if options[name] in (None, "") and variable:
            options[name] = _typed(variable, spec["type"])
    return options


def _typed(variable: str, kind: str) -> object:
    value = os.environ[variable]
    if kind != "bool":
        return value
    if value.lower() not in _BOOLEANS:
        raise bad_input(f"{variable} is {value}.", "Set it to true or false.")
    return _BOOLEANS[value.lower()]
