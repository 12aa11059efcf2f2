"""A survey's abundances, for the whole and for each transect."""

import statistics
from collections import defaultdict
from collections.abc import Iterable, Sequence

from sqlalchemy.orm import Session

from benthoscope.api import ecology as api
from benthoscope.api.ecology import Review
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.ecology import notes
from benthoscope_gateway.ecology.audits import latest_audit, show_audit
from benthoscope_gateway.ecology.corrections import Estimates, corrections_of
from benthoscope_gateway.ecology.counts import CountedFrame, VolumeCounts, found_on
from benthoscope_gateway.ecology.groups import (
    NO_TRANSECT,
    NOT_TRAINED,
    UNMEASURED,
    Density,
    FrameGroup,
    is_seen,
    no_scale,
)
from benthoscope_gateway.ecology.label_rows import ALL, Key

PRECISION = 0.1


def summarise(
    session: Session, volume: t.Volume, counts: VolumeCounts, precision: float = PRECISION
) -> api.Summary:
    tally, audit = _tally(counts.frames), latest_audit(session, volume)
    is_measured = not tally.unmeasured
    review_hold = notes.review_hold(session, volume, counts)
    is_held = bool(review_hold) or not is_measured
    seen = [*filter(is_seen, counts.frames)]
    by_transect = defaultdict(list)
    for frame in seen:
        by_transect[frame.transect or NO_TRANSECT].append(frame)
    whole = FrameGroup(seen, counts, is_held)
    transects = {name: FrameGroup(own, counts, is_held) for name, own in by_transect.items()}
    no_density = review_hold or (no_scale(counts.frames) if is_measured else UNMEASURED)
    corrections = corrections_of(session, audit, counts) if audit and is_measured else None
    keys = {*found_on(counts.frames), *(corrections.labels() if corrections else ())}
    labels = sorted(
        (key for key in keys if key != "all"), key=lambda key: (-whole.found[key], counts.name(key))
    )

    def abundance(key: Key) -> api.Abundance:
        density = whole.density(key)
        if corrections:
            estimates = corrections.of(key, precision)
        else:
            estimates = Estimates(no_total="There is no audit yet" if is_measured else UNMEASURED)
        return api.Abundance(
            label_id=None if key == "all" else key,
            name="All animals" if key == "all" else counts.name(key),
            kind=counts.taxonomy.kind(key) if isinstance(key, int) else None,
            found=whole.found[key],
            found_density=density.value if density else None,
            density_found=density.found if density else None,
            density_area_m2=density.extent if density else None,
            density_frames=density.frames if density else None,
            no_density=None if density else no_density or NOT_TRAINED,
            between_transects=_spread(each.density(key) for each in transects.values()),
            **estimates._asdict(),
        )

    area_m2 = sum(frame.area_m2 or 0 for frame in counts.frames if frame.is_counted)
    return api.Summary(
        level=counts.level,
        precision=precision,
        frames=tally,
        area_m2=area_m2 if area_m2 and is_measured else None,
        no_density=no_density,
        all=abundance(ALL),
        labels=[*map(abundance, labels)],
        transects=[_transect(name, group, labels) for name, group in transects.items()],
        audit=show_audit(session, audit) if audit else None,
        notes=[
            *([f"There are no found densities. {review_hold}"] if review_hold else []),
            *notes.notes_on_frames(session, volume, counts, tally),
            *notes.notes_on_annotations(session, volume, counts),
            *(notes.notes_on_audit(session, audit, corrections) if audit else []),
        ],
    )


def _tally(frames: Sequence[CountedFrame]) -> api.FrameTally:
    usable = [frame for frame in frames if not frame.unusable]
    counted = [frame for frame in usable if frame.is_counted]
    return api.FrameTally(
        all=len(frames),
        unusable=len(frames) - len(usable),
        unmeasured=sum(not frame.is_measured for frame in usable),
        overlapping=len(usable) - len(counted),
        counted=len(counted),
        partly_owned=sum(frame.owned_share < 1 for frame in counted),
        reviewed=sum(frame.is_reviewed for frame in counted),
        unreviewed=sum(frame.review == Review.UNREVIEWED for frame in counted),
        partial=sum(frame.review == Review.PARTIAL for frame in counted),
        scaled=sum(bool(frame.area_m2) for frame in counted),
    )


def _transect(name: str, group: FrameGroup, labels: Sequence[Key]) -> api.Transect:
    """Each count is that of the area beside it. One without a density is of all the frames."""
    animals, densities = group.density(ALL), [group.density(key) for key in labels]
    frames = animals.frames if animals else group.frames
    found = animals.found if animals else group.found[ALL]
    return api.Transect(
        name=name,
        frames=frames,
        area_m2=animals.extent if animals else None,
        found=found,
        found_density=animals.value if animals else None,
        other_frames=group.frames - frames,
        other_found=group.found[ALL] - found,
        found_by_label=[
            density.found if density else group.found[key]
            for key, density in zip(labels, densities, strict=True)
        ],
        area_m2_by_label=[each.extent if each else None for each in densities]
        if group.has_densities
        else None,
        found_density_by_label=[each.value if each else None for each in densities]
        if group.has_densities
        else None,
    )


def _spread(densities: Iterable[Density | None]) -> api.Spread | None:
    known = [density.value for density in densities if density]
    if len(known) < 2:
        return None
    return api.Spread(transects=len(known), mean=statistics.mean(known), sd=statistics.stdev(known))
