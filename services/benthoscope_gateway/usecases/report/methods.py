"""A paragraph for a paper, which says only what the records show."""

from collections import Counter
from collections.abc import Iterator, Mapping

from benthoscope.api.catalogue import AgentKind
from benthoscope.api.ecology import Audit
from benthoscope.api.frames import ScaleSource
from benthoscope.model_folder import Detector, Manifest, Origin
from benthoscope.taxonomy import OBJECT, listed
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.usecases.report.history import History, Run
from benthoscope_gateway.usecases.report.survey import Survey
from benthoscope_gateway.usecases.report.wording import counted, figure

_MOST_NAMED = 5
_NETWORKS = {
    Detector.MASKRCNN: "Mask R-CNN",
    Detector.RPN: "region proposal network",
    Detector.RETINANET: "RetinaNet",
}


def methods(survey: Survey, history: History) -> str:
    sentences = [
        f"The survey “{survey.volume.name}” ({counted(survey.summary.frames.all, 'image')}) "
        f"was analysed with Benthoscope {history.versions['benthoscope']}.",
        *_machines(history),
        *_review(survey, history),
        *_frames(survey),
        *_scale(survey, history),
        *_estimates(survey),
    ]
    return " ".join(sentences)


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
        elif settings.paper:
            how = "by the novelty detection of MAIA (Zurowietz et al. 2018)"
        else:
            how = (
                f"by novelty detection, for diameters of {settings.min_size_px:g} to "
                f"{settings.max_size_px:g} px"
            )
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
    steps = counted(provenance.steps, "step") + " beyond the round before" * provenance.warm_started
    learnt = counted(sum(provenance.accepted.values()) - provenance.held_out, "annotation")
    held_out = f", with {provenance.held_out:,} more held out to calibrate it"
    return (
        f"{_NETWORKS[manifest.detector]} that had learnt from {learnt} in {steps}"
        f"{held_out if provenance.held_out else ''} ({_origin(provenance)})"
    )


def _origin(origin: Origin) -> str:
    return (
        f"made from {counted(origin.images, 'image')} of “{origin.volume}” and the weights "
        f"{origin.pretrained_weights}, with seed {origin.seed}, Benthoscope "
        f"{origin.benthoscope_version} and TensorFlow {origin.tensorflow_version}"
    )


def _by_kind(counts: Mapping[t.Agent, int]) -> str:
    """Such as "12 by 1 person (Ada) and 3 by 2 models (a, b)"."""
    phrases = []
    for kind in AgentKind:
        if own := {agent.name: n for agent, n in counts.items() if agent.kind == kind and n}:
            noun = "imported author" if kind == AgentKind.IMPORTED else str(kind)
            who = counted(len(own), noun).replace("persons", "people")
            phrases.append(f"{sum(own.values()):,} by {who} ({listed(own, _MOST_NAMED)})")
    return " and ".join(phrases)


def _review(survey: Survey, history: History) -> Iterator[str]:
    if verdicts := _by_kind({agent: work["verdicts"] for agent, work in history.work.items()}):
        yield f"Verdicts on regions were given as follows: {verdicts}."
        if imported := history.imported_verdicts:
            yield f"Of these, {imported:,} came from imported files or from another server."
        yield "Accepted regions were counted, and disputed or unsure ones were not."
    else:
        yield "No region has been reviewed."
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
    if level := survey.census.level:
        yield (
            "All labels were counted as one."
            if level == OBJECT
            else f"Labels were counted by {level}."
        )


def _frames(survey: Survey) -> Iterator[str]:
    tally = survey.summary.frames
    if tally.unusable:
        yield f"As unusable, {counted(tally.unusable, 'frame')} had to be left out."
    if tally.unmeasured:
        yield f"Overlap was not checked for {counted(tally.unmeasured, 'frame')}."
    if tally.overlapping:
        yield (
            f"Matching each frame with those before it excluded {tally.overlapping:,} "
            "that showed seabed which was counted already."
        )
    elif not tally.unmeasured:
        yield "Matching each frame with those before it excluded none for overlap."
    states = {
        "complete": tally.counted - tally.unreviewed - tally.partial,
        "not known to be complete": tally.partial,
        "not begun": tally.unreviewed,
    }
    if reviews := ", and ".join(f"{state} for {n:,}" for state, n in states.items() if n):
        yield f"Of the {counted(tally.counted, 'counted frame')}, review was {reviews}."


def _scale(survey: Survey, history: History) -> Iterator[str]:
    optics, frames = history.optics, survey.census.frames
    apart = f"{optics.laser_spacing_m or 0:g} m apart"
    sources = {
        ScaleSource.DRAWN: f"laser dots {apart} that were placed by hand",
        ScaleSource.METADATA: "the footprints in the metadata",
        ScaleSource.LASERS: f"laser dots {apart} that were detected automatically",
        ScaleSource.HEIGHT: "the camera's height and its field of view of "
        f"{optics.field_of_view_deg or 0:g}°",
    }
    used = Counter(f.scale_source for f in frames if f.is_counted and f.scale_source)
    if used:
        each = (f"{sources[source]} ({counted(n, 'frame')})" for source, n in used.most_common())
        yield f"Scale came from {', and from '.join(each)}, and was taken as even across a frame."
    if area_m2 := survey.summary.area_m2:
        yield f"The counted frames with a scale cover {figure(area_m2)} m²."
    else:
        yield "No densities are given."
    if lengths := _by_kind(Counter(body.author for body in survey.bodies)):
        yield f"Body lengths were drawn on the images: {lengths}."


def _estimates(survey: Survey) -> Iterator[str]:
    summary = survey.summary
    if summary.audit:
        yield from _audit(survey, summary.audit)
    if not summary.all.total:
        yield "Counts are what was found, and are not corrected for misses."
    if spread := summary.all.between_transects:
        yield (
            "Variation between transects is the standard deviation of found density over "
            f"{spread.transects:,} transects."
        )
    if survey.has_curve():
        yield "Labels were accumulated by sample-based rarefaction over the reviewed frames."


def _audit(survey: Survey, audit: Audit) -> Iterator[str]:
    units = counted(audit.units, "image") + " or tiles" * audit.is_tiled
    yield (
        f"For an audit, the counts were frozen on {audit.created_at:%Y-%m-%d at %H:%M} UTC, and a "
        f"random sample of {audit.size:,} was drawn from {units} "
        f"(seed {audit.seed}), of which the first {audit.done:,} were marked without sight of the "
        "annotations. The auditor was then shown those without a mark, and could add them."
    )
    if survey.auditors:
        yield f"Audit units were marked as follows: {_by_kind(survey.auditors)}."
    if survey.summary.all.total:
        yield (
            "Totals were estimated with the difference estimator of prediction-powered inference "
            "(Angelopoulos et al. 2023), which corrects the frozen counts, with any likely "
            "candidates that were still unreviewed, by their mean error in the sample. "
            "The 95% intervals combine gamma intervals for misses and for surplus (Fay and Feuer "
            "1997; Zou and Donner 2008). They hold for the imaged seabed, take the audit's marks "
            "as true, and leave out any error of scale."
        )
