"""Run the check in this process, with the module's options and defaults."""

from ansible_collections.scaleup.preflight.plugins.module_utils.cloud.check import check_task
from ansible_collections.scaleup.preflight.plugins.module_utils.findings import Result
from ansible_collections.scaleup.preflight.plugins.modules.security_group import OPTIONS

# Long enough for a machine that is busy with other tests.
PATIENT = 60


def check(provider, sources, target, **options):
    defaults = {name: option.get("default") for name, option in OPTIONS.items()}
    params = {**defaults, "provider": provider, "sources": sources, "target": target, "timeout": PATIENT, **options}
    return Result.of("security_group", lambda: check_task(params)).findings


def names(findings):
    return [finding.name for finding in findings]
