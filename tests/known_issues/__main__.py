"""Compare the table of known_issues with a checkout of openshift/cincinnati-graph-data."""

import argparse
import sys
from pathlib import Path

from tests.lab.tools import REPO


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    checkout = parser.parse_args().checkout.expanduser()
    if not (checkout / "blocked-edges").is_dir() or not (checkout / "internal-channels/fast.yaml").is_file():
        sys.exit(f"{checkout} is not a checkout of openshift/cincinnati-graph-data. Give one as GRAPH_DATA.")
    sys.path.insert(0, str(REPO / "collections"))
    from tests.known_issues.graph_data import problems_with

    problems = problems_with(checkout)
    print("\n".join(problems) or "The table agrees with the graph data, and every risk is sorted.")
    sys.exit(1 if problems else 0)


if __name__ == "__main__":
    main()
