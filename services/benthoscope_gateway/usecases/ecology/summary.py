"""A survey's abundances, for the whole and for each transect."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from benthoscope.api import ecology as api
from benthoscope.api.catalogue import AgentKind
from benthoscope.api.ecology import FrameCounts, Review
from benthoscope.api.review import Decision, Status
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import in_chunks
from benthoscope_gateway.usecases.ecology.audits import abandoned_audits, latest_audit, show_audit
from benthoscope_gateway.usecases.ecology.census import Census
from benthoscope_gateway.usecases.ecology.corrections import ALL, Corrections, Key, corrections_of

PRECISION = 0.1
_NO_TRANSECT = "Survey"


class _Stretch:
    """Counted frames that someone has reviewed."""

    def __init__(self, frames: Sequence[FrameCounts], has_densities: bool) -> None:
        scaled = [frame for frame in frames if frame.area_m2 and has_densities]
        self.frames, self.found, self._on_scaled = len(frames), _found(frames), _found(scaled)
        self.area_m2 = sum(frame.area_m2 or 0 for frame in scaled) or None

    def density(self, key: Key) -> float | None:
        return self._on_scaled[key] / self.area_m2 if self.area_m2 else None


def _found(frames: Iterable[FrameCounts]) -> Counter[Key]:
    found: Counter[Key] = Counter()
    for frame in frames:
        found[ALL] += frame.found
        found.update({each.label_id: each.count for each in frame.labels})
    return found


def summarise(
    session: Session, volume: t.Volume, census: Census, precision: float = PRECISION
) -> api.Summary:
    tally, audit = _tally(census.frames), latest_audit(session, volume)
    is_measured = not tally.unmeasured
    reviewed = [f for f in census.frames if f.is_counted and f.review != Review.UNREVIEWED]
    by_transect = defaultdict(list)
    for frame in reviewed:
        by_transect[frame.transect or _NO_TRANSECT].append(frame)
    whole = _Stretch(reviewed, is_measured)
    transects = {name: _Stretch(frames, is_measured) for name, frames in by_transect.items()}
    corrections = corrections_of(session, audit, census) if audit and is_measured else None
    keys = {*_found(census.frames), *(corrections.labels() if corrections else ())}
    labels = sorted(
        (key for key in keys if key != "all"), key=lambda key: (-whole.found[key], census.name(key))
    )

    def abundance(key: Key) -> api.Abundance:
        reason = "There is no audit yet" if is_measured else "Overlap has not been checked yet"
        empty = dict.fromkeys(("total", "density", "recall", "more_units", "no_total"))
        return api.Abundance(
            label_id=None if key == "all" else key,
            name="All animals" if key == "all" else census.name(key),
            found=whole.found[key],
            found_density=whole.density(key),
            between_transects=_spread([each.density(key) for each in transects.values()]),
            **empty | (corrections.of(key, precision) if corrections else {"no_total": reason}),
        )

    area_m2 = sum(frame.area_m2 or 0 for frame in census.frames if frame.is_counted)
    return api.Summary(
        level=census.level,
        precision=precision,
        frames=tally,
        area_m2=area_m2 if area_m2 and is_measured else None,
        all=abundance(ALL),
        labels=[*map(abundance, labels)],
        transects=[_transect(name, stretch, labels) for name, stretch in transects.items()],
        audit=show_audit(session, audit, census.frames) if audit else None,
        notes=_notes(session, census, tally, corrections)
        + _audit_notes(session, audit, corrections),
    )


def _tally(frames: Sequence[FrameCounts]) -> api.FrameTally:
    usable = [frame for frame in frames if not frame.unusable]
    counted = [frame for frame in usable if frame.is_counted]
    return api.FrameTally(
        all=len(frames),
        unusable=len(frames) - len(usable),
        unmeasured=sum(not frame.is_measured for frame in usable),
        overlapping=len(usable) - len(counted),
        counted=len(counted),
        unreviewed=sum(frame.review == Review.UNREVIEWED for frame in counted),
        partial=sum(frame.review == Review.PARTIAL for frame in counted),
        scaled=sum(bool(frame.area_m2) for frame in counted),
    )


def _transect(name: str, stretch: _Stretch, labels: Sequence[Key]) -> api.Transect:
    return api.Transect(
        name=name,
        frames=stretch.frames,
        area_m2=stretch.area_m2,
        found=stretch.found[ALL],
        found_density=stretch.density(ALL),
        found_by_label=[stretch.found[key] for key in labels],
        found_density_by_label=[stretch.density(key) or 0 for key in labels]
        if stretch.area_m2
        else None,
    )


def _spread(densities: Iterable[float | None]) -> api.Spread | None:
    known = [density for density in densities if density is not None]
    if len(known) < 2:
        return None
    return api.Spread(transects=len(known), mean=statistics.mean(known), sd=statistics.stdev(known))


def _notes(
    session: Session, census: Census, tally: api.FrameTally, corrections: Corrections | None
) -> list[str]:
    def count(*conditions: ColumnElement[bool]) -> int:
        regions = select(func.count(t.Region.id)).where(*conditions)
        chunks = in_chunks(frame.id for frame in census.frames if frame.is_counted)
        return sum(session.scalar(regions.where(t.Region.image_id.in_(c))) or 0 for c in chunks)

    by_people = (
        select(t.Verdict.id)
        .filter_by(region_id=t.Region.id, decision=Decision.ACCEPT)
        .join(t.Agent)
        .where(t.Agent.kind.in_([AgentKind.PERSON, AgentKind.IMPORTED]))
    )
    unseen = count(t.Region.status == Status.ACCEPTED, ~by_people.exists())
    undecided = count(t.Region.status.in_([Status.DISPUTED, Status.UNSURE]))
    counts = {
        "Frames not yet checked for overlap, which counts animals twice": tally.unmeasured,
        "Unreviewed frames, which found densities leave out": tally.unreviewed,
        "Frames that are only partly reviewed": tally.partial,
        "Frames without a scale, which densities leave out": tally.scaled
        and tally.counted - tally.scaled,
        "Frames added after the audit was drawn, which totals leave out": corrections
        and tally.counted - len(corrections.counted.image_ids),
        "Annotations that only models or programs have accepted": unseen,
        "Disputed or unsure regions, which are not counted": undecided,
    }
    return [f"{what}: {n:,}" for what, n in counts.items() if n]


def _audit_notes(
    session: Session, audit: t.Audit | None, corrections: Corrections | None
) -> list[str]:
    has_labels = corrections and corrections.labels() - {None}
    counts = {
        "Earlier audits, which were set aside": audit and abandoned_audits(session, audit),
        "Audit marks without a label, which no label's total includes": corrections
        and has_labels
        and corrections.counted.marked(None),
    }
    return [f"{what}: {n:,}" for what, n in counts.items() if n]
