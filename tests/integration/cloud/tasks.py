"""The check in this process, with the module's options and defaults."""

from tests.lab.in_process import as_task

# Long enough for a machine that is busy with other tests.
PATIENT = 60


def check(provider, sources, target, **options):
    options = {"provider": provider, "sources": sources, "target": target, "timeout": PATIENT, **options}
    return as_task("security_group", options).results[0].findings


def names(findings):
    return [finding.name for finding in findings]
