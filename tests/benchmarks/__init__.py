"""`make bench`: the gate against baselines built from stock modules. docs/performance.md has the method."""
