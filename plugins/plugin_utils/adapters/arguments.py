"""Check a task's arguments against a spec. Ansible 2.9 does this for modules only."""

from __future__ import annotations

from typing import Any, Mapping

from ansible.module_utils.common import validation

from ...module_utils.core.findings import bad_input
from ...module_utils.core.text import suggestion

_FORMS = {"int": "a whole number", "float": "a number", "bool": "true or false", "list": "a list", "dict": "a mapping"}


def validated(arguments: Mapping[str, Any], spec: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    names = {alias: name for name, option in spec.items() for alias in (name, *option.get("aliases", ()))}
    options = {name: option.get("default") for name, option in spec.items()}
    for given, value in arguments.items():
        if given not in names:
            raise bad_input(f"There is no option {given}.", suggestion(given, spec))
        if value is not None:
            options[names[given]] = _converted(given, value, spec[names[given]])
    return options


def _converted(name: str, value: Any, option: Mapping[str, Any]) -> Any:
    try:
        converted = getattr(validation, f"check_type_{option['type']}")(value)
    except (TypeError, ValueError):
        raise bad_input(
            f"The option {name} is not {_FORMS.get(option['type'], 'of the right form')}.",
            "See ansible-doc for its form.",
        ) from None
    if option.get("elements"):
        return [str(item) for item in converted]
    if "choices" in option and converted not in option["choices"]:
        raise bad_input(f"The option {name} cannot be {converted}.", suggestion(str(converted), option["choices"]))
    return converted
