"""One request to a cloud, within its limit."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Any, Callable, TypeVar

from ...core.findings import Code, Stop
from ...core.waiting import Overdue, within
from .errors import CLOUD_ERROR, TIMEOUT

T = TypeVar("T")

PAGE_SIZE = 1000
MOST_PAGES = 200


@dataclass(frozen=True)
class Api:
    """`diagnose` names a client library's exception. Its text is never shown: it may quote the credentials."""

    provider: str
    timeout: float
    diagnose: Callable[[Exception], tuple[Code, dict[str, Any]]]

    def ask(self, request: str, work: Callable[[], T]) -> T:
        try:
            return within(self.timeout, work)
        except Overdue:
            raise self.stop(TIMEOUT, request) from None
        except Stop:
            raise
        except Exception as error:
            code, evidence = self.diagnose(error)
            raise self.stop(code, request, **evidence) from None

    def pages(self, request: str, page: Callable[[str | None], tuple[list[Any], str | None]]) -> list[Any]:
        """All items of a list. `page` takes a marker, and returns some items and the marker of the rest."""
        items: list[Any] = []
        marker: str | None = None
        for _ in range(MOST_PAGES):
            some, marker = self.ask(request, partial(page, marker))
            items += some
            if not marker:
                return items
        raise self.stop(CLOUD_ERROR, request, problem=f"the list has not ended after {MOST_PAGES} pages")

    def stop(self, code: Code, request: str, **evidence: Any) -> Stop:
        return Stop(
            code.about(self.provider, provider=self.provider, request=request, timeout=self.timeout, **evidence)
        )


def kinds(error: Exception) -> set[str]:
    """The names of an exception's classes, by which it can be told apart without importing its library."""
    return {kind.__name__ for kind in type(error).__mro__}
