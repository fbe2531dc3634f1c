"""Render the HTML templates."""

from __future__ import annotations

import functools
from pathlib import Path

import jinja2

from ...module_utils.core.text import few
from .causes import split_command

MOST_SUBJECTS = 12


def render(name: str, **values: object) -> str:
    return _environment().get_template(name).render(**values)


def load() -> None:
    """Compile the templates now. A process that is forked afterwards need not do it again."""
    for name in _environment().list_templates():
        _environment().get_template(name)


@functools.lru_cache(maxsize=None)
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(str(Path(__file__).parent / "templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(few=lambda names: few(names, MOST_SUBJECTS), split_command=split_command)
    return environment
