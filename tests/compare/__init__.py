"""`make compare`: the real openshift-ansible beside the gate. docs/comparison.md describes it."""
