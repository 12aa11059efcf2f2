"""A paragraph for a paper, which says only what the records show."""

from collections import Counter
from collections.abc import Iterator

from benthoscope.api.ecology import Audit, ReviewBasis
from benthoscope.api.frames import HOLD_REASONS, ScaleSource
from benthoscope.api.review import OutlineSource
from benthoscope.labels.taxonomy import OBJECT
from benthoscope.models.detector_folder import Manifest, Origin
from benthoscope.wording import counted
from benthoscope_gateway.bulk.wording import in_a_paper
from benthoscope_gateway.frames.scale.camera_wording import describe_slight_tilts, describe_tilts
from benthoscope_gateway.jobs.methods import method_of
from benthoscope_gateway.reports.credits import by_kind
from benthoscope_gateway.reports.history import History, Run
from benthoscope_gateway.reports.methods.cover import describe_cover
from benthoscope_gateway.reports.methods.navigation import describe_navigation
from benthoscope_gateway.reports.survey import Survey
from benthoscope_gateway.reports.wording import figure

_MOST_NAMED = 5
_REVIEWS = {
    ReviewBasis.MARKED: "marked as fully searched",
    ReviewBasis.IMPORT: "searched according to an import",
    ReviewBasis.SEARCH: "searched by a detector, for the labels that it was taught, with the "
    "review of its candidates finished",
}
_OUTLINES = {
    OutlineSource.DRAWN: "drawn",
    OutlineSource.CONFIRMED: "made by a model and confirmed by a person",
    OutlineSource.AUTOMATIC: "made by a model and not checked",
}


def _is_oblique(survey: Survey) -> bool:
    return any(f.is_counted and (f.perspective or f.to_metres) for f in survey.counts.frames)


def assumptions(survey: Survey) -> list[str]:
    of_cover = [
        "People's labels of the sample points are right. No interval includes their mistakes.",
        "Cover is a share of the images as the camera saw them, so what is nearer or higher "
        "counts for more. The total intervals take the images or transects as a random sample of "
        "the seabed.",
    ]
    return [
        *(_assumptions_of_counts(survey) if survey.has_counts else ()),
        *(of_cover if survey.covers else ()),
    ]


def _assumptions_of_counts(survey: Survey) -> list[str]:
    return [
        "The seabed in each frame is a plane."
        if _is_oblique(survey)
        else "The camera looks straight down at a level seabed, so that one scale holds across a "
        "frame. With an oblique camera whose tilt is not given, areas, densities and sizes are "
        "wrong.",
        "All overlap was found. Each frame is compared with those just before it, and with others "
        "only where positions show that the path crosses itself. Seabed that was passed again "
        "unnoticed is counted again.",
    ]


def methods(survey: Survey, history: History) -> str:
    sentences = [
        f"The survey “{survey.volume.name}” ({counted(survey.summary.frames.all, 'image')}) "
        f"was analysed with Benthoscope {history.versions['benthoscope']}.",
        *(_counts(survey, history) if survey.has_counts else _without_counts(survey)),
        *describe_cover(survey),
    ]
    return " ".join(sentences)


def _without_counts(survey: Survey) -> list[str]:
    level = [] if survey.counts.level == OBJECT else _level(survey)
    return [*level, *describe_navigation(survey)]


def _counts(survey: Survey, history: History) -> list[str]:
    view = (
        "the seabed in each frame was a plane"
        if _is_oblique(survey)
        else "the camera looked straight down"
    )
    return [
        *_machines(history),
        *_review(survey, history),
        *_overlap(survey, history),
        *_repeats(survey),
        *describe_navigation(survey),
        *_reviewed_frames(survey),
        *_scale(survey, history),
        *_outlines(survey),
        *_estimates(survey),
        f"It was assumed that {view}, and that the path did not cross itself unnoticed.",
    ]


def _machines(history: History) -> Iterator[str]:
    for run in history.runs:
        yield from _run(run, history)
    if history.earlier_runs:
        yield f"Before these came {counted(history.earlier_runs, 'further job')}."
    for key, classifier in [*history.classifiers.items()][-_MOST_NAMED:]:
        yield (
            f"Classifier {key}, of {len(classifier.labels)} labels, gave suggestions "
            f"({_origin(classifier.provenance)})."
        )


def _run(run: Run, history: History) -> Iterator[str]:
    job, settings = run.job, run.job.settings
    if job.proposed_images:
        if job.classifier_id:
            how = f"from the saliency maps of classifier {job.classifier_id}"
        else:
            how = method_of(settings).describe_proposing(settings)
        images = counted(job.proposed_images, "image")
        yield f"Regions were proposed on {images} {how} (job {job.id}, seed {settings.seed})."
    if job.model_id and job.searched_images:
        yield (
            f"Job {job.id} had {counted(job.round, 'round')} of detection. Its last detector "
            f"searched {counted(job.searched_images, 'image')}, and was a "
            f"{describe_detector(history.detectors[job.model_id])}."
        )


def describe_detector(manifest: Manifest) -> str:
    provenance = manifest.provenance
    steps = counted(provenance.steps, "step")
    if provenance.warm_started:
        steps += " beyond the round before"
    learnt = counted(sum(provenance.accepted.values()) - provenance.held_out, "annotation")
    held_out = f", with {provenance.held_out:,} more held out to calibrate it"
    return (
        f"{manifest.detector.traits.title} that had learnt from {learnt} in {steps}"
        f"{held_out if provenance.held_out else ''} ({_origin(provenance)})"
    )


def _origin(origin: Origin) -> str:
    return (
        f"made from {counted(origin.images, 'image')} of “{origin.volume}” and the weights "
        f"{origin.pretrained_weights}, with seed {origin.seed}, Benthoscope "
        f"{origin.benthoscope_version} and TensorFlow {origin.tensorflow_version}"
    )


def _review(survey: Survey, history: History) -> Iterator[str]:
    if verdicts := by_kind({agent: work["verdicts"] for agent, work in history.work.items()}):
        yield f"Verdicts on regions were given as follows: {verdicts}."
        if imported := history.imported_verdicts:
            yield f"Of these, {imported:,} came from imported files or from another server."
        yield "Accepted regions were counted, and disputed or unsure ones were not."
    else:
        yield "No region has been reviewed."
    yield from map(in_a_paper, history.confirmations)
    if finished := [triage for triage in history.triages if triage.finished_at]:
        items = counted(sum(triage.item_count for triage in finished), "item")
        policies = ", ".join(sorted({triage.policy for triage in finished}))
        yield f"Triage, which pools agents' answers, took {items} (policy: {policies})."
    if history.zones:
        zones = counted(len(history.zones), "fixed zone")
        yield (
            f"Proposals and candidates in {zones} of every frame were not offered for review. "
            "Counts and areas leave those zones out."
        )
    yield from _level(survey)


def _level(survey: Survey) -> Iterator[str]:
    if level := survey.counts.level:
        yield (
            "All labels were counted as one."
            if level == OBJECT
            else f"Labels were counted by {level}."
        )


def _overlap(survey: Survey, history: History) -> Iterator[str]:
    tally = survey.summary.frames
    if tally.unusable:
        yield f"As unusable, {counted(tally.unusable, 'frame')} had to be left out."
    if not history.rules.checks_overlap:
        yield "The check for overlap was switched off, so every usable frame was counted whole."
        return
    if tally.unmeasured:
        yield f"Overlap was not checked for {counted(tally.unmeasured, 'frame')}."
    if tally.overlapping or tally.partly_owned:
        yield (
            "Overlapping frames were registered to each other, and each piece of seabed was "
            "assigned to the first usable frame that showed it. Of the usable frames, "
            f"{tally.counted - tally.partly_owned:,} counted whole and {tally.partly_owned:,} in "
            f"part, and {tally.overlapping:,} added no seabed."
        )
    elif not tally.unmeasured:
        yield "Matching each frame with those before it found no overlap."
    pairs = {
        frozenset((frame.id, other))
        for frame in survey.counts.frames
        for other in frame.distinct_from_ids
    }
    if pairs:
        yield f"On inspection, overlap was ruled out for {counted(len(pairs), 'pair')} of frames."


def _repeats(survey: Survey) -> Iterator[str]:
    animals = survey.counts.census.animals
    if (annotations := sum(len(animal.sightings) for animal in animals)) > len(animals):
        yield (
            "Annotations that shared a track, or that the camera's motion carried onto each other, "
            f"were counted once, so that {annotations:,} gave a count of {len(animals):,}."
        )


def _reviewed_frames(survey: Survey) -> Iterator[str]:
    frames = counted(survey.summary.frames.counted, "counted frame")
    bases = Counter(frame.reviewed_by for frame in survey.reviewed if frame.reviewed_by)
    if not bases:
        yield f"Of the {frames}, none had been reviewed."
        return
    ways = "; ".join(f"{n:,} {_REVIEWS[basis]}" for basis, n in bases.most_common())
    yield f"Of the {frames}, {bases.total():,} had been reviewed ({ways})."
    if bases.total() < survey.summary.frames.counted:
        yield "The others were not taken as empty."


def _scale(survey: Survey, history: History) -> Iterator[str]:
    optics, frames = history.optics, survey.counts.frames
    apart = f"{optics.laser_spacing_m or 0:g} m apart"
    sources = {
        ScaleSource.DRAWN: f"laser dots {apart} that were placed by hand",
        ScaleSource.METADATA: "the pixel sizes or footprints in the metadata",
        ScaleSource.LASERS: f"laser dots {apart} that were detected automatically, and "
        "confirmed by a person on a sample of frames",
        ScaleSource.HEIGHT: "the camera's height and its field of view of "
        f"{optics.field_of_view_deg or 0:g}°",
        ScaleSource.GIVEN: "a width of the view that was given for a whole camera or video",
    }
    used = Counter(f.scale_source for f in frames if f.is_counted and f.scale_source)
    if used:
        each = (f"{sources[source]} ({counted(n, 'frame')})" for source, n in used.most_common())
        tilted = [
            f.perspective for f in frames if f.is_counted and f.scale_source and f.perspective
        ]
        slight = describe_slight_tilts(frames, optics.field_of_view_deg)
        even = "" if tilted or slight else ", and was taken as even across a frame"
        yield f"Scale came from {', and from '.join(each)}{even}."
        yield from describe_tilts(tilted, optics.field_of_view_deg)
        yield from (f"{sentence}." for sentence in slight)
    held = Counter(frame.scale_hold for frame in frames if frame.is_counted and frame.scale_hold)
    for hold, count in held.most_common():
        yield f"The scale of {counted(count, 'frame')} was not used, because {HOLD_REASONS[hold]}."
    if framed := sum(
        bool(f.is_counted and f.area_m2 and (f.seabed_share or 1) < 1) for f in frames
    ):
        yield f"Black or transparent surround was taken off the area of {counted(framed, 'frame')}."
    headline = survey.summary.headline
    if headline.density_area_m2 and headline.density_frames:
        yield (
            f"The found density rests on {counted(headline.density_frames, 'reviewed frame')} with "
            f"a scale, covering {figure(headline.density_area_m2)} m²."
        )
    elif not any(each.density or each.density_area_m2 for each in survey.summary.labels):
        yield "No densities are given."
    if lengths := by_kind(Counter(length.author for length in survey.lengths)):
        yield f"Body lengths were drawn on the images: {lengths}."


def _outlines(survey: Survey) -> Iterator[str]:
    if sources := Counter(each.source for each in survey.outlined if each.whole_size):
        ways = "; ".join(f"{sources[s]:,} {way}" for s, way in _OUTLINES.items() if sources[s])
        yield (
            "Length and width (the largest and smallest Feret diameter) and area were measured "
            f"on {counted(sources.total(), 'outline')} ({ways})."
        )


def _estimates(survey: Survey) -> Iterator[str]:
    summary = survey.summary
    if summary.audit:
        yield from _audit(survey, summary.audit)
    if not summary.headline.total:
        yield "Counts are what was found, and are not corrected for misses."
    if spread := summary.headline.between_transects:
        yield (
            "Variation between transects is the standard deviation of found density over "
            f"{spread.transects:,} transects."
        )
    if survey.species.has_curve:
        frames = counted(survey.species.frames, "reviewed frame")
        if survey.species.samples < survey.species.frames:
            frames += f", whose parts were pooled into {survey.species.samples:,} samples"
        yield f"Taxa of organisms were accumulated by sample-based rarefaction over {frames}."


def _audit(survey: Survey, audit: Audit) -> Iterator[str]:
    units = f"{audit.units:,} images or tiles" if audit.is_tiled else counted(audit.units, "image")
    yield (
        f"For an audit, the counts were frozen on {audit.created_at:%Y-%m-%d at %H:%M} UTC, and a "
        f"random sample of {audit.size:,} was drawn from {units} "
        f"(seed {audit.seed}), of which the first {audit.done:,} were marked without sight of the "
        "annotations. The auditor was then shown those without a mark, and could add them."
    )
    if survey.summary.frames.partly_owned:
        yield (
            "Only the seabed that was assigned to a frame was audited in it. Where units were "
            "drawn with unequal chances, their errors were weighted by the inverse of those."
        )
    if survey.auditors:
        yield f"Audit units were marked as follows: {by_kind(survey.auditors)}."
    if survey.summary.headline.total:
        yield (
            "Totals were estimated with the difference estimator of prediction-powered inference "
            "(Angelopoulos et al. 2023), which corrects the frozen counts, with any likely "
            "candidates that were still unreviewed, by their mean error in the sample. "
            "The 95% intervals combine gamma intervals for misses and for surplus (Fay and Feuer "
            "1997; Zou and Donner 2008). They hold for the imaged seabed, take the audit's marks "
            "as true, and leave out any error of scale."
        )
