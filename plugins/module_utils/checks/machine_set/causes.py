"""Classify a provider's error message by its cause."""

from __future__ import annotations

import re
from typing import Pattern


def _any_of(*patterns: str) -> Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_HTTP_STATUS = r"(?:status ?code|error)\W+"
_LOGIN = _any_of(
    "unable to login|incorrect user name or password|InvalidLogin|NotAuthenticated",
    "AuthFailure|InvalidClientTokenId|SignatureDoesNotMatch|UnrecognizedClient",
    "WebIdentityErr|AccessDenied|not authorized",
    r"AADSTS\d|AuthorizationFailed|invalid_client|invalid_grant|Authentication failed|Unauthorized",
    rf"{_HTTP_STATUS}40[13]\b",
    "x509: ",
    r"secrets? \S+ (?:not found|does not have)",
)
_NETWORK = _any_of(
    r"timeout|timed out|deadline exceeded|connection (?:refused|reset)|no such host|no route to host|\bEOF\b",
    "dial tcp|network is unreachable|InternalError|RetryableError",
    rf"{_HTTP_STATUS}(?:429|5\d\d)\b|Service Unavailable|Bad Gateway|Internal Server Error",
    "Throttl|RequestLimitExceeded|rate ?limit|TooManyRequests",
)
_SHORTAGE = _any_of(
    r"quota|capacity\b(?! is larger)|exceeded|exhausted|(?:not|n't) (?:have )?enough",
    "AllocationFailed|SkuNotAvailable|SpotMaxPriceTooLow|Spot request price|No valid host",
)
_UNDER_WAY = _any_of("has not (?:finished|completed)|is still in provisioning state|^Waiting (?:on|for)|requeue in")
_BAD_REFERENCE = _any_of(
    r"not ?found|does not exist|\bno \w+(?: \w+)? (?:was |were )?found|unable to (?:get|find)|multiple \w+",
    "invalid|not supported|can't resize",
)


def is_login_error(message: str) -> bool:
    """Whether the platform rejects the provider's credentials, or the provider rejects the platform's certificate."""
    # vSphere also says "unable to login" when it cannot connect.
    return bool(_LOGIN.search(message)) and not is_temporary(message)


def is_temporary(message: str) -> bool:
    """Whether the cause may end by itself, as a shortage or an outage does."""
    # Ignore quoted object names, which could contain any word.
    words = re.sub(r"""(['"])[\w./-]+\1""", "", message)
    return any(pattern.search(words) for pattern in (_NETWORK, _SHORTAGE, _UNDER_WAY))


def is_under_way(message: str) -> bool:
    return bool(_UNDER_WAY.search(message))


def is_permanent(message: str) -> bool:
    """Whether the providerSpec names something that the platform lacks or refuses."""
    return bool(_BAD_REFERENCE.search(message)) and not is_temporary(message)
