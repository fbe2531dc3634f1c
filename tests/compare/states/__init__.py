"""Every state, by its name."""

from tests.compare.states import gluster, masters, members, nodes, packages, workers

STATES = {state.name: state for part in (workers, packages, nodes, gluster, masters, members) for state in part.STATES}
