"""Every state, by its name."""

from tests.compare.states import gluster, masters, members, nodes, packages, pulls, variables, workers

_PARTS = (workers, pulls, packages, nodes, variables, gluster, masters, members)
STATES = {state.name: state for part in _PARTS for state in part.STATES}
