"""How often a comparison's 95% intervals hold the true densities of three generated sites.

Each trial stores a dive for each site in a database, with its annotations and its audit, and runs
the gateway's comparison on them. A simulated reviewer finds 60%, 75% or 90% of the animals, and
adds 3% of false ones. A simulated auditor sees every animal. Corrected densities are judged against
the site's true density, and found ones against what that reviewer would find on the whole site.
"""

import argparse
import json
import tempfile
from pathlib import Path

from support.scenes.sites import Sites
from support.scenes.three_sites import coverage


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--transects", type=int, default=3, help="At each site.")
    parser.add_argument("--frames", type=int, default=16, help="On a mean transect.")
    parser.add_argument("--trials", type=int, default=500)
    parser.add_argument("--one-dive", action="store_true", help="The sites share one audit.")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        design = arguments.transects, arguments.frames, range(arguments.trials), arguments.one_dive
        rows = coverage(Sites.in_folder(Path(folder)), *design)
    for (taxon, figure), own in rows.items():
        print(json.dumps({"taxon": taxon, "figure": figure} | own.shown()))


if __name__ == "__main__":
    main()
