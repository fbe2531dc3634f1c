"""The stages of a join, and how long each may take."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import Enum
from typing import Any, Mapping, Sequence

from ...core.findings import Code, Finding
from . import codes

AT_ONCE = timedelta()
SOON = timedelta(minutes=2)
READY_WITHIN, CONFIG_WITHIN = timedelta(minutes=5), timedelta(minutes=15)
# The time allowed until the first CSR. Bare metal tests its hardware and is installed first. Windows is set up over
# ssh.
BOOT_WITHIN, WINDOWS_BOOT_WITHIN, METAL_BOOT_WITHIN = (timedelta(minutes=minutes) for minutes in (10, 25, 45))


class Stage(Enum):
    MACHINE = "machine"
    CLIENT_REQUEST = "client request"
    NODE = "node"
    SERVING_REQUEST = "serving request"
    READY = "Ready"
    CONFIG = "config"
    # Only a 4.x master goes through these stages.
    CERTIFICATES = "certificates"
    REVISION = "revision"
    MEMBER = "etcd member"
    VOTER = "etcd voter"
    OLD_MEMBER = "old member"
    STATIC_PODS = "static pods"
    JOINED = "joined"

    @property
    def order(self) -> int:
        return list(Stage).index(self)


@dataclass(frozen=True)
class JoinProgress:
    stage: Stage
    """The first stage that is not done."""
    code: Code
    since: datetime | None = None
    """When the stage began, if an object says so."""
    facts: Mapping[str, Any] = field(default_factory=dict)
    patience: timedelta = SOON
    """The stage is overdue after this time."""
    is_final: bool = False
    """Whether it ends the wait."""
    earlier: Mapping[Stage, datetime] = field(default_factory=dict)
    """When the earlier stages began, where the objects have a timestamp for that."""
    asides: Sequence[Finding] = ()

    @property
    def has_joined(self) -> bool:
        return self.stage is Stage.JOINED

    @property
    def can_change(self) -> bool:
        return not self.has_joined and self.code.name != codes.MACHINE_FAILED.name
