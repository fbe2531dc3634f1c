"""Read and format times, always in UTC."""

from __future__ import annotations

from datetime import datetime, timezone
from email.utils import parsedate_to_datetime


def utc_now() -> datetime:
    return datetime.now(timezone.utc)


def from_timestamp(text: str) -> datetime:
    """Parse a Kubernetes timestamp, with or without microseconds."""
    return datetime.fromisoformat(text[:19]).replace(tzinfo=timezone.utc)


def from_http_date(text: str | None) -> datetime | None:
    try:
        moment = parsedate_to_datetime(text or "")
    except (TypeError, ValueError):
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=timezone.utc)
