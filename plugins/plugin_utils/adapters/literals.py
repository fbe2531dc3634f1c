"""Read a rendered template as the Ansible releases that run openshift-ansible do."""

from __future__ import annotations

import ast
import re
from typing import Any

_ENDS_IN_TEXT_FILTER = re.compile(r"\|\s*(string|to_json|to_nice_json|to_yaml|to_nice_yaml|ppretty|json)\s*\}\}\s*$")
_JSON_WORDS = {"true": True, "false": False, "null": None}


class _JsonWords(ast.NodeTransformer):
    def visit_Name(self, node: ast.Name) -> ast.AST:
        return ast.Constant(_JSON_WORDS[node.id]) if node.id in _JSON_WORDS else node


def as_playbook_reads(template: str, rendered: Any) -> Any:
    """Return the list or mapping that a template's text spells, and any other value unchanged.

    Ansible did this itself until ansible-core 2.19. The playbooks run on older releases, and inventories rely on it.
    """
    is_literal = isinstance(rendered, str) and rendered.startswith(("[", "{"))
    if not is_literal or _ENDS_IN_TEXT_FILTER.search(template):
        return rendered
    try:
        return ast.literal_eval(_JsonWords().visit(ast.parse(rendered, mode="eval")))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return rendered
