"""Sort a provider's error message by its kind of cause."""

from __future__ import annotations

import re
from typing import Pattern


def _any_of(*patterns: str) -> Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_HTTP_STATUS = r"(?:status ?code|error)\W+"
_LOGIN = _any_of(
    "unable to login|incorrect user name or password|InvalidLogin|NotAuthenticated",
    "AuthFailure|InvalidClientTokenId|SignatureDoesNotMatch|UnrecognizedClient|WebIdentityErr|AccessDenied",
    r"AADSTS\d|AuthorizationFailed|invalid_client|invalid_grant|Authentication failed|Unauthorized",
    rf"{_HTTP_STATUS}40[13]\b",
    "x509: ",
    r"secrets? \S+ (?:not found|does not have)",
)
_NETWORK = _any_of(
    r"timeout|timed out|deadline exceeded|connection (?:refused|reset)|no such host|no route to host|\bEOF\b",
    rf"{_HTTP_STATUS}(?:429|5\d\d)\b|Service Unavailable|Bad Gateway|Internal Server Error",
    "Throttl|RequestLimitExceeded|rate ?limit|TooManyRequests",
)
_SHORTAGE = _any_of(
    "quota|capacity(?! is larger)|exceeded|exhausted",
    "AllocationFailed|SkuNotAvailable|SpotMaxPriceTooLow|No valid host",
)
_UNDER_WAY = _any_of("has not (?:finished|completed)", "Waiting ?(?:on|for)")
_MISNAMED = _any_of(
    r"not ?found|does not exist|\bno \w+(?: \w+)? (?:was |were )?found|unable to (?:get|find)|multiple \w+",
    "invalid|not supported|can't resize",
)


def is_login_error(message: str) -> bool:
    """Whether the platform refuses the provider's credentials, or the provider the platform's certificate."""
    # vSphere also says "unable to login" when it cannot connect.
    return bool(_LOGIN.search(message)) and not _NETWORK.search(message)


def is_temporary(message: str) -> bool:
    """Whether the cause may end by itself, as a shortage or an outage does."""
    return any(pattern.search(message) for pattern in (_NETWORK, _SHORTAGE, _UNDER_WAY))


def is_under_way(message: str) -> bool:
    return bool(_UNDER_WAY.search(message))


def is_permanent(message: str) -> bool:
    """Whether the providerSpec names something that the platform lacks or refuses."""
    return bool(_MISNAMED.search(message)) and not is_temporary(message)
