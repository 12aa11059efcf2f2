"""Each taxon's density in each group, as found and as the audits correct it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from benthoscope.api import comparison as api
from benthoscope.ecology.estimation import Estimate
from benthoscope.ecology.ratios import density_interval, with_errors
from benthoscope_gateway.comparison.units import Group, Share
from benthoscope_gateway.ecology.groups import NO_SCALE, NOT_TRAINED, Density
from benthoscope_gateway.ecology.label_rows import Key

_NO_FRAMES = "There are no counted frames"


class Densities(NamedTuple):
    basis: api.DensityBasis
    groups: list[api.GroupDensity]


def densities_of(groups: Sequence[Group], key: Key) -> Densities:
    """A corrected density beside a found one would make a group look richer for its audit."""
    cells = [_in_group(group, key) for group in groups]
    is_corrected = any(cell.corrected_density for cell in cells) and all(
        cell.corrected_density or not cell.found_density for cell in cells
    )
    for cell in cells:
        cell.density = cell.corrected_density if is_corrected else cell.found_density
        cell.no_density = None if cell.density else cell.no_density
    return Densities(api.DensityBasis.CORRECTED if is_corrected else api.DensityBasis.FOUND, cells)


def _in_group(group: Group, key: Key) -> api.GroupDensity:
    by_share = [_found_densities(share, key) for share in group.shares]
    densities = [density for own in by_share for density in own]
    counts, areas = [each.found for each in densities], [each.extent for each in densities]
    found = sum(unit.frames.found[key] for share in group.shares for unit in share.units)
    has_looked = any(share.has_count(own, key) for share in group.shares for own in share.sets())
    corrected, no_correction = _corrected(group, [*map(bool, by_share)], key)
    return api.GroupDensity(
        density=None,
        no_density=_no_density(group, key),
        found=found if found or has_looked else None,
        found_density=_estimate(counts, areas) if densities else None,
        density_found=sum(counts) if densities else None,
        density_area_m2=sum(areas) if densities else None,
        corrected_density=corrected,
        no_correction=no_correction,
    )


def _found_densities(share: Share, key: Key) -> list[Density]:
    return [own for unit in share.units if (own := share.density(unit, key))]


def _no_density(group: Group, key: Key) -> str:
    """Give the first volume's reason."""
    share = next((share for share in group.shares if share.units), None)
    if share is None:
        return _NO_FRAMES
    reason = share.volume.no_density or share.doubt or share.volume.naming.doubt_about(key)
    if not reason and not any(own.is_reviewed for own in share.sets()):
        reason = "No frame of this group is reviewed yet"
    if not reason and not any(unit.frames.has_densities for unit in share.units):
        reason = NO_SCALE
    return group.reason(share, reason or NOT_TRAINED)


def _corrected(
    group: Group, has_found: Sequence[bool], key: Key
) -> tuple[api.GroupEstimate | None, str | None]:
    """Every volume that adds to the found density must have a total from its own audit.

    That total is shared out among the volume's transects as the known animals are, so the spread
    between them is that of the corrected counts. The audits' errors are then added to it.
    """
    counts: list[float] = []
    areas: list[float] = []
    totals, known, reasons = [], 0, []
    for share, is_needed in zip(group.shares, has_found, strict=True):
        if not (units := [unit for unit in share.units if unit.area_m2]):
            continue
        total, no_total = share.audited(key)
        if total is None:
            reasons.append(group.reason(share, no_total or ""))
            if is_needed:
                return None, reasons[-1]
            continue
        own_known, own_areas = [unit.known(key) for unit in units], [u.area_m2 for u in units]
        weights = np.array(own_known if any(own_known) else own_areas, float)
        counts += (total.value * weights / weights.sum()).tolist()
        areas += own_areas
        known += sum(own_known)
        totals.append(total)
    if not totals:
        return None, reasons[0] if reasons else _no_density(group, key)
    weight = max(sum(counts) / max(known, 1), 1)
    return _estimate(counts, areas, weight, totals), None


def _estimate(
    counts: Sequence[float],
    areas: Sequence[float],
    weight: float = 1,
    audited: Sequence[Estimate] = (),
) -> api.GroupEstimate:
    value, area = sum(counts) / sum(areas), sum(areas)
    if len(counts) == 1:
        return api.GroupEstimate(value=value, low=None, high=None, transects=1)
    between = density_interval(np.array(counts, float), np.array(areas), weight, bool(audited))
    errors = (Estimate(*(each / area for each in total)) for total in audited)
    _, low, high = with_errors(between._replace(value=value), errors)
    return api.GroupEstimate(value=value, low=low, high=high, transects=len(counts))
