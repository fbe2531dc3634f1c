"""Send requests to a cloud's API with a timeout."""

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
    """A cloud's API.

    `diagnose` maps a client library's exception to a finding's code. The exception's text is never shown, because it
    may quote the credentials.
    """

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
        """Return all items of a paged list. `page` takes a marker, and returns one page and the next marker."""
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
    """Return the names of an exception's classes, so that it can be identified without importing its library."""
    return {kind.__name__ for kind in type(error).__mro__}
