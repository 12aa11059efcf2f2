"""Trials of a comparison on three sites whose densities are known."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from support.scenes.sites import Taxon, simulated_dive

TAXA = {
    "even": Taxon(0.3, between=0.3),
    "patchy": Taxon(0.25, between=0.7, patchy=1, clump=2),
    "rare": Taxon(0.04, between=0.5, patchy=0.5, clump=2),
}
# Each site's factor on those densities, and its reviewer's recall.
SITES = {"A": (0.5, 0.6), "B": (1, 0.75), "C": (2, 0.9)}
FALSE_SHARE, AUDITED = 0.03, 30


@dataclass
class Intervals:
    """Their limits as multiples of the truth, by site."""

    limits: dict = field(default_factory=lambda: defaultdict(list))

    def add(self, site, estimate, truth):
        if estimate:
            self.limits[site].append((estimate.low / truth, estimate.high / truth))

    def shown(self):
        every = np.concatenate([*self.limits.values()])
        return {
            "intervals": len(every),
            "coverage": _share_holding(every),
            "by_site": [
                _share_holding(np.array(self.limits[site])) for site in sorted(self.limits)
            ],
            "median_limits": np.median(every, axis=0).round(2).tolist(),
        }


def _share_holding(limits):
    return round(float(((limits[:, 0] <= 1) & (limits[:, 1] >= 1)).mean()), 3)


def _dive_at(site, rng, transects, frames):
    factor, recall = SITES[site]
    taxa = {name: own._replace(density=factor * own.density) for name, own in TAXA.items()}
    shots = simulated_dive(rng, taxa, transects, frames, recall, FALSE_SHARE)
    for shot in shots:
        shot.transect = site + shot.transect
        shot.columns |= {"attributes": {"site": site}, "latitude": None, "longitude": None}
    return shots


def coverage(sites, transects, frames, seeds, in_one_dive=False):
    """Run a trial for each seed. Return the intervals of the found and corrected densities."""
    rows = defaultdict(Intervals)
    densities = {name: taxon.density for name, taxon in TAXA.items()}
    densities["All animals"] = sum(densities.values())
    for rng in map(np.random.default_rng, seeds):
        dives = [_dive_at(site, rng, transects, frames) for site in SITES]
        audited = AUDITED * len(SITES) if in_one_dive else AUDITED
        ids = [
            sites.add("dive", shots, audited=audited, seed=int(rng.integers(2**31)))
            for shots in ([[*chain(*dives)]] if in_one_dive else dives)
        ]
        comparison = sites.compare(*ids, by="site")
        for row in (comparison.all, *comparison.labels):
            for group, cell in zip(comparison.groups, row.groups, strict=True):
                factor, recall = SITES[group.name]
                true = factor * densities[row.name]
                findable = true * (recall + FALSE_SHARE)
                rows[row.name, "found"].add(group.name, cell.found_density, findable)
                rows[row.name, "corrected"].add(group.name, cell.corrected_density, true)
    return {key: own for key, own in sorted(rows.items()) if own.limits}
