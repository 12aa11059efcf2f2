"""Why a survey has no densities yet, and what else a reader of its figures must know."""

from collections import Counter
from collections.abc import Sequence

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from benthoscope.api.catalogue import AgentKind, SkipKind
from benthoscope.api.ecology import FrameTally, ReviewBasis
from benthoscope.api.frames import HOLD_REASONS
from benthoscope.api.review import Decision, Status
from benthoscope.images.file_kinds import looks_like_video
from benthoscope.labels.taxonomy import Taxonomy, listed
from benthoscope.wording import counted as in_words
from benthoscope_gateway.annotations.duplicates import count_surplus
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.ecology.audits import abandoned_audits
from benthoscope_gateway.ecology.corrections import Corrections
from benthoscope_gateway.ecology.counts import CountedFrame, VolumeCounts
from benthoscope_gateway.ecology.review_facts import annotated_by_hand
from benthoscope_gateway.frames.census import CountedAnimal
from benthoscope_gateway.frames.overlap.unmatched import notes_on_unmatched
from benthoscope_gateway.frames.path import rules_of
from benthoscope_gateway.frames.scale.camera_wording import notes_on_cameras
from benthoscope_gateway.jobs.finishing import is_waiting

_MOST_VIDEOS = 5
_HOW_TO_REVIEW = (
    "Review a detector's candidates and choose Finish the review, or mark the frames that you "
    "have searched yourself as fully searched"
)


def review_hold(session: Session, volume: t.Volume, counts: VolumeCounts) -> str | None:
    """Say why the reviewed frames cannot give a density yet, and what to do about it."""
    if unfinished := unfinished_imports(session, volume):
        return unfinished
    counted = [frame for frame in counts.frames if frame.is_counted]
    given_up = _partial_imports(session, volume, was_given_up=True)
    if given_up and not any(frame.is_reviewed for frame in counted):
        return (
            f"The import of {listed(given_up, 3)} was given up, so any frame may lack some of its "
            "animals. Import it again to finish it, or review the frames here"
        )
    left_out = _with_animals_left_out(counts)
    if names := _open_imports(session, volume, left_out):
        return (
            f"It is not known which images were searched for {listed(names, 3)}. Say so under "
            "Results, or with `benthoscope volume searched`"
        )
    # The images of a search are chosen without regard to what they hold.
    if not counts.reviews.facts.finished_searches:
        if drawn := _count_open_drawings(session, counts.frames, left_out):
            return (
                f"It is not known whether every animal was marked on {in_words(drawn, 'frame')} "
                "with drawings. In the table of images, mark all frames that you have searched "
                "as fully searched, the empty ones too, and others with drawings as not reviewed"
            )
        reviewed = [frame for frame in counted if frame.is_reviewed]
        if reviewed and left_out and not any(frame.found for frame in reviewed):
            return f"Only empty frames are reviewed, though others hold animals. {_HOW_TO_REVIEW}"
    if not any(frame.is_reviewed for frame in counted):
        return f"No counted frame is reviewed yet. {_HOW_TO_REVIEW}"
    return None


def _with_animals_left_out(counts: VolumeCounts) -> set[int]:
    """Return the frames that are not reviewed, and have annotations that may be in no density."""
    unreviewed = {frame.id: frame for frame in counts.frames if not frame.is_reviewed}
    return {
        sighting.image_id
        for animal in counts.census.animals
        for sighting in animal.sightings
        if (frame := unreviewed.get(sighting.image_id)) and not frame.unusable
        if frame.is_counted or animal.image_id in unreviewed
    }


def _count_open_drawings(
    session: Session, frames: Sequence[CountedFrame], left_out: set[int]
) -> int:
    """Count the frames annotated by hand that are marked neither as searched nor as not reviewed.

    A density with them may be too low, since she may have drawn only a few of their animals. So
    may one without them, since the marked frames may be mostly the empty ones.
    """
    # Beside an import, a circle on some other frame is more likely a slip or a passing find.
    if any(frame.reviewed_by == ReviewBasis.IMPORT for frame in frames if frame.is_counted):
        return 0
    ids = (f.id for f in frames if f.id in left_out and not f.review_withdrawn)
    return len(annotated_by_hand(session, among(t.Region.image_id, ids)))


def unfinished_imports(session: Session, volume: t.Volume) -> str | None:
    """Say which imports have stored only a part of their annotations, if any have."""
    if not (names := _partial_imports(session, volume, was_given_up=False)):
        return None
    return (
        f"The import of {listed(names, 3)} is unfinished. If it is no longer running, retry it, "
        "import the same again, or give it up"
    )


def given_up_imports(session: Session, volume: t.Volume) -> list[str]:
    """Return a note on the imports that will stay partial, if there are any."""
    if not (names := _partial_imports(session, volume, was_given_up=True)):
        return []
    return [
        f"The import of {listed(names, 3)} was given up, so some of its annotations are missing"
    ]


def _partial_imports(session: Session, volume: t.Volume, was_given_up: bool) -> list[str]:
    partial = select(t.Import.name).filter_by(volume_id=volume.id, is_finished=False)
    return sorted(set(session.scalars(partial.filter_by(was_given_up=was_given_up))))


def _open_imports(session: Session, volume: t.Volume, image_ids: set[int]) -> list[str]:
    """Return the names of the unanswered imports that list any of those images."""
    listings = (
        select(t.Import.name, t.ImportImage.image_id)
        .join(t.ImportImage)
        .where(t.Import.volume_id == volume.id, t.Import.searched.is_(None))
        .where(t.ImportImage.is_listed)
    )
    return sorted({name for name, key in session.execute(listings) if key in image_ids})


def notes_on_frames(
    session: Session, volume: t.Volume, counts: VolumeCounts, tally: FrameTally
) -> list[str]:
    counted = [frame for frame in counts.frames if frame.is_counted]
    holds = Counter(frame.scale_hold for frame in counted if frame.scale_hold)
    by_search = {frame.id for frame in counted if frame.reviewed_by == ReviewBasis.SEARCH}
    finished_by_people = (
        select(t.TaskImage.image_id)
        .join(t.Task)
        .join(t.Agent, t.Agent.id == t.TaskImage.reviewed_by_id)
        .where(t.Task.volume_id == volume.id, t.Agent.kind == AgentKind.PERSON)
    )
    # Where no frame has a scale, the summary says so in place of the densities.
    without_scale = tally.counted - tally.scaled - holds.total() if tally.scaled else 0
    others = "Other frames" if holds else "Frames"
    notes = _nonzero_notes(
        {
            "Frames not yet measured for overlap, laser dots and surround": tally.unmeasured,
            "Unreviewed frames, which found densities leave out": tally.unreviewed,
            "Partly reviewed frames, which found densities leave out": tally.partial,
            "Frames whose review a model or program finished, not a person": len(
                by_search - set(session.scalars(finished_by_people))
            ),
            "Candidates that nobody has answered on reviewed frames, so that found densities lack "
            "any animals among them": _unanswered_candidates(session, volume, by_search),
            **{
                f"Frames that have no scale, because {HOLD_REASONS[hold]}": count
                for hold, count in holds.items()
            },
            f"{others} without a scale, which densities leave out": without_scale,
            "Frames whose overlap with another was ruled out on inspection": sum(
                bool(frame.distinct_from_ids) for frame in counted
            ),
        }
    )
    if not rules_of(volume).checks_overlap:
        notes.append("The check for overlap is switched off, so every usable frame counts whole")
    else:
        notes += notes_on_unmatched(session, volume, counts.frames)
    return _notes_on_videos(session, volume) + notes + notes_on_cameras(volume, counted)


def _notes_on_videos(session: Session, volume: t.Volume) -> list[str]:
    """Name the videos that end early, are damaged, or could not be read at all."""
    skipped = select(t.SkippedFile.filename, t.SkippedFile.reason)
    skipped = skipped.filter_by(volume_id=volume.id, kind=SkipKind.UNREADABLE)
    reasons = {name: why for name, why in session.execute(skipped) if looks_like_video(name)}
    names = sorted(reasons)
    notes = [
        f"The seabed of {name} is incomplete, and what is missing is in no count or area: "
        f"{reasons[name]}"
        for name in names[:_MOST_VIDEOS]
    ]
    return notes + _nonzero_notes(
        {"Further videos whose seabed is incomplete": len(names[_MOST_VIDEOS:])}
    )


def _unanswered_candidates(session: Session, volume: t.Volume, image_ids: set[int]) -> int:
    """Count what still waits on those images from the searches whose review was finished."""
    is_of_its_task = (t.Task.job_id == t.Score.job_id) & (t.Task.round == t.Score.round)
    is_its_outcome = (t.TaskImage.task_id == t.Task.id) & (
        t.TaskImage.image_id == t.Region.image_id
    )
    waiting = (
        select(func.count(t.Region.id.distinct()))
        .join_from(t.Region, t.Score, t.Score.region_id == t.Region.id)
        .join(t.Task, is_of_its_task)
        .join(t.TaskImage, is_its_outcome)
        .where(t.Task.volume_id == volume.id, t.TaskImage.reviewed_by_id.is_not(None))
        .where(among(t.Region.image_id, image_ids), *is_waiting())
    )
    return session.scalars(waiting).one()


def notes_on_annotations(session: Session, volume: t.Volume, counts: VolumeCounts) -> list[str]:
    def count(*conditions: ColumnElement[bool]) -> int:
        regions = select(func.count(t.Region.id)).where(*conditions)
        usable = (frame.id for frame in counts.frames if not frame.unusable)
        return session.scalars(regions.where(among(t.Region.image_id, usable))).one()

    by_people = (
        select(t.Verdict.id)
        .filter_by(region_id=t.Region.id, decision=Decision.ACCEPT)
        .join(t.Agent)
        .where(t.Agent.kind.in_([AgentKind.PERSON, AgentKind.IMPORTED]))
    )
    unseen = count(t.Region.status == Status.ACCEPTED, ~t.Region.is_bulk, ~by_people.exists())
    is_undecided = t.Region.status.in_([Status.DISPUTED, Status.UNSURE])
    notes = given_up_imports(session, volume) + _notes_on_bulk(counts.census.animals)
    if surplus := count_surplus(session, volume.id):
        notes.append(
            f"Annotations that are likely duplicates, and are included in the counts: {surplus:,}. "
            "Check them on the Duplicates page"
        )
    return notes + _nonzero_notes(
        {
            "Annotations that only models or programs have accepted": unseen,
            "Animals whose annotations in several frames have labels that disagree, and which "
            "count under the most frequent": sum(
                _has_rival_labels(animal, counts.taxonomy) for animal in counts.census.animals
            ),
            "Annotations beyond the near strip of every frame, which are not counted": (
                sum(frame.annotations for frame in counts.frames if not frame.unusable)
                - sum(
                    counts.census.frames[sighting.image_id].is_usable
                    for animal in counts.census.animals
                    for sighting in animal.sightings
                )
            ),
            "Disputed or unsure regions, which are not counted": count(
                is_undecided, ~t.Region.on_annotation
            ),
        }
    )


def _notes_on_bulk(animals: Sequence[CountedAnimal]) -> list[str]:
    if not (in_bulk := [animal for animal in animals if animal.is_bulk]):
        return []
    sightings = sum(len(animal.sightings) for animal in in_bulk)
    return [
        "Animals that only a detector has accepted, in bulk after a check of a sample: "
        f"{len(in_bulk):,}" + (f", in {sightings:,} sightings" if sightings > len(in_bulk) else "")
    ]


def _has_rival_labels(animal: CountedAnimal, taxonomy: Taxonomy) -> bool:
    return any(
        not any(taxonomy.covers(label, own) for own in animal.label_ids)
        for sighting in animal.sightings[1:]
        for label in sighting.label_ids
    )


def notes_on_audit(session: Session, audit: t.Audit, corrections: Corrections | None) -> list[str]:
    has_labels = corrections and corrections.labels() - {None}
    return _nonzero_notes(
        {
            "Earlier audits, which were set aside": abandoned_audits(session, audit),
            "Audit marks without a label, which no label's total includes": (
                corrections.counted.marked(None) if corrections and has_labels else 0
            ),
            "Images or tiles that have come into the audit's sample since, and wait for it": (
                corrections.counted.newcomers if corrections else 0
            ),
        }
    )


def _nonzero_notes(counts: dict[str, int]) -> list[str]:
    return [f"{what}: {count:,}" for what, count in counts.items() if count]
