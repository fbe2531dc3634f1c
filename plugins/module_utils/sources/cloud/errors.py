"""Why a cloud could not be read."""

from __future__ import annotations

from ...core.findings import ERROR, Codes

CODES = Codes()
UNUSABLE_SETTINGS = CODES.add("unusable_settings", ERROR, "The {provider} settings cannot be used: {problem}.", "{fix}")
LOGIN_FAILED = CODES.add(
    "login_failed",
    ERROR,
    "{provider} rejected the credentials.",
    "Renew or correct them, and check that they are for the platform that the cluster runs on.",
)
FORBIDDEN = CODES.add(
    "forbidden",
    ERROR,
    "{provider} denied the request {request} for these credentials.",
    "Grant that permission. The check only reads.",
)
TIMEOUT = CODES.add(
    "timeout",
    ERROR,
    "{provider} did not answer the request {request} within {timeout:g} s.",
    "Check the network path from the controller to the cloud's API, or raise the timeout.",
)
CLOUD_ERROR = CODES.add(
    "cloud_error",
    ERROR,
    "The request {request} to {provider} failed: {problem}.",
    "Check the endpoint, region, proxy and CA in the cloud's settings, and that its own command-line client works.",
)
